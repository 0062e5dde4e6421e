//! The values of a chain that later code uses.

use std::collections::HashSet;

use jscop_llvm::{Opcode, Value};

use crate::chains::Chain;
use crate::draft::Reference;
use crate::{Body, Result};

use super::Statements;

impl Statements<'_, '_> {
    /// Sees that the values which are used after the chain can be had there.
    pub fn escapes(
        &mut self,
        wanted: &HashSet<Value>,
    ) -> Result<Vec<(Value, Result<Body, usize>)>> {
        let mut escapes = Vec::new();
        for (order, value) in escaping(self.modeller.chain, wanted).into_iter().enumerate() {
            let mut pending = self.begin(self.sites.end(order));
            let term = self.resolve(value, &mut pending)?;
            if pending.reads.is_empty() {
                pending.terms.truncate(term + 1);
                let body = Body { terms: pending.terms, anchor: value, is_reduction: false };
                escapes.push((value, Ok(body)));
            } else {
                let array = self.arrays.add_scalar(value, true);
                self.push(pending.assign(Reference::one(array, Vec::new()), term, None, value))?;
                escapes.push((value, Err(array)));
            }
        }
        Ok(escapes)
    }
}

/// The chain's values that something after it uses, in order.
fn escaping(chain: &Chain, wanted: &HashSet<Value>) -> Vec<Value> {
    let (last, exit) = chain.exit;
    let (mut after, mut pending) = (HashSet::from([exit]), vec![exit]);
    while let Some(block) = pending.pop() {
        pending.extend(
            block.successors().into_iter().filter(|next| !chain.has(*next) && after.insert(*next)),
        );
    }
    let is_later_use = |value: Value, user: Value| match user.opcode() {
        Some(Opcode::Phi) => user.incoming().into_iter().any(|(from, incoming)| {
            incoming == value
                && (after.contains(&from)
                    || (chain.ends.contains(&from) && user.block() == Some(exit)))
        }),
        _ => user.block().is_some_and(|block| after.contains(&block)),
    };
    let certain = chain.blocks.iter().filter(|block| chain.dominators.dominates(**block, last));
    let values = certain.flat_map(|block| block.instructions());
    values
        .filter(|value| {
            wanted.contains(value)
                || value.users().into_iter().any(|user| is_later_use(*value, user))
        })
        .collect()
}
