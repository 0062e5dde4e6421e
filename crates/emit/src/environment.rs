//! What each thread has of its own, and a program expects to be that of the calling thread.

use jscop_llvm::{Builder, Function, Value};

use crate::platform::errno_location;

const INT_BYTES: u32 = 4;

/// The `errno` of the thread at hand. Its accesses are volatile, because LLVM believes that `malloc`
/// and its like leave it alone, and would drop the store that restores it.
pub(crate) struct Errno<'a> {
    builder: &'a Builder,
    address: Value,
}

impl<'a> Errno<'a> {
    pub fn is_known(function: Function) -> bool {
        errno_location(function).is_some()
    }

    pub fn new(builder: &'a Builder) -> Self {
        let location = errno_location(builder.function()).expect("errno is known");
        let address = builder.call(location, builder.function().pointer(), &[], 0);
        Self { builder, address }
    }

    pub fn address(&self) -> Value {
        self.address
    }

    pub fn get(&self) -> Value {
        let int = self.builder.function().integer(32);
        self.builder.load(int, self.address, INT_BYTES, None).volatile()
    }

    pub fn set(&self, value: Value) {
        self.builder.store(value, self.address, INT_BYTES, None).volatile();
    }

    /// Hides from the program what our own calls of a library do to it.
    pub fn preserved<T>(builder: &'a Builder, calls: impl FnOnce() -> T) -> T {
        let errno = Self::is_known(builder.function()).then(|| Self::new(builder));
        let before = errno.as_ref().map(Self::get);
        let result = calls();
        if let Some((errno, before)) = errno.zip(before) {
            errno.set(before);
        }
        result
    }
}

/// The register that says how to round, and whether tiny numbers are flushed to zero.
#[derive(Clone, Copy)]
pub(crate) enum FloatMode {
    X86,
    AArch64,
}

impl FloatMode {
    pub fn of(function: Function) -> Option<Self> {
        match function.triple().split('-').next()? {
            "x86_64" => Some(Self::X86),
            "aarch64" => Some(Self::AArch64),
            _ => None,
        }
    }

    pub fn get(self, builder: &Builder) -> Value {
        let function = builder.function();
        match self {
            Self::X86 => {
                let slot = builder.stack_slot(function.integer(32), INT_BYTES);
                builder.intrinsic("llvm.x86.sse.stmxcsr", function.void(), &[slot]);
                builder.load(function.integer(32), slot, INT_BYTES, None)
            }
            Self::AArch64 => builder.intrinsic("llvm.aarch64.get.fpcr", function.integer(64), &[]),
        }
    }

    pub fn set(self, builder: &Builder, mode: Value) {
        let void = builder.function().void();
        match self {
            Self::X86 => {
                let slot = builder.stack_slot(mode.ty(), INT_BYTES);
                builder.store(mode, slot, INT_BYTES, None);
                builder.intrinsic("llvm.x86.sse.ldmxcsr", void, &[slot])
            }
            Self::AArch64 => builder.intrinsic("llvm.aarch64.set.fpcr", void, &[mode]),
        };
    }
}
