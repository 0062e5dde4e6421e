//! The functions that we add, each compiled like the one that it serves.

use std::ffi::CStr;
use std::hash::Hash;

use inkwell::llvm_sys::comdat::{LLVMGetComdat, LLVMSetComdat};
use inkwell::llvm_sys::core::*;
use inkwell::llvm_sys::prelude::*;
use inkwell::llvm_sys::{LLVMAttributeFunctionIndex, LLVMCallConv, LLVMLinkage, LLVMUnnamedAddr};

use crate::function::attribute_kind;
use crate::{Architecture, Function, NO_NAME, Opcode, Type, Value};

/// The setting that tells the functions which we made.
const OUTLINED: &str = "polly-jscop-outlined";

/// Attributes that say how to compile a function, and nothing of what it does.
const INHERITED: [&str; 29] = [
    "alignstack",
    "disable_sanitizer_instrumentation",
    "fn_ret_thunk_extern",
    "hot",
    "nocf_check",
    "noimplicitfloat",
    "noprofile",
    "noredzone",
    "nosanitize_bounds",
    "nosanitize_coverage",
    "null_pointer_is_valid",
    "optdebug",
    "optforfuzzing",
    "safestack",
    "sanitize_address",
    "sanitize_hwaddress",
    "sanitize_memory",
    "sanitize_memtag",
    "sanitize_numerical_stability",
    "sanitize_thread",
    "sanitize_type",
    "shadowcallstack",
    "skipprofile",
    "speculative_load_hardening",
    "ssp",
    "sspreq",
    "sspstrong",
    "uwtable",
    "vscale_range",
];
/// How the keys of such settings start. The others say what the function is, as an export name or a
/// vector variant does, or instrument its calls.
const INHERITED_SETTINGS: [&str; 40] = [
    "aarch64-jump-table-hardening",
    "approx-func-fp-math",
    "backchain",
    "branch-protection-",
    "branch-target-enforcement",
    "denormal-fp-math",
    "disable-tail-calls",
    "fp-contract",
    "frame-pointer",
    "guarded-control-stack",
    "hw-shadow-stack",
    "indirect-tls-seg-refs",
    "less-precise-fpmad",
    "min-legal-vector-width",
    "no-builtin",
    "no-infs-fp-math",
    "no-inline-line-tables",
    "no-jump-tables",
    "no-nans-fp-math",
    "no-realign-stack",
    "no-signed-zeros-fp-math",
    "no-stack-arg-probe",
    "no-trapping-math",
    "no_sanitize_",
    "nooutline",
    "packed-stack",
    "prefer-vector-width",
    "probe-stack",
    "ptrauth-",
    "reciprocal-estimates",
    "sign-return-address",
    "split-stack",
    "stack-probe-size",
    "stack-protector-",
    "stackrealign",
    "target-",
    "trap-func-name",
    "tune-cpu",
    "unsafe-fp-math",
    "zero-call-used-regs",
];

/// The key of an attribute that is written `"key"="value"`.
fn key(attribute: LLVMAttributeRef) -> Option<String> {
    let mut length = 0;
    // SAFETY: attributes live as long as their context, and the kind is checked.
    unsafe {
        (LLVMIsStringAttribute(attribute) != 0).then(|| {
            crate::text(LLVMGetStringAttributeKind(attribute, &raw mut length), length as usize)
        })
    }
}

fn is_inherited(attribute: &LLVMAttributeRef) -> bool {
    match key(*attribute) {
        Some(key) => INHERITED_SETTINGS.iter().any(|start| key.starts_with(start)),
        // SAFETY: it is not a string attribute.
        None => {
            INHERITED.map(attribute_kind).contains(&unsafe { LLVMGetEnumAttributeKind(*attribute) })
        }
    }
}

