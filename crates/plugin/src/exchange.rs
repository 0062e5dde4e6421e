//! The folder of JSCoP files that `export` writes and `import` reads.
//!
//! A file is named `SOURCE-HASH___SCOP.jscop`. The hash is of the source's full path and the SCoP's
//! full name, so that the files of several sources can share a folder.

use std::fs;
use std::path::{Path, PathBuf};

use jscop_llvm::Function;
use jscop_schema::{Jscop, to_json};
use xxhash_rust::xxh3::xxh3_64;

/// Keeps a name well within what file systems allow.
const MAX_PART: usize = 96;

pub(crate) struct Folder {
    path: PathBuf,
    source: PathBuf,
}

/// Only characters that mean nothing to a shell or a file system, and the end if it is too long.
fn plain(text: &str) -> String {
    let characters =
        text.chars().map(|c| if c.is_ascii_alphanumeric() || c == '.' { c } else { '_' });
    characters.skip(text.chars().count().saturating_sub(MAX_PART)).collect()
}

impl Folder {
    pub fn new(path: &Path, function: Function) -> Self {
        let source = PathBuf::from(function.module_path());
        Self { path: path.into(), source: fs::canonicalize(&source).unwrap_or(source) }
    }

    /// What stands before the hash, and what after it.
    fn affixes(&self, scop: &Jscop) -> (String, String) {
        let stem = plain(&self.source.file_stem().unwrap_or_default().to_string_lossy());
        (format!("{}-", stem.trim_start_matches('.')), format!("___{}.jscop", plain(&scop.name)))
    }

    fn file(&self, scop: &Jscop) -> PathBuf {
        let (prefix, suffix) = self.affixes(scop);
        let hash = xxh3_64(
            &[self.source.as_os_str().as_encoded_bytes(), b"\0", scop.name.as_bytes()].concat(),
        );
        self.path.join(format!("{prefix}{:012x}{suffix}", hash >> 16))
    }

    pub fn write(&self, scop: &Jscop) -> Result<PathBuf, String> {
        let file = self.file(scop);
        let written = fs::create_dir_all(&self.path)
            .and_then(|()| jscop_ops::write_atomically(&file, to_json(scop).as_bytes()));
        written.map_err(|error| format!("cannot write {}: {error}", file.display()))?;
        Ok(file)
    }

    /// The SCoP's file. If the source has moved since, that is the only one of the same name but
    /// for the hash; its fingerprint tells whether it still fits.
    pub fn find(&self, scop: &Jscop) -> PathBuf {
        let (own, (prefix, suffix)) = (self.file(scop), self.affixes(scop));
        if own.exists() {
            return own;
        }
        let is_namesake = |name: &str| name.starts_with(&prefix) && name.ends_with(&suffix);
        let namesakes: Vec<_> = self.names().filter(|name| is_namesake(name)).collect();
        if let [only] = namesakes.as_slice() { self.path.join(only) } else { own }
    }

    /// The files that are for more SCoPs than the `count` that the function has.
    pub fn surplus(&self, function: &str, count: usize) -> impl Iterator<Item = PathBuf> {
        self.names().filter_map(move |name| {
            let number: usize = name.strip_suffix(".jscop")?.rsplit_once('.')?.1.parse().ok()?;
            let scop = Jscop { name: format!("{function}.{number}"), ..Jscop::default() };
            Some(self.file(&scop)).filter(|file| number >= count && file.ends_with(name))
        })
    }

    fn names(&self) -> impl Iterator<Item = String> {
        let entries = fs::read_dir(&self.path).into_iter().flatten().flatten();
        entries.filter_map(|entry| entry.file_name().into_string().ok())
    }
}
