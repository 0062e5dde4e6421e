//! Picks the first version that is for the sizes and the processor at hand.

use jscop_expr::Cond;
use jscop_llvm::{Opcode, Predicate, Value};
use jscop_loops::Program;
use jscop_schema::Processor;

use crate::guard::conditions::{Guard, outside};
use crate::target::processor::Generation;

/// One of a region's checked schedules.
pub struct Version {
    pub program: Program,
    pub processor: Option<Processor>,
    /// From 1, for those among a file's `versions`.
    pub number: Option<usize>,
}

impl Version {
    /// What a detailed trace says when it runs.
    pub(crate) fn outcome(&self) -> String {
        let number = self.number.map(|number| format!(", version {number}")).unwrap_or_default();
        let processor = self.processor.map(|own| format!(", for {own}")).unwrap_or_default();
        format!("optimized{number}{processor}")
    }
}

/// A quick test that passes wherever some version may run: the bounds that all of them have, each
/// as the least of them has it.
pub fn any_when(versions: &[Version]) -> Cond {
    let Some((first, others)) = versions.split_first() else { return Cond::FALSE };
    let weakest = |bound: &Cond| {
        others.iter().try_fold(bound.clone(), |bound, other| {
            other.program.when.conjuncts().iter().find_map(|own| weaker(&bound, own))
        })
    };
    Cond::all(first.program.when.conjuncts().iter().filter_map(weakest))
}

/// The one that the other implies, if they differ in no more than a constant.
fn weaker(a: &Cond, b: &Cond) -> Option<Cond> {
    match (a, b) {
        (Cond::NonNegative(own), Cond::NonNegative(other)) => {
            Some(if (own - other).as_constant()? >= 0 { a } else { b }.clone())
        }
        _ => (a == b).then(|| a.clone()),
    }
}

/// Gives the version's position. The guard fails if there is none.
pub(crate) fn pick(guard: &mut Guard, versions: &[Version]) -> Result<Value, String> {
    let (builder, sizes) = (guard.builder, any_when(versions));
    let position = |own: i128| builder.function().integer(32).constant(own);
    if let [Version { processor: None, .. }] = versions {
        if !guard.is_exact(&sizes)? {
            guard.check(&sizes, &outside(&sizes))?;
        }
        return Ok(position(0));
    }
    let is_asked = versions.iter().any(|version| version.processor.is_some());
    let (generation, mut picked) = (is_asked.then(|| Generation::new(builder)), position(-1));
    for (own, version) in versions.iter().enumerate().rev() {
        let mut fits = guard.holds(&version.program.when)?;
        if let Some((generation, processor)) = generation.as_ref().zip(version.processor) {
            fits = builder.binary(Opcode::And, fits, generation.runs(builder, processor));
        }
        picked = builder.select(fits, position(own as i128), picked);
    }
    let is_found = builder.compare(Predicate::SGE, picked, position(0));
    guard.require(is_found, "no version is for these sizes on this processor");
    Ok(picked)
}
