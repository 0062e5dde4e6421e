//! The SCoPs of one input, which is a JSCoP file or a program.

use std::ffi::OsString;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use jscop_ops::{Event, PluginOptions};
use jscop_schema::{BudgetOptions, Jscop};

use crate::compiler::Language;
use crate::status::Status;
use crate::{documents, export};

pub fn is_program(path: &Path) -> bool {
    Language::by_extension(path).is_some()
}

/// A program's SCoPs come in the order of their lines.
pub fn read(path: &Path, clang_args: &[OsString], budgets: BudgetOptions) -> Result<Vec<Jscop>> {
    if !is_program(path) {
        return Ok(vec![documents::read_jscop(path)?]);
    }
    let folder = tempfile::tempdir().context("cannot make a temporary folder")?;
    let options = PluginOptions { budgets, ..PluginOptions::default() };
    let compilation = export::export(path, folder.path(), clang_args, options)?;
    ensure!(compilation.status == Status::DONE, "cannot compile {}", path.display());
    let mut scops = Vec::new();
    for event in compilation.events {
        match event {
            Event::Exported { file, .. } => scops.push(documents::read_jscop(&file)?),
            Event::Refused { place, reason, .. } => {
                eprintln!("{place}: warning: this loop is not analysed: {reason}");
            }
            _ => {}
        }
    }
    Ok(scops)
}
