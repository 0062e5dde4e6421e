//! Storage that some outer loops only reuse: no value in it outlives one of their iterations.
//!
//! Giving iterations copies of their own frees those loops of its dependences.

use itertools::Itertools;
use jscop_expr::Expr;
use jscop_isl::{Dim, Map, Result, Set};
use jscop_model::{AccessId, Scop};

use crate::nests::skeleton::Skeleton;

/// Finding the dataflow is cubic in this.
const MAX_ACCESSES: usize = 24;

#[derive(Clone)]
pub(crate) struct Temporary {
    pub array: usize,
    /// How many loops only reuse it.
    pub depth: usize,
    /// The members that touch it.
    pub users: Vec<usize>,
    /// Enough for the cells that are used.
    pub sizes: Vec<Expr>,
    /// If it is live, `{ counters of the users' shared loops -> cell }` where the cell gets its final value.
    pub last_writes: Option<Map>,
}

pub(crate) fn find(scop: &Scop, skeleton: &Skeleton) -> Result<Vec<Temporary>> {
    (0..scop.arrays().len())
        .filter_map(|array| temporary(scop, skeleton, array).transpose())
        .collect()
}

fn temporary(scop: &Scop, skeleton: &Skeleton, array: usize) -> Result<Option<Temporary>> {
    let (members, execution) = (&skeleton.members, scop.execution());
    let users = members
        .iter()
        .positions(|member| member.patterns.iter().any(|pattern| pattern.array == array))
        .collect_vec();
    let patterns = || {
        users
            .iter()
            .flat_map(|user| &members[*user].patterns)
            .filter(|pattern| pattern.array == array)
    };
    let shared =
        users.iter().map(|user| members[*user].shared_loops(&members[users[0]])).min().unwrap_or(0);
    let mut depth = (0..shared)
        .take_while(|depth| !patterns().any(|pattern| pattern.moves_with(*depth)))
        .count();
    let accesses = execution.accesses_to(array).collect_vec();
    let starts_with_write = patterns().next().is_some_and(|pattern| pattern.is_write);
    if depth == 0
        || !starts_with_write
        || accesses.len() > MAX_ACCESSES
        || accesses.iter().any(|id| !execution.access(*id).must)
    {
        return Ok(None);
    }
    let counters = |id: AccessId| {
        members
            .iter()
            .find(|member| member.statement == id.statement)
            .map(|member| &member.to_counters)
            .expect("each statement is a member")
    };
    for read in accesses.iter().filter(|id| !execution.access(**id).is_write()) {
        let sources = execution.sources(*read)?;
        if !sources.unwritten.intersect_params(scop.context()).is_empty()? {
            return Ok(None);
        }
        for (write, pairs) in sources.writes {
            let pairs = pairs
                .apply_domain(counters(*read))
                .apply_range(counters(write))
                .intersect_params(scop.context());
            for level in (0..depth).rev() {
                if !pairs.order_gt(Dim::In, level, Dim::Out, level).is_empty()? {
                    depth = level;
                }
            }
        }
    }
    let cells = accesses
        .iter()
        .map(|id| execution.touches(*id).range())
        .reduce(|all, some| all.union(&some))
        .expect("it is written")
        .coalesce();
    let Some(sizes) = sizes(&cells, scop.context())?.filter(|_| depth > 0) else { return Ok(None) };
    let to_shared = |write: AccessId| {
        let all = counters(write);
        Ok(Some(all.project_out(Dim::Out, shared, all.dim(Dim::Out)? - shared)))
    };
    let last_writes = last_writes(scop, array, &cells, to_shared)?;
    Ok(Some(Temporary { array, depth, users, sizes, last_writes }))
}

/// `{ counters -> cell }` where those `cells` of a live array get their final values.
/// `to_counters` gives `{ instance -> counters }` for the writes that are to count.
pub(crate) fn last_writes(
    scop: &Scop,
    array: usize,
    cells: &Set,
    to_counters: impl Fn(AccessId) -> Result<Option<Map>>,
) -> Result<Option<Map>> {
    let mut all: Option<Map> = None;
    if scop.arrays().get(array).is_some_and(|array| array.live) {
        for (write, pairs) in scop.execution().final_sources(array, cells)?.writes {
            let Some(to_counters) = to_counters(write)? else { continue };
            let some = pairs.apply_range(&to_counters).reverse();
            all = Some(all.map_or(some.clone(), |all| all.union(&some)).coalesce());
        }
    }
    Ok(all)
}

/// `None` unless the cells fit a box from zero with affine sides.
pub(crate) fn sizes(cells: &Set, context: &Set) -> Result<Option<Vec<Expr>>> {
    let possible = cells.intersect_params(context);
    (0..cells.dim(Dim::Out)?).map(|dimension| side(&possible, dimension)).collect()
}

/// An affine bound above one dimension, if there is one and the dimension is never negative.
pub(crate) fn side(points: &Set, dimension: usize) -> Result<Option<Expr>> {
    let size = Expr::from_function(&points.dim_max(dimension).coalesce())? + 1;
    let fits =
        size.is_plain() && points.upper_bound(Dim::Out, dimension, &(-1).into()).is_empty()?;
    Ok(fits.then_some(size))
}
