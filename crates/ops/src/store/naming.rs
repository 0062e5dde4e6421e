//! What `export` calls a SCoP's file: `SOURCE-HASH___SCOP.jscop`.
//!
//! The hash is of the source's full path and the SCoP's full name, so that the files of several
//! sources can share a folder.

use std::fs;
use std::path::{Path, PathBuf};

use xxhash_rust::xxh3::xxh3_64;

/// Keeps a name well within what file systems allow.
const MAX_PART: usize = 96;

/// The file that is being compiled.
pub struct Source(pub(super) PathBuf);

/// Only characters that mean nothing to a shell or a file system, and the end if it is too long.
fn plain(text: &str) -> String {
    let characters =
        text.chars().map(|c| if c.is_ascii_alphanumeric() || c == '.' { c } else { '_' });
    characters.skip(text.chars().count().saturating_sub(MAX_PART)).collect()
}

impl Source {
    pub fn new(path: &Path) -> Self {
        Self(fs::canonicalize(path).unwrap_or_else(|_| path.into()))
    }

    pub(super) fn stem(&self) -> String {
        let stem = plain(&self.0.file_stem().unwrap_or_default().to_string_lossy());
        stem.trim_start_matches('.').into()
    }

    pub fn file_name(&self, scop: &str) -> String {
        let hash =
            xxh3_64(&[self.0.as_os_str().as_encoded_bytes(), b"\0", scop.as_bytes()].concat());
        format!("{}-{:012x}___{}.jscop", self.stem(), hash >> 16, plain(scop))
    }
}

/// The source's part of a name, if `export` gave it.
pub(super) fn stem_in(file_name: &str) -> Option<&str> {
    let (stem, rest) = file_name.split_once('-')?;
    let (hash, _) = rest.split_once("___")?;
    (hash.len() == 12 && hash.bytes().all(|digit| digit.is_ascii_hexdigit())).then_some(stem)
}
