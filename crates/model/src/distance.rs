//! How far a dependence reaches in the loops around both of its ends.

use itertools::Itertools;
use jscop_isl::{Map, Result, Val};

use crate::{Carrier, Dependence, Path, Scop};

/// The pairs of a dependence that one loop carries, or that none does.
pub struct Reach {
    pub carrier: Option<LoopId>,
    /// For each shared loop, the least and the greatest distance; `None` where there is none.
    pub distances: Vec<[Option<i128>; 2]>,
}

/// A loop of a tree.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct LoopId {
    /// The child taken at each branch on the way.
    pub(crate) branches: Vec<usize>,
    pub depth: usize,
}

impl Dependence {
    /// Empty if no parameter values of the context have the dependence.
    pub fn reaches(&self, scop: &Scop) -> Result<Vec<Reach>> {
        let (execution, mut reaches) = (scop.execution(), Vec::new());
        for (a, b, pairs) in
            execution.by_paths(self.source.statement, self.sink.statement, &self.pairs)
        {
            let shared = Path::carriers([a, b]).filter_map(|carrier| match carrier {
                Carrier::Loop { first, second, .. } => Some((first, second)),
                _ => None,
            });
            let (firsts, seconds): (Vec<_>, Vec<_>) = shared.unzip();
            let loops = firsts.len();
            let (from, to) = (a.instances.map_by(firsts), b.instances.map_by(seconds));
            for (level, id) in
                a.levels(b, &pairs)?.iter().zip(a.loops().map(Some).pad_using(loops + 1, |_| None))
            {
                let Some(part) = level.earlier() else { continue };
                let in_time =
                    part.apply_domain(&from).apply_range(&to).intersect_params(scop.context());
                if !in_time.is_empty()? {
                    let carrier = id.filter(|_| matches!(level.carrier, Carrier::Loop { .. }));
                    reaches.push(Reach { carrier, distances: ranges(&in_time, loops) });
                }
            }
        }
        Ok(reaches)
    }
}

fn ranges(pairs: &Map, loops: usize) -> Vec<[Option<i128>; 2]> {
    let distances = pairs.deltas();
    let finite = |value: Val| value.integer().ok().flatten();
    let range = |depth| [distances.dim_min_val(depth), distances.dim_max_val(depth)].map(finite);
    (0..loops).map(range).collect()
}
