//! Keeps the loops that the user has told the compiler not to transform.

use crate::chains::Chain;
use crate::{Result, refuse};

const NO_UNROLLING: &str = "llvm.loop.unroll.disable";
/// Loop metadata, the number with which it forbids something, and what that is.
const PROHIBITIONS: [(&str, u64, &str); 7] = [
    ("llvm.loop.disable_nonforced", 1, "transformations"),
    ("llvm.loop.vectorize.enable", 0, "vectorization"),
    ("llvm.loop.vectorize.width", 1, "vectorization"),
    (NO_UNROLLING, 1, "unrolling"),
    ("llvm.loop.unroll.count", 1, "unrolling"),
    ("llvm.loop.unroll_and_jam.disable", 1, "unroll-and-jam"),
    ("llvm.loop.distribute.enable", 0, "distribution"),
];

pub(crate) fn screen(chain: &Chain) -> Result<()> {
    // At -O1, and with -fno-unroll-loops, clang puts this mark on every loop.
    let is_everywhere =
        |name| chain.graph.loops().iter().all(|inner| inner.property(name).is_some());
    let is_default = |name| name == NO_UNROLLING && is_everywhere(name);
    for inner in chain.blocks.iter().filter_map(|block| chain.loop_headed_by(*block)) {
        for (name, number, what) in PROHIBITIONS {
            if inner.property(name) == Some(number) && !is_default(name) {
                let at = chain.entry_and_latch(inner).1.terminator();
                return refuse(at, format!("a pragma disables {what}"));
            }
        }
    }
    Ok(())
}
