//! Makes one statement of a loop whose iterations follow the data.
//!
//! Its branches become predicates, so that vector lanes can go through it side by side. The values
//! that later code uses go to scalars.

use std::collections::{HashMap, HashSet};

use itertools::Itertools;
use jscop_llvm::{Block, Effects, Loop, Opcode, Value};

use crate::chains::Chain;
use crate::draft::{Reference, Site};
use crate::pending::{Pending, Predicate};
use crate::statements::{MAX_TERMS, Scalar, Statements, check_type};
use crate::{Result, Term, calls, refuse};

impl Statements<'_, '_> {
    pub fn add_opaque(&mut self, opaque: Loop) -> Result<()> {
        let chain = self.modeller.chain;
        let (entry, latch) = chain.entry_and_latch(opaque);
        let first = opaque.header().instructions().next().expect("a block has instructions");
        let mut pending = self.begin(Site { block: entry, ..self.sites.at(first) });
        let guard = self.runs(entry, None, &mut pending)?;
        let (needed, inputs) = self.needed(opaque)?;
        let mut values = HashMap::new();
        for input in inputs {
            values.insert(input, self.resolve(input, &mut pending)?);
        }
        let (mut writes, accesses) = self.list_accesses(opaque, &needed, &mut pending);

        pending.is_sequential = true;
        let mut lowering =
            Lowering { chain, pending, needed, accesses, values, edges: HashMap::new() };
        lowering.lower(opaque, guard);
        let Lowering { mut pending, values, edges, .. } = lowering;
        let outputs = outputs(chain, opaque).into_iter();
        let mut results =
            outputs.map(|value| (Scalar::Output(value), values[&value])).collect_vec();
        if chain.exits(opaque).count() > 1 {
            results.extend(
                chain.exits(opaque).map(|(from, to)| {
                    (Scalar::Exit(from, to), pending.as_term(edges[&(from, to)]))
                }),
            );
        }
        for (scalar, value) in results {
            let value = self.widened(scalar, value, &mut pending);
            pending.push(Term::Write { access: pending.reads.len() + writes.len(), value });
            writes.push(self.scalar(scalar));
        }
        let Some(last) = writes.pop() else {
            return refuse(latch.terminator(), "the loop has no effect");
        };
        self.push(pending.finish(writes, last, latch.terminator()))
    }

    /// The loop's instructions that matter, and the values from before it that they use.
    fn needed(&self, opaque: Loop) -> Result<(HashSet<Value>, Vec<Value>)> {
        let chain = self.modeller.chain;
        let has_effect = |step: &Value| match step.opcode() {
            Some(Opcode::Call) => calls::effects(*step) == Effects::SetsErrno,
            opcode => opcode == Some(Opcode::Store),
        };
        let mut pending = instructions(chain, opaque).filter(has_effect).collect_vec();
        pending.extend(blocks(chain, opaque).filter_map(|block| chain.tested(block)));
        pending.extend(outputs(chain, opaque));
        let (mut needed, mut inputs) = (HashSet::new(), Vec::new());
        while let Some(value) = pending.pop().map(|value| chain.underlying(value)) {
            if !is_within(chain, opaque, value) {
                inputs.push(value);
            } else if needed.insert(value) {
                let mut operands = match value.opcode() {
                    Some(Opcode::Phi) => {
                        chain.incoming(value).into_iter().map(|(_, own)| own).collect()
                    }
                    _ => value.operands(),
                };
                if self.cells.get(&value).is_some_and(|cell| !cell.is_scattered()) {
                    operands.pop();
                }
                let given = Some(value).filter(|_| value.opcode() != Some(Opcode::Store));
                operands.iter().chain(&given).try_for_each(|used| check_type(value, *used))?;
                pending.extend(operands);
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
        pending: &mut Pending,
    ) -> (Vec<Reference>, HashMap<Value, usize>) {
        let own = instructions(self.modeller.chain, opaque).filter(|step| needed.contains(step));
        let own = own.filter_map(|step| Some((step, self.cells.get(&step)?.maybe()))).collect_vec();
        let is_written = |cell: &Reference| {
            let mut stores = own.iter().filter(|(step, _)| step.opcode() == Some(Opcode::Store));
            stores.any(|(_, target)| target.array == cell.array)
        };
        let (written, read): (Vec<_>, Vec<_>) = own.iter().partition(|(_, cell)| is_written(cell));
        let mut accesses = HashMap::new();
        for (step, cell) in read {
            accesses.insert(*step, pending.access(cell.clone()));
        }
        let mut writes = Vec::new();
        for (step, cell) in written {
            let position = writes.iter().position(|known| known == cell).unwrap_or(writes.len());
            writes.extend((position == writes.len()).then(|| cell.clone()));
            accesses.insert(*step, pending.reads.len() + position);
        }
        accesses.retain(|step, _| !self.cells[step].is_scattered());
        (writes, accesses)
    }
}

fn blocks(chain: &Chain, inner: Loop) -> impl Iterator<Item = Block> {
    chain.blocks.iter().copied().filter(move |block| chain.graph.contains(inner, *block))
}

fn instructions(chain: &Chain, inner: Loop) -> impl Iterator<Item = Value> {
    blocks(chain, inner).flat_map(Block::instructions)
}

fn is_within(chain: &Chain, inner: Loop, value: Value) -> bool {
    chain.home(value).is_some_and(|home| chain.graph.contains(inner, home))
}

/// The loop's values that something after it uses.
fn outputs(chain: &Chain, inner: Loop) -> Vec<Value> {
    let is_outside =
        |user: Value| user.block().is_some_and(|home| !chain.graph.contains(inner, home));
    let used = instructions(chain, inner).filter(|value| value.users().into_iter().any(is_outside));
    let used = used.map(|value| chain.underlying(value));
    used.filter(|value| is_within(chain, inner, *value)).unique().collect()
}

struct Lowering<'a> {
    chain: &'a Chain<'a>,
    pending: Pending,
    needed: HashSet<Value>,
    accesses: HashMap<Value, usize>,
    values: HashMap<Value, usize>,
    /// Whether each edge is taken in this iteration of the innermost loop that has not ended.
    edges: HashMap<(Block, Block), Predicate>,
}

impl Lowering<'_> {
    fn term(&self, value: Value) -> usize {
        self.values[&self.chain.underlying(value)]
    }

