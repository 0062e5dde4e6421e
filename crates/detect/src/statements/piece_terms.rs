//! The terms for values that are loaded or stored in pieces, and for the parts of a call's result.

use jscop_llvm::{Effects, Opcode, Type, Value};

use crate::ir::calls;
use crate::statements::availability::CellAt;
use crate::statements::body_builder::BodyBuilder;
use crate::statements::translator::{Translator, check_type};
use crate::types::body::Term;
use crate::types::refusal::{Result, refuse};

impl Translator<'_, '_> {
    /// Adds the statement for the piece of a store that begins at its byte `start`.
    pub fn assign_piece(
        &mut self,
        CellAt { point, cell }: CellAt,
        store: Value,
        start: i128,
    ) -> Result<()> {
        let mut builder = self.begin(point);
        let predicate = self.runs(builder.point.block, None, &mut builder)?;
        let element = self.arrays.variables[cell.array].element;
        let value = self.piece(store.operands()[0], start, element, &mut builder)?;
        let value = value.map_or_else(|| refuse_vector(store, store.operands()[0]), Ok)?;
        let cell = if predicate.is_some() { cell.maybe() } else { cell };
        self.push(builder.assign(cell, value, predicate, store))
    }

    /// A value that was loaded in pieces, or a lane of a vector, if its cells still hold it.
    pub fn assemble(&mut self, value: Value, builder: &mut BodyBuilder) -> Result<Option<usize>> {
        if value.opcode() != Some(Opcode::ExtractElement) {
            return self.read_pieces(value, 0, value.ty(), builder);
        }
        let (vector, lane) = (value.operands()[0], value.operands()[1].as_integer());
        let lane = lane.filter(|lane| (0..vector.ty().lanes().1.into()).contains(lane));
        let start = lane.map(|lane| lane * self.bytes(value.ty()));
        start.map_or(Ok(None), |start| self.piece(vector, start, value.ty(), builder))
    }

    /// The term for an instruction that takes a part out of a vector or a struct.
    pub fn extract(&mut self, part: Value, builder: &mut BodyBuilder) -> Result<usize> {
        let whole = self.modeller.region.underlying(part.operands()[0]);
        let is_computed =
            whole.opcode() == Some(Opcode::Call) && calls::effects(whole) == Effects::None;
        let is_fixed = part.operands()[1..].iter().all(|lane| lane.is_constant());
        let Some(home) = self.modeller.region.home(whole).filter(|_| is_computed && is_fixed)
        else {
            return self.assemble(part, builder)?.map_or_else(|| refuse_vector(part, whole), Ok);
        };
        let mut operands = Vec::new();
        for operand in whole.operands() {
            check_type(whole, operand)?;
            operands.push(self.resolve(operand, builder)?);
        }
        let predicate = self.runs(home, None, builder)?;
        Ok(builder.push_if(predicate, Term::Part { call: whole, operands, part }))
    }

    fn bytes(&self, ty: Type) -> i128 {
        self.modeller.region.graph.function.bytes_of(ty).into()
    }

    /// The bytes of `value` from `start` on, as a `ty`.
    fn piece(
        &mut self,
        value: Value,
        start: i128,
        ty: Type,
        builder: &mut BodyBuilder,
    ) -> Result<Option<usize>> {
        let value = self.modeller.region.underlying(value);
        if let Some(term) = self.read_pieces(value, start, ty, builder)? {
            return Ok(Some(term));
        }
        if !value.ty().is_vector() {
            let whole = self.resolve(value, builder)?;
            let part = Term::Reinterpret { pieces: vec![whole], start, ty };
            return Ok(Some(if value.ty() == ty { whole } else { builder.push(part) }));
        }
        let bytes = self.bytes(value.ty().lanes().0);
        let (lane, within) = (start / bytes, start % bytes);
        let (source, start) = match (value.opcode(), &value.operands()[..]) {
            (Some(Opcode::InsertElement), &[rest, new, position]) => match position.as_integer() {
                Some(position) if position == lane => (Some(new), within),
                position => (position.map(|_| rest), start),
            },
            _ => (value.lane(lane as u32), within),
        };
        let source = source.filter(|_| within + self.bytes(ty) <= bytes);
        source.map_or(Ok(None), |source| self.piece(source, start, ty, builder))
    }

    /// The same for a load that was split, if its cells still hold those bytes.
    fn read_pieces(
        &mut self,
        load: Value,
        start: i128,
        ty: Type,
        builder: &mut BodyBuilder,
    ) -> Result<Option<usize>> {
        let Some(held_in) = self.availability.pieces.get(&load).cloned() else { return Ok(None) };
        let element = self.arrays.variables[held_in[0].cell.array].element;
        let (step, end) = (self.bytes(element), start + self.bytes(ty));
        let own = (0..)
            .zip(held_in)
            .filter(|(number, _)| start < (number + 1) * step && number * step < end);
        let own: Vec<_> = own.map(|(_, held)| held).collect();
        for held in &own {
            let is_in_scope = held.point.shared_loops(&builder.point) == held.point.loops.len();
            if !is_in_scope || !self.availability.holds(held, &builder.point)? {
                return Ok(None);
            }
        }
        let pieces = own
            .into_iter()
            .map(|CellAt { point, cell }| self.read_cell(cell, point.block, builder));
        Ok(Some(match pieces.collect::<Result<Vec<_>>>()? {
            only if element == ty => only[0],
            pieces => builder.push(Term::Reinterpret { pieces, start: start % step, ty }),
        }))
    }
}

fn refuse_vector<T>(at: Value, value: Value) -> Result<T> {
    refuse(at, format!("a value has the type `{}`", value.ty().name()))
}
