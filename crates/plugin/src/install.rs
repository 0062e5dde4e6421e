//! Puts checked loops into the function, and reports how that went.

use jscop_detect::Region;
use jscop_emit::{Failure, Timing};
use jscop_loops::Program;
use jscop_ops::{Clock, PluginOptions};

use crate::decide::Replacement;
use crate::report::Reporter;

/// Gives whether the function has changed.
pub(crate) fn install(
    reporter: &Reporter,
    region: &Region,
    Replacement { versions, notes, efforts }: Replacement,
) -> bool {
    if !versions.iter().all(|own| has_lanes_for(&own.program, &region.pragmas.vectorized)) {
        let reason = "a pragma asks for vectorization, which LLVM does and our schedule does not";
        reporter.left_alone(region, reason.into());
        return false;
    }
    let PluginOptions { trace, trace_versions, parallel, force, verify, clock, .. } =
        *reporter.options;
    let timing = (clock == Clock::Random)
        .then_some(Timing::Random)
        .or(efforts.as_deref().map(Timing::Measured));
    let settings = jscop_emit::Settings {
        trace: trace || trace_versions,
        trace_versions,
        parallel,
        force,
        verify,
        timing,
    };
    match jscop_emit::replace(reporter.function, region, &versions, settings) {
        Ok(()) => {
            reporter.optimized(region, &versions, notes);
            let not_compared = jscop_emit::why_not_compared(reporter.function, region);
            if let Some(reason) = not_compared.filter(|_| verify) {
                reporter.warn(&format!("{} is not compared: {reason}", region.jscop.name));
            }
            region.pragmas.settle();
            true
        }
        Err(Failure::Declined(reason)) => {
            reporter.left_alone(region, reason);
            false
        }
        Err(Failure::Invalid(complaint)) => {
            let (name, complaint) = (&region.jscop.name, complaint.trim_end());
            reporter.warn(&format!(
                "internal error in {name}, whose loops are left as they were: \
                 LLVM's verifier refuses the new code: {complaint}"
            ));
            reporter.left_alone(region, "LLVM's verifier refuses the new code".into());
            // Phis may be left where the two versions would have met.
            true
        }
    }
}

fn has_lanes_for(program: &Program, statements: &[usize]) -> bool {
    let in_lanes = program.body.instances().into_iter().filter(|instance| instance.lanes > 1);
    let in_lanes: Vec<_> = in_lanes.filter_map(|run| program.origins[run.statement]).collect();
    statements.iter().all(|statement| in_lanes.contains(statement))
}
