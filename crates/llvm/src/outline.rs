//! Moving new blocks into a function of their own.

use std::collections::{HashMap, HashSet};
use std::ffi::CString;

use inkwell::llvm_sys::core::*;
use inkwell::llvm_sys::prelude::*;
use inkwell::llvm_sys::{LLVMAttributeFunctionIndex, LLVMLinkage, LLVMUnnamedAddr};

use crate::builder::raw_values;
use crate::function::attribute_kind;
use crate::shim::{jscop_adopt_locations, jscop_locate_somewhere};
use crate::{Architecture, Block, Builder, Function, NO_NAME, Type, Value};

/// The setting that tells the functions which we made.
const OUTLINED: &str = "polly-jscop-outlined";

/// Attributes that say how to compile a function, and nothing of what it does.
const INHERITED: [&str; 20] = [
    "disable_sanitizer_instrumentation",
    "fn_ret_thunk_extern",
    "nocf_check",
    "noimplicitfloat",
    "noprofile",
    "noredzone",
    "nosanitize_coverage",
    "null_pointer_is_valid",
    "safestack",
    "sanitize_address",
    "sanitize_hwaddress",
    "sanitize_memory",
    "sanitize_memtag",
    "sanitize_thread",
    "shadowcallstack",
    "speculative_load_hardening",
    "sspreq",
    "sspstrong",
    "uwtable",
    "vscale_range",
];
/// Settings that instrument the calls of one function of the source.
const NOT_INHERITED: &str = "instrument-function-";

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
    pub fn outline(&self, part: Part, purpose: &str, result: Type) -> Outlined {
        let blocks = self.blocks.borrow_mut().split_off(part.first_block);
        let slots = self.slots.borrow_mut().split_off(part.first_slot);
        let instructions = || blocks.iter().flat_map(|block| block.instructions());
        // This intrinsic must name its variable.
        let users = || {
            instructions()
                .filter(|user| user.callee().is_none_or(|name| name != "llvm.threadlocal.address"))
        };
        let mut seen: HashSet<_> = instructions().chain(slots.iter().copied()).collect();
        let inputs: Vec<_> = users()
            .flat_map(all_operands)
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
        let callee = callee.function.raw;
        unsafe {
            jscop_locate_somewhere(self.raw);
            let (signature, count) = (LLVMGlobalGetValueType(callee), arguments.len() as u32);
            let call =
                LLVMBuildCall2(self.raw, signature, callee, raw_values(&arguments), count, NO_NAME);
            LLVMSetInstructionCallConv(call, LLVMGetFunctionCallConv(callee));
            Value(call)
        }
    }
}

impl Function {
    /// Whether the function holds code that we generated.
    pub fn is_outlined(self) -> bool {
        self.setting(OUTLINED).is_some()
    }

    pub fn address(self) -> Value {
        Value(self.raw)
    }

    /// Makes the function leave most of its caller's registers alone. Nothing may call it yet.
    pub fn spare_registers(self) {
        let convention = inkwell::llvm_sys::LLVMCallConv::LLVMPreserveMostCallConv;
        // Most back ends end the compiler when they meet that convention.
        let has_it = matches!(self.architecture(), Architecture::X86_64 | Architecture::AArch64);
        if has_it && self.pointer_bits() == 64 {
            // SAFETY: the function is live.
            unsafe { LLVMSetFunctionCallConv(self.raw, convention as u32) }
        }
    }

    /// An empty function that is compiled like this one, and never inlined.
    fn sibling(self, purpose: &str, result: Type, inputs: &[Value]) -> Self {
        let own_name = self.name().replace(['\0', '\u{1}'], "");
        let name = CString::new(format!("{own_name}.{purpose}")).expect("it has no zero byte");
        let mut types: Vec<_> = inputs.iter().map(|input| input.ty().0).collect();
        let kinds = INHERITED.map(attribute_kind);
        // SAFETY: the module is live, and LLVM writes as many attributes as it has counted.
        let sibling = unsafe {
            let signature = LLVMFunctionType(result.0, types.as_mut_ptr(), types.len() as u32, 0);
            let raw = LLVMAddFunction(self.module(), name.as_ptr(), signature);
            LLVMSetLinkage(raw, LLVMLinkage::LLVMInternalLinkage);
            LLVMSetUnnamedAddress(raw, LLVMUnnamedAddr::LLVMGlobalUnnamedAddr);
            let count = LLVMGetAttributeCountAtIndex(self.raw, LLVMAttributeFunctionIndex);
            let mut attributes = vec![std::ptr::null_mut(); count as usize];
            LLVMGetAttributesAtIndex(self.raw, LLVMAttributeFunctionIndex, attributes.as_mut_ptr());
            attributes.retain(|attribute| {
                if LLVMIsStringAttribute(*attribute) == 0 {
                    return kinds.contains(&LLVMGetEnumAttributeKind(*attribute));
                }
                let mut length = 0;
                let key = LLVMGetStringAttributeKind(*attribute, &raw mut length);
                !crate::text(key, length as usize).starts_with(NOT_INHERITED)
            });
            attributes.extend(["noinline", "nounwind"].map(|name| self.flag_attribute(name)));
            for attribute in attributes {
                LLVMAddAttributeAtIndex(raw, LLVMAttributeFunctionIndex, attribute);
            }
            Self { raw, ..self }
        };
        sibling.set_setting(OUTLINED, "");
        sibling
    }

    pub(crate) fn flag_attribute(self, name: &str) -> LLVMAttributeRef {
        // SAFETY: the context is live.
        unsafe { LLVMCreateEnumAttribute(self.context(), attribute_kind(name), 0) }
    }

    /// Has the code around the call laid out, and its registers assigned, for when it is not made.
    pub fn mark_as_rare(self, call: Value) {
        let call = call.expect(&[crate::Opcode::Call]);
        // SAFETY: it is a call.
        unsafe {
            LLVMAddCallSiteAttribute(call, LLVMAttributeFunctionIndex, self.flag_attribute("cold"))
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
