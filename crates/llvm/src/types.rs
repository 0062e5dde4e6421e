//! Types, and constants of them.

use inkwell::llvm_sys::LLVMTypeKind::*;
use inkwell::llvm_sys::core::*;
use inkwell::llvm_sys::prelude::*;

use crate::Value;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Type(pub(crate) LLVMTypeRef);

// SAFETY, throughout: the type is live, and its kind is checked before a call that needs one.
impl Type {
    fn kind(self) -> inkwell::llvm_sys::LLVMTypeKind {
        unsafe { LLVMGetTypeKind(self.0) }
    }

    pub fn integer_bits(self) -> Option<u32> {
        (self.kind() == LLVMIntegerTypeKind).then(|| unsafe { LLVMGetIntTypeWidth(self.0) })
    }

    pub fn is_float(self) -> bool {
        matches!(
            self.kind(),
            LLVMHalfTypeKind | LLVMBFloatTypeKind | LLVMFloatTypeKind | LLVMDoubleTypeKind
        )
    }

    /// A pointer into the ordinary address space.
    pub fn is_pointer(self) -> bool {
        self.kind() == LLVMPointerTypeKind && unsafe { LLVMGetPointerAddressSpace(self.0) } == 0
    }

    pub fn is_struct(self) -> bool {
        self.kind() == LLVMStructTypeKind
    }

    pub fn is_vector(self) -> bool {
        self.kind() == LLVMVectorTypeKind
    }

    /// The type of a vector's lanes, and their number; any other type is its own one lane.
    pub fn lanes(self) -> (Self, u32) {
        if self.is_vector() {
            unsafe { (Self(LLVMGetElementType(self.0)), LLVMGetVectorSize(self.0)) }
        } else {
            (self, 1)
        }
    }

    pub fn is_void(self) -> bool {
        self.kind() == LLVMVoidTypeKind
    }

    /// Whether the size is known when compiling.
    pub fn has_fixed_size(self) -> bool {
        self.kind() != LLVMScalableVectorTypeKind && unsafe { LLVMTypeIsSized(self.0) } != 0
    }

    /// The type of an array's elements, or of a struct's field.
    pub fn member(self, field: u32) -> Option<Self> {
        match self.kind() {
            LLVMArrayTypeKind => Some(Self(unsafe { LLVMGetElementType(self.0) })),
            LLVMStructTypeKind if field < unsafe { LLVMCountStructElementTypes(self.0) } => {
                Some(Self(unsafe { LLVMStructGetTypeAtIndex(self.0, field) }))
            }
            _ => None,
        }
    }

    /// The type itself for one lane.
    #[must_use]
    pub fn vector(self, lanes: u32) -> Self {
        if lanes == 1 { self } else { Self(unsafe { LLVMVectorType(self.0, lanes) }) }
    }

    #[must_use]
    pub fn array(self, length: u64) -> Self {
        Self(unsafe { LLVMArrayType2(self.0, length) })
    }

    pub fn zero(self) -> Value {
        Value(unsafe { LLVMConstNull(self.0) })
    }

    pub fn poison(self) -> Value {
        Value(unsafe { LLVMGetPoison(self.0) })
    }

    /// The value modulo two to the integer type's width.
    pub fn constant(self, value: i128) -> Value {
        let bits = self.integer_bits().expect("an integer type");
        let word = |position: u32| (value >> (64 * position).min(127)) as u64;
        let words: Vec<_> = (0..bits.div_ceil(64)).map(word).collect();
        Value(unsafe {
            LLVMConstIntOfArbitraryPrecision(self.0, words.len() as u32, words.as_ptr())
        })
    }

    /// A vector of this integer type.
    pub fn constants(self, values: impl IntoIterator<Item = i128>) -> Value {
        let mut lanes: Vec<_> = values.into_iter().map(|value| self.constant(value).0).collect();
        assert!(!lanes.is_empty(), "a vector has lanes");
        Value(unsafe { LLVMConstVector(lanes.as_mut_ptr(), lanes.len() as u32) })
    }

    /// As LLVM writes it.
    pub fn name(self) -> String {
        unsafe { crate::value::take_message(LLVMPrintTypeToString(self.0)) }
    }
}
