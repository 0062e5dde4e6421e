//! A loop within a statement. It runs while any lane wants to, and the others are masked off.

use jscop_llvm::{Block, Value};

use crate::ir::arithmetic::Arithmetic;

pub(crate) struct OpenLoop {
    before: Block,
    header: Block,
    after: Block,
    pub carried: Vec<Value>,
    /// The lanes that run this iteration; `None` if there is only one.
    pub active: Option<Value>,
}

impl OpenLoop {
    pub fn enter(arithmetic: &Arithmetic, starts: &[Value], mask: Option<Value>) -> Self {
        let (builder, lanes) = (arithmetic.builder, arithmetic.lanes);
        let starts: Vec<_> = starts.iter().map(|start| builder.splat(*start, lanes)).collect();
        let (before, mask) = (builder.block(), arithmetic.lane_mask(mask));
        let [header, after] = [c"jscop.while", c"jscop.ended"].map(|name| builder.new_block(name));
        builder.branch(arithmetic.in_any_lane(mask), header, after);
        builder.move_to(header);
        let carried = starts.into_iter().map(|start| builder.phi(start, before)).collect();
        Self {
            before,
            header,
            after,
            carried,
            active: (lanes > 1).then(|| builder.phi(mask, before)),
        }
    }

    /// Gives each of `results` as it was in a lane's last iteration, or zero if the lane had none.
    pub fn close(
        self,
        arithmetic: &Arithmetic,
        again: Value,
        nexts: &[Value],
        results: &[Value],
    ) -> Vec<Value> {
        let (builder, lanes) = (arithmetic.builder, arithmetic.lanes);
        let latch = builder.block();
        let keep = |result: &Value| {
            let result = builder.splat(*result, lanes);
            let Some(active) = self.active else { return result };
            let so_far = builder.phi_in(self.header, result.ty().zero(), self.before);
            let kept = builder.select(active, result, so_far);
            so_far.add_incoming(kept, latch);
            kept
        };
        let results: Vec<_> = results.iter().map(keep).collect();
        let going_on = arithmetic.lane_mask(arithmetic.both(self.active, Some(again)));
        let pairs = self.carried.iter().zip(nexts).chain(self.active.iter().zip([&going_on]));
        pairs.for_each(|(phi, next)| phi.add_incoming(builder.splat(*next, lanes), latch));
        builder.branch(arithmetic.in_any_lane(going_on), self.header, self.after);
        builder.move_to(self.after);
        let last = |result: Value| {
            let phi = builder.phi(result.ty().zero(), self.before);
            phi.add_incoming(result, latch);
            phi
        };
        results.into_iter().map(last).collect()
    }
}
