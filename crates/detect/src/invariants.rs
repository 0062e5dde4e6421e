//! Finds the sizes and pointers that a chain loads, yet that are the same whenever it does.
//!
//! The new code loads them before its checks, and the model takes them for values from outside.
//! That cannot fault: the address is always valid, or was read just before the chain, or the original
//! runs the load once the tests before it have passed, and those are made first. Nor can a value go
//! stale: either LLVM's alias analysis or an overlap check shows that nothing in the chain writes it.

use std::collections::{HashMap, HashSet};

use jscop_llvm::{Block, Effects, Opcode, Value};

use crate::addresses::is_still_there;
use crate::chains::{Chain, base_of};
use crate::first_iteration::FirstIteration;
use crate::memory::is_plain_type;
use crate::{Harmless, calls, harmless, row_lengths};

/// Each load is compared with every write, and each step with those before it.
const MAX_STEPS: usize = 256;
const MAX_EARLIER_BLOCKS: usize = 16;

/// What the new code does before its checks.
#[derive(Clone)]
pub enum Preliminary {
    /// Repeats one of the region's instructions, as it first runs. From then on, the copy stands for it.
    Repeat { instruction: Value, operands: Vec<Value> },
    /// Takes the original loops unless a test has this outcome.
    Expect { condition: Value, outcome: bool },
}

#[derive(Default)]
pub(crate) struct Invariants {
    pub preliminaries: Vec<Preliminary>,
    /// For each invariant instruction, the first that computes the same.
    pub representatives: HashMap<Value, Value>,
    /// The loads, each with its pointer, that only a run-time check can show not to be overwritten.
    pub watched: Vec<(Value, Value)>,
    /// For loads of a pointer that the chain may swap with another, the first load of that cell. It
    /// is repeated before the chain, where it gives the pointer's first value.
    pub first_values: HashMap<Value, Value>,
    /// The instructions that only a run-time check can show to be invariant: see `row_lengths`.
    pub row_lengths: Vec<Value>,
}

pub(crate) fn find(chain: &Chain) -> Invariants {
    let mut search = Search::new(chain);
    for &block in &chain.blocks {
        block.instructions().for_each(|instruction| search.visit(instruction, block));
        let closed =
            chain.loops(block).last().filter(|inner| chain.entry_and_latch(**inner).1 == block);
        search.is_sure &= closed.is_none_or(|inner| {
            // Only the first row's length is known, and a later one may lead elsewhere.
            let mut lengths = search.found.row_lengths.iter().filter_map(|length| length.block());
            chain.graph.surely_ends(*inner) && !lengths.any(|at| chain.graph.contains(*inner, at))
        });
        // That is only known once the probes have been made.
        search.is_sure &= chain.assumed_edges().iter().all(|(from, _)| *from != block);
        if chain.guard(block).is_some() && !chain.cannot_fail(block) {
            let expectation = search.found.expectation(chain, block);
            search.is_sure &= expectation.is_some();
            search.untested.extend(expectation);
        }
    }
    if search.has_load { search.found } else { Invariants::default() }
}

struct Search<'a> {
    chain: &'a Chain<'a>,
    writers: Vec<Value>,
    /// What addresses and branches are computed from.
    steering: HashSet<Value>,
    /// The same, but for the branches that a statement can hold.
    vital: HashSet<Value>,
    found: Invariants,
    /// The size guards since the last load.
    untested: Vec<Preliminary>,
    /// Whether the original certainly gets this far with the values that we have loaded.
    is_sure: bool,
    has_written: bool,
    first_iteration: FirstIteration<'a>,
    /// The loads that run before the chain, the latest first.
    earlier_loads: Vec<Value>,
    has_load: bool,
}

impl<'a> Search<'a> {
    fn new(chain: &'a Chain<'a>) -> Self {
        let sources = |mut pending: Vec<Value>| {
            let mut found = HashSet::new();
            while let Some(value) = pending.pop() {
                if chain.home(value).is_some() && found.insert(value) {
                    pending.extend(value.operands());
                }
            }
            found
        };
        let is_predicate = |step: &Value| {
            step.block().filter(|block| block.terminator() == *step).is_some_and(|block| {
                let stays = |to: Block| chain.loops(to).starts_with(chain.loops(block));
                chain.guard(block).is_none() && chain.successors(block).into_iter().all(stays)
            })
        };
        let steering = sources(chain.instructions().flat_map(steering_operands).collect());
        let vital =
            chain.instructions().filter(|step| !is_predicate(step)).flat_map(steering_operands);
        Self {
            chain,
            writers: chain
                .instructions()
                .filter(|instruction| is_writer(chain, *instruction))
                .collect(),
            steering,
            vital: sources(vital.collect()),
            found: Invariants::default(),
            untested: Vec::new(),
            is_sure: true,
            has_written: false,
            first_iteration: FirstIteration::new(chain),
            earlier_loads: earlier_loads(chain),
            has_load: false,
        }
    }

