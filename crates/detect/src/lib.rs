//! From LLVM IR to SCoPs.
//!
//! For each run of sibling loop nests: `symbolic` reads integers and addresses as polynomials,
//! `domains` finds the iterations of each block, `memory` and `shapes` turn addresses into
//! subscripts, `statements` makes one statement for each store, and `scalars` moves accumulators
//! back into the cells that they stand for. Whatever is taken for granted on the way goes through
//! `assumptions`, and so becomes a run-time check. Nothing here changes the IR.

mod addresses;
mod alternatives;
mod arrays;
mod assumptions;
mod availability;
mod body;
mod branches;
mod calls;
mod chains;
mod domains;
mod draft;
mod endings;
mod error_paths;
mod export;
mod fields;
mod first_iteration;
mod floats;
mod forks;
mod graph;
mod integers;
mod invariants;
mod joins;
mod layout;
mod memory;
mod names;
mod opaque_loops;
mod opaque_statement;
mod overlap;
mod parameters;
mod pending;
mod piece_terms;
mod pieces;
mod pragmas;
mod predicates;
mod probes;
mod reductions;
mod region;
mod roots;
mod row_lengths;
mod rows;
mod scalars;
mod scattered;
mod shapes;
mod sites;
mod size_guards;
mod skips;
mod statements;
mod strides;
mod swaps;
mod sweeps;
mod symbolic;
mod target;
mod tidy;
mod triangles;
mod writes;

use std::collections::HashSet;

use jscop_isl::Budget;
use jscop_llvm::{Function, Loop, Value};

use crate::chains::Chain;
use crate::graph::Graph;

pub use assumptions::PARAMETER_LIMIT;
pub use body::{Body, Term};
pub use calls::{effects, is_known_helper, is_square_root};
pub use floats::{Harmless, folds_otherwise, harmless};
pub use invariants::Preliminary;
pub use layout::{Base, Layout, Root, Table};
pub use pragmas::{Pragmas, Request, Transformation};
pub use probes::Probe;
pub use region::{Check, Definition, Escape, Region, Storage};
pub use rows::{Level, RowCheck, Stretches};

#[derive(Default)]
pub struct Detection {
    /// Later regions first: that is the order in which their code must be replaced.
    pub regions: Vec<Region>,
    pub refusals: Vec<(Loop, Refusal)>,
    /// Loops that run only when some size is tiny. Most are LLVM's copies of others.
    pub unusual: Vec<Loop>,
}

/// Why a loop nest is no SCoP.
pub struct Refusal {
    pub at: Value,
    pub reason: String,
}

pub(crate) enum Failure {
    Refused(Refusal),
    Isl(jscop_isl::Error),
}

impl From<jscop_isl::Error> for Failure {
    fn from(error: jscop_isl::Error) -> Self {
        Self::Isl(error)
    }
}

pub(crate) type Result<T, E = Failure> = std::result::Result<T, E>;

pub(crate) fn refuse<T>(at: Value, reason: impl Into<String>) -> Result<T> {
    Err(Failure::Refused(Refusal { at, reason: reason.into() }))
}

/// Which loops to model.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Selection {
    All,
    /// Not those whose new code could run much longer than they do.
    Worthwhile,
    /// Nor loops that have no loop inside them, unless they adjoin one that has.
    Nests,
}

/// The budget is for each region. Calls of the functions in `debug_calls` may run in a new order.
pub fn detect(
    function: Function,
    budget: Budget,
    selection: Selection,
    debug_calls: &[String],
) -> Detection {
    let graph = Graph::new(function, debug_calls);
    let mut search = Search {
        graph: &graph,
        budget,
        selection,
        wanted: HashSet::new(),
        found: Detection::default(),
    };
    search.inside(None);
    let unusual = graph.loops().iter().filter(|inner| !graph.is_usual(inner.header()));
    Detection { unusual: unusual.copied().collect(), ..search.found }
}

struct Search<'a> {
    graph: &'a Graph,
    budget: Budget,
    selection: Selection,
    /// Values that the new code of later regions uses, though the old code may not.
    wanted: HashSet<Value>,
    found: Detection,
}

impl Search<'_> {
    fn inside(&mut self, parent: Option<Loop>) {
        for chain in chains::find(self.graph, parent).into_iter().rev() {
            self.attempt(&chain);
        }
    }

    fn attempt(&mut self, nests: &[Loop]) {
        let Some(first) = nests.first().map(|nest| nest.header().terminator()) else { return };
        if self.selection == Selection::Nests
            && nests.iter().all(|nest| pragmas::is_plain_single(self.graph, *nest))
        {
            for single in nests {
                self.refuse(
                    *single,
                    single.header().terminator(),
                    "a single loop is left to LLVM's own vectorizer".into(),
                );
            }
            return;
        }
        let (at, reason) = match self.budget.run(|| {
            region::model(
                &Chain::new(self.graph, nests)?,
                &self.wanted,
                self.selection != Selection::All,
            )
        }) {
            Ok(region) => {
                self.wanted.extend(region.inputs());
                return self.found.regions.push(region);
            }
            Err(Failure::Refused(Refusal { at, reason })) => (at, reason),
            Err(Failure::Isl(error)) => {
                (first, format!("the loops are too intricate to model: {error}"))
            }
        };
        if let [nest] = nests {
            self.refuse(*nest, at, reason);
            return self.inside(Some(*nest));
        }
        let culprit = nests.iter().rposition(|nest| {
            self.graph.rank(nest.header()) <= at.block().map_or(0, |block| self.graph.rank(block))
        });
        let (before, rest) = nests.split_at(culprit.unwrap_or(0));
        for part in [&rest[1..], &rest[..1], before] {
            self.attempt(part);
        }
    }

    fn refuse(&mut self, refused: Loop, at: Value, reason: String) {
        self.found.refusals.push((refused, Refusal { at, reason }));
    }
}
