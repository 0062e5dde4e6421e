//! The run-time check that no written row overlaps any other memory that the region uses.
//!
//! It lists the stretches of memory, sorts them by merging the runs that are in order already, and
//! compares neighbours. Rows that were allocated one after the other take a few steps each.

use jscop_detect::{Base, Level, RowCheck, Stretches};
use jscop_expr::{Expr, Var};
use jscop_llvm::{Builder, Opcode, Predicate, Type, Value};

use crate::arithmetic::Arithmetic;
use crate::environment::Errno;
use crate::flow::{Flow, Variable};

/// A stretch is listed as three words: its start, its end, and its end again if it is written.
const WORDS: i128 = 3;
/// Each takes room twice, because merging copies.
pub(crate) const BYTES_PER_STRETCH: i128 = 2 * 8 * WORDS;

/// A bound on the length of the list.
pub(crate) fn count(check: &RowCheck) -> Expr {
    let rows = |level: &Level| (&level.last - &level.first + 1).maximum(0.into());
    let count = |stretches: &Stretches| {
        stretches.levels.iter().map(rows).fold(Expr::from(1), |all, each| all * each)
    };
    check.stretches.iter().map(count).sum()
}

/// Whether the check passes. `room` has `BYTES_PER_STRETCH` for each stretch that is counted.
pub(crate) fn are_apart(arithmetic: &Arithmetic, check: &RowCheck, room: Value) -> Value {
    let builder = arithmetic.builder;
    let list = List { builder, flow: Flow(builder), word: arithmetic.integer };
    let (end, passes) = (list.flow.variable(room), list.flow.variable(list.flow.truth(true)));
    let bounds =
        |fragile: &Stretches| list.bounds(arithmetic, fragile, pointer_of(builder, fragile.base));
    let fragile = &check.fragile.iter().map(bounds).collect::<Vec<_>>();
    for stretches in &check.stretches {
        let listing = Listing { list: &list, stretches, fragile, end: &end, passes: &passes };
        listing.descend(arithmetic, pointer_of(builder, stretches.base), 0);
    }
    let (start, end) = list.sort(room, end.get());
    list.compare_neighbours(start, end, &passes);
    passes.get()
}

fn pointer_of(builder: &Builder, base: Base) -> Value {
    match base {
        Base::Pointer(pointer) => pointer,
        Base::Errno => Errno::new(builder).address(),
    }
}

struct Listing<'a> {
    list: &'a List<'a>,
    stretches: &'a Stretches,
    fragile: &'a [[Value; 2]],
    end: &'a Variable<'a>,
    passes: &'a Variable<'a>,
}

impl Listing<'_> {
    fn descend(&self, arithmetic: &Arithmetic, pointer: Value, depth: usize) {
        let List { builder, flow, word } = self.list;
        let Some(level) = self.stretches.levels.get(depth) else {
            return self.append(arithmetic, pointer);
        };
        let (row, last) =
            (flow.variable(arithmetic.value(&level.first)), arithmetic.value(&level.last));
        flow.repeat(
            || {
                let has_more = builder.compare(Predicate::SLE, row.get(), last);
                builder.binary(Opcode::And, has_more, self.passes.get())
            },
            || {
                let mut inner = arithmetic.clone();
                inner.variables.insert(Var::Dim(depth), row.get());
                flow.when(inner.condition(&level.is_used), || {
                    let offset = inner.value(&level.table.offset(&Expr::dim(depth)));
                    let entry = builder.offset(builder.function().integer(8), pointer, offset);
                    let row = if level.table.is_loaded {
                        builder.load(pointer.ty(), entry, 1, None)
                    } else {
                        entry
                    };
                    self.descend(&inner, row, depth + 1);
                });
                row.set(builder.binary(Opcode::Add, row.get(), word.constant(1)));
            },
        );
    }

    fn append(&self, arithmetic: &Arithmetic, pointer: Value) {
        let List { builder, word, .. } = self.list;
        let [start, end] = self.list.bounds(arithmetic, self.stretches, pointer);
        let is_ordered = |a, b| builder.compare(Predicate::ULE, a, b);
        let require =
            |holds| self.passes.set(builder.binary(Opcode::And, self.passes.get(), holds));
        require(is_ordered(start, end));
        for [from, to] in self.fragile.iter().filter(|_| self.stretches.is_written) {
            require(builder.binary(Opcode::Or, is_ordered(end, *from), is_ordered(*to, start)));
        }
        let written_end = if self.stretches.is_written { end } else { word.zero() };
        self.list.push(self.end, [start, end, written_end]);
    }
}

struct List<'a> {
    builder: &'a Builder,
    flow: Flow<'a>,
    word: Type,
}