    fn visit(&mut self, instruction: Value, block: Block) {
        self.has_written |= is_plain_write(instruction);
        self.is_sure &= !self.has_written || self.found.watched.is_empty();
        let Some(operands) = self.found.operands(self.chain, instruction) else {
            return self.visit_row_length(instruction, block);
        };
        let is_load = instruction.opcode() == Some(Opcode::Load);
        if is_load
            && !(instruction.is_plain_access()
                && operands[0].ty().is_pointer()
                && !instruction.ty().is_float())
        {
            return;
        }
        if let Some(twin) = self.found.twin(instruction, &operands) {
            let found = &mut self.found;
            let is_swapped = found.first_values.contains_key(&twin);
            let twins =
                if is_swapped { &mut found.first_values } else { &mut found.representatives };
            twins.insert(instruction, twin);
            return;
        }
        if is_load && self.is_overwritten(instruction, operands[0]) {
            if !(instruction.ty().is_pointer() && self.is_certain(block)) {
                return;
            }
            self.note_load();
            self.found.first_values.insert(instruction, instruction);
        } else if let Some(earlier) = self.earlier_load(instruction, &operands) {
            if self.stays(instruction, operands[0]) {
                self.has_load = true;
                self.found.representatives.insert(instruction, earlier);
            }
            return;
        } else if (is_load && self.admit(instruction, operands[0], block))
            || self.may_repeat(instruction, block)
        {
            self.found.representatives.insert(instruction, instruction);
        } else {
            return;
        }
        self.found.preliminaries.push(Preliminary::Repeat { instruction, operands });
    }

    /// An operation that the original does not get to must leave no floating-point flag behind.
    fn may_repeat(&self, instruction: Value, block: Block) -> bool {
        is_pure(instruction)
            && (harmless(instruction) == Harmless::Always || self.is_certain(block))
    }

    fn visit_row_length(&mut self, length: Value, block: Block) {
        let (chain, graph) = (self.chain, self.chain.graph);
        let is_wanted = self.is_sure && self.vital.contains(&length);
        let stays = |end: &Value| {
            !self.writers.iter().any(|writer| graph.function.may_overwrite(*writer, *end))
        };
        if let Some(ends) = is_wanted.then(|| row_lengths::ends_of(length)).flatten()
            // In an innermost loop, the check would take as long as the work.
            && chain.loops(block).last().is_some_and(|inner| graph.height(*inner) > 1)
            && ends.iter().all(stays)
            && let Some(steps) = self.first_iteration.compute(length, &ends, &self.found)
        {
            self.note_load();
            self.first_iteration.add(steps, &mut self.found.preliminaries);
            self.found.representatives.insert(length, length);
            self.found.row_lengths.push(length);
        }
    }

    /// Whether the original runs the block before anything that comes later in the chain's order.
    /// To run before the chain ends is not enough: if the first iteration of a loop can go around
    /// the block, it may meet an error exit, an endless loop or a store that we have not yet seen.
    fn is_certain(&self, block: Block) -> bool {
        let chain = self.chain;
        let latches = chain.loops(block).iter().map(|inner| chain.entry_and_latch(*inner).1);
        self.is_sure
            && self.found.row_lengths.is_empty()
            && latches.chain([chain.exit.0]).all(|end| chain.dominators.dominates(block, end))
    }

    /// Whether the chain has a store to the very address, so that no check could pass.
    fn is_overwritten(&self, load: Value, pointer: Value) -> bool {
        let stores = self.writers.iter().filter(|writer| writer.opcode() == Some(Opcode::Store));
        stores
            .map(|store| store.operands()[1])
            .any(|target| [pointer, load.operands()[0]].contains(&target))
    }

    fn note_load(&mut self) {
        self.found.preliminaries.append(&mut self.untested);
        self.has_load = true;
    }

    /// Prepares for the load to be repeated before the chain, if it can be.
    fn admit(&mut self, load: Value, pointer: Value, block: Block) -> bool {
        let chain = self.chain;
        // What LLVM knows of a pointer that the chain loads is only true where it does so.
        let is_from_before = base_of(pointer).block().is_none_or(|block| !chain.has(block));
        let tests = if self.is_certain(block) || (is_from_before && load.is_speculatable()) {
            Some(Vec::new())
        } else {
            let is_worth_tests = self.is_sure && self.steering.contains(&load);
            is_worth_tests.then(|| self.first_iteration.way_to(block, &self.found)).flatten()
        };
        let Some(tests) = tests.filter(|_| self.stays(load, pointer)) else { return false };
        self.note_load();
        self.first_iteration.add(tests, &mut self.found.preliminaries);
        true
    }

