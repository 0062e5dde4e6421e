//! The file that is being compiled, and inlining within it.

use inkwell::llvm_sys::core::*;
use inkwell::llvm_sys::prelude::*;

use crate::shim::*;
use crate::{Function, Loop, Opcode, Value};

#[derive(Clone, Copy)]
pub struct Module {
    pub(crate) raw: LLVMModuleRef,
    pub(crate) analyses: Analyses,
}

/// LLVM's passes that bring a function into shape after inlining.
pub struct Simplifier(pub(crate) Passes);

/// A copy of a function, which is erased when dropped.
pub struct Trial(Function);

// SAFETY, throughout: the module and its analyses outlive the run of the pass.
impl Module {
    /// Those that have a body.
    pub fn functions(self) -> Vec<Function> {
        let present = |raw: LLVMValueRef| (!raw.is_null()).then_some(raw);
        let first = present(unsafe { LLVMGetFirstFunction(self.raw) });
        std::iter::successors(first, |previous| present(unsafe { LLVMGetNextFunction(*previous) }))
            .filter(|raw| unsafe { LLVMIsDeclaration(*raw) } == 0)
            .map(|raw| Function { raw, analyses: self.analyses })
            .collect()
    }
}

// SAFETY, throughout: as above, and each call is checked to be one.
impl Function {
    pub fn parent(self) -> Module {
        Module { raw: self.module(), analyses: self.analyses }
    }

    /// Whether the data of `-fprofile-use` says that the loop hardly runs.
    pub fn is_cold(self, inner: Loop) -> bool {
        unsafe { jscop_is_cold(self.analyses, inner.header().0) }
    }

    /// Whether our remarks are printed or recorded.
    pub fn wants_remarks(self) -> bool {
        unsafe { jscop_wants_remarks(self.context()) }
    }

    /// The body that the call will run, unless the user or the target forbids inlining it.
    pub fn inlinable_callee(self, call: Value) -> Option<Self> {
        let raw = unsafe { jscop_inlinable_callee(self.analyses, call.expect(&[Opcode::Call])) };
        (!raw.is_null()).then_some(Self { raw, ..self })
    }

    /// Ends the life of the call's handle, and of the handles on the function's loops.
    pub fn inline(self, call: Value) {
        unsafe { jscop_inline(self.analyses, call.expect(&[Opcode::Call])) }
    }
}

impl Simplifier {
    /// Ends the life of all handles on what is in the function.
    pub fn run(&self, function: Function) {
        // SAFETY: the passes outlive the run of ours.
        unsafe { jscop_run_passes(self.0, function.analyses, function.raw) }
    }
}

impl Trial {
    /// The copy has the same blocks in the same order.
    pub fn of(function: Function) -> Self {
        // SAFETY: the function is live and has a body.
        Self(Function { raw: unsafe { jscop_copy_function(function.raw) }, ..function })
    }

    pub fn function(&self) -> Function {
        self.0
    }
}

impl Drop for Trial {
    fn drop(&mut self) {
        // SAFETY: nothing calls the copy.
        unsafe { jscop_erase_function(self.0.analyses, self.0.raw) }
    }
}
