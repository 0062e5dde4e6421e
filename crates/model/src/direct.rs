//! Value-based dependences: those with no certain write of the cell between their ends.

use jscop_isl::Result;
use jscop_schema::DependenceKind;

use crate::{Dependence, Scop};

/// The direct part of each of `dependences`, where it has one.
pub fn direct_dependences(scop: &Scop, dependences: &[Dependence]) -> Result<Vec<Dependence>> {
    let execution = scop.execution();
    let mut direct = Vec::new();
    for dependence in dependences {
        let Dependence { source, sink, array, kind, .. } = *dependence;
        let mut pairs = dependence.pairs.clone();
        // Ends that share several cells stay dependent when one of them is overwritten.
        let shares_one_cell = execution.is_exact(source)? || execution.is_exact(sink)?;
        for write in execution.writes_to(array).filter(|write| execution.access(*write).must) {
            if !shares_one_cell
                || execution.are_apart(source, write)
                || !execution.is_exact(write)?
            {
                continue;
            }
            let mut overwritten = execution.succession(source, write)?;
            // Instances are what is ordered, so an update still comes before the next write.
            if kind == DependenceKind::War && write.statement == source.statement {
                overwritten = overwritten.subtract(&overwritten.domain().identity());
            }
            if !overwritten.plain_is_empty()? {
                pairs = pairs.subtract(
                    &overwritten.apply_range(&execution.succession(write, sink)?).coalesce(),
                );
            }
        }
        if !pairs.is_empty()? {
            direct.push(Dependence { pairs: pairs.coalesce(), is_repeat: false, ..*dependence });
        }
    }
    Ok(direct)
}
