//! Loads and stores of one cell for each lane. A lane outside the cell's guard touches nothing.

use jscop_expr::{Cond, Expr, Var};
use jscop_llvm::{Opcode, Predicate, Value};
use jscop_loops::Cell;
use jscop_model::Machine;

use crate::ir::arithmetic::Arithmetic;
use crate::ir::rounding::hidden;
use crate::memory::indirection::Rows;
use crate::memory::storage::{Located, Storage};

const MAX_SHUFFLED_STRIDE: i128 = Machine::MAX_SHUFFLED_STRIDE as i128;

/// The rows that follow a tile's are fetched ahead if so many bytes hold them.
const PREFETCHED_BYTES: i128 = 256 << 10;
/// Otherwise, each row is fetched this far ahead.
const PREFETCH_DISTANCE: i128 = 512;

pub(crate) struct Access<'a> {
    arithmetic: &'a Arithmetic<'a>,
    storage: &'a Storage,
    cell: &'a Cell,
    array: &'a Located,
    /// What the index counts from; a vector if the lanes are in different rows.
    start: Value,
    index: Expr,
    /// The distance between the cells of neighbouring lanes, if it is a constant.
    stride: Option<i128>,
    mask: Option<Value>,
}

impl<'a> Access<'a> {
    pub fn new(arithmetic: &'a Arithmetic<'a>, storage: &'a Storage, cell: &'a Cell) -> Self {
        Self::under(None, arithmetic, storage, cell)
    }

    /// A `mask` takes the place of the cell's guard, and has no lane that is outside it.
    pub fn under(
        mask: Option<Value>,
        arithmetic: &'a Arithmetic<'a>,
        storage: &'a Storage,
        cell: &'a Cell,
    ) -> Self {
        let array = &storage.arrays[cell.array];
        let (leading, rest) = cell.subscripts.split_at(cell.subscripts.len() - array.strides.len());
        let index: Expr =
            rest.iter().zip(&array.strides).map(|(subscript, stride)| subscript * stride).sum();
        let mask = mask.or_else(|| arithmetic.mask(&cell.guard));
        let start = match &array.indirect {
            Some(layout) => Rows { arithmetic, storage, mask }.start(layout, leading),
            None => array.start,
        };
        let stride = match arithmetic.lanes {
            1 => Some(0),
            _ if start.ty().is_vector() => None,
            _ => index.constant_stride(&Var::Lane),
        };
        Self { arithmetic, storage, cell, array, start, index, stride, mask }
    }

    fn address(&self, index: &Expr) -> Value {
        self.arithmetic.builder.offset(self.array.element, self.start, self.arithmetic.value(index))
    }

    fn address_of_lane(&self, lane: i128) -> Value {
        self.address(&self.index.with(&Var::Lane, &lane.into()))
    }

    /// Where a whole vector starts. One of which no lane is wanted goes to the spare slot: a masked
    /// access to a page that is not yet mapped takes hundreds of cycles, and leaves it so.
    fn vector_address(&self, lane: i128) -> Value {
        let is_common = |part: &&Cond| !part.uses(&Var::Lane);
        let common = Cond::all(self.cell.guard.conjuncts().iter().filter(is_common).cloned());
        let address = self.address_of_lane(lane);
        let or_spare = |holds| self.arithmetic.builder.select(holds, address, self.storage.spare);
        self.arithmetic.mask(&common).map_or(address, or_spare)
    }

    fn lane_mask(&self) -> Option<Value> {
        self.mask.map(|mask| self.arithmetic.builder.splat(mask, self.arithmetic.lanes))
    }

    /// The lanes that are in the guard, as a vector even if that is all of them.
    fn full_mask(&self) -> Value {
        self.arithmetic.lane_mask(self.mask)
    }

    /// Outside the guard, a scalar load goes to a spare slot, which takes no branch.
    fn scalar_address(&self) -> Value {
        let (builder, address) = (self.arithmetic.builder, self.address_of_lane(0));
        let is_wanted = |mask: Value| match mask.ty().is_vector() {
            true => self.arithmetic.in_any_lane(builder.freeze(mask)),
            false => mask,
        };
        self.mask
            .map_or(address, |mask| builder.select(is_wanted(mask), address, self.storage.spare))
    }

    fn each_address(&self) -> Value {
        let builder = self.arithmetic.builder;
        let indices = builder.splat(self.arithmetic.value(&self.index), self.arithmetic.lanes);
        builder.offset(self.array.element, self.start, indices)
    }

    /// The lanes `stride` apart, with zeros between.
    fn spread(&self, vector: Value, stride: i128) -> Value {
        let lanes = i128::from(self.arithmetic.lanes);
        let source = |position| if position % stride == 0 { position / stride } else { lanes };
        self.arithmetic.builder.shuffle(vector, (0..lanes * stride).map(source))
    }

    fn scoped(&self, access: Value) -> Value {
        self.storage.scopes.assign(access, self.cell.array);
        access
    }

