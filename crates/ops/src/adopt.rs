//! Turns a tool's legal answer into a file of our own.

use jscop_check::Checked;
use jscop_model::{Proposal, Scop};
use jscop_schedule::Outcome;

use crate::{Analysed, Budgets, Error, Proposed};

/// The file has both forms of the order, and none of the tool's edits to keys that the checker
/// does not look at.
pub(crate) fn as_it_is(
    checked: &Checked,
    original: &Analysed,
    budgets: &Budgets,
) -> Result<Proposed, Error> {
    let keep = |scop: &Scop, _: &[_]| {
        Ok(Outcome { proposal: Some(proposal_of(checked, scop)), notes: Vec::new() })
    };
    Proposed::by(keep, original, budgets)
}

/// What the checker passed, with the original's statements first and in their order.
fn proposal_of(checked: &Checked, scop: &Scop) -> Proposal {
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
