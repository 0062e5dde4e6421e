//! Writing new blocks and instructions.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::ffi::CStr;

use inkwell::llvm_sys::core::*;
use inkwell::llvm_sys::debuginfo::LLVMInstructionGetDebugLoc;
use inkwell::llvm_sys::prelude::*;

use crate::shim::*;
use crate::{Block, Function, NO_NAME, Opcode, Predicate, Type, Value};

/// Appends to the end of one of its own blocks.
pub struct Builder {
    pub(crate) raw: LLVMBuilderRef,
    function: Function,
    pub(crate) blocks: RefCell<Vec<Block>>,
    pub(crate) slots: RefCell<Vec<Value>>,
    pub(crate) outlined: RefCell<Vec<Function>>,
    /// The functions from bitcode that the module did not have before.
    pub(crate) imported: RefCell<Vec<Function>>,
    /// The edge that now leads through the new blocks, with the first and the last of them.
    pub(crate) detour: Cell<Option<[Block; 4]>>,
    /// What was put among the function's own instructions.
    pub(crate) inserted: RefCell<Vec<Value>>,
}

impl Drop for Builder {
    fn drop(&mut self) {
        // SAFETY: the builder is ours, and is not used again.
        unsafe { LLVMDisposeBuilder(self.raw) }
    }
}

pub(crate) fn raw_values(values: &[Value]) -> *mut LLVMValueRef {
    values.as_ptr().cast_mut().cast()
}

// SAFETY, throughout: the builder always stands in a block, and all handles are live.
impl Builder {
    /// Starts in a new block that nothing leads to yet.
    pub fn new(function: Function) -> Self {
        let builder = Self::nowhere(function);
        builder.move_to(builder.new_block(c"jscop.guard"));
        builder
    }

    pub(crate) fn nowhere(function: Function) -> Self {
        let raw = unsafe { LLVMCreateBuilderInContext(function.context()) };
        let (blocks, slots, outlined, imported, detour, inserted) = Default::default();
        Self { raw, function, blocks, slots, outlined, imported, detour, inserted }
    }

    /// Puts what `build` gives in the instruction's place. That ends the life of its handle.
    pub fn rewrite(function: Function, instruction: Value, build: impl FnOnce(&Self) -> Value) {
        let builder = Self::nowhere(function);
        unsafe { LLVMPositionBuilderBefore(builder.raw, instruction.instruction()) };
        let new = build(&builder);
        assert_eq!(new.ty(), instruction.ty());
        unsafe {
            LLVMReplaceAllUsesWith(instruction.0, new.0);
            LLVMInstructionEraseFromParent(instruction.0);
        }
    }

    /// Makes all that was built use each value's replacement, if it has one.
    pub fn substitute(&self, replacements: &HashMap<Value, Value>) {
        for instruction in self.blocks.borrow().iter().flat_map(|block| block.instructions()) {
            for (position, operand) in (0..).zip(instruction.operands()) {
                if let Some(new) = replacements.get(&operand) {
                    assert_eq!(new.ty(), operand.ty());
                    unsafe { LLVMSetOperand(instruction.0, position, new.0) }
                }
            }
        }
    }

    pub fn function(&self) -> Function {
        self.function
    }

    pub fn new_block(&self, name: &CStr) -> Block {
        let block = Block(unsafe {
            LLVMAppendBasicBlockInContext(self.function.context(), self.function.raw, name.as_ptr())
        });
        self.blocks.borrow_mut().push(block);
        block
    }

    pub fn block(&self) -> Block {
        Block(unsafe { LLVMGetInsertBlock(self.raw) })
    }

    pub fn move_to(&self, block: Block) {
        unsafe { LLVMPositionBuilderAtEnd(self.raw, block.0) }
    }

    /// Gives what follows the source location of `instruction`, if it has one.
    pub fn locate_at(&self, instruction: Value) {
        let location = unsafe { LLVMInstructionGetDebugLoc(instruction.instruction()) };
        if !location.is_null() {
            unsafe { LLVMSetCurrentDebugLocation2(self.raw, location) }
        }
    }

