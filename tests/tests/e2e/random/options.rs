//! Random options for the compilers.

use std::path::Path;

use jscop_tests::Level::{Avx2, Avx512, Sse2};
use jscop_tests::{clang, polly_jscop};

use super::commands::run;
use super::dice::Dice;

pub struct Options {
    /// Without `--force`, only nests that gain much are transformed.
    pub is_forced: bool,
    pub is_parallel: bool,
    pub sets_errno: bool,
    /// Whether the file calls `malloc` and sets `errno` itself.
    pub uses_library: bool,
    /// Those of polly-jscop itself.
    ours: Vec<&'static str>,
    /// Those of clang, which both versions get.
    shared: Vec<String>,
}

impl Options {
    pub fn new(seed: u64) -> Self {
        let mut dice = Dice(!seed);
        Self::choose(!dice.one_in(4), dice)
    }

    pub fn forced(seed: u64) -> Self {
        Self::choose(true, Dice(!seed))
    }

    fn choose(is_forced: bool, mut dice: Dice) -> Self {
        let (is_parallel, sets_errno) = (dice.one_in(6), dice.one_in(2));
        let mut ours = vec!["cc", "--trace", "--debug-call", "note"];
        ours.extend(is_parallel.then_some("--parallel"));
        if is_forced {
            ours.push("--force");
            // Small caches make small tiles, so that these sizes have several.
            ours.extend(dice.pick::<&[_]>(&[&[], &["--l1-bytes", "2048", "--l2-bytes", "16384"]]));
            let scheduler = ["random", "random", "random", "random", "isl"].get(dice.below(10));
            ours.extend(scheduler.into_iter().flat_map(|name| ["--scheduler", name]));
        }
        let march = format!("-march={}", march(&mut dice));
        let mut shared = vec![
            dice.pick(&["-O1", "-O1", "-O2", "-O2", "-O2", "-O3"]),
            &march,
            errno_flag(sets_errno),
            dice.pick(&["-ffp-contract=on", "-ffp-contract=on", "-ffp-contract=off"]),
            if dice.one_in(8) { "-g" } else { "-g0" },
            "-fverify-intermediate-code",
            "-fno-crash-diagnostics",
            "-Wno-everything",
            "-Wbackend-plugin",
        ];
        // LLVM's inliner would leave ours nothing to do.
        if dice.one_in(3) {
            shared.extend(["-mllvm", "-inline-instr-cost=1000"]);
        }
        // LLVM's vectorizers come after us, and take much of the time.
        if !dice.one_in(4) {
            shared.extend(["-fno-vectorize", "-fno-slp-vectorize"]);
        }
        // Later passes can hide invalid code, but this is slow. It changes no code.
        if dice.one_in(16) {
            ours.extend(["-Xclang", "-llvm-verify-each"]);
        }
        let shared = shared.into_iter().map(str::to_owned).collect();
        let uses_library = dice.one_in(2);
        if !is_forced {
            let dispatch = dice.pick(&["auto", "always"]);
            let clock = dice.pick(&["auto", "auto", "random"]);
            ours.splice(1..1, ["--dispatch", dispatch, "--clock", clock]);
        }
        Self { is_forced, is_parallel, sets_errno, uses_library, ours, shared }
    }

    /// Internal errors and illegal schedules are warnings, and count as failures.
    pub fn compile_ours(&self, folder: &Path, arguments: &[&str]) -> Result<(), String> {
        let mut command = polly_jscop();
        command.current_dir(folder).args(&self.ours).args(&self.shared).args(arguments);
        let [_, warnings] = run(&mut command)?;
        // Giving up is safe, but it is a warning too where a scheduler was named.
        let is_harmless = |line: &str| {
            [" ran out", "unknown: scheduling: isl failed", " generated."]
                .iter()
                .any(|words| line.contains(words))
        };
        if warnings.lines().all(is_harmless) { Ok(()) } else { Err(warnings) }
    }

    pub fn compile_plain(&self, folder: &Path, arguments: &[&str]) -> Result<(), String> {
        run(clang().current_dir(folder).args(&self.shared).args(arguments)).map(drop)
    }

    pub fn blame(&self, folder: &Path, error: &str) -> String {
        let (ours, shared) = (self.ours.join(" "), self.shared.join(" "));
        // The rest is a stack dump, or more of the same.
        let start: Vec<_> = error.lines().take(8).collect();
        format!("{}\n  in {}, with {ours} {shared}", start.join("\n"), folder.display())
    }
}

pub fn errno_flag(sets_errno: bool) -> &'static str {
    if sets_errno { "-fmath-errno" } else { "-fno-math-errno" }
}

fn march(dice: &mut Dice) -> &'static str {
    let [first, third, fourth] = [Sse2, Avx2, Avx512].map(|level| (level.march(), level));
    let (march, needed) = dice.pick(&[first, ("x86-64-v2", Avx2), third, fourth]);
    if needed.runs_here() { march } else { Sse2.march() }
}
