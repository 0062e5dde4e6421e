//! Builds a test kernel twice into one program, with the C driver that compares the two.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::{Level, Transcript, clang, polly_jscop, repository, succeed};

/// What the kernel is called in the optimized object, and so in the trace.
pub(crate) const OPTIMIZED_FUNCTION: &str = "optimized_kernel";

/// The compiled driver, and the folder where programs are built and left for debugging.
pub struct Driver {
    folder: PathBuf,
    objects: Vec<PathBuf>,
}

pub struct Program {
    pub path: PathBuf,
}

impl Driver {
    pub fn build(folder: &Path) -> Self {
        fs::create_dir_all(folder).expect("the build folder can be created");
        let compile = |name: &str| {
            let object = folder.join(name).with_extension("o");
            let mut command = clang();
            command.args(["-O2", "-Wall", "-Wextra", "-Werror", "-c", "-o"]);
            succeed(command.arg(&object).arg(driver_sources().join(name)));
            object
        };
        Self { folder: folder.into(), objects: ["cases.c", "trial.c"].map(compile).into() }
    }

    /// Links clang's version of the kernel with ours. LLVM's verifier runs after every pass.
    pub fn against_ours(&self, kernel: &Path, level: Level) -> Program {
        let ours = || {
            let mut command = polly_jscop();
            command.args(["cc", "--force", "--trace"]);
            command
        };
        let name = kernel.file_stem().expect("a kernel is a file").display();
        self.link(&name.to_string(), kernel, level, ours)
    }

    /// Links clang's version of the kernel with that of any compiler, as the program `name`.
    pub fn link(
        &self,
        name: &str,
        kernel: &Path,
        level: Level,
        compiler: impl Fn() -> Command,
    ) -> Program {
        self.link_versions(name, [kernel, kernel], level, compiler)
    }

    /// The same, where the second version is compiled from a file of its own, such as LLVM IR.
    pub fn link_versions(
        &self,
        name: &str,
        [kernel, optimized]: [&Path; 2],
        level: Level,
        compiler: impl Fn() -> Command,
    ) -> Program {
        let folder = self.folder.join(level.march()).join(name);
        fs::create_dir_all(&folder).expect("the build folder can be created");
        let compile = |mut command: Command, source: &Path, flags: &[&str], object: &str| {
            let object = folder.join(object);
            // With -fcommon, both versions share the kernel's global arrays.
            command.args(["-O3", "-fcommon", &format!("-march={}", level.march())]);
            command.args(flags).arg("-I").arg(driver_sources());
            succeed(command.arg("-c").arg(source).arg("-o").arg(&object));
            object
        };
        let rename = format!("-Dkernel={OPTIMIZED_FUNCTION}");
        let reference_flags = ["-Dkernel=reference_kernel", "-DREFERENCE"];
        let optimized_flags = [&rename, "-Xclang", "-llvm-verify-each"];
        let objects = [
            compile(clang(), kernel, &reference_flags, "reference.o"),
            compile(compiler(), optimized, &optimized_flags, "optimized.o"),
        ];

        let path = folder.join("program");
        let mut linker = compiler();
        linker.args(objects).args(&self.objects);
        succeed(linker.args(["-lm", "-o"]).arg(&path));
        Program { path }
    }
}

impl Program {
    pub fn run(&self) -> Transcript {
        let mut command = Command::new(&self.path);
        // There are more threads than cores, so none should spin.
        let output =
            succeed(command.envs([("OMP_NUM_THREADS", "3"), ("OMP_WAIT_POLICY", "passive")]));
        Transcript::parse(&String::from_utf8_lossy(&output.stderr))
    }
}

fn driver_sources() -> PathBuf {
    repository().join("tests/driver")
}