    /// Room in the function's frame.
    pub fn stack_slot(&self, contents: Type, alignment: u32) -> Value {
        let first = self.function.entry().instructions().next().expect("a block has instructions");
        let at_entry = Self::nowhere(self.function);
        unsafe {
            LLVMPositionBuilderBeforeInstrAndDbgRecords(at_entry.raw, first.0);
            LLVMSetCurrentDebugLocation2(at_entry.raw, std::ptr::null_mut());
            let slot = LLVMBuildAlloca(at_entry.raw, contents.0, NO_NAME);
            LLVMSetAlignment(slot, alignment);
            self.slots.borrow_mut().push(Value(slot));
            Value(slot)
        }
    }

    pub fn jump(&self, to: Block) {
        unsafe { LLVMBuildBr(self.raw, to.0) };
    }

    pub fn branch(&self, condition: Value, then: Block, otherwise: Block) -> Value {
        Value(unsafe { LLVMBuildCondBr(self.raw, condition.0, then.0, otherwise.0) })
    }

    pub fn phi(&self, first: Value, from: Block) -> Value {
        let phi = Value(unsafe { LLVMBuildPhi(self.raw, first.ty().0, NO_NAME) });
        phi.add_incoming(first, from);
        phi
    }

    /// As `phi`, in a block that already has instructions.
    pub fn phi_in(&self, block: Block, first: Value, from: Block) -> Value {
        let (here, start) =
            (self.block(), block.instructions().next().expect("it has instructions"));
        unsafe { LLVMPositionBuilderBeforeInstrAndDbgRecords(self.raw, start.0) };
        let phi = self.phi(first, from);
        self.move_to(here);
        phi
    }

    pub fn binary(&self, opcode: Opcode, left: Value, right: Value) -> Value {
        assert_eq!(left.ty(), right.ty());
        Value(unsafe { LLVMBuildBinOp(self.raw, opcode.into(), left.0, right.0, NO_NAME) })
    }

    /// An addition that is known not to overflow.
    pub fn exact_add(&self, left: Value, right: Value) -> Value {
        assert_eq!(left.ty(), right.ty());
        Value(unsafe { LLVMBuildNSWAdd(self.raw, left.0, right.0, NO_NAME) })
    }

    pub fn compare(&self, predicate: Predicate, left: Value, right: Value) -> Value {
        assert_eq!(left.ty(), right.ty());
        Value(unsafe { LLVMBuildICmp(self.raw, predicate.into(), left.0, right.0, NO_NAME) })
    }

    pub fn select(&self, condition: Value, then: Value, otherwise: Value) -> Value {
        assert_eq!(then.ty(), otherwise.ty());
        Value(unsafe { LLVMBuildSelect(self.raw, condition.0, then.0, otherwise.0, NO_NAME) })
    }

    pub fn cast(&self, opcode: Opcode, value: Value, to: Type) -> Value {
        Value(unsafe { LLVMBuildCast(self.raw, opcode.into(), value.0, to.0, NO_NAME) })
    }

    /// Sign-extends or truncates.
    pub fn resize(&self, value: Value, to: Type) -> Value {
        Value(unsafe { LLVMBuildIntCast2(self.raw, value.0, to.0, 1, NO_NAME) })
    }

    pub fn freeze(&self, value: Value) -> Value {
        Value(unsafe { LLVMBuildFreeze(self.raw, value.0, NO_NAME) })
    }

    /// `address` moved by `count` elements; a vector of counts gives a vector of addresses.
    pub fn offset(&self, element: Type, address: Value, mut count: Value) -> Value {
        Value(unsafe {
            LLVMBuildGEP2(self.raw, element.0, address.0, &raw mut count.0, 1, NO_NAME)
        })
    }

