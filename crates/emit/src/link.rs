//! Puts finished code beside the original loops, and keeps the function's attributes true.

use jscop_detect::Region;
use jscop_llvm::{Block, Builder, Effects, Function, Value};

use crate::ir::flow::finished;

const LOOP_ALIGNMENT: &str = "llvm.loop.align";
const REMAINDER: &str = "llvm.loop.unroll.followup_remainder";
/// A short loop then lies within one cache line. More would put much padding in its way.
const ALIGNED_BYTES: u32 = 32;

/// The test of the sizes and the call of the new code, before they are linked in.
pub(crate) struct Detached {
    pub first: Block,
    /// Where the checks lead when one fails.
    pub fallback: Block,
    pub last: Block,
    /// The region's values that later code uses, each with its value in `last`. Without them,
    /// the original loops run after `last` too.
    pub escapes: Option<Vec<(Value, Value)>>,
}

/// `Builder::discard` undoes this.
pub(crate) fn link(builder: &Builder, region: &Region, code: &Detached) {
    let ((_, header), (latch, after)) = (region.entry, region.exit);
    builder.jump(if code.escapes.is_some() { after } else { code.fallback });
    builder.move_to(code.fallback);
    builder.jump(header);
    builder.reroute(region.entry, code.first, code.fallback);
    let Some(escapes) = &code.escapes else { return };
    for phi in after.phis() {
        let (_, value) = phi
            .incoming()
            .into_iter()
            .find(|(from, _)| *from == latch)
            .expect("a phi has a value for each edge");
        phi.add_incoming(value, code.last);
    }
    escapes.iter().for_each(|(original, new)| original.merge_with(*new, code.last));
}

/// What cannot be undone, once the new code is known to be valid.
pub(crate) fn settle(builder: Builder, region: &Region, has_size_test: bool) {
    let function = builder.function();
    region.local_objects.iter().for_each(|object| object.drop_lifetime_markers());
    update_attributes(function, &builder.new_functions());
    if has_size_test {
        align_originals(function, region);
    }
    builder.keep();
}

/// A loop of a few iterations runs a fifth slower where it lies across two cache lines, and our
/// test of the sizes moves the original loops from where they would have been.
fn align_originals(function: Function, region: &Region) {
    for latch in region.loops.iter().filter_map(|original| original.latch()) {
        let properties = latch.loop_properties();
        if properties.number(LOOP_ALIGNMENT).is_none() && properties.follow_up(REMAINDER).is_none()
        {
            let aligned = function.loop_property(LOOP_ALIGNMENT, Some(ALIGNED_BYTES));
            let remainder = function.follow_up(REMAINDER, finished(function).and(aligned.clone()));
            latch.set_loop_properties(&properties.and(aligned).and(remainder));
        }
    }
}

pub(crate) fn update_attributes(function: Function, new: &[Function]) {
    // The function itself calls routines that an earlier region may have brought in.
    let mut instructions = new
        .iter()
        .chain([&function])
        .flat_map(|own| own.blocks())
        .flat_map(|block| block.instructions());
    let calls_library = instructions.any(|step| {
        step.callee().is_some_and(|name| !name.starts_with("llvm."))
            && step.effects() == Effects::Other
    });
    // Accumulators are read back from cells that the original only wrote.
    let falsified: &[_] = if calls_library {
        &["writeonly", "memory", "nofree", "nosync", "nocallback", "willreturn"]
    } else {
        &["writeonly", "memory"]
    };
    falsified.iter().for_each(|attribute| function.remove_attribute(attribute));
}
