//! The schedulers that a request can name.

use std::path::Path;

use jscop_external::{Config, Tool, Tools, Transport};
use jscop_model::Scop;
use jscop_schedule::Outcome;
use jscop_schema::{
    Jscop, MAX_SCHEDULERS, Options, SchedulerInfo, SchedulerKind, SchedulerNames, SchedulersReply,
};
use serde::de::DeserializeOwned;

use crate::{Analysed, Budgets, Error, Input, recipe};

pub(crate) struct BuiltIn {
    name: &'static str,
    description: &'static str,
    /// One that does the same.
    script: Option<&'static str>,
    method: Method,
}

enum Method {
    Direct(fn(&Scop, &[jscop_model::Dependence], &Options) -> Scheduled),
    /// It asks the checker as it goes, and has the budgets anew each time.
    Search(fn(&Analysed, &Options, &Budgets) -> Result<Proposed, Error>),
}

type Scheduled = Result<Outcome, jscop_model::Error>;

/// The first is the default.
static BUILT_IN: [BuiltIn; 4] = [
    BuiltIn {
        name: "tuned",
        description: "tiles, vector kernels and packed copies, chosen by the cost model",
        script: Some("auto"),
        method: Method::Direct(|scop, dependences, options| {
            finished(scop, jscop_schedule::tuned(scop, dependences, options.into())?, options)
        }),
    },
    BuiltIn {
        name: "isl",
        description: "isl's scheduler as it comes, with its options",
        script: None,
        method: Method::Direct(|scop, dependences, options| {
            finished(scop, jscop_schedule::plain(scop, dependences, &options.isl)?, options)
        }),
    },
    BuiltIn {
        name: "identity",
        description: "the original order",
        script: Some(""),
        method: Method::Direct(|scop, _, _| identity(scop)),
    },
    BuiltIn {
        name: "random",
        description: "random steps of scripts, kept where they are legal",
        script: None,
        method: Method::Search(crate::script::random::propose),
    },
];

/// With threads, if they are asked for.
pub(crate) fn finished(scop: &Scop, outcome: Outcome, options: &Options) -> Scheduled {
    if options.parallel {
        jscop_schedule::with_threads(scop, outcome, options.force)
    } else {
        Ok(outcome)
    }
}

fn identity(scop: &Scop) -> Scheduled {
    Ok(Outcome {
        steps: Some(Vec::new()),
        ..Outcome::new(Some(scop.unchanged()), "the order is kept")
    })
}

/// A scheduler's answer, not yet checked.
pub struct Proposed {
    /// The original itself, if the scheduler leaves the loops alone.
    pub jscop: Jscop,
    pub notes: Vec<String>,
    /// The steps that make it, if they are known.
    pub script: Option<String>,
}

impl Proposed {
    pub fn new(jscop: Jscop, notes: Vec<String>) -> Self {
        Self { jscop, notes, script: None }
    }

    pub(crate) fn written(outcome: &Outcome, original: &Analysed) -> jscop_isl::Result<Self> {
        let jscop = outcome.write(original.original.scop(), &original.file)?;
        Ok(Self { jscop, notes: outcome.all_notes(), script: outcome.script() })
    }

    /// Runs one of our own schedulers within the budget.
    pub(crate) fn by(
        schedule: impl FnOnce(&Scop, &[jscop_model::Dependence]) -> Scheduled,
        original: &Analysed,
        budgets: &Budgets,
    ) -> Result<Self, Error> {
        let propose = || {
            let scop = original.original.scop();
            let mut outcome = schedule(scop, original.original.dependences())
                .map_err(Error::reading(Input::Original))?;
            // Stock Polly cannot import every file that it exports, but it can what we write.
            outcome.proposal =
                outcome.proposal.or_else(|| scop.is_stock().then(|| scop.unchanged()));
            Ok(Self::written(&outcome, original)?)
        };
        budgets.schedule.run(propose).map_err(Error::during("scheduling"))
    }
}

