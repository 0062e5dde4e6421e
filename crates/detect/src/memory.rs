//! Finds everything in a chain that touches memory, and refuses any other effect.

use std::collections::HashMap;

use jscop_expr::Expr;
use jscop_llvm::{Block, Effects, Opcode, Type, Value};

use crate::addresses::{Address, Tracer};
use crate::assumptions::by_factor;
use crate::chains::Chain;
use crate::domains::{Modeller, not_affine};
use crate::forks::{self, Arm};
use crate::roots::{self, Place};
use crate::scattered::{self, Scattered};
use crate::symbolic::Evaluator;
use crate::{Result, calls, pieces, refuse, strides, triangles};

const MAX_ACCESSES: usize = 600;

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

/// One address that an instruction uses.
#[derive(Clone)]
pub(crate) struct Touch<Where = Place> {
    pub instruction: Value,
    pub block: Block,
    pub place: Where,
    pub is_write: bool,
    pub extent: Extent,
    /// If it is only a piece of what the instruction accesses, the bytes of that before it.
    pub piece: Option<i128>,
}

impl Touch {
    /// `None` for a fill or copy.
    pub fn ty(&self) -> Option<Type> {
        if let Extent::One(ty) = self.extent { Some(ty) } else { None }
    }
}

#[derive(Clone)]
pub(crate) enum Extent {
    One(Type),
    /// A `memset`, `memcpy` or `memmove` of this many bytes.
    Bytes(Expr),
}

pub(crate) struct Memory<Where = Place> {
    /// In the order of the chain's blocks; a copy's read comes just before its write.
    pub touches: Vec<Touch<Where>>,
    pub scattered: Vec<Scattered>,
    /// For each access whose address is a choice, the arm of each of its touches.
    pub arms: HashMap<Value, Vec<Arm>>,
    /// Calls that must run although nothing may use their results.
    pub errno_calls: Vec<Value>,
    pub debug_calls: Vec<Value>,
    /// Stack objects whose lives begin or end within the chain.
    pub local_objects: Vec<Value>,
}

pub(crate) fn is_plain_type(ty: Type) -> bool {
    ty.is_float() || ty.is_pointer() || ty.integer_bits().is_some_and(|bits| bits <= 64)
}

/// What an instruction does besides giving a value.
enum Effect {
    None,
    Load,
    Store,
    Fill,
    Copy,
    Lifetime,
    SetsErrno,
    Debugs,
}

