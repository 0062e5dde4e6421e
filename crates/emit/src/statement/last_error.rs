//! Leaves in `errno` what the original would, in whatever order the math functions are called.
//!
//! A call that sets it notes when the original makes that call, unless a later one is noted already.

use itertools::Itertools;
use jscop_expr::Expr;
use jscop_llvm::{Builder, Predicate, Value};

use crate::ir::flow::Flow;
use crate::target::errno::Errno;
use crate::target::runtime::{Runtime, WORD, words};

#[derive(Clone, Copy)]
pub(crate) struct LastError<'a> {
    builder: &'a Builder,
    record: Value,
    order: &'a [Vec<usize>],
}

impl<'a> LastError<'a> {
    /// `order` is the region's `errno_order`.
    pub fn new(builder: &'a Builder, order: &'a [Vec<usize>]) -> Self {
        let long = builder.function().integer(64);
        let longest = 2 * order.iter().map(Vec::len).max().unwrap_or(1) as u64;
        // A word for the lock and the value comes before the time.
        let record = builder.stack_slot(long.array(1 + longest), WORD);
        let arguments = [record, Errno::new(builder).get(), long.constant(longest.into())];
        Runtime::LastError.call(builder, "begin_errors", &arguments);
        Self { builder, record, order }
    }

    /// The time of an instance of the statement in the original.
    pub fn time(&self, statement: usize, coordinates: &[Expr]) -> Vec<Expr> {
        let places = self.order[statement].iter().map(|place| Expr::from(*place as i128));
        places.interleave(coordinates.iter().cloned()).collect()
    }

    /// Notes what `call` sets. Its `time` is computed, without lanes, only if it does.
    pub fn watch(
        &self,
        errno: &Errno,
        time: impl FnOnce() -> Vec<Value>,
        call: impl FnOnce() -> Value,
    ) -> Value {
        let (builder, flow) = (self.builder, Flow(self.builder));
        let (int, long) = (builder.function().integer(32), builder.function().integer(64));
        errno.set(int.zero());
        let (result, raised) = (call(), errno.get());
        flow.rarely(builder.compare(Predicate::NE, raised, int.zero()), || {
            let time = time();
            let length = long.constant(time.len() as i128);
            let arguments = [self.record, raised, words(builder, &time), length];
            Runtime::LastError.call(builder, "note_error", &arguments);
        });
        result
    }

    pub fn finish(&self) {
        let last = Runtime::LastError.call(self.builder, "final_error", &[self.record]);
        Errno::new(self.builder).set(last);
    }
}
