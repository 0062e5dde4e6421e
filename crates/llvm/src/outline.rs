//! Moving new blocks into a function of their own.

use std::collections::{HashMap, HashSet};

use inkwell::llvm_sys::core::*;

use crate::builder::raw_values;
use crate::shim::{jscop_adopt_locations, jscop_locate_somewhere};
use crate::{Block, Builder, Function, NO_NAME, Type, Value};

/// What a builder has made since [`Builder::begin_part`].
pub struct Part {
    before: Block,
    first_block: usize,
    first_slot: usize,
}

/// A function that only the new code calls. LLVM optimizes it after the one that it came from.
pub struct Outlined {
    pub function: Function,
    /// The values from outside that the code used, which are now its parameters.
    pub inputs: Vec<Value>,
}

// SAFETY, throughout: all handles are live, and only the builder's own blocks and slots move.
impl Builder {
    /// Goes to a new block that nothing leads to. It and later blocks may use any value, and may
    /// branch only to each other.
    pub fn begin_part(&self) -> Part {
        let part = Part {
            before: self.block(),
            first_block: self.blocks.borrow().len(),
            first_slot: self.slots.borrow().len(),
        };
        self.move_to(self.new_block(c"jscop.entry"));
        part
    }

    /// Ends a block of a part.
    pub fn leave(&self, result: Option<Value>) {
        match result {
            Some(value) => unsafe { LLVMBuildRet(self.raw, value.0) },
            None => unsafe { LLVMBuildRetVoid(self.raw) },
        };
    }

    /// Moves the part with its stack slots into a new function, and goes back to where it began.
    /// The function's parameters are `first`, and then any other values from outside that it uses.
    pub fn outline(&self, part: Part, purpose: &str, result: Type, first: &[Value]) -> Outlined {
        let blocks = self.blocks.borrow_mut().split_off(part.first_block);
        let slots = self.slots.borrow_mut().split_off(part.first_slot);
        let instructions = || blocks.iter().flat_map(|block| block.instructions());
        // This intrinsic must name its variable.
        let users = || {
            instructions()
                .filter(|user| user.callee().is_none_or(|name| name != "llvm.threadlocal.address"))
        };
        let mut seen: HashSet<_> = instructions().chain(slots.iter().copied()).collect();
        let inputs: Vec<_> = (first.iter().copied())
            .chain(users().flat_map(all_operands))
            .filter(|operand| is_local(*operand) && seen.insert(*operand))
            .collect();

        let function = self.function().sibling(purpose, result, &inputs);
        self.outlined.borrow_mut().push(function);
        let parameter = |(position, input): (u32, &Value)| {
            (*input, Value(unsafe { LLVMGetParam(function.raw, position) }))
        };
        let parameters: HashMap<_, _> = (0..).zip(&inputs).map(parameter).collect();
        for instruction in users() {
            for (position, operand) in (0..).zip(all_operands(instruction)) {
                if let Some(parameter) = parameters.get(&operand) {
                    unsafe { LLVMSetOperand(instruction.0, position, parameter.0) }
                }
            }
        }
        unsafe {
            for block in &blocks {
                LLVMRemoveBasicBlockFromParent(block.0);
                LLVMAppendExistingBasicBlock(function.raw, block.0);
            }
            let at_entry = Self::nowhere(function);
            LLVMPositionBuilderBefore(at_entry.raw, LLVMGetFirstInstruction(blocks[0].0));
            LLVMSetCurrentDebugLocation2(at_entry.raw, std::ptr::null_mut());
            for slot in slots {
                LLVMInstructionRemoveFromParent(slot.0);
                LLVMInsertIntoBuilder(at_entry.raw, slot.0);
            }
            jscop_adopt_locations(function.raw, self.function().raw);
        }
        self.move_to(part.before);
        Outlined { function, inputs }
    }

    /// `argument` says what to pass for each input.
    pub fn call_outlined(&self, callee: &Outlined, argument: impl Fn(Value) -> Value) -> Value {
        let arguments: Vec<_> = callee.inputs.iter().copied().map(argument).collect();
        assert!(arguments.iter().zip(&callee.inputs).all(|(new, old)| new.ty() == old.ty()));
        self.call_function(callee.function, &arguments)
    }

    pub fn call_function(&self, callee: Function, arguments: &[Value]) -> Value {
        let callee = callee.raw;
        unsafe {
            jscop_locate_somewhere(self.raw);
            let (signature, count) = (LLVMGlobalGetValueType(callee), arguments.len() as u32);
            let call =
                LLVMBuildCall2(self.raw, signature, callee, raw_values(arguments), count, NO_NAME);
            LLVMSetInstructionCallConv(call, LLVMGetFunctionCallConv(callee));
            Value(call)
        }
    }
}

/// Including the function that a call names.
fn all_operands(instruction: Value) -> impl Iterator<Item = Value> {
    // SAFETY: the instruction is live, and has as many operands as LLVM says.
    (0..unsafe { LLVMGetNumOperands(instruction.0) as u32 })
        .map(move |position| Value(unsafe { LLVMGetOperand(instruction.0, position) }))
}

/// Whether the value means something else, or nothing, in another function or on another thread.
fn is_local(value: Value) -> bool {
    // SAFETY: the value is live, and is asked whether it is thread-local only if it is a variable.
    unsafe {
        value.block().is_some()
            || !LLVMIsAArgument(value.0).is_null()
            || !LLVMIsAGlobalVariable(value.0).is_null() && LLVMIsThreadLocal(value.0) != 0
            || !LLVMIsAConstantExpr(value.0).is_null() && all_operands(value).any(is_local)
    }
}
