//! Values of one bit as conditions on the parameters and the iteration numbers.

use itertools::Itertools;
use jscop_expr::Cond;
use jscop_llvm::{Block, Value};

use crate::ir::logic::{Logic, logic};
use crate::values::evaluator::{Evaluated, Evaluator};
use crate::values::integers::{Symbolic, compare};

impl Evaluator<'_> {
    /// A value of one bit as a condition, with its needs.
    pub fn condition(&mut self, value: Value, user: Block) -> Evaluated<(Cond, Vec<Cond>)> {
        self.logic_of(value, user).or_else(|culprit| {
            if self.region.home(value).is_some() && logic(value).is_some() {
                return Err(culprit);
            }
            let bit = self.operand(value, user).map_err(|_| culprit)?.as_signed(1);
            Ok((Cond::less(bit.value, 0), bit.needs))
        })
    }

    /// Whether the comparison is all that decides when some loop ends.
    fn is_bound(&self, comparison: Value) -> bool {
        let region = self.region;
        let inner = region.home(comparison).and_then(|home| region.loops(home).last());
        inner.is_some_and(|inner| {
            region.exits(*inner).any(|(from, _)| from.condition() == Some(comparison))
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
            Logic::Same(_) if self.region.home(value).is_none() => Err(value),
            Logic::Same(a) => self.condition(a, user),
            Logic::Not(a) => self.condition(a, user).map(|(condition, needs)| (!condition, needs)),
            Logic::Compare(predicate, a, b) => {
                let bits = self.bits_of(a).ok_or(value)?;
                let (a, mut b) = (self.pointer(a, user)?, self.pointer(b, user)?);
                if let (Some(from), Some(to)) = (a.base, b.base)
                    && from != to
                    && self.region.home(value).is_some()
                {
                    if self.region.home(from).or(self.region.home(to)).is_some() {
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
