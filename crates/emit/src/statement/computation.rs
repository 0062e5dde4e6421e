//! A statement's operations, for all lanes at once. Each is the original's own operation, so each
//! lane computes the same bits.

use jscop_detect::{Body, Term, conditions_first, effects, implied, is_square_root};
use jscop_expr::{Cond, Expr};
use jscop_llvm::{Block, Effects, Opcode, Predicate, Type, Value};

use crate::ir::arithmetic::Arithmetic;
use crate::ir::flow::Flow;
use crate::ir::reinterpret::reinterpret;
use crate::ir::rounding::like;
use crate::memory::log::Owner;
use crate::memory::places::Places;
use crate::statement::idle::IdleLanes;
use crate::statement::inner_loop::OpenLoop;
use crate::statement::last_error::LastError;
use crate::statement::skipping::{Skip, Stretch};
use crate::target::errno::Errno;

/// Signalling and quiet ones, among the classes of `llvm.is.fpclass`.
const NANS: i128 = 0b11;

pub(crate) struct Computation<'a> {
    pub arithmetic: &'a Arithmetic<'a>,
    pub coordinates: &'a [Expr],
    /// Holds for the lanes that are instances.
    pub guard: &'a Cond,
    /// Those lanes, unless that is all.
    pub mask: Option<Value>,
    pub cells: Option<&'a Places<'a>>,
    /// Added to each counter. See `anchor`.
    pub anchor: Option<Value>,
    /// With the statement's number, if the order of the calls decides `errno`.
    pub last_error: Option<(LastError<'a>, usize)>,
}

impl<'a> Computation<'a> {
    /// For a body that is no statement's.
    pub fn without_cells(arithmetic: &'a Arithmetic<'a>, coordinates: &'a [Expr]) -> Self {
        const ALL: &Cond = &Cond::TRUE;
        Self {
            arithmetic,
            coordinates,
            guard: ALL,
            mask: None,
            cells: None,
            anchor: None,
            last_error: None,
        }
    }

    /// The value of the body's last term; a scalar if it is the same in all lanes.
    pub fn run(&self, body: &Body) -> Value {
        let body = &conditions_first(body);
        let (mut values, mut loops, mut results) = (Vec::new(), Vec::<OpenLoop>::new(), Vec::new());
        let places = self.cells.map_or(&[][..], |cells| cells.places);
        let mut idle = IdleLanes::new(self.arithmetic, body, self.guard, places);
        let (mut skipped, mut skip) = (None, None);
        for (position, term) in body.terms.iter().enumerate() {
            if skip.is_none()
                && skipped.is_none()
                && loops.is_empty()
                && let Some(stretch) = Stretch::at(position, &body.terms, &idle.demands, places)
                && let Some(lanes) = idle.lanes_with(&stretch.outcomes, &values)
            {
                self.read_ahead(&body.terms[stretch.terms.clone()]);
                skip = Some(Skip::unless_any(self.arithmetic, stretch, lanes));
            }
            let guard = if let Term::If { guard, .. } = term { Some(values[*guard]) } else { None };
            let active = loops.last().and_then(|open| open.active);
            // Only what has an effect asks for its mask.
            let mask = || self.arithmetic.both(self.arithmetic.both(self.mask, active), guard);
            let each = |terms: &[usize]| terms.iter().map(|term| values[*term]).collect::<Vec<_>>();
            let value = match term.bare() {
                Term::Enter(starts) => {
                    loops.push(OpenLoop::enter(self.arithmetic, &each(starts), mask()));
                    self.arithmetic.integer.zero()
                }
                Term::Carried(variable) => loops.last().expect("a loop is open").carried[*variable],
                Term::Repeat { again, nexts, results: wanted } => {
                    let open = loops.pop().expect("a loop is open");
                    results =
                        open.close(self.arithmetic, values[*again], &each(nexts), &each(wanted));
                    self.arithmetic.integer.zero()
                }
                Term::Result(result) => results[*result],
                Term::Read(access) if active.or(guard).is_none() => {
                    self.cells().read(*access, None)
                }
                Term::Write { access, value } if active.or(guard).is_none() => {
                    self.cells().write(*access, idle.written(*access, *value, &values), None);
                    values[*value]
                }
                Term::Operation { instruction, operands } => {
                    let keeps_flags = !(body.is_reduction && may_be_regrouped(body, position));
                    let mask = if instruction.is_speculatable() { None } else { mask() };
                    // What runs lane by lane skips the idle ones.
                    let operands = if instruction.is_speculatable() || is_square_root(*instruction)
                    {
                        idle.operands(*instruction, operands, &values, active)
                    } else {
                        each(operands)
                    };
                    self.operation(*instruction, operands, mask, keeps_flags)
                }
                other => self.plain(other, &values, mask),
            };
            values.push(value);
            if let Some(done) = skip.take_if(|open| open.terms.end == position + 1) {
                done.close(self.arithmetic, &body.terms, &mut values);
            }
            // A single instance jumps over a statement that it does not run, as the original did.
            if self.arithmetic.lanes == 1 && skip.is_none() && body.guard() == Some(position) {
                self.read_ahead(&body.terms[position..]);
                skipped = Some(self.skip_unless(values[position]));
                for (term, holds) in implied(&body.terms, position) {
                    values[term] = value.ty().constant(holds.into());
                }
                values[position] = value.ty().constant(1);
            }
        }
        if let Some(after) = skipped {
            self.arithmetic.builder.jump(after);
            self.arithmetic.builder.move_to(after);
        }
        let last = values.len() - 1;
        if let Some(cells) = self.cells.filter(|_| !body.terms.iter().any(Term::writes)) {
            let access = places.len() - 1;
            cells.write(access, idle.written(access, last, &values), None);
        }
        values[last]
    }

