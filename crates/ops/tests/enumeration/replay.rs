//! Confirms that a counterexample shows a fault that enumeration finds too.

use std::cmp::Ordering;

use jscop_schema::{Counterexample, Integer, Rule};

use crate::oracle::{Fault, Oracle};
use crate::parts::is_miscut;
use crate::program::Cell;
use crate::run::{Instance, events};

fn number(value: &Integer) -> i64 {
    value.to_string().parse().unwrap()
}

fn numbers(values: &[Integer]) -> Vec<i64> {
    values.iter().map(number).collect()
}

/// `S3` and `A3` are numbered.
fn named(name: &str, values: &[Integer]) -> (usize, Vec<i64>) {
    (name[1..].parse().unwrap(), numbers(values))
}

pub fn is_confirmed(oracle: &Oracle, shown: &Counterexample) -> bool {
    let Some(n) = shown.parameters.get("n").map(number) else {
        return oracle.sizes.iter().any(|n| oracle.faults(*n).contains(&Fault::Whole(shown.rule)));
    };
    let faults = oracle.faults(n);
    let has = |fault| faults.contains(&fault);
    let instances: Vec<Instance> =
        shown.instances.iter().map(|at| named(&at.statement, &at.coordinates)).collect();
    let cell = shown.cell.as_ref().map(|cell| named(&cell.array, &cell.subscripts));
    oracle.sizes.contains(&n)
        && match (shown.rule, instances.as_slice(), cell) {
            (Rule::Premises, ..) => has(Fault::Whole(Rule::Premises)),
            (Rule::Coverage, [at], _) => {
                has(Fault::Count(at.clone())) || is_miscut(oracle.candidate, n, at)
            }
            (Rule::Faults, [at], Some(cell)) => has(Fault::Outside(at.clone(), cell)),
            (Rule::Races, [a, b], Some(cell)) => has(Fault::Race(a.clone(), b.clone(), cell)),
            (Rule::Values, [a, b], Some(cell))
                if has(Fault::Reversed(a.clone(), b.clone(), cell.clone())) =>
            {
                has_reversed_times(shown)
            }
            (Rule::Values, instances, cell) => {
                instances.last().is_some_and(|reader| has(Fault::Finds(reader.clone())))
                    || cell.clone().is_some_and(|cell| has(Fault::Ends(cell)))
                    || has(Fault::Unfinished) && involves_an_update(oracle, instances)
                    || !faults.is_empty() && is_misplaced_copy(oracle, n, instances, cell)
            }
            _ => false,
        }
}

fn has_reversed_times(shown: &Counterexample) -> bool {
    let [old, new] = [true, false].map(|is_old| {
        let times =
            shown.instances.iter().map(|at| if is_old { &at.old_time } else { &at.new_time });
        times.map(|time| numbers(time.as_ref().unwrap())).collect::<Vec<_>>()
    });
    old[0] < old[1] && new[0] > new[1]
}

fn involves_an_update(oracle: &Oracle, instances: &[Instance]) -> bool {
    instances.iter().any(|at| oracle.candidate.statements[at.0].reduction.is_some())
}

/// A copy and a write of the cell that it fetches run in the opposite order.
fn is_misplaced_copy(oracle: &Oracle, n: i64, instances: &[Instance], cell: Option<Cell>) -> bool {
    let ([a, b], Some(cell)) = (instances, cell) else { return false };
    let (program, events) = (oracle.candidate, events(oracle.candidate, n));
    let event = |at: &Instance| events.iter().find(|event| event.instance == *at).unwrap();
    let touches = |at: &Instance| {
        program.statements[at.0]
            .accesses
            .iter()
            .any(|access| access.cells(n, &at.1).contains(&cell))
    };
    (program.statements[a.0].is_copy || program.statements[b.0].is_copy)
        && touches(a)
        && touches(b)
        && event(a).order(event(b)) == Some(Ordering::Greater)
}
