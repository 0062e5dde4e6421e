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
use xxhash_rust::xxh3::xxh3_128;

use crate::Args;
use crate::builder::Builder;
use crate::cache::Cache;
use crate::kernels::Kernel;
use crate::process::{self, Unfinished};

pub const PROGRAM: &str = "program";
const DIAGNOSTIC_LINES: usize = 5;

pub struct Toolchain {
    builders: BTreeSet<Builder>,
    ours: PathBuf,
    clang: PathBuf,
    polycc: Option<PathBuf>,
    compiler_args: Vec<OsString>,
    has_threads: bool,
    cache: Option<Cache>,
    timeout: Duration,
}

pub struct Program {
    pub path: PathBuf,
    /// From source to executable, Pluto and the linker included.
    pub compile_seconds: f64,
    /// Whether an earlier benchmark built it, and took that time.
    pub is_reused: bool,
}

impl Program {
    pub fn text_bytes(&self) -> Option<u64> {
        let bytes = fs::read(&self.path).ok()?;
        let file = object::File::parse(bytes.as_slice()).ok()?;
        let code = file.sections().filter(|s| s.kind() == SectionKind::Text);
        Some(code.map(|section| section.size()).sum())
    }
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
                .chain(args.threads.map(|_| Builder::OursSerial))
                .filter(|builder| polycc.is_some() || !builder.uses_pluto())
                .collect(),
            ours: ours.into(),
            clang: clang.into(),
            polycc: polycc.map(path::absolute).transpose()?,
            compiler_args: args.compiler_args.clone(),
            has_threads: args.threads.is_some(),
            cache: args.cache.as_deref().map(Cache::new).transpose()?,
            timeout: args.timeout,
        })
    }

    pub fn builders_for(&self, kernel: &Kernel) -> Vec<Builder> {
        let suits_pluto = kernel.has_scop_pragma && !kernel.is_cxx();
        let applies = |builder: &Builder| suits_pluto || !builder.uses_pluto();
        self.builders.iter().copied().filter(applies).collect()
    }

    /// Builds `kernel` in a new folder under `scratch`, or finds it in the cache.
    pub fn build(&self, builder: Builder, kernel: &Kernel, scratch: &Path) -> Result<Program> {
        let build = |dir: &Path| self.build_in(builder, kernel, dir);
        if let Some(cache) = self.cache.as_ref().filter(|_| !builder.is_ours()) {
            return cache.get(&self.recipe(builder, kernel)?, build);
        }
        let dir = scratch.join(builder.to_string());
        fs::create_dir(&dir)?;
        build(&dir)
    }

    /// The tools, their options, the machine's features and the sources with their headers.
    fn recipe(&self, builder: Builder, kernel: &Kernel) -> Result<Vec<u8>> {
        let command = self.compile_command(builder, kernel, &kernel.source);
        let compiler = which::which(command.get_program())?;
        let tools = [Some(&compiler), self.polycc.as_ref().filter(|_| builder.uses_pluto())];
        // An argument may name an object or a library.
        let named = command.get_args().map(Path::new).filter(|path| path.is_file());
        let files = tools.into_iter().flatten().map(PathBuf::as_path).chain(named);
        let contents = |path: &Path| Some(xxh3_128(&fs::read(path).ok()?));
        let hashes = files.map(contents).collect_vec();
        let mut preprocessor = self.compile_command(Builder::Clang, kernel, &kernel.source);
        let sources = self.run_tool(preprocessor.args(["-E", "-P", "-dD"]))?;
        Ok([format!("{builder} {command:?} {hashes:?} {:?}", self.timeout).into(), sources]
            .concat())
    }

    fn build_in(&self, builder: Builder, kernel: &Kernel, dir: &Path) -> Result<Program> {
        let path = dir.join(PROGRAM);
        let start = Instant::now();
        let source = if builder.uses_pluto() {
            self.transform_with_pluto(kernel, dir)?
        } else {
            kernel.source.clone()
        };
        self.run_tool(self.compile_command(builder, kernel, &source).arg("-o").arg(&path))?;
        Ok(Program { compile_seconds: start.elapsed().as_secs_f64(), is_reused: false, path })
    }

    /// polycc litters its working folder and may rename its input, so it works on a copy.
    fn transform_with_pluto(&self, kernel: &Kernel, dir: &Path) -> Result<PathBuf> {
        let (input, output) = ("pluto-input.c", "pluto-output.c");
        fs::copy(&kernel.source, dir.join(input))?;
        let mut polycc = Command::new(self.polycc.as_ref().context("polycc is not installed")?);
        let threads = if self.has_threads { "--parallel" } else { "--noparallel" };
        polycc.args([input, threads, "--silent", "-o", output]);
        self.run_tool(polycc.current_dir(dir))?;
        Ok(dir.join(output))
    }

    fn compile_command(&self, builder: Builder, kernel: &Kernel, source: &Path) -> Command {
        let mut command = Command::new(match builder {
            Builder::Ours | Builder::OursSerial => &self.ours,
            Builder::PlutoGcc => Path::new("gcc"),
            _ => &self.clang,
        });
        let folder = kernel.source.parent().filter(|dir| *dir != Path::new(""));
        command
            .args(builder.own_args(kernel.is_cxx(), self.has_threads))
            .args(["-O3", "-march=native", "-I"])
            .args([folder.unwrap_or(Path::new(".")), source])
            .args(&self.compiler_args)
            .args(builder.library(self.has_threads))
            .arg("-lm");
        command
    }

    /// Gives its standard output.
    fn run_tool(&self, command: &mut Command) -> Result<Vec<u8>> {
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
        Ok(output.stdout)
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
        let command = tools.compile_command(Builder::Ours, &kernel, &kernel.source);
        assert_eq!(
            command.get_args().map(|arg| arg.display()).join(" "),
            "cc -O3 -march=native -I . k.c -O2 support.c -lm"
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
    fn each_builder_gets_its_own_option_for_threads() {
        let kernel = Kernel { source: "k.cpp".into(), ..kernel(true) };
        let tools = toolchain("k.cpp --threads 2 --pluto true --peers polly,pluto-gcc").unwrap();
        let line = |builder| {
            let command = tools.compile_command(builder, &kernel, &kernel.source);
            command
                .get_args()
                .map(|arg| arg.display())
                .join(" ")
                .replace("-O3 -march=native -I . k.cpp", "..")
        };
        assert_eq!(
            tools.builders_for(&kernel).into_iter().map(line).collect_vec(),
            [
                "c++ --parallel .. -lm",
                "c++ .. -lm",
                "--driver-mode=g++ .. -lm",
                "--driver-mode=g++ -mllvm -polly -mllvm -polly-parallel .. -lgomp -lm"
            ]
        );
    }

    #[test]
    fn a_program_is_reused_until_a_header_changes() {
        let folder = tempfile::tempdir().unwrap();
        let kernel = Kernel { source: folder.path().join("k.c"), ..kernel(false) };
        fs::write(&kernel.source, "#include \"k.h\"\nint main(void) { return STATUS; }").unwrap();
        let args = parse(&format!("k.c --cache {}/cache", folder.path().display())).unwrap();
        let tools = Toolchain::new(&args, Path::new("us"), Path::new("clang-22")).unwrap();
        for (status, is_reused) in [(3, false), (3, true), (4, false)] {
            fs::write(folder.path().join("k.h"), format!("#define STATUS {status}")).unwrap();
            let program = tools.build(Builder::Clang, &kernel, folder.path()).unwrap();
            assert_eq!(program.is_reused, is_reused);
            assert_eq!(Command::new(program.path).status().unwrap().code(), Some(status));
        }
    }

    #[test]
    fn a_wrong_pluto_path_is_an_error() {
        assert!(toolchain("k.c --pluto missing/polycc").is_err());
    }
}