// SAFETY, throughout: the functions and their module are live.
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
        // Most back ends end the compiler when they meet that convention.
        let has_it = matches!(self.architecture(), Architecture::X86_64 | Architecture::AArch64);
        if has_it && self.pointer_bits() == 64 {
            let convention = LLVMCallConv::LLVMPreserveMostCallConv;
            unsafe { LLVMSetFunctionCallConv(self.raw, convention as u32) }
        }
    }

    /// An empty function that this one has adopted.
    pub(crate) fn sibling(self, purpose: &str, result: Type, inputs: &[Value]) -> Self {
        let mut types: Vec<_> = inputs.iter().map(|input| input.ty().0).collect();
        let raw = unsafe {
            let signature = LLVMFunctionType(result.0, types.as_mut_ptr(), types.len() as u32, 0);
            LLVMAddFunction(self.module(), NO_NAME, signature)
        };
        let sibling = Self { raw, ..self };
        self.adopt(sibling, &format!("{}.{purpose}", self.name().replace(['\0', '\u{1}'], "")));
        sibling
    }

    /// Gives `new` the name, and has it compiled like this function, private to the file and never inlined.
    pub(crate) fn adopt(self, new: Self, name: &str) {
        let own = ["noinline", "nounwind"].map(|name| self.flag_attribute(name));
        unsafe {
            LLVMSetValueName2(new.raw, name.as_ptr().cast(), name.len());
            LLVMSetLinkage(new.raw, LLVMLinkage::LLVMInternalLinkage);
            LLVMSetUnnamedAddress(new.raw, LLVMUnnamedAddr::LLVMGlobalUnnamedAddr);
            let section = LLVMGetSection(self.raw);
            if !section.is_null() {
                LLVMSetSection(new.raw, section);
            }
            for attribute in self.attributes().into_iter().filter(is_inherited).chain(own) {
                LLVMAddAttributeAtIndex(new.raw, LLVMAttributeFunctionIndex, attribute);
            }
        }
        new.set_setting(OUTLINED, "");
    }

    /// All that `adopt` passes on.
    pub(crate) fn manner(self) -> impl Hash {
        let content = |attribute| match key(attribute) {
            Some(key) => (0, 0, self.setting(&key), Some(key)),
            None => unsafe {
                (
                    LLVMGetEnumAttributeKind(attribute),
                    LLVMGetEnumAttributeValue(attribute),
                    None,
                    None,
                )
            },
        };
        let section = unsafe { LLVMGetSection(self.raw) };
        let section = (!section.is_null()).then(|| unsafe { CStr::from_ptr(section) }.to_owned());
        (
            self.attributes().into_iter().filter(is_inherited).map(content).collect::<Vec<_>>(),
            section,
        )
    }

    /// Has the linker keep or drop `siblings` together with this function, if several files may
    /// define it. A call of one must then stay within it, so it is not inlined any more.
    pub(crate) fn share_comdat(self, siblings: &[Self]) {
        let comdat = unsafe { LLVMGetComdat(self.raw) };
        if !comdat.is_null() && !self.has_attribute("alwaysinline") {
            self.add_attribute("noinline");
            siblings.iter().for_each(|sibling| unsafe { LLVMSetComdat(sibling.raw, comdat) });
        }
    }

    fn attributes(self) -> Vec<LLVMAttributeRef> {
        unsafe {
            let count = LLVMGetAttributeCountAtIndex(self.raw, LLVMAttributeFunctionIndex);
            let mut attributes = vec![std::ptr::null_mut(); count as usize];
            LLVMGetAttributesAtIndex(self.raw, LLVMAttributeFunctionIndex, attributes.as_mut_ptr());
            attributes
        }
    }

    pub(crate) fn flag_attribute(self, name: &str) -> LLVMAttributeRef {
        unsafe { LLVMCreateEnumAttribute(self.context(), attribute_kind(name), 0) }
    }

    /// Has the code around the call laid out, and its registers assigned, for when it is not made.
    pub fn mark_as_rare(self, call: Value) {
        let (call, cold) = (call.expect(&[Opcode::Call]), self.flag_attribute("cold"));
        unsafe { LLVMAddCallSiteAttribute(call, LLVMAttributeFunctionIndex, cold) }
    }
}
