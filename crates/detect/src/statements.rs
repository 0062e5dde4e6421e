//! Makes one statement of each store, holding all the operations that lead to it.
//!
//! A value that cannot be computed or read again where it is used goes through a scalar, which gets
//! statements of its own.

use std::collections::{HashMap, HashSet};

use jscop_expr::Cond;
use jscop_llvm::{Block, Effects, Opcode, Type, Value};

use crate::arrays::Arrays;
use crate::availability::{Availability, Holder};
use crate::chains::Chain;
use crate::domains::Modeller;
use crate::draft::{Draft, Reach, Reference, Site};
use crate::forks::Arm;
use crate::memory::is_plain_type;
use crate::pending::Pending;
use crate::sites::Sites;
use crate::{Body, Result, Term, refuse};

const MAX_STATEMENTS: usize = 150;
pub(crate) const MAX_TERMS: usize = 1000;
/// For all statements together: each repeats the operations that it shares with others.
const MAX_VISITS: usize = 10_000;

/// What a scalar holds.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Scalar {
    /// A phi's value, written on the edges that lead to it.
    Phi(Value),
    /// An instruction's value, written right after it.
    Saved(Value),
    /// The last value of an instruction in an opaque loop.
    Output(Value),
    /// Whether an opaque loop was left by this edge.
    Exit(Block, Block),
}

pub(crate) struct Statements<'a, 'b> {
    pub modeller: &'a mut Modeller<'b>,
    pub sites: &'a Sites<'b>,
    pub arrays: &'a mut Arrays,
    pub availability: Availability<'b>,
    pub drafts: Vec<Draft>,
    /// Of each load and store that is scattered, or in an opaque loop.
    pub cells: HashMap<Value, Reference>,
    /// The cells of each load whose address is a choice.
    pub forks: HashMap<Value, Vec<(Arm, Holder)>>,
    scalars: HashMap<Scalar, usize>,
    unwritten: Vec<Scalar>,
    visits: usize,
}

impl<'a, 'b> Statements<'a, 'b> {
    pub fn new(
        modeller: &'a mut Modeller<'b>,
        sites: &'a Sites<'b>,
        arrays: &'a mut Arrays,
        mut availability: Availability<'b>,
        mut cells: HashMap<Value, Reference>,
    ) -> Self {
        // No cell that an opaque loop uses is known to keep its value until that loop ends.
        let chain = modeller.chain;
        for (value, holders) in &mut availability.holders {
            for holder in
                holders.extract_if(.., |holder| chain.opaque_loop(holder.site.block).is_some())
            {
                let is_load =
                    chain.home(*value).is_some() && holder.site.rank == sites.at(*value).rank;
                cells.extend(is_load.then_some((*value, holder.cell)));
            }
        }
        let (drafts, forks, scalars, unwritten) = Default::default();
        Self {
            modeller,
            sites,
            arrays,
            availability,
            drafts,
            cells,
            forks,
            scalars,
            unwritten,
            visits: 0,
        }
    }

    pub fn begin(&self, site: Site) -> Pending {
        Pending::new(self.modeller.chain.graph.function, site)
    }

    /// Adds the statement for a store, at `site`, of `value` to `cell`.
    pub fn assign(
        &mut self,
        cell: Reference,
        value: Value,
        site: Site,
        store: Value,
    ) -> Result<()> {
        if self.modeller.chain.opaque_loop(site.block).is_some() {
            self.cells.insert(store, cell);
            return Ok(());
        }
        let mut pending = self.begin(site);
        let guard = self.runs(pending.site.block, None, &mut pending)?;
        let value = self.resolve(value, &mut pending)?;
        if cell.is_scattered() {
            let address = self.resolve(store.operands()[1], &mut pending)?;
            pending.push_if(guard, Term::Store { instruction: store, address, value });
            return self.push(pending.finish(Vec::new(), cell, store));
        }
        let cell = if guard.is_some() { cell.maybe() } else { cell };
        self.push(pending.assign(cell, value, guard, store))
    }

