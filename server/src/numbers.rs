//! Makes JSON Schema and serde agree on what an integer is.

use schemars::Schema;
use schemars::generate::{SchemaGenerator, SchemaSettings};
use schemars::transform::RecursiveTransform;
use serde_json::Value;

/// Up to here, a double holds every integer.
const MAX_EXACT: u64 = 1 << 53;

/// Its schemas give every unsigned integer a maximum.
pub(crate) fn generator(settings: SchemaSettings) -> SchemaGenerator {
    let bound = |schema: &mut Schema| {
        let maximum = match schema.get("format").and_then(Value::as_str) {
            Some("uint32") => u32::MAX.into(),
            Some("uint" | "uint64") => MAX_EXACT,
            _ => return,
        };
        schema.ensure_object().entry("maximum").or_insert(maximum.into());
    };
    settings.with_transform(RecursiveTransform(bound)).into_generator()
}

/// To JSON Schema, and to many a client's language, `32.0` is an integer.
pub(crate) fn make_whole(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(make_whole),
        Value::Object(members) => members.values_mut().for_each(make_whole),
        _ => {
            let is_whole = |real: &f64| real.fract() == 0.0 && real.abs() <= MAX_EXACT as f64;
            if let Some(real) = value.as_f64().filter(|real| value.is_f64() && is_whole(real)) {
                *value = (real as i64).into();
            }
        }
    }
}
