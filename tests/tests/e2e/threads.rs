//! `cc --parallel`, and code for other targets. Most run a file in `tests/threads` beside clang's
//! build of it.

use std::fs;
use std::path::PathBuf;
use std::process::Command;
use std::sync::LazyLock;

use jscop_tests::{clang, polly_jscop, repository, succeed};
use rstest::rstest;
use tempfile::TempDir;

/// Each case, with a size at which threads pay.
const CASES: [(&str, u32); 8] = [
    ("product", 450),
    ("triangle", 600),
    ("relaxation", 450),
    ("intervals", 700),
    ("reused_row", 450),
    ("exponentials", 600),
    ("overflows", 600),
    ("rounding", 450),
];
/// Those of `sums.c` that may be regrouped, and so round differently.
const SUMS: [&str; 4] = ["dot", "quadratic_form", "moments", "feedback"];
/// Leaves a remainder in every vector and tile.
const SMALL: u32 = 75;
const AARCH64: &str = "--target=aarch64-linux-gnu -ffp-contract=off";

static REFERENCE: LazyLock<Program> = LazyLock::new(|| Program::build(clang(), "programs", ""));
static REFERENCE_SUMS: LazyLock<Program> =
    LazyLock::new(|| Program::build(clang(), "sums", "-ffast-math"));

struct Program {
    _folder: TempDir,
    path: PathBuf,
    is_emulated: bool,
}

struct Run {
    hashes: String,
    errors: String,
}

impl Program {
    fn build(mut compiler: Command, source: &str, flags: &str) -> Self {
        let folder = TempDir::new_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
        let path = folder.path().join("program");
        compiler.arg("-O3").arg(repository().join(format!("tests/threads/{source}.c")));
        compiler.args(flags.split_whitespace()).args(["-lm", "-o"]).arg(&path);
        let warnings = succeed(&mut compiler).stderr;
        assert!(warnings.is_empty(), "{}", String::from_utf8_lossy(&warnings));
        Self { _folder: folder, path, is_emulated: flags.contains(AARCH64) }
    }

    fn ours(options: &str, flags: &str) -> Self {
        Self::ours_from("programs", options, flags)
    }

    fn ours_from(source: &str, options: &str, flags: &str) -> Self {
        let mut compiler = polly_jscop();
        compiler.arg("cc").args(options.split_whitespace());
        Self::build(compiler, source, flags)
    }

