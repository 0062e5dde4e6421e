//! Functions, their blocks and their loops.

use std::ffi::CStr;

use inkwell::llvm_sys::core::*;
use inkwell::llvm_sys::prelude::*;
use inkwell::llvm_sys::target::*;
use inkwell::llvm_sys::{LLVMAttributeFunctionIndex, LLVMLinkage, LLVMUnnamedAddr};

use crate::shim::*;
use crate::{NO_NAME, Type, Value, text};

#[derive(Clone, Copy, Debug)]
pub struct Function {
    pub(crate) raw: LLVMValueRef,
    pub(crate) analyses: Analyses,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Block(pub(crate) LLVMBasicBlockRef);

/// A natural loop of the function as it was when the pass began.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Loop(LoopRef);

// SAFETY, throughout: the function, its module and its analyses outlive the run of the pass.
impl Function {
    pub(crate) fn module(self) -> LLVMModuleRef {
        unsafe { LLVMGetGlobalParent(self.raw) }
    }

    pub(crate) fn context(self) -> LLVMContextRef {
        unsafe { LLVMGetModuleContext(self.module()) }
    }

    fn layout(self) -> LLVMTargetDataRef {
        unsafe { LLVMGetModuleDataLayout(self.module()) }
    }

    pub fn name(self) -> String {
        Value(self.raw).name()
    }

    /// The path of the file that is being compiled.
    pub fn module_path(self) -> String {
        let mut length = 0;
        unsafe { text(LLVMGetModuleIdentifier(self.module(), &raw mut length), length) }
    }

    pub fn triple(self) -> String {
        unsafe { CStr::from_ptr(LLVMGetTarget(self.module())) }.to_string_lossy().into_owned()
    }

    pub fn entry(self) -> Block {
        Block(unsafe { LLVMGetEntryBasicBlock(self.raw) })
    }

    pub fn blocks(self) -> impl Iterator<Item = Block> {
        std::iter::successors(Some(self.entry()), |previous| {
            let raw = unsafe { LLVMGetNextBasicBlock(previous.0) };
            (!raw.is_null()).then_some(Block(raw))
        })
    }

    pub fn loops(self) -> impl Iterator<Item = Loop> {
        self.blocks().filter_map(move |block| self.loop_headed_by(block))
    }

    pub fn loop_headed_by(self, block: Block) -> Option<Loop> {
        self.loop_of(block).filter(|inner| inner.header() == block)
    }

    pub fn loop_of(self, block: Block) -> Option<Loop> {
        Loop::new(unsafe { jscop_loop_of(self.analyses, block.0) })
    }

    /// Whether LLVM knows that nothing reached from one pointer is reached from the other.
    pub fn never_alias(self, a: Value, b: Value) -> bool {
        assert!(a.ty().is_pointer() && b.ty().is_pointer());
        unsafe { jscop_never_alias(self.analyses, self.raw, a.0, b.0) }
    }

    /// Whether any run of the instruction may change what any run of the load or store touches.
    pub fn may_overwrite(self, instruction: Value, load: Value) -> bool {
        let load = load.expect(&[crate::Opcode::Load, crate::Opcode::Store]);
        unsafe { jscop_may_overwrite(self.analyses, instruction.instruction(), load) }
    }

    /// Whether one of its instructions is known to give the same on whichever thread it runs.
    pub fn is_alike_on_any_thread(self, instruction: Value) -> bool {
        unsafe { jscop_is_alike_on_any_thread(self.analyses, instruction.instruction()) }
    }

    pub fn integer(self, bits: u32) -> Type {
        Type(unsafe { LLVMIntTypeInContext(self.context(), bits) })
    }

    pub fn pointer(self) -> Type {
        Type(unsafe { LLVMPointerTypeInContext(self.context(), 0) })
    }

    pub fn pointer_bits(self) -> u32 {
        8 * unsafe { LLVMPointerSize(self.layout()) }
    }

    pub fn void(self) -> Type {
        Type(unsafe { LLVMVoidTypeInContext(self.context()) })
    }

    /// The distance between two elements of an array of `element`.
    pub fn size_of(self, element: Type) -> Option<u64> {
        element.has_fixed_size().then(|| unsafe { LLVMABISizeOfType(self.layout(), element.0) })
    }

    /// As `size_of`, for a type that is known to have a size.
    pub fn bytes_of(self, element: Type) -> u32 {
        self.size_of(element).and_then(|bytes| bytes.try_into().ok()).expect("a type of fixed size")
    }

    pub fn is_little_endian(self) -> bool {
        matches!(unsafe { LLVMByteOrder(self.layout()) }, LLVMByteOrdering::LLVMLittleEndian)
    }

    pub fn offset_of(self, structure: Type, field: u32) -> Option<u64> {
        let exists = structure.is_struct()
            && structure.has_fixed_size()
            && structure.member(field).is_some();
        exists.then(|| unsafe { LLVMOffsetOfElement(self.layout(), structure.0, field) })
    }

    pub fn has_attribute(self, name: &str) -> bool {
        !unsafe {
            LLVMGetEnumAttributeAtIndex(self.raw, LLVMAttributeFunctionIndex, attribute_kind(name))
        }
        .is_null()
    }

    pub fn has_collector(self) -> bool {
        !unsafe { LLVMGetGC(self.raw) }.is_null()
    }

    /// For an attribute that takes no value.
    pub fn add_attribute(self, name: &str) {
        unsafe {
            LLVMAddAttributeAtIndex(self.raw, LLVMAttributeFunctionIndex, self.flag_attribute(name))
        }
    }

