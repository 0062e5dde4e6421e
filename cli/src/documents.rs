//! Reading and writing the files that commands name, where `-` is a standard stream.

use std::io::{self, Write};
use std::path::Path;

use anyhow::{Context, Result};
use jscop_schema::Jscop;

pub fn is_stream(path: &Path) -> bool {
    path == Path::new("-")
}

/// How messages name an input.
pub fn name(path: &Path) -> String {
    if is_stream(path) { "standard input".into() } else { path.display().to_string() }
}

pub fn read_jscop(path: &Path) -> Result<Jscop> {
    if is_stream(path) {
        jscop_ops::read_jscop(io::stdin())
    } else {
        jscop_ops::read_jscop_file(path)
    }
    .with_context(|| name(path))
}

pub fn write(path: &Path, contents: &[u8]) -> Result<()> {
    if is_stream(path) {
        return print(contents);
    }
    jscop_ops::write_atomically(path, contents)
        .with_context(|| format!("cannot write {}", path.display()))
}

/// A reader that has gone away, as `head` does, is no error.
pub fn print(contents: impl AsRef<[u8]>) -> Result<()> {
    match io::stdout().write_all(contents.as_ref()).and_then(|()| io::stdout().flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(error).context("cannot write to standard output")
        }
        _ => Ok(()),
    }
}
