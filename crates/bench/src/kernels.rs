//! Finds the programs to time.

use std::collections::HashSet;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use itertools::Itertools;
use regex::bytes::Regex;
use walkdir::WalkDir;

const CXX_EXTENSIONS: [&str; 3] = ["cc", "cpp", "cxx"];

/// One C or C++ file with a `main`.
#[derive(Debug)]
pub struct Kernel {
    /// The file's stem, or its whole path where two stems are the same.
    pub name: String,
    pub source: PathBuf,
    pub has_scop_pragma: bool,
}

impl Kernel {
    pub fn is_cxx(&self) -> bool {
        has_extension(&self.source, &CXX_EXTENSIONS)
    }
}

fn has_extension(file: &Path, known: &[&str]) -> bool {
    file.extension().is_some_and(|extension| known.iter().any(|one| extension == *one))
}

/// The source files at or under `paths`, less the support files that `compiler_args` names.
pub fn find(paths: &[PathBuf], compiler_args: &[OsString]) -> Result<Vec<Kernel>> {
    let mut taken: HashSet<PathBuf> =
        compiler_args.iter().filter_map(|arg| fs::canonicalize(arg).ok()).collect();
    let mut sources = Vec::new();
    for path in paths {
        for source in source_files(path)? {
            if taken.insert(fs::canonicalize(&source)?) {
                sources.push(source);
            }
        }
    }
    ensure!(!sources.is_empty(), "found no C or C++ file to time");

    let scop_pragma = Regex::new(r"(?m)^\s*#\s*pragma\s+scop\b")?;
    let stems = sources.iter().counts_by(|source| source.file_stem());
    let describe = |source: &PathBuf| {
        let text = fs::read(source).with_context(|| format!("cannot read {}", source.display()))?;
        let unique_stem = source.file_stem().filter(|&stem| stems[&Some(stem)] == 1);
        let name = unique_stem.unwrap_or(source.as_os_str());
        Ok(Kernel {
            name: name.display().to_string(),
            source: source.clone(),
            has_scop_pragma: scop_pragma.is_match(&text),
        })
    };
    sources.iter().map(describe).collect()
}

fn source_files(path: &Path) -> Result<Vec<PathBuf>> {
    let is_source = |file: &Path| {
        file.is_file() && (has_extension(file, &["c"]) || has_extension(file, &CXX_EXTENSIONS))
    };
    let metadata = fs::metadata(path).with_context(|| format!("cannot read {}", path.display()))?;
    ensure!(
        metadata.is_dir() || is_source(path),
        "{} is neither a C or C++ file nor a folder",
        path.display()
    );
    Ok(WalkDir::new(path)
        .sort_by_file_name()
        .into_iter()
        .map_ok(walkdir::DirEntry::into_path)
        .filter_ok(|file| is_source(file))
        .try_collect()?)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn folder(files: &[(&str, &str)]) -> tempfile::TempDir {
        let root = tempfile::tempdir().unwrap();
        for (name, text) in files {
            let path = root.path().join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, text).unwrap();
        }
        root
    }

    #[test]
    fn folders_are_searched_once_and_support_files_left_out() {
        let root = folder(&[
            ("b.c", "// no #pragma scop here"),
            ("a/deep.c", "int x;\n  # pragma scop\n"),
            ("support.c", ""),
            ("b.h", ""),
            ("c.cpp", ""),
        ]);
        let support = root.path().join("a/../support.c");
        let paths = [root.path().into(), root.path().join("b.c")];
        let kernels = find(&paths, &["-O2".into(), support.into()]).unwrap();
        let found = kernels.iter().map(|k| (k.name.as_str(), k.has_scop_pragma));
        assert_eq!(found.collect_vec(), [("deep", true), ("b", false), ("c", false)]);
    }

    #[test]
    fn equal_stems_are_told_apart() {
        let root = folder(&[("x/k.c", ""), ("y/k.c", "")]);
        let kernels = find(&[root.path().into()], &[]).unwrap();
        assert!(kernels[0].name.ends_with("x/k.c"));
        assert!(kernels[1].name.ends_with("y/k.c"));
    }

    #[test]
    fn paths_without_programs_are_errors() {
        let root = folder(&[("notes.txt", "")]);
        for (path, message) in
            [("", "no C or C++ file"), ("notes.txt", "neither"), ("missing.c", "missing.c")]
        {
            let error = find(&[root.path().join(path)], &[]).unwrap_err();
            assert!(error.to_string().contains(message), "{error}");
        }
    }
}
