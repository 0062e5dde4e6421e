//! Short names for the blocks and values of a function.

use std::collections::HashMap;

use itertools::Itertools;
use jscop_llvm::{Block, Function, Value};

use crate::ir::instructions::operation_name;

pub(super) struct Labels {
    blocks: HashMap<Block, usize>,
    /// The instructions that have no name.
    numbers: HashMap<Value, usize>,
}

impl Labels {
    pub fn new(function: Function) -> Self {
        let steps = function.blocks().flat_map(Block::instructions);
        let unnamed = steps.filter(|step| step.name().is_empty() && !step.ty().is_void());
        Self { blocks: function.blocks().zip(0..).collect(), numbers: unnamed.zip(0..).collect() }
    }

    pub fn block(&self, block: Block) -> String {
        format!("b{}", self.blocks[&block])
    }

    pub fn value(&self, value: Value) -> String {
        match (self.numbers.get(&value), value.name()) {
            (Some(number), _) => format!("%{number}"),
            (_, name) if !name.is_empty() => format!("%{name}"),
            _ if value.block().is_some() => operation_name(value),
            _ => value.to_text(),
        }
    }

    pub fn values(&self, values: &[Value]) -> String {
        values.iter().map(|value| self.value(*value)).join(", ")
    }
}
