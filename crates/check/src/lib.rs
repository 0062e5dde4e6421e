//! The checker: the only way to a [`Checked`], and so to generated code.
//!
//! # Why a checked proposal is right
//!
//! Fix any parameter values in the original's context and the proposal's `when`.
//!
//! 1. `parts`, `premises`: the proposal has the original's statements with their domains and kinds of
//!    access, and adds nothing but copies. So an instance that reads the same values as in the
//!    original also writes the same values.
//! 2. `coverage`: each instance runs once.
//! 3. `faults`: each added or moved access stays within memory that is certain to be there.
//! 4. `races`: conflicting accesses are ordered by the tree, so every execution that it allows
//!    gives the same result, and it is enough to look at the sequential one. `accumulations`
//!    has the one exception.
//! 5. `order` and `values`: each read sees the write that it saw in the original. An array whose
//!    writes are all unchanged keeps its dependences, which implies this; a read of it that goes
//!    through copies hands its dependences on to the copy that touches the array. For any other
//!    array, the last write before each read is computed for both programs and compared, and so is
//!    the last write to each live cell. `reductions` says what may differ there.
//!
//! By induction over the proposal's order, every instance computes what it did in the original.
//!
//! Each rule is a set of counterexamples that must be empty. An isl error is never an empty set.

mod accumulations;
mod changes;
mod coverage;
mod faults;
mod order;
mod parts;
mod premises;
mod races;
mod reductions;
mod trace;
mod values;
mod witness;

use std::collections::BTreeSet;

use jscop_isl::{Map, Set};
use jscop_model::{
    AccessId, Array, Dependence, Execution, Machine, Proposal, Scop, Statement, Tree,
};
use jscop_schema::Counterexample;

pub use crate::accumulations::Accumulation;
use crate::changes::Changes;

/// A proposal that is proved to compute what its original does.
#[derive(Debug)]
pub struct Checked {
    context: Set,
    when: Option<Set>,
    arrays: Vec<Array>,
    own_arrays: usize,
    machine: Machine,
    statements: Vec<Statement>,
    origins: Vec<Option<usize>>,
    moved: BTreeSet<AccessId>,
    accumulations: Vec<Option<Accumulation>>,
    order: Tree,
}

impl Checked {
    /// The parameter values for which the proof holds.
    pub fn context(&self) -> &Set {
        &self.context
    }

    /// What the proposal adds to the original's context.
    pub fn when(&self) -> Option<&Set> {
        self.when.as_ref()
    }

    /// The original's arrays at their own positions, then the new ones.
    pub fn arrays(&self) -> &[Array] {
        &self.arrays
    }

    /// How many of the arrays are the original's.
    pub fn own_arrays(&self) -> usize {
        self.own_arrays
    }

    /// The original's statements with the proposal's accesses, and the copies.
    pub fn statements(&self) -> &[Statement] {
        &self.statements
    }

    /// A statement's position in the original; `None` for a copy.
    pub fn origin(&self, statement: usize) -> Option<usize> {
        self.origins[statement]
    }

    /// Whether an access is added, private, or touches other cells than in the original.
    pub fn is_moved(&self, statement: usize, position: usize) -> bool {
        self.moved.contains(&AccessId { statement, position })
    }

    /// For each array, whether `reduce` loops accumulate in it.
    pub fn accumulations(&self) -> &[Option<Accumulation>] {
        &self.accumulations
    }

    /// The machine that the schedule is compiled for.
    pub fn machine(&self) -> Machine {
        self.machine
    }

    pub fn order(&self) -> &Tree {
        &self.order
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Refusal {
    Illegal(Box<Counterexample>),
    /// With the budget that ran out.
    Unknown(String),
}

impl From<jscop_isl::Error> for Refusal {
    fn from(error: jscop_isl::Error) -> Self {
        Self::Unknown(error.to_string())
    }
}

/// An original with its dependences, which every proposal for it is judged against.
pub struct Original {
    scop: Scop,
    dependences: Vec<Dependence>,
}

impl Original {
    pub fn new(scop: Scop) -> Result<Self, jscop_model::Error> {
        Ok(Self { dependences: jscop_model::dependences(&scop)?, scop })
    }

    pub fn scop(&self) -> &Scop {
        &self.scop
    }

    pub fn dependences(&self) -> &[Dependence] {
        &self.dependences
    }

    pub fn check(&self, proposal: &Proposal) -> Result<Checked, Refusal> {
        judge(&self.scop, Some(&self.dependences), proposal)
    }
}

/// For a single proposal: finds only the dependences that it could break.
pub fn check(scop: &Scop, proposal: &Proposal) -> Result<Checked, Refusal> {
    judge(scop, None, proposal)
}

fn judge(
    scop: &Scop,
    dependences: Option<&[Dependence]>,
    proposal: &Proposal,
) -> Result<Checked, Refusal> {
    let context = proposal
        .when
        .as_ref()
        .map_or(scop.context().clone(), |when| scop.context().intersect(when));
    let Some(split) = parts::split_alike(scop, proposal, &context)? else {
        return compare(scop, dependences, proposal, context);
    };
    let dependences = dependences.map(|known| split.dependences(known)).transpose()?;
    let mut checked = compare(&split.scop, dependences.as_deref(), proposal, context)?;
    checked.origins.iter_mut().flatten().for_each(|origin| *origin = split.wholes[*origin]);
    Ok(checked)
}

fn compare(
    scop: &Scop,
    dependences: Option<&[Dependence]>,
    proposal: &Proposal,
    context: Set,
) -> Result<Checked, Refusal> {
    let accepted = premises::accept(scop, proposal, &context)?;
    let (old, new) = (scop.execution(), Execution::new(&accepted.statements, &proposal.order));
    let changes = Changes::find(&old, &new, &accepted, &context)?;
    let case = Case {
        context: &context,
        arrays: &accepted.arrays,
        own_arrays: scop.arrays().len(),
        old,
        new,
        changes,
    };
    coverage::check(&case, &proposal.repeated)?;
    faults::check(&case)?;
    order::check(&case, scop, dependences)?;
    let accumulations = (0..case.arrays.len()).map(|array| accumulations::find(&case, array));
    let accumulations = accumulations.collect::<Result<Vec<_>, _>>()?;
    races::check(&case, &accumulations)?;
    values::check(&case)?;
    Ok(Checked {
        machine: scop.machine_on(proposal.processor),
        moved: case.changes.changed().collect(),
        accumulations,
        when: proposal.when.clone(),
        own_arrays: scop.arrays().len(),
        order: proposal.order.clone(),
        context,
        arrays: accepted.arrays,
        statements: accepted.statements,
        origins: accepted.origins,
    })
}

/// The two programs that the rules compare.
struct Case<'a> {
    context: &'a Set,
    arrays: &'a [Array],
    own_arrays: usize,
    old: Execution<'a>,
    new: Execution<'a>,
    changes: Changes,
}

impl Case<'_> {
    /// Whether each instance touches at most one cell.
    fn is_function(&self, touches: &Map) -> jscop_isl::Result<bool> {
        Ok(touches.is_single_valued()?
            || touches.intersect_params(self.context).is_single_valued()?)
    }
}
