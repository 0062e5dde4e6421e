//! Tries the candidates of a function, from the largest down.

use std::collections::HashSet;

use jscop_isl::Budget;
use jscop_llvm::{Block, Function, Loop, Opcode, Value};
use jscop_schema::AssumptionKind;

use crate::control::biases::graph_of;
use crate::control::candidates;
use crate::control::graph::Graph;
use crate::control::pragmas::is_plain_single;
use crate::driver::phases;
use crate::driver::phases::Outcome;
use crate::types::refusal::{Failure, Refusal};
use crate::types::region::Region;

#[derive(Default)]
pub struct Detection {
    /// Later regions first: that is the order in which their code must be replaced.
    pub regions: Vec<Region>,
    /// For each of those, in the same order, the regions within its original loops that are worth
    /// having if its checks fail. They must be replaced after it.
    pub reserves: Vec<Vec<Region>>,
    pub refusals: Vec<(Loop, Refusal)>,
    /// Loops that run only when some size is tiny. Most are LLVM's copies of others.
    pub unusual: Vec<Loop>,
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

#[derive(Clone, Copy)]
pub struct Settings<'a> {
    /// For each region.
    pub budget: Budget,
    pub selection: Selection,
    /// The functions whose calls may run in a new order.
    pub debug_calls: &'a [String],
    /// Whether the new loops may call the OpenMP runtime.
    pub has_threads: bool,
}

pub fn detect(function: Function, settings: Settings) -> Detection {
    detect_watched(function, settings, &mut |_| {})
}

pub(crate) fn detect_watched(
    function: Function,
    Settings { budget, selection, debug_calls, has_threads }: Settings,
    watch: &mut dyn FnMut(Outcome),
) -> Detection {
    let mut graph = graph_of(function, debug_calls);
    graph.has_threads = has_threads;
    let mut search = Search {
        graph: &graph,
        budget,
        selection,
        wanted: HashSet::new(),
        found: Detection::default(),
        is_reserve: false,
        watch,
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
    is_reserve: bool,
    watch: &'a mut dyn FnMut(Outcome),
}

impl Search<'_> {
    fn inside(&mut self, parent: Option<Loop>) {
        for nests in candidates::find(self.graph, parent).into_iter().rev() {
            self.attempt(&nests);
        }
    }

    fn attempt(&mut self, nests: &[Loop]) {
        let Some(first) = nests.first().map(|nest| nest.header().terminator()) else { return };
        if self.selection == Selection::Nests
            && nests.iter().all(|nest| is_plain_single(self.graph, *nest))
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
        (self.watch)(Outcome::Candidate(nests));
        let (at, reason) = match self.budget.run(|| {
            phases::model(
                self.graph,
                nests,
                &self.wanted,
                self.selection != Selection::All,
                self.watch,
            )
        }) {
            Ok(region) => {
                let reserves = self.reserves(&region, nests);
                self.wanted.extend(reserves.iter().chain([&region]).flat_map(Region::inputs));
                self.found.reserves.push(reserves);
                return self.found.regions.push(region);
            }
            Err(Failure::Refused(Refusal { at, reason })) => (at, reason),
            Err(Failure::Isl(error)) => {
                (first, format!("the loops are too intricate to model: {error}"))
            }
        };
        (self.watch)(Outcome::Refused(&reason));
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

    /// They double the code, so only a region gets them whose outer loops add doubts of their own.
    fn reserves(&self, region: &Region, nests: &[Loop]) -> Vec<Region> {
        let assumes = |kind| region.jscop.assumptions.iter().any(|own| own.kind == kind);
        let is_doubtful = assumes(AssumptionKind::NoError)
            || assumes(AssumptionKind::InBounds) && stores_between_nests(self.graph, nests);
        if !is_doubtful || self.is_reserve {
            return Vec::new();
        }
        let mut search = Search {
            selection: Selection::Nests,
            wanted: self.wanted.clone(),
            found: Detection::default(),
            is_reserve: true,
            watch: &mut |_| {},
            ..*self
        };
        nests.iter().rev().for_each(|nest| search.inside(Some(*nest)));
        search.found.regions
    }

    fn refuse(&mut self, refused: Loop, at: Value, reason: String) {
        self.found.refusals.push((refused, Refusal { at, reason }));
    }
}

/// Whether an outermost loop itself stores, as a time loop does that feeds a source or keeps a record.
fn stores_between_nests(graph: &Graph, nests: &[Loop]) -> bool {
    let is_own =
        |block: &Block| graph.function.loop_of(*block).is_some_and(|own| nests.contains(&own));
    let mut instructions = graph.function.blocks().filter(is_own).flat_map(Block::instructions);
    instructions.any(|own| own.opcode() == Some(Opcode::Store))
}
