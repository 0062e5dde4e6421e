//! Builds, runs and judges the programs that share a file.
//!
//! Ours must agree with clang's build with the same flags. But LLVM may fold a multiply-add or a
//! math call to other bits than it has at run time, and may drop a load or an operation that would
//! trap, or speculate a call. So a difference is excused if clang's own `-O0` build, which does
//! what the source says, differs from the reference in the same trial and the same aspect.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::{fmt, fs};

use jscop_tests::{clang, repository, succeed};

use super::commands::{folder, run, with_threads};
use super::options::{Options, errno_flag};
use super::program;

/// So many programs share a file and its options, since starting clang costs as much as one does.
pub const BATCH: u64 = 12;

#[derive(Default)]
pub struct Tally {
    pub programs: usize,
    /// Those in which transformed code ran.
    pub transformed: usize,
    /// A line for each whose differences were all excused.
    pub open: Vec<String>,
    pub failures: Vec<String>,
}

impl Tally {
    pub fn add(&mut self, other: Self) {
        self.programs += other.programs;
        self.transformed += other.transformed;
        self.open.extend(other.open);
        self.failures.extend(other.failures);
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let Self { programs, transformed, open, failures } = self;
        write!(
            formatter,
            "{programs} programs: transformed code ran in {transformed}, \
             {} differ only where clang's own builds do, and {} failed",
            open.len(),
            failures.len()
        )
    }
}

pub struct Driver {
    objects: [PathBuf; 2],
    include: String,
}

impl Driver {
    pub fn build(name: &str) -> Self {
        let (sources, folder) =
            (repository().join("tests/driver"), folder(&format!("driver-{name}")));
        let objects = ["random", "random_trial"].map(|stem| {
            let object = folder.join(format!("{stem}.o"));
            let mut compiler = clang();
            compiler.args(["-O2", "-Wall", "-Wextra", "-Werror", "-c", "-o"]).arg(&object);
            succeed(compiler.arg(sources.join(format!("{stem}.c"))));
            object
        });
        Self { objects, include: format!("-I{}", sources.display()) }
    }

    /// The seeds are all of one batch.
    pub fn try_batch(&self, seeds: &[u64]) -> Tally {
        let folder = folder(&format!("{}+{}", seeds[0], seeds.len()));
        let options = Options::new(seeds[0] / BATCH);
        fs::write(folder.join("program.c"), program::file(seeds, &options)).unwrap();
        let error = match self.compare(seeds, &options, &folder) {
            Ok(tally) => {
                if tally.failures.is_empty() {
                    fs::remove_dir_all(folder).unwrap();
                }
                return tally;
            }
            Err(error) => error,
        };
        // A compiler that fails need not say on which program.
        let mut tally = Tally { programs: 1, ..Tally::default() };
        if seeds.len() > 1 {
            let (first, second) = seeds.split_at(seeds.len() / 2);
            tally = self.try_batch(first);
            tally.add(self.try_batch(second));
        }
        if tally.failures.is_empty() {
            let names: Vec<_> = seeds.iter().map(|seed| program::name(*seed)).collect();
            tally.failures.push(options.blame(&folder, &format!("{}: {error}", names.join(" "))));
        } else {
            fs::remove_dir_all(folder).unwrap();
        }
        tally
    }

    fn compare(&self, seeds: &[u64], options: &Options, folder: &Path) -> Result<Tally, String> {
        let arguments =
            |more: &[&'static str]| [&[&*self.include, "-c", "program.c"], more].concat();
        options.compile_ours(folder, &arguments(&["-o", "ours.o"]))?;
        options.compile_plain(folder, &arguments(&["-DREFERENCE", "-o", "reference.o"]))?;
        let [differences, trace] = self.run_beside_reference("ours", options, folder)?;
        let mut unoptimized = String::new();
        if !differences.is_empty() {
            options.compile_plain(folder, &arguments(&["-O0", "-o", "unoptimized.o"]))?;
            [unoptimized, _] = self.run_beside_reference("unoptimized", options, folder)?;
        }
        let excused: HashSet<_> = unoptimized.lines().map(trial_and_aspect).collect();
        let mut tally = Tally { programs: seeds.len(), ..Tally::default() };
        for name in seeds.iter().map(|seed| program::name(*seed)) {
            let function = format!("{name}_");
            let has_run = |line: &str| line.contains(&function) && line.ends_with(": optimized");
            tally.transformed += usize::from(trace.lines().any(has_run));
            let is_own = |line: &&str| line.split(' ').next() == Some(&name);
            let own: Vec<_> = differences.lines().filter(is_own).collect();
            match own.iter().find(|line| !excused.contains(trial_and_aspect(line))) {
                Some(line) => tally.failures.push(options.blame(folder, line)),
                None => tally.open.extend(own.first().map(|line| (*line).to_owned())),
            }
        }
        Ok(tally)
    }

    /// The differences of the object of this name from the reference, and its trace.
    fn run_beside_reference(
        &self,
        name: &str,
        options: &Options,
        folder: &Path,
    ) -> Result<[String; 2], String> {
        let mut linker = clang();
        linker.current_dir(folder).args([&format!("{name}.o"), "reference.o", "-o", name]);
        linker.args(&self.objects).args(["-Wl,--wrap=malloc", "-lm"]);
        run(linker.args(options.is_parallel.then_some("-l:libgomp.so.1")))?;
        run(with_threads(folder.join(name)).arg(errno_flag(options.sets_errno)))
    }
}

fn trial_and_aspect(line: &str) -> &str {
    line.split_once(':').map_or(line, |(start, _)| start)
}
