//! The arrays on which the iterations of a `reduce` loop may conflict.
//!
//! Such an array is private just outside the loop, so no other thread has it, and the loop does
//! nothing to it but updates with one operator. However those are grouped, each cell ends as its
//! value before the loop combined with all of its updates.

use itertools::Itertools;
use jscop_isl::Result;
use jscop_model::{AccessId, Mark, Path, Step};

use crate::Case;

/// How the `reduce` loops at some depth use an array.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Accumulation {
    /// As LLVM names it.
    pub operator: String,
    pub depth: usize,
}

impl Accumulation {
    /// Whether the loop at `depth` on this path is one of those.
    pub(crate) fn excuses(&self, path: &Path, depth: usize) -> bool {
        depth == self.depth && is_reducing(path, depth)
    }
}

pub(crate) fn find(case: &Case, array: usize) -> Result<Option<Accumulation>> {
    let paths = |id: AccessId| case.new.paths(id.statement).iter().map(move |path| (id, path));
    let uses = case.new.accesses_to(array).flat_map(paths).collect_vec();
    let loops_outside =
        |(_, path): &(_, &Path)| Some(marks(&path.steps[..path.scope_of(array)?]).count());
    let Ok(Some(depth)) = uses.iter().map(loops_outside).all_equal_value() else { return Ok(None) };
    let inside = uses.iter().filter(|(_, path)| is_reducing(path, depth));
    let operators = inside.map(|(id, _)| operator(case, *id)).collect::<Result<Vec<_>>>()?;
    let only = operators.into_iter().all_equal_value().ok().flatten();
    Ok(only.map(|operator| Accumulation { operator: operator.into(), depth }))
}

fn marks(steps: &[Step]) -> impl Iterator<Item = Option<Mark>> {
    steps
        .iter()
        .filter_map(|step| if let Step::Loop { mark, .. } = step { Some(*mark) } else { None })
}

fn is_reducing(path: &Path, depth: usize) -> bool {
    marks(&path.steps).nth(depth) == Some(Some(Mark::Reduce))
}

/// `None` unless the access is one half of an update whose halves still share their cell.
fn operator<'a>(case: &Case<'a>, id: AccessId) -> Result<Option<&'a str>> {
    let Some(reduction) = &case.new.statements[id.statement].reduction else { return Ok(None) };
    let halves = [reduction.read, reduction.write].map(|position| AccessId { position, ..id });
    let [read, write] = halves.map(|half| case.new.access(half));
    let is_update = halves.contains(&id)
        && write.must
        && read.array == write.array
        && case.new.touches(halves[0]).is_equal(&case.new.touches(halves[1]))?;
    Ok(is_update.then_some(&reduction.operator))
}
