//! Makes one statement of a loop whose iterations follow the data.
//!
//! Its branches become predicates, so that vector lanes can go through it side by side. The values
//! that later code uses go to scalars.

use std::collections::{HashMap, HashSet};

use itertools::Itertools;
use jscop_llvm::{Block, Effects, Loop, Opcode, Value};

use crate::early::HoistedRegion;
use crate::ir::calls;
use crate::statements::body_builder::{BodyBuilder, Predicate};
use crate::statements::translator::{MAX_TERMS, Scalar, Translator, check_type};
use crate::types::body::Term;
use crate::types::cells::{ProgramPoint, Reference};
use crate::types::refusal::{Result, refuse};

impl Translator<'_, '_> {
    pub fn add_opaque(&mut self, opaque: Loop) -> Result<()> {
        let region = self.modeller.region;
        let (entry, latch) = region.entry_and_latch(opaque);
        let first = opaque.header().instructions().next().expect("a block has instructions");
        let mut builder = self.begin(ProgramPoint { block: entry, ..self.points.at(first) });
        let predicate = self.runs(entry, None, &mut builder)?;
        let (needed, inputs) = self.needed(opaque)?;
        let mut values = HashMap::new();
        for input in inputs {
            values.insert(input, self.resolve(input, &mut builder)?);
        }
        let (mut writes, accesses) = self.list_accesses(opaque, &needed, &mut builder);

        builder.is_sequential = true;
        let mut lowering =
            Lowering { region, builder, needed, accesses, values, edges: HashMap::new() };
        lowering.lower(opaque, predicate);
        let Lowering { mut builder, values, edges, .. } = lowering;
        let outputs = outputs(region, opaque).into_iter();
        let mut results =
            outputs.map(|value| (Scalar::Output(value), values[&value])).collect_vec();
        if region.exits(opaque).count() > 1 {
            results.extend(
                region.exits(opaque).map(|(from, to)| {
                    (Scalar::Exit(from, to), builder.as_term(edges[&(from, to)]))
                }),
            );
        }
        for (scalar, value) in results {
            let value = self.widened(scalar, value, &mut builder);
            builder.push(Term::Write { access: builder.reads.len() + writes.len(), value });
            writes.push(self.scalar(scalar));
        }
        let Some(last) = writes.pop() else {
            return refuse(latch.terminator(), "the loop has no effect");
        };
        self.push(builder.finish(writes, last, latch.terminator()))
    }

    /// The loop's instructions that matter, and the values from before it that they use.
    fn needed(&self, opaque: Loop) -> Result<(HashSet<Value>, Vec<Value>)> {
        let region = self.modeller.region;
        let has_effect = |step: &Value| match step.opcode() {
            Some(Opcode::Call) => calls::effects(*step) == Effects::SetsErrno,
            opcode => opcode == Some(Opcode::Store),
        };
        let mut worklist = instructions(region, opaque).filter(has_effect).collect_vec();
        worklist.extend(blocks(region, opaque).filter_map(|block| region.tested(block)));
        worklist.extend(outputs(region, opaque));
        let (mut needed, mut inputs) = (HashSet::new(), Vec::new());
        while let Some(value) = worklist.pop().map(|value| region.underlying(value)) {
            if !is_within(region, opaque, value) {
                inputs.push(value);
            } else if needed.insert(value) {
                let mut operands = match value.opcode() {
                    Some(Opcode::Phi) => {
                        region.incoming(value).into_iter().map(|(_, own)| own).collect()
                    }
                    _ => value.operands(),
                };
                if self.cells.get(&value).is_some_and(|cell| !cell.is_scattered()) {
                    operands.pop();
                }
                let given = Some(value).filter(|_| value.opcode() != Some(Opcode::Store));
                operands.iter().chain(&given).try_for_each(|used| check_type(value, *used))?;
                worklist.extend(operands);
            }
        }
        if needed.len() > MAX_TERMS {
            let reason = format!("a loop that follows its data has over {MAX_TERMS} operations");
            return refuse(opaque.header().terminator(), reason);
        }
        Ok((needed, inputs))
    }

    /// The statement's writes, and the position of the access of each load and store that has one
    /// cell. A load may come after a store here, so in an array that the loop writes it is listed as
    /// a write: those keep their order, and see what was there before.
    fn list_accesses(
        &self,
        opaque: Loop,
        needed: &HashSet<Value>,
        builder: &mut BodyBuilder,
    ) -> (Vec<Reference>, HashMap<Value, usize>) {
        let own = instructions(self.modeller.region, opaque).filter(|step| needed.contains(step));
        let own = own.filter_map(|step| Some((step, self.cells.get(&step)?.maybe()))).collect_vec();
        let is_written = |cell: &Reference| {
            let mut stores = own.iter().filter(|(step, _)| step.opcode() == Some(Opcode::Store));
            stores.any(|(_, target)| target.array == cell.array)
        };
        let (written, read): (Vec<_>, Vec<_>) = own.iter().partition(|(_, cell)| is_written(cell));
        let mut accesses = HashMap::new();
        for (step, cell) in read {
            accesses.insert(*step, builder.access(cell.clone()));
        }
        let mut writes = Vec::new();
        for (step, cell) in written {
            let position = writes.iter().position(|known| known == cell).unwrap_or(writes.len());
            writes.extend((position == writes.len()).then(|| cell.clone()));
            accesses.insert(*step, builder.reads.len() + position);
        }
        accesses.retain(|step, _| !self.cells[step].is_scattered());
        (writes, accesses)
    }
}

