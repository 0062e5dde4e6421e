//! The iterations in which each block runs. Dimension `d` counts the iterations of the loop at
//! depth `d`, from zero.

use std::collections::{HashMap, HashSet};

use jscop_expr::{Atom, Cond, Expr};
use jscop_isl::{Dim, Set, Space};
use jscop_llvm::{Block, Loop, Opcode, Value};
use jscop_schema::AssumptionKind;

use crate::assumptions::{Assumptions, Cause, parameter_names};
use crate::chains::Chain;
use crate::choices::{self, Choice};
use crate::size_guards::roots;
use crate::symbolic::{Evaluator, Logic, logic};
use crate::{Failure, Refusal, Result, refuse};

const MAX_CASES: usize = 20;
/// Each is a dimension of its own to isl, whose time is exponential in those.
const MAX_DIVISIONS: usize = 8;

/// The evaluator together with the assumptions that its answers rest on.
pub(crate) struct Modeller<'a> {
    pub chain: &'a Chain<'a>,
    pub evaluator: Evaluator<'a>,
    pub assumptions: Assumptions,
    pub choices: Vec<Choice>,
    /// Those in the branches of the nest at hand.
    divisions: HashSet<Atom>,
    blocks: HashMap<Block, Set>,
    edges: HashMap<(Block, Block), Set>,
    met: HashSet<(Cond, Block)>,
}

/// Says why a value is not affine.
pub(crate) fn not_affine(what: &'static str, at: Value) -> impl Fn(Value) -> Failure {
    move |culprit| {
        let cause = match culprit.opcode() {
            Some(Opcode::Load | Opcode::FCmp) => "depends on data that the loop reads".into(),
            Some(Opcode::Call) => "depends on the result of a call".into(),
            Some(Opcode::Phi) => {
                "depends on a variable that does not change by a fixed step".into()
            }
            Some(_) => format!("is not affine: it uses `{}`", culprit.opcode_name()),
            None => "is not affine".into(),
        };
        Failure::Refused(Refusal { at, reason: format!("{what} {cause}") })
    }
}

