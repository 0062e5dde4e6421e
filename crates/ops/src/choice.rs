//! Who schedules: this process, a tool that it calls, or a service.

use std::path::PathBuf;

use jscop_external::{Tools, config_file};
use jscop_schema::{Jscop, OptimizeReply, OptimizeRequest, Options, SchedulerNames, Verdict};
use serde::{Deserialize, Serialize};

use crate::schedulers::{Scheduler, resolve, tools_named};
use crate::{Analysed, Budgets, Error, Originals, Proposed, contest, load_tools, optimize, remote};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[cfg_attr(feature = "clap", derive(clap::Args))]
pub struct Choice {
    /// The scheduler, or several with commas between them to take the best [default: tuned].
    #[cfg_attr(feature = "clap", arg(long, value_name = "NAME"))]
    pub scheduler: Option<String>,
    /// Ask the service at this URL, with the token in POLLY_JSCOP_TOKEN.
    #[cfg_attr(feature = "clap", arg(long, value_name = "URL"))]
    pub server: Option<String>,
    /// The TOML file that names external schedulers [default: $POLLY_JSCOP_CONFIG].
    #[cfg_attr(feature = "clap", arg(long, value_name = "FILE"))]
    pub config: Option<PathBuf>,
}

impl Choice {
    /// Finds a bad URL, a broken configuration or an unknown name before any work is done.
    pub fn verify(&self) -> Result<(), Error> {
        match &self.server {
            Some(url) => remote::endpoint(url).map(drop),
            None => resolve(self.names().as_ref(), &self.tools()?).map(drop),
        }
    }

    /// `None` if this process schedules by itself. Otherwise the files that the answer is known to
    /// depend on: another program may read anything else too.
    pub fn outside_inputs(&self) -> Result<Option<Vec<PathBuf>>, Error> {
        if self.server.is_some() {
            return Ok(Some(Vec::new()));
        }
        let Some(names) = self.names() else { return Ok(None) };
        let tools = self.tools()?;
        let used = tools_named(Some(&names), &tools)?;
        let config = config_file(self.config.as_deref());
        let files = config.into_iter().chain(used.iter().flat_map(|tool| tool.files()));
        Ok((!used.is_empty()).then(|| files.collect()))
    }

    /// Proposes, then checks.
    pub fn optimize(
        &self,
        jscop: Jscop,
        options: &Options,
        budgets: &Budgets,
    ) -> Result<OptimizeReply, Error> {
        self.optimize_by(jscop, None, options, budgets)
    }

    /// The same, where a script may take the scheduler's place.
    pub fn optimize_by(
        &self,
        jscop: Jscop,
        script: Option<String>,
        options: &Options,
        budgets: &Budgets,
    ) -> Result<OptimizeReply, Error> {
        let (scheduler, options) = (self.names(), options.clone());
        let request = OptimizeRequest { jscop, scheduler, script, options };
        match &self.server {
            Some(url) => remote::optimize(url, &request),
            None => optimize(request, &self.tools()?, &mut Originals::default(), budgets),
        }
    }

    fn names(&self) -> Option<SchedulerNames> {
        self.scheduler.as_deref().map(SchedulerNames::from_list)
    }

    fn tools(&self) -> Result<Tools, Error> {
        load_tools(self.config.as_deref())
    }
}

/// The caller checks the answer, whoever gave it.
pub fn propose(
    original: &Analysed,
    choice: &Choice,
    options: &Options,
    budgets: &Budgets,
) -> Result<Proposed, Error> {
    if choice.server.is_some() {
        return winner(choice.optimize(original.file.clone(), options, budgets)?);
    }
    let (names, tools) = (choice.names(), choice.tools()?);
    match resolve(names.as_ref(), &tools)?.as_slice() {
        [(_, Scheduler::BuiltIn(scheduler))] => scheduler.propose(original, options, budgets),
        schedulers => winner(contest::hold(original, schedulers, options, budgets)),
    }
}

fn winner(OptimizeReply { jscop, outcome, .. }: OptimizeReply) -> Result<Proposed, Error> {
    let step = outcome.step.map(|step| format!("{step}: ")).unwrap_or_default();
    let blame = |text: &str| format!("scheduler `{}`: {step}{text}", outcome.scheduler);
    match (outcome.verdict, jscop) {
        (Verdict::Legal, Some(jscop)) => {
            Ok(Proposed { jscop, notes: outcome.notes, script: outcome.script })
        }
        (Verdict::Legal, None) => Err(Error::Unknown(blame("the reply holds no schedule"))),
        (Verdict::Illegal { mut counterexample }, _) => {
            counterexample.message = blame(&counterexample.message);
            Err(Error::Illegal(counterexample))
        }
        (Verdict::Unknown { reason }, _) => Err(Error::Unknown(match &outcome.stderr {
            Some(stderr) => blame(&format!("{reason}; its standard error ends:\n{stderr}")),
            None => blame(&reason),
        })),
    }
}