    pub fn load(&self, loaded: Type, address: Value, alignment: u32, mask: Option<Value>) -> Value {
        Value(match mask {
            Some(mask) => unsafe {
                jscop_build_masked_load(self.raw, loaded.0, address.0, alignment, mask.0)
            },
            None => aligned(
                unsafe { LLVMBuildLoad2(self.raw, loaded.0, address.0, NO_NAME) },
                alignment,
            ),
        })
    }

    pub fn store(
        &self,
        value: Value,
        address: Value,
        alignment: u32,
        mask: Option<Value>,
    ) -> Value {
        Value(match mask {
            Some(mask) => unsafe {
                jscop_build_masked_store(self.raw, value.0, address.0, alignment, mask.0)
            },
            None => aligned(unsafe { LLVMBuildStore(self.raw, value.0, address.0) }, alignment),
        })
    }

    pub fn extract(&self, vector: Value, lane: Value) -> Value {
        Value(unsafe { LLVMBuildExtractElement(self.raw, vector.0, lane.0, NO_NAME) })
    }

    pub fn insert(&self, vector: Value, value: Value, lane: Value) -> Value {
        Value(unsafe { LLVMBuildInsertElement(self.raw, vector.0, value.0, lane.0, NO_NAME) })
    }

    /// The given lanes of `vector`; those just past its end are zero.
    pub fn shuffle(&self, vector: Value, lanes: impl IntoIterator<Item = i128>) -> Value {
        self.mix(vector, vector.ty().zero(), lanes)
    }

    /// The given lanes of two vectors of one type, with the second's counted after the first's.
    pub fn mix(&self, first: Value, second: Value, lanes: impl IntoIterator<Item = i128>) -> Value {
        let lanes = self.function.integer(32).constants(lanes);
        Value(unsafe { LLVMBuildShuffleVector(self.raw, first.0, second.0, lanes.0, NO_NAME) })
    }

    /// The value in each lane; a vector stays as it is.
    pub fn splat(&self, value: Value, lanes: u32) -> Value {
        if lanes == 1 || value.ty().is_vector() {
            return value;
        }
        let first =
            self.insert(value.ty().vector(lanes).poison(), value, self.function.integer(32).zero());
        self.shuffle(first, std::iter::repeat_n(0, lanes as usize))
    }

    /// The operation of `model` on other operands, with a result of `lanes` lanes.
    pub fn like(&self, model: Value, operands: &[Value], lanes: u32, keeps_flags: bool) -> Value {
        assert!(operands.len() == model.operands().len() && (lanes == 1 || model.is_widenable()));
        let result = model.ty().vector(lanes);
        Value(unsafe {
            jscop_build_like(
                self.raw,
                model.instruction(),
                result.0,
                raw_values(operands),
                operands.len() as u32,
                keeps_flags,
            )
        })
    }

    pub fn intrinsic(&self, name: &'static str, result: Type, operands: &[Value]) -> Value {
        Value(unsafe {
            jscop_build_intrinsic(
                self.raw,
                name.as_ptr(),
                name.len(),
                result.0,
                raw_values(operands),
                operands.len() as u32,
            )
        })
    }

    /// Calls a function of the C library.
    pub fn call(&self, name: &CStr, result: Type, arguments: &[Value]) -> Value {
        let mut types: Vec<_> = arguments.iter().map(|argument| argument.ty().0).collect();
        unsafe {
            jscop_locate_somewhere(self.raw);
            let signature = LLVMFunctionType(result.0, types.as_mut_ptr(), types.len() as u32, 0);
            let callee = LLVMGetOrInsertFunction(
                self.function.module(),
                name.as_ptr(),
                name.count_bytes(),
                signature,
            );
            Value(LLVMBuildCall2(
                self.raw,
                signature,
                callee,
                raw_values(arguments),
                arguments.len() as u32,
                NO_NAME,
            ))
        }
    }
}

fn aligned(access: LLVMValueRef, alignment: u32) -> LLVMValueRef {
    // SAFETY: the builder has just made the load or store.
    unsafe { LLVMSetAlignment(access, alignment) };
    access
}