impl List<'_> {
    fn bounds(&self, arithmetic: &Arithmetic, stretches: &Stretches, pointer: Value) -> [Value; 2] {
        let (builder, Stretches { start, end, .. }) = (self.builder, stretches);
        // An entry that the original writes before it reads it may hold anything.
        let address = builder.freeze(builder.cast(Opcode::PtrToInt, pointer, self.word));
        [start.clone(), end.clone().maximum(start.clone())]
            .map(|offset| builder.binary(Opcode::Add, address, arithmetic.value(&offset)))
    }

    fn moved(&self, entry: Value, words: i128) -> Value {
        self.builder.offset(self.word, entry, self.word.constant(words))
    }

    fn read(&self, entry: Value, word: i128) -> Value {
        self.builder.load(self.word, self.moved(entry, word), 8, None)
    }

    fn push(&self, end: &Variable, words: [Value; WORDS as usize]) {
        let entry = end.get();
        for (position, word) in (0..).zip(words) {
            self.builder.store(word, self.moved(entry, position), 8, None);
        }
        end.set(self.moved(entry, WORDS));
    }

    fn pop(&self, start: &Variable) -> [Value; WORDS as usize] {
        let entry = start.get();
        start.set(self.moved(entry, WORDS));
        [0, 1, 2].map(|word| self.read(entry, word))
    }

    fn is_below(&self, a: Value, b: Value) -> Value {
        self.builder.compare(Predicate::ULT, a, b)
    }

    /// Where the entries from `start` on stop being in order.
    fn end_of_run(&self, start: Value, end: Value) -> Value {
        let (next, latest) = (self.flow.variable(start), self.flow.variable(self.word.zero()));
        let is_in_order =
            || self.builder.compare(Predicate::ULE, latest.get(), self.read(next.get(), 0));
        self.flow.repeat(
            || self.flow.both(self.is_below(next.get(), end), is_in_order),
            || latest.set(self.pop(&next)[0]),
        );
        next.get()
    }

    /// Gives the bounds of the sorted list, which is either in place or just after it.
    fn sort(&self, start: Value, end: Value) -> (Value, Value) {
        let flow = &self.flow;
        let [start, end, spare] = [start, end, end].map(|pointer| flow.variable(pointer));
        flow.repeat(
            || self.is_below(self.end_of_run(start.get(), end.get()), end.get()),
            || {
                let (next, merged) = (flow.variable(start.get()), flow.variable(spare.get()));
                flow.repeat(
                    || self.is_below(next.get(), end.get()),
                    || {
                        let middle = self.end_of_run(next.get(), end.get());
                        let stop = self.end_of_run(middle, end.get());
                        self.merge([next.get(), middle, stop], &merged);
                        next.set(stop);
                    },
                );
                let emptied = start.get();
                start.set(spare.get());
                end.set(merged.get());
                spare.set(emptied);
            },
        );
        (start.get(), end.get())
    }

    fn merge(&self, [start, middle, stop]: [Value; 3], merged: &Variable) {
        let (builder, flow) = (self.builder, &self.flow);
        let (left, right) = (flow.variable(start), flow.variable(middle));
        let has_more = |next: &Variable, end| self.is_below(next.get(), end);
        flow.repeat(
            || builder.binary(Opcode::And, has_more(&left, middle), has_more(&right, stop)),
            || {
                let (a, b) = (left.get(), right.get());
                let takes_right = self.is_below(self.read(b, 0), self.read(a, 0));
                self.push(merged, self.pop(&flow.variable(builder.select(takes_right, b, a))));
                left.set(builder.select(takes_right, a, self.moved(a, WORDS)));
                right.set(builder.select(takes_right, self.moved(b, WORDS), b));
            },
        );
        for (rest, end) in [(left, middle), (right, stop)] {
            flow.repeat(|| has_more(&rest, end), || self.push(merged, self.pop(&rest)));
        }
    }

    fn compare_neighbours(&self, start: Value, end: Value, passes: &Variable) {
        let (builder, flow) = (self.builder, &self.flow);
        let next = flow.variable(start);
        // How far the stretches so far reach, and the written ones among them.
        let [reach, written_reach] = [(); 2].map(|()| flow.variable(self.word.zero()));
        flow.repeat(
            || self.is_below(next.get(), end),
            || {
                let [start, end, written_end] = self.pop(&next);
                let is_written = builder.compare(Predicate::NE, written_end, self.word.zero());
                let taken = builder.select(is_written, reach.get(), written_reach.get());
                let is_clear = builder.compare(Predicate::ULE, taken, start);
                passes.set(builder.binary(Opcode::And, passes.get(), is_clear));
                for (reach, end) in [(&reach, end), (&written_reach, written_end)] {
                    reach.set(builder.intrinsic("llvm.umax", self.word, &[reach.get(), end]));
                }
            },
        );
    }
}
