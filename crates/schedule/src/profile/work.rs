//! A statement's arithmetic.

use std::collections::BTreeMap;
use std::ops::{Add, Mul};

use jscop_model::{Access, Machine, Statement};

/// An accumulator enters only its statement's last operation.
const ACCUMULATION_CYCLES: f64 = 4.0;
/// Any other recurrence passes through most of them.
const SHARE_ON_CHAIN: f64 = 0.8;

/// Issue slots, of which a cycle has two.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Slots {
    /// For each vector, or for each instance in scalar code.
    pub vector: f64,
    /// For each lane, since there is no vector form.
    pub lane: f64,
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Work {
    pub slots: Slots,
    /// Those of them that only some data asks for.
    pub guarded: Slots,
    /// Those of them that are done already if an earlier statement is in the same kernel.
    pub repeated: Slots,
    /// Cycles from reading an accumulator to writing it.
    pub latency: f64,
    /// Cycles from reading the result of an earlier instance to writing its own.
    pub chain: f64,
    /// Registers for intermediate values.
    pub temporaries: f64,
    /// Whether a statement has a loop of its own, around which LLVM vectorizes nothing.
    pub has_loop: bool,
    /// Whether a test on data decides if some operations or accesses are needed.
    pub has_branch: bool,
    /// Whether a write depends on data. Interleaving such statements only crowds the branch
    /// predictor and the store buffer.
    pub has_uncertain_write: bool,
    /// Whether the statements are known to do no more than copy or fill.
    pub only_moves: bool,
}

impl Add for Slots {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { vector: self.vector + other.vector, lane: self.lane + other.lane }
    }
}

impl Mul<f64> for Slots {
    type Output = Self;

    fn mul(self, factor: f64) -> Self {
        Self { vector: self.vector * factor, lane: self.lane * factor }
    }
}

/// The slots of one operation, and its latency.
fn cost_of(operation: &str, machine: Machine) -> (Slots, f64) {
    let (vector, lane, latency) = match operation {
        "fmuladd" if !machine.fma => (1.5, 0.0, 3.0),
        "fmuladd" | "fma" => (1.0, 0.0, 4.0),
        "fmul" | "mul" => (1.0, 0.0, 3.0),
        "fadd" | "fsub" | "minnum" | "maxnum" | "minimum" | "maximum" => (0.7, 0.0, 3.0),
        "fdiv" | "sqrt" => (8.0, 0.5, 13.0),
        "sdiv" | "udiv" | "srem" | "urem" => (0.0, 12.0, 15.0),
        "call" | "frem" | "exp" | "exp2" | "log" | "log2" | "log10" | "pow" | "sin" | "cos"
        | "tan" | "tanh" => (0.0, 40.0, 30.0),
        "branch" => (0.0, 0.0, 0.0),
        _ => (0.5, 0.0, 1.0),
    };
    (Slots { vector, lane }, latency)
}

/// Whether the statement reads its own array, but never the cell that it writes.
fn reads_earlier_results(statement: &Statement) -> bool {
    statement.accesses.iter().filter(|access| access.is_write()).any(|write| {
        let mut own = statement
            .accesses
            .iter()
            .filter(|read| !read.is_write() && read.array == write.array)
            .peekable();
        own.peek().is_some()
            && own.all(|read| read.relation.plain_is_equal(&write.relation) == Ok(false))
    })
}

impl Work {
    pub fn new(statement: &Statement, machine: Machine) -> Self {
        let Statement { operations, guarded, repeated, accesses, .. } = statement;
        let total = |counts: &BTreeMap<String, u32>| {
            let each =
                counts.iter().map(|(name, count)| cost_of(name, machine).0 * (*count).into());
            each.fold(Slots::default(), Add::add)
        };
        // Stock Polly's files do not say what a statement computes.
        let is_described = !operations.is_empty() || accesses.iter().any(|access| access.must);
        let reads = accesses.iter().filter(|access| !access.is_write()).count() as f64;
        let guess = Slots { vector: (reads - 1.0).max(0.0), lane: 0.0 };
        let slots = if operations.is_empty() { guess } else { total(operations) };
        let mut uncertain = accesses.iter().filter(|access| !access.must && is_described);
        let (mut latency, mut chain) = (1.0, 0.0);
        for (operation, count) in operations {
            let own = cost_of(operation, machine).1;
            // A remainder is mostly taken of the sum itself.
            let on_chain = if operation.ends_with("rem") { own } else { ACCUMULATION_CYCLES };
            latency = f64::max(latency, own.min(on_chain));
            chain += own * f64::from(*count) * SHARE_ON_CHAIN;
        }
        if operations.is_empty() {
            latency = ACCUMULATION_CYCLES;
        } else if reads_earlier_results(statement) {
            latency = latency.max(chain);
        }
        // A second operation needs a register for its result, and mostly one for a constant.
        let temporaries = [(1.0, 2.0), (4.0, 1.0)].iter().filter(|(from, _)| slots.vector > *from);
        // LLVM computes both sides of a cheap choice.
        let has_branch = guarded.contains_key("branch") || total(guarded).lane > 0.0;
        Self {
            slots,
            guarded: if has_branch { total(guarded) } else { Slots::default() },
            repeated: total(repeated),
            latency,
            chain,
            temporaries: temporaries.map(|(_, more)| more).sum(),
            has_loop: operations.contains_key("loop"),
            has_branch,
            has_uncertain_write: uncertain.any(Access::is_write),
            only_moves: operations.is_empty() && is_described && reads <= 1.0,
        }
    }

    /// With that of a later statement in the same kernel.
    #[must_use]
    pub fn and(self, later: Self) -> Self {
        let fresh = 1.0 - later.repeated.vector / later.slots.vector.max(f64::MIN_POSITIVE);
        Self {
            slots: self.slots + later.slots + later.repeated * -1.0,
            guarded: self.guarded + later.guarded * fresh,
            repeated: self.repeated,
            latency: self.latency.max(later.latency),
            chain: self.chain.max(later.chain),
            // LLVM interleaves the statements' operations.
            temporaries: self.temporaries.max(later.temporaries)
                + self.temporaries.min(later.temporaries).min(1.0),
            has_loop: self.has_loop || later.has_loop,
            has_branch: self.has_branch || later.has_branch,
            has_uncertain_write: self.has_uncertain_write || later.has_uncertain_write,
            only_moves: self.only_moves && later.only_moves,
        }
    }
}
