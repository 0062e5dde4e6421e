//! Lists everything in a region that accesses memory, and where each access leads.

use std::collections::HashMap;

use jscop_llvm::{Block, Opcode, Value};

use crate::domains::modeller::Modeller;
use crate::early::HoistedRegion;
use crate::idioms::chosen_addresses::Arm;
use crate::idioms::{chosen_addresses, strides, triangles};
use crate::memory::addresses::Tracer;
use crate::memory::effects::{Effect, effect_of};
use crate::memory::scattered::Scattered;
use crate::memory::{pieces, roots, scattered};
use crate::types::accesses::{Access, Address, Extent, Place};
use crate::types::bounds::by_factor;
use crate::types::refusal::{Result, refuse};
use crate::values::evaluator::Evaluator;
use crate::values::not_affine::not_affine;

const MAX_ACCESSES: usize = 600;

pub(crate) struct Inventory<Where = Place> {
    /// In the order of the region's blocks; a copy's read comes just before its write.
    pub accesses: Vec<Access<Where>>,
    pub scattered: Vec<Scattered>,
    /// For each access whose address is a choice, the arm of each of its accesses.
    pub arms: HashMap<Value, Vec<Arm>>,
    /// Calls that must run although nothing may use their results.
    pub errno_calls: Vec<Value>,
    pub debug_calls: Vec<Value>,
    /// Stack objects whose lives begin or end within the region.
    pub local_objects: Vec<Value>,
}

fn varying(region: &HoistedRegion, block: Block) -> impl Iterator<Item = Value> {
    block.instructions().filter(|instruction| region.home(*instruction).is_some())
}

/// The part of [`find`] that needs no isl, and that most loops which are no SCoPs already fail.
pub(crate) fn screen(region: &HoistedRegion) -> Result<()> {
    let mut tracer = Tracer { region, evaluator: &mut Evaluator::new(region) };
    for &block in &region.blocks {
        for instruction in varying(region, block) {
            if let (Effect::Load | Effect::Store, Some(pointer)) =
                (effect_of(region, instruction)?, instruction.operands().last())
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
    Chosen(Vec<(Arm, Address)>),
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
        if let Some(arms) = chosen_addresses::split(tracer.evaluator, pointer, block) {
            return Ok(Traced::Chosen(arms));
        }
        if let Some(access) = scattered::locate(tracer.evaluator, instruction, block) {
            return Ok(Traced::Scattered(access));
        }
    }
    traced.map(Traced::Affine).map_err(not_affine("an address", instruction))
}

pub(crate) fn find(modeller: &mut Modeller) -> Result<Inventory> {
    let mut inventory = Inventory {
        accesses: Vec::new(),
        scattered: Vec::new(),
        arms: HashMap::new(),
        errno_calls: Vec::new(),
        debug_calls: Vec::new(),
        local_objects: Vec::new(),
    };
    for &block in &modeller.region.blocks {
        for instruction in varying(modeller.region, block) {
            inventory.visit(modeller, instruction, block)?;
            if inventory.accesses.len() + inventory.scattered.len() > MAX_ACCESSES {
                return refuse(
                    instruction,
                    format!("the nest has over {MAX_ACCESSES} loads and stores; split it"),
                );
            }
        }
    }
    let Inventory { accesses, scattered, arms, errno_calls, debug_calls, local_objects } =
        inventory;
    let uses = accesses.iter().map(|access| (access.instruction, access.place.clone())).collect();
    let places = roots::resolve(modeller, uses)?;
    let placed = |(access, place): (Access<Address>, Place)| {
        let Access { instruction, block, is_write, extent, .. } = access;
        Access { instruction, block, place, is_write, extent, piece: None }
    };
    let mut accesses: Vec<_> = accesses.into_iter().zip(places).map(placed).collect();
    strides::count_in_elements(modeller, &mut accesses)?;
    let accesses = pieces::split(modeller, accesses)?;
    let inventory =
        Inventory { accesses, scattered, arms, errno_calls, debug_calls, local_objects };
    inventory.check_errno()?;
    Ok(inventory)
}

impl Inventory<Address> {
    fn visit(&mut self, modeller: &mut Modeller, instruction: Value, block: Block) -> Result<()> {
        let operands = instruction.operands();
        match effect_of(modeller.region, instruction)? {
            Effect::None => {}
            Effect::Load => self.add(
                modeller,
                instruction,
                block,
                operands[0],
                false,
                Extent::One(instruction.ty()),
            )?,
            Effect::Store => self.add(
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
                    self.add(
                        modeller,
                        instruction,
                        block,
                        operands[1],
                        false,
                        Extent::Bytes(length.value.clone()),
                    )?;
                }
                self.add(
                    modeller,
                    instruction,
                    block,
                    operands[0],
                    true,
                    Extent::Bytes(length.value),
                )?;
            }
            Effect::Lifetime => self.local_objects.extend(operands.last()),
            Effect::Debugs if modeller.region.opaque_loop(block).is_some() => {
                return refuse(instruction, "a debug call is in a loop that follows its data");
            }
            Effect::Debugs => self.debug_calls.push(instruction),
            Effect::SetsErrno => self.errno_calls.push(instruction),
        }
        Ok(())
    }

    fn add(
        &mut self,
        modeller: &mut Modeller,
        instruction: Value,
        block: Block,
        pointer: Value,
        is_write: bool,
        extent: Extent,
    ) -> Result<()> {
        if let Extent::One(ty) = extent
            && pieces::widest(modeller.region.graph.function, ty).is_none()
        {
            return refuse(instruction, format!("an access has the type `{}`", ty.name()));
        }
        let mut tracer = Tracer { region: modeller.region, evaluator: &mut modeller.evaluator };
        let access = |place| Access {
            instruction,
            block,
            place,
            is_write,
            extent: extent.clone(),
            piece: None,
        };
        match trace(&mut tracer, instruction, pointer, block)? {
            Traced::Affine(place) => self.accesses.push(access(place)),
            Traced::Chosen(arms) => {
                self.arms.insert(instruction, arms.iter().map(|(arm, _)| *arm).collect());
                self.accesses.extend(arms.into_iter().map(|(_, place)| access(place)));
            }
            Traced::Scattered(access) => self.scattered.push(access),
        }
        Ok(())
    }
}

impl Inventory {
    /// Any other pointer that may lead to `errno` is left to the checks of overlap.
    fn check_errno(&self) -> Result<()> {
        let names_errno = |access: &&Access| {
            access.place.root.buffers[0].callee().is_some_and(|name| name.contains("errno"))
        };
        match self.accesses.iter().find(names_errno).filter(|_| !self.errno_calls.is_empty()) {
            Some(access) => {
                refuse(access.instruction, "the loop may use errno, which its calls set")
            }
            None => Ok(()),
        }
    }
}
