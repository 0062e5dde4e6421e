//! Keeps the peers' programs from one benchmark to the next. Some take minutes to build.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_128;

use crate::toolchain::{PROGRAM, Program};

const RECORD: &str = "build.json";

pub struct Cache(PathBuf);

/// A failure is kept too: running out of time is the slowest way to build.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Record {
    Built { compile_seconds: f64 },
    Failed(String),
}

impl Cache {
    pub fn new(folder: &Path) -> Result<Self> {
        fs::create_dir_all(folder).with_context(|| format!("cannot make {}", folder.display()))?;
        Ok(Self(std::path::absolute(folder)?))
    }

    /// `recipe` is all that the program depends on. `build` makes it in the folder that it is given.
    pub fn get(
        &self,
        recipe: &[u8],
        build: impl FnOnce(&Path) -> Result<Program>,
    ) -> Result<Program> {
        let entry = self.0.join(format!("{:032x}", xxh3_128(recipe)));
        let is_reused = entry.exists();
        if !is_reused {
            let draft = tempfile::tempdir_in(&self.0)?;
            let record = match build(draft.path()) {
                Ok(program) => Record::Built { compile_seconds: program.compile_seconds },
                Err(error) => Record::Failed(format!("{error:#}")),
            };
            fs::write(draft.path().join(RECORD), serde_json::to_vec(&record)?)?;
            // Another benchmark may have been quicker.
            fs::rename(draft.path(), &entry)
                .or_else(|error| entry.exists().then_some(()).ok_or(error))?;
        }
        let path = entry.join(RECORD);
        let read = || anyhow::Ok(serde_json::from_slice(&fs::read(&path)?)?);
        match read().with_context(|| format!("cannot read {}", path.display()))? {
            Record::Built { compile_seconds } => {
                Ok(Program { path: entry.join(PROGRAM), compile_seconds, is_reused })
            }
            Record::Failed(reason) if is_reused => {
                Err(anyhow!("{reason} (as {} says)", path.display()))
            }
            Record::Failed(reason) => Err(anyhow!(reason)),
        }
    }
}
