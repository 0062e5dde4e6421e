//! What the cost model needs to know of a statement: how its accesses move, and its arithmetic.

use jscop_expr::{Atom, Expr, Var};
use jscop_isl::Result;
use jscop_model::{Access, Array, Statement};
use jscop_schema::Target;

use crate::profile::extents::Sample;

/// Shorter strides count as ones that a shuffle can serve, which needs a constant.
const LEAST_VARIABLE_SIZE: i128 = 5;
/// Stands for the length of a row that the file does not give.
const UNKNOWN_SIZE: f64 = 1000.0;

/// An accumulator enters only its statement's last operation.
const ACCUMULATION_CYCLES: f64 = 4.0;
/// Any other recurrence passes through most of them.
const SHARE_ON_CHAIN: f64 = 0.8;

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Pattern {
    pub array: usize,
    pub is_write: bool,
    pub must: bool,
    pub element_bytes: f64,
    /// `None` if the access may touch several cells.
    pub subscripts: Option<Vec<Expr>>,
    /// How many elements one step of each loop moves the access.
    pub strides: Vec<f64>,
    /// A loop that brings another read of the kernel to this one's cell within a few iterations.
    pub beside: Option<usize>,
}

/// In issue slots, of which a cycle has two.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Work {
    /// For each vector, or for each instance in scalar code.
    pub slots: f64,
    /// For each lane, since there is no vector form.
    pub lane_slots: f64,
    /// Cycles from reading an accumulator to writing it.
    pub latency: f64,
    /// Cycles from reading the result of an earlier instance to writing its own.
    pub chain: f64,
    /// Registers for intermediate values.
    pub temporaries: f64,
    /// Whether a statement has a loop of its own, around which LLVM vectorizes nothing.
    pub has_loop: bool,
    /// Whether a branch in a statement saves work, which lanes would have to do all the same.
    pub has_branch: bool,
    /// Whether a write depends on data. Interleaving such statements only crowds the branch
    /// predictor and the store buffer.
    pub has_uncertain_write: bool,
}

pub(crate) fn subscripts(access: &Access) -> Result<Option<Vec<Expr>>> {
    access.relation.is_single_valued()?.then(|| Expr::from_map(&access.relation)).transpose()
}

/// Whether it has a minimum, a maximum or a condition in it.
pub(crate) fn has_choice(subscript: &Expr) -> bool {
    !choices(subscript).is_zero()
}

fn choices(subscript: &Expr) -> Expr {
    let is_choice = |atom: &Atom| matches!(atom, Atom::Min(..) | Atom::Max(..) | Atom::Select(..));
    subscript
        .filter(|atoms, _| atoms.iter().any(is_choice) && !Expr::product(atoms).is_parametric())
}

impl Pattern {
    /// `coordinates` gives the instance as a function of `loops` counters.
    pub fn new(
        access: &Access,
        array: &Array,
        coordinates: &[Expr],
        loops: usize,
        sample: &Sample,
    ) -> Result<Self> {
        let subscripts = subscripts(access)?.map(|subscripts| {
            subscripts.iter().map(|subscript| subscript.at(coordinates)).collect::<Vec<_>>()
        });
        let stride = |depth: usize| {
            let Some(subscripts) = &subscripts else { return UNKNOWN_SIZE };
            if subscripts.iter().any(|subscript| choices(subscript).uses(&Var::Dim(depth))) {
                return UNKNOWN_SIZE;
            }
            let at = |subscript: &Expr, step| {
                subscript
                    .substitute(&|variable| {
                        Some(if *variable == Var::Dim(depth) { step } else { 0 }.into())
                    })
                    .constant_term()
            };
            subscripts.iter().zip(&array.sizes).fold(0.0, |outer, (subscript, size)| {
                let nominal = |size: &Expr| {
                    size.as_constant()
                        .unwrap_or_else(|| sample.value_of(size).max(LEAST_VARIABLE_SIZE))
                        as f64
                };
                let size = size.as_ref().map_or(UNKNOWN_SIZE, nominal);
                outer * size + (at(subscript, 1) - at(subscript, 0)) as f64
            })
        };
        let strides = (0..loops).map(|depth| stride(depth).abs()).collect();
        Ok(Self {
            array: access.array,
            is_write: access.is_write(),
            must: access.must,
            beside: None,
            element_bytes: array.element_bytes().into(),
            subscripts,
            strides,
        })
    }

