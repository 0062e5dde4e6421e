//! Links two compilers' versions of some nests with the driver, and runs that.

use std::fs::{self, File};
use std::num::NonZeroU32;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use itertools::Itertools;

use super::nests::Nest;

#[derive(Clone, Copy)]
pub struct Timing {
    /// Of one call of the reference, and of the other version. Zeros if the calls would take too long.
    pub seconds: [f64; 2],
    pub is_alike: bool,
}

/// For a file in the driver's folder. With `-DREFERENCE` its functions have other names.
pub fn source(nests: &[Nest]) -> String {
    let declared = nests.iter().map(|nest| format!("version_{}", nest.name)).join(", ");
    let pair = |nest: &Nest| format!("{{&reference_version_{0}, &version_{0}}}", nest.name);
    format!(
        "#include \"corpus.h\"\n#ifdef REFERENCE\n#define VERSION(name) reference_##name\n\
         #else\n#define VERSION(name) name\n#endif\n{}#ifdef REFERENCE\n\
         extern const struct version {declared};\n\
         const struct version *const versions[][2] = {{{}}};\n#endif\n",
        nests.iter().map(|nest| &nest.text).join(""),
        nests.iter().map(pair).join(", "),
    )
}

fn run(command: &mut Command) -> Result<String> {
    let name = command.get_program().display().to_string();
    let output = command.output().with_context(|| format!("cannot run {name}"))?;
    let complaint = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "{name} ended with {}\n{complaint}", output.status);
    Ok(String::from_utf8_lossy(&output.stdout).into())
}

pub fn build_driver(folder: &Path, clang: &Path) -> Result<()> {
    fs::write(folder.join("corpus.h"), include_str!("corpus.h"))?;
    fs::write(folder.join("driver.c"), include_str!("driver.c"))?;
    run(Command::new(clang).current_dir(folder).args(["-O2", "-c", "driver.c"])).map(drop)
}

/// One timing for each shape of each nest. `file` has their `source`, and `object` is the version
/// that is to be set against clang's with these `flags`. With `calls`, the mean of so many counts.
pub fn time(
    nests: &[Nest],
    [file, object]: [&Path; 2],
    clang: &Path,
    flags: &[String],
    calls: Option<NonZeroU32>,
) -> Result<Vec<Timing>> {
    let (program, input) = (file.with_extension("out"), file.with_extension("shapes"));
    let mut linker = Command::new(clang);
    linker.args(flags).arg("-DREFERENCE").args([file, object, &file.with_file_name("driver.o")]);
    run(linker.args(["-lm", "-o"]).arg(&program))?;
    let mut lines = String::new();
    for (number, nest) in nests.iter().enumerate() {
        for shape in &nest.shapes {
            let (sizes, pitch) = (shape.sizes.iter().join(" "), shape.pitch.unwrap_or(0));
            let taken = shape.taken.unwrap_or(0.0);
            lines += &format!("{number} {sizes} {pitch} {taken} {}\n", shape.cells);
        }
    }
    fs::write(&input, lines)?;
    let read = |line: &str| {
        let (reference, other, is_alike) =
            line.split(' ').flat_map(str::parse::<f64>).collect_tuple()?;
        Some(Timing { seconds: [reference, other], is_alike: is_alike != 0.0 })
    };
    let calls = calls.map(|calls| calls.to_string());
    let printed = run(Command::new(program).args(calls).stdin(File::open(input)?))?;
    let count: usize = nests.iter().map(|nest| nest.shapes.len()).sum();
    let timings = printed.lines().map(read).collect::<Option<Vec<_>>>();
    timings.filter(|all| all.len() == count).context("the driver's output is garbled")
}
