//! Carries a saved schedule over to a model that has changed, with the source or with our version.

use jscop_schema::{Invalid, Jscop, Options, Timings};

use crate::{Analysed, Budgets, Error, Input, Proposed, Scripted, recipe, run_script};

/// A file for `original`, with a note if it is not the saved one. The caller checks it.
pub fn carried_over(
    saved: Jscop,
    original: &Analysed,
    budgets: &Budgets,
) -> Result<Proposed, Error> {
    if saved.fingerprint.is_none() || saved.fingerprint == original.file.fingerprint {
        return Ok(Proposed::new(saved, Vec::new()));
    }
    let rebased = |saved: &Jscop| {
        let mut candidates = jscop_model::rebased(saved, &original.file).into_iter();
        candidates.find(|candidate| original.check(candidate, budgets).is_ok())
    };
    if let Some(jscop) = rebased(&saved)
        && let Some(versions) = saved.versions.iter().map(rebased).collect()
    {
        let jscop =
            Jscop { recipe: recipe::of(&saved), tuned_by: saved.tuned_by, versions, ..jscop };
        let note = "the file is from other code or another version, and its order still fits";
        return Ok(Proposed::new(jscop, vec![note.into()]));
    }
    let scripted = recipe::of(&saved).and_then(|recipe| {
        let options =
            Options { force: recipe.force, parallel: recipe.parallel, ..Options::default() };
        run_script(original, &recipe.script, &options, budgets, &mut Timings::default()).ok()
    });
    if let Some(Scripted::Legal(mut proposed, _)) = scripted {
        proposed.notes.insert(0, "the file is from other loops, so its script is run again".into());
        return Ok(proposed);
    }
    let cause = "the file is stale: it was exported from other code, and neither its order nor a \
        script in it fits these loops";
    Err(Error::Invalid(Input::Candidate, Invalid::new("/fingerprint", cause)))
}
