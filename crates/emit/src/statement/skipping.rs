//! Jumps over costly terms when no lane asks for them, as the original does for each instance.
//!
//! Without that, a branch that the data seldom takes would cost us as much as one that it always does.

use std::ops::Range;

use jscop_detect::{Harmless, Outcome, Term, harmless};
use jscop_llvm::{Block, Builder, Opcode, Predicate, Type, Value};
use jscop_loops::Place;

use crate::ir::arithmetic::Arithmetic;
use crate::ir::rounding::{hidden, nan};

const COSTLY_INTRINSICS: [&str; 7] = ["sqrt", "exp", "log", "pow", "sin", "cos", "tan"];

/// Terms in a row that are only needed in lanes with some outcomes of earlier tests.
pub(super) struct Stretch {
    pub terms: Range<usize>,
    pub outcomes: Vec<Outcome>,
    /// The type of an operand that idle lanes replace, if there is one.
    replaced: Option<Type>,
}

impl Stretch {
    /// The one that starts at `first`, if it is worth a test. It does not reach into a loop.
    pub fn at(
        first: usize,
        terms: &[Term],
        demands: &[Vec<Outcome>],
        places: &[Place],
    ) -> Option<Self> {
        let outermost =
            *demands[first].first().filter(|_| !matches!(terms[first], Term::Outside(_)))?;
        let is_part = |position: &usize| match terms[*position].bare() {
            Term::Enter(_) | Term::Repeat { .. } => false,
            Term::Outside(_) => true,
            _ => demands[*position].contains(&outermost),
        };
        let own = first..first + (first..terms.len()).take_while(is_part).count();
        own.clone().find(|position| is_costly(&terms[*position], places))?;
        let is_common = |outcome: &Outcome| {
            let is_free = |position: usize| matches!(terms[position], Term::Outside(_));
            own.clone().all(|position| is_free(position) || demands[position].contains(outcome))
        };
        let outcomes = demands[first].iter().copied().filter(is_common).collect();
        let operations = terms[own.clone()].iter().filter_map(Term::operation);
        let replaced = operations
            .filter(|operation| harmless(*operation) != Harmless::Always)
            .flat_map(|operation| operation.operands())
            .map(|operand| operand.ty())
            .find(|ty| ty.is_float());
        Some(Self { terms: own, outcomes, replaced })
    }
}

fn is_costly(term: &Term, places: &[Place]) -> bool {
    use Opcode::*;
    match term.bare() {
        Term::Load { .. } | Term::Store { .. } => true,
        Term::Write { access, .. } => matches!(places[*access], Place::Memory(_)),
        Term::Operation { instruction, .. } => match instruction.callee() {
            Some(name) => name
                .strip_prefix("llvm.")
                .is_none_or(|name| COSTLY_INTRINSICS.iter().any(|start| name.starts_with(start))),
            None => matches!(instruction.opcode(), Some(FDiv | FRem | SDiv | UDiv | SRem | URem)),
        },
        _ => false,
    }
}

/// The same bit, by way of a hidden number of type `float`.
///
/// If LLVM saw what the jump tests, it would drop the choice of harmless operands behind it, and
/// might then move the operation ahead of the jump.
fn hidden_bit(builder: &Builder, bit: Value, float: Type) -> Value {
    let function = builder.function();
    let integer = function.integer(8 * function.bytes_of(float));
    let number = builder.cast(Opcode::BitCast, builder.cast(Opcode::ZExt, bit, integer), float);
    let bits = builder.cast(Opcode::BitCast, hidden(builder, number), integer);
    builder.compare(Predicate::NE, bits, integer.zero())
}

/// A jump that is still open.
pub(super) struct Skip {
    pub terms: Range<usize>,
    from: Block,
    to: Block,
}

impl Skip {
    pub fn unless_any(arithmetic: &Arithmetic, stretch: Stretch, lanes: Value) -> Self {
        let builder = arithmetic.builder;
        let lanes = builder.freeze(lanes);
        let is_wanted = if lanes.ty().is_vector() { arithmetic.in_any_lane(lanes) } else { lanes };
        let is_wanted =
            stretch.replaced.map_or(is_wanted, |float| hidden_bit(builder, is_wanted, float));
        let [then, to] = [c"jscop.then", c"jscop.endif"].map(|name| builder.new_block(name));
        let from = builder.block();
        builder.branch(is_wanted, then, to);
        builder.move_to(then);
        Self { terms: stretch.terms, from, to }
    }

    /// After the jump, the skipped terms have what an idle lane may have.
    pub fn close(self, arithmetic: &Arithmetic, terms: &[Term], values: &mut [Value]) {
        let builder = arithmetic.builder;
        let last = builder.block();
        builder.jump(self.to);
        builder.move_to(self.to);
        // The others were there before, and may be needed elsewhere.
        let is_own = |position: &usize| !matches!(terms[*position], Term::Outside(_));
        for position in self.terms.filter(is_own) {
            let value = &mut values[position];
            let (element, lanes) = value.ty().lanes();
            let idle = if element.is_float() { nan(builder, element) } else { element.zero() };
            *value = builder.phi(*value, last);
            value.add_incoming(builder.splat(idle, lanes), self.from);
        }
    }
}
