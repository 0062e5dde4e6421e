//! Makes one statement of each store, holding all the operations that lead to it.
//!
//! A value that cannot be computed or read again where it is used goes through a scalar, which gets
//! statements of its own.

use std::collections::{HashMap, HashSet};

use jscop_llvm::{Block, Effects, Opcode, Value};

use crate::arrays::Arrays;
use crate::availability::Availability;
use crate::domains::Modeller;
use crate::draft::{Draft, Reference, Site};
use crate::memory::is_plain_type;
use crate::sites::Sites;
use crate::{Body, Result, Term, refuse};

const MAX_STATEMENTS: usize = 150;
const MAX_TERMS: usize = 1000;

/// What a scalar holds.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Scalar {
    /// A phi's value, written on the edges that lead to it.
    Phi(Value),
    /// An instruction's value, written right after it.
    Saved(Value),
}

pub(crate) struct Statements<'a, 'b> {
    pub modeller: &'a mut Modeller<'b>,
    pub sites: &'a Sites<'b>,
    pub arrays: &'a mut Arrays,
    pub availability: Availability<'b>,
    pub drafts: Vec<Draft>,
    scalars: HashMap<Scalar, usize>,
    unwritten: Vec<Scalar>,
}

/// One statement's operations while they are collected.
struct Pending {
    site: Site,
    reads: Vec<Reference>,
    terms: Vec<Term>,
    known: HashMap<Value, usize>,
    visits: usize,
}

impl Pending {
    fn new(site: Site) -> Self {
        Self { site, reads: Vec::new(), terms: Vec::new(), known: HashMap::new(), visits: 0 }
    }

    fn push(&mut self, term: Term) -> usize {
        self.terms.iter().position(|known| *known == term).unwrap_or_else(|| {
            self.terms.push(term);
            self.terms.len() - 1
        })
    }

    fn read(&mut self, cell: Reference) -> usize {
        if !self.reads.contains(&cell) {
            self.reads.push(cell.clone());
        }
        self.push(Term::Read(
            self.reads.iter().position(|known| *known == cell).unwrap_or_default(),
        ))
    }

    fn finish(self, write: Reference, anchor: Value) -> Draft {
        Draft {
            site: self.site,
            reads: self.reads,
            write,
            body: Body { terms: self.terms, anchor, is_reduction: false },
        }
    }
}

impl<'a, 'b> Statements<'a, 'b> {
    pub fn new(
        modeller: &'a mut Modeller<'b>,
        sites: &'a Sites<'b>,
        arrays: &'a mut Arrays,
        availability: Availability<'b>,
    ) -> Self {
        Self {
            modeller,
            sites,
            arrays,
            availability,
            drafts: Vec::new(),
            scalars: HashMap::new(),
            unwritten: Vec::new(),
        }
    }

    /// Adds the statement that writes `value` to `cell` at `site`.
    pub fn assign(
        &mut self,
        cell: Reference,
        value: Value,
        site: Site,
        anchor: Value,
    ) -> Result<()> {
        let mut pending = Pending::new(site);
        self.resolve(value, &mut pending)?;
        self.add(pending.finish(cell, anchor))
    }

    pub fn add(&mut self, draft: Draft) -> Result<()> {
        if self.drafts.len() == MAX_STATEMENTS {
            return refuse(
                draft.body.anchor,
                format!("the nest has over {MAX_STATEMENTS} statements"),
            );
        }
        self.drafts.push(draft);
        Ok(())
    }

    /// Sees that a call runs, whether or not its result is used.
    pub fn keep(&mut self, call: Value) {
        self.scalar(Scalar::Saved(call));
    }

    /// Sees that the values which are used after the chain can be had there.
    pub fn escapes(
        &mut self,
        wanted: &HashSet<Value>,
    ) -> Result<Vec<(Value, Result<Body, usize>)>> {
        let mut escapes = Vec::new();
        for (order, value) in escaping(self.modeller.chain, wanted).into_iter().enumerate() {
            let mut pending = Pending::new(self.sites.end(order));
            self.resolve(value, &mut pending)?;
            if pending.reads.is_empty() {
                escapes.push((
                    value,
                    Ok(Body { terms: pending.terms, anchor: value, is_reduction: false }),
                ));
            } else {
                let array = self.arrays.add_scalar(value, true);
                self.add(pending.finish(Reference { array, subscripts: Vec::new() }, value))?;
                escapes.push((value, Err(array)));
            }
        }
        Ok(escapes)
    }

