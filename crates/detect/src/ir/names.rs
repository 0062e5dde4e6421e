//! What arrays are called in remarks and traces.

use jscop_llvm::{Opcode, Value};

use crate::ir::instructions::base_of;

/// What clang calls addresses that are no fields.
const NO_FIELDS: [&str; 6] = ["add", "arrayidx", "gep", "incdec", "invariant", "scevgep"];

/// The variable that holds a pointer, or else the one that it was loaded through, with the field.
pub(crate) fn array_name(pointer: Value) -> Option<String> {
    let (mut pointer, mut field) = (pointer, None);
    loop {
        let argument = pointer.opcode().is_none().then(|| pointer.name());
        let mut names = source_name(pointer).into_iter().chain(argument);
        if let Some(name) = names.find(|name| is_users(name)) {
            return Some(field.map_or(name.clone(), |field| format!("{name}.{field}")));
        } else if pointer.opcode() != Some(Opcode::Load) {
            return field;
        }
        let address = pointer.operands()[0];
        let stem = address.name();
        let stem = stem
            .split('.')
            .next()
            .unwrap_or_default()
            .trim_end_matches(char::is_numeric)
            .to_owned();
        let is_field = address.indexed_type().is_some()
            && is_users(&stem)
            && !NO_FIELDS.contains(&stem.as_str());
        (pointer, field) = (base_of(address), field.or(is_field.then_some(stem)));
    }
}

/// Inlined code of the standard library has names of its own for the user's arrays.
fn is_users(name: &str) -> bool {
    !(name.is_empty() || name == "this" || name.starts_with("__") || name.starts_with("_M_"))
}

pub(crate) fn describe(pointer: Value) -> String {
    array_name(pointer).map_or("an array".into(), |name| format!("`{name}`"))
}

/// What the source calls a value, as far as the IR tells.
pub(crate) fn source_name(value: Value) -> Option<String> {
    value
        .variable()
        .or_else(|| value.opcode().is_none().then(|| value.name()).filter(|name| !name.is_empty()))
}
