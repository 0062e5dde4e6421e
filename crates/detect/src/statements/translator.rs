//! Makes one statement of each store, holding all the operations that lead to it.
//!
//! A value that cannot be computed or read again where it is used goes through a scalar, which gets
//! statements of its own.

use std::collections::HashMap;

use jscop_llvm::{Block, Opcode, Type, Value};

use crate::domains::modeller::Modeller;
use crate::idioms::chosen_addresses::Arm;
use crate::ir::floats::{Harmless, harmless};
use crate::ir::instructions::is_plain_type;
use crate::memory::arrays::Arrays;
use crate::statements::availability::{Availability, CellAt};
use crate::statements::body_builder::BodyBuilder;
use crate::statements::points::ProgramPoints;
use crate::types::body::Term;
use crate::types::cells::{ProgramPoint, Reference};
use crate::types::refusal::{Result, refuse};
use crate::types::statement::Statement;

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

pub(crate) struct Translator<'a, 'b> {
    pub modeller: &'a mut Modeller<'b>,
    pub points: &'a ProgramPoints<'b>,
    pub arrays: &'a mut Arrays,
    pub availability: Availability<'b>,
    pub statements: Vec<Statement>,
    /// Of each load and store that is scattered, or in an opaque loop.
    pub cells: HashMap<Value, Reference>,
    /// The cells of each load whose address is a choice.
    pub chosen: HashMap<Value, Vec<(Arm, CellAt)>>,
    scalars: HashMap<Scalar, usize>,
    unwritten: Vec<Scalar>,
    pub(super) visits: usize,
}

impl<'a, 'b> Translator<'a, 'b> {
    pub fn new(
        modeller: &'a mut Modeller<'b>,
        points: &'a ProgramPoints<'b>,
        arrays: &'a mut Arrays,
        mut availability: Availability<'b>,
        mut cells: HashMap<Value, Reference>,
    ) -> Self {
        // No cell that an opaque loop uses is known to keep its value until that loop ends.
        let region = modeller.region;
        for (value, held_in) in &mut availability.held_in {
            for held in
                held_in.extract_if(.., |held| region.opaque_loop(held.point.block).is_some())
            {
                let is_load =
                    region.home(*value).is_some() && held.point.rank == points.at(*value).rank;
                cells.extend(is_load.then_some((*value, held.cell)));
            }
        }
        let (statements, chosen, scalars, unwritten) = Default::default();
        Self {
            modeller,
            points,
            arrays,
            availability,
            statements,
            cells,
            chosen,
            scalars,
            unwritten,
            visits: 0,
        }
    }

    pub fn begin(&self, point: ProgramPoint) -> BodyBuilder {
        BodyBuilder::new(self.modeller.region.graph.function, point)
    }

    /// Adds the statement for a store, at `point`, of `value` to `cell`.
    pub fn assign(
        &mut self,
        cell: Reference,
        value: Value,
        point: ProgramPoint,
        store: Value,
    ) -> Result<()> {
        if self.modeller.region.opaque_loop(point.block).is_some() {
            self.cells.insert(store, cell);
            return Ok(());
        }
        let mut builder = self.begin(point);
        let predicate = self.runs(builder.point.block, None, &mut builder)?;
        let value = self.resolve(value, &mut builder)?;
        if cell.is_scattered() {
            let address = self.resolve(store.operands()[1], &mut builder)?;
            builder.push_if(predicate, Term::Store { instruction: store, address, value });
            return self.push(builder.finish(Vec::new(), cell, store));
        }
        let cell = if predicate.is_some() { cell.maybe() } else { cell };
        self.push(builder.assign(cell, value, predicate, store))
    }

    /// Adds a statement that was made without regard to the branches on data around it.
    pub fn add(&mut self, statement: Statement) -> Result<()> {
        let Statement { point, reads, write, body, .. } = &statement;
        if self.modeller.is_exact(point.block) {
            return self.push(statement);
        }
        let (None, [term @ (Term::Read(_) | Term::Bytes { .. })]) =
            (self.modeller.region.opaque_loop(point.block), &body.terms[..])
        else {
            let name = body.anchor.callee().unwrap_or(body.anchor.opcode_name());
            let name = name.trim_start_matches("llvm.");
            return refuse(body.anchor, format!("whether `{name}` runs depends on data"));
        };
        let mut builder = self.begin(point.clone());
        builder.reads = reads.iter().map(Reference::maybe).collect();
        let predicate = self.runs(point.block, None, &mut builder)?;
        let value = builder.push_if(predicate, term.clone());
        self.push(builder.assign(write.maybe(), value, predicate, body.anchor))
    }

