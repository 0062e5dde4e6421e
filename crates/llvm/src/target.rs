//! The machine that a function is compiled for.

use crate::Function;
use crate::shim::{jscop_has_feature, jscop_has_vector_variants};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Architecture {
    X86_64,
    X86,
    AArch64,
    WebAssembly,
    /// Any other general-purpose processor.
    Other,
    /// A graphics processor, a microcontroller, or one that we know nothing of.
    Special,
}

/// How their triples start.
const OTHERS: [&str; 8] =
    ["arm", "loongarch", "mips", "powerpc", "riscv", "s390x", "sparc", "thumb"];

impl Function {
    pub fn architecture(self) -> Architecture {
        match self.triple().split('-').next().unwrap_or_default() {
            "x86_64" | "x86_64h" | "amd64" => Architecture::X86_64,
            "i386" | "i486" | "i586" | "i686" => Architecture::X86,
            "aarch64" | "arm64" | "arm64e" => Architecture::AArch64,
            "wasm32" | "wasm64" => Architecture::WebAssembly,
            // IR without a triple is for the machine that compiles it.
            name if name.is_empty() || OTHERS.iter().any(|start| name.starts_with(start)) => {
                Architecture::Other
            }
            _ => Architecture::Special,
        }
    }

    pub fn is_x86(self) -> bool {
        matches!(self.architecture(), Architecture::X86_64 | Architecture::X86)
    }

    /// Whether the vector math library of `-fveclib` has the function or intrinsic of this name.
    pub fn has_vector_variants(self, name: &str) -> bool {
        // SAFETY: the function and its analyses are live, and the shim reads `name.len()` bytes.
        unsafe { jscop_has_vector_variants(self.analyses, self.raw, name.as_ptr(), name.len()) }
    }

    /// By LLVM's name for it, such as `avx2`.
    pub fn has_feature(self, name: &str) -> bool {
        // SAFETY: the function is live, and the shim reads `name.len()` bytes.
        unsafe { jscop_has_feature(self.raw, name.as_ptr(), name.len()) }
    }
}
