//! The machine that a function is compiled for.

use jscop_llvm::Function;
use jscop_schema::Target;

fn has_feature(function: Function, feature: &str) -> bool {
    let features = function.setting("target-features").unwrap_or_default();
    features.split(',').any(|entry| entry.strip_prefix('+') == Some(feature))
}

fn is_x86(function: Function) -> bool {
    ["x86_64", "i386", "i486", "i586", "i686"]
        .iter()
        .any(|name| function.triple().starts_with(name))
}

/// Whether a floating-point operation gives the same bits wherever it stands. The x87 rounds when it
/// spills, and the vectors of 32-bit ARM flush tiny numbers to zero.
pub(crate) fn has_steady_floats(function: Function) -> bool {
    let implies_sse2 = function.setting("target-cpu").is_some_and(|cpu| cpu.starts_with("x86-64"))
        && !function.setting("target-features").is_some_and(|features| features.contains("-sse"));
    function.pointer_bits() == 64
        || function.triple().starts_with("wasm")
        || (is_x86(function) && (has_feature(function, "sse2") || implies_sse2))
}

pub(crate) fn of(function: Function) -> Target {
    let has = |feature| has_feature(function, feature);
    let is_x86 = is_x86(function);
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
