//! JSON to wire types, with errors that say where.

use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;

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
    let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
    // serde also takes a struct's fields as an array, which the schema does not.
    let is_object = bytes.trim_ascii_start().starts_with(b"{");
    match serde_json::from_slice(bytes) {
        Ok(parsed) if is_object => Ok(parsed),
        Ok(_) => Err(Invalid::new("/", "this is not a JSON object")),
        Err(error) => Err(against_schema::<T>(bytes).unwrap_or_else(|| by_position(&error))),
    }
}

/// The schema is consulted only after a failure, so good files do not pay for compiling it.
fn against_schema<T: JsonSchema>(bytes: &[u8]) -> Option<Invalid> {
    let document = serde_json::from_slice(bytes).ok()?;
    let validator = jsonschema::validator_for(schemars::schema_for!(T).as_value()).ok()?;
    let error = validator.validate(&document).err()?;
    let place = error.instance_path().to_string();
    Some(Invalid::new(if place.is_empty() { "/" } else { &place }, error.masked().to_string()))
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
