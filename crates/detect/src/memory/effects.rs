//! What each instruction does besides giving a value. Any effect that no statement can hold is refused.

use jscop_llvm::{Effects, Opcode, Value};

use crate::early::HoistedRegion;
use crate::ir::calls;
use crate::types::refusal::{Result, refuse};

/// Intrinsics that only inform the optimizer.
const HINTS: [&str; 9] = [
    "llvm.assume",
    "llvm.codeview.annotation",
    "llvm.donothing",
    "llvm.experimental.noalias.scope.decl",
    "llvm.invariant.end",
    "llvm.invariant.start",
    "llvm.prefetch",
    "llvm.pseudoprobe",
    "llvm.var.annotation",
];

/// What an instruction does besides giving a value.
pub(crate) enum Effect {
    None,
    Load,
    Store,
    Fill,
    Copy,
    Lifetime,
    SetsErrno,
    Debugs,
}

pub(crate) fn effect_of(region: &HoistedRegion, instruction: Value) -> Result<Effect> {
    use Opcode::*;
    Ok(match instruction.opcode() {
        Some(Load | Store) if !instruction.is_plain_access() => {
            return refuse(instruction, "an access is volatile or atomic; work on a plain copy");
        }
        Some(Load) => Effect::Load,
        Some(Store) => Effect::Store,
        Some(Call) if region.graph.is_debug_call(instruction) => Effect::Debugs,
        Some(Call) => return effect_of_call(instruction),
        Some(
            Alloca | AtomicCmpXchg | AtomicRMW | Fence | VAArg | LandingPad | CatchPad | CleanupPad,
        ) => {
            return refuse(
                instruction,
                format!("a `{}` instruction is in the loop", instruction.opcode_name()),
            );
        }
        _ => Effect::None,
    })
}

fn effect_of_call(call: Value) -> Result<Effect> {
    let Some(name) = call.callee() else {
        return refuse(
            call,
            "the loop has an indirect call or inline assembly; call a known function, or move it out",
        );
    };
    let is_not_volatile = || call.operands()[3].as_integer() == Some(0);
    Ok(match (name.as_str(), calls::effects(call)) {
        ("llvm.memset", _) if is_not_volatile() => Effect::Fill,
        ("llvm.memcpy" | "llvm.memmove", _) if is_not_volatile() => Effect::Copy,
        ("llvm.lifetime.start" | "llvm.lifetime.end", _) => Effect::Lifetime,
        (hint, _) if HINTS.contains(&hint) => Effect::None,
        (_, Effects::None) => Effect::None,
        (_, Effects::SetsErrno) => Effect::SetsErrno,
        (_, Effects::Other) => {
            let advice =
                "declare it `const` if it has none, or name it in --debug-call if it only prints";
            return refuse(call, format!("the call of `{name}` may have side effects; {advice}"));
        }
    })
}

/// The loads that run before the region with nothing written since.
pub(crate) fn loads_at_entry(region: &HoistedRegion) -> Vec<Value> {
    let mut loads = Vec::new();
    for instruction in region.entry.0.instructions() {
        match effect_of(region, instruction) {
            Ok(Effect::None) => {}
            Ok(Effect::Load) => loads.push(instruction),
            _ => loads.clear(),
        }
    }
    loads
}