    fn run(&self, case: &str, size: u32, threads: u32) -> Run {
        let mut command = Command::new(&self.path);
        if self.is_emulated {
            command = Command::new("qemu-aarch64");
            command.args(["-L", "/usr/aarch64-linux-gnu"]).arg(&self.path);
        }
        // There are more threads than cores, so none should spin.
        command.env("OMP_NUM_THREADS", threads.to_string()).env("OMP_WAIT_POLICY", "passive");
        // Whether a nested team would start is then up to us.
        command.env("OMP_MAX_ACTIVE_LEVELS", "4");
        // ThreadSanitizer misreads the runtime's own locks.
        command.env("TSAN_OPTIONS", "ignore_noninstrumented_modules=1");
        let output = succeed(command.args([case, &size.to_string()]));
        let [hashes, errors] =
            [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        assert!(!hashes.is_empty(), "there is no case {case}");
        Run { hashes, errors }
    }

    /// Gives what the program wrote to standard error.
    #[track_caller]
    fn agree(&self, reference: &Self, case: &str, size: u32, threads: u32) -> String {
        let Run { hashes, errors } = self.run(case, size, threads);
        assert_eq!(hashes, reference.run(case, size, 1).hashes, "{case} on {threads} threads");
        errors
    }

    fn loads(&self, library: &str) -> bool {
        let libraries = succeed(Command::new("ldd").arg(&self.path)).stdout;
        String::from_utf8_lossy(&libraries).contains(library)
    }
}

#[rstest]
#[case::llvms("", "libomp")]
#[case::gnus("-lgomp", "libgomp")]
fn large_sizes_get_threads_and_the_same_bits(#[case] flags: &str, #[case] runtime: &str) {
    let program = Program::ours("--parallel", flags);
    assert_eq!(
        ["libomp", "libgomp"].map(|name| program.loads(name) == (name == runtime)),
        [true; 2]
    );
    for (case, size) in CASES {
        let expected = REFERENCE.run(case, size, 1).hashes;
        for threads in [1, 3, 8] {
            let Run { hashes, errors } = program.run(case, size, threads);
            assert_eq!(hashes, expected, "{case} on {threads} threads");
            assert_eq!(errors, format!("threads: {threads}\n"), "{case}");
        }
        assert_eq!(program.agree(&REFERENCE, case, 24, 8), "threads: 1\n", "{case}");
    }
    program.agree(&REFERENCE, "callers", 450, 3);
}

#[test]
fn thread_sanitizer_finds_no_race() {
    let program =
        Program::ours("--parallel --force", "-g -fsanitize=thread -Xclang -llvm-verify-each");
    for case in CASES.map(|(case, _)| case).into_iter().chain(["callers"]) {
        let errors = program.agree(&REFERENCE, case, SMALL, 8);
        assert!(errors.starts_with("threads: ") && errors != "threads: 1\n", "{case}: {errors}");
    }
}

#[test]
fn split_sums_have_the_same_bits_on_any_number_of_threads() {
    const LARGE: u32 = 1101;
    let program = Program::ours_from("sums", "--parallel", "-ffast-math");
    for case in SUMS {
        let alone = program.run(case, LARGE, 1);
        assert_eq!(alone.errors, "threads: 1\n");
        for threads in [2, 3, 8] {
            let Run { hashes, errors } = program.run(case, LARGE, threads);
            assert_eq!(hashes, alone.hashes, "{case} on {threads} threads");
            assert_eq!(errors, format!("threads: {threads}\n"), "{case}");
        }
        for size in [2, SMALL, 601] {
            program.agree(&REFERENCE_SUMS, &format!("whole_{case}"), size, 3);
        }
    }
    for case in ["extremes", "integers"] {
        assert_eq!(program.agree(&REFERENCE_SUMS, case, LARGE, 3), "threads: 3\n", "{case}");
    }
    assert_eq!(program.agree(&REFERENCE_SUMS, "strict_sum", LARGE, 3), "threads: 1\n");
}

#[test]
fn the_chunks_of_a_sum_are_vectorized() {
    let mut compiler = polly_jscop();
    compiler.args("cc --parallel -O3 -ffast-math -march=x86-64-v3 -S -o -".split(' '));
    let output = succeed(compiler.arg(repository().join("tests/threads/sums.c")));
    let assembly = String::from_utf8(output.stdout).unwrap();
    let (_, chunk) = assembly.split_once("\ndot.iterations:").unwrap();
    let mut lines = chunk.lines().take_while(|line| !line.contains(".Lfunc_end"));
    assert!(lines.any(|line| line.contains("vfmadd") && line.contains("ymm")));
}

#[test]
fn thread_sanitizer_finds_no_race_in_split_sums() {
    let flags = "-ffast-math -g -fsanitize=thread -Xclang -llvm-verify-each";
    let program = Program::ours_from("sums", "--parallel --force", flags);
    for case in SUMS.map(|case| format!("whole_{case}")).into_iter().chain(["integers".into()]) {
        program.agree(&REFERENCE_SUMS, &case, 2, 8);
        assert_ne!(program.agree(&REFERENCE_SUMS, &case, SMALL, 8), "threads: 1\n", "{case}");
    }
    program.agree(&REFERENCE_SUMS, "strict_sum", SMALL, 8);
}

#[test]
fn no_team_starts_within_a_team() {
    let program = Program::ours("--parallel --force", "-fopenmp");
    assert_eq!(program.agree(&REFERENCE, "nested", SMALL, 8), "threads: 2\n");
}

#[test]
fn without_scratch_memory_the_original_loops_run() {
    let program = Program::ours("--parallel --trace", "-Wl,--wrap=malloc");
    let trace = program.agree(&REFERENCE, "product", 450, 8);
    assert!(trace.contains("original: there is no memory"), "{trace}");
}

#[test]
fn marks_travel_in_the_file_and_need_the_option_to_start_threads() {
    let folder = TempDir::new().unwrap();
    let source = repository().join("tests/threads/programs.c");
    let run = |line: &str| {
        let words = line
            .split(' ')
            .map(|word| if word == "SOURCE" { &source } else { word.as_ref() as &std::path::Path });
        String::from_utf8(succeed(polly_jscop().current_dir(&folder).args(words)).stdout).unwrap()
    };
    run("export SOURCE -o .");
    let files = fs::read_dir(&folder).unwrap().map(|entry| entry.unwrap().file_name());
    let mut files = files.map(|name| name.into_string().unwrap());
    let file = files.find(|name| name.contains("___product.")).unwrap();
    run(&format!("optimize {file} -o {file} --parallel"));
    assert!(fs::read_to_string(folder.path().join(file)).unwrap().contains("parallel"));
    for (option, has_threads) in [("", false), (" --parallel", true)] {
        run(&format!("import SOURCE --from . -o out.ll{option}"));
        let code = fs::read_to_string(folder.path().join("out.ll")).unwrap();
        assert!(code.contains("@product.optimized"));
        assert_eq!(code.contains("@GOMP_parallel"), has_threads);
    }
}

/// x86 would split the vectors of a function that did not ask for their width.
#[rstest]
#[case::intel("-march=icelake-server", "", "zmm")]
#[case::intel_on_threads("-march=sapphirerapids", "--parallel", "zmm")]
#[case::narrower("-march=icelake-server", "--parallel --vector-bits 256", "ymm")]
fn products_have_the_width_that_was_chosen(
    #[case] cpu: &str,
    #[case] options: &str,
    #[case] register: &str,
) {
    let mut compiler = polly_jscop();
    compiler.arg("cc").args(options.split_whitespace()).args(["-O3", cpu, "-S", "-o", "-"]);
    let output = succeed(compiler.arg(repository().join("examples/kernels/matmul.c")));
    let assembly = String::from_utf8(output.stdout).unwrap();
    let is_vector_product = |line: &&str| line.contains("vfmadd231pd") && !line.contains("xmm");
    let products: Vec<_> = assembly.lines().filter(is_vector_product).collect();
    assert!(
        products.len() >= 16 && products.iter().all(|line| line.contains(register)),
        "{products:?}"
    );
}

#[test]
fn options_override_the_target() {
    let explain = |option: &str| {
        let mut command = polly_jscop();
        command.arg("explain").args(option.split_whitespace());
        command
            .arg(repository().join("examples/kernels/matmul.c"))
            .args(["--", "-march=x86-64-v4"]);
        command.output().unwrap()
    };
    let usual = explain("").stdout;
    for option in ["--l2-bytes 131072", "--vector-registers 12", "--vector-bits 128"] {
        let output = explain(option);
        assert!(output.status.success() && output.stdout != usual, "{option}");
    }
    let refusal = explain("--l1-bytes 32");
    assert_eq!(refusal.status.code(), Some(2));
    assert!(String::from_utf8_lossy(&refusal.stderr).contains("--l1-bytes must be from 1024"));
}

#[rstest]
#[case::one_thread("--trace")]
#[case::threads("--trace --parallel --force")]
fn code_for_aarch64_gives_the_same_bits(#[case] options: &str) {
    let (program, reference) =
        (Program::ours(options, AARCH64), Program::build(clang(), "programs", AARCH64));
    for (case, _) in CASES {
        let trace = program.agree(&reference, case, SMALL, 3);
        assert!(case != "product" || trace.contains("product.0: optimized"), "{trace}");
    }
}
