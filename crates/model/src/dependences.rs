//! Memory-based dependences: every pair of instances that touch one cell, one of them writing.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use jscop_isl::{Map, Result};
use jscop_schema::DependenceKind;

use crate::{AccessId, Error, Execution, Scop};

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

pub fn dependences(scop: &Scop) -> Result<Vec<Dependence>, Error> {
    Ok(dependences_between(scop, |_, _| Ok(true))?)
}

/// Only those whose source and sink statements are `wanted`.
pub fn dependences_between(
    scop: &Scop,
    mut wanted: impl FnMut(usize, usize) -> Result<bool>,
) -> Result<Vec<Dependence>> {
    let execution = scop.execution();
    let mut found = Vec::new();
    for array in 0..scop.arrays().len() {
        let accesses: Vec<_> = execution.accesses_to(array).collect();
        let twins =
            accesses.iter().map(|id| first_twin(&execution, *id)).collect::<Result<Vec<_>>>()?;
        let mut known = BTreeMap::new();
        for (&source, source_twin) in accesses.iter().zip(&twins) {
            for (&sink, sink_twin) in accesses.iter().zip(&twins) {
                let Some(kind) = execution.kind_of(source, sink) else { continue };
                if execution.are_apart(source, sink) || !wanted(source.statement, sink.statement)? {
                    continue;
                }
                let is_reduction = operator(&execution, source).is_some()
                    && operator(&execution, source) == operator(&execution, sink);
                let (pairs, is_repeat) = match known.entry((source_twin, sink_twin, is_reduction)) {
                    Entry::Occupied(entry) => (entry.into_mut(), true),
                    Entry::Vacant(entry) => {
                        (entry.insert(ordered_pairs(&execution, source, sink)?), false)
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

impl Execution<'_> {
    /// `None` for two reads.
    pub fn kind_of(&self, source: AccessId, sink: AccessId) -> Option<DependenceKind> {
        match (self.access(source).is_write(), self.access(sink).is_write()) {
            (true, true) => Some(DependenceKind::Waw),
            (true, false) => Some(DependenceKind::Raw),
            (false, true) => Some(DependenceKind::War),
            (false, false) => None,
        }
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

fn ordered_pairs(execution: &Execution, source: AccessId, sink: AccessId) -> Result<Option<Map>> {
    let mut parts = Vec::new();
    for (first, second, pairs) in execution.meetings(source, sink)? {
        parts.push(first.earlier(second, &pairs)?);
    }
    match parts.into_iter().reduce(|all, part| all.union(&part)) {
        Some(pairs) if !pairs.plain_is_empty()? => Ok(Some(pairs.coalesce())),
        _ => Ok(None),
    }
}
