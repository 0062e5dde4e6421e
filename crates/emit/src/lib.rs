//! From a loop tree to IR.
//!
//! The new code is built in blocks that nothing leads to. Only when it is complete is it linked in
//! beside the original loops, which stay as they were and run whenever a check fails.

mod access;
mod annotate;
mod arithmetic;
mod flow;
mod guard;
mod indirection;
mod link;
mod nodes;
mod opaque;
mod places;
mod rows;
mod statement;
mod storage;
mod trace;

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use jscop_detect::{Escape, Region};
use jscop_llvm::{Block, Builder, Function, Value};
use jscop_loops::Program;

use crate::arithmetic::Arithmetic;
use crate::guard::Guard;
use crate::nodes::Emitter;
use crate::storage::Storage;
use crate::trace::Trace;

/// The new code, before it is linked in.
struct Detached {
    first: Block,
    /// Where the checks lead when one fails.
    fallback: Block,
    last: Block,
    /// The region's values that later code uses, each with its value in `last`.
    escapes: Vec<(Value, Value)>,
    /// Whether it calls the C library for memory or for the trace.
    calls_library: bool,
}

/// Makes `function` run `program` in the region's place whenever that is safe. With `trace`, the
/// program says which version ran. After an error or a panic, the function does what it did.
pub fn replace(
    function: Function,
    region: &Region,
    program: &Program,
    trace: bool,
) -> Result<(), String> {
    let builder = Builder::new(function);
    match catch_unwind(AssertUnwindSafe(|| build(&builder, region, program, trace))) {
        Ok(Ok(code)) => {
            link::link(&builder, region, program, &code);
            Ok(())
        }
        failure => {
            builder.discard();
            failure.unwrap_or_else(|payload| resume_unwind(payload)).map(drop)
        }
    }
}

fn build(
    builder: &Builder,
    region: &Region,
    program: &Program,
    trace: bool,
) -> Result<Detached, String> {
    builder.locate_at(region.anchor);
    let first = builder.block();
    let trace = trace.then(|| Trace::new(builder.function(), &region.jscop.name));
    let mut guard = Guard::new(builder, region, trace);
    let copies = std::mem::take(&mut guard.copies);
    guard.check_all(program)?;
    let arithmetic = Arithmetic::new(builder, guard.parameters());
    let storage = Storage::new(&arithmetic, &mut guard, region, program)?;
    let (fallback, is_traced) = guard.finish();

    let mut emitter = Emitter::new(arithmetic, &storage, region, program);
    emitter.node(&program.body);
    let value = |escape: &Escape| match escape {
        Escape::Computed(body) => emitter.compute_once(body),
        Escape::Scalar(name) => storage.final_value(builder, program, name),
    };
    let copied = |value| copies.get(&value).copied().unwrap_or(value);
    let escapes = region
        .escapes
        .iter()
        .map(|(original, escape)| (*original, copied(value(escape))))
        .collect();
    builder.substitute(&copies);
    let has_heap = storage.release(builder);
    Ok(Detached {
        first,
        fallback,
        last: builder.block(),
        escapes,
        calls_library: has_heap || is_traced,
    })
}
