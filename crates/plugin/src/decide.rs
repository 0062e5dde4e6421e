//! From an exported SCoP to checked loops. Nothing here touches LLVM.

use jscop_detect::Selection;
use jscop_loops::Program;
use jscop_ops::{Analysed, Budgets, Choice, Error, PluginOptions, Proposed};
use jscop_schema::{Jscop, Options};

use crate::directed::{self, Directive};
use crate::exchange::Folder;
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

/// The schedule comes from the folder if there is one, and otherwise from the chosen scheduler.
pub(crate) fn decide(jscop: Jscop, folder: Option<Folder>, options: &PluginOptions) -> Decision {
    let budgets = Budgets::from(options.budgets);
    let Some(folder) = folder else {
        let attempt = |parallel| {
            let PluginOptions { force, budgets: lowered, .. } = *options;
            let asked = Options { force, parallel, budgets: lowered, ..Options::default() };
            let propose = |original: &Analysed| {
                let order = original.original.scop().order();
                if selection(options) == Selection::Nests
                    && order.leaves().iter().all(|leaf| leaf.times.len() < 2)
                {
                    return Ok(Proposed {
                        jscop: original.file.clone(),
                        notes: vec![NO_NEST.into()],
                    });
                }
                jscop_ops::propose(original, &options.choice, &asked, &budgets)
            };
            generate(jscop.clone(), propose, force, &budgets)
        };
        let decision = match attempt(options.parallel) {
            // The budgets may still do for a schedule without threads.
            Err(Error::Unknown(reason))
                if options.parallel && options.choice == Choice::default() =>
            {
                attempt(false).map(|mut decision| {
                    if let Decision::Replace(_, notes) = &mut decision {
                        notes.push(format!("no threads: {reason}"));
                    }
                    decision
                })
            }
            decision => decision,
        };
        return decision.unwrap_or_else(|error| match error {
            Error::Unknown(reason) if options.choice == Choice::default() => Decision::Keep(reason),
            error => Decision::Fail { status: error.status(), message: error.to_string() },
        });
    };
    let path = folder.find(&jscop);
    let decision = match jscop_ops::read_jscop_file(&path) {
        Ok(file) => {
            let is_unchanged = changes_nothing(&file, &jscop);
            let note = if is_unchanged {
                "its file is as it was exported"
            } else {
                "its schedule is imported"
            };
            if is_unchanged && !options.force {
                return Decision::Keep(note.into());
            }
            generate(
                jscop,
                |_| Ok(Proposed { jscop: file, notes: vec![note.into()] }),
                true,
                &budgets,
            )
        }
        Err(error) => {
            return Decision::Fail { status: 2, message: format!("{}: {error}", path.display()) };
        }
    };
    decision.unwrap_or_else(|error| Decision::Fail {
        status: error.status(),
        message: format!("{}: {error}", path.display()),
    })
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

/// An export has source lines and variable names that a compilation without `-g` lacks.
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
