//! The machine that a function is compiled for.

use jscop_llvm::{Architecture, Function};
use jscop_schema::Target;

/// Whether a floating-point operation gives the same bits wherever it stands. The x87 rounds when it
/// spills, and the vectors of 32-bit ARM flush tiny numbers to zero.
pub(crate) fn has_steady_floats(function: Function) -> bool {
    match function.architecture() {
        Architecture::X86_64 | Architecture::X86 => function.has_feature("sse2"),
        Architecture::WebAssembly => true,
        _ => function.pointer_bits() == 64,
    }
}

pub(crate) fn of(function: Function) -> Target {
    let has = |feature| function.has_feature(feature);
    let is_x86 = function.is_x86();
    let (widest, vector_registers) = match () {
        () if !is_x86 => (128, 32),
        () if has("avx512f") => (512, 32),
        () if has("avx") => (256, 16),
        () => (128, 16),
    };
    let preferred = function.setting("prefer-vector-width").and_then(|bits| bits.parse().ok());
    let cpu = function.setting("target-cpu").unwrap_or_default();
    // LLVM reports the same caches for every x86, so they are told from the generation.
    let (l1_kib, l2_kib) = match () {
        () if widest == 512 => (32, 1024),
        () if cpu.starts_with("znver") || !is_x86 => (32, 512),
        () => (32, 256),
    };
    Target {
        vector_bits: preferred.map_or(widest, |bits: u16| bits.clamp(128, widest)),
        vector_registers: if function.pointer_bits() == 64 { vector_registers } else { 8 },
        fma: !is_x86 || has("fma"),
        l1_bytes: l1_kib << 10,
        l2_bytes: l2_kib << 10,
    }
}
