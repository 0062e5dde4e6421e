//! What the user's pragmas ask of a region's schedule.

use std::collections::HashMap;

use jscop_llvm::{Loop, LoopProperties};

/// What LLVM does only for innermost loops, or not at all.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Transformation {
    Distribute,
    Vectorize { lanes: Option<u64> },
    UnrollAndJam { copies: Option<u64> },
}

pub struct Request {
    pub transformation: Transformation,
    pub source: Loop,
    pub depth: usize,
    pub statements: Vec<usize>,
}

#[derive(Default)]
pub struct Pragmas {
    /// In the order in which they apply.
    pub requests: Vec<Request>,
    /// Statements that are to run in vector lanes, no matter how.
    pub vectorized: Vec<usize>,
    /// For each loop, its properties once the requests are met.
    pub(crate) remaining: HashMap<Loop, LoopProperties>,
    /// The loops around each statement, outermost first.
    pub(crate) around: Vec<Vec<Loop>>,
}

impl Pragmas {
    /// The properties for a new loop, if the schedule is the one that the requests make.
    pub fn inherited(&self, statement: usize, depth: usize) -> Option<&LoopProperties> {
        self.remaining.get(self.around.get(statement)?.get(depth)?)
    }

    /// Whether they leave LLVM a loop that it must vectorize.
    pub fn force_vectorizer(&self) -> bool {
        let forces = |own: &LoopProperties| own.number("llvm.loop.vectorize.enable") == Some(1);
        self.remaining.values().any(forces)
    }

    /// Takes the requests off the original loops, or LLVM would warn that it could not meet them.
    pub fn settle(&self) {
        for Request { source, .. } in &self.requests {
            source.latch().inspect(|latch| latch.set_loop_properties(&self.remaining[source]));
        }
    }
}
