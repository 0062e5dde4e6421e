//! The folder of JSCoP files that `export` writes, and that `import` and `--schedules` read.

use std::cell::RefCell;
use std::fs;
use std::path::{Path, PathBuf};

use jscop_detect::Region;
use jscop_llvm::{Function, Module};
use jscop_ops::{PluginOptions, Source, Store};
use jscop_schema::{Jscop, to_json};

use crate::report::Reporter;

thread_local!(static STORE: RefCell<Option<Store>> = RefCell::default());

fn source_of(function: Function) -> Source {
    Source::new(Path::new(&function.module_path()))
}

pub(crate) fn write(folder: &Path, function: Function, scop: &Jscop) -> Result<PathBuf, String> {
    let file = folder.join(source_of(function).file_name(&scop.name));
    let written = fs::create_dir_all(folder)
        .and_then(|()| jscop_ops::write_atomically(&file, to_json(scop).as_bytes()));
    written.map_err(|error| format!("cannot write {}: {error}", file.display()))?;
    Ok(file)
}

/// `None` if no folder is to be read. It is read once for each module.
fn with_store<T>(reporter: &Reporter, work: impl FnOnce(&mut Store) -> T) -> Option<T> {
    let PluginOptions { import, schedules, export, .. } = reporter.options;
    let folder = import.as_ref().or(schedules.as_ref()).filter(|_| export.is_none())?;
    STORE.with_borrow_mut(|store| {
        if store.is_none() {
            let complain = |error: &_| reporter.fail(2, format!("{}: {error}", folder.display()));
            *store = Store::open(folder, source_of(reporter.function)).inspect_err(complain).ok();
        }
        store.as_mut().map(work)
    })
}

/// The file of each of the function's regions. For `import` each has one, be it missing.
pub(crate) fn files(reporter: &Reporter, regions: &[Region]) -> Vec<Option<PathBuf>> {
    let scops: Vec<_> = regions.iter().map(|region| &region.jscop).collect();
    let is_defined =
        |name: &str| reporter.function.parent().functions().iter().any(|any| any.name() == name);
    let found = with_store(reporter, |store| {
        let claimed = store.claim(&scops, is_defined).into_iter().zip(&scops);
        let is_import = reporter.options.import.is_some();
        let or_missing = |(file, scop): (Option<PathBuf>, &&Jscop)| {
            file.or_else(|| is_import.then(|| store.usual_path(&scop.name)))
        };
        claimed.map(or_missing).collect()
    });
    found.unwrap_or_else(|| vec![None; regions.len()])
}

pub(crate) fn report_unused(module: Module, options: &PluginOptions) {
    if let Some(&function) = module.functions().first() {
        let reporter = Reporter { function, options };
        let messages = with_store(&reporter, |store| store.unused());
        messages.iter().flatten().for_each(|message| reporter.warn(message));
    }
    STORE.set(None);
}