    /// Adds a statement that was made without regard to the branches on data around it.
    pub fn add(&mut self, draft: Draft) -> Result<()> {
        let Draft { site, reads, write, body, .. } = &draft;
        if self.modeller.is_exact(site.block) {
            return self.push(draft);
        }
        let (None, [term @ (Term::Read(_) | Term::Bytes { .. })]) =
            (self.modeller.chain.opaque_loop(site.block), &body.terms[..])
        else {
            let name = body.anchor.callee().unwrap_or(body.anchor.opcode_name());
            let name = name.trim_start_matches("llvm.");
            return refuse(body.anchor, format!("whether `{name}` runs depends on data"));
        };
        let mut pending = self.begin(site.clone());
        pending.reads = reads.iter().map(Reference::maybe).collect();
        let guard = self.runs(site.block, None, &mut pending)?;
        let value = pending.push_if(guard, term.clone());
        self.push(pending.assign(write.maybe(), value, guard, body.anchor))
    }

    pub fn push(&mut self, draft: Draft) -> Result<()> {
        if self.drafts.len() == MAX_STATEMENTS {
            return refuse(
                draft.body.anchor,
                format!("the nest has over {MAX_STATEMENTS} statements; split it"),
            );
        }
        self.drafts.push(draft);
        Ok(())
    }

    /// Sees that a call runs, whether or not its result is used.
    pub fn keep(&mut self, call: Value) {
        if call.block().and_then(|block| self.modeller.chain.opaque_loop(block)).is_none() {
            self.scalar(Scalar::Saved(call));
        }
    }

    /// Sees that the values which are used after the chain can be had there.
    pub fn escapes(
        &mut self,
        wanted: &HashSet<Value>,
    ) -> Result<Vec<(Value, Result<Body, usize>)>> {
        let mut escapes = Vec::new();
        for (order, value) in escaping(self.modeller.chain, wanted).into_iter().enumerate() {
            let mut pending = self.begin(self.sites.end(order));
            let term = self.resolve(value, &mut pending)?;
            if pending.reads.is_empty() {
                pending.terms.truncate(term + 1);
                let body = Body { terms: pending.terms, anchor: value, is_reduction: false };
                escapes.push((value, Ok(body)));
            } else {
                let array = self.arrays.add_scalar(value, true);
                self.push(pending.assign(Reference::one(array, Vec::new()), term, None, value))?;
                escapes.push((value, Err(array)));
            }
        }
        Ok(escapes)
    }

    /// Adds the opaque loops and the writes of every scalar that a statement reads, and gives all
    /// statements in order.
    pub fn finish(mut self) -> Result<Vec<Draft>> {
        self.modeller.chain.opaque_loops().try_for_each(|opaque| self.add_opaque(opaque))?;
        while let Some(scalar) = self.unwritten.pop() {
            match scalar {
                Scalar::Phi(phi) => {
                    for (from, value) in self.modeller.chain.incoming(phi) {
                        let anchor = Some(value)
                            .filter(|value| self.modeller.chain.home(*value).is_some())
                            .unwrap_or(phi);
                        let mut pending = self.begin(self.sites.on_edge(self.modeller, from, phi));
                        let term = self.resolve(value, &mut pending)?;
                        self.write_scalar(scalar, term, pending, anchor)?;
                    }
                }
                Scalar::Saved(value) => {
                    let mut pending = self.begin(self.sites.after(value));
                    let term = if matches!(value.opcode(), Some(Opcode::Load | Opcode::Phi)) {
                        self.resolve(value, &mut pending)?
                    } else {
                        self.compute(value, &mut pending)?
                    };
                    self.write_scalar(scalar, term, pending, value)?;
                }
                Scalar::Output(value) => {
                    let array = self.scalars[&scalar];
                    if !self.drafts.iter().flat_map(Draft::writes).any(|cell| cell.array == array) {
                        return refuse(
                            value,
                            "a value of a loop that follows its data is needed later",
                        );
                    }
                }
                Scalar::Exit(..) => {}
            }
        }
        self.drafts.sort_by_key(|draft| draft.site.rank);
        Ok(self.drafts)
    }

