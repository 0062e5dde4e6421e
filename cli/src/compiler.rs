//! Finds clang or flang, and runs it with the plugin.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, bail};
use jscop_ops::{Event, PLUGIN_OPTIONS, PluginOptions};

use crate::inputs::{Inputs, NO_CCACHE};
use crate::status::Status;
use crate::{documents, plugin};

const C_AND_IR_EXTENSIONS: [&str; 4] = ["c", "i", "ll", "bc"];
const CXX_EXTENSIONS: [&str; 6] = ["cc", "cpp", "cxx", "c++", "C", "ii"];
/// In either case.
const FORTRAN_EXTENSIONS: [&str; 6] = ["f", "for", "f90", "f95", "f03", "f08"];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Language {
    C,
    Cxx,
    Fortran,
}

impl Language {
    /// `None` unless the name is that of a program. IR counts as C.
    pub fn by_extension(file: &Path) -> Option<Self> {
        match file.extension()?.to_str()? {
            own if C_AND_IR_EXTENSIONS.contains(&own) => Some(Self::C),
            own if CXX_EXTENSIONS.contains(&own) => Some(Self::Cxx),
            own => FORTRAN_EXTENSIONS.contains(&&*own.to_lowercase()).then_some(Self::Fortran),
        }
    }

    /// Any other file is for clang to make sense of.
    pub fn of(file: &Path) -> Self {
        Self::by_extension(file).unwrap_or(Self::C)
    }

    pub fn subcommand(self) -> &'static str {
        match self {
            Self::C => "cc",
            Self::Cxx => "c++",
            Self::Fortran => "fc",
        }
    }
}

pub fn clang() -> Result<PathBuf> {
    find("clang")
}

/// A plugin only fits the LLVM that it was built for; another would crash on it.
fn find(compiler: &str) -> Result<PathBuf> {
    let variable = format!("POLLY_JSCOP_{}", compiler.to_uppercase());
    let chosen = std::env::var_os(&variable).filter(|name| !name.is_empty());
    if let (None, Ok(versioned)) = (&chosen, which::which(format!("{compiler}-22"))) {
        return Ok(versioned);
    }
    let advice = format!(
        "polly-jscop needs {compiler} 22. On Debian or Ubuntu: apt-get install {compiler}-22. Elsewhere, set {variable} to its path"
    );
    let name = chosen.unwrap_or_else(|| compiler.into());
    let Ok(path) = which::which(&name) else { bail!("cannot find `{}`. {advice}", name.display()) };
    let output = Command::new(&path)
        .arg("-dumpversion")
        .output()
        .with_context(|| format!("cannot run {}. {advice}", path.display()))?;
    let version = String::from_utf8_lossy(&output.stdout);
    if !version.starts_with("22.") {
        bail!("{} is version {}. {advice}", path.display(), version.trim());
    }
    Ok(path)
}

/// The caller adds the user's `arguments`.
pub fn command(
    language: Language,
    options: &PluginOptions,
    arguments: &[OsString],
) -> Result<Command> {
    options.target.verify().map_err(anyhow::Error::msg)?;
    let inputs = Inputs::of(options)?;
    let mut load = OsString::from("-fpass-plugin=");
    load.push(plugin::path()?);
    let mut command =
        Command::new(if language == Language::Fortran { find("flang")? } else { clang()? });
    if language == Language::Cxx {
        command.arg("--driver-mode=g++");
    }
    if language == Language::Fortran {
        // flang takes none of the arguments that would declare the inputs.
        command.arg(load).env(NO_CCACHE, "1");
    } else {
        // A link uses none of these options.
        command.arg("--start-no-unused-arguments").arg(load);
        // Arrays and parameters take their names from the IR's.
        command.arg("-fno-discard-value-names");
        inputs.declare(&mut command, arguments)?;
        // Our warnings are about the optimizer, not about the program.
        command.args(["-Wno-error=backend-plugin", "--end-no-unused-arguments"]);
    }
    command.env(
        PLUGIN_OPTIONS,
        serde_json::to_string(options).context("a path is not valid Unicode")?,
    );
    Ok(command)
}

/// How one file's compilation went. clang has printed its own errors.
pub struct Compilation {
    pub status: Status,
    /// In the order of the source.
    pub events: Vec<Event>,
}

/// Compiles one source, `.ll` or `.bc` file at `-O3`, unless the user's arguments say otherwise.
pub fn compile(
    file: &Path,
    own: &[&OsStr],
    arguments: &[OsString],
    options: PluginOptions,
) -> Result<Compilation> {
    let log = tempfile::NamedTempFile::new().context("cannot make a temporary file")?;
    let language = Language::of(file);
    let mut clang = command(
        language,
        &PluginOptions { events: Some(log.path().into()), ..options },
        arguments,
    )?;
    clang.arg("-O3").args((language != Language::Fortran).then_some("-Wno-override-module"));
    if documents::is_stream(file) {
        clang.args(["-x", "c"]);
    }
    clang.args(arguments).args(own);
    // A name that starts with `-` or `@` would be taken for an option or a response file.
    let is_ambiguous = !documents::is_stream(file)
        && matches!(file.as_os_str().as_encoded_bytes(), [b'-' | b'@', ..]);
    clang.arg(if is_ambiguous { Path::new(".").join(file) } else { file.into() });
    let exit = clang.status().context("cannot run the compiler")?;
    let mut events = std::fs::read_to_string(log.path())?
        .lines()
        .map(serde_json::from_str)
        .collect::<Result<Vec<Event>, _>>()?;
    events.sort_by_key(|event| event.place().cloned());
    // Inlining and unswitching make several loops of one in the source.
    events.dedup();
    let failure = events.iter().find_map(|event| {
        if let Event::Failed { status, .. } = event { Some(Status(*status)) } else { None }
    });
    let status = failure.unwrap_or(if exit.success() { Status::DONE } else { Status::BAD_INPUT });
    Ok(Compilation { status, events })
}

/// Compiles only for the events, with source lines and variable names.
pub fn inspect(file: &Path, arguments: &[OsString], options: PluginOptions) -> Result<Compilation> {
    let own = ["-g", "-w", "-c", "-emit-llvm", "-o", "/dev/null"];
    compile(file, &own.map(AsRef::as_ref), arguments, options)
}
