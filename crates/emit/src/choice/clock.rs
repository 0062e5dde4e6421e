//! Has the program time both versions of a nest, and keep the faster. `runtime/clock.c` has the policy.

use itertools::Itertools;
use jscop_detect::Region;
use jscop_llvm::{Builder, Function, Opcode, Predicate, Value};
use jscop_model::Effort;

use crate::guard::conditions::Guard;
use crate::ir::arithmetic::Arithmetic;
use crate::ir::flow::{Flow, start_of};
use crate::target::runtime::{Runtime, WORD};

/// The sizes of the records in `runtime/clock.c`, in words.
const TABLE_WORDS: u64 = 16 * 4;
const TICKET_WORDS: u64 = 5;
const END: &str = "end_trial";
/// Cycles for each instance are kept with so many bits behind the point.
const FRACTION_BITS: i128 = 8;
const MAX_KEYED_LENGTHS: usize = 8;
/// Spreads each length's logarithm over the key.
const MIXER: i128 = 0x2545_f491;

#[derive(Clone, Copy)]
pub enum Timing<'a> {
    /// With how long the original's nests should take.
    Measured(&'a [Effort]),
    Random,
}

pub(crate) struct Clock<'a> {
    timing: Timing<'a>,
    /// In the frame of the nest's own function, where the run of either version ends.
    ticket: Value,
}

impl<'a> Clock<'a> {
    pub fn new(builder: &Builder, timing: Timing<'a>) -> Self {
        Self {
            timing,
            ticket: builder.stack_slot(builder.function().integer(64).array(TICKET_WORDS), WORD),
        }
    }

    /// Goes on only if the new loops are to run. The version at `position` would.
    pub fn consult(&self, guard: &mut Guard, position: Value) {
        let (builder, function) = (guard.builder, guard.builder.function());
        let is_original = match self.timing {
            Timing::Random => Runtime::Clock.call(builder, "choose_at_random", &[]),
            Timing::Measured(efforts) => {
                let arithmetic = Arithmetic::new(builder, guard.parameters());
                let table = function.new_global(arithmetic.integer.array(TABLE_WORDS).zero());
                let arguments = [table, class(&arithmetic, efforts, position), self.ticket];
                let is_original = Runtime::Clock.call(builder, "choose_version", &arguments);
                let class = builder.load(arithmetic.integer, self.ticket, WORD, None);
                Flow(builder).rarely(
                    builder.compare(Predicate::NE, class, class.ty().zero()),
                    || {
                        let [least, most] = [0, 1].map(|end| cycles(&arithmetic, efforts, end));
                        Runtime::Clock.call(builder, "start_trial", &[self.ticket, least, most]);
                    },
                );
                is_original
            }
        };
        let is_new = builder.compare(Predicate::EQ, is_original, is_original.ty().zero());
        guard.require(is_new, "the clock tries the original loops, or has found them faster");
    }

    /// Leaves the call at hand untimed.
    pub fn cancel(&self, builder: &Builder) {
        builder.store(builder.function().pointer().zero(), self.ticket, WORD, None);
    }

    /// Reads the clock again where both versions end.
    pub fn stop_after(&self, builder: &Builder, region: &Region) {
        builder.insert_before(builder.function().entry().terminator(), || self.cancel(builder));
        builder.insert_before(start_of(region.exit.1), || {
            _ = Runtime::Clock.call(builder, END, &[self.ticket])
        });
    }
}

/// Calls whose loops are as long, to within a factor of two, share their key. It is never zero.
fn class(arithmetic: &Arithmetic, efforts: &[Effort], position: Value) -> Value {
    let (builder, narrow) = (arithmetic.builder, position.ty());
    let lengths = efforts.iter().flat_map(|effort| &effort.lengths);
    let open = lengths.filter(|length| length.as_constant().is_none());
    let open = open.unique_by(|length| *length - length.constant_term()).take(MAX_KEYED_LENGTHS);
    let key = open.fold(position, |key, length| {
        let odd =
            builder.binary(Opcode::Or, arithmetic.value(length), arithmetic.integer.constant(1));
        let is_never_zero = builder.function().integer(1).constant(1);
        let zeros = builder.intrinsic("llvm.ctlz", odd.ty(), &[odd, is_never_zero]);
        let sum = builder.binary(Opcode::Add, key, builder.resize(zeros, narrow));
        builder.binary(Opcode::Mul, sum, narrow.constant(MIXER))
    });
    let doubled = builder.binary(Opcode::Add, key, key);
    builder.binary(Opcode::Or, doubled, narrow.constant(1))
}

/// The least or the most that the original should take.
fn cycles(arithmetic: &Arithmetic, efforts: &[Effort], end: usize) -> Value {
    let long = arithmetic.integer;
    let of_nest = |Effort { lengths, cycles }: &Effort| {
        let each = long.constant((cycles[end] * (1 << FRACTION_BITS) as f64).ceil() as i128);
        let lengths =
            lengths.iter().map(|length| arithmetic.value(&length.clone().maximum(0.into())));
        lengths.fold(each, |product, length| arithmetic.saturating_product(product, length))
    };
    let sum = efforts
        .iter()
        .map(of_nest)
        .fold(long.zero(), |a, b| arithmetic.apply("llvm.sadd.sat", a, b));
    arithmetic.builder.binary(Opcode::LShr, sum, long.constant(FRACTION_BITS))
}

/// Spares calls that are not timed the call of `end_trial`. That takes new blocks among the
/// function's own, so it waits until all its regions are done. Returns whether there was one.
pub(crate) fn skip_idle_ends(function: Function) -> bool {
    let instructions = function.blocks().flat_map(|block| block.instructions());
    let is_end = |name: String| name.split('.').take(2).eq(["jscop", END]);
    let calls: Vec<_> = instructions.filter(|own| own.callee().is_some_and(is_end)).collect();
    calls.iter().for_each(|call| function.call_unless_null(*call));
    !calls.is_empty()
}