impl BuiltIn {
    pub(crate) fn propose(
        &self,
        original: &Analysed,
        options: &Options,
        budgets: &Budgets,
    ) -> Result<Proposed, Error> {
        let mut proposed = match self.method {
            Method::Direct(schedule) => {
                Proposed::by(|scop, found| schedule(scop, found, options), original, budgets)
            }
            Method::Search(search) => search(original, options, budgets),
        }?;
        if proposed.jscop != original.file {
            let steps = proposed.script.as_deref().unwrap_or_default();
            let continued = |script| recipe::continued(&original.file, script, steps, options);
            proposed.jscop.recipe = self.script.and_then(continued);
        }
        Ok(proposed)
    }
}

#[derive(Clone, Copy)]
pub(crate) enum Scheduler<'a> {
    BuiltIn(&'static BuiltIn),
    External(&'a Tool),
}

/// The names that a request gives, or the default.
pub(crate) fn scheduler_names(names: Option<&SchedulerNames>) -> Vec<&str> {
    let given = |names| SchedulerNames::as_slice(names).iter().map(String::as_str).collect();
    names.map_or(vec![BUILT_IN[0].name], given)
}

/// At least one scheduler, each with its name.
pub(crate) fn resolve<'a>(
    names: Option<&'a SchedulerNames>,
    tools: &'a Tools,
) -> Result<Vec<(&'a str, Scheduler<'a>)>, Error> {
    let invalid = |cause: String| Error::in_request("/scheduler", cause);
    let names = scheduler_names(names);
    if !(1..=MAX_SCHEDULERS).contains(&names.len()) {
        return Err(invalid(format!("name from 1 to {MAX_SCHEDULERS} schedulers")));
    }
    let find = |name| {
        let built_in = BUILT_IN.iter().find(|known| known.name == name).map(Scheduler::BuiltIn);
        let scheduler = built_in.or_else(|| tools.get(name).map(Scheduler::External));
        scheduler.map(|scheduler| (name, scheduler)).ok_or_else(|| {
            let known: Vec<_> =
                schedulers(tools).schedulers.into_iter().map(|known| known.name).collect();
            invalid(format!("there is no scheduler {name:?}; there are {}", known.join(", ")))
        })
    };
    names.into_iter().map(find).collect()
}

/// The external schedulers among those named. Fails on a name that is unknown.
pub fn tools_named<'a>(
    names: Option<&'a SchedulerNames>,
    tools: &'a Tools,
) -> Result<Vec<&'a Tool>, Error> {
    let external = |(_, scheduler)| match scheduler {
        Scheduler::BuiltIn(_) => None,
        Scheduler::External(tool) => Some(tool),
    };
    Ok(resolve(names, tools)?.into_iter().filter_map(external).collect())
}

/// Says nothing of a tool's command or address.
pub fn schedulers(tools: &Tools) -> SchedulersReply {
    let info = |name: &str, kind, description: &str| SchedulerInfo {
        name: name.into(),
        kind,
        description: description.into(),
    };
    let built_in =
        BUILT_IN.iter().map(|known| info(known.name, SchedulerKind::BuiltIn, known.description));
    let external = tools.iter().map(|(name, tool)| match tool.transport {
        Transport::Command { .. } => info(name, SchedulerKind::Command, &tool.description),
        Transport::Http(_) => info(name, SchedulerKind::Http, &tool.description),
    });
    SchedulersReply { schedulers: built_in.chain(external).collect() }
}

/// Reads the file at `path`, or the one that the environment names.
pub fn load_config<Server: Default + DeserializeOwned>(
    path: Option<&Path>,
) -> Result<Config<Server>, Error> {
    Config::load(path, &BUILT_IN.each_ref().map(|known| known.name))
        .map_err(|invalid| Error::Invalid(Input::Request, invalid))
}

/// The external schedulers of that file.
pub fn load_tools(path: Option<&Path>) -> Result<Tools, Error> {
    load_config(path).map(|config: Config| config.tools)
}

/// The file as we would write it, with its order in both forms.
pub fn rewrite(file: Jscop, budgets: &Budgets) -> Result<Jscop, Error> {
    let original = Analysed::new(file, budgets)?;
    let rewritten = Proposed::by(|scop, _| identity(scop), &original, budgets)?.jscop;
    Ok(Jscop { recipe: recipe::of(&original.file), versions: original.file.versions, ..rewritten })
}