    /// A tile loads each cell once for all its statements, so that must not happen under a branch
    /// of one of them. The reads that have no guard are sure to be made anyway.
    fn read_ahead(&self, terms: &[Term]) {
        for term in terms.iter().filter(|_| self.cells.is_some_and(|cells| cells.tile.is_some())) {
            if let Term::Read(access) = term {
                self.cells().read(*access, None);
            }
        }
    }

    /// Gives the block where control goes on if the guard fails.
    fn skip_unless(&self, guard: Value) -> Block {
        let builder = self.arithmetic.builder;
        let [then, after] = [c"jscop.then", c"jscop.endif"].map(|name| builder.new_block(name));
        builder.branch(self.arithmetic.both(self.mask, Some(guard)).unwrap_or(guard), then, after);
        builder.move_to(then);
        after
    }

    fn cells(&self) -> &Places<'_> {
        self.cells.expect("a body outside the loops has no accesses")
    }

    fn plain(&self, term: &Term, values: &[Value], mask: impl Fn() -> Option<Value>) -> Value {
        let arithmetic = self.arithmetic;
        match *term {
            Term::Read(access) => self.cells().read(access, mask()),
            Term::Write { access, value } => {
                self.cells().write(access, values[value], mask());
                values[value]
            }
            Term::Load { instruction, address } => {
                self.gather(instruction, values[address], mask())
            }
            Term::Store { instruction, address, value } => {
                self.scatter(instruction, values[address], values[value], mask());
                values[value]
            }
            Term::Outside(value) => value,
            Term::Counter { base, ref value, ty } => self.counter(base, value, ty),
            Term::Bytes { byte, ty } => self.repeated(byte, ty),
            Term::Select([condition, then, otherwise]) => {
                arithmetic.select(values[condition], values[then], values[otherwise])
            }
            Term::Equal([a, b]) => arithmetic.compare(Predicate::EQ, values[a], values[b]),
            Term::Part { call, ref operands, part } => {
                let operands: Vec<_> = operands.iter().map(|operand| values[*operand]).collect();
                self.part(call, &operands, part, mask())
            }
            Term::Reinterpret { ref pieces, start, ty } => reinterpret(
                arithmetic,
                pieces.iter().map(|piece| values[*piece]).collect(),
                start,
                ty,
            ),
            Term::Resize(operand, ty) => self.resize(values[operand], ty),
            _ => unreachable!("`run` has the other terms"),
        }
    }

    fn resize(&self, value: Value, ty: Type) -> Value {
        let lanes = if value.ty().is_vector() { self.arithmetic.lanes } else { 1 };
        self.arithmetic.builder.resize(value, ty.vector(lanes))
    }

    /// Outside the mask, a scalar load goes to a spare slot.
    fn or_spare(&self, access: Value, address: Value, mask: Option<Value>) -> Value {
        let builder = self.arithmetic.builder;
        mask.map_or(address, |mask| {
            let spare =
                builder.stack_slot(builder.function().integer(64), access.alignment().max(8));
            builder.select(mask, address, spare)
        })
    }

    fn gather(&self, load: Value, address: Value, mask: Option<Value>) -> Value {
        let (builder, lanes) = (self.arithmetic.builder, self.arithmetic.lanes);
        if !mask.iter().chain([&address]).any(|value| value.ty().is_vector()) {
            return builder.load(
                load.ty(),
                self.or_spare(load, address, mask),
                load.alignment(),
                None,
            );
        }
        let (addresses, mask) = (builder.splat(address, lanes), self.arithmetic.lane_mask(mask));
        builder.load(load.ty().vector(lanes), addresses, load.alignment(), Some(mask))
    }

    fn scatter(&self, store: Value, address: Value, value: Value, mask: Option<Value>) {
        let (builder, lanes) = (self.arithmetic.builder, self.arithmetic.lanes);
        let operands = [value, address].map(|each| builder.splat(each, lanes));
        let mask = if lanes == 1 { mask } else { Some(self.arithmetic.lane_mask(mask)) };
        let owner = Some(Owner::AnyArray);
        self.cells().storage.store(builder, owner, operands, store.alignment(), mask);
    }

    fn counter(&self, base: Option<Value>, value: &Expr, ty: Type) -> Value {
        let (builder, value) =
            (self.arithmetic.builder, self.arithmetic.value(&value.at(self.coordinates)));
        match base {
            Some(base) => builder.offset(builder.function().integer(8), base, value),
            None => {
                let add = |zero| {
                    builder.binary(Opcode::Add, value, builder.splat(zero, value.ty().lanes().1))
                };
                self.resize(self.anchor.map_or(value, add), ty)
            }
        }
    }

    fn repeated(&self, byte: Value, ty: Type) -> Value {
        let (builder, function) = (self.arithmetic.builder, self.arithmetic.builder.function());
        let bytes = function.bytes_of(ty);
        let bits =
            builder.cast(Opcode::BitCast, builder.splat(byte, bytes), function.integer(8 * bytes));
        builder.cast(if ty.is_pointer() { Opcode::IntToPtr } else { Opcode::BitCast }, bits, ty)
    }

    fn operation(
        &self,
        instruction: Value,
        mut operands: Vec<Value>,
        mut mask: Option<Value>,
        keeps_flags: bool,
    ) -> Value {
        use Opcode::*;
        let (builder, lanes) = (self.arithmetic.builder, self.arithmetic.lanes);
        if let (Some(active), Some(SDiv | UDiv | SRem | URem)) = (mask, instruction.opcode()) {
            operands[1] = self.arithmetic.select(active, operands[1], instruction.ty().constant(1));
            mask = None;
        }
        let varies = |value: &Value| value.ty().is_vector();
        let stays_scalar = |position: &usize| instruction.operand_stays_scalar(*position);
        if is_square_root(instruction) {
            self.square_root(instruction, operands[0], mask)
        } else if instruction.opcode() == Some(Call) && instruction.effects() != Effects::None {
            self.call_with_effects(instruction, &operands, mask)
        } else if mask.is_none() && !operands.iter().any(varies) {
            like(builder, instruction, &operands, 1, keeps_flags)
        } else if mask.is_none()
            && instruction.is_widenable()
            && !(0..operands.len()).filter(stays_scalar).any(|position| varies(&operands[position]))
        {
            for position in (0..operands.len()).filter(|position| !stays_scalar(position)) {
                operands[position] = builder.splat(operands[position], lanes);
            }
            like(builder, instruction, &operands, lanes, keeps_flags)
        } else {
            self.lane_by_lane(instruction.ty(), &operands, mask, |operands, _| {
                like(builder, instruction, operands, 1, keeps_flags)
            })
        }
    }

    /// The library is only called where the instruction gives no number, as `errno` may then change.
    fn square_root(&self, call: Value, operand: Value, mask: Option<Value>) -> Value {
        let (builder, function) = (self.arithmetic.builder, self.arithmetic.builder.function());
        let lanes = self.arithmetic.lanes;
        let operand = builder.splat(operand, lanes);
        let root = builder.intrinsic("llvm.sqrt", operand.ty(), &[operand]);
        let (truth, classes) =
            (function.integer(1).vector(lanes), function.integer(32).constant(NANS));
        // Lanes outside the mask may be poison.
        let failed = builder.freeze(builder.intrinsic("llvm.is.fpclass", truth, &[root, classes]));
        let before = builder.block();
        let called =
            self.call_with_effects(call, &[operand], self.arithmetic.both(mask, Some(failed)));
        function.expect_false(before.terminator());
        builder.select(failed, called, root)
    }

    /// The library's complex product is under a mask, and only infinities need it.
    fn part(&self, call: Value, operands: &[Value], part: Value, mask: Option<Value>) -> Value {
        let builder = self.arithmetic.builder;
        let before = builder.block();
        let results = self.lane_by_lane(part.ty(), operands, mask, |operands, _| {
            let mut own = part.operands();
            own[0] = builder.like(call, operands, 1, true);
            builder.like(part, &own, 1, true)
        });
        if call.callee().is_some_and(|name| name.starts_with("__mul")) {
            builder.function().expect_false(before.terminator());
        }
        results
    }

    /// Each instance makes the call itself. One that gives nothing gives a byte here.
    fn call_with_effects(&self, call: Value, operands: &[Value], mask: Option<Value>) -> Value {
        let builder = self.arithmetic.builder;
        let ty = if call.ty().is_void() { builder.function().integer(8) } else { call.ty() };
        let last_error = self.last_error.filter(|_| effects(call) == Effects::SetsErrno);
        let watcher = last_error.map(|(last, statement)| (last, statement, Errno::new(builder)));
        self.lane_by_lane(ty, operands, mask, |operands, lane| {
            let make = || like(builder, call, operands, 1, true);
            let result = watcher.map_or_else(make, |(last, statement, errno)| {
                let in_lane = |part: &Expr| self.in_lane(self.arithmetic.value(part), lane);
                let time = || last.time(statement, self.coordinates).iter().map(in_lane).collect();
                last.watch(&errno, time, make)
            });
            if result.ty() == ty { result } else { ty.zero() }
        })
    }

    fn in_lane(&self, value: Value, lane: Value) -> Value {
        if value.ty().is_vector() { self.arithmetic.builder.extract(value, lane) } else { value }
    }

    /// Does a scalar operation for each lane in the mask. It gets the lane's operands and number.
    fn lane_by_lane(
        &self,
        ty: Type,
        operands: &[Value],
        mask: Option<Value>,
        operation: impl FnOnce(&[Value], Value) -> Value,
    ) -> Value {
        let Arithmetic { builder, lanes, integer, .. } = *self.arithmetic;
        let flow = Flow(builder);
        let (lane, results) =
            (flow.variable(integer.zero()), flow.variable(ty.vector(lanes).zero()));
        let of_lane = |value: Value| self.in_lane(value, lane.get());
        let step = || {
            let result =
                operation(&operands.iter().copied().map(of_lane).collect::<Vec<_>>(), lane.get());
            results.set(if lanes == 1 {
                result
            } else {
                builder.insert(results.get(), result, lane.get())
            });
        };
        flow.when(mask.map_or(flow.truth(true), |mask| self.arithmetic.in_any_lane(mask)), || {
            if lanes == 1 {
                return step();
            }
            flow.repeat(
                || builder.compare(Predicate::SLT, lane.get(), integer.constant(lanes.into())),
                || {
                    flow.when(mask.map_or(flow.truth(true), of_lane), step);
                    lane.set(builder.exact_add(lane.get(), integer.constant(1)));
                },
            );
        });
        results.get()
    }
}

/// Whether the term is an integer operation on the way from a reduction's cell back to it.
fn may_be_regrouped(body: &Body, position: usize) -> bool {
    let type_of = |term: &Term| match term {
        Term::Operation { instruction, .. } => Some(instruction.ty()).filter(|ty| !ty.is_float()),
        _ => None,
    };
    type_of(&body.terms[position]).is_some_and(|ty| body.terms.last().and_then(type_of) == Some(ty))
}
