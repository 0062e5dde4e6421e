//! The iterations in which each block runs. Dimension `d` counts the iterations of the loop at
//! depth `d`, from zero.
//!
//! A branch that is not affine restricts no domain, or only by its affine parts. The statements under
//! it test its condition themselves.

use std::collections::{HashMap, HashSet};

use jscop_expr::{Atom, Cond, Expr, Var};
use jscop_isl::{Dim, Set, Space};
use jscop_llvm::{Block, Loop, Opcode, Value};
use jscop_schema::AssumptionKind;

use crate::branches::settled::SettledRegion;
use crate::control::graph::Bias;
use crate::control::size_tests::{inputs_of, sizes_of};
use crate::domains::assumptions::{Assumptions, Cause};
use crate::early::HoistedRegion;
use crate::early::proofs::EarlyReads;
use crate::ir::logic::conjuncts;
use crate::types::bounds::parameter_names;
use crate::types::checks::Probe;
use crate::types::refusal::{Failure, Result, refuse};
use crate::values::evaluator::Evaluator;
use crate::values::not_affine::not_affine;

const MAX_CASES: usize = 20;
/// Each is a dimension of its own to isl, whose time is exponential in those.
const MAX_DIVISIONS: usize = 8;

/// The evaluator together with the assumptions that its answers rest on.
pub(crate) struct Modeller<'a> {
    pub region: &'a HoistedRegion<'a>,
    pub evaluator: Evaluator<'a>,
    pub assumptions: Assumptions,
    /// The assumptions about data.
    pub probes: Vec<Probe>,
    /// All loads that the new code makes ahead of the original.
    pub early_reads: EarlyReads,
    /// Those in the branches of the nest at hand.
    divisions: HashSet<Atom>,
    blocks: HashMap<Block, Set>,
    edges: HashMap<(Block, Block), Set>,
    /// The blocks and edges that data decides about: their sets have every iteration that may run.
    inexact: HashSet<Block>,
    inexact_edges: HashSet<(Block, Block)>,
    met: HashSet<(Cond, Block)>,
    /// What the loops' domains rest on, for the blocks that have no domain yet.
    exit_needs: Vec<(Block, Cond)>,
}

impl<'a> Modeller<'a> {
    pub(super) fn new(region: &'a SettledRegion<'a>) -> Result<Self> {
        let mut modeller = Self {
            region,
            evaluator: Evaluator::new(region),
            assumptions: Assumptions::new(),
            probes: Vec::new(),
            early_reads: region.early_reads.clone(),
            divisions: HashSet::new(),
            blocks: HashMap::new(),
            edges: HashMap::from([(region.entry, Self::outside())]),
            inexact: HashSet::new(),
            inexact_edges: HashSet::new(),
            met: HashSet::new(),
            exit_needs: Vec::new(),
        };
        modeller.learn_assumed_facts()?;
        modeller.assume_size_tests()?;
        for &block in &region.blocks {
            modeller.visit(block)?;
        }
        Ok(modeller)
    }

    /// The domain of what runs once, outside every loop.
    pub fn outside() -> Set {
        Space::of_parameters::<&str>([]).unnamed_set(0).universe()
    }

    pub fn domain(&self, block: Block) -> &Set {
        &self.blocks[&block]
    }

    /// Whether the block runs in every iteration of its domain, and once in each.
    pub fn is_exact(&self, block: Block) -> bool {
        !self.inexact.contains(&block)
    }

    pub fn is_exact_edge(&self, from: Block, to: Block) -> bool {
        !self.inexact_edges.contains(&(from, to))
    }

    /// The iterations of the loops around `to` in which an edge is taken that closes no loop.
    pub fn edge(&self, from: Block, to: Block) -> &Set {
        &self.edges[&(from, to)]
    }

    pub fn require(&mut self, condition: &Cond, domain: &Set, cause: Cause) -> Result<()> {
        self.assumptions.require(condition, domain, &mut self.evaluator.parameters, cause)
    }

    /// Assumes what the evaluator needed for a value that is used in `block`.
    pub fn meet(&mut self, needs: &[Cond], block: Block, at: Value) -> Result<()> {
        let domain = self.blocks.get(&block).cloned().unwrap_or_else(Self::outside);
        let cause =
            Cause { kind: AssumptionKind::NoWrap, at, failure: "an integer would wrap around" };
        for need in needs {
            if !self.met.contains(&(need.clone(), block)) {
                self.require(need, &domain, cause)?;
                self.met.insert((need.clone(), block));
            }
        }
        Ok(())
    }

