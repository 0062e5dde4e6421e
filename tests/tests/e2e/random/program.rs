//! One random program, and a file of them.

use super::array::Array;
use super::dice::Dice;
use super::frame::Frame;
use super::options::Options;
use super::{nests, sweeps};

/// A function of the sizes `n`, `m` and `p`, and the arrays `a` to `d`.
pub struct Program {
    pub frame: Frame,
    pub arrays: Vec<Array>,
    /// Whether no floating-point operation stands under a branch.
    pub is_straight: bool,
    pub helpers: String,
    pub body: String,
}

/// LLVM knows what a library function does only if the source calls it, and then takes more
/// liberties with our calls of it too.
const LIBRARY_USER: &str = "void *VERSION(renew)(void *old, size_t bytes) \
    { free(old); *__errno_location() = 0; return malloc(bytes); }\n\n";

pub fn name(seed: u64) -> String {
    format!("f{seed}")
}

/// A C file with the program of each seed.
pub fn file(seeds: &[u64], options: &Options) -> String {
    let program = |seed: &u64| {
        let (name, mut dice) = (name(*seed), Dice(*seed));
        let is_sweep = dice.one_in(9);
        if is_sweep { sweeps::generate(name, dice) } else { nests::generate(name, dice, options) }
            .write()
    };
    let subjects: String = seeds.iter().map(|seed| format!("&subject_{}, ", name(*seed))).collect();
    let user = if options.uses_library { LIBRARY_USER } else { "" };
    format!(
        "#include \"random.h\"\n\n{user}{}#ifdef REFERENCE\n\
         const struct subject *const subjects[] = {{{subjects}NULL}};\n#endif\n",
        seeds.iter().map(program).collect::<String>(),
    )
}
