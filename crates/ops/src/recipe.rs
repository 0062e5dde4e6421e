//! The script that a file keeps.

use jscop_schema::{Jscop, Options, Recipe};

/// The file's script, unless its order was edited since.
pub(crate) fn of(file: &Jscop) -> Option<Recipe> {
    // Files that `tune` saved without a recipe have only this text.
    let tuned = file.tuned_by.as_deref().map(|text| {
        let script = text.split(" (as if").next().unwrap_or_default().into();
        Recipe { script, steps: None, force: true, parallel: false }
    });
    file.recipe.clone().or(tuned).filter(|_| !jscop_model::is_edited(file))
}

/// For what `script` makes of the file. `steps` are those that it came to.
pub(crate) fn continued(
    file: &Jscop,
    script: &str,
    steps: &str,
    options: &Options,
) -> Option<Recipe> {
    if jscop_model::is_edited(file) {
        return None;
    }
    let before = of(file).unwrap_or_default();
    let join = |before: &str, more: &str| format!("{before}\n{more}").trim().to_owned();
    let has_auto = script.split(['\n', ';']).any(|step| step.trim() == "auto");
    let steps = (has_auto || before.steps.is_some())
        .then(|| join(before.steps.as_ref().unwrap_or(&before.script), steps));
    let script = join(&before.script, script);
    let (force, parallel) = (before.force || options.force, before.parallel || options.parallel);
    (!script.is_empty()).then_some(Recipe { script, steps, force, parallel })
}

/// Whether the file is the default scheduler's own answer, with nothing asked of it and nothing edited.
pub fn is_default_answer(file: &Jscop) -> bool {
    file.tuned_by.is_none() && of(file).is_some_and(|own| own.script == "auto" && !own.force)
}
