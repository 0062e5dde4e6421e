//! Handles on LLVM's IR, over inkwell and the C++ shim.
//!
//! A handle can only be had from the [`Function`] that the pass is run on, and is good until that
//! run ends: nothing here deletes IR but a builder's own blocks, lifetime markers, and what a
//! method says that it ends the life of.
//! A method that fits only one kind of value checks the kind, and panics on another.

mod builder;
mod function;
mod import;
mod metadata;
mod module;
mod outline;
mod pass;
mod properties;
mod shim;
mod sibling;
mod source;
mod target;
mod transaction;
mod types;
mod value;

pub use builder::Builder;
pub use function::{Block, Function, Loop};
pub use inkwell::IntPredicate as Predicate;
pub use inkwell::values::InstructionOpcode as Opcode;
pub use metadata::{AccessGroup, AliasScopes};
pub use module::{Module, Simplifier, Trial};
pub use outline::{Outlined, Part};
pub use pass::{Pass, PluginInfo, describe_plugin};
pub use properties::LoopProperties;
pub use source::{Location, SourcePoint};
pub use target::Architecture;
pub use types::Type;
pub use value::{Effects, Flag, Value};

use jscop_plugin_shim as _;

/// Copies text that LLVM owns.
///
/// # Safety
/// `start` is null or points at `length` bytes.
unsafe fn text(start: *const std::ffi::c_char, length: usize) -> String {
    if start.is_null() {
        return String::new();
    }
    // SAFETY: by this function's contract.
    String::from_utf8_lossy(unsafe { std::slice::from_raw_parts(start.cast(), length) })
        .into_owned()
}

const NO_NAME: *const std::ffi::c_char = c"".as_ptr();
