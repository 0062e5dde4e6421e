//! A loop's metadata: where it starts in the source, its pragmas, and their follow-ups.

use inkwell::llvm_sys::core::*;
use inkwell::llvm_sys::debuginfo::{LLVMGetMetadataKind, LLVMMetadataKind};
use inkwell::llvm_sys::prelude::*;

use crate::shim::*;
use crate::{Block, Function, Loop, SourcePoint, text};

#[derive(Clone, Debug, Default)]
pub struct LoopProperties(pub(crate) Vec<LLVMMetadataRef>);

/// None unless the metadata is a tuple.
fn operands(node: LLVMMetadataRef) -> impl Iterator<Item = LLVMMetadataRef> {
    // SAFETY: the shim checks the kind and the position.
    let operand = move |position| unsafe { jscop_metadata_operand(node, position) };
    (0..).map(operand).take_while(|operand| !operand.is_null())
}

// SAFETY, throughout: metadata lives as long as its context, and its kind is checked.
impl LoopProperties {
    fn name(property: LLVMMetadataRef) -> String {
        let mut length = 0;
        unsafe { text(jscop_metadata_name(property, &raw mut length), length) }
    }

    fn find(&self, name: &str) -> Option<LLVMMetadataRef> {
        self.0.iter().copied().find(|property| Self::name(*property) == name)
    }

    /// The number in the property of this name, or 1 if that has none.
    pub fn number(&self, name: &str) -> Option<u64> {
        let value = operands(self.find(name)?).nth(1);
        Some(value.map_or(1, |value| unsafe { jscop_metadata_number(value) }))
    }

    /// The properties that the follow-up of this name holds.
    pub fn follow_up(&self, name: &str) -> Option<Self> {
        Some(Self(operands(self.find(name)?).skip(1).collect()))
    }

    /// All but those whose names start so.
    #[must_use]
    pub fn without(mut self, prefix: &str) -> Self {
        self.0.retain(|property| !Self::name(*property).starts_with(prefix));
        self
    }

    #[must_use]
    pub fn and(mut self, others: Self) -> Self {
        self.0.extend(others.0);
        self
    }

    /// The place of the loop's keyword, if the front end has recorded it.
    pub fn start(&self) -> Option<SourcePoint> {
        let is_location = |property: &&LLVMMetadataRef| {
            let kind = unsafe { LLVMGetMetadataKind(**property) };
            matches!(kind, LLVMMetadataKind::LLVMDILocationMetadataKind)
        };
        SourcePoint::new(*self.0.iter().find(is_location)?)
    }
}

impl Function {
    pub fn loop_property(self, name: &str, number: Option<u32>) -> LoopProperties {
        let number = number.map(|number| {
            // SAFETY: the constant is of the function's context.
            unsafe { LLVMValueAsMetadata(self.integer(32).constant(number.into()).0) }
        });
        self.named_property(name, number)
    }

    /// The properties for a loop that one of LLVM's transformations makes.
    pub fn follow_up(self, name: &str, LoopProperties(all): LoopProperties) -> LoopProperties {
        self.named_property(name, all)
    }
}

// SAFETY, throughout: the block is live and finished.
impl Block {
    /// Those of the loop that the block closes.
    pub fn loop_properties(self) -> LoopProperties {
        let (branch, name) = (self.terminator(), "llvm.loop");
        let identity = unsafe {
            let context = LLVMGetTypeContext(branch.ty().0);
            let kind = LLVMGetMDKindIDInContext(context, name.as_ptr().cast(), name.len() as u32);
            LLVMGetMetadata(branch.0, kind)
        };
        if identity.is_null() {
            return LoopProperties::default();
        }
        LoopProperties(operands(unsafe { LLVMValueAsMetadata(identity) }).skip(1).collect())
    }

    pub fn set_loop_properties(self, LoopProperties(all): &LoopProperties) {
        unsafe { jscop_set_loop_properties(self.terminator().0, all.as_ptr(), all.len() as u32) }
    }
}

impl Loop {
    pub fn properties(self) -> LoopProperties {
        self.latch().map(Block::loop_properties).unwrap_or_default()
    }

    /// Its keyword's place, or else that of its closing branch.
    pub fn start(self) -> Option<SourcePoint> {
        let mut blocks = self.latch().into_iter().chain([self.header()]);
        self.properties().start().or_else(|| blocks.find_map(|end| end.terminator().source_point()))
    }
}
