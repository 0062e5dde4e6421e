//! Builds a kernel with each builder.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fs;
use std::path::{self, Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, bail, ensure};
use clap::ValueEnum;
use itertools::Itertools;
use object::{Object, ObjectSection, SectionKind};

use crate::Args;
use crate::builder::Builder;
use crate::kernels::Kernel;
use crate::process::{self, Unfinished};

const DIAGNOSTIC_LINES: usize = 5;

pub struct Toolchain {
    builders: BTreeSet<Builder>,
    ours: PathBuf,
    clang: PathBuf,
    polycc: Option<PathBuf>,
    compiler_args: Vec<OsString>,
    timeout: Duration,
}

pub struct Program {
    pub path: PathBuf,
    /// From source to executable, Pluto and the linker included.
    pub compile_time: Duration,
    pub text_bytes: Option<u64>,
}

impl Toolchain {
    pub fn new(args: &Args, ours: &Path, clang: &Path) -> Result<Self> {
        let polycc = match &args.pluto {
            Some(path) => {
                Some(which::which(path).with_context(|| format!("cannot run {}", path.display()))?)
            }
            None => which::which("polycc").ok(),
        };
        ensure!(
            polycc.is_some() || !args.peers.iter().any(|peer| peer.uses_pluto()),
            "Pluto is among the peers, but polycc is not on PATH: give it with --pluto"
        );
        let peers = match args.peers.as_slice() {
            [] => Builder::value_variants(),
            chosen => chosen,
        };
        Ok(Self {
            builders: [&[Builder::Ours, Builder::Clang], peers]
                .concat()
                .into_iter()
                .filter(|builder| polycc.is_some() || !builder.uses_pluto())
                .collect(),
            ours: ours.into(),
            clang: clang.into(),
            polycc: polycc.map(path::absolute).transpose()?,
            compiler_args: args.compiler_args.clone(),
            timeout: args.timeout,
        })
    }

    pub fn builders_for(&self, kernel: &Kernel) -> Vec<Builder> {
        let applies = |builder: &Builder| kernel.has_scop_pragma || !builder.uses_pluto();
        self.builders.iter().copied().filter(applies).collect()
    }

    /// Builds `kernel` in a new folder under `scratch`.
    pub fn build(&self, builder: Builder, kernel: &Kernel, scratch: &Path) -> Result<Program> {
        let dir = scratch.join(builder.to_string());
        fs::create_dir(&dir)?;
        let path = dir.join("program");
        let start = Instant::now();
        let source = if builder.uses_pluto() {
            self.transform_with_pluto(kernel, &dir)?
        } else {
            kernel.source.clone()
        };
        self.run_tool(&mut self.compile_command(builder, kernel, &source, &path))?;
        Ok(Program { compile_time: start.elapsed(), text_bytes: text_bytes(&path), path })
    }

    /// polycc litters its working folder and may rename its input, so it works on a copy.
    fn transform_with_pluto(&self, kernel: &Kernel, dir: &Path) -> Result<PathBuf> {
        let (input, output) = ("pluto-input.c", "pluto-output.c");
        fs::copy(&kernel.source, dir.join(input))?;
        let mut polycc = Command::new(self.polycc.as_ref().context("polycc is not installed")?);
        polycc.args([input, "--noparallel", "--silent", "-o", output]);
        self.run_tool(polycc.current_dir(dir))?;
        Ok(dir.join(output))
    }

    fn compile_command(
        &self,
        builder: Builder,
        kernel: &Kernel,
        source: &Path,
        program: &Path,
    ) -> Command {
        let mut command = Command::new(match builder {
            Builder::Ours => &self.ours,
            Builder::PlutoGcc => Path::new("gcc"),
            _ => &self.clang,
        });
        let folder = kernel.source.parent().filter(|dir| *dir != Path::new(""));
        command
            .args(builder.own_args())
            .args(["-O3", "-march=native", "-I"])
            .args([folder.unwrap_or(Path::new(".")), source])
            .args(&self.compiler_args)
            .args(["-lm", "-o"])
            .arg(program);
        command
    }

    fn run_tool(&self, command: &mut Command) -> Result<()> {
        let tool = command.get_program().display().to_string();
        let finished = process::run(command, self.timeout).map_err(|why| match why {
            Unfinished::CannotRun(error) => anyhow!("cannot run {tool}: {error}"),
            Unfinished::TimedOut => anyhow!("{tool} took over {:?}", self.timeout),
        })?;
        let output = finished.output;
        if !output.status.success() {
            let diagnostics = first_errors(&String::from_utf8_lossy(&output.stderr));
            bail!("{tool} ended with {}\n{diagnostics}", output.status);
        }
        Ok(())
    }
}

fn first_errors(stderr: &str) -> String {
    // Warnings may come first, and would crowd out the cause.
    let first = stderr.lines().position(|line| line.contains("error:"));
    let has_linker_details = stderr.contains("undefined reference");
    let skipped = first.filter(|_| !has_linker_details).unwrap_or(0);
    let lines = stderr.lines().skip(skipped);
    lines.take(DIAGNOSTIC_LINES).join("\n")
}

fn text_bytes(program: &Path) -> Option<u64> {
    let bytes = fs::read(program).ok()?;
    let file = object::File::parse(bytes.as_slice()).ok()?;
    let code = file.sections().filter(|s| s.kind() == SectionKind::Text);
    Some(code.map(|section| section.size()).sum())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::args::tests::parse;

    fn toolchain(line: &str) -> Result<Toolchain> {
        Toolchain::new(&parse(line)?, Path::new("us"), Path::new("clang"))
    }

    fn kernel(has_scop_pragma: bool) -> Kernel {
        Kernel { name: "k".into(), source: "k.c".into(), has_scop_pragma }
    }

    #[test]
    fn the_users_arguments_override_ours() {
        let kernel = kernel(false);
        let tools = toolchain("k.c -- -O2 support.c").unwrap();
        let command = tools.compile_command(Builder::Ours, &kernel, &kernel.source, "k".as_ref());
        assert_eq!(
            command.get_args().map(|arg| arg.display()).join(" "),
            "cc -O3 -march=native -I . k.c -O2 support.c -lm -o k"
        );
    }

    #[test]
    fn clang_always_runs_and_pluto_needs_its_pragma() {
        use Builder::{Clang, Ours, PlutoGcc};
        let tools = toolchain("k.c --pluto true --peers pluto-gcc").unwrap();
        assert_eq!(tools.builders_for(&kernel(true)), [Ours, Clang, PlutoGcc]);
        assert_eq!(tools.builders_for(&kernel(false)), [Ours, Clang]);
    }

    #[test]
    fn a_wrong_pluto_path_is_an_error() {
        assert!(toolchain("k.c --pluto missing/polycc").is_err());
    }
}
