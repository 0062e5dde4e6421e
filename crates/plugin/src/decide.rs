//! From an exported SCoP to checked loops. Nothing here touches LLVM.

use std::path::Path;

use jscop_detect::Selection;
use jscop_loops::Program;
use jscop_ops::{Analysed, Budgets, Choice, Error, PluginOptions, Proposed};
use jscop_schema::{Jscop, Options};

use crate::directed::{self, Directive};
use crate::selection;

const NO_NEST: &str = "only one level of its loops is affine, and a single loop is left to LLVM";

pub(crate) enum Decision {
    /// With notes on what was done.
    Replace(Box<Program>, Vec<String>),
    /// With the reason.
    Keep(String),
    /// The user named a source of schedules, and it gave no legal one.
    Fail { status: u8, message: String },
}

/// The schedule comes from the chosen scheduler.
pub(crate) fn schedule(jscop: Jscop, options: &PluginOptions) -> Decision {
    let budgets = Budgets::from(options.budgets);
    let attempt = |parallel| {
        let PluginOptions { force, budgets: lowered, .. } = *options;
        let asked = Options { force, parallel, budgets: lowered, ..Options::default() };
        let propose = |original: &Analysed| {
            let order = original.original.scop().order();
            if selection(options) == Selection::Nests
                && order.leaves().iter().all(|leaf| leaf.times.len() < 2)
            {
                return Ok(Proposed { jscop: original.file.clone(), notes: vec![NO_NEST.into()] });
            }
            jscop_ops::propose(original, &options.choice, &asked, &budgets)
        };
        generate(jscop.clone(), propose, force, &budgets)
    };
    let decision = match attempt(options.parallel) {
        // The budgets may still do for a schedule without threads.
        Err(Error::Unknown(reason)) if options.parallel && options.choice == Choice::default() => {
            attempt(false).map(|mut decision| {
                if let Decision::Replace(_, notes) = &mut decision {
                    notes.push(format!("no threads: {reason}"));
                }
                decision
            })
        }
        decision => decision,
    };
    decision.unwrap_or_else(|error| match error {
        Error::Unknown(reason) if options.choice == Choice::default() => Decision::Keep(reason),
        error => Decision::Fail { status: error.status(), message: error.to_string() },
    })
}

/// The schedule comes from the file.
pub(crate) fn import(jscop: Jscop, path: &Path, options: &PluginOptions) -> Decision {
    const UNCHANGED: &str = "its file is as it was exported";
    let budgets = Budgets::from(options.budgets);
    let fail = |status, cause: String| Decision::Fail {
        status,
        message: format!("{}: {cause}", path.display()),
    };
    let saved = match jscop_ops::read_jscop_file(path) {
        Ok(saved) if changes_nothing(&saved, &jscop) && !options.force => {
            return Decision::Keep(UNCHANGED.into());
        }
        Ok(saved) => saved,
        Err(error) => return fail(2, error.to_string()),
    };
    let propose = |original: &Analysed| {
        let mut proposed = jscop_ops::carried_over(saved, original, &budgets)?;
        let is_unchanged = changes_nothing(&proposed.jscop, &original.file);
        let note = if is_unchanged { UNCHANGED } else { "its schedule is imported" };
        proposed.notes.insert(0, note.into());
        Ok(proposed)
    };
    generate(jscop, propose, options.force, &budgets)
        .unwrap_or_else(|error| fail(error.status(), error.to_string()))
}

/// The schedule comes from the pragmas. If it is not legal, the loops stay as they are.
pub(crate) fn obey(jscop: Jscop, directives: &[Directive], options: &PluginOptions) -> Decision {
    let budgets = Budgets::from(options.budgets);
    let propose = |original: &Analysed| directed::propose(original, directives, &budgets);
    generate(jscop, propose, true, &budgets).unwrap_or_else(|error| match error {
        Error::Unknown(reason) => Decision::Keep(reason),
        error => Decision::Keep(error.to_string()),
    })
}

fn generate(
    jscop: Jscop,
    propose: impl FnOnce(&Analysed) -> Result<Proposed, Error>,
    force: bool,
    budgets: &Budgets,
) -> Result<Decision, Error> {
    let original = Analysed::new(jscop, budgets)?;
    let Proposed { jscop: candidate, notes } = propose(&original)?;
    if !force && changes_nothing(&candidate, &original.file) {
        return Ok(Decision::Keep(notes.join("; ")));
    }
    let checked = original.check(&candidate, budgets)?;
    Ok(Decision::Replace(Box::new(jscop_ops::loops(&checked, budgets)?), notes))
}

/// Lines, variable names and hints for the cost model are not in every export, and do not count.
fn changes_nothing(candidate: &Jscop, original: &Jscop) -> bool {
    let essence = |file: &Jscop| {
        let shapes: Vec<_> = file
            .arrays
            .iter()
            .flatten()
            .map(|array| (array.name.clone(), array.sizes.clone(), array.element.clone()))
            .collect();
        let statements = file.statements.iter().map(|statement| jscop_schema::Statement {
            file: None,
            line: None,
            guarded: Default::default(),
            repeated: Default::default(),
            ..statement.clone()
        });
        (
            file.fingerprint.clone(),
            file.context.clone(),
            file.when.clone(),
            file.sched_tree.clone(),
            shapes,
            statements.collect::<Vec<_>>(),
        )
    };
    essence(candidate) == essence(original)
}
