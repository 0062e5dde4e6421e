//! The entry point that LLVM calls when it loads the plugin.

use std::ffi::c_void;

use inkwell::llvm_sys::prelude::LLVMValueRef;

use crate::Function;
use crate::shim::{Analyses, jscop_describe_plugin};

pub trait Pass {
    /// Returns whether it changed the function. A panic that escapes ends the compiler.
    fn run(function: Function) -> bool;
}

/// Room for LLVM's `PassPluginLibraryInfo`, which the shim fills in.
#[repr(C)]
pub struct PluginInfo([*const c_void; 5]);

extern "C" fn run<P: Pass>(raw: LLVMValueRef, analyses: Analyses) -> bool {
    P::run(Function { raw, analyses })
}

pub fn describe_plugin<P: Pass>() -> PluginInfo {
    let mut info = PluginInfo([std::ptr::null(); 5]);
    let version = concat!(env!("CARGO_PKG_VERSION"), "\0");
    // SAFETY: the shim asserts the structure's size, and the version is a static C string.
    unsafe { jscop_describe_plugin((&raw mut info).cast(), version.as_ptr().cast(), run::<P>) };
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
