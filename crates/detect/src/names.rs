//! What arrays are called in remarks and traces.

use jscop_llvm::{Opcode, Value};

use crate::chains::base_of;
use crate::parameters::source_name;

/// The variable that holds a pointer, or else the one that it was loaded through.
pub(crate) fn array_name(pointer: Value) -> Option<String> {
    let holder = |pointer: &Value| {
        (pointer.opcode() == Some(Opcode::Load)).then(|| base_of(pointer.operands()[0]))
    };
    std::iter::successors(Some(pointer), holder).find_map(source_name)
}

pub(crate) fn describe(pointer: Value) -> String {
    array_name(pointer).map_or("an array".into(), |name| format!("`{name}`"))
}