impl<'a> Modeller<'a> {
    pub fn new(chain: &'a Chain<'a>) -> Result<Self> {
        let mut modeller = Self {
            chain,
            evaluator: Evaluator::new(chain),
            assumptions: Assumptions::new(),
            choices: Vec::new(),
            divisions: HashSet::new(),
            blocks: HashMap::new(),
            edges: HashMap::from([(chain.entry, Self::outside())]),
            met: HashSet::new(),
        };
        modeller.assume_size_guards()?;
        for &block in &chain.blocks {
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

    /// The iterations in which an edge is taken that neither leaves nor closes a loop.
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
            if self.met.insert((need.clone(), block)) {
                self.require(need, &domain, cause)?;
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

    /// Takes the tests around and within the chain that only skip empty loops to have passed.
    fn assume_size_guards(&mut self) -> Result<()> {
        let (chain, graph) = (self.chain, self.chain.graph);
        let latches = chain
            .blocks
            .iter()
            .filter_map(|block| chain.loop_headed_by(*block))
            .map(|inner| chain.entry_and_latch(inner).1);
        let sizes: HashSet<_> = latches
            .filter_map(Block::condition)
            .flat_map(|condition| roots(graph, condition))
            .collect();
        let mut passed = Vec::new();
        for block in graph.dominators.above(chain.entry.0) {
            if let [test] = *graph.predecessors(block)
                && let Some(condition) = test.condition()
                && test.successors()[0] != test.successors()[1]
            {
                conjuncts(condition, test.successors()[0] == block, &mut passed);
            }
        }
        for (condition, outcome) in passed {
            let tested = roots(graph, condition);
            if !tested.is_empty()
                && tested.is_subset(&sizes)
                && let Ok((holds, needs)) = self.evaluator.condition(condition, chain.entry.0)
                && let Some(holds) = as_size_fact(if outcome { holds } else { !holds })
                && needs.is_empty()
            {
                self.assume_runs(&holds, chain.entry.1.terminator())?;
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

    /// Where the block's branch goes to `to`, as an affine condition, and what that needs.
    fn branch(&mut self, block: Block, to: Block, what: &'static str) -> Result<(Cond, Vec<Cond>)> {
        let (successors, at) = (block.successors(), block.terminator());
        let Some(condition) = block.condition().filter(|_| successors[0] != successors[1]) else {
            return Ok((Cond::TRUE, Vec::new()));
        };
        let (holds, needs) =
            self.evaluator.condition(condition, block).map_err(not_affine(what, at))?;
        let holds = holds.map(&mut |value| self.evaluator.parameters.linearize(value));
        if !holds.is_quasi_affine() {
            return refuse(at, format!("{what} multiplies a loop counter by a variable"));
        }
        let mut divisions = self.divisions.clone();
        let holds = holds.map(&mut |value| {
            let atoms = value.terms().flat_map(|(atoms, _)| atoms);
            divisions.extend(atoms.filter(|atom| matches!(atom, Atom::FloorDiv(..))).cloned());
            value.clone()
        });
        if divisions.len() > MAX_DIVISIONS {
            return refuse(at, "the conditions test too many bits or remainders");
        }
        self.divisions = divisions;
        Ok((if successors[0] == to { holds } else { !holds }, needs))
    }

    fn visit(&mut self, block: Block) -> Result<()> {
        let (chain, at) = (self.chain, block.terminator());
        let domain = match chain.loop_headed_by(block) {
            Some(inner) => self.iterations(inner)?,
            None => {
                let edges = chain
                    .graph
                    .predecessors(block)
                    .iter()
                    .filter_map(|from| self.edges.get(&(*from, block)).cloned());
                let joined = edges
                    .reduce(|all, one| all.union(&one))
                    .expect("the blocks are visited in order");
                // Where branches meet again, the set before the branch is the simpler one.
                let before = chain
                    .dominators
                    .above(block)
                    .skip(1)
                    .find(|above| chain.loops(*above) == chain.loops(block));
                match before.map(|before| self.domain(before)) {
                    Some(before) if self.assumptions.simplify(before).is_subset(&joined)? => {
                        before.clone()
                    }
                    _ => self.assumptions.simplify(&joined),
                }
            }
        };
        if domain.disjuncts()? > MAX_CASES {
            return refuse(at, "the conditions around this code have too many cases");
        }
        self.assumptions.admit(&domain, &self.evaluator.parameters)?;
        self.blocks.insert(block, domain.clone());

        if let Some(&inner) =
            chain.loops(block).last().filter(|inner| chain.entry_and_latch(**inner).1 == block)
        {
            let (_, needs) = self.branch(block, inner.header(), "the loop's bound")?;
            let entered = self.edge(chain.entry_and_latch(inner).0, inner.header()).clone();
            self.edges.extend(chain.graph.exit(inner).map(|exit| ((block, exit), entered)));
            return self.meet(&needs, block, at);
        }
        if self.only_chooses(block) {
            self.edges
                .extend(block.successors().into_iter().map(|to| ((block, to), domain.clone())));
            return Ok(());
        }
        for to in chain.graph.usual_successors(block) {
            let (mut holds, needs) = self.branch(block, to, "a branch")?;
            self.meet(&needs, block, at)?;
            if chain.graph.is_size_guard(block) {
                let passes = std::mem::replace(&mut holds, Cond::TRUE);
                self.assume_runs(&as_size_fact(passes.clone()).unwrap_or(passes), at)?;
            }
            self.edges.insert((block, to), domain.intersect(&holds.to_set(&domain.space())));
        }
        Ok(())
    }

    /// Whether the block is part of a choice, which it begins if its branch is not affine.
    fn only_chooses(&mut self, block: Block) -> bool {
        if self.choices.iter().any(|choice| choice.blocks.contains(&block)) {
            return true;
        }
        let is_affine = self.branch(block, block.successors()[0], "a branch").is_ok();
        let choice = if is_affine { None } else { choices::rooted_at(self.chain, block) };
        choice.map(|choice| self.choices.push(choice)).is_some()
    }

    /// Every iteration up to and including the first whose test says to stop.
    fn iterations(&mut self, inner: Loop) -> Result<Set> {
        let (entry, latch) = self.chain.entry_and_latch(inner);
        let entered = self.assumptions.simplify(self.edge(entry, inner.header()));
        let depth = entered.dim(Dim::Out)?;
        if depth == 0 {
            self.divisions.clear();
        }
        let (goes_on, _) = self.branch(latch, inner.header(), "the loop's bound")?;
        let any = entered.add_dims(Dim::Out, 1);
        let any = any.intersect(&Cond::at_most(0, Expr::dim(depth)).to_set(&any.space()));
        let stops = any.intersect(&(!goes_on).to_set(&any.space()));
        let ending = stops.project_out(Dim::Out, depth, 1);
        let cause = Cause {
            kind: AssumptionKind::Finite,
            at: latch.terminator(),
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

/// The parts of a condition that each have a known outcome when the whole has.
fn conjuncts(condition: Value, outcome: bool, found: &mut Vec<(Value, bool)>) {
    match (logic(condition), outcome) {
        _ if found.len() > 64 => {}
        (Some(Logic::And(a, b)), true) | (Some(Logic::Or(a, b)), false) => {
            conjuncts(a, outcome, found);
            conjuncts(b, outcome, found);
        }
        (Some(Logic::Not(a)), _) => conjuncts(a, !outcome, found),
        _ => found.push((condition, outcome)),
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
