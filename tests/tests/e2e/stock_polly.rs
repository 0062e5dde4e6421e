//! Stock Polly exports a kernel, we reschedule it, stock Polly imports it, and it runs right.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use jscop_tests::{Driver, Level, clang, polly_jscop, repository, succeed};
use rstest::rstest;

static FOLDER: LazyLock<PathBuf> =
    LazyLock::new(|| Path::new(env!("CARGO_TARGET_TMPDIR")).join("stock"));
static DRIVER: LazyLock<Driver> = LazyLock::new(|| Driver::build(&FOLDER));

fn opt(passes: &str, input: &Path, output: &Path) -> Command {
    let mut command = Command::new("opt-22");
    command.arg(format!("-passes={passes}")).arg("-S").arg(input).arg("-o").arg(output);
    command.arg("-polly-process-unprofitable").current_dir(input.parent().unwrap());
    command
}

#[rstest]
fn round_trip(
    #[values(
        "factorization",
        "fixed_sizes",
        "imperfect_vla",
        "time_stencil",
        "triangular_reduction",
        "two_products",
        "wavefront"
    )]
    name: &str,
    #[values("--force", "--scheduler=isl --tile-sizes=8")] options: &str,
) {
    let case = format!("{name}{}", options.replace(' ', ""));
    let (kernel, folder) =
        (repository().join(format!("tests/kernels/{name}.c")), FOLDER.join(&case));
    let _ = fs::remove_dir_all(&folder);
    fs::create_dir_all(&folder).unwrap();
    let [raw, plain, imported] =
        ["raw.ll", "plain.ll", "imported.ll"].map(|file| folder.join(file));

    let mut front_end = clang();
    front_end.args([
        "-O1",
        "-Xclang",
        "-disable-llvm-passes",
        "-fno-discard-value-names",
        "-S",
        "-emit-llvm",
    ]);
    front_end.args(["-Dkernel=optimized_kernel", "-I"]).arg(repository().join("tests/driver"));
    succeed(front_end.arg(&kernel).arg("-o").arg(&raw));
    let cleanup = "mem2reg,early-cse,instcombine<no-verify-fixpoint>,simplifycfg,loop-simplify";
    succeed(&mut opt(cleanup, &raw, &plain));
    succeed(&mut opt("polly-custom<export-jscop>", &plain, Path::new("/dev/null")));

    for entry in fs::read_dir(&folder).unwrap().collect::<Vec<_>>() {
        let export = entry.unwrap().path();
        if export.extension().is_some_and(|extension| extension == "jscop") {
            let mut command = polly_jscop();
            command.arg("optimize").args(options.split(' ')).arg(&export);
            succeed(command.arg("-o").arg(export.with_added_extension("new")));
        }
    }
    let mut import = opt("polly-custom<import-jscop;codegen>", &plain, &imported);
    succeed(import.arg("-polly-import-jscop-postfix=new"));
    assert!(
        fs::read_to_string(&imported).unwrap().contains("polly.start"),
        "stock Polly generated nothing"
    );

    let wrong =
        DRIVER.link_versions(&case, [&kernel, &imported], Level::Sse2, clang).run().wrong_results();
    assert!(wrong.is_empty(), "{wrong:?}");
}
