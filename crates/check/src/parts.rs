//! A proposal may cut a statement into parts. If they hold each instance once, the original is cut
//! the same way, which changes nothing that it computes, and the other rules compare with that.

use jscop_isl::{Id, Set};
use jscop_model::{Part, Proposal, Scop, Split};
use jscop_schema::Rule;

use crate::Refusal;
use crate::witness::{Violation, refuse};

/// `None` if the proposal cuts no statement.
pub(crate) fn split_alike(
    scop: &Scop,
    proposal: &Proposal,
    context: &Set,
) -> Result<Option<Split>, Refusal> {
    let find = |name: &str| scop.statements().iter().position(|statement| statement.name == name);
    let mut parts = Vec::new();
    for (position, whole) in &proposal.parts {
        let part = &proposal.statements[*position];
        if find(&part.name).is_some() {
            continue;
        }
        let missing = || format!("{} is a part of {whole}, which the original lacks", part.name);
        let whole = find(whole).ok_or_else(|| refuse(Rule::Premises, missing()))?;
        parts.push(Part { whole, domain: part.domain.clone() });
    }
    for statement in &proposal.statements {
        let is_cut = |whole: &usize| parts.iter().any(|part| part.whole == *whole);
        if let Some(whole) = find(&statement.name).filter(is_cut) {
            parts.push(Part { whole, domain: statement.domain.clone() });
            check_partition(scop, whole, &parts, context)?;
        }
    }
    // A statement that has parts and is itself absent is found missing by `premises`.
    Ok((!parts.is_empty()).then(|| scop.split(&parts)))
}

fn check_partition(
    scop: &Scop,
    whole: usize,
    parts: &[Part],
    context: &Set,
) -> Result<(), Refusal> {
    let statement = &scop.statements()[whole];
    let name = &statement.name;
    let forbid = |rule, message: String, instances: &Set| {
        Violation::new(rule, message).for_bare_instances(statement, instances, context)
    };
    let mut covered = statement.domain.space().empty_set();
    for part in parts.iter().filter(|part| part.whole == whole) {
        let own = part.domain.with_tuple(&Id::new(name));
        let foreign = format!("a part of {name} has instances that {name} does not have");
        if !own.space().has_equal_tuples(&covered.space())? {
            return Err(refuse(Rule::Premises, foreign));
        }
        forbid(Rule::Premises, foreign, &own.subtract(&statement.domain))?;
        let twice = format!("an instance of {name} is in two of its parts");
        forbid(Rule::Coverage, twice, &covered.intersect(&own))?;
        covered = covered.union(&own);
    }
    let never = format!("an instance of {name} is in none of its parts");
    forbid(Rule::Coverage, never, &statement.domain.subtract(&covered))
}
