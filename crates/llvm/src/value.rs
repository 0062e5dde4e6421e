//! Values and instructions.

use std::ffi::{CStr, c_char};

use inkwell::llvm_sys::core::*;
use inkwell::llvm_sys::prelude::*;
use inkwell::llvm_sys::{LLVMAtomicOrdering, LLVMAttributeFunctionIndex};
use inkwell::values::InstructionValue;

use crate::function::attribute_kind;
use crate::shim::*;
use crate::{Block, Opcode, Predicate, Type, text};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Value(pub(crate) LLVMValueRef);

/// In the order of the shim's bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flag {
    NoSignedWrap,
    NoUnsignedWrap,
    NonNegative,
    Disjoint,
    Reassociable,
    SameSign,
    /// May be fused with another floating-point operation.
    Contractible,
    /// May give other bits than IEEE 754 does, fusing and the sign of zero aside.
    Approximate,
    /// May give a zero of either sign.
    AnyZero,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effects {
    None,
    SetsErrno,
    Other,
}

/// # Safety
/// `message` is a C string that LLVM gave us to free.
pub(crate) unsafe fn take_message(message: *mut c_char) -> String {
    // SAFETY: by this function's contract.
    unsafe {
        let copy = CStr::from_ptr(message).to_string_lossy().into_owned();
        LLVMDisposeMessage(message);
        copy
    }
}

// SAFETY, throughout: the value is live, and its kind is checked before a call that needs one.
impl Value {
    fn is_a(self, test: unsafe extern "C" fn(LLVMValueRef) -> LLVMValueRef) -> bool {
        !unsafe { test(self.0) }.is_null()
    }

    pub(crate) fn instruction(self) -> LLVMValueRef {
        assert!(self.is_a(LLVMIsAInstruction), "an instruction");
        self.0
    }

    pub(crate) fn expect(self, opcodes: &[Opcode]) -> LLVMValueRef {
        assert!(
            self.opcode().is_some_and(|opcode| opcodes.contains(&opcode)),
            "one of {opcodes:?}"
        );
        self.0
    }

    pub fn ty(self) -> Type {
        Type(unsafe { LLVMTypeOf(self.0) })
    }

    /// `None` unless it is an instruction.
    pub fn opcode(self) -> Option<Opcode> {
        self.is_a(LLVMIsAInstruction).then(|| unsafe { InstructionValue::new(self.0) }.get_opcode())
    }

    /// `None` unless it is an instruction.
    pub fn block(self) -> Option<Block> {
        self.is_a(LLVMIsAInstruction).then(|| Block(unsafe { LLVMGetInstructionParent(self.0) }))
    }

    pub fn is_constant(self) -> bool {
        self.is_a(LLVMIsAConstant)
    }

    /// Whether it is the address of a variable that this module defines, or of new memory, or a
    /// `restrict` parameter.
    pub fn is_own_object(self) -> bool {
        unsafe { jscop_is_own_object(self.0) }
    }

    /// Whether it is the address of a constant whose contents are known.
    pub fn is_constant_table(self) -> bool {
        self.is_a(LLVMIsAGlobalVariable)
            && unsafe { LLVMIsGlobalConstant(self.0) != 0 && LLVMIsDeclaration(self.0) == 0 }
    }

    /// A constant of at most 64 bits, sign-extended.
    pub fn as_integer(self) -> Option<i128> {
        let fits = self.is_a(LLVMIsAConstantInt)
            && self.ty().integer_bits().is_some_and(|bits| bits <= 64);
        fits.then(|| unsafe { LLVMConstIntGetSExtValue(self.0) }.into())
    }

    /// The least and the greatest value that an integer of at most 64 bits can have, unless it is
    /// poison.
    pub fn signed_range(self) -> (i128, i128) {
        assert!(self.ty().integer_bits().is_some_and(|bits| bits <= 64));
        let mut bounds = [0; 2];
        unsafe { jscop_signed_range(self.instruction(), bounds.as_mut_ptr()) };
        (bounds[0].into(), bounds[1].into())
    }

    /// A lane of a constant vector.
    pub fn lane(self, position: u32) -> Option<Self> {
        let lane = self.is_constant().then(|| unsafe { LLVMGetAggregateElement(self.0, position) });
        lane.filter(|lane| !lane.is_null()).map(Self)
    }

    /// The arguments of a call, and all the operands of anything else that has some.
    pub fn operands(self) -> Vec<Self> {
        let count = match self.opcode() {
            Some(Opcode::Call) => unsafe { LLVMGetNumArgOperands(self.0) },
            _ if self.is_a(LLVMIsAUser) => unsafe { LLVMGetNumOperands(self.0) as u32 },
            _ => 0,
        };
        (0..count).map(|position| Self(unsafe { LLVMGetOperand(self.0, position) })).collect()
    }

    /// The instruction after this one, which does not end its block.
    pub fn next(self) -> Self {
        let next = unsafe { LLVMGetNextInstruction(self.instruction()) };
        assert!(!next.is_null());
        Self(next)
    }

    pub fn users(self) -> Vec<Self> {
        let first = unsafe { LLVMGetFirstUse(self.instruction()) };
        let present = |reference: LLVMUseRef| (!reference.is_null()).then_some(reference);
        let uses = std::iter::successors(present(first), |reference| {
            present(unsafe { LLVMGetNextUse(*reference) })
        });
        uses.map(|reference| Self(unsafe { LLVMGetUser(reference) })).collect()
    }

    pub fn has(self, flag: Flag) -> bool {
        (unsafe { jscop_flags(self.0) }) >> flag as u32 & 1 == 1
    }

    pub fn predicate(self) -> Predicate {
        unsafe { InstructionValue::new(self.expect(&[Opcode::ICmp])) }
            .get_icmp_predicate()
            .expect("a comparison")
    }

