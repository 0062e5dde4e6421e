//! Reading isl's notation from untrusted text.

use std::ffi::{c_char, c_int};

use crate::binding::{Raw, Returned, c_text};
use crate::context::{context, forget_errors, pending_error, spent_budget};
use crate::{Map, Result, Schedule, Set, UnionMap};

/// How deep brackets may nest. isl's parser recurses on them.
pub const MAX_NESTING: usize = 500;

pub trait Parse: Sized {
    /// The inner error says what is wrong with the text; the outer one is a spent budget.
    fn parse(text: &str) -> Result<Result<Self, String>>;
}

macro_rules! parse {
    ($($type:ident: $reader:ident, $what:literal;)*) => {$(
        impl Parse for $type {
            fn parse(text: &str) -> Result<Result<Self, String>> {
                // SAFETY: `read` passes a live stream, and the reader gives up its result.
                read(text, $what, |stream| unsafe { Self::receive(call!($reader(stream => Raw) -> Raw)) })
            }
        }
    )*};
}

parse! {
    Set: isl_stream_read_set, "a set";
    Map: isl_stream_read_map, "a map";
    UnionMap: isl_stream_read_union_map, "a map";
    Schedule: isl_stream_read_schedule, "a schedule tree";
}

fn read<T>(text: &str, what: &str, reader: impl FnOnce(Raw) -> T) -> Result<Result<T, String>> {
    // A syntax error is forgotten below; an earlier failure must not go with it.
    pending_error()?;
    if nesting(text) > MAX_NESTING {
        return Ok(Err(format!("brackets nest deeper than the limit of {MAX_NESTING}")));
    }
    let Some(text) = c_text(text) else { return Ok(Err("the text holds a NUL character".into())) };
    // SAFETY: the text outlives the stream, which is checked, used and freed once.
    let parsed = unsafe {
        let stream =
            call!(isl_stream_new_str(context() => Raw, text.as_ptr() => *const c_char) -> Raw);
        (!stream.is_null()).then(|| {
            let object = reader(stream);
            let at_end = call!(isl_stream_is_empty(stream => Raw) -> c_int) != 0;
            call!(isl_stream_free(stream => Raw));
            (object, at_end)
        })
    };
    match (parsed, pending_error()) {
        (Some((object, true)), Ok(())) => Ok(Ok(object)),
        (Some((_, false)), Ok(())) => Ok(Err(format!("there is text after the end of {what}"))),
        _ => {
            if let Some(error) = spent_budget() {
                return Err(error);
            }
            forget_errors();
            Ok(Err(format!("this is not {what} in isl's notation")))
        }
    }
}

fn nesting(text: &str) -> usize {
    let depths = text.bytes().scan(0usize, |depth, byte| {
        match byte {
            b'(' | b'[' | b'{' => *depth += 1,
            b')' | b']' | b'}' => *depth = depth.saturating_sub(1),
            _ => {}
        }
        Some(*depth)
    });
    depths.max().unwrap_or(0)
}
