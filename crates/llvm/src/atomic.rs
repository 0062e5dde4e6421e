//! Accesses to memory that threads share.

use inkwell::llvm_sys::LLVMAtomicOrdering::*;
use inkwell::llvm_sys::LLVMAtomicRMWBinOp::LLVMAtomicRMWBinOpAdd;
use inkwell::llvm_sys::core::*;

use crate::{Builder, Type, Value};

/// Of the 64-bit integers that these methods take.
const ALIGNMENT: u32 = 8;

// SAFETY, throughout: the builder stands in a block, and has just made the access that is ordered.
impl Builder {
    /// Gives the value that was there, and orders nothing else.
    pub fn fetch_add(&self, address: Value, value: Value) -> Value {
        let (operation, ordering) = (LLVMAtomicRMWBinOpAdd, LLVMAtomicOrderingMonotonic);
        Value(unsafe { LLVMBuildAtomicRMW(self.raw, operation, address.0, value.0, ordering, 0) })
    }

    /// Adds to the cell, and publishes what this thread has written to whoever then acquires it.
    pub fn release(&self, address: Value, value: Value) {
        unsafe { LLVMSetOrdering(self.fetch_add(address, value).0, LLVMAtomicOrderingRelease) }
    }

    pub fn acquire(&self, loaded: Type, address: Value) {
        let load = self.load(loaded, address, ALIGNMENT, None);
        unsafe { LLVMSetOrdering(load.0, LLVMAtomicOrderingAcquire) }
    }
}