    pub fn push(&mut self, statement: Statement) -> Result<()> {
        if self.statements.len() == MAX_STATEMENTS {
            return refuse(
                statement.body.anchor,
                format!("the nest has over {MAX_STATEMENTS} statements; split it"),
            );
        }
        self.statements.push(statement);
        Ok(())
    }

    /// Sees that a call runs, whether or not its result is used.
    pub fn keep(&mut self, call: Value) {
        if call.block().and_then(|block| self.modeller.region.opaque_loop(block)).is_none() {
            self.scalar(Scalar::Saved(call));
        }
    }

    /// Adds the opaque loops and the writes of every scalar that a statement reads, and gives all
    /// statements in order.
    pub fn finish(mut self) -> Result<Vec<Statement>> {
        self.modeller.region.opaque_loops().try_for_each(|opaque| self.add_opaque(opaque))?;
        while let Some(scalar) = self.unwritten.pop() {
            match scalar {
                Scalar::Phi(phi) => {
                    for (from, value) in self.modeller.region.incoming(phi) {
                        let anchor = Some(value)
                            .filter(|value| self.modeller.region.home(*value).is_some())
                            .unwrap_or(phi);
                        let mut builder = self.begin(self.points.on_edge(self.modeller, from, phi));
                        let term = self.resolve(value, &mut builder)?;
                        self.write_scalar(scalar, term, builder, anchor)?;
                    }
                }
                Scalar::Saved(value) => {
                    let mut builder = self.begin(self.points.after(value));
                    let term = if matches!(value.opcode(), Some(Opcode::Load | Opcode::Phi)) {
                        self.resolve(value, &mut builder)?
                    } else {
                        self.compute(value, &mut builder)?
                    };
                    self.write_scalar(scalar, term, builder, value)?;
                }
                Scalar::Output(value) => {
                    let array = self.scalars[&scalar];
                    if !self
                        .statements
                        .iter()
                        .flat_map(Statement::writes)
                        .any(|cell| cell.array == array)
                    {
                        return refuse(
                            value,
                            "a value of a loop that follows its data is needed later",
                        );
                    }
                }
                Scalar::Exit(..) => {}
            }
        }
        self.statements.sort_by_key(|statement| statement.point.rank);
        Ok(self.statements)
    }

    /// The scalar's value and its type; then the type of its storage, which has whole bytes.
    fn types(&self, scalar: Scalar) -> (Value, Type, Type) {
        let function = self.modeller.region.graph.function;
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

    pub fn read_scalar(&mut self, scalar: Scalar, builder: &mut BodyBuilder) -> usize {
        let (access, (_, ty, stored)) = (builder.access(self.scalar(scalar)), self.types(scalar));
        let term = builder.push(Term::Read(access));
        if ty == stored { term } else { builder.push(Term::Resize(term, ty)) }
    }

    pub fn widened(&self, scalar: Scalar, term: usize, builder: &mut BodyBuilder) -> usize {
        let (_, ty, stored) = self.types(scalar);
        if ty == stored { term } else { builder.push(Term::Resize(term, stored)) }
    }

    /// The write needs no predicate: where its block does not run, nothing uses the scalar. But
    /// floating-point operations must be known to be idle there, so their result is chosen.
    fn write_scalar(
        &mut self,
        scalar: Scalar,
        mut term: usize,
        mut builder: BodyBuilder,
        anchor: Value,
    ) -> Result<()> {
        let may_raise = |term: &Term| matches!(term, Term::Operation { instruction, .. } if harmless(*instruction) != Harmless::Always);
        if builder.terms.iter().any(may_raise)
            && let Some(runs) = self.runs(builder.point.block, None, &mut builder)?
        {
            let unused = builder.push(Term::Outside(self.types(scalar).1.zero()));
            term = builder.push(Term::Select([runs, term, unused]));
        }
        let (cell, term) = (self.scalar(scalar), self.widened(scalar, term, &mut builder));
        self.push(builder.assign(cell, term, None, anchor))
    }
}

pub(crate) fn check_type(user: Value, value: Value) -> Result<()> {
    if is_plain_type(value.ty()) {
        return Ok(());
    }
    refuse(user, format!("a value has the type `{}`", value.ty().name()))
}