    /// The scalar's value and its type; then the type of its storage, which has whole bytes.
    fn types(&self, scalar: Scalar) -> (Value, Type, Type) {
        let function = self.modeller.chain.graph.function;
        let (value, ty) = match scalar {
            Scalar::Saved(call) if call.ty().is_void() => (call, function.integer(8)),
            Scalar::Phi(value) | Scalar::Saved(value) | Scalar::Output(value) => {
                (value, value.ty())
            }
            Scalar::Exit(from, _) => (from.terminator(), function.integer(1)),
        };
        let whole = |bits: u32| function.integer(bits.next_power_of_two().max(8));
        (value, ty, ty.integer_bits().map_or(ty, whole))
    }

    pub fn scalar(&mut self, scalar: Scalar) -> Reference {
        let (value, _, stored) = self.types(scalar);
        let array = *self.scalars.entry(scalar).or_insert_with(|| {
            self.unwritten.push(scalar);
            let array = self.arrays.add_scalar(value, false);
            self.arrays.variables[array].element = stored;
            array
        });
        Reference::one(array, Vec::new())
    }

    pub fn read_scalar(&mut self, scalar: Scalar, pending: &mut Pending) -> usize {
        let (access, (_, ty, stored)) = (pending.access(self.scalar(scalar)), self.types(scalar));
        let term = pending.push(Term::Read(access));
        if ty == stored { term } else { pending.push(Term::Resize(term, ty)) }
    }

    pub fn widened(&self, scalar: Scalar, term: usize, pending: &mut Pending) -> usize {
        let (_, ty, stored) = self.types(scalar);
        if ty == stored { term } else { pending.push(Term::Resize(term, stored)) }
    }

    /// It needs no guard: where its block does not run, nothing uses the scalar.
    fn write_scalar(
        &mut self,
        scalar: Scalar,
        term: usize,
        mut pending: Pending,
        anchor: Value,
    ) -> Result<()> {
        let (cell, term) = (self.scalar(scalar), self.widened(scalar, term, &mut pending));
        self.push(pending.assign(cell, term, None, anchor))
    }

    /// The term that has `value` at the pending statement's site, if the value's block has run.
    pub fn resolve(&mut self, value: Value, pending: &mut Pending) -> Result<usize> {
        let value = self.modeller.chain.underlying(value);
        if let Some(term) = pending.known.get(&value) {
            return Ok(*term);
        }
        let term = match self.modeller.chain.home(value) {
            None => pending.push(Term::Outside(value)),
            Some(home) => self.resolve_inner(value, home, pending)?,
        };
        pending.known.insert(value, term);
        Ok(term)
    }

    fn resolve_inner(&mut self, value: Value, home: Block, pending: &mut Pending) -> Result<usize> {
        let (chain, sites) = (self.modeller.chain, self.sites);
        pending.visits += 1;
        self.visits += 1;
        if pending.visits > MAX_TERMS || self.visits > MAX_VISITS {
            let reason =
                format!("a statement has over {MAX_TERMS} operations, or all over {MAX_VISITS}");
            return refuse(value, reason);
        }
        check_type(value, value)?;
        if chain.opaque_loop(home).is_some() {
            return Ok(self.read_scalar(Scalar::Output(value), pending));
        }
        let (defined, site) = (sites.at(value), pending.site.clone());
        let is_in_scope = defined.shared_loops(&site) == defined.loops.len();
        let is_recurrence = chain.recurrence(value).is_some();
        if is_recurrence
            && is_in_scope
            && let Ok(counter) = self.modeller.evaluator.operand(value, site.block)
        {
            self.modeller.meet(&counter.needs, home, value)?;
            self.modeller.limit_compared(&counter.value)?;
            return Ok(pending.push(Term::Counter {
                base: counter.base,
                value: counter.value,
                ty: value.ty(),
            }));
        }
        if (is_in_scope || self.has_run(home, pending))
            && let Some(term) = self.reread(value, home, is_in_scope, pending)?
        {
            return Ok(term);
        }
        if let Some(term) = self.assemble(value, pending)? {
            return Ok(term);
        }
        if let Some(phi) = self.carrier_of(value, home, &site)? {
            return Ok(self.read_scalar(Scalar::Phi(phi), pending));
        }
        let scalar = match value.opcode() {
            Some(Opcode::Phi) if !is_recurrence && self.is_choice(value, home) => {
                if defined.loops == site.loops {
                    return self.choose(value, home, pending);
                }
                Scalar::Saved(value)
            }
            Some(Opcode::Phi) if !is_recurrence => Scalar::Phi(value),
            Some(Opcode::Phi) if self.is_variable(value)? && self.is_current(value, &site) => {
                Scalar::Phi(value)
            }
            Some(Opcode::Phi | Opcode::Load) => Scalar::Saved(value),
            Some(Opcode::Call) if value.effects() != Effects::None => Scalar::Saved(value),
            Some(Opcode::ExtractElement)
                if self.availability.pieces.contains_key(&value.operands()[0]) =>
            {
                Scalar::Saved(value)
            }
            _ if !is_in_scope || (is_costly(value) && defined.loops.len() < site.loops.len()) => {
                Scalar::Saved(value)
            }
            _ => return self.compute(value, pending),
        };
        Ok(self.read_scalar(scalar, pending))
    }

