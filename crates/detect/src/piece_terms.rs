//! The terms for values that are loaded or stored in pieces, and for the parts of a call's result.

use jscop_llvm::{Effects, Opcode, Type, Value};

use crate::availability::Holder;
use crate::pending::Pending;
use crate::statements::{Statements, check_type};
use crate::{Result, Term, calls, refuse};

impl Statements<'_, '_> {
    /// Adds the statement for the piece of a store that begins at its byte `start`.
    pub fn assign_piece(
        &mut self,
        Holder { site, cell }: Holder,
        store: Value,
        start: i128,
    ) -> Result<()> {
        let mut pending = self.begin(site);
        let guard = self.runs(pending.site.block, None, &mut pending)?;
        let element = self.arrays.variables[cell.array].element;
        let value = self.piece(store.operands()[0], start, element, &mut pending)?;
        let value = value.map_or_else(|| refuse_vector(store, store.operands()[0]), Ok)?;
        let cell = if guard.is_some() { cell.maybe() } else { cell };
        self.push(pending.assign(cell, value, guard, store))
    }

    /// A value that was loaded in pieces, or a lane of a vector, if its cells still hold it.
    pub fn assemble(&mut self, value: Value, pending: &mut Pending) -> Result<Option<usize>> {
        if value.opcode() != Some(Opcode::ExtractElement) {
            return self.read_pieces(value, 0, value.ty(), pending);
        }
        let (vector, lane) = (value.operands()[0], value.operands()[1].as_integer());
        let lane = lane.filter(|lane| (0..vector.ty().lanes().1.into()).contains(lane));
        let start = lane.map(|lane| lane * self.bytes(value.ty()));
        start.map_or(Ok(None), |start| self.piece(vector, start, value.ty(), pending))
    }

    /// The term for an instruction that takes a part out of a vector or a struct.
    pub fn extract(&mut self, part: Value, pending: &mut Pending) -> Result<usize> {
        let whole = self.modeller.chain.underlying(part.operands()[0]);
        let is_computed =
            whole.opcode() == Some(Opcode::Call) && calls::effects(whole) == Effects::None;
        let is_fixed = part.operands()[1..].iter().all(|lane| lane.is_constant());
        let Some(home) = self.modeller.chain.home(whole).filter(|_| is_computed && is_fixed) else {
            return self.assemble(part, pending)?.map_or_else(|| refuse_vector(part, whole), Ok);
        };
        let mut operands = Vec::new();
        for operand in whole.operands() {
            check_type(whole, operand)?;
            operands.push(self.resolve(operand, pending)?);
        }
        let guard = self.runs(home, None, pending)?;
        Ok(pending.push_if(guard, Term::Part { call: whole, operands, part }))
    }

    fn bytes(&self, ty: Type) -> i128 {
        self.modeller.chain.graph.function.bytes_of(ty).into()
    }

    /// The bytes of `value` from `start` on, as a `ty`.
    fn piece(
        &mut self,
        value: Value,
        start: i128,
        ty: Type,
        pending: &mut Pending,
    ) -> Result<Option<usize>> {
        let value = self.modeller.chain.underlying(value);
        if let Some(term) = self.read_pieces(value, start, ty, pending)? {
            return Ok(Some(term));
        }
        if !value.ty().is_vector() {
            let whole = self.resolve(value, pending)?;
            let part = Term::Reinterpret { pieces: vec![whole], start, ty };
            return Ok(Some(if value.ty() == ty { whole } else { pending.push(part) }));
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
        source.map_or(Ok(None), |source| self.piece(source, start, ty, pending))
    }

    /// The same for a load that was split, if its cells still hold those bytes.
    fn read_pieces(
        &mut self,
        load: Value,
        start: i128,
        ty: Type,
        pending: &mut Pending,
    ) -> Result<Option<usize>> {
        let Some(holders) = self.availability.pieces.get(&load).cloned() else { return Ok(None) };
        let element = self.arrays.variables[holders[0].cell.array].element;
        let (step, end) = (self.bytes(element), start + self.bytes(ty));
        let own = (0..)
            .zip(holders)
            .filter(|(number, _)| start < (number + 1) * step && number * step < end);
        let own: Vec<_> = own.map(|(_, holder)| holder).collect();
        for holder in &own {
            let is_in_scope = holder.site.shared_loops(&pending.site) == holder.site.loops.len();
            if !is_in_scope || !self.availability.holds(holder, &pending.site)? {
                return Ok(None);
            }
        }
        let pieces =
            own.into_iter().map(|Holder { site, cell }| self.read_cell(cell, site.block, pending));
        Ok(Some(match pieces.collect::<Result<Vec<_>>>()? {
            only if element == ty => only[0],
            pieces => pending.push(Term::Reinterpret { pieces, start: start % step, ty }),
        }))
    }
}

fn refuse_vector<T>(at: Value, value: Value) -> Result<T> {
    refuse(at, format!("a value has the type `{}`", value.ty().name()))
}
