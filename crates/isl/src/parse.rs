//! Reading isl's notation from untrusted text.

use std::ffi::{c_char, c_int};

use crate::binding::{Raw, Returned, c_text};
use crate::context::{context, forget_errors, pending_error, spent_budget};
use crate::screen::{Fault, screen};
use crate::{Map, MultiUnionPwAff, Result, Set, UnionMap, UnionSet};

pub trait Parse: Sized {
    /// The inner error says what is wrong with the text; the outer one is a spent budget.
    fn parse(text: &str) -> Result<Result<Self, String>>;
}

macro_rules! parse {
    ($($type:ident: $reader:ident, $what:literal;)*) => {$(
        impl Parse for $type {
            fn parse(text: &str) -> Result<Result<Self, String>> {
                // SAFETY: `read` passes a live stream, and the reader gives up its result.
                let reader = |stream| unsafe { Self::receive(call!($reader(stream => Raw) -> Raw)) };
                Ok(read(text, $what, reader)?.map_err(|fault| describe(text, fault)))
            }
        }
    )*};
}

parse! {
    Set: isl_stream_read_set, "a set";
    Map: isl_stream_read_map, "a map";
    UnionSet: isl_stream_read_union_set, "a set";
    UnionMap: isl_stream_read_union_map, "a map";
    MultiUnionPwAff: isl_stream_read_multi_union_pw_aff, "a band";
}

/// The start of isl's `struct isl_stream`, which has no accessor for its position.
#[repr(C)]
struct Stream {
    context: Raw,
    file: Raw,
    unread: *const c_char,
}

fn read<T>(text: &str, what: &str, reader: impl FnOnce(Raw) -> T) -> Result<Result<T, Fault>> {
    // A syntax error is forgotten below; an earlier failure must not go with it.
    pending_error()?;
    if let Err(fault) = screen(text) {
        return Ok(Err(fault));
    }
    let source = c_text(text).expect("the screen refuses NUL");
    // SAFETY: the text outlives the stream, which is checked, used and freed once.
    let parsed = unsafe {
        let stream =
            call!(isl_stream_new_str(context() => Raw, source.as_ptr() => *const c_char) -> Raw);
        (!stream.is_null()).then(|| {
            let object = reader(stream);
            let consumed = (*stream.cast::<Stream>()).unread.addr() - source.as_ptr().addr();
            let at_end = call!(isl_stream_is_empty(stream => Raw) -> c_int) != 0;
            call!(isl_stream_flush_tokens(stream => Raw));
            call!(isl_stream_free(stream => Raw));
            (object, consumed.min(text.len()), at_end)
        })
    };
    match (parsed, pending_error()) {
        (Some((object, _, true)), Ok(())) => Ok(Ok(object)),
        (Some((_, end, false)), Ok(())) => {
            Ok(Err((end, format!("there is text after the end of {what}"))))
        }
        (parsed, _) => {
            if let Some(error) = spent_budget() {
                return Err(error);
            }
            forget_errors();
            let last_read = parsed.map_or(0, |(_, consumed, _)| consumed.saturating_sub(1));
            Ok(Err((last_read, format!("this is not {what} in isl's notation"))))
        }
    }
}

fn describe(text: &str, (offset, cause): Fault) -> String {
    const SHOWN: usize = 24;
    let start = text.floor_char_boundary(offset.saturating_sub(SHOWN));
    let end = text.ceil_char_boundary(offset + 2);
    let excerpt = text[start..end].replace(char::is_control, " ");
    format!("{cause}, near column {}: `{}`", offset + 1, excerpt.trim())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn refusal(text: &str) -> String {
        Set::parse(text).unwrap().unwrap_err()
    }

    #[test]
    fn a_syntax_error_has_a_column_and_an_excerpt() {
        let expected = "this is not a set in isl's notation, near column 15: `{ S[i] : i <= }`";
        assert_eq!(refusal("{ S[i] : i <= }"), expected);
    }

    #[test]
    fn what_would_harm_the_parser_or_the_proof_is_refused() {
        let with = |condition: String| format!("{{ [i] : {condition} }}");
        for (text, cause) in [
            ("{ [i] } and more".into(), "text after the end"),
            ("{ [i] }\0".into(), "has no"),
            ("{ rat: [i] : 0 < i < 1 }".into(), "only integers"),
            ("99999999 99999999".into(), "cannot follow"),
            ("{ domain: 4 }".into(), "cannot follow"),
            (with("i < 9^999999999".into()), "40 digits"),
            (with(format!("i < {}", "9".repeat(41))), "40 digits"),
            (with(format!("i < {}9", "9 * -".repeat(50))), "40 digits"),
            (with("(".repeat(100_000)), "nest deeper"),
            (with("not ".repeat(100_000)), "50000 tokens"),
            (format!("{{ [{}0] }}", "0, ".repeat(128)), "128 entries"),
        ] {
            assert!(refusal(&text).contains(cause), "{}", refusal(&text));
        }
    }

    #[test]
    fn numbers_of_128_bits_are_read() {
        let set = Set::parse("{ [i] : 2^127 <= i <= 170141183460469231731687303715884105727 }");
        assert_eq!(set.unwrap().unwrap().is_empty(), Ok(true));
    }
}
