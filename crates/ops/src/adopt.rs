//! Turns a tool's legal answer into a file of our own.

use jscop_check::Checked;
use jscop_model::{Proposal, Scop};
use jscop_schedule::Outcome;
use jscop_schema::{Jscop, Options};

use crate::schedulers::finished;
use crate::{Analysed, Budgets, CheckedFile, Error, Proposed};

/// The file has both forms of the order, and none of the tool's edits to keys that the checker
/// does not look at.
pub(crate) fn as_it_is(
    (answer, checked): (&Jscop, &CheckedFile),
    original: &Analysed,
    budgets: &Budgets,
) -> Result<Proposed, Error> {
    let keep = |scop: &Scop, _: &[_]| {
        let outcome = |(file, own): (&Jscop, _)| Outcome {
            proposal: Some(Proposal { processor: file.processor, ..proposal_of(own, scop) }),
            ..Outcome::default()
        };
        let versions = answer.versions.iter().zip(&checked.versions).map(outcome).collect();
        Ok(Outcome { versions, ..outcome((answer, &checked.general)) })
    };
    Proposed::by(keep, original, budgets)
}

/// Our tiles and vector kernels on top of the tool's order; `Error::Unknown` says why not.
pub(crate) fn tuned(
    checked: &CheckedFile,
    original: &Analysed,
    options: &Options,
    budgets: &Budgets,
) -> Result<Proposed, Error> {
    let mut refusal = None;
    let tune = |scop: &Scop, dependences: &[_]| {
        let proposal = proposal_of(&checked.general, scop);
        let outcome = if checked.versions.is_empty() && is_only_an_order(&proposal, scop)? {
            jscop_schedule::tune_order(scop, dependences, &proposal.order, options.into())?
        } else {
            Outcome::new(None, "the answer is more than an order")
        };
        refusal = outcome.proposal.is_none().then(|| outcome.notes.join("; "));
        if refusal.is_some() { Ok(outcome) } else { finished(scop, outcome, options) }
    };
    let proposed = Proposed::by(tune, original, budgets)?;
    refusal.map_or(Ok(proposed), |reason| Err(Error::Unknown(reason)))
}

fn is_only_an_order(proposal: &Proposal, scop: &Scop) -> jscop_isl::Result<bool> {
    let pairs = proposal.statements.iter().zip(scop.statements());
    for (new, old) in pairs.flat_map(|(new, old)| new.accesses.iter().zip(&old.accesses)) {
        if new.array != old.array || !new.relation.plain_is_equal(&old.relation)? {
            return Ok(false);
        }
    }
    Ok(proposal.when.is_none() && proposal.statements.len() == scop.statements().len())
}

/// What the checker passed, with the original's statements first and in their order.
pub(crate) fn proposal_of(checked: &Checked, scop: &Scop) -> Proposal {
    let mut sequence: Vec<_> = (0..checked.statements().len()).collect();
    sequence.sort_by_key(|statement| checked.origin(*statement).unwrap_or(usize::MAX));
    let mut positions = vec![0; sequence.len()];
    sequence.iter().enumerate().for_each(|(position, statement)| positions[*statement] = position);
    let mut order = checked.order().clone();
    order.leaves_mut().into_iter().for_each(|leaf| leaf.statement = positions[leaf.statement]);
    Proposal {
        when: checked.when().cloned(),
        arrays: checked.arrays().to_vec(),
        statements: sequence.iter().map(|index| checked.statements()[*index].clone()).collect(),
        order,
        ..scop.unchanged()
    }
}