    /// Reads the value from a cell that still holds it.
    fn reread(
        &mut self,
        value: Value,
        home: Block,
        is_in_scope: bool,
        pending: &mut Pending,
    ) -> Result<Option<usize>> {
        let (chain, sites) = (self.modeller.chain, self.sites);
        if let Some(arms) = self.forks.get(&value).cloned() {
            return if is_in_scope { self.reread_fork(home, &arms, pending) } else { Ok(None) };
        }
        if let Some(cell) = self.cells.get(&value).cloned() {
            let holder = Holder { site: sites.at(value), cell };
            if !is_in_scope || !self.availability.holds(&holder, &pending.site)? {
                return Ok(None);
            }
            let guard = self.runs(home, None, pending)?;
            let address = self.resolve(value.operands()[0], pending)?;
            pending.access(holder.cell);
            return Ok(Some(pending.push_if(guard, Term::Load { instruction: value, address })));
        }
        // The cell must have been filled whenever the value was computed, or else in any case.
        let mut sure = chain
            .dominators
            .above(pending.site.block)
            .filter(|block| self.modeller.is_exact(*block));
        let block = sure.next().filter(|_| self.has_run(home, pending)).unwrap_or(home);
        let site = Site { block, ..pending.site.clone() };
        let Some(cell) =
            self.availability.find(value, &site, &|instruction| sites.at(instruction))?
        else {
            return Ok(None);
        };
        self.read_cell(cell, home, pending).map(Some)
    }

    /// Reads a cell that is only known to be there if `home` has run.
    pub fn read_cell(
        &mut self,
        mut cell: Reference,
        home: Block,
        pending: &mut Pending,
    ) -> Result<usize> {
        let guard = self.runs(home, None, pending)?;
        if guard.is_some() {
            cell.reach = Reach::Maybe(self.narrowing(home, pending)?);
        }
        let access = pending.access(cell);
        Ok(pending.push_if(guard, Term::Read(access)))
    }

    /// What is sure to hold in those of the pending statement's instances for which `home` runs.
    pub fn narrowing(&self, home: Block, pending: &Pending) -> Result<Cond> {
        let is_narrower = !self.modeller.chain.dominators.dominates(home, pending.site.block);
        Ok(if is_narrower { Cond::from_set(self.modeller.domain(home))? } else { Cond::TRUE })
    }

    fn compute(&mut self, instruction: Value, pending: &mut Pending) -> Result<usize> {
        if matches!(instruction.opcode(), Some(Opcode::ExtractElement | Opcode::ExtractValue)) {
            return self.extract(instruction, pending);
        }
        let mut operands = Vec::new();
        for operand in instruction.operands() {
            check_type(instruction, operand)?;
            operands.push(self.resolve(operand, pending)?);
        }
        let guard = match instruction.block().filter(|_| !instruction.is_speculatable()) {
            Some(home) => self.runs(home, None, pending)?,
            None => None,
        };
        Ok(pending.push_if(guard, Term::Operation { instruction, operands }))
    }

