//! From an exported SCoP to checked loops. Nothing here touches LLVM.

use std::path::Path;

use jscop_detect::Selection;
use jscop_emit::Version;
use jscop_model::Effort;
use jscop_ops::{Analysed, Budgets, Choice, Clock, Error, PluginOptions, Proposed};
use jscop_schema::{Jscop, Options};

use crate::directed::{self, Directive};
use crate::selection;

const NO_NEST: &str = "only one level of its loops is affine, and a single loop is left to LLVM";

pub(crate) enum Decision {
    Replace(Replacement),
    /// With the reason.
    Keep(String),
    /// The user named a source of schedules, and it gave no legal one.
    Fail {
        status: u8,
        message: String,
    },
}

pub(crate) struct Replacement {
    /// In the order in which they are tried.
    pub versions: Vec<Version>,
    /// What was done.
    pub notes: Vec<String>,
    /// How long the original should take, if the program is to time it.
    pub efforts: Option<Vec<Effort>>,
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
                return Ok(Proposed::new(original.file.clone(), vec![NO_NEST.into()]));
            }
            jscop_ops::propose(original, &options.choice, &asked, &budgets)
        };
        let is_ours = options.choice.scheduler.as_deref().is_none_or(|name| name == "tuned");
        let is_timed = options.clock == Clock::Auto && is_ours && !force;
        generate(jscop.clone(), propose, force, is_timed, options)
    };
    let decision = match attempt(options.parallel) {
        // The budgets may still do for a schedule without threads.
        Err(Error::Unknown(reason)) if options.parallel && options.choice == Choice::default() => {
            attempt(false).map(|mut decision| {
                if let Decision::Replace(Replacement { notes, .. }) = &mut decision {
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
    let is_timed =
        options.clock == Clock::Auto && !options.force && jscop_ops::is_default_answer(&saved);
    let propose = |original: &Analysed| {
        let mut proposed = jscop_ops::carried_over(saved, original, &budgets)?;
        let is_unchanged = changes_nothing(&proposed.jscop, &original.file);
        let note = if is_unchanged { UNCHANGED } else { "its schedule is imported" };
        proposed.notes.insert(0, note.into());
        Ok(proposed)
    };
    generate(jscop, propose, options.force, is_timed, options)
        .unwrap_or_else(|error| fail(error.status(), error.to_string()))
}

/// The schedule comes from the pragmas. If it is not legal, the loops stay as they are.
pub(crate) fn obey(jscop: Jscop, directives: &[Directive], options: &PluginOptions) -> Decision {
    let budgets = Budgets::from(options.budgets);
    let propose = |original: &Analysed| directed::propose(original, directives, &budgets);
    generate(jscop, propose, true, false, options).unwrap_or_else(|error| match error {
        Error::Unknown(reason) => Decision::Keep(reason),
        error => Decision::Keep(error.to_string()),
    })
}

fn generate(
    jscop: Jscop,
    propose: impl FnOnce(&Analysed) -> Result<Proposed, Error>,
    force: bool,
    is_timed: bool,
    options: &PluginOptions,
) -> Result<Decision, Error> {
    let budgets = &Budgets::from(options.budgets);
    let original = Analysed::new(jscop, budgets)?;
    let Proposed { jscop: candidate, notes, .. } = propose(&original)?;
    let is_needless = !force && is_same_order(&candidate, &original.file);
    if is_needless && candidate.versions.is_empty() {
        return Ok(Decision::Keep(notes.join("; ")));
    }
    let checked = original.check(&candidate, budgets)?;
    let general = (!is_needless).then_some((None, (&candidate, &checked.general)));
    let special = (1..).map(Some).zip(candidate.versions.iter().zip(&checked.versions));
    let mut versions = Vec::new();
    for (number, (Jscop { processor, .. }, checked)) in special.chain(general) {
        // The file may be from a build with other flags.
        if processor.is_none_or(|own| original.file.processors.contains(&own)) {
            let program = jscop_ops::loops(checked, budgets)?;
            versions.push(Version { program, processor: *processor, number });
        }
    }
    if versions.is_empty() {
        return Ok(Decision::Keep(
            "its schedules are for processors that this build is not".into(),
        ));
    }
    let is_timed = is_timed || options.clock == Clock::Always;
    let efforts = is_timed.then(|| jscop_ops::efforts(&original, budgets)).transpose()?;
    Ok(Decision::Replace(Replacement { versions, notes, efforts }))
}

fn changes_nothing(candidate: &Jscop, original: &Jscop) -> bool {
    candidate.versions.is_empty() && is_same_order(candidate, original)
}

/// Lines, variable names and hints for the cost model are not in every export, and do not count.
fn is_same_order(candidate: &Jscop, original: &Jscop) -> bool {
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
            (file.when.clone(), file.processor),
            file.sched_tree.clone(),
            shapes,
            statements.collect::<Vec<_>>(),
        )
    };
    essence(candidate) == essence(original)
}
