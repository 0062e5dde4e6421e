//! Hands a loop to a team of threads. `runtime/team.c` deals its iterations out.

use std::collections::HashMap;

use jscop_llvm::{Opcode, Outlined, Value};

use crate::ir::arithmetic::Arithmetic;
use crate::target::runtime::{Runtime, WORD};

/// With so many, threads end at nearly the same time.
pub(crate) const CHUNKS_PER_THREAD: i128 = 32;

/// `total` divided by `parts` and rounded up.
pub(crate) fn share(arithmetic: &Arithmetic, total: Value, parts: Value) -> Value {
    let builder = arithmetic.builder;
    let spare = builder.binary(Opcode::Sub, parts, arithmetic.integer.constant(1));
    builder.binary(Opcode::UDiv, builder.binary(Opcode::Add, total, spare), parts)
}

/// What tells a loop's function to run the iterations from `first` to `limit`, and of the loop
/// inside them one `slice` in `slices`, as the thread of that number, with `size` threads to spare.
#[derive(Clone, Copy)]
pub(crate) struct Inputs {
    pub first: Value,
    pub limit: Value,
    pub slice: Value,
    pub slices: Value,
    pub size: Value,
    pub thread: Value,
}

pub(crate) struct Fork<'a> {
    pub arithmetic: &'a Arithmetic<'a>,
    pub body: &'a Outlined,
    /// As they are for running the whole loop.
    pub inputs: Inputs,
    pub step: i128,
    /// The number of slices in all, and in one iteration.
    pub pieces: Value,
    pub cuts: Value,
}

impl Fork<'_> {
    pub fn emit(&self) {
        let (builder, long) = (self.arithmetic.builder, self.arithmetic.integer);
        let function = builder.function();
        let Inputs { first, limit, slice, slices, size, thread } = self.inputs;
        // The body's other inputs are the same for all threads, and travel in memory.
        let own = [first, limit, slice, slices, size, thread];
        let (mut shared, mut words) = (Vec::new(), 0);
        for value in self.body.inputs.iter().filter(|input| !own.contains(input)) {
            shared.push((*value, long.constant(words.into())));
            words += u64::from(function.bytes_of(value.ty()).div_ceil(WORD));
        }
        let frame = builder.stack_slot(long.array(words), WORD);
        for (value, word) in &shared {
            builder.store(*value, builder.offset(long, frame, *word), WORD, None);
        }

        let part = builder.begin_part();
        let load = |(value, word): &(Value, Value)| {
            (*value, builder.load(value.ty(), builder.offset(long, frame, *word), WORD, None))
        };
        let passed: HashMap<_, _> =
            shared.iter().map(load).chain([(size, long.constant(1))]).collect();
        builder.call_outlined(self.body, |input| *passed.get(&input).unwrap_or(&input));
        builder.leave(None);
        let parameters = [frame, first, limit, slice, slices, thread];
        let entry = builder.outline(part, "thread", function.void(), &parameters);
        assert_eq!(entry.inputs, parameters, "the runtime passes no more");

        let [step, chunks] = [self.step, CHUNKS_PER_THREAD].map(|number| long.constant(number));
        let entry = entry.function.address();
        let arguments = [entry, frame, first, step, self.pieces, self.cuts, size, chunks];
        Runtime::Team.call(builder, "run_on_team", &arguments);
    }
}