    /// Whether a phi in a loop's header is neither a counter nor a reload, and so needs a scalar.
    fn is_variable(&mut self, phi: Value) -> Result<bool> {
        let sites = self.sites;
        let is_counter =
            phi.block().is_some_and(|block| self.modeller.evaluator.operand(phi, block).is_ok());
        Ok(!is_counter
            && self.availability.reload(phi, &|instruction| sites.at(instruction))?.is_none())
    }

    /// Whether the scalar of a phi in a loop's header has not moved on to the next iteration's value.
    fn is_current(&self, phi: Value, site: &Site) -> bool {
        let chain = self.modeller.chain;
        let Some((inner, ..)) = chain.recurrence(phi) else { return false };
        let latch = chain.entry_and_latch(inner).1;
        let defined = self.sites.at(phi);
        let has_ended = defined.shared_loops(site) < defined.loops.len();
        site.rank <= self.sites.next_written(phi)
            || (has_ended && chain.exits(inner).all(|(from, _)| from != latch))
    }

    /// A phi whose scalar has already been given `value` for the next iteration. If the loop ends at
    /// its latch, that is written in the last iteration too, so it also serves after the loop.
    fn carrier_of(&mut self, value: Value, home: Block, site: &Site) -> Result<Option<Value>> {
        let chain = self.modeller.chain;
        for &inner in chain.loops(home) {
            let latch = chain.entry_and_latch(inner).1;
            let is_in_latch = site.block == latch && site.loops.len() == chain.loops(latch).len();
            if !is_in_latch && chain.exits(inner).any(|(from, _)| from != latch) {
                continue;
            }
            for phi in
                inner.header().instructions().take_while(|phi| phi.opcode() == Some(Opcode::Phi))
            {
                let carries = chain
                    .recurrence(phi)
                    .is_some_and(|(_, _, next)| chain.underlying(next) == value);
                if carries && self.sites.next_written(phi) < site.rank && self.is_variable(phi)? {
                    return Ok(Some(phi));
                }
            }
        }
        Ok(None)
    }
}

pub(crate) fn check_type(user: Value, value: Value) -> Result<()> {
    if is_plain_type(value.ty()) {
        return Ok(());
    }
    refuse(user, format!("a value has the type `{}`", value.ty().name()))
}

/// Whether the operation is worth a scalar, to keep it out of an inner loop.
fn is_costly(instruction: Value) -> bool {
    use Opcode::*;
    match instruction.opcode() {
        Some(Call) => {
            !instruction.is_widenable()
                || !instruction
                    .callee()
                    .is_some_and(|name| CHEAP_INTRINSICS.iter().any(|cheap| name.contains(cheap)))
        }
        opcode => matches!(opcode, Some(FDiv | FRem | SDiv | UDiv | SRem | URem)),
    }
}

const CHEAP_INTRINSICS: [&str; 5] = ["fmuladd", "fma", "abs", "min", "max"];

/// The chain's values that something after it uses, in order.
fn escaping(chain: &Chain, wanted: &HashSet<Value>) -> Vec<Value> {
    let (last, exit) = chain.exit;
    let (mut after, mut pending) = (HashSet::from([exit]), vec![exit]);
    while let Some(block) = pending.pop() {
        pending.extend(
            block.successors().into_iter().filter(|next| !chain.has(*next) && after.insert(*next)),
        );
    }
    let is_later_use = |value: Value, user: Value| match user.opcode() {
        Some(Opcode::Phi) => user.incoming().into_iter().any(|(from, incoming)| {
            incoming == value
                && (after.contains(&from)
                    || (chain.ends.contains(&from) && user.block() == Some(exit)))
        }),
        _ => user.block().is_some_and(|block| after.contains(&block)),
    };
    let certain = chain.blocks.iter().filter(|block| chain.dominators.dominates(**block, last));
    let values = certain.flat_map(|block| block.instructions());
    values
        .filter(|value| {
            wanted.contains(value)
                || value.users().into_iter().any(|user| is_later_use(*value, user))
        })
        .collect()
}
