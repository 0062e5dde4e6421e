//! From a checked schedule to plain loops.
//!
//! isl generates the loops down to the *kernels*: the innermost statements together with the loops
//! that they accumulate over. Unrolling, vector lanes, masks and registers come afterwards, on our
//! own expressions, which keeps isl's share of the work small.

mod ast;
mod kernel;
mod node;
mod outline;
mod placement;
mod print;
mod range;
mod registers;
mod separate;

use jscop_check::{Accumulation, Checked};
use jscop_expr::{Cond, Expr, Var};
use jscop_isl::{Error, Result, Set};
use jscop_model::{Access, Array, Machine, Tree};

pub use node::{Cell, Instance, Loop, Node, Place, Register};
pub use print::{Annotate, to_c};

/// All that code generation needs of a checked schedule. It holds no isl object.
#[non_exhaustive]
pub struct Program {
    /// Right where the original's context and `when` hold.
    pub body: Node,
    pub when: Cond,
    /// The one that its vectors are cut for.
    pub machine: Machine,
    pub parameters: Vec<String>,
    /// No expression of the body overflows 64 bits while each parameter's magnitude is at most
    /// this. `None` if some do for any parameters.
    pub parameter_limit: Option<i128>,
    /// The original's arrays at their own positions, then the new ones.
    pub arrays: Vec<Array>,
    /// Each statement's position in the original; `None` for a copy.
    pub origins: Vec<Option<usize>>,
    /// For each statement, whether each of its accesses writes.
    pub writes: Vec<Vec<bool>>,
    /// For each array, how many loops are around each place where it is made private.
    pub private_depths: Vec<Vec<usize>>,
    /// For each array, whether `reduce` loops accumulate in it.
    pub accumulations: Vec<Option<Accumulation>>,
}

impl Program {
    /// The position in the original of each statement that runs in `node`, other than copies.
    pub fn origins_in(&self, node: &Node) -> impl Iterator<Item = usize> {
        node.instances().into_iter().filter_map(|run| self.origins[run.statement])
    }

    /// The parameters that `when` leaves one value.
    pub fn fixed_sizes(&self) -> impl Iterator<Item = (Var, i128)> {
        self.when.conjuncts().iter().filter_map(|part| {
            let Cond::Zero(difference) = part else { return None };
            let size = difference.variables().pop_first()?;
            let (sign, constant) = (difference.constant_stride(&size)?, difference.constant_term());
            let is_alone = *difference == Expr::from(size.clone()) * sign + constant;
            (is_alone && sign.abs() == 1).then_some((size, -sign * constant))
        })
    }
}

pub fn generate(checked: &Checked) -> Result<Program> {
    for known in [&without_large_bounds(checked.context())?, checked.context()] {
        let body = outline::generate(checked, known)?;
        if body.instances().into_iter().all(|instance| has_addresses(checked, instance)) {
            return Ok(Program {
                when: checked.when().map_or(Ok(Cond::TRUE), Cond::from_set)?,
                machine: checked.machine(),
                parameters: checked.context().space().parameter_names()?,
                parameter_limit: range::parameter_limit(&body),
                arrays: checked.arrays().to_vec(),
                origins: (0..checked.statements().len())
                    .map(|index| checked.origin(index))
                    .collect(),
                writes: (checked.statements().iter())
                    .map(|statement| statement.accesses.iter().map(Access::is_write).collect())
                    .collect(),
                private_depths: (0..checked.arrays().len())
                    .map(|array| private_depths(checked.order(), array, 0))
                    .collect(),
                accumulations: checked.accumulations().to_vec(),
                body,
            });
        }
    }
    Err(Error::Failed("an access that has moved is not made by every instance".into()))
}

fn private_depths(tree: &Tree, array: usize, depth: usize) -> Vec<usize> {
    if matches!(tree, Tree::Private { arrays, .. } if arrays.contains(&array)) {
        return vec![depth];
    }
    let depth = depth + usize::from(matches!(tree, Tree::Loop { .. }));
    tree.children().iter().flat_map(|child| private_depths(child, array, depth)).collect()
}

/// Only an access that has not moved can fall back on the original's address.
fn has_addresses(checked: &Checked, instance: &Instance) -> bool {
    instance.places.iter().enumerate().all(|(position, place)| {
        !matches!(place, Place::Somewhere(_)) || !checked.is_moved(instance.statement, position)
    })
}

/// The limits of integer types never simplify a loop, and they make isl use big numbers.
fn without_large_bounds(context: &Set) -> Result<Set> {
    let is_large = |value: &Expr| value.constant_term().abs() > 1 << 24;
    let hull = Cond::from_set(&context.remove_divs().simple_hull().to_set())?;
    let kept = hull
        .conjuncts()
        .iter()
        .filter(|part| !matches!(part, Cond::NonNegative(value) if is_large(value)))
        .cloned();
    Ok(Cond::all(kept).to_set(&context.space()))
}
