//! Which accesses a proposal has added or moved, and which arrays that leaves as they were.

use std::collections::BTreeSet;

use jscop_isl::{Result, Set};
use jscop_model::{AccessId, Execution};

use crate::premises::Accepted;

pub(crate) struct Changes {
    origins: Vec<Option<usize>>,
    /// Each original statement's position in the proposal.
    positions: Vec<usize>,
    /// Accesses of the proposal that are added, or touch other cells than they did.
    changed: BTreeSet<AccessId>,
    /// Arrays that have gained or lost a write.
    rewritten: BTreeSet<usize>,
}

impl Changes {
    pub fn find(
        old: &Execution,
        new: &Execution,
        accepted: &Accepted,
        context: &Set,
    ) -> Result<Self> {
        let mut positions = vec![0; old.statements.len()];
        for (position, origin) in accepted.origins.iter().enumerate() {
            if let Some(origin) = origin {
                positions[*origin] = position;
            }
        }
        let origins = accepted.origins.clone();
        let mut changes =
            Self { origins, positions, changed: BTreeSet::new(), rewritten: BTreeSet::new() };
        for id in new.accesses() {
            let (access, before) = (new.access(id), changes.before(id));
            if let Some(before) = before
                && old.access(before).array == access.array
                && scope_agrees(old, before, new, id)
                && (old.access(before).relation.plain_is_equal(&access.relation)?
                    || old
                        .touches(before)
                        .intersect_params(context)
                        .is_equal(&new.touches(id).intersect_params(context))?)
            {
                continue;
            }
            changes.changed.insert(id);
            if access.is_write() {
                changes.rewritten.insert(access.array);
                changes.rewritten.extend(before.map(|before| old.access(before).array));
            }
        }
        Ok(changes)
    }

    /// The same access in the original; `None` for a copy's.
    pub fn before(&self, id: AccessId) -> Option<AccessId> {
        Some(AccessId { statement: self.origins[id.statement]?, ..id })
    }

    /// The same access in the proposal.
    pub fn after(&self, id: AccessId) -> AccessId {
        AccessId { statement: self.positions[id.statement], ..id }
    }

    pub fn origin(&self, statement: usize) -> Option<usize> {
        self.origins[statement]
    }

    pub fn changed(&self) -> impl Iterator<Item = AccessId> {
        self.changed.iter().copied()
    }

    pub fn is_changed(&self, id: AccessId) -> bool {
        self.changed.contains(&id)
    }

    pub fn rewritten(&self) -> impl Iterator<Item = usize> {
        self.rewritten.iter().copied()
    }

    pub fn is_rewritten(&self, array: usize) -> bool {
        self.rewritten.contains(&array)
    }
}

/// An access to private storage counts as changed: its cells depend on the loops around it.
fn scope_agrees(old: &Execution, before: AccessId, new: &Execution, id: AccessId) -> bool {
    let array = new.access(id).array;
    let mut paths = old.paths(before.statement).iter().chain(new.paths(id.statement));
    paths.all(|path| path.scope_of(array).is_none())
}
