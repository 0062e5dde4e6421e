//! How long the original loops should take, as a function of the sizes.

use jscop_expr::Expr;
use jscop_isl::{Dim, Result};
use jscop_model::{Effort, Scop};
use jscop_schema::Target;

use crate::cost::estimate::of_leaf;
use crate::profile::sample::nominal_parameters;

/// Statements overlap in the processor, and LLVM may do better than the model has it.
const AT_BEST: f64 = 0.5;
/// The least that the estimate is in doubt by.
const DOUBT: f64 = 4.0;
const MAX_NESTS: usize = 6;

/// That of the costliest nests.
pub fn efforts(scop: &Scop) -> Result<Vec<Effort>> {
    let (sample, proposal, machine) = (nominal_parameters(scop)?, scop.unchanged(), scop.machine());
    let roomy = Target { l1_bytes: u32::MAX, l2_bytes: u32::MAX, ..*machine }.into();
    let mut nests = Vec::<(Effort, f64)>::new();
    for leaf in scop.order().leaves() {
        let (instances, marks) = (leaf.instances(scop.statements()), vec![None; leaf.times.len()]);
        let hull = instances.remove_divs().simple_hull().to_set();
        let length = |depth| Expr::range_of(&hull, depth).map(|(least, most)| most - least + 1);
        let lengths = (0..hull.dim(Dim::Out)?).map(length).collect::<Result<Vec<_>>>()?;
        let volume: f64 = lengths.iter().map(|own| sample.value_of(own).max(1) as f64).product();
        let [cached, fetched] = [roomy, machine]
            .map(|machine| of_leaf(scop, &proposal, leaf, &marks, &sample, machine));
        let least = cached? * AT_BEST / volume;
        let most = (fetched? / volume).max(least * DOUBT);
        match nests.iter_mut().find(|(other, _)| other.lengths == lengths) {
            Some((other, _)) => other.cycles = [other.cycles[0] + least, other.cycles[1] + most],
            None => nests.push((Effort { lengths, cycles: [least, most] }, volume)),
        }
    }
    nests.sort_by(|(a, own), (b, other)| (b.cycles[0] * other).total_cmp(&(a.cycles[0] * own)));
    Ok(nests.into_iter().take(MAX_NESTS).map(|(effort, _)| effort).collect())
}