    pub fn incoming(self) -> Vec<(Block, Self)> {
        let phi = self.expect(&[Opcode::Phi]);
        let edge = |position| unsafe {
            (Block(LLVMGetIncomingBlock(phi, position)), Self(LLVMGetIncomingValue(phi, position)))
        };
        (0..unsafe { LLVMCountIncoming(phi) }).map(edge).collect()
    }

    /// The type that a `getelementptr`, instruction or constant, steps over.
    pub fn indexed_type(self) -> Option<Type> {
        let is_constant_gep = self.is_a(LLVMIsAConstantExpr)
            && unsafe { LLVMGetConstOpcode(self.0) }
                == inkwell::llvm_sys::LLVMOpcode::LLVMGetElementPtr;
        (is_constant_gep || self.is_a(LLVMIsAGetElementPtrInst))
            .then(|| Type(unsafe { LLVMGetGEPSourceElementType(self.0) }))
    }

    /// Whether a load or store is neither volatile nor atomic.
    pub fn is_plain_access(self) -> bool {
        let access = self.expect(&[Opcode::Load, Opcode::Store]);
        unsafe {
            LLVMGetVolatile(access) == 0
                && LLVMGetOrdering(access) == LLVMAtomicOrdering::LLVMAtomicOrderingNotAtomic
        }
    }

    /// Keeps LLVM from dropping or merging a load or store.
    pub fn volatile(self) -> Self {
        unsafe { LLVMSetVolatile(self.expect(&[Opcode::Load, Opcode::Store]), 1) };
        self
    }

    pub fn alignment(self) -> u32 {
        unsafe { LLVMGetAlignment(self.expect(&[Opcode::Load, Opcode::Store])) }
    }

    /// The function that a call names; an intrinsic without its type suffixes.
    pub fn callee(self) -> Option<String> {
        if self.opcode() != Some(Opcode::Call) {
            return None;
        }
        let callee = Self(unsafe { LLVMGetCalledValue(self.0) });
        if !callee.is_a(LLVMIsAFunction) {
            return None;
        }
        let name = callee.name();
        if unsafe { LLVMGetIntrinsicID(callee.0) } == 0 {
            return Some(name);
        }
        let is_type = |word: &&str| {
            word.starts_with(['i', 'f', 'p', 'v', 'b'])
                && word.contains(|c: char| c.is_ascii_digit())
        };
        Some(name.split('.').take_while(|word| !is_type(word)).collect::<Vec<_>>().join("."))
    }

    pub fn effects(self) -> Effects {
        match unsafe { jscop_call_effects(self.expect(&[Opcode::Call])) } {
            0 => Effects::None,
            1 => Effects::SetsErrno,
            _ => Effects::Other,
        }
    }

    /// Whether the callee is only declared here, and may be taken for the library's of that name.
    pub fn calls_library(self) -> bool {
        let (call, index) = (self.expect(&[Opcode::Call]), LLVMAttributeFunctionIndex);
        unsafe {
            let callee = LLVMIsAFunction(LLVMGetCalledValue(call));
            !callee.is_null()
                && LLVMIsDeclaration(callee) != 0
                && LLVMGetCallSiteEnumAttribute(call, index, attribute_kind("nobuiltin")).is_null()
        }
    }

    /// Whether running the instruction on any operands is harmless.
    pub fn is_speculatable(self) -> bool {
        unsafe { jscop_is_speculatable(self.instruction()) }
    }

    /// Whether two instructions differ at most in their operands.
    pub fn is_same_operation(self, other: Self) -> bool {
        unsafe { jscop_is_same_operation(self.instruction(), other.instruction()) }
    }

    /// Whether the same operation exists on vectors.
    pub fn is_widenable(self) -> bool {
        unsafe { jscop_is_widenable(self.instruction()) }
    }

    pub fn operand_stays_scalar(self, position: usize) -> bool {
        unsafe { jscop_operand_stays_scalar(self.instruction(), position as u32) }
    }

    pub fn opcode_name(self) -> String {
        unsafe { CStr::from_ptr(jscop_opcode_name(self.instruction())) }
            .to_string_lossy()
            .into_owned()
    }

    /// The name in the IR, which may be empty.
    pub fn name(self) -> String {
        let mut length = 0;
        unsafe { text(LLVMGetValueName2(self.0, &raw mut length), length) }
    }

    /// The source variable that holds the value, if there is debug information.
    pub fn variable(self) -> Option<String> {
        let mut length = 0;
        let name = unsafe { text(jscop_variable_name(self.0, &raw mut length), length) };
        (!name.is_empty()).then_some(name)
    }

    /// As LLVM writes it. Slow for anything but a constant.
    pub fn to_text(self) -> String {
        unsafe { take_message(LLVMPrintValueToString(self.0)) }
    }

    /// Lets a stack object live throughout its function.
    pub fn drop_lifetime_markers(self) {
        let is_marker =
            |user: &Self| user.callee().is_some_and(|name| name.starts_with("llvm.lifetime."));
        for marker in self.opcode().map(|_| self.users()).into_iter().flatten().filter(is_marker) {
            unsafe { LLVMInstructionEraseFromParent(marker.0) }
        }
    }

    pub fn add_incoming(self, mut value: Self, mut from: Block) {
        assert_eq!(value.ty(), self.ty());
        unsafe {
            LLVMAddIncoming(self.expect(&[Opcode::Phi]), &raw mut value.0, &raw mut from.0, 1)
        }
    }

    /// Makes each use of this instruction see `other` when control came through `other_block`.
    pub fn merge_with(self, other: Self, other_block: Block) {
        assert_eq!(other.ty(), self.ty());
        unsafe { jscop_merge_definitions(self.instruction(), other_block.0, other.0) }
    }
}
