//! Bringing functions that were compiled beforehand into the user's module.

use std::ffi::CString;
use std::hash::{DefaultHasher, Hash, Hasher};

use inkwell::llvm_sys::comdat::{LLVMGetOrInsertComdat, LLVMSetComdat};
use inkwell::llvm_sys::core::*;
use inkwell::llvm_sys::{LLVMLinkage, LLVMVisibility};

use crate::shim::jscop_import;
use crate::{Builder, Function, Value};

/// What the shim puts before each name.
const PREFIX: &str = "jscop.";

// SAFETY, throughout: the module and its functions are live.
impl Builder {
    /// The function `name` of the bitcode, compiled like the function at hand. All that are compiled
    /// alike share one copy of the bitcode, as they would an inline function.
    pub fn import(&self, bitcode: &[u8], name: &str) -> Function {
        let (function, mut hasher) = (self.function(), DefaultHasher::new());
        (bitcode, function.manner()).hash(&mut hasher);
        let suffix = format!(".{:016x}", hasher.finish());
        let symbol = CString::new(format!("{PREFIX}{name}{suffix}")).expect("it is plain text");
        let find = || unsafe { LLVMGetNamedFunction(function.module(), symbol.as_ptr()) };
        if find().is_null() {
            self.link_in(bitcode, &suffix);
        }
        assert!(!find().is_null(), "the bitcode has no `{name}`");
        Function { raw: find(), ..function }
    }

    fn link_in(&self, bitcode: &[u8], suffix: &str) {
        let (function, module) = (self.function(), self.function().module());
        let has_comdats = !["apple", "aix"].iter().any(|system| function.triple().contains(system));
        let mut last = unsafe { LLVMGetLastFunction(module) };
        let is_linked = unsafe { jscop_import(module, bitcode.as_ptr(), bitcode.len()) };
        assert!(is_linked, "our own bitcode cannot be linked");
        loop {
            last = unsafe { LLVMGetNextFunction(last) };
            if last.is_null() {
                break;
            } else if Value(last).name().starts_with(PREFIX) {
                let new = Function { raw: last, ..function };
                function.adopt(new, &(Value(last).name() + suffix));
                unsafe {
                    LLVMSetLinkage(last, LLVMLinkage::LLVMLinkOnceODRLinkage);
                    LLVMSetVisibility(last, LLVMVisibility::LLVMHiddenVisibility);
                    if has_comdats {
                        let name = LLVMGetValueName2(last, &mut 0);
                        LLVMSetComdat(last, LLVMGetOrInsertComdat(module, name));
                    }
                }
                self.imported.borrow_mut().push(new);
            }
        }
    }
}
