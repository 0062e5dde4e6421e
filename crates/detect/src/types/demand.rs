//! Under which conditions a statement needs the value of each of its terms.
//!
//! A statement computes both sides of a choice, and so does the IR where LLVM has turned a branch
//! into a `select`. The source computes one, and the back end often goes back to that.

use jscop_llvm::{Effects, Opcode, Value};

use crate::ir::calls::effects;
use crate::types::body::{Body, Term};

/// The position of a term of one bit, and the value that it has.
pub type Outcome = (usize, bool);

/// For each term, outcomes of earlier terms without which nothing depends on it.
pub fn demands(body: &Body) -> Vec<Vec<Outcome>> {
    let terms = &body.terms;
    let mut demands: Vec<Option<Vec<Outcome>>> = vec![None; terms.len()];
    for (position, term) in terms.iter().enumerate().rev() {
        let mut own = demands[position].take().filter(|_| !has_effect(term)).unwrap_or_default();
        own.retain(|(condition, _)| *condition < position);
        let mut use_under = |operand: usize, outcomes: Vec<Outcome>| {
            let common = demands[operand].get_or_insert_with(|| outcomes.clone());
            common.retain(|outcome| outcomes.contains(outcome));
        };
        if let Term::If { guard, .. } = *term {
            use_under(guard, own.clone());
            own = with(own, terms, (guard, true));
        }
        match choice(term.bare()) {
            Some([condition, then, otherwise]) => {
                use_under(condition, own.clone());
                use_under(then, with(own.clone(), terms, (condition, true)));
                use_under(otherwise, with(own.clone(), terms, (condition, false)));
            }
            None => {
                term.bare().operands().into_iter().for_each(|used| use_under(used, own.clone()))
            }
        }
        demands[position] = Some(own);
    }
    demands.into_iter().flatten().collect()
}

/// The outcomes that follow if the term at this position is true.
pub fn implied(terms: &[Term], condition: usize) -> Vec<Outcome> {
    with(Vec::new(), terms, (condition, true))
}

fn has_effect(term: &Term) -> bool {
    let is_felt =
        |call: Value| call.opcode() == Some(Opcode::Call) && effects(call) != Effects::None;
    term.writes()
        || matches!(term.bare(), Term::Enter(_) | Term::Repeat { .. })
        || term.operation().is_some_and(is_felt)
}

/// A condition, the term if it holds, and the term if not.
fn choice(term: &Term) -> Option<[usize; 3]> {
    match term {
        Term::Select(operands) => Some(*operands),
        Term::Operation { instruction, operands }
            if instruction.opcode() == Some(Opcode::Select) =>
        {
            operands[..].try_into().ok()
        }
        _ => None,
    }
}

/// Adds the simplest outcomes that mean the same as the given one, so that nested guards share some.
fn with(mut outcomes: Vec<Outcome>, terms: &[Term], (condition, holds): Outcome) -> Vec<Outcome> {
    let never_gives = |arm: usize| matches!(terms[arm], Term::Outside(bit) if bit.as_integer().is_some_and(|bit| (bit != 0) != holds));
    let implied = match choice(&terms[condition]) {
        Some([first, then, otherwise]) if never_gives(otherwise) => [(first, true), (then, holds)],
        Some([first, then, otherwise]) if never_gives(then) => [(first, false), (otherwise, holds)],
        _ => {
            let is_constant = matches!(terms[condition], Term::Outside(bit) if bit.is_constant());
            if !is_constant && !outcomes.contains(&(condition, holds)) {
                outcomes.push((condition, holds));
            }
            return outcomes;
        }
    };
    implied.into_iter().fold(outcomes, |outcomes, part| with(outcomes, terms, part))
}
