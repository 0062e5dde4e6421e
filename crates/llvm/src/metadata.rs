//! What we tell LLVM's later passes about new loops and accesses.

use inkwell::llvm_sys::core::*;
use inkwell::llvm_sys::prelude::*;

use crate::shim::{jscop_new_alias_scopes, jscop_set_loop_properties};
use crate::{Builder, Function, Opcode, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LoopHint {
    /// The loop is in its final shape.
    Finished,
    Unroll(u32),
}

// SAFETY, throughout: all metadata is of the function's context, which keeps it alive.
impl Function {
    fn node(self, operands: &[LLVMMetadataRef]) -> LLVMMetadataRef {
        unsafe {
            LLVMMDNodeInContext2(self.context(), operands.as_ptr().cast_mut(), operands.len())
        }
    }

    fn property(self, name: &str, number: Option<u32>) -> LLVMMetadataRef {
        let name =
            unsafe { LLVMMDStringInContext2(self.context(), name.as_ptr().cast(), name.len()) };
        let number = number.map(|number| unsafe {
            LLVMValueAsMetadata(self.integer(32).constant(number.into()).0)
        });
        self.node(&[name].into_iter().chain(number).collect::<Vec<_>>())
    }

    /// `latch` is the branch that closes the loop.
    pub fn hint_loop(self, latch: Value, hint: LoopHint) {
        let unrolling = match hint {
            LoopHint::Finished => self.property("llvm.loop.unroll.disable", None),
            LoopHint::Unroll(count) => self.property("llvm.loop.unroll.count", Some(count)),
        };
        let properties = [unrolling, self.property("llvm.loop.isvectorized", Some(1))];
        unsafe { jscop_set_loop_properties(latch.expect(&[Opcode::Br]), properties.as_ptr(), 2) }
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
        for (kind, scopes) in [("alias.scope", &[own][..]), ("noalias", &others)] {
            unsafe {
                let kind = LLVMGetMDKindIDInContext(
                    self.function.context(),
                    kind.as_ptr().cast(),
                    kind.len() as u32,
                );
                LLVMSetMetadata(access.instruction(), kind, self.list(scopes).0);
            }
        }
    }
}
