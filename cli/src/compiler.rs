//! Finds clang, and runs it with the plugin.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, bail};
use jscop_ops::{Event, PLUGIN_OPTIONS, PluginOptions};

use crate::status::Status;
use crate::{documents, plugin};

const OVERRIDE: &str = "POLLY_JSCOP_CLANG";
const ADVICE: &str = "polly-jscop needs clang 22. On Debian or Ubuntu: apt-get install clang-22. \
    Elsewhere, set POLLY_JSCOP_CLANG to its path";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Language {
    C,
    Cxx,
}

/// A plugin only fits the LLVM that it was built for; another would crash on it.
pub fn clang() -> Result<PathBuf> {
    let chosen = std::env::var_os(OVERRIDE).filter(|name| !name.is_empty());
    if let (None, Ok(versioned)) = (&chosen, which::which("clang-22")) {
        return Ok(versioned);
    }
    let name = chosen.unwrap_or_else(|| "clang".into());
    let Ok(path) = which::which(&name) else { bail!("cannot find `{}`. {ADVICE}", name.display()) };
    let output = Command::new(&path)
        .arg("-dumpversion")
        .output()
        .with_context(|| format!("cannot run {}. {ADVICE}", path.display()))?;
    let version = String::from_utf8_lossy(&output.stdout);
    if !version.starts_with("22.") {
        bail!("{} is version {}. {ADVICE}", path.display(), version.trim());
    }
    Ok(path)
}

pub fn command(language: Language, options: &PluginOptions) -> Result<Command> {
    let mut load = OsString::from("-fpass-plugin=");
    load.push(plugin::path()?);
    let mut command = Command::new(clang()?);
    if language == Language::Cxx {
        command.arg("--driver-mode=g++");
    }
    // Arrays and parameters take their names from the IR's. A link uses neither option.
    command
        .arg("--start-no-unused-arguments")
        .arg(load)
        .args(["-fno-discard-value-names", "--end-no-unused-arguments"]);
    command.env(
        PLUGIN_OPTIONS,
        serde_json::to_string(options).context("a path is not valid Unicode")?,
    );
    Ok(command)
}

/// How one file's compilation went. clang has printed its own errors.
pub struct Compilation {
    pub status: Status,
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
    let mut clang =
        command(Language::C, &PluginOptions { events: Some(log.path().into()), ..options })?;
    clang.args(["-O3", "-Wno-override-module"]);
    if documents::is_stream(file) {
        clang.args(["-x", "c"]);
    }
    clang.args(arguments).args(own);
    // A name that starts with `-` or `@` would be taken for an option or a response file.
    let is_ambiguous = !documents::is_stream(file)
        && matches!(file.as_os_str().as_encoded_bytes(), [b'-' | b'@', ..]);
    clang.arg(if is_ambiguous { Path::new(".").join(file) } else { file.into() });
    let exit = clang.status().context("cannot run clang")?;
    let events = std::fs::read_to_string(log.path())?
        .lines()
        .map(serde_json::from_str)
        .collect::<Result<Vec<Event>, _>>()?;
    let failure = events.iter().find_map(|event| {
        if let Event::Failed { status, .. } = event { Some(Status(*status)) } else { None }
    });
    let status = failure.unwrap_or(if exit.success() { Status::DONE } else { Status::BAD_INPUT });
    Ok(Compilation { status, events })
}
