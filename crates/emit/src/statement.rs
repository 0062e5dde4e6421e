//! A statement's operations, for all lanes at once. Each is the original's own operation, so each
//! lane computes the same bits.

use jscop_detect::{Body, Term};
use jscop_expr::Expr;
use jscop_llvm::{Opcode, Predicate, Type, Value};

use crate::arithmetic::Arithmetic;

pub(crate) struct Computation<'a> {
    pub arithmetic: &'a Arithmetic<'a>,
    pub coordinates: &'a [Expr],
    /// The lanes that are instances, unless all are.
    pub mask: Option<Value>,
}

impl Computation<'_> {
    /// The value that the body writes; a scalar if it is the same in all lanes.
    pub fn run(&self, body: &Body, read: impl Fn(usize) -> Value) -> Value {
        let mut values: Vec<Value> = Vec::new();
        for (position, term) in body.terms.iter().enumerate() {
            values.push(match term {
                Term::Read(access) => read(*access),
                Term::Outside(value) => *value,
                Term::Counter { base, value, ty } => self.counter(*base, value, *ty),
                Term::Bytes { byte, ty } => self.repeated(*byte, *ty),
                Term::Select(operands) => {
                    let [condition, then, otherwise] = operands.map(|operand| values[operand]);
                    self.arithmetic.select(condition, then, otherwise)
                }
                Term::Operation { instruction, operands } => {
                    let keeps_flags = !(body.is_reduction
                        && position + 1 == body.terms.len()
                        && !instruction.ty().is_float());
                    self.operation(
                        *instruction,
                        operands.iter().map(|operand| values[*operand]).collect(),
                        keeps_flags,
                    )
                }
            });
        }
        values.pop().expect("a body has a term")
    }

    fn counter(&self, base: Option<Value>, value: &Expr, ty: Type) -> Value {
        let (builder, value) =
            (self.arithmetic.builder, self.arithmetic.value(&value.at(self.coordinates)));
        match base {
            Some(base) => builder.offset(builder.function().integer(8), base, value),
            None => builder.resize(
                value,
                ty.vector(if value.ty().is_vector() { self.arithmetic.lanes } else { 1 }),
            ),
        }
    }

    fn repeated(&self, byte: Value, ty: Type) -> Value {
        let (builder, function) = (self.arithmetic.builder, self.arithmetic.builder.function());
        let bytes = function.size_of(ty).unwrap_or(1) as u32;
        let bits =
            builder.cast(Opcode::BitCast, builder.splat(byte, bytes), function.integer(8 * bytes));
        builder.cast(if ty.is_pointer() { Opcode::IntToPtr } else { Opcode::BitCast }, bits, ty)
    }

    fn operation(&self, instruction: Value, mut operands: Vec<Value>, keeps_flags: bool) -> Value {
        use Opcode::*;
        let (builder, lanes) = (self.arithmetic.builder, self.arithmetic.lanes);
        let mut mask = self.mask.filter(|_| !instruction.is_speculatable());
        if let (Some(active), Some(SDiv | UDiv | SRem | URem)) = (mask, instruction.opcode()) {
            operands[1] = self.arithmetic.select(active, operands[1], instruction.ty().constant(1));
            mask = None;
        }
        let varies = |value: &Value| value.ty().is_vector();
        let stays_scalar = |position: &usize| instruction.operand_stays_scalar(*position);
        if mask.is_none() && !operands.iter().any(varies) {
            builder.like(instruction, &operands, 1, keeps_flags)
        } else if mask.is_none()
            && instruction.is_widenable()
            && !(0..operands.len()).filter(stays_scalar).any(|position| varies(&operands[position]))
        {
            for position in (0..operands.len()).filter(|position| !stays_scalar(position)) {
                operands[position] = builder.splat(operands[position], lanes);
            }
            builder.like(instruction, &operands, lanes, keeps_flags)
        } else {
            self.lane_by_lane(instruction, &operands, mask, keeps_flags)
        }
    }

    /// A loop that does the scalar operation for each lane in the mask.
    fn lane_by_lane(
        &self,
        instruction: Value,
        operands: &[Value],
        mask: Option<Value>,
        keeps_flags: bool,
    ) -> Value {
        let (builder, lanes) = (self.arithmetic.builder, self.arithmetic.lanes);
        let int = builder.function().integer(32);
        let before = builder.block();
        let [test, active, next, after] =
            [c"jscop.lane", c"jscop.active", c"jscop.next", c"jscop.lanes"]
                .map(|name| builder.new_block(name));
        builder.jump(test);
        builder.move_to(test);
        let (lane, so_far) = (
            builder.phi(int.zero(), before),
            builder.phi(instruction.ty().vector(lanes).zero(), before),
        );
        let of_lane = |value: Value| {
            if value.ty().is_vector() { builder.extract(value, lane) } else { value }
        };
        builder.branch(
            mask.map_or(builder.function().integer(1).constant(1), of_lane),
            active,
            next,
        );

        builder.move_to(active);
        let result = builder.like(
            instruction,
            &operands.iter().copied().map(of_lane).collect::<Vec<_>>(),
            1,
            keeps_flags,
        );
        let with_lane = if lanes == 1 { result } else { builder.insert(so_far, result, lane) };
        builder.jump(next);

        builder.move_to(next);
        let results = builder.phi(so_far, test);
        results.add_incoming(with_lane, active);
        let following = builder.exact_add(lane, int.constant(1));
        lane.add_incoming(following, next);
        so_far.add_incoming(results, next);
        builder.branch(
            builder.compare(Predicate::SLT, following, int.constant(lanes.into())),
            test,
            after,
        );
        builder.block().set_loop_properties(&crate::annotate::finished(builder.function()));
        builder.move_to(after);
        results
    }
}
