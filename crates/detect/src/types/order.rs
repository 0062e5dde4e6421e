//! Puts each condition of a body before the operations that are only needed under it.
//!
//! An operation can be given harmless operands only by the conditions that are known by then. So one
//! without effects waits for its first use, and a choice asks for its condition before its arms.

use crate::types::body::{Body, Term};

pub fn conditions_first(body: &Body) -> Body {
    let mut order =
        Order { old: &body.terms, new: Vec::new(), moved: vec![None; body.terms.len()] };
    for (position, term) in body.terms.iter().enumerate() {
        // Nothing moves into a loop, or out of it.
        if matches!(term.bare(), Term::Enter(_) | Term::Repeat { .. }) {
            term.operands()
                .into_iter()
                .chain(0..position)
                .for_each(|before| _ = order.place(before));
        }
        if !can_wait(term) || position + 1 == body.terms.len() {
            order.place(position);
        }
    }
    Body { terms: order.new, ..*body }
}

fn can_wait(term: &Term) -> bool {
    match term {
        Term::Operation { instruction, .. } => instruction.is_speculatable(),
        other => matches!(other, Term::Select(_) | Term::Equal(_) | Term::Resize(..)),
    }
}

struct Order<'a> {
    old: &'a [Term],
    new: Vec<Term>,
    /// For each old position, the new one.
    moved: Vec<Option<usize>>,
}

impl Order<'_> {
    /// Places the term after all that it uses, and gives its new position. The chain of operands can
    /// be as long as the body, so there is no recursion.
    fn place(&mut self, wanted: usize) -> usize {
        let mut stack = vec![wanted];
        while let Some(&position) = stack.last() {
            let mut term = self.old[position].clone();
            if self.moved[position].is_some() {
                stack.pop();
            } else if let Some(used) =
                term.operands().into_iter().find(|used| self.moved[*used].is_none())
            {
                stack.push(used);
            } else {
                term.operands_mut().into_iter().for_each(|used| *used = self.place(*used));
                self.moved[position] = Some(self.new.len());
                self.new.push(term);
            }
        }
        self.moved[wanted].expect("it has just been placed")
    }
}