fn effect_of(chain: &Chain, instruction: Value) -> Result<Effect> {
    use Opcode::*;
    Ok(match instruction.opcode() {
        Some(Load | Store) if !instruction.is_plain_access() => {
            return refuse(instruction, "an access is volatile or atomic; work on a plain copy");
        }
        Some(Load) => Effect::Load,
        Some(Store) => Effect::Store,
        Some(Call) if calls::is_debug_call(chain.graph, instruction) => Effect::Debugs,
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

fn varying(chain: &Chain, block: Block) -> impl Iterator<Item = Value> {
    block.instructions().filter(|instruction| chain.home(*instruction).is_some())
}

/// The part of [`find`] that needs no isl, and that most loops which are no SCoPs already fail.
pub(crate) fn screen(chain: &Chain) -> Result<()> {
    let mut tracer = Tracer { chain, evaluator: &mut Evaluator::new(chain) };
    for &block in &chain.blocks {
        for instruction in varying(chain, block) {
            if let (Effect::Load | Effect::Store, Some(pointer)) =
                (effect_of(chain, instruction)?, instruction.operands().last())
                && let Traced::Scattered(access) = trace(&mut tracer, instruction, *pointer, block)?
            {
                access.screen(tracer.evaluator)?;
            }
        }
    }
    Ok(())
}

enum Traced {
    Affine(Address),
    Forked(Vec<(Arm, Address)>),
    Scattered(Scattered),
}

fn trace(tracer: &mut Tracer, instruction: Value, pointer: Value, block: Block) -> Result<Traced> {
    let is_regular = |Address { offset, .. }: &Address| {
        by_factor(offset).is_some()
            || strides::has_divided_stride(offset)
            || triangles::split(offset).is_some()
    };
    let traced = tracer.trace(pointer, block);
    if instruction.opcode() != Some(Opcode::Call) && !traced.as_ref().is_ok_and(is_regular) {
        if let Some(arms) = forks::split(tracer.evaluator, pointer, block) {
            return Ok(Traced::Forked(arms));
        }
        if let Some(access) = scattered::locate(tracer.evaluator, instruction, block) {
            return Ok(Traced::Scattered(access));
        }
    }
    traced.map(Traced::Affine).map_err(not_affine("an address", instruction))
}

/// The loads that run before the chain with nothing written since.
pub(crate) fn loads_at_entry(chain: &Chain) -> Vec<Value> {
    let mut loads = Vec::new();
    for instruction in chain.entry.0.instructions() {
        match effect_of(chain, instruction) {
            Ok(Effect::None) => {}
            Ok(Effect::Load) => loads.push(instruction),
            _ => loads.clear(),
        }
    }
    loads
}

pub(crate) fn find(modeller: &mut Modeller) -> Result<Memory> {
    let mut memory = Memory {
        touches: Vec::new(),
        scattered: Vec::new(),
        arms: HashMap::new(),
        errno_calls: Vec::new(),
        debug_calls: Vec::new(),
        local_objects: Vec::new(),
    };
    for &block in &modeller.chain.blocks {
        for instruction in varying(modeller.chain, block) {
            memory.visit(modeller, instruction, block)?;
            if memory.touches.len() + memory.scattered.len() > MAX_ACCESSES {
                return refuse(
                    instruction,
                    format!("the nest has over {MAX_ACCESSES} loads and stores; split it"),
                );
            }
        }
    }
    let Memory { touches, scattered, arms, errno_calls, debug_calls, local_objects } = memory;
    let uses = touches.iter().map(|touch| (touch.instruction, touch.place.clone())).collect();
    let places = roots::resolve(modeller, uses)?;
    let placed = |(touch, place): (Touch<Address>, Place)| {
        let Touch { instruction, block, is_write, extent, .. } = touch;
        Touch { instruction, block, place, is_write, extent, piece: None }
    };
    let mut touches: Vec<_> = touches.into_iter().zip(places).map(placed).collect();
    strides::count_in_elements(modeller, &mut touches)?;
    let touches = pieces::split(modeller, touches)?;
    let memory = Memory { touches, scattered, arms, errno_calls, debug_calls, local_objects };
    memory.check_errno()?;
    Ok(memory)
}

impl Memory<Address> {
    fn visit(&mut self, modeller: &mut Modeller, instruction: Value, block: Block) -> Result<()> {
        let operands = instruction.operands();
        match effect_of(modeller.chain, instruction)? {
            Effect::None => {}
            Effect::Load => self.touch(
                modeller,
                instruction,
                block,
                operands[0],
                false,
                Extent::One(instruction.ty()),
            )?,
            Effect::Store => self.touch(
                modeller,
                instruction,
                block,
                operands[1],
                true,
                Extent::One(operands[0].ty()),
            )?,
            effect @ (Effect::Fill | Effect::Copy) => {
                let length = modeller
                    .evaluator
                    .operand(operands[2], block)
                    .map_err(not_affine("the length of a fill or copy", instruction))?;
                let bits = operands[2].ty().integer_bits().filter(|bits| *bits < 64);
                let length = bits.map_or(length.clone(), |bits| length.as_unsigned(bits));
                modeller.meet(&length.needs, block, instruction)?;
                if matches!(effect, Effect::Copy) {
                    self.touch(
                        modeller,
                        instruction,
                        block,
                        operands[1],
                        false,
                        Extent::Bytes(length.value.clone()),
                    )?;
                }
                self.touch(
                    modeller,
                    instruction,
                    block,
                    operands[0],
                    true,
                    Extent::Bytes(length.value),
                )?;
            }
            Effect::Lifetime => self.local_objects.extend(operands.last()),
            Effect::Debugs if modeller.chain.opaque_loop(block).is_some() => {
                return refuse(instruction, "a debug call is in a loop that follows its data");
            }
            Effect::Debugs => self.debug_calls.push(instruction),
            Effect::SetsErrno => self.errno_calls.push(instruction),
        }
        Ok(())
    }

    fn touch(
        &mut self,
        modeller: &mut Modeller,
        instruction: Value,
        block: Block,
        pointer: Value,
        is_write: bool,
        extent: Extent,
    ) -> Result<()> {
        if let Extent::One(ty) = extent
            && pieces::widest(modeller.chain.graph.function, ty).is_none()
        {
            return refuse(instruction, format!("an access has the type `{}`", ty.name()));
        }
        let mut tracer = Tracer { chain: modeller.chain, evaluator: &mut modeller.evaluator };
        let touch = |place| Touch {
            instruction,
            block,
            place,
            is_write,
            extent: extent.clone(),
            piece: None,
        };
        match trace(&mut tracer, instruction, pointer, block)? {
            Traced::Affine(place) => self.touches.push(touch(place)),
            Traced::Forked(arms) => {
                self.arms.insert(instruction, arms.iter().map(|(arm, _)| *arm).collect());
                self.touches.extend(arms.into_iter().map(|(_, place)| touch(place)));
            }
            Traced::Scattered(access) => self.scattered.push(access),
        }
        Ok(())
    }
}

impl Memory {
    /// Any other pointer that may lead to `errno` is left to the checks of overlap.
    fn check_errno(&self) -> Result<()> {
        let names_errno = |touch: &&Touch| {
            touch.place.root.buffers[0].callee().is_some_and(|name| name.contains("errno"))
        };
        match self.touches.iter().find(names_errno).filter(|_| !self.errno_calls.is_empty()) {
            Some(touch) => refuse(touch.instruction, "the loop may use errno, which its calls set"),
            None => Ok(()),
        }
    }
}
