//! A leaf in the coordinates of the generated code.
//!
//! A *position* is `[loops..., copies..., lane]`: the counter of each enclosing loop, then which
//! copy of each jammed loop, then the lane if there is a vector loop. Moving a vector loop's lanes
//! inwards keeps the result, because no two of its iterations conflict.

use jscop_expr::Expr;
use jscop_isl::{Dim, Map, Result, Set};
use jscop_model::{Leaf, Mark, Point, Statement};

/// The dimensions that follow the loops in a position.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Shape {
    pub loops: usize,
    /// How many copies each jammed loop has.
    pub copies: Vec<u32>,
    pub lanes: Option<u32>,
    /// Whether the first copies are those of the innermost loop, and so run one after another.
    pub is_unrolled: bool,
}

impl Shape {
    /// Each dimension after the loops, with its number of values.
    pub fn points(&self) -> impl Iterator<Item = (usize, u32)> {
        (self.loops..).zip(self.copies.iter().copied().chain(self.lanes))
    }

    pub fn dimensions(&self) -> usize {
        self.loops + self.points().count()
    }
}

pub(crate) struct Placement {
    pub statement: usize,
    pub shape: Shape,
    /// The positions that are instances.
    pub positions: Set,
    /// The instance's coordinates at a position.
    pub coordinates: Vec<Expr>,
    pub accesses: Vec<PlacedAccess>,
}

pub(crate) struct PlacedAccess {
    pub array: usize,
    pub is_write: bool,
    pub must: bool,
    /// See [`crate::Cell::is_apart`].
    pub is_apart: bool,
    /// `{ position -> cell }`
    pub relation: Map,
    /// `None` unless each instance touches exactly one cell.
    pub subscripts: Option<Vec<Expr>>,
}

impl Placement {
    /// `marks` are those of the enclosing loops; if it `unrolls`, the last one's count becomes copies.
    /// `None` if no instance runs at the leaf.
    pub fn new(
        leaf: &Leaf,
        marks: &[Option<Mark>],
        statements: &[Statement],
        known: &Set,
        native_lanes: u32,
        unrolls: bool,
    ) -> Result<Option<Self>> {
        let instances = leaf.instances(statements).intersect_params(known).coalesce();
        if instances.is_empty()? {
            return Ok(None);
        }
        let (mut times, mut copies, mut lane) = (Vec::new(), Vec::new(), None);
        for (time, mark) in leaf.times.iter().zip(marks) {
            let (Some(Mark::Jam(count)) | Some(Mark::Vector(count))) = mark else {
                times.push(time.clone());
                continue;
            };
            let (outer, point) = Point::split(time, *count);
            times.push(outer);
            if matches!(mark, Some(Mark::Jam(_))) { copies.push(point) } else { lane = Some(point) }
        }
        let mut is_unrolled = false;
        if let (true, Some(Some(Mark::Unroll(count))), Some(last)) =
            (unrolls, marks.last(), times.last_mut())
        {
            let point;
            (*last, point) = Point::split(last, *count);
            copies.insert(0, point);
            is_unrolled = true;
        }
        if let Some(whole) = lane.take() {
            let (pieces, piece) = in_pieces(whole, native_lanes);
            copies.extend(pieces);
            lane = Some(piece);
        }
        let mut shape = Shape {
            loops: times.len(),
            copies: copies.iter().map(|point| point.count).collect(),
            lanes: lane.as_ref().map(|point| point.count),
            is_unrolled,
        };
        times.extend(copies.into_iter().chain(lane).map(|point| point.value));
        let mut to_position = instances.map_by(&times);
        if !to_position.is_injective()? {
            // Instances share a position, so the copies and lanes stay loops, and more loops follow.
            to_position = to_position.flat_range_product(&instances.identity());
            shape = Shape {
                loops: to_position.dim(Dim::Out)?,
                copies: Vec::new(),
                lanes: None,
                is_unrolled: false,
            };
        }
        let to_instance = to_position.reverse().detect_equalities();
        let coordinates = Expr::from_map(&to_instance)?;

        let mut accesses = Vec::new();
        for access in &statements[leaf.statement].accesses {
            let relation = to_instance.apply_range(&access.relation);
            let subscripts = subscripts(&access.relation, &instances, &coordinates, &relation)?;
            accesses.push(PlacedAccess {
                array: access.array,
                is_write: access.is_write(),
                must: access.must,
                is_apart: false,
                relation,
                subscripts,
            });
        }
        let positions = to_instance.domain().coalesce().remove_redundancies();
        Ok(Some(Self { statement: leaf.statement, shape, positions, coordinates, accesses }))
    }
}

/// Splits the lanes into machine vectors: LLVM would make poor code of 24 lanes, and of masks that
/// span several registers.
fn in_pieces(lanes: Point, native: u32) -> (Option<Point>, Point) {
    const MAX_PIECES: u32 = 8;
    let width = native
        .max(lanes.count.div_ceil(MAX_PIECES).next_power_of_two())
        .min(1 << lanes.count.trailing_zeros());
    match lanes.count / width {
        count @ 2..=MAX_PIECES => {
            let (value, piece) = Point::split(&lanes.value, width);
            (Some(Point { value, count }), piece)
        }
        _ => (None, lanes),
    }
}

fn subscripts(
    by_instance: &Map,
    instances: &Set,
    coordinates: &[Expr],
    by_position: &Map,
) -> Result<Option<Vec<Expr>>> {
    if !instances.is_subset(&by_instance.domain())? {
        return Ok(None);
    }
    if by_instance.is_single_valued()? {
        let subscripts: Vec<_> = Expr::from_map(by_instance)?
            .iter()
            .map(|subscript| subscript.at(coordinates))
            .collect();
        if subscripts.iter().all(Expr::is_plain) {
            return Ok(Some(subscripts));
        }
    } else if !by_position.is_single_valued()? {
        return Ok(None);
    }
    // Offsets within a tile are remainders of the instance, and linear in the position.
    Expr::from_map(&by_position.detect_equalities()).map(Some)
}
