//! Makes one statement of each store, holding all the operations that lead to it.
//!
//! A value that cannot be computed or read again where it is used goes through a scalar, which gets
//! statements of its own.

mod escapes;
mod resolving;

use std::collections::HashMap;

use jscop_llvm::{Block, Opcode, Type, Value};

use crate::arrays::Arrays;
use crate::availability::{Availability, Holder};
use crate::domains::Modeller;
use crate::draft::{Draft, Reference, Site};
use crate::forks::Arm;
use crate::memory::is_plain_type;
use crate::pending::Pending;
use crate::sites::Sites;
use crate::{Harmless, Result, Term, harmless, refuse};

const MAX_STATEMENTS: usize = 150;
pub(crate) const MAX_TERMS: usize = 1000;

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

    /// The write needs no guard: where its block does not run, nothing uses the scalar. But
    /// floating-point operations must be known to be idle there, so their result is chosen.
    fn write_scalar(
        &mut self,
        scalar: Scalar,
        mut term: usize,
        mut pending: Pending,
        anchor: Value,
    ) -> Result<()> {
        let may_raise = |term: &Term| matches!(term, Term::Operation { instruction, .. } if harmless(*instruction) != Harmless::Always);
        if pending.terms.iter().any(may_raise)
            && let Some(runs) = self.runs(pending.site.block, None, &mut pending)?
        {
            let unused = pending.push(Term::Outside(self.types(scalar).1.zero()));
            term = pending.push(Term::Select([runs, term, unused]));
        }
        let (cell, term) = (self.scalar(scalar), self.widened(scalar, term, &mut pending));
        self.push(pending.assign(cell, term, None, anchor))
    }
}

pub(crate) fn check_type(user: Value, value: Value) -> Result<()> {
    if is_plain_type(value.ty()) {
        return Ok(());
    }
    refuse(user, format!("a value has the type `{}`", value.ty().name()))
}
