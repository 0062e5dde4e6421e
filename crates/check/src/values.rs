//! Where storage has changed, every read still sees its value, and live cells end the same.

use std::collections::BTreeMap;

use jscop_isl::{Map, Set};
use jscop_model::{AccessId, Sources};
use jscop_schema::Rule;

use crate::order::check_forward;
use crate::witness::{Violation, refuse};
use crate::{Case, Refusal};

/// How many copies in a row a value is followed through.
const MAX_COPIES: usize = 16;

/// Where the values that some readers see come from, once copies are looked through.
enum Origin {
    /// A write that is no copy's, with `{ reader -> writing instance }`.
    Written(AccessId, Map),
    /// What an array held at the start, with `{ reader -> cell }`.
    Initial(usize, Map),
    /// A read of an array whose writes are unchanged, with `{ reader -> reading instance }`.
    Fetched(AccessId, Map),
}

impl Origin {
    fn readers(&self) -> Set {
        let (Self::Written(_, map) | Self::Initial(_, map) | Self::Fetched(_, map)) = self;
        map.domain()
    }
}

pub(crate) fn check(case: &Case) -> Result<(), Refusal> {
    let mut tracer = Tracer { case, known: BTreeMap::new() };
    for before in case.old.accesses() {
        let (access, id) = (case.old.access(before), case.changes.after(before));
        let is_rewritten = case.changes.is_rewritten(access.array);
        let array = case.arrays[access.array].source_name();
        if is_rewritten
            && !case.old.touches(before).intersect_params(case.context).is_single_valued()?
        {
            return Err(refuse(
                Rule::Premises,
                format!(
                    "an access to `{array}` may touch several cells, so the array's writes cannot move"
                ),
            ));
        }
        // A may-write that does not happen passes on the value that it finds.
        let looks = !access.is_write() || !access.must;
        if !looks || !(is_rewritten || case.changes.is_changed(id)) {
            continue;
        }
        let name = &case.old.statements[before.statement].name;
        let violation = Violation::new(
            Rule::Values,
            format!("{name} finds another value of `{array}` than in the original"),
        )
        .on(id);
        let expected = is_rewritten.then(|| case.old.sources(before)).transpose()?;
        for origin in tracer.read(id, &case.new.touches(id).domain().identity(), 0)? {
            let wrong = match &expected {
                Some(expected) => unexpected(case, access.array, expected, &origin),
                None => check_fetch(case, before, &origin)?,
            };
            violation.for_instances(case, id.statement, &wrong)?;
        }
    }
    for array in case.changes.rewritten().filter(|array| case.arrays[*array].live) {
        let old = case.old.writes_to(array).map(|id| case.old.touches(id).range());
        let new = case.new.writes_to(array).map(|id| case.new.touches(id).range());
        let Some(cells) = old.chain(new).reduce(|all, some| all.union(&some)) else { continue };
        let cells = cells.coalesce();
        let expected = case.old.final_sources(array, &cells)?;
        let message = format!(
            "`{}` ends with another value than in the original",
            case.arrays[array].source_name()
        );
        let found = case.new.final_sources(array, &cells)?;
        for origin in tracer.follow(array, &found, &cells.identity(), 0)? {
            Violation::new(Rule::Values, &message).for_cells(
                case,
                array,
                &unexpected(case, array, &expected, &origin),
            )?;
        }
    }
    Ok(())
}

/// The readers for which `origin` is not what the original has.
fn unexpected(case: &Case, array: usize, expected: &Sources, origin: &Origin) -> Set {
    let (found, wanted) = match origin {
        Origin::Written(write, found) => {
            let before = case.changes.before(*write);
            (
                found,
                expected.writes.iter().find(|(id, _)| Some(*id) == before).map(|(_, pairs)| pairs),
            )
        }
        Origin::Initial(holder, found) => {
            (found, (*holder == array).then_some(&expected.unwritten))
        }
        Origin::Fetched(_, found) => (found, None),
    };
    wanted.map_or(found.clone(), |wanted| found.subtract(wanted)).domain()
}

/// For a read of an array whose writes are unchanged: the readers whose value is not fetched from
/// the original's cell. The fetch must also stand between the same writes as the read did.
fn check_fetch(case: &Case, before: AccessId, origin: &Origin) -> Result<Set, Refusal> {
    let access = case.old.access(before);
    let (fetch, instances) = match origin {
        Origin::Fetched(fetch, instances) if case.new.access(*fetch).array == access.array => {
            (*fetch, instances)
        }
        _ => return Ok(origin.readers()),
    };
    let misplaced =
        instances.apply_range(&case.new.access(fetch).relation).subtract(&access.relation).domain();
    if !misplaced.intersect_params(case.context).is_empty()? {
        return Ok(misplaced);
    }
    for write in case.old.writes_to(access.array) {
        let writer = case.changes.after(write);
        let earlier = case.old.succession(write, before)?.apply_range(instances);
        let later = case.old.succession(before, write)?.apply_domain(instances);
        check_forward(case, writer, fetch, &earlier, true)?;
        check_forward(case, fetch, writer, &later, true)?;
    }
    Ok(misplaced)
}

/// Follows values back through the proposal's copies.
struct Tracer<'a> {
    case: &'a Case<'a>,
    known: BTreeMap<AccessId, Sources>,
}

impl Tracer<'_> {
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
