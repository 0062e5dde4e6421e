//! Lays out a buffer in the order in which some loops read an operand.

use itertools::Itertools;
use jscop_expr::Expr;
use jscop_model::Mark;

use crate::cost::accesses::SHUFFLED_STRIDE;
use crate::kernel::group::Group;
use crate::kernel::shape::Shape;
use crate::profile::pattern::Pattern;

/// Rows that a transposing copy reads side by side.
const TRANSPOSED_ROWS: u32 = 8;

/// In loop coordinates.
pub(crate) struct Packing {
    pub sizes: Vec<Expr>,
    pub subscripts: Vec<Expr>,
    /// The copy's own loops, outermost first.
    pub loops: Vec<(usize, Option<Mark>)>,
}

/// One dimension of a buffer. It counts steps of `unit` iterations of the loop at `depth`.
pub(crate) struct Digit {
    pub depth: usize,
    pub unit: u32,
    pub span: Span,
}

/// The iterations that a digit tells apart.
#[derive(Clone)]
pub(crate) enum Span {
    /// Those of one tile of this size.
    Tile(u32),
    /// All of them, from zero to less than this.
    Whole(Expr),
}

impl Digit {
    /// The size and the subscript.
    fn dimension(&self) -> (Expr, Expr) {
        let (counter, unit) = (Expr::dim(self.depth), i128::from(self.unit));
        let step = counter.floor_div(unit);
        match &self.span {
            Span::Whole(length) => ((length - 1).floor_div(unit) + 1, step),
            Span::Tile(tile) if tile % self.unit == 0 => {
                let steps = i128::from(tile / self.unit);
                (steps.into(), step - counter.floor_div(unit * steps) * steps)
            }
            // A tile can begin and end in the middle of a step.
            Span::Tile(tile) => {
                let steps = i128::from(tile / self.unit) + 2;
                (steps.into(), step.modulo(steps))
            }
        }
    }
}

impl Packing {
    /// `together` is the loop whose iterations run as lanes or copies, and how many do.
    pub fn new(digits: &[Digit], together: Option<(usize, u32)>, pattern: &Pattern) -> Self {
        let by_stride = digits
            .iter()
            .map(|digit| digit.depth)
            .unique()
            .filter(|depth| together.is_none_or(|(along, _)| along != *depth))
            .sorted_by(|a, b| pattern.strides[*b].total_cmp(&pattern.strides[*a]))
            .map(|depth| (depth, None));
        let loops = match together {
            None => by_stride.collect(),
            Some((along, width)) if pattern.strides[along] <= SHUFFLED_STRIDE => {
                by_stride.chain([(along, Some(Mark::Vector(width)))]).collect()
            }
            Some((along, width)) => {
                let rows = (2..=TRANSPOSED_ROWS).rev().find(|rows| width % rows == 0);
                [(along, rows.map(Mark::Jam))].into_iter().chain(by_stride).collect()
            }
        };
        let (sizes, subscripts) = digits.iter().map(Digit::dimension).unzip();
        Self { sizes, subscripts, loops }
    }
}

/// The buffer is `[group of lanes or copies][inner loops...][lane or copy]`. `None` unless the operand
/// moves with those, and each of the loops that move it has a tile or a constant length.
pub(crate) fn packing(group: &Group, shape: &Shape, pattern: &Pattern) -> Option<Packing> {
    let mut groups = shape.vector.into_iter().chain(shape.jam);
    let (along, width) = groups.find(|(depth, _)| pattern.moves_with(*depth))?;
    let digit = |depth: usize, unit| {
        let whole = || group.extents[depth].bound.map(|end| Span::Whole(i128::from(end).into()));
        Some(Digit { depth, unit, span: shape.tile_of(depth).map(Span::Tile).or_else(whole)? })
    };
    let inner = shape.inner.iter().filter(|depth| pattern.moves_with(**depth));
    let digits = [digit(along, width)].into_iter().chain(inner.map(|depth| digit(*depth, 1)));
    let mut digits: Vec<_> = digits.collect::<Option<_>>()?;
    digits.push(Digit { depth: along, unit: 1, span: Span::Tile(width) });
    Some(Packing::new(&digits, Some((along, width)), pattern))
}