    /// For lanes in different rows. The processor's own prefetcher keeps up with few of them, and
    /// starts afresh in each.
    pub fn prefetch_rows(&self) {
        let (builder, function) = (self.arithmetic.builder, self.arithmetic.builder.function());
        let Some(row) = self.index.stride(&Var::Lane).filter(|_| self.array.indirect.is_none())
        else {
            return;
        };
        let (lanes, bytes) =
            (i128::from(self.arithmetic.lanes), i128::from(function.bytes_of(self.array.element)));
        let is_short = Cond::at_most(&row * (lanes * bytes), PREFETCHED_BYTES);
        let ahead = Expr::select(is_short, row * lanes, (PREFETCH_DISTANCE / bytes).into());
        // For reading, into the second-level cache, as data.
        let [purpose, locality, kind] = [0, 2, 1].map(|flag| function.integer(32).constant(flag));
        for lane in 0..lanes {
            let address = self.address(&(self.index.with(&Var::Lane, &lane.into()) + &ahead));
            builder.intrinsic(
                "llvm.prefetch",
                function.void(),
                &[address, purpose, locality, kind],
            );
        }
    }

    /// Whether separate loads or stores serve, which are quicker than most machines' gathers.
    fn goes_lane_by_lane(&self) -> bool {
        self.mask.is_none() && !self.start.ty().is_vector()
    }

    fn lane_number(&self, lane: i128) -> Value {
        self.arithmetic.builder.function().integer(32).constant(lane)
    }

    /// A scalar if all lanes share the cell.
    pub fn load(&self) -> Value {
        let (builder, lanes) = (self.arithmetic.builder, self.arithmetic.lanes);
        let load = |lanes, address, mask| {
            self.scoped(builder.load(
                self.array.element.vector(lanes),
                address,
                self.array.alignment,
                mask,
            ))
        };
        let last = i128::from(lanes) - 1;
        match self.stride {
            Some(0) => load(1, self.scalar_address(), None),
            Some(1) => match (self.lane_mask(), &self.array.padded_length) {
                (Some(mask), Some(length)) => {
                    // If any lane is wanted, the vector starts within these bounds anyway.
                    let start = self
                        .index
                        .with(&Var::Lane, &0.into())
                        .maximum((-last).into())
                        .minimum(length.clone());
                    let whole = load(lanes, self.address(&start), None);
                    builder.select(mask, whole, whole.ty().zero())
                }
                (mask, _) => load(lanes, self.vector_address(0), mask),
            },
            Some(-1) => {
                let reverse = |vector| builder.shuffle(vector, (0..=last).rev());
                reverse(load(lanes, self.vector_address(last), self.lane_mask().map(reverse)))
            }
            Some(stride @ 2..=MAX_SHUFFLED_STRIDE) => {
                let mask = self.spread(self.full_mask(), stride);
                let wide = load(lanes * stride as u32, self.vector_address(0), Some(mask));
                let own = builder.shuffle(wide, (0..=last).map(|lane| lane * stride));
                // LLVM would spare the shuffles by computing with the gaps too, which can raise flags.
                if self.array.element.is_float() { hidden(builder, own) } else { own }
            }
            _ if self.goes_lane_by_lane() => {
                (0..=last).fold(self.array.element.vector(lanes).poison(), |vector, lane| {
                    builder.insert(
                        vector,
                        load(1, self.address_of_lane(lane), None),
                        self.lane_number(lane),
                    )
                })
            }
            _ => load(lanes, self.each_address(), Some(self.full_mask())),
        }
    }

    /// Leaves alone each cell that holds the value's bits already.
    pub fn store_changes(self, value: Value) {
        let (builder, lanes) = (self.arithmetic.builder, self.arithmetic.lanes);
        let bytes = builder.function().bytes_of(self.array.element);
        let bits = |value: Value| match self.array.element.is_float() {
            true => builder.cast(
                Opcode::BitCast,
                value,
                builder.function().integer(8 * bytes).vector(lanes),
            ),
            false => value,
        };
        let [old, new] =
            [builder.splat(self.load(), lanes), value].map(|value| builder.freeze(bits(value)));
        let differs = builder.compare(Predicate::NE, old, new);
        Self { mask: self.arithmetic.both(self.mask, Some(differs)), ..self }.store(value);
    }

    pub fn store(&self, value: Value) {
        let (builder, lanes) = (self.arithmetic.builder, self.arithmetic.lanes);
        let (value, last) = (builder.splat(value, lanes), i128::from(lanes) - 1);
        let reverse = |vector| builder.shuffle(vector, (0..=last).rev());
        let store = |value, address, mask| {
            let Located { owner, alignment, .. } = *self.array;
            self.scoped(self.storage.store(builder, owner, [value, address], alignment, mask));
        };
        match self.stride {
            _ if lanes == 1 => store(value, self.address_of_lane(0), self.mask),
            Some(1) => store(value, self.vector_address(0), self.lane_mask()),
            Some(-1) => {
                store(reverse(value), self.vector_address(last), self.lane_mask().map(reverse))
            }
            Some(stride @ 2..=MAX_SHUFFLED_STRIDE) => {
                let [value, mask] =
                    [value, self.full_mask()].map(|lanes| self.spread(lanes, stride));
                store(value, self.vector_address(0), Some(mask))
            }
            _ if self.goes_lane_by_lane() => (0..=last).for_each(|lane| {
                let own = builder.extract(value, self.lane_number(lane));
                store(own, self.address_of_lane(lane), None)
            }),
            _ => store(value, self.each_address(), Some(self.full_mask())),
        }
    }
}
