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
    /// Arrays that are private, or have gained or lost a write, or have lost a reduction's read.
    rewritten: BTreeSet<usize>,
    /// Arrays from which some access has moved.
    left: BTreeSet<usize>,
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
        let mut changes = Self {
            origins,
            positions,
            changed: BTreeSet::new(),
            rewritten: BTreeSet::new(),
            left: BTreeSet::new(),
        };
        // An access to private storage counts as changed: its cells depend on the loops around it.
        let is_private = |array: &usize| old.is_private(*array) || new.is_private(*array);
        let private: BTreeSet<_> = (0..accepted.arrays.len()).filter(is_private).collect();
        changes.rewritten.extend(&private);
        for id in new.accesses() {
            let (access, before) = (new.access(id), changes.before(id));
            if let Some(before) = before
                && old.access(before).array == access.array
                && !private.contains(&access.array)
                && (old.access(before).relation.plain_is_equal(&access.relation)?
                    || old
                        .touches(before)
                        .intersect_params(context)
                        .is_equal(&new.touches(id).intersect_params(context))?)
            {
                continue;
            }
            changes.changed.insert(id);
            let left = before.map(|before| old.access(before).array);
            changes.left.extend(left);
            // An update that reads a copy of its cell no longer commutes with the others.
            let reduction = new.statements[id.statement].reduction.as_ref();
            if access.is_write() || reduction.is_some_and(|update| update.read == id.position) {
                changes.rewritten.extend(left);
            }
            changes.rewritten.extend(access.is_write().then_some(access.array));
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

    pub fn position(&self, statement: usize) -> usize {
        self.positions[statement]
    }

    pub fn has_lost_access(&self, array: usize) -> bool {
        self.left.contains(&array)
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
