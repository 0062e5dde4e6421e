//! What legal means, by trying every value of the parameter and every instance.

use std::cmp::Ordering;
use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use jscop_schema::Rule;

use crate::program::{CONTEXT, Cell, Program, Tree, holds};
use crate::run::{Instance, Touch, events, execute};

/// One way in which a rule is broken.
#[derive(Debug, PartialEq)]
pub enum Fault {
    /// A rule that no single instance breaks.
    Whole(Rule),
    Count(Instance),
    Outside(Instance, Cell),
    Race(Instance, Instance, Cell),
    Reversed(Instance, Instance, Cell),
    Finds(Instance),
    Ends(Cell),
    /// The result of a run of updates is never formed.
    Unfinished,
}

pub struct Oracle<'a> {
    pub original: &'a Program,
    pub candidate: &'a Program,
    /// The values of the parameter for which the candidate is meant.
    pub sizes: Vec<i64>,
    /// Accesses, by statement and position, that are added, moved or private.
    changed: BTreeSet<(usize, usize)>,
    private: BTreeSet<usize>,
    /// Arrays that are judged by their values alone, and not by their dependences.
    rewritten: BTreeSet<usize>,
    pub commutes: Vec<bool>,
}

impl<'a> Oracle<'a> {
    pub fn new(original: &'a Program, candidate: &'a Program) -> Self {
        let sizes = CONTEXT.filter(|n| holds(&candidate.when, *n, &[])).collect_vec();
        let is_private = |array: &usize| scopes(candidate, *array).iter().any(|count| *count > 0);
        let private: BTreeSet<_> = (0..candidate.arrays.len()).filter(is_private).collect();
        let (mut changed, mut rewritten) = (BTreeSet::new(), private.clone());
        for (index, statement) in candidate.statements.iter().enumerate() {
            for (position, access) in statement.accesses.iter().enumerate() {
                let before = original.statements.get(index).map(|own| &own.accesses[position]);
                let is_same = before.is_some_and(|before| {
                    let agrees = |n: &i64| {
                        let points = original.statements[index].instances(*n);
                        points
                            .iter()
                            .all(|point| before.cells(*n, point) == access.cells(*n, point))
                    };
                    before.array == access.array && sizes.iter().all(agrees)
                });
                if !is_same || private.contains(&access.array) {
                    changed.insert((index, position));
                    rewritten.extend(access.is_write.then_some(access.array));
                    if access.is_write || statement.operator_of(position).is_some() {
                        rewritten.extend(before.map(|before| before.array));
                    }
                }
            }
        }
        let commutes = (0..candidate.statements.len()).map(|index| {
            let write = original.statements.get(index).and_then(|own| own.accesses.last());
            write.is_some_and(|write| write.must || !rewritten.contains(&write.array))
        });
        Self {
            commutes: commutes.collect(),
            original,
            candidate,
            sizes,
            changed,
            private,
            rewritten,
        }
    }

    pub fn is_legal(&self) -> bool {
        self.sizes.iter().all(|n| self.faults(*n).is_empty())
    }

    pub fn faults(&self, n: i64) -> Vec<Fault> {
        let (old_events, new_events) = (events(self.original, n), events(self.candidate, n));
        let (old, old_memory) = execute(self.original, n, &old_events, &self.commutes);
        let (new, new_memory) = execute(self.candidate, n, &new_events, &self.commutes);
        let mut faults = self.premises(n);
        let counts = new_events.iter().counts_by(|event| &event.instance);
        for (index, statement) in self.candidate.statements.iter().enumerate() {
            let instances = statement.instances(n).into_iter().map(|point| (index, point));
            faults.extend(instances.filter(|at| counts.get(at) != Some(&1)).map(Fault::Count));
        }
        faults.extend(self.strays(n, &old, &new));
        faults.extend(self.conflicts(&old, &new));
        faults.extend(self.values(&old, &new));
        faults.extend(
            old_memory.differences(&new_memory, self.original).into_iter().map(Fault::Ends),
        );
        faults
    }

    fn premises(&self, n: i64) -> Vec<Fault> {
        let (original, candidate) = (self.original, self.candidate);
        let (mut is_kept, mut is_typed) = (holds(&candidate.context, n, &[]), true);
        for (index, statement) in candidate.statements.iter().enumerate() {
            let (own, points) = (original.statements.get(index), statement.instances(n));
            is_kept &= own.is_none_or(|own| own.instances(n) == points);
            for (position, access) in statement.accesses.iter().enumerate() {
                let before = own.map_or(&statement.accesses[0], |own| &own.accesses[position]);
                if self.changed.contains(&(index, position))
                    || self.rewritten.contains(&before.array)
                {
                    is_kept &= points.iter().all(|point| access.cells(n, point).len() == 1);
                }
                is_typed &= candidate.arrays[before.array].is_float
                    == candidate.arrays[access.array].is_float;
            }
        }
        for array in &self.private {
            is_kept &= !candidate.arrays[*array].is_live
                && scopes(candidate, *array).iter().all(|count| *count == 1);
        }
        let broken = [(is_kept, Rule::Premises), (is_typed, Rule::Faults)].into_iter();
        broken.filter(|(is_met, _)| !is_met).map(|(_, rule)| Fault::Whole(rule)).collect()
    }

