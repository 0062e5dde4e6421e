//! What was loaded before a region, and is still in memory as the region begins.

use std::collections::HashSet;

use itertools::Itertools;
use jscop_llvm::{Opcode, Value};

use crate::control::region::RegionCfg;

const MAX_EARLIER_BLOCKS: usize = 16;
/// How far back a pointer's load may be, to count as a load of a row.
const MAX_BLOCKS_SINCE_LOAD: usize = 64;

/// The latest first.
pub(crate) fn earlier_loads(region: &RegionCfg) -> Vec<Value> {
    let blocks = region.graph.dominators.above(region.entry.0).take(MAX_EARLIER_BLOCKS);
    let backwards =
        blocks.flat_map(|block| block.instructions().collect::<Vec<_>>().into_iter().rev());
    backwards.filter(|step| step.opcode() == Some(Opcode::Load)).collect()
}

/// Whether a load whose value is fixed throughout the region would find the same as the region begins.
/// `reader` is the load that it is to stand for, which may see stores that `load` cannot.
pub(crate) fn is_still_there(region: &RegionCfg, load: Value, reader: Value) -> bool {
    let Some(home) = load.block().filter(|_| load.is_plain_access()) else { return false };
    let (mut seen, mut worklist) = (HashSet::from([region.entry.0]), vec![region.entry.0]);
    while let Some(block) = worklist.pop().filter(|_| !region.has(home)) {
        let mut since_load = block.instructions().skip_while(|step| block == home && *step != load);
        let overwrites = |step| {
            step != load
                && [load, reader]
                    .into_iter()
                    .dedup()
                    .any(|own| region.graph.function.may_overwrite(step, own))
        };
        if seen.len() > MAX_BLOCKS_SINCE_LOAD || since_load.any(overwrites) {
            return false;
        }
        if block != home {
            worklist
                .extend(region.graph.predecessors(block).iter().filter(|from| seen.insert(**from)));
        }
    }
    true
}
