//! The machine that a function is compiled for.

use jscop_llvm::Function;
use jscop_schema::Target;

pub(crate) fn of(function: Function) -> Target {
    let features = function.setting("target-features").unwrap_or_default();
    let has =
        |feature: &str| features.split(',').any(|entry| entry.strip_prefix('+') == Some(feature));
    let is_x86 = function.triple().starts_with("x86_64");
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
        vector_registers,
        fma: !is_x86 || has("fma"),
        l1_bytes: l1_kib << 10,
        l2_bytes: l2_kib << 10,
    }
}
