//! The entry point that LLVM calls when it loads the plugin.

use std::ffi::{c_uint, c_void};

use inkwell::llvm_sys::prelude::{LLVMModuleRef, LLVMValueRef};

use crate::shim::{Analyses, Passes, jscop_describe_plugin};
use crate::{Function, Module, Simplifier};

/// In the order in which LLVM calls them, all on one thread. A panic that escapes ends the compiler.
pub trait Pass {
    /// Sees the module as the front end made it.
    fn start(module: Module);
    /// Comes after LLVM's inliner. Returns whether it changed the module.
    fn prepare(module: Module, simplifier: &Simplifier) -> bool;
    /// Comes before LLVM's vectorizer. Returns whether it changed the function.
    fn run(function: Function) -> bool;
    /// Comes after LLVM's optimizations. Returns whether it changed the module.
    fn end(module: Module) -> bool;
}

/// Room for LLVM's `PassPluginLibraryInfo`, which the shim fills in.
#[repr(C)]
pub struct PluginInfo([*const c_void; 5]);

extern "C" fn run<P: Pass>(raw: LLVMValueRef, analyses: Analyses) -> bool {
    P::run(Function { raw, analyses })
}

extern "C" fn visit<P: Pass>(
    stage: c_uint,
    raw: LLVMModuleRef,
    analyses: Analyses,
    passes: Passes,
) -> bool {
    const START: c_uint = 0;
    const INLINED: c_uint = 1;
    let module = Module { raw, analyses };
    match stage {
        START => P::start(module),
        INLINED => return P::prepare(module, &Simplifier(passes)),
        _ => return P::end(module),
    }
    false
}

pub fn describe_plugin<P: Pass>() -> PluginInfo {
    let mut info = PluginInfo([std::ptr::null(); 5]);
    let version = concat!(env!("CARGO_PKG_VERSION"), "\0");
    // SAFETY: the shim asserts the structure's size, and the version is a static C string.
    unsafe {
        jscop_describe_plugin((&raw mut info).cast(), version.as_ptr().cast(), run::<P>, visit::<P>)
    };
    info
}

/// Makes the library a plugin whose pass is the given [`Pass`].
#[macro_export]
macro_rules! export_pass {
    ($pass:ty) => {
        #[unsafe(no_mangle)]
        extern "C" fn llvmGetPassPluginInfo() -> $crate::PluginInfo {
            $crate::describe_plugin::<$pass>()
        }
    };
}
