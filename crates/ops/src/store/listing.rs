//! Which files of a folder may be schedules.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use jscop_schema::without_byte_order_mark;

/// What `tune`, editors and `patch` keep beside a schedule, with or without a number after it.
const OUT_OF_USE: [&str; 7] = [".old", ".bak", ".orig", ".partial", ".jsonl", "~", "#"];

pub(super) fn has_our_extension(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "jscop")
}

/// All that a compilation may read there, sorted.
pub fn schedule_files(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let paths = fs::read_dir(folder)?.map(|entry| entry.map(|entry| entry.path()));
    let mut paths = paths.collect::<io::Result<Vec<_>>>()?;
    paths.retain(|path| {
        is_in_use(path) && path.is_file() && (has_our_extension(path) || starts_as_an_object(path))
    });
    paths.sort();
    Ok(paths)
}

fn is_in_use(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let unnumbered = name.trim_end_matches(|letter: char| letter.is_ascii_digit());
    !name.starts_with('.') && !OUT_OF_USE.iter().any(|ending| unnumbered.ends_with(ending))
}

fn starts_as_an_object(path: &Path) -> bool {
    let mut start = Vec::new();
    File::open(path).and_then(|file| file.take(256).read_to_end(&mut start)).is_ok()
        && without_byte_order_mark(&start).trim_ascii_start().starts_with(b"{")
}
