//! Places in the source, and remarks about them.

use std::ffi::{c_char, c_uint};
use std::path::Path;

use inkwell::llvm_sys::debuginfo::*;
use inkwell::llvm_sys::prelude::*;

use crate::shim::jscop_remark;
use crate::{Function, Value, text};

/// A debug location. Unlike other handles, it is good for as long as its module.
#[derive(Clone, Copy, Debug)]
pub struct SourcePoint(pub(crate) LLVMMetadataRef);

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Location {
    pub file: String,
    pub line: u32,
}

// SAFETY, throughout: the metadata is a `DILocation`, which its context keeps alive.
impl SourcePoint {
    /// `None` for code that is on no line.
    pub(crate) fn new(raw: LLVMMetadataRef) -> Option<Self> {
        (!raw.is_null() && unsafe { LLVMDILocationGetLine(raw) } != 0).then_some(Self(raw))
    }

    pub fn column(self) -> u32 {
        unsafe { LLVMDILocationGetColumn(self.0) }
    }

    pub fn location(self) -> Location {
        let file = unsafe { LLVMDIScopeGetFile(LLVMDILocationGetScope(self.0)) };
        let part = |get: unsafe extern "C" fn(LLVMMetadataRef, *mut c_uint) -> *const c_char| {
            let mut length = 0;
            let read = || unsafe { text(get(file, &raw mut length), length as usize) };
            (!file.is_null()).then(read).unwrap_or_default()
        };
        // clang moves into the directory whatever an absolute path shares with the current one.
        let path = Path::new(&part(LLVMDIFileGetDirectory)).join(part(LLVMDIFileGetFilename));
        let here = std::env::current_dir().unwrap_or_default();
        Location {
            file: path.strip_prefix(here).unwrap_or(&path).display().to_string(),
            line: unsafe { LLVMDILocationGetLine(self.0) },
        }
    }
}

impl Value {
    pub fn source_point(self) -> Option<SourcePoint> {
        // SAFETY: the instruction is live.
        SourcePoint::new(unsafe { LLVMInstructionGetDebugLoc(self.instruction()) })
    }

    pub fn location(self) -> Option<Location> {
        self.source_point().map(SourcePoint::location)
    }
}

impl Function {
    /// Reports that a loop was optimized, or why it was not.
    pub fn remark(self, at: Option<SourcePoint>, is_optimized: bool, message: &str) {
        let at = at.map_or(std::ptr::null_mut(), |point| point.0);
        // SAFETY: the function is live and has a body.
        unsafe { jscop_remark(self.raw, at, is_optimized, message.as_ptr(), message.len()) }
    }
}
