//! Splits a loop whose body tests its counter into one loop for each outcome, so that full tiles
//! run with no test between them.

use jscop_expr::{Cond, Expr, Var};
use jscop_model::Mark;

use crate::{Loop, Node};

pub(crate) fn separate(whole: Loop) -> Node {
    let split = match &whole.body {
        // Threads would wait for each other after each part.
        _ if whole.mark.is_some_and(Mark::is_for_threads) => None,
        Node::If { condition, .. } if whole.step == 1 => boundary(condition, &whole),
        _ => None,
    };
    let Loop { depth, first, limit, step, mark, body } = whole;
    let part =
        |first, limit, body| Node::For(Box::new(Loop { depth, first, limit, step, mark, body }));
    match (split, body) {
        (Some((boundary, holds_before)), Node::If { then, otherwise, .. }) => {
            let (before, after) = if holds_before { (then, otherwise) } else { (otherwise, then) };
            let parts = [
                (first.clone(), limit.clone().minimum(&boundary - 1), *before),
                (first.maximum(boundary), limit, *after),
            ];
            let needed = parts.into_iter().filter(|(.., body)| !body.instances().is_empty());
            Node::Block(needed.map(|(first, limit, body)| part(first, limit, body)).collect())
        }
        (_, body) => part(first, limit, body),
    }
}

/// The first iteration from which the condition has its other outcome, and whether it holds before.
/// `None` unless it changes once at most.
fn boundary(condition: &Cond, whole: &Loop) -> Option<(Expr, bool)> {
    let counter = Var::Dim(whole.depth);

    let (moving, fixed): (Vec<_>, Vec<_>) =
        condition.conjuncts().iter().cloned().partition(|part| part.uses(&counter));
    let (mut ends, mut starts) = (Vec::new(), Vec::new());
    for part in moving {
        let Cond::NonNegative(value) = part else { return None };
        let (slope, rest) = (
            value.constant_stride(&counter).filter(|slope| *slope != 0)?,
            value.with(&counter, &0.into()),
        );
        if slope < 0 {
            ends.push(rest.floor_div(-slope) + 1)
        } else {
            starts.push(-rest.floor_div(slope))
        }
    }
    match (ends.into_iter().reduce(Expr::minimum), starts.into_iter().reduce(Expr::maximum)) {
        (Some(end), None) => Some((Expr::select(Cond::all(fixed), end, whole.first.clone()), true)),
        (None, Some(start)) => {
            Some((Expr::select(Cond::all(fixed), start, &whole.limit + 1), false))
        }
        _ => None,
    }
}