    /// Removes an attribute from the function and from each of its parameters.
    pub fn remove_attribute(self, name: &str) {
        for index in (1..=unsafe { LLVMCountParams(self.raw) }).chain([LLVMAttributeFunctionIndex])
        {
            unsafe { LLVMRemoveEnumAttributeAtIndex(self.raw, index, attribute_kind(name)) }
        }
    }

    /// The value of an attribute that is written `"key"="value"`.
    pub fn setting(self, key: &str) -> Option<String> {
        let mut length = 0;
        unsafe {
            let attribute = LLVMGetStringAttributeAtIndex(
                self.raw,
                LLVMAttributeFunctionIndex,
                key.as_ptr().cast(),
                key.len() as u32,
            );
            (!attribute.is_null()).then(|| {
                text(LLVMGetStringAttributeValue(attribute, &raw mut length), length as usize)
            })
        }
    }

    pub fn set_setting(self, key: &str, value: &str) {
        unsafe {
            let attribute = LLVMCreateStringAttribute(
                self.context(),
                key.as_ptr().cast(),
                key.len() as u32,
                value.as_ptr().cast(),
                value.len() as u32,
            );
            LLVMAddAttributeAtIndex(self.raw, LLVMAttributeFunctionIndex, attribute);
        }
    }

    /// Whether calling `name` would reach the C library, not something of the module's own.
    pub fn can_call_library(self, name: &CStr) -> bool {
        unsafe {
            let known = LLVMGetNamedFunction(self.module(), name.as_ptr());
            LLVMGetNamedGlobal(self.module(), name.as_ptr()).is_null()
                && (known.is_null() || LLVMIsDeclaration(known) != 0)
        }
    }

    /// The address of a new variable that only this module sees.
    pub fn new_global(self, initial: Value) -> Value {
        assert!(initial.is_constant());
        unsafe {
            let global = LLVMAddGlobal(self.module(), initial.ty().0, NO_NAME);
            LLVMSetInitializer(global, initial.0);
            LLVMSetLinkage(global, LLVMLinkage::LLVMPrivateLinkage);
            Value(global)
        }
    }

    /// The address of a C string.
    pub fn new_string(self, contents: &str) -> Value {
        let global = self.new_global(Value(unsafe {
            LLVMConstStringInContext2(self.context(), contents.as_ptr().cast(), contents.len(), 0)
        }));
        unsafe {
            LLVMSetGlobalConstant(global.0, 1);
            LLVMSetUnnamedAddress(global.0, LLVMUnnamedAddr::LLVMGlobalUnnamedAddr);
        }
        global
    }

    /// An error makes the compilation fail.
    pub fn diagnose(self, is_error: bool, message: &str) {
        unsafe { jscop_diagnose(self.raw, is_error, message.as_ptr(), message.len()) }
    }
}

pub(crate) fn attribute_kind(name: &str) -> u32 {
    // SAFETY: LLVM reads `name.len()` bytes.
    let kind = unsafe { LLVMGetEnumAttributeKindForName(name.as_ptr().cast(), name.len()) };
    assert!(kind != 0, "LLVM has no attribute {name}");
    kind
}

// SAFETY, throughout: the block is live.
impl Block {
    pub fn instructions(self) -> impl Iterator<Item = Value> {
        let present = |raw: LLVMValueRef| (!raw.is_null()).then_some(Value(raw));
        let first = present(unsafe { LLVMGetFirstInstruction(self.0) });
        std::iter::successors(first, move |previous| {
            present(unsafe { LLVMGetNextInstruction(previous.0) })
        })
    }

    pub fn phis(self) -> impl Iterator<Item = Value> {
        self.instructions().take_while(|phi| phi.opcode() == Some(crate::Opcode::Phi))
    }

    pub fn terminator(self) -> Value {
        let raw = unsafe { LLVMGetBasicBlockTerminator(self.0) };
        assert!(!raw.is_null(), "a finished block");
        Value(raw)
    }

    /// For a conditional branch, the one for `true` is first.
    pub fn successors(self) -> Vec<Self> {
        let terminator = self.terminator().0;
        (0..unsafe { LLVMGetNumSuccessors(terminator) })
            .map(|position| Self(unsafe { LLVMGetSuccessor(terminator, position) }))
            .collect()
    }

    /// What the block branches on, if it ends in a conditional branch.
    pub fn condition(self) -> Option<Value> {
        let terminator = self.terminator();
        let is_conditional = terminator.opcode() == Some(crate::Opcode::Br)
            && unsafe { LLVMIsConditional(terminator.0) } != 0;
        is_conditional.then(|| Value(unsafe { LLVMGetCondition(terminator.0) }))
    }

    /// What a `switch` tests, and each constant with where it leads. The default is not among them.
    pub fn cases(self) -> Option<(Value, Vec<(Value, Self)>)> {
        let switch =
            Some(self.terminator()).filter(|end| end.opcode() == Some(crate::Opcode::Switch))?;
        let case =
            |(position, to)| (Value(unsafe { LLVMGetSwitchCaseValue(switch.0, position) }), to);
        Some((switch.operands()[0], (0..).zip(self.successors()).skip(1).map(case).collect()))
    }
}

// SAFETY, throughout: LLVM's loop analysis is not recomputed while the pass runs.
impl Loop {
    fn new(raw: LoopRef) -> Option<Self> {
        (!raw.is_null()).then_some(Self(raw))
    }

    pub fn parent(self) -> Option<Self> {
        Self::new(unsafe { jscop_loop_parent(self.0) })
    }

    /// The block that closes the loop, if only one does.
    pub fn latch(self) -> Option<Block> {
        let raw = unsafe { jscop_loop_latch(self.0) };
        (!raw.is_null()).then_some(Block(raw))
    }

    pub fn header(self) -> Block {
        Block(unsafe { jscop_loop_header(self.0) })
    }
}
