//! The values of a region that later code uses.

use std::collections::HashSet;

use jscop_llvm::{Opcode, Value};

use crate::early::HoistedRegion;
use crate::statements::translator::Translator;
use crate::types::body::Body;
use crate::types::cells::Reference;
use crate::types::refusal::Result;

impl Translator<'_, '_> {
    /// Sees that the values which are used after the region can be had there.
    pub fn escapes(
        &mut self,
        wanted: &HashSet<Value>,
    ) -> Result<Vec<(Value, Result<Body, usize>)>> {
        let mut escapes = Vec::new();
        for (order, value) in escaping(self.modeller.region, wanted).into_iter().enumerate() {
            let mut builder = self.begin(self.points.end(order));
            let term = self.resolve(value, &mut builder)?;
            if builder.reads.is_empty() {
                builder.terms.truncate(term + 1);
                let body = Body { terms: builder.terms, anchor: value, is_reduction: false };
                escapes.push((value, Ok(body)));
            } else {
                let array = self.arrays.add_scalar(value, true);
                self.push(builder.assign(Reference::one(array, Vec::new()), term, None, value))?;
                escapes.push((value, Err(array)));
            }
        }
        Ok(escapes)
    }
}

/// The region's values that something after it uses, in order.
fn escaping(region: &HoistedRegion, wanted: &HashSet<Value>) -> Vec<Value> {
    let (last, exit) = region.exit;
    let (mut after, mut worklist) = (HashSet::from([exit]), vec![exit]);
    while let Some(block) = worklist.pop() {
        worklist.extend(
            block.successors().into_iter().filter(|next| !region.has(*next) && after.insert(*next)),
        );
    }
    let is_later_use = |value: Value, user: Value| match user.opcode() {
        Some(Opcode::Phi) => user.incoming().into_iter().any(|(from, incoming)| {
            incoming == value
                && (after.contains(&from)
                    || (region.ends.contains(&from) && user.block() == Some(exit)))
        }),
        _ => user.block().is_some_and(|block| after.contains(&block)),
    };
    let certain = region.blocks.iter().filter(|block| region.dominators.dominates(**block, last));
    let values = certain.flat_map(|block| block.instructions());
    values
        .filter(|value| {
            wanted.contains(value)
                || value.users().into_iter().any(|user| is_later_use(*value, user))
        })
        .collect()
}
