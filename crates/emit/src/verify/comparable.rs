//! Whether the two versions of a nest can be compared.

use jscop_detect::Region;
use jscop_llvm::{Effects, Flag, Function, Opcode, Value};

use crate::target::errno::Errno;
use crate::target::platform;
use crate::target::processor::can_fuse;

/// Why the nest runs without a comparison.
pub fn why_not_compared(function: Function, region: &Region) -> Option<&'static str> {
    let may_fuse = |step: &Value| {
        step.has(Flag::Contractible) && matches!(step.opcode(), Some(Opcode::FAdd | Opcode::FSub))
    };
    let is_debug_call = |step: &Value| {
        step.opcode() == Some(Opcode::Call) && jscop_detect::effects(*step) == Effects::Other
    };
    let any = |test: &dyn Fn(&Value) -> bool| region.operations().any(|step| test(&step));
    Some(if function.pointer_bits() != 64 {
        "the comparison needs a target with 64-bit pointers"
    } else if platform::check_heap(function).is_err()
        || !platform::can_report(function)
        || !Errno::is_known(function)
    {
        "the comparison needs the C library's malloc, dprintf and abort"
    } else if function.has_attribute("sanitize_memory") {
        "MemorySanitizer would object to the comparison of bytes that have no value yet"
    } else if any(&is_debug_call) {
        "its debug calls would be made twice"
    } else if any(&|step| step.has(Flag::Approximate)) {
        "its results may differ by right, as under -ffast-math"
    } else if any(&may_fuse) && can_fuse(function) {
        "LLVM may fuse other multiply-adds in each version; -ffp-contract=off would help"
    } else {
        return None;
    })
}

/// Whether LLVM leaves open which zero some operation gives.
pub(crate) fn is_zero_open(region: &Region) -> bool {
    let picks = |name: String| {
        ["llvm.minnum", "llvm.maxnum", "fmin", "fmax"].iter().any(|start| name.starts_with(start))
    };
    region.operations().any(|step| step.has(Flag::AnyZero) || step.callee().is_some_and(picks))
}