    /// Limits the parameters that `value` compares or divides, so that 64 bits are enough for that.
    pub fn limit_compared(&mut self, value: &Expr) -> Result<()> {
        let inexact =
            value.filter(|atoms, _| atoms.iter().any(|atom| !matches!(atom, Atom::Var(_))));
        let names: Vec<_> = parameter_names(&inexact).collect();
        let mentioning = Space::of_parameters(names.iter().map(String::as_str)).universe();
        self.assumptions.admit(&mentioning, &self.evaluator.parameters)
    }

    /// What an `assume` before the region says of its parameters needs no check.
    fn learn_assumed_facts(&mut self) -> Result<()> {
        let (region, graph) = (self.region, self.region.graph);
        let sizes = self.sizes();
        let before = graph.dominators.above(region.entry.0).flat_map(Block::instructions);
        let mut facts = Vec::new();
        for hint in before.filter(|call| call.callee().is_some_and(|name| name == "llvm.assume")) {
            conjuncts(hint.operands()[0], true, &mut facts);
        }
        for (condition, outcome) in facts {
            // Only a comparison of a value itself is sure to be undefined if that is poison.
            let is_direct = |operand: &Value| operand.is_constant() || sizes.contains(operand);
            if condition.opcode() == Some(Opcode::ICmp)
                && condition.operands().iter().all(is_direct)
                && let Ok((holds, needs)) = self.evaluator.condition(condition, region.entry.0)
                && needs.is_empty()
            {
                let fact = if outcome { holds } else { !holds };
                self.assumptions.learn(&fact, &self.evaluator.parameters)?;
            }
        }
        Ok(())
    }

    /// What the bounds of the region's loops are computed from.
    fn sizes(&self) -> HashSet<Value> {
        self.region.headed_loops().flat_map(|inner| sizes_of(self.region.graph, inner)).collect()
    }

    /// Takes the tests around and within the region that only skip empty loops to have passed.
    fn assume_size_tests(&mut self) -> Result<()> {
        let (region, graph) = (self.region, self.region.graph);
        let sizes = self.sizes();
        let mut passed = Vec::new();
        for block in graph.dominators.above(region.entry.0) {
            if let [test] = *graph.predecessors(block)
                && let Some(condition) = test.condition()
                && test.successors()[0] != test.successors()[1]
            {
                conjuncts(condition, test.successors()[0] == block, &mut passed);
            }
        }
        for (condition, outcome) in passed {
            let tested = inputs_of(graph, condition);
            if !tested.is_empty()
                && tested.is_subset(&sizes)
                && let Ok((holds, needs)) = self.evaluator.condition(condition, region.entry.0)
                && let Some(holds) = as_size_fact(if outcome { holds } else { !holds })
                && needs.is_empty()
            {
                self.assume_runs(&holds, region.entry.1.terminator())?;
            }
        }
        Ok(())
    }

    fn assume_runs(&mut self, holds: &Cond, at: Value) -> Result<()> {
        self.require(
            holds,
            &Self::outside(),
            Cause { kind: AssumptionKind::LoopRuns, at, failure: "a loop is empty or very short" },
        )
    }

    /// The condition as isl can hold it, if it can at a fair cost.
    fn admissible(&mut self, holds: &Cond) -> Option<Cond> {
        let holds = self.evaluator.parameters.linearize_condition(holds);
        let mut divisions = self.divisions.clone();
        let holds = holds.map(&mut |value| {
            collect_divisions(value, &mut divisions);
            value.clone()
        });
        let fits = holds.is_quasi_affine()
            && divisions.len() <= MAX_DIVISIONS
            && cases(&holds) <= MAX_CASES;
        fits.then(|| self.divisions = divisions).map(|()| holds)
    }

    fn visit(&mut self, block: Block) -> Result<()> {
        let (domain, is_exact) = self.reach(block)?;
        self.assumptions.admit(&domain, &self.evaluator.parameters)?;
        self.blocks.insert(block, domain);
        self.inexact.extend((!is_exact).then_some(block));
        let needs =
            self.exit_needs.extract_if(.., |(test, _)| *test == block).map(|(_, need)| need);
        let needs: Vec<_> = needs.collect();
        self.meet(&needs, block, block.terminator())?;
        self.assume_usual_way(block)?;
        self.region.successors(block).into_iter().try_for_each(|to| self.follow(block, to))
    }

