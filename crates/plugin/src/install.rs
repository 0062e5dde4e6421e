//! Puts checked loops into the function, and reports how that went.

use jscop_detect::Region;
use jscop_loops::Program;
use jscop_ops::PluginOptions;

use crate::report::Reporter;

/// Gives whether the function has changed.
pub(crate) fn install(
    reporter: &Reporter,
    region: &Region,
    program: &Program,
    notes: Vec<String>,
) -> bool {
    if !has_lanes_for(program, &region.pragmas.vectorized) {
        let reason = "a pragma asks for vectorization, which LLVM does and our schedule does not";
        reporter.left_alone(region, reason.into());
        return false;
    }
    let PluginOptions { trace, parallel, force, .. } = *reporter.options;
    let settings = jscop_emit::Settings { trace, parallel, force };
    match jscop_emit::replace(reporter.function, region, program, settings) {
        Ok(()) => {
            reporter.optimized(region, program, notes);
            region.pragmas.settle();
            true
        }
        Err(reason) => {
            reporter.left_alone(region, reason);
            false
        }
    }
}

fn has_lanes_for(program: &Program, statements: &[usize]) -> bool {
    let in_lanes = program.body.instances().into_iter().filter(|instance| instance.lanes > 1);
    let in_lanes: Vec<_> = in_lanes.filter_map(|run| program.origins[run.statement]).collect();
    statements.iter().all(|statement| in_lanes.contains(statement))
}
