//! The plugin that the program carries, and the private folder that holds its copy on disk.

use std::fs::{self, DirBuilder};
use std::io;
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use crate::documents;
use crate::status::Status;

static PLUGIN: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/plugin.so"));
const FILE_NAME: &str = concat!("libpolly_jscop-", env!("PLUGIN_HASH"), ".so");

/// Unpacks the plugin if it is not there.
pub fn path() -> Result<PathBuf> {
    keep(FILE_NAME, PLUGIN)
}

/// The path of a file in the cache that has these contents.
pub fn keep(name: &str, contents: &[u8]) -> Result<PathBuf> {
    in_cache(name, |file| {
        if fs::metadata(file).is_ok_and(|metadata| metadata.len() == contents.len() as u64) {
            return Ok(());
        }
        jscop_ops::write_atomically(file, contents)
    })
}

/// Has `make` make a file in the user's cache. Build users often have no home that they can write
/// to, and get a folder of their own among the temporary files.
pub fn in_cache(name: &str, make: impl Fn(&Path) -> io::Result<()>) -> Result<PathBuf> {
    let unpack = |folder: &Path| place(folder, name, &make);
    let cached = dirs::cache_dir().and_then(|cache| unpack(&cache.join("polly-jscop")).ok());
    let temporary = || {
        std::env::temp_dir().join(format!("polly-jscop-{}", rustix::process::geteuid().as_raw()))
    };
    cached.map_or_else(|| unpack(&temporary()), Ok)
}

fn place(folder: &Path, name: &str, make: impl Fn(&Path) -> io::Result<()>) -> Result<PathBuf> {
    let file = folder.join(name);
    let place = || {
        DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
        // The compiler will run what it finds there.
        let owner = fs::symlink_metadata(folder)?;
        ensure!(
            owner.uid() == rustix::process::geteuid().as_raw(),
            "the folder belongs to another user"
        );
        ensure!(fs::metadata(folder)?.mode() & 0o022 == 0, "other users can write to the folder");
        make(&file)?;
        Ok(std::path::absolute(&file)?)
    };
    place().with_context(|| format!("cannot unpack the plugin into {}", folder.display()))
}

pub fn print_path() -> Result<Status> {
    documents::print([path()?.as_os_str().as_encoded_bytes(), b"\n"].concat())?;
    Ok(Status::DONE)
}
