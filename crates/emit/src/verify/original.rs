//! Has the original loops keep the log, and the new function follow them.

use std::collections::HashMap;

use jscop_detect::{Region, Write};
use jscop_llvm::{Builder, Opcode, Outlined, Type, Value};

use crate::guard::trace::Trace;
use crate::ir::flow::{Flow, start_of};
use crate::memory::log::{Log, Owner};
use crate::target::errno::Errno;

const SLOT_ALIGNMENT: u32 = 8;
const TOO_LARGE: &str = "not compared: it writes over 512 MiB, or there is no memory for its log";

/// Comes where the checks of `new` have passed. `results` has a slot for each escaping value.
pub(crate) fn run_before(
    builder: &Builder,
    region: &Region,
    log: &Log,
    new: &Outlined,
    results: &[Value],
) {
    let function = builder.function();
    let errno = Errno::new(builder).address();
    log.call(builder, "open_log", &[errno]);
    note_cell(builder, log, Owner::Errno, function.integer(32), errno);
    let follow = follower(builder, region, log, new);

    let prepare = || log.call(builder, "prepare_log", &[]);
    builder.insert_before(function.entry().terminator(), prepare);
    for write in &region.writes {
        builder.insert_before(write.instruction, || note_write(builder, region, log, write));
    }
    for ((value, _), slot) in region.escapes.iter().zip(results) {
        let block = value.block().expect("it is one of the region's instructions");
        builder.insert_before(block.terminator(), || {
            note_cell(builder, log, Owner::Result, value.ty(), *slot);
            builder.store(*value, *slot, SLOT_ALIGNMENT, None);
        });
    }
    builder.insert_before(start_of(region.exit.1), || {
        builder.call_outlined(&follow, |input| input);
    });
}

/// A function that runs `new` from the old contents, if the log is open. It is called where the
/// inputs of `new` are out of reach, so they wait in slots.
fn follower(builder: &Builder, region: &Region, log: &Log, new: &Outlined) -> Outlined {
    let (function, flow) = (builder.function(), Flow(builder));
    let kept: HashMap<_, _> =
        new.inputs.iter().map(|input| (*input, flow.variable(*input))).collect();
    let part = builder.begin_part();
    flow.when(log.ask(builder, "is_open", &[]), || {
        let is_complete = log.ask(builder, "exchange", &[]);
        flow.when(is_complete, || {
            let has_run = builder.call_outlined(new, |input| kept[&input].get());
            // There may be no scratch memory this time.
            flow.unless(has_run, || log.call(builder, "exchange", &[]));
        });
        let say = || Trace::new(function, &region.jscop.name).report(builder, TOO_LARGE);
        flow.unless(is_complete, say);
        log.call(builder, "close_log", &[]);
    });
    builder.leave(None);
    builder.outline(part, "verify", function.void(), &[])
}

fn note_cell(builder: &Builder, log: &Log, owner: Owner, ty: Type, address: Value) {
    let function = builder.function();
    log.note(
        builder,
        owner,
        ty,
        [address, function.integer(64).constant(function.bytes_of(ty).into())],
    );
}

fn note_write(builder: &Builder, region: &Region, log: &Log, write: &Write) {
    let (function, operands) = (builder.function(), write.instruction.operands());
    let (owner, long) = (write.buffer.map_or(Owner::AnyArray, Owner::Array), function.integer(64));
    if write.instruction.opcode() == Some(Opcode::Store) {
        return note_cell(builder, log, owner, operands[0].ty(), operands[1]);
    }
    let own = region.storage.values().find(|storage| {
        storage.layout.as_ref().is_some_and(|own| Some(own.root.buffers[0]) == write.buffer)
    });
    let element = own.map_or(function.integer(8), |storage| storage.element);
    let is_narrow = operands[2].ty() != long;
    let bytes = if is_narrow { builder.cast(Opcode::ZExt, operands[2], long) } else { operands[2] };
    log.note(builder, owner, element, [operands[0], bytes]);
}