    pub fn moves_with(&self, depth: usize) -> bool {
        self.strides[depth] != 0.0
            || self.subscripts.iter().flatten().any(|subscript| subscript.uses(&Var::Dim(depth)))
    }

    /// Whether both are reads that differ only by a few steps of the loop at `depth`.
    pub fn is_beside(&self, other: &Self, depth: usize) -> bool {
        let (Some(own), Some(others)) = (&self.subscripts, &other.subscripts) else { return false };
        let is_near = |(own, other): (&Expr, &Expr)| {
            own == other
                || (own.uses(&Var::Dim(depth))
                    && (own - other).as_constant().is_some_and(|by| by.abs() <= 2))
        };
        self.array == other.array
            && !self.is_write
            && !other.is_write
            && own.iter().zip(others).all(is_near)
    }

    /// Whether it is a write, or one of `patterns` writes its cell.
    pub fn is_written_by(&self, patterns: &[Self]) -> bool {
        self.is_write || patterns.iter().any(|write| write.is_write && write.is_same_cell(self))
    }

    pub fn is_same_cell(&self, other: &Self) -> bool {
        self.array == other.array
            && self.subscripts.is_some()
            && self.subscripts == other.subscripts
    }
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
    pub fn new(statement: &Statement, target: Target) -> Self {
        let reads = statement.accesses.iter().filter(|access| !access.is_write()).count() as f64;
        let is_described =
            !statement.operations.is_empty() || statement.accesses.iter().any(|access| access.must);
        let uncertain = || statement.accesses.iter().filter(|access| !access.must && is_described);
        // Stock Polly's files do not say what a statement computes.
        let mut work = Self {
            slots: if statement.operations.is_empty() { (reads - 1.0).max(0.0) } else { 0.0 },
            latency: 1.0,
            has_branch: uncertain().any(|access| access.relation.is_single_valued() == Ok(true)),
            has_uncertain_write: uncertain().any(Access::is_write),
            has_loop: statement.operations.contains_key("loop"),
            ..Self::default()
        };
        let mut chain = 0.0;
        for (operation, count) in &statement.operations {
            let (slots, lane_slots, latency) = match operation.as_str() {
                "fmuladd" if !target.fma => (1.5, 0.0, 3.0),
                "fmuladd" | "fma" => (1.0, 0.0, 4.0),
                "fmul" | "mul" => (1.0, 0.0, 3.0),
                "fadd" | "fsub" | "minnum" | "maxnum" | "minimum" | "maximum" => (0.7, 0.0, 3.0),
                "fdiv" | "sqrt" => (8.0, 0.5, 13.0),
                "sdiv" | "udiv" | "srem" | "urem" => (0.0, 12.0, 15.0),
                "call" | "frem" | "exp" | "exp2" | "log" | "log2" | "log10" | "pow" | "sin"
                | "cos" | "tan" | "tanh" => (0.0, 40.0, 30.0),
                _ => (0.5, 0.0, 1.0),
            };
            work.slots += slots * f64::from(*count);
            work.lane_slots += lane_slots * f64::from(*count);
            // A remainder is mostly taken of the sum itself.
            let on_chain = if operation.ends_with("rem") { latency } else { ACCUMULATION_CYCLES };
            work.latency = work.latency.max(f64::min(latency, on_chain));
            chain += latency * f64::from(*count);
        }
        work.chain = chain * SHARE_ON_CHAIN;
        if statement.operations.is_empty() {
            work.latency = ACCUMULATION_CYCLES;
        } else if reads_earlier_results(statement) {
            work.latency = work.latency.max(work.chain);
        }
        // A second operation needs a register for its result, and mostly one for a constant.
        work.temporaries =
            if work.slots > 1.0 { 2.0 } else { 0.0 } + if work.slots > 4.0 { 1.0 } else { 0.0 };
        work
    }

    #[must_use]
    pub fn and(self, other: Self) -> Self {
        Self {
            slots: self.slots + other.slots,
            lane_slots: self.lane_slots + other.lane_slots,
            latency: self.latency.max(other.latency),
            chain: self.chain.max(other.chain),
            temporaries: self.temporaries.max(other.temporaries),
            has_loop: self.has_loop || other.has_loop,
            has_branch: self.has_branch || other.has_branch,
            has_uncertain_write: self.has_uncertain_write || other.has_uncertain_write,
        }
    }
}
