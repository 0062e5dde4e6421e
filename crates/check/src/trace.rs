//! Follows values back through the proposal's copies.

use std::collections::BTreeMap;

use jscop_isl::{Map, Set};
use jscop_model::{AccessId, Sources};

use crate::{Case, Refusal};

/// How many copies in a row a value is followed through.
const MAX_COPIES: usize = 16;

/// Where the values that some readers see come from, once copies are looked through.
pub(crate) enum Origin {
    /// A write that is no copy's, with `{ reader -> writing instance }`.
    Written(AccessId, Map),
    /// What an array held at the start, with `{ reader -> cell }`.
    Initial(usize, Map),
    /// A read of an array whose writes are unchanged, with `{ reader -> reading instance }`.
    Fetched(AccessId, Map),
}

impl Origin {
    pub fn pairs(&self) -> &Map {
        let (Self::Written(_, pairs) | Self::Initial(_, pairs) | Self::Fetched(_, pairs)) = self;
        pairs
    }
}

pub(crate) struct Tracer<'a> {
    case: &'a Case<'a>,
    known: BTreeMap<AccessId, Sources>,
}

impl<'a> Tracer<'a> {
    pub fn new(case: &'a Case<'a>) -> Self {
        Self { case, known: BTreeMap::new() }
    }

    /// The readers are the instances that make the access.
    pub fn of_access(&mut self, access: AccessId) -> Result<Vec<Origin>, Refusal> {
        self.read(access, &self.case.new.touches(access).domain().identity(), 0)
    }

    /// The readers are the cells, when everything has run.
    pub fn of_cells(&mut self, array: usize, cells: &Set) -> Result<Vec<Origin>, Refusal> {
        self.follow(array, &self.case.new.final_sources(array, cells)?, &cells.identity(), 0)
    }

    /// `instances` is `{ reader -> instance that makes the access }`.
    fn read(
        &mut self,
        access: AccessId,
        instances: &Map,
        copies: usize,
    ) -> Result<Vec<Origin>, Refusal> {
        let array = self.case.new.access(access).array;
        if array < self.case.own_arrays && !self.case.changes.is_rewritten(array) {
            return Ok(vec![Origin::Fetched(access, instances.clone())]);
        }
        let sources = match self.known.get(&access) {
            Some(sources) => sources.clone(),
            None => self.case.new.sources(access)?,
        };
        self.known.insert(access, sources.clone());
        self.follow(array, &sources, instances, copies)
    }

    fn follow(
        &mut self,
        array: usize,
        sources: &Sources,
        instances: &Map,
        copies: usize,
    ) -> Result<Vec<Origin>, Refusal> {
        if copies > MAX_COPIES {
            return Err(Refusal::Unknown(format!(
                "a value passes through more than {MAX_COPIES} copies in a row"
            )));
        }
        let mut origins = vec![Origin::Initial(array, instances.apply_range(&sources.unwritten))];
        for (write, pairs) in &sources.writes {
            let writers = instances.apply_range(pairs);
            if self.case.changes.before(*write).is_some() {
                origins.push(Origin::Written(*write, writers));
            } else if !writers.intersect_params(self.case.context).is_empty()? {
                origins.extend(self.read(
                    AccessId { position: 0, ..*write },
                    &writers,
                    copies + 1,
                )?);
            }
        }
        Ok(origins)
    }
}