    /// The block's domain, and whether that is exact.
    fn reach(&mut self, block: Block) -> Result<(Set, bool)> {
        let region = self.region;
        if let Some(opaque) = region.opaque_loop(block) {
            return Ok((self.domain(region.entry_and_latch(opaque).0).clone(), false));
        }
        let too_many = || {
            refuse(
                block.terminator(),
                "the conditions around this code have too many cases; give borders their own loops",
            )
        };
        if let Some(inner) = region.loop_headed_by(block) {
            let domain = self.iterations(inner)?;
            let is_exact = self.is_exact(region.entry_and_latch(inner).0);
            return if domain.disjuncts()? > MAX_CASES {
                too_many()
            } else {
                Ok((domain, is_exact))
            };
        }
        if let Some(equivalent) = region.control_equivalent(block) {
            return Ok((self.domain(equivalent).clone(), self.is_exact(equivalent)));
        }
        let edges = region.predecessors(block).map(|from| self.edge(from, block).clone());
        let joined = edges.reduce(|all, one| all.union(&one)).expect("blocks are visited in order");
        let is_exact = region.predecessors(block).all(|from| self.is_exact_edge(from, block));
        let (joined, before) =
            (self.assumptions.simplify(&joined), region.dominator_in_loop(block));
        Ok(match before.map(|before| self.domain(before)) {
            Some(before) if joined.disjuncts()? > MAX_CASES => (before.clone(), false),
            None if joined.disjuncts()? > MAX_CASES => return too_many(),
            // Where branches meet again, the set before the branch is the simpler one.
            Some(before) if self.assumptions.simplify(before).is_subset(&joined)? => {
                (before.clone(), is_exact)
            }
            _ => (joined, is_exact),
        })
    }

    fn assume_usual_way(&mut self, block: Block) -> Result<()> {
        let Some(kind @ (Bias::Size | Bias::Error)) = self.region.bias(block) else {
            return Ok(());
        };
        let at = block.terminator();
        let (passes, needs) = self.evaluator.passes(block).map_err(not_affine("a test", at))?;
        self.meet(&needs, block, at)?;
        if kind == Bias::Size && !passes.mentions(&mut |variable| matches!(variable, Var::Dim(_))) {
            return self.assume_runs(&as_size_fact(passes.clone()).unwrap_or(passes), at);
        }
        let line = at.location().map_or(String::new(), |place| format!(" in line {}", place.line));
        let failure = format!("the test{line} may lead to an error or a call");
        let cause = Cause { kind: AssumptionKind::NoError, at, failure: &failure };
        let domain = &self.blocks[&block];
        self.assumptions.require(&passes, domain, &mut self.evaluator.parameters, cause)
    }

    /// Records the iterations in which the edge is taken.
    fn follow(&mut self, from: Block, to: Block) -> Result<()> {
        let region = self.region;
        let (holds, is_whole) = if region.opaque_loop(from).is_some() {
            (Cond::TRUE, false)
        } else {
            self.branch(from, to)?
        };
        let (own, staying) = (region.loops(from), region.loops(to).len());
        if !region.has(to) || own.last().is_some_and(|inner| inner.header() == to) {
            return Ok(());
        }
        let domain = self.domain(from);
        let taken = domain.intersect(&holds.to_set(&domain.space()));
        let left = own.last().filter(|inner| !region.graph.contains(**inner, to));
        let (taken, is_exact) = match left {
            Some(&inner) if region.exits(inner).count() == 1 => {
                let (entry, header) = (region.entry_and_latch(inner).0, inner.header());
                (self.edge(entry, header).clone(), self.is_exact(header))
            }
            Some(_) => (
                taken.project_out(Dim::Out, staying, own.len() - staying),
                is_whole && self.is_exact(from),
            ),
            None => (taken, is_whole && self.is_exact(from)),
        };
        self.edges.insert((from, to), taken);
        self.inexact_edges.extend((!is_exact).then_some((from, to)));
        Ok(())
    }