fn blocks(region: &HoistedRegion, inner: Loop) -> impl Iterator<Item = Block> {
    region.blocks.iter().copied().filter(move |block| region.graph.contains(inner, *block))
}

fn instructions(region: &HoistedRegion, inner: Loop) -> impl Iterator<Item = Value> {
    blocks(region, inner).flat_map(Block::instructions)
}

fn is_within(region: &HoistedRegion, inner: Loop, value: Value) -> bool {
    region.home(value).is_some_and(|home| region.graph.contains(inner, home))
}

/// The loop's values that something after it uses.
fn outputs(region: &HoistedRegion, inner: Loop) -> Vec<Value> {
    let is_outside =
        |user: Value| user.block().is_some_and(|home| !region.graph.contains(inner, home));
    let used =
        instructions(region, inner).filter(|value| value.users().into_iter().any(is_outside));
    let used = used.map(|value| region.underlying(value));
    used.filter(|value| is_within(region, inner, *value)).unique().collect()
}

struct Lowering<'a> {
    region: &'a HoistedRegion<'a>,
    builder: BodyBuilder,
    needed: HashSet<Value>,
    accesses: HashMap<Value, usize>,
    values: HashMap<Value, usize>,
    /// Whether each edge is taken in this iteration of the innermost loop that has not ended.
    edges: HashMap<(Block, Block), Predicate>,
}

impl Lowering<'_> {
    fn term(&self, value: Value) -> usize {
        self.values[&self.region.underlying(value)]
    }

    fn lower(&mut self, inner: Loop, predicate: Predicate) {
        let (region, header) = (self.region, inner.header());
        let (entry, latch) = region.entry_and_latch(inner);
        let is_carried =
            |step: &Value| step.opcode() == Some(Opcode::Phi) && self.needed.contains(step);
        let phis = header.instructions().filter(is_carried).collect_vec();
        let arriving = |this: &Self, from: Block| {
            let own = phis.iter().flat_map(|phi| region.incoming(*phi));
            own.filter(|(block, _)| *block == from).map(|(_, value)| this.term(value)).collect_vec()
        };
        self.builder.push_if(predicate, Term::Enter(arriving(self, entry)));
        for (position, phi) in phis.iter().enumerate() {
            self.values.insert(*phi, self.builder.push(Term::Carried(position)));
        }
        let mut predicates = HashMap::from([(header, None)]);
        for block in blocks(region, inner) {
            match region.graph.function.loop_of(block) {
                Some(own) if own == inner => self.lower_block(block, &mut predicates),
                Some(part) if part.header() == block && part.parent() == Some(inner) => {
                    self.lower(part, self.edges[&(region.entry_and_latch(part).0, block)]);
                }
                _ => {}
            }
        }

        // A use after the loop may be in code that the region leaves out.
        let outputs =
            outputs(region, inner).into_iter().filter(|value| self.needed.contains(value));
        let (outputs, exits) = (outputs.collect_vec(), region.exits(inner).collect_vec());
        let mut results = outputs.iter().map(|value| self.term(*value)).collect_vec();
        results.extend(exits.iter().map(|exit| self.builder.as_term(self.edges[exit])));
        let again = self.builder.as_term(self.edges[&(latch, header)]);
        self.builder.push(Term::Repeat { again, nexts: arriving(self, latch), results });
        for (position, value) in outputs.iter().enumerate() {
            self.values.insert(*value, self.builder.push(Term::Result(position)));
        }
        for (position, exit) in (outputs.len()..).zip(exits) {
            self.edges.insert(exit, Some(self.builder.push(Term::Result(position))));
        }
    }

    fn lower_block(&mut self, block: Block, predicates: &mut HashMap<Block, Predicate>) {
        let region = self.region;
        let runs = match predicates.get(&region.control_equivalent(block).unwrap_or(block)) {
            Some(known) => *known,
            None => {
                let ways = region.predecessors(block).map(|from| self.edges[&(from, block)]);
                self.builder.any(ways.collect())
            }
        };
        predicates.insert(block, runs);
        for step in block.instructions() {
            if self.needed.contains(&step) && !self.values.contains_key(&step) {
                let term = self.lower_instruction(step, block, runs);
                self.values.insert(step, term);
            }
        }
        let tested = region.tested(block).map(|tested| self.term(tested));
        for to in region.successors(block) {
            let goes = tested.and_then(|tested| self.builder.goes(block, to, tested));
            self.edges.insert((block, to), self.builder.both(runs, goes));
        }
    }

    fn lower_instruction(&mut self, instruction: Value, block: Block, runs: Predicate) -> usize {
        let operands = instruction.operands();
        let operand = |position: usize| self.term(operands[position]);
        let term = match (instruction.opcode(), self.accesses.get(&instruction)) {
            (Some(Opcode::Phi), _) => {
                let incoming = self.region.incoming(instruction).into_iter();
                let arms =
                    incoming.map(|(from, value)| (self.edges[&(from, block)], self.term(value)));
                let arms = arms.collect();
                return self.builder.select(arms);
            }
            (Some(Opcode::Load), Some(&access)) => Term::Read(access),
            (Some(Opcode::Load), None) => Term::Load { instruction, address: operand(0) },
            (Some(Opcode::Store), Some(&access)) => Term::Write { access, value: operand(0) },
            (Some(Opcode::Store), None) => {
                Term::Store { instruction, address: operand(1), value: operand(0) }
            }
            _ => Term::Operation {
                instruction,
                operands: (0..operands.len()).map(operand).collect(),
            },
        };
        self.builder.push_if(runs, term)
    }
}