    /// A load before the chain that has found what this one would find as the chain begins.
    fn earlier_load(&self, load: Value, operands: &[Value]) -> Option<Value> {
        let is_same =
            |earlier: &Value| earlier.operands() == operands && earlier.is_same_operation(load);
        let latest = self.earlier_loads.iter().copied().find(is_same);
        latest.filter(|earlier| is_still_there(self.chain, *earlier))
    }

    /// Whether the chain does not write what the load reads, if need be by a run-time check.
    fn stays(&mut self, load: Value, pointer: Value) -> bool {
        let function = self.chain.graph.function;
        let may_overwrite = |writer: &&Value| function.may_overwrite(**writer, load);
        let mut suspects = self.writers.iter().filter(may_overwrite).peekable();
        if suspects.peek().is_some() {
            // Plain data is better left to the model, which can follow writes to it.
            let is_beside = |writer: &Value| {
                writer.opcode() == Some(Opcode::Store)
                    && base_of(writer.operands()[1]) == base_of(pointer)
            };
            let is_data = !self.vital.contains(&load) && self.writers.iter().any(is_beside);
            if is_data
                || !self.steering.contains(&load)
                || !suspects.all(|writer| is_plain_write(*writer))
            {
                return false;
            }
            let is_same =
                |(other, address): &(Value, Value)| *address == pointer && other.ty() == load.ty();
            if !self.found.watched.iter().any(is_same) {
                self.found.watched.push((load, pointer));
            }
        }
        true
    }
}

fn earlier_loads(chain: &Chain) -> Vec<Value> {
    let blocks = chain.graph.dominators.above(chain.entry.0).take(MAX_EARLIER_BLOCKS);
    let backwards =
        blocks.flat_map(|block| block.instructions().collect::<Vec<_>>().into_iter().rev());
    backwards.filter(|step| step.opcode() == Some(Opcode::Load)).collect()
}

fn is_sweep(instruction: Value) -> bool {
    instruction
        .callee()
        .is_some_and(|name| ["llvm.memset", "llvm.memcpy", "llvm.memmove"].contains(&name.as_str()))
}

/// Whether it is a write that the model knows the cells of.
pub(crate) fn is_plain_write(instruction: Value) -> bool {
    instruction.opcode() == Some(Opcode::Store) || is_sweep(instruction)
}

fn is_writer(chain: &Chain, instruction: Value) -> bool {
    match instruction.opcode() {
        Some(Opcode::Call) => {
            calls::effects(instruction) != Effects::None
                && !calls::is_debug_call(chain.graph, instruction)
        }
        opcode => opcode == Some(Opcode::Store),
    }
}

fn steering_operands(instruction: Value) -> Vec<Value> {
    match instruction.opcode() {
        Some(Opcode::Load | Opcode::Store) => instruction.operands().pop().into_iter().collect(),
        Some(Opcode::Br) => instruction.block().and_then(Block::condition).into_iter().collect(),
        _ if is_sweep(instruction) => instruction.operands(),
        _ => Vec::new(),
    }
}

/// Whether it touches no memory, and is harmless on any operands.
pub(crate) fn is_pure(instruction: Value) -> bool {
    instruction.opcode() != Some(Opcode::Load)
        && instruction.is_speculatable()
        && (instruction.opcode() != Some(Opcode::Call)
            || calls::effects(instruction) == Effects::None)
}

impl Invariants {
    /// What stands for a value before the chain, if anything does.
    pub fn outside(&self, chain: &Chain, value: Value) -> Option<Value> {
        let value = chain.underlying(value);
        if chain.home(value).is_none() {
            Some(value)
        } else {
            self.representatives.get(&value).copied()
        }
    }

    fn operands(&self, chain: &Chain, instruction: Value) -> Option<Vec<Value>> {
        let fits = is_plain_type(instruction.ty())
            && instruction.opcode() != Some(Opcode::Phi)
            && self.preliminaries.len() < MAX_STEPS;
        fits.then(|| instruction.operands())?
            .into_iter()
            .map(|operand| self.outside(chain, operand))
            .collect()
    }

    fn twin(&self, instruction: Value, operands: &[Value]) -> Option<Value> {
        let is_fixed =
            |step| self.representatives.contains_key(step) || self.first_values.contains_key(step);
        self.preliminaries.iter().find_map(|step| match step {
            Preliminary::Repeat { instruction: earlier, operands: theirs }
                if theirs == operands
                    && earlier.is_same_operation(instruction)
                    && is_fixed(earlier) =>
            {
                Some(*earlier)
            }
            _ => None,
        })
    }

    fn expectation(&self, chain: &Chain, guard: Block) -> Option<Preliminary> {
        Some(Preliminary::Expect {
            condition: self.outside(chain, guard.condition()?)?,
            outcome: chain.successors(guard)[0] == guard.successors()[0],
        })
    }
}
