//! JSON to wire types, with errors that say where.

use jsonschema::ValidationError;
use jsonschema::error::ValidationErrorKind;
use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

/// The largest JSON document that is read.
pub const MAX_FILE_BYTES: usize = 64 << 20;

/// Input that is not what it should be.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{place}: {cause}")]
pub struct Invalid {
    /// A JSON pointer, or a line and column.
    pub place: String,
    pub cause: String,
}

impl Invalid {
    pub fn new(place: impl Into<String>, cause: impl Into<String>) -> Self {
        Self { place: place.into(), cause: cause.into() }
    }
}

pub fn from_json<T: DeserializeOwned + JsonSchema>(bytes: &[u8]) -> Result<T, Invalid> {
    if bytes.len() > MAX_FILE_BYTES {
        let cause = format!("the file is larger than the limit of {} MiB", MAX_FILE_BYTES >> 20);
        return Err(Invalid::new("/", cause));
    }
    let bytes = without_byte_order_mark(bytes);
    // serde also takes a struct's fields as an array, which the schema does not.
    let is_object = bytes.trim_ascii_start().starts_with(b"{");
    match serde_json::from_slice(bytes) {
        Ok(parsed) if is_object => Ok(parsed),
        Ok(_) => Err(Invalid::new("/", "this is not a JSON object")),
        Err(error) => second_look(bytes).ok_or_else(|| by_position(&error))?,
    }
}

pub fn without_byte_order_mark(bytes: &[u8]) -> &[u8] {
    bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes)
}

/// The schema is consulted only after a failure, so good files do not pay for compiling it.
fn second_look<T: DeserializeOwned + JsonSchema>(bytes: &[u8]) -> Option<Result<T, Invalid>> {
    let mut document = serde_json::from_slice(bytes).ok()?;
    let validator = jsonschema::validator_for(schemars::schema_for!(T).as_value()).ok()?;
    if let Err(error) = validator.validate(&document) {
        return Some(Err(schema_fault(&error)));
    }
    make_whole(&mut document);
    serde_json::from_value(document).ok().map(Ok)
}

/// The fault that a JSON Schema has found, at the innermost place that it can be put.
pub fn schema_fault(error: &ValidationError) -> Invalid {
    // An optional object is "this or null", and the fault is in "this".
    if let ValidationErrorKind::AnyOf { context } = error.kind()
        && let Some(inner) = context.iter().flatten().next()
    {
        return schema_fault(inner);
    }
    let place = error.instance_path().to_string();
    Invalid::new(if place.is_empty() { "/" } else { &place }, error.masked().to_string())
}

/// To JSON Schema, and to many a client's language, `32.0` is an integer.
pub fn make_whole(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(make_whole),
        Value::Object(members) => members.values_mut().for_each(make_whole),
        _ => {
            let is_whole = |real: &f64| real.fract() == 0.0 && real.abs() <= (1u64 << 53) as f64;
            if let Some(real) = value.as_f64().filter(|real| value.is_f64() && is_whole(real)) {
                *value = (real as i64).into();
            }
        }
    }
}

fn by_position(error: &serde_json::Error) -> Invalid {
    let place = format!("line {} column {}", error.line(), error.column());
    let message = error.to_string();
    match message.trim_end_matches(&format!(" at {place}")) {
        "recursion limit exceeded" => {
            Invalid::new(&place, "JSON nests deeper than the limit of 128")
        }
        cause => Invalid::new(&place, cause),
    }
}

/// Indented, with a final newline.
pub fn to_json(value: &impl Serialize) -> String {
    serde_json::to_string_pretty(value).expect("wire types have string keys") + "\n"
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Jscop;

    #[test]
    fn a_wrong_type_is_reported_by_its_path() {
        let text =
            br#"{"context": "{ : }", "statements": [{"name": "S", "domain": 7, "accesses": []}]}"#;
        assert_eq!(from_json::<Jscop>(text).unwrap_err().place, "/statements/0/domain");
    }

    #[test]
    fn a_fault_in_an_optional_object_is_reported_by_its_own_path() {
        let text = br#"{"context": "", "statements": [], "digests": {"maps": "", "tree": 1}}"#;
        assert_eq!(from_json::<Jscop>(text).unwrap_err().place, "/digests/tree");
    }

    #[test]
    fn a_whole_float_is_an_integer() {
        let text = br#"{"version": 1.0, "context": "", "statements": []}"#;
        assert_eq!(from_json::<Jscop>(text).unwrap().version, Some(1));
    }

    #[test]
    fn broken_syntax_is_reported_by_its_line() {
        assert_eq!(
            from_json::<Jscop>(b"{\r\n  \"context\" }").unwrap_err().place,
            "line 2 column 13"
        );
    }

    #[test]
    fn unknown_keys_and_a_byte_order_mark_do_no_harm() {
        let text = "\u{feff}{\"mine\": [1], \"context\": \"{ : }\", \"statements\": []}";
        let parsed: Jscop = from_json(text.as_bytes()).unwrap();
        assert!(to_json(&parsed).contains("\"mine\""));
    }
}
