//! What we tell LLVM's later passes about new loops and accesses.

use inkwell::llvm_sys::core::*;
use inkwell::llvm_sys::prelude::*;

use crate::shim::{jscop_join_access_group, jscop_new_access_group, jscop_new_alias_scopes};
use crate::{Builder, Function, LoopProperties, Value};

// SAFETY, throughout: all metadata is of the function's context, which keeps it alive.
impl Function {
    fn node(self, operands: &[LLVMMetadataRef]) -> LLVMMetadataRef {
        unsafe {
            LLVMMDNodeInContext2(self.context(), operands.as_ptr().cast_mut(), operands.len())
        }
    }

    fn string(self, text: &str) -> LLVMMetadataRef {
        unsafe { LLVMMDStringInContext2(self.context(), text.as_ptr().cast(), text.len()) }
    }

    /// Has registers assigned for when the branch does not go to its first block.
    pub fn expect_false(self, branch: Value) {
        let weight = |weight| unsafe { LLVMValueAsMetadata(self.integer(32).constant(weight).0) };
        self.attach(branch, "prof", &[self.string("branch_weights"), weight(1), weight(1 << 20)]);
    }

    /// Keeps a `select` from becoming a branch.
    pub fn expect_either(self, select: Value) {
        self.attach(select, "unpredictable", &[]);
    }

    fn attach(self, instruction: Value, kind: &str, operands: &[LLVMMetadataRef]) {
        unsafe {
            let kind =
                LLVMGetMDKindIDInContext(self.context(), kind.as_ptr().cast(), kind.len() as u32);
            let node = LLVMMetadataAsValue(self.context(), self.node(operands));
            LLVMSetMetadata(instruction.instruction(), kind, node);
        }
    }

    pub(crate) fn named_property(
        self,
        name: &str,
        values: impl IntoIterator<Item = LLVMMetadataRef>,
    ) -> LoopProperties {
        let name = self.string(name);
        LoopProperties(vec![self.node(&[name].into_iter().chain(values).collect::<Vec<_>>())])
    }
}

/// Accesses that a loop can be said to carry no dependence between.
pub struct AccessGroup {
    function: Function,
    group: LLVMMetadataRef,
}

// SAFETY, throughout: as above.
impl AccessGroup {
    pub fn new(function: Function) -> Self {
        Self { function, group: unsafe { jscop_new_access_group(function.context()) } }
    }

    pub fn add(&self, access: Value) {
        unsafe { jscop_join_access_group(access.instruction(), self.group) }
    }

    /// The property that says so.
    pub fn parallel_loop(&self) -> LoopProperties {
        self.function.named_property("llvm.loop.parallel_accesses", Some(self.group))
    }
}

/// Groups of accesses such that those of different groups never conflict.
pub struct AliasScopes {
    function: Function,
    scopes: Vec<LLVMMetadataRef>,
}

// SAFETY, throughout: as above.
impl AliasScopes {
    /// The promise holds anew each time that control passes the builder's position.
    pub fn declare(builder: &Builder, count: usize) -> Self {
        let function = builder.function();
        let mut scopes = vec![std::ptr::null_mut(); count];
        unsafe { jscop_new_alias_scopes(function.context(), scopes.as_mut_ptr(), count as u32) };
        let declared = Self { function, scopes };
        for scope in &declared.scopes {
            builder.intrinsic(
                "llvm.experimental.noalias.scope.decl",
                function.void(),
                &[declared.list(&[*scope])],
            );
        }
        declared
    }

    fn list(&self, scopes: &[LLVMMetadataRef]) -> Value {
        Value(unsafe { LLVMMetadataAsValue(self.function.context(), self.function.node(scopes)) })
    }

    pub fn assign(&self, access: Value, group: usize) {
        let mut others = self.scopes.clone();
        let own = others.remove(group);
        self.function.attach(access, "alias.scope", &[own]);
        self.function.attach(access, "noalias", &others);
    }
}
