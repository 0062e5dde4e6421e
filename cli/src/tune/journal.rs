//! The trials so far, a line of JSON each, so that a search can be interrupted at any time.

use std::fs::{self, OpenOptions};
use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::recipe::Recipe;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Trial {
    /// A hash of the SCoP, the commands and the version. Trials with another one say nothing.
    pub setup: String,
    pub recipe: Recipe,
    pub digest: String,
    /// Relative to the default schedule's, or why there is none.
    pub time: Result<f64, String>,
    pub is_kept: bool,
}

pub struct Journal(pub PathBuf);

impl Journal {
    /// An interrupt may have cut a line short.
    pub fn read(&self) -> Vec<Trial> {
        let text = fs::read_to_string(&self.0).unwrap_or_default();
        text.lines().filter_map(|line| serde_json::from_str(line).ok()).collect()
    }

    pub fn add(&self, trial: &Trial) -> Result<()> {
        let line = serde_json::to_string(trial)? + "\n";
        let file = OpenOptions::new().create(true).append(true).open(&self.0);
        file.and_then(|mut file| file.write_all(line.as_bytes()))
            .with_context(|| format!("cannot write {}", self.0.display()))
    }
}
