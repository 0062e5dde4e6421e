//! Leaves in `errno` what the original would, in whatever order the math functions are called.
//!
//! A call that sets it notes when the original makes that call, unless a later one is noted already.

use itertools::Itertools;
use jscop_expr::Expr;
use jscop_llvm::{Builder, Predicate, Value};

use crate::environment::Errno;
use crate::flow::Flow;

const WORD: u32 = 8;
/// The positions of the record's words: a lock for threads, the value, and the time of its call.
const LOCK: usize = 0;
const VALUE: usize = 1;
const TIME: usize = 2;

#[derive(Clone, Copy)]
pub(crate) struct LastError<'a> {
    builder: &'a Builder,
    record: Value,
    order: &'a [Vec<usize>],
}

impl<'a> LastError<'a> {
    /// `order` is the region's `errno_order`.
    pub fn new(builder: &'a Builder, order: &'a [Vec<usize>]) -> Result<Self, String> {
        if !Errno::is_known(builder.function()) {
            return Err(
                "the order of the calls decides errno; -fno-math-errno allows any order".into()
            );
        }
        let long = builder.function().integer(64);
        let words = TIME + 2 * order.iter().map(Vec::len).max().unwrap_or(1);
        let this =
            Self { builder, record: builder.stack_slot(long.array(words as u64), WORD), order };
        this.set(LOCK, long.zero());
        this.set(VALUE, Errno::new(builder).get());
        (TIME..words).for_each(|word| this.set(word, long.constant(-1)));
        Ok(this)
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
            let (time, lock) = (time(), self.word(LOCK));
            let is_taken = || {
                builder.compare(
                    Predicate::NE,
                    builder.exchange(lock, long.constant(1)),
                    long.zero(),
                )
            };
            flow.repeat(is_taken, || {});
            builder.acquire(long, lock);
            flow.when(self.is_latest(&time), || {
                self.set(VALUE, raised);
                (TIME..).zip(&time).for_each(|(word, part)| self.set(word, *part));
            });
            builder.release(lock, long.constant(-1));
        });
        result
    }

    pub fn finish(&self) {
        let int = self.builder.function().integer(32);
        Errno::new(self.builder).set(self.builder.load(int, self.word(VALUE), WORD, None));
    }

    /// Times of different statements differ before the shorter ends. Equal ones are in order.
    fn is_latest(&self, time: &[Value]) -> Value {
        let builder = self.builder;
        time.iter().enumerate().rfold(Flow(builder).truth(true), |if_equal, (position, part)| {
            let noted = builder.load(part.ty(), self.word(TIME + position), WORD, None);
            let is_equal = builder.compare(Predicate::EQ, *part, noted);
            builder.select(is_equal, if_equal, builder.compare(Predicate::SGT, *part, noted))
        })
    }

    fn word(&self, position: usize) -> Value {
        let long = self.builder.function().integer(64);
        self.builder.offset(long, self.record, long.constant(position as i128))
    }

    fn set(&self, position: usize, value: Value) {
        self.builder.store(value, self.word(position), WORD, None);
    }
}
