//! Bringing functions that were compiled beforehand into the user's module.

use inkwell::llvm_sys::core::*;

use crate::shim::jscop_import;
use crate::{Builder, Function, Value};

/// What the shim puts before each name.
const PREFIX: &str = "jscop.";

impl Builder {
    /// The function `name` of the bitcode. Each builder has its own copy of all that file's functions,
    /// because they are compiled like the function that it builds in.
    pub fn import(&self, bitcode: &[u8], name: &str) -> Function {
        if !self.imported.borrow().contains_key(name) {
            let function = self.function();
            // SAFETY: the module is live, and LLVM reads `bitcode.len()` bytes.
            let (mut last, is_linked) = unsafe {
                let last = LLVMGetLastFunction(function.module());
                (last, jscop_import(function.module(), bitcode.as_ptr(), bitcode.len()))
            };
            assert!(is_linked, "the bitcode with `{name}` cannot be linked");
            loop {
                // SAFETY: it is a function of the module.
                last = unsafe { LLVMGetNextFunction(last) };
                if last.is_null() {
                    break;
                } else if let Some(own) = Value(last).name().strip_prefix(PREFIX) {
                    let new = Function { raw: last, ..function };
                    function.adopt(new, own);
                    self.outlined.borrow_mut().push(new);
                    self.imported.borrow_mut().insert(own.into(), new);
                }
            }
        }
        self.imported.borrow()[name]
    }
}
