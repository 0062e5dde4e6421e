//! Whether the order of a region's calls decides what `errno` is left with.

use jscop_llvm::Value;

use crate::ir::calls::is_form_of;
use crate::types::statement::Statement;

/// The functions of the C library that can only set `errno` to `ERANGE`, and only to `EDOM`.
const ERRNO_CLASSES: [&[&str]; 2] = [
    &[
        "exp", "exp2", "exp10", "expm1", "sinh", "cosh", "tanh", "erf", "erfc", "atan", "asinh",
        "cbrt", "hypot",
    ],
    &["sqrt", "sin", "cos", "acos", "acosh"],
];

/// Calls that can all set `errno` to only one value leave the same in any order.
fn order_decides_errno(calls: &[Value]) -> bool {
    let class = |call: &Value| {
        let name = call.callee().unwrap_or_default();
        ERRNO_CLASSES.iter().position(|class| class.iter().any(|stem| is_form_of(&name, stem)))
    };
    let first = calls.first().and_then(class);
    calls.iter().any(|call| first.is_none() || class(call) != first)
}

/// If the order of the calls decides `errno`, each statement's place in the original: for each of
/// its loops the first statement in that loop, and then its own number.
pub(crate) fn errno_order(calls: &[Value], statements: &[Statement]) -> Option<Vec<Vec<usize>>> {
    let place = |(own, statement): (usize, &Statement)| {
        let first = |depth| {
            statements.iter().position(|other| other.point.shared_loops(&statement.point) > depth)
        };
        (0..statement.point.loops.len()).filter_map(first).chain([own]).collect()
    };
    order_decides_errno(calls).then(|| statements.iter().enumerate().map(place).collect())
}
