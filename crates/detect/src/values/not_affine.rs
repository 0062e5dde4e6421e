//! The refusal for a value that the evaluator cannot read.

use jscop_llvm::{Opcode, Value};

use crate::types::refusal::{Failure, Refusal};

/// Says why a value is not affine.
pub(crate) fn not_affine(what: &'static str, at: Value) -> impl Fn(Value) -> Failure {
    move |culprit| {
        let cause = match culprit.opcode() {
            Some(Opcode::Load) if !culprit.is_plain_access() => "is volatile or atomic".into(),
            Some(Opcode::Load | Opcode::FCmp) => {
                "depends on data that the loop reads; if that is constant, copy it first".into()
            }
            Some(Opcode::Call) => "depends on the result of a call; make it before the loop".into(),
            Some(Opcode::Phi) => "depends on a variable that does not change by a fixed step; \
                 compute it from the counters"
                .into(),
            Some(_) => format!("is not affine: it uses `{}`", culprit.opcode_name()),
            None => "is not affine".into(),
        };
        Failure::Refused(Refusal { at, reason: format!("{what} {cause}") })
    }
}
