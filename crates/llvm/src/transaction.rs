//! Joining what a builder has made to its function, in such a way that all of it can be undone.

use inkwell::llvm_sys::core::*;

use crate::shim::*;
use crate::value::take_message;
use crate::{Block, Builder, Function, Opcode, Value};

// SAFETY, throughout: all handles are live, and only what the builder has made is deleted.
impl Builder {
    /// Sends the edge into `first`; the phis at its end then expect it from `last`.
    pub fn reroute(&self, (from, to): (Block, Block), first: Block, last: Block) {
        assert!(from.successors().contains(&to));
        assert!(self.detour.replace(Some([from, to, first, last])).is_none(), "one edge at most");
        unsafe { jscop_reroute_edge(from.0, to.0, first.0, last.0) }
    }

    /// Builds straight code just before one of the function's own instructions.
    pub fn insert_before(&self, place: Value, build: impl FnOnce()) {
        let (here, scratch) = (self.block(), self.new_block(c"jscop.inserted"));
        self.move_to(scratch);
        build();
        assert_eq!(self.blocks.borrow().last(), Some(&scratch), "the code is straight");
        self.inserted.borrow_mut().extend(scratch.instructions());
        self.blocks.borrow_mut().pop();
        self.move_to(here);
        unsafe {
            jscop_move_instructions(scratch.0, place.instruction());
            LLVMDeleteBasicBlock(scratch.0);
        }
    }

    /// The functions that the builder has added to the module.
    pub fn new_functions(&self) -> Vec<Function> {
        [self.outlined.borrow().as_slice(), &self.imported.borrow()].concat()
    }

    /// Those of them that it has outlined, in the order in which they were made.
    pub fn outlined_functions(&self) -> Vec<Function> {
        self.outlined.borrow().clone()
    }

    /// Keeps what was put among the function's own instructions, if that is all that was built.
    pub fn keep_inserted(self) {
        let blocks = self.blocks.take();
        assert!(blocks.iter().all(|block| block.instructions().next().is_none()));
        unsafe { jscop_delete_blocks(blocks.as_ptr().cast(), blocks.len() as u32) }
    }

    /// Makes what was built a lasting part of the function.
    pub fn keep(self) {
        self.function().share_comdat(&self.outlined.take());
    }

    /// Leaves the function doing what it did, with nothing that the builder has made.
    pub fn discard(self) {
        let blocks = self.blocks.take();
        let functions: Vec<_> = self.new_functions().iter().map(|new| new.raw).collect();
        unsafe {
            if let Some([from, to, first, last]) = self.detour.take() {
                jscop_restore_edge(from.0, to.0, first.0, last.0);
            }
            // Users come after what they use.
            for instruction in self.inserted.take().into_iter().rev() {
                LLVMInstructionEraseFromParent(instruction.0);
            }
            jscop_delete_blocks(blocks.as_ptr().cast(), blocks.len() as u32);
            self.slots.take().into_iter().for_each(|slot| LLVMInstructionEraseFromParent(slot.0));
            jscop_delete_functions(functions.as_ptr(), functions.len() as u32);
        }
    }
}

impl Function {
    /// Has the call made only if the pointer that its first argument points to is not null. This
    /// splits the call's block, and cannot be undone.
    pub fn call_unless_null(self, call: Value) {
        // SAFETY: it is a live call, and the shim reads only its first argument.
        unsafe { jscop_call_unless_null(call.expect(&[Opcode::Call])) }
    }

    /// Runs LLVM's verifier, and gives its complaint.
    pub fn verify(self) -> Result<(), String> {
        // SAFETY: the function is live, and the message is ours to free.
        unsafe {
            let complaint = jscop_verify(self.raw);
            if complaint.is_null() { Ok(()) } else { Err(take_message(complaint)) }
        }
    }
}