    fn strays(&self, n: i64, old: &[Touch], new: &[Touch]) -> Vec<Fault> {
        let is_allowed = |touch: &&Touch| {
            let (array, subscripts) = &touch.location.0;
            if *array >= self.original.arrays.len() || self.private.contains(array) {
                let mut sizes = self.candidate.arrays[*array].sizes.iter().zip(subscripts);
                return sizes.all(|(size, subscript)| (0..size.at(n, &[])).contains(subscript));
            }
            old.iter().filter(|other| other.location == touch.location).any(|other| {
                let is_certain =
                    self.original.statements[other.event.instance.0].accesses[other.position].must;
                key(other) == key(touch) || is_certain && (other.is_write || !touch.is_write)
            })
        };
        let strays = new.iter().filter(|touch| self.is_changed(touch) && !is_allowed(touch));
        strays
            .map(|touch| Fault::Outside(touch.event.instance.clone(), touch.location.0.clone()))
            .collect()
    }

    fn is_changed(&self, touch: &Touch) -> bool {
        self.changed.contains(&(touch.event.instance.0, touch.position))
    }

    fn operator(&self, touch: &Touch) -> Option<u8> {
        let statement = touch.event.instance.0;
        self.candidate.statements[statement]
            .operator_of(touch.position)
            .filter(|_| self.commutes[statement])
    }

    fn conflicts(&self, old: &[Touch], new: &[Touch]) -> Vec<Fault> {
        let old_events: BTreeMap<_, _> =
            old.iter().map(|touch| (&touch.event.instance, touch.event)).collect();
        let mut faults = Vec::new();
        for (location, touches) in new.iter().into_group_map_by(|touch| &touch.location) {
            for (a, b) in touches.iter().cartesian_product(&touches) {
                let (first, second) = (&a.event.instance, &b.event.instance);
                if first == second || !a.is_write && !b.is_write {
                    continue;
                }
                let is_dependence = || {
                    let ends = old_events.get(first).zip(old_events.get(second));
                    ends.is_some_and(|(a, b)| a.order(b) == Some(Ordering::Less))
                        && !(self.rewritten.contains(&location.0.0)
                            || self.is_changed(a)
                            || self.is_changed(b))
                        && (self.operator(a).is_none() || self.operator(a) != self.operator(b))
                };
                let fault = match a.event.order(b.event) {
                    None => Fault::Race,
                    Some(Ordering::Greater) if is_dependence() => Fault::Reversed,
                    _ => continue,
                };
                faults.push(fault(first.clone(), second.clone(), location.0.clone()));
            }
        }
        faults
    }

    fn values(&self, old: &[Touch], new: &[Touch]) -> Vec<Fault> {
        let now = new.iter().into_group_map_by(|touch| key(touch));
        let mut faults = Vec::new();
        for (key, before) in old.iter().into_group_map_by(|touch| key(touch)) {
            let access = &self.original.statements[key.0.0].accesses[key.1];
            let found = |touches: &[&Touch]| touches.iter().map(|touch| touch.found).collect_vec();
            if (!access.is_write || !access.must)
                && self.operator(before[0]).is_none()
                && now.get(&key).map(|touches| found(touches)) != Some(found(&before))
            {
                faults.push(Fault::Finds(key.0.clone()));
            }
        }
        // Even a result that nobody looks at must be formed, as it must without reductions.
        for touches in old.iter().into_group_map_by(|touch| &touch.location).into_values() {
            for (operator, run) in &touches.into_iter().chunk_by(|touch| self.operator(touch)) {
                if let Some(last) = run.last().filter(|last| operator.is_some() && last.is_write)
                    && !new.iter().any(|touch| touch.left == last.left)
                {
                    faults.push(Fault::Unfinished);
                }
            }
        }
        faults
    }
}

fn key<'a>(touch: &Touch<'a>) -> (&'a Instance, usize) {
    (&touch.event.instance, touch.position)
}

/// For each leaf that touches the array, the number of `private` marks for it above.
fn scopes(program: &Program, array: usize) -> Vec<usize> {
    let mut paths = program.tree.paths();
    paths.retain(|(_, leaf)| {
        program.statements[leaf.statement].accesses.iter().any(|access| access.array == array)
    });
    let is_scope = |(node, _): &&(&Tree, usize)| matches!(node, Tree::Private(private, _) if *private == array);
    paths.iter().map(|(above, _)| above.iter().filter(is_scope).count()).collect()
}
