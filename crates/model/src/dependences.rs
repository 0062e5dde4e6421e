//! Memory-based dependences: every pair of instances that touch one cell, one of them writing.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use jscop_isl::{Map, Result};
use jscop_schema::{DependenceKind, Invalid};

use crate::{AccessId, Error, Execution, Level, Scop};

#[derive(Clone, Debug)]
pub struct Dependence {
    pub source: AccessId,
    pub sink: AccessId,
    pub array: usize,
    pub kind: DependenceKind,
    /// Both ends update the cell with one operator, which may be reordered.
    pub is_reduction: bool,
    /// `{ source instance -> later sink instance }`, never empty.
    pub pairs: Map,
    /// An earlier dependence has the same statements, array and pairs, and is as binding.
    pub is_repeat: bool,
}

/// Fails if the original leaves two conflicting instances unordered: it then has no one meaning.
pub fn dependences(scop: &Scop) -> Result<Vec<Dependence>, Error> {
    let execution = scop.execution();
    let mut found = Vec::new();
    for array in 0..scop.arrays().len() {
        let accesses: Vec<_> = execution.accesses_to(array).collect();
        let twins =
            accesses.iter().map(|id| first_twin(&execution, *id)).collect::<Result<Vec<_>>>()?;
        let mut known = BTreeMap::new();
        for (&source, source_twin) in accesses.iter().zip(&twins) {
            for (&sink, sink_twin) in accesses.iter().zip(&twins) {
                let Some(kind) = kind_of(&execution, source, sink) else { continue };
                let is_reduction = operator(&execution, source).is_some()
                    && operator(&execution, source) == operator(&execution, sink);
                let (pairs, is_repeat) = match known.entry((source_twin, sink_twin, is_reduction)) {
                    Entry::Occupied(entry) => (entry.into_mut(), true),
                    Entry::Vacant(entry) => {
                        (entry.insert(ordered_pairs(scop, &execution, source, sink)?), false)
                    }
                };
                if let Some(pairs) = pairs.clone() {
                    found.push(Dependence {
                        source,
                        sink,
                        array,
                        kind,
                        is_reduction,
                        pairs,
                        is_repeat,
                    });
                }
            }
        }
    }
    Ok(found)
}

fn kind_of(execution: &Execution, source: AccessId, sink: AccessId) -> Option<DependenceKind> {
    match (execution.access(source).is_write(), execution.access(sink).is_write()) {
        (true, true) => Some(DependenceKind::Waw),
        (true, false) => Some(DependenceKind::Raw),
        (false, true) => Some(DependenceKind::War),
        (false, false) => None,
    }
}

fn operator<'a>(execution: &Execution<'a>, id: AccessId) -> Option<&'a str> {
    let reduction = execution.statements[id.statement].reduction.as_ref()?;
    [reduction.read, reduction.write].contains(&id.position).then_some(&reduction.operator)
}

/// The statement's first access to the same cells, so that `x += y` is analysed once.
fn first_twin(execution: &Execution, id: AccessId) -> Result<AccessId> {
    let access = execution.access(id);
    for position in 0..id.position {
        let other = AccessId { position, ..id };
        if execution.access(other).array == access.array
            && execution.access(other).relation.plain_is_equal(&access.relation)?
        {
            return Ok(other);
        }
    }
    Ok(id)
}

fn ordered_pairs(
    scop: &Scop,
    execution: &Execution,
    source: AccessId,
    sink: AccessId,
) -> Result<Option<Map>, Error> {
    let mut ordered: Option<Map> = None;
    for (first, second, pairs) in execution.meetings(source, sink)? {
        let levels = first.levels(second, &pairs)?;
        for tied in levels.iter().filter(|level| matches!(level.carrier, crate::Carrier::Nothing)) {
            if !tied.pairs.intersect_params(scop.context()).is_empty()? {
                let [first, second] =
                    [source, sink].map(|id| &scop.statements()[id.statement].name);
                let cause = format!(
                    "instances of {first} and {second} conflict, and the schedule does not order them"
                );
                return Err(Invalid::new(
                    format!("/statements/{}/schedule", sink.statement),
                    cause,
                )
                .into());
            }
        }
        for part in levels.iter().filter_map(Level::earlier) {
            if !part.is_empty()? {
                ordered = Some(ordered.map_or(part.clone(), |pairs| pairs.union(&part)));
            }
        }
    }
    Ok(ordered.map(|pairs| pairs.coalesce()))
}
