//! The script that a file keeps.

use jscop_schema::{Jscop, Options, Recipe};

/// The file's script, unless its order was edited since.
pub(crate) fn of(file: &Jscop) -> Option<Recipe> {
    // Files that `tune` saved without a recipe have only this text.
    let tuned = file.tuned_by.as_deref().map(|text| {
        let script = text.split(" (as if").next().unwrap_or_default().into();
        Recipe { script, force: true, parallel: false }
    });
    file.recipe.clone().or(tuned).filter(|_| !jscop_model::is_edited(file))
}

/// For what `script` makes of the file.
pub(crate) fn continued(file: &Jscop, script: &str, options: &Options) -> Option<Recipe> {
    if jscop_model::is_edited(file) {
        return None;
    }
    let before = of(file).unwrap_or_default();
    let script = format!("{}\n{script}", before.script).trim().to_owned();
    let (force, parallel) = (before.force || options.force, before.parallel || options.parallel);
    (!script.is_empty()).then_some(Recipe { script, force, parallel })
}