    fn lower(&mut self, inner: Loop, guard: Predicate) {
        let (chain, header) = (self.chain, inner.header());
        let (entry, latch) = chain.entry_and_latch(inner);
        let is_carried =
            |step: &Value| step.opcode() == Some(Opcode::Phi) && self.needed.contains(step);
        let phis = header.instructions().filter(is_carried).collect_vec();
        let arriving = |this: &Self, from: Block| {
            let own = phis.iter().flat_map(|phi| chain.incoming(*phi));
            own.filter(|(block, _)| *block == from).map(|(_, value)| this.term(value)).collect_vec()
        };
        self.pending.push_if(guard, Term::Enter(arriving(self, entry)));
        for (position, phi) in phis.iter().enumerate() {
            self.values.insert(*phi, self.pending.push(Term::Carried(position)));
        }
        let mut predicates = HashMap::from([(header, None)]);
        for block in blocks(chain, inner) {
            match chain.graph.function.loop_of(block) {
                Some(own) if own == inner => self.lower_block(block, &mut predicates),
                Some(part) if part.header() == block && part.parent() == Some(inner) => {
                    self.lower(part, self.edges[&(chain.entry_and_latch(part).0, block)]);
                }
                _ => {}
            }
        }

        // A use after the loop may be in code that the chain leaves out.
        let outputs = outputs(chain, inner).into_iter().filter(|value| self.needed.contains(value));
        let (outputs, exits) = (outputs.collect_vec(), chain.exits(inner).collect_vec());
        let mut results = outputs.iter().map(|value| self.term(*value)).collect_vec();
        results.extend(exits.iter().map(|exit| self.pending.as_term(self.edges[exit])));
        let again = self.pending.as_term(self.edges[&(latch, header)]);
        self.pending.push(Term::Repeat { again, nexts: arriving(self, latch), results });
        for (position, value) in outputs.iter().enumerate() {
            self.values.insert(*value, self.pending.push(Term::Result(position)));
        }
        for (position, exit) in (outputs.len()..).zip(exits) {
            self.edges.insert(exit, Some(self.pending.push(Term::Result(position))));
        }
    }

    fn lower_block(&mut self, block: Block, predicates: &mut HashMap<Block, Predicate>) {
        let chain = self.chain;
        let runs = match predicates.get(&chain.twin(block).unwrap_or(block)) {
            Some(known) => *known,
            None => {
                let ways = chain.predecessors(block).map(|from| self.edges[&(from, block)]);
                self.pending.any(ways.collect())
            }
        };
        predicates.insert(block, runs);
        for step in block.instructions() {
            if self.needed.contains(&step) && !self.values.contains_key(&step) {
                let term = self.lower_instruction(step, block, runs);
                self.values.insert(step, term);
            }
        }
        let tested = chain.tested(block).map(|tested| self.term(tested));
        for to in chain.successors(block) {
            let goes = tested.and_then(|tested| self.pending.goes(block, to, tested));
            self.edges.insert((block, to), self.pending.both(runs, goes));
        }
    }

    fn lower_instruction(&mut self, instruction: Value, block: Block, runs: Predicate) -> usize {
        let operands = instruction.operands();
        let operand = |position: usize| self.term(operands[position]);
        let term = match (instruction.opcode(), self.accesses.get(&instruction)) {
            (Some(Opcode::Phi), _) => {
                let incoming = self.chain.incoming(instruction).into_iter();
                let arms =
                    incoming.map(|(from, value)| (self.edges[&(from, block)], self.term(value)));
                let arms = arms.collect();
                return self.pending.select(arms);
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
        self.pending.push_if(runs, term)
    }
}
