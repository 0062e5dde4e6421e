//! Values of one bit as conditions on the parameters and the iteration numbers.

use itertools::Itertools;
use jscop_expr::Cond;
use jscop_llvm::{Block, Opcode, Predicate, Value};

use crate::integers::{Symbolic, compare};

use super::{Evaluated, Evaluator};

/// The forms that LLVM gives to logic on one bit.
pub(crate) enum Logic {
    Same(Value),
    Not(Value),
    And(Value, Value),
    Or(Value, Value),
    Compare(Predicate, Value, Value),
}

impl Evaluator<'_> {
    /// A value of one bit as a condition, with its needs.
    pub fn condition(&mut self, value: Value, user: Block) -> Evaluated<(Cond, Vec<Cond>)> {
        self.logic_of(value, user).or_else(|culprit| {
            if self.chain.home(value).is_some() && logic(value).is_some() {
                return Err(culprit);
            }
            let bit = self.operand(value, user).map_err(|_| culprit)?.as_signed(1);
            Ok((Cond::less(bit.value, 0), bit.needs))
        })
    }

    /// Whether the comparison is all that decides when some loop ends.
    fn is_bound(&self, comparison: Value) -> bool {
        let chain = self.chain;
        let inner = chain.home(comparison).and_then(|home| chain.loops(home).last());
        inner.is_some_and(|inner| {
            chain.exits(*inner).any(|(from, _)| from.condition() == Some(comparison))
        })
    }

    pub(super) fn logic_of(&mut self, value: Value, user: Block) -> Evaluated<(Cond, Vec<Cond>)> {
        let may_descend = self.descend();
        let result = logic(value)
            .filter(|_| may_descend)
            .ok_or(value)
            .and_then(|form| self.read_logic(value, form, user));
        self.recursion -= 1;
        result
    }

    fn read_logic(
        &mut self,
        value: Value,
        form: Logic,
        user: Block,
    ) -> Evaluated<(Cond, Vec<Cond>)> {
        let mut both = |a, b, join: fn([Cond; 2]) -> Cond| {
            let ((a, mut needs), (b, more)) = (self.condition(a, user)?, self.condition(b, user)?);
            needs.extend(more);
            Ok((join([a, b]), needs.into_iter().unique().collect()))
        };
        match form {
            Logic::And(a, b) => both(a, b, Cond::all),
            Logic::Or(a, b) => both(a, b, Cond::any),
            // A frozen poison bit has one value that every use must agree on, and we would not.
            Logic::Same(_) if self.chain.home(value).is_none() => Err(value),
            Logic::Same(a) => self.condition(a, user),
            Logic::Not(a) => self.condition(a, user).map(|(condition, needs)| (!condition, needs)),
            Logic::Compare(predicate, a, b) => {
                let bits = self.bits_of(a).ok_or(value)?;
                let (a, mut b) = (self.pointer(a, user)?, self.pointer(b, user)?);
                if let (Some(from), Some(to)) = (a.base, b.base)
                    && from != to
                    && self.chain.home(value).is_some()
                {
                    if self.chain.home(from).or(self.chain.home(to)).is_some() {
                        return Err(value);
                    }
                    let value = b.value + self.parameters.distance(from, to);
                    b = Symbolic { base: a.base, value, signed: false, ..b };
                }
                compare(predicate, &a, &b, bits, !self.is_bound(value)).ok_or(value)
            }
        }
    }
}

pub(crate) fn logic(condition: Value) -> Option<Logic> {
    Some(match (condition.opcode()?, condition.operands().as_slice()) {
        (Opcode::ICmp, &[a, b]) => Logic::Compare(condition.predicate(), a, b),
        (Opcode::Freeze, &[a]) => Logic::Same(a),
        (Opcode::Xor, &[a, b]) if b.as_integer() == Some(-1) => Logic::Not(a),
        (Opcode::And, &[a, b]) => Logic::And(a, b),
        (Opcode::Or, &[a, b]) => Logic::Or(a, b),
        (Opcode::Select, &[a, b, c]) if c.as_integer() == Some(0) => Logic::And(a, b),
        (Opcode::Select, &[a, b, c]) if b.as_integer() == Some(-1) => Logic::Or(a, c),
        _ => return None,
    })
}
