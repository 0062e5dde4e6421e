//! Makes JSON Schema and serde agree on what an integer is.

use schemars::Schema;
use schemars::generate::{SchemaGenerator, SchemaSettings};
use schemars::transform::RecursiveTransform;
use serde_json::Value;

/// Up to here, a double holds every integer.
const MAX_EXACT: u64 = 1 << 53;

/// Its schemas give every integer the limits of its type.
pub(crate) fn generator(settings: SchemaSettings) -> SchemaGenerator {
    let bound = |schema: &mut Schema| {
        if schema.get("format").and_then(Value::as_str) == Some("int32") {
            schema.insert("minimum".into(), i32::MIN.into());
        }
        let maximum = match schema.get("format").and_then(Value::as_str) {
            Some("int32") => i32::MAX as u64,
            Some("uint32") => u32::MAX.into(),
            Some("uint" | "uint64") => MAX_EXACT,
            _ => return,
        };
        schema.ensure_object().entry("maximum").or_insert(maximum.into());
    };
    settings.with_transform(RecursiveTransform(bound)).into_generator()
}