    /// An affine condition that holds wherever the edge is taken, and whether it holds only there.
    fn branch(&mut self, from: Block, to: Block) -> Result<(Cond, bool)> {
        let at = from.terminator();
        if self.region.successors(from).len() == 1 {
            return Ok((Cond::TRUE, true));
        }
        if let Ok((holds, needs)) = self.evaluator.goes(from, to)
            && let Some(holds) = self.admissible(&holds)
        {
            // A test that relies on wrapping around is left to the statements.
            match self.meet(&needs, from, at) {
                Err(Failure::Refused(_)) => {}
                met => return met.map(|()| (holds, true)),
            }
        }
        let (mut parts, mut implied) = (Vec::new(), Vec::new());
        if let Some(condition) = from.condition() {
            conjuncts(condition, from.successors()[0] == to, &mut parts);
        }
        for (part, outcome) in parts {
            if let Ok((holds, needs)) = self.evaluator.condition(part, from)
                && let Some(holds) = self.admissible(&if outcome { holds } else { !holds })
                && needs.is_empty()
            {
                implied.push(holds);
            }
        }
        let implied = Cond::all(implied);
        Ok((if cases(&implied) <= MAX_CASES { implied } else { Cond::TRUE }, false))
    }

    /// Every iteration up to and including the first whose test says to stop.
    fn iterations(&mut self, inner: Loop) -> Result<Set> {
        let (entry, latch) = self.region.entry_and_latch(inner);
        let entered = self.assumptions.simplify(self.edge(entry, inner.header()));
        let depth = entered.dim(Dim::Out)?;
        if depth == 0 {
            self.divisions.clear();
        }
        let at = latch.terminator();
        let stops = self.evaluator.stops(inner).map_err(not_affine("the loop's bound", at))?;
        self.exit_needs.extend(stops.needs.iter().cloned());
        let Some(stops) = self.admissible(&stops.condition()) else {
            return refuse(
                at,
                "the loop's bound has too many cases or remainders; compute it before the nest",
            );
        };
        let any = entered.add_dims(Dim::Out, 1);
        let any = any.intersect(&Cond::at_most(0, Expr::dim(depth)).to_set(&any.space()));
        let stops = any.intersect(&stops.to_set(&any.space()));
        let ending = stops.project_out(Dim::Out, depth, 1);
        let cause = Cause {
            kind: AssumptionKind::Finite,
            at,
            failure: "a loop's counter would pass its bound",
        };
        self.assumptions.exclude(
            &entered.subtract(&ending).params(),
            &self.evaluator.parameters,
            cause,
        )?;

        let same_outer = (0..depth)
            .fold(any.space().map_to(&any.space()).universe_map(), |map, outer| {
                map.equate(Dim::In, outer, Dim::Out, outer)
            });
        let beyond = stops.apply(&same_outer.order_lt(Dim::In, depth, Dim::Out, depth));
        Ok(self
            .assumptions
            .simplify(&any.intersect(&ending.add_dims(Dim::Out, 1)).subtract(&beyond)))
    }
}

fn collect_divisions(value: &Expr, found: &mut HashSet<Atom>) {
    for atom in value.terms().flat_map(|(atoms, _)| atoms) {
        match atom {
            Atom::Var(_) => {}
            Atom::FloorDiv(dividend, _) => {
                found.insert(atom.clone());
                collect_divisions(dividend, found);
            }
            Atom::Min(a, b) | Atom::Max(a, b) | Atom::Select(_, a, b) => {
                [a, b].into_iter().for_each(|side| collect_divisions(side, found))
            }
        }
    }
}

/// How many convex pieces the condition has when it is multiplied out.
fn cases(condition: &Cond) -> usize {
    match condition {
        Cond::All(parts) => parts.iter().map(cases).fold(1, usize::saturating_mul),
        Cond::Any(parts) => parts.iter().map(cases).fold(0, usize::saturating_add),
        _ => 1,
    }
}

/// A convex condition that implies the given one and is as good for sizes: an unsigned size that
/// is not zero, or is above some constant, is not taken to be huge.
fn as_size_fact(condition: Cond) -> Option<Cond> {
    let rises = |part: &Cond| matches!(part, Cond::NonNegative(value) if value.terms().all(|(atoms, factor)| atoms.is_empty() || factor > 0));
    match condition {
        Cond::All(parts) => {
            parts.into_iter().map(as_size_fact).collect::<Option<Vec<_>>>().map(Cond::all)
        }
        Cond::Any(parts) => {
            let from_zero = |part: &Cond| matches!(part, Cond::NonNegative(value) if value.constant_term() == -1);
            let is_unsigned_test =
                parts.len() == 2 && parts.iter().any(|part| from_zero(part) && !rises(part));
            parts.into_iter().find(rises).filter(|_| is_unsigned_test)
        }
        _ => Some(condition),
    }
}