    /// Adds the writes of every scalar that a statement reads, and gives all statements in order.
    pub fn finish(mut self) -> Result<Vec<Draft>> {
        while let Some(scalar) = self.unwritten.pop() {
            let cell = Reference { array: self.scalars[&scalar], subscripts: Vec::new() };
            match scalar {
                Scalar::Phi(phi) => {
                    for (from, value) in self.modeller.chain.incoming(phi) {
                        let anchor = Some(value)
                            .filter(|value| self.modeller.chain.home(*value).is_some())
                            .unwrap_or(phi);
                        self.assign(
                            cell.clone(),
                            value,
                            self.sites.on_edge(self.modeller, from, phi),
                            anchor,
                        )?;
                    }
                }
                Scalar::Saved(value) => {
                    let mut pending = Pending::new(self.sites.after(value));
                    if matches!(value.opcode(), Some(Opcode::Load | Opcode::Phi)) {
                        self.resolve(value, &mut pending)?;
                    } else {
                        self.compute(value, &mut pending)?;
                    }
                    self.add(pending.finish(cell, value))?;
                }
            }
        }
        self.drafts.sort_by_key(|draft| draft.site.rank);
        Ok(self.drafts)
    }

    fn scalar(&mut self, scalar: Scalar) -> Reference {
        let array = *self.scalars.entry(scalar).or_insert_with(|| {
            let (Scalar::Phi(value) | Scalar::Saved(value)) = scalar;
            self.unwritten.push(scalar);
            self.arrays.add_scalar(value, false)
        });
        Reference { array, subscripts: Vec::new() }
    }

    /// The term that has `value` at the pending statement's site.
    fn resolve(&mut self, value: Value, pending: &mut Pending) -> Result<usize> {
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
        if pending.visits > MAX_TERMS {
            return refuse(value, format!("a statement has over {MAX_TERMS} operations"));
        }
        if !is_plain_type(value.ty()) {
            return refuse(value, format!("a value has the type `{}`", value.ty().name()));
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
        if let Some(cell) =
            self.availability.find(value, &site, &|instruction| sites.at(instruction))?
        {
            return Ok(pending.read(cell));
        }
        if let Some(phi) = self.carrier_of(value, home, &site)? {
            return Ok(pending.read(self.scalar(Scalar::Phi(phi))));
        }
        let choice = self.modeller.choices.iter().find(|choice| choice.join == home);
        let scalar = match value.opcode() {
            Some(Opcode::Phi) if let Some(choice) = choice => {
                if defined.loops == site.loops {
                    return self.choose(value, choice.blocks[0], pending);
                }
                Scalar::Saved(value)
            }
            Some(Opcode::Phi) if !is_recurrence => Scalar::Phi(value),
            Some(Opcode::Phi)
                if self.is_variable(value)? && site.rank <= sites.next_written(value) =>
            {
                Scalar::Phi(value)
            }
            Some(Opcode::Phi | Opcode::Load) => Scalar::Saved(value),
            Some(Opcode::Call) if value.effects() == Effects::SetsErrno => Scalar::Saved(value),
            _ if !is_in_scope || (is_costly(value) && defined.loops.len() < site.loops.len()) => {
                Scalar::Saved(value)
            }
            _ => return self.compute(value, pending),
        };
        Ok(pending.read(self.scalar(scalar)))
    }

    fn compute(&mut self, instruction: Value, pending: &mut Pending) -> Result<usize> {
        let mut operands = Vec::new();
        for operand in instruction.operands() {
            if !is_plain_type(operand.ty()) {
                return refuse(
                    instruction,
                    format!("a value has the type `{}`", operand.ty().name()),
                );
            }
            operands.push(self.resolve(operand, pending)?);
        }
        Ok(pending.push(Term::Operation { instruction, operands }))
    }

    /// The value that the phi at the end of a choice gets when control passes `block`.
    fn choose(&mut self, phi: Value, block: Block, pending: &mut Pending) -> Result<usize> {
        let mut sides = Vec::new();
        for side in block.successors() {
            let direct = phi.incoming().into_iter().find(|(from, _)| *from == block);
            sides.push(match direct.filter(|_| phi.block() == Some(side)) {
                Some((_, value)) => self.resolve(value, pending)?,
                None => self.choose(phi, side, pending)?,
            });
        }
        let Some(condition) = block.condition() else { return Ok(sides[0]) };
        let condition = self.resolve(condition, pending)?;
        Ok(pending.push(Term::Select([condition, sides[0], sides[1]])))
    }

    /// Whether a phi in a loop's header is neither a counter nor a reload, and so needs a scalar.
    fn is_variable(&mut self, phi: Value) -> Result<bool> {
        let sites = self.sites;
        let is_counter =
            phi.block().is_some_and(|block| self.modeller.evaluator.operand(phi, block).is_ok());
        Ok(!is_counter
            && self.availability.reload(phi, &|instruction| sites.at(instruction))?.is_none())
    }

    /// A phi whose scalar has already been given `value` for the next iteration. That is written in
    /// the last iteration too, so it also serves after the loop.
    fn carrier_of(&mut self, value: Value, home: Block, site: &Site) -> Result<Option<Value>> {
        let chain = self.modeller.chain;
        for inner in chain.loops(home) {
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
fn escaping(chain: &crate::chains::Chain, wanted: &HashSet<Value>) -> Vec<Value> {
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
                && (after.contains(&from) || (from == last && user.block() == Some(exit)))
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
