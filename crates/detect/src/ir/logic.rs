//! Logic on values of one bit.

use jscop_llvm::{Opcode, Predicate, Value};

/// The forms that LLVM gives to logic on one bit.
pub(crate) enum Logic {
    Same(Value),
    Not(Value),
    And(Value, Value),
    Or(Value, Value),
    Compare(Predicate, Value, Value),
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

/// The parts of a condition that each have a known outcome when the whole has.
pub(crate) fn conjuncts(condition: Value, outcome: bool, found: &mut Vec<(Value, bool)>) {
    match (logic(condition), outcome) {
        _ if found.len() > 64 => {}
        (Some(Logic::And(a, b)), true) | (Some(Logic::Or(a, b)), false) => {
            conjuncts(a, outcome, found);
            conjuncts(b, outcome, found);
        }
        (Some(Logic::Not(a)), _) => conjuncts(a, !outcome, found),
        _ => found.push((condition, outcome)),
    }
}
