use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use jscop_ops::{Analysed, Budgets, Choice};
use jscop_schema::{Jscop, Options, Outcome, Rule, SchedulerNames, Verdict, from_json, to_json};
use jscop_server::SAMPLES;
use serde::Serialize;

use crate::documents;
use crate::optimize::describe;
use crate::status::Status;

/// List the schedulers, or try one out.
#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Option<Action>,
    /// The TOML file that names external schedulers [default: $POLLY_JSCOP_CONFIG].
    #[arg(long, global = true, value_name = "FILE")]
    config: Option<PathBuf>,
    /// Report as JSON.
    #[arg(long, global = true)]
    json: bool,
}

#[derive(clap::Subcommand)]
enum Action {
    /// List the built-in schedulers and those of the configuration; the default.
    List,
    /// Run a scheduler over SCoPs, and say what is wrong with its answers.
    Test {
        name: String,
        /// JSCoP files [default: the built-in samples].
        files: Vec<PathBuf>,
    },
    /// Print what an external scheduler is sent for a SCoP.
    Input {
        name: String,
        /// A JSCoP file, or the name of a built-in sample.
        #[arg(default_value = SAMPLES[0].0)]
        scop: PathBuf,
    },
}

#[derive(Serialize)]
struct Trial {
    scop: String,
    #[serde(flatten)]
    outcome: Outcome,
}

pub fn run(args: &Args) -> Result<Status> {
    match &args.action {
        None | Some(Action::List) => list(args),
        Some(Action::Test { name, files }) => test(args, name, files),
        Some(Action::Input { name, scop }) => input(args, name, scop),
    }
}

fn list(args: &Args) -> Result<Status> {
    let reply = jscop_ops::schedulers(&jscop_ops::load_tools(args.config.as_deref())?);
    let width = reply.schedulers.iter().map(|scheduler| scheduler.name.len()).max().unwrap_or(0);
    let lines = reply.schedulers.iter().map(|scheduler| {
        format!("{:width$}  {}", scheduler.name, scheduler.description).trim_end().to_owned() + "\n"
    });
    documents::print(if args.json { to_json(&reply) } else { lines.collect() })?;
    Ok(Status::DONE)
}

/// A file, or else a sample as `export` would write it: with a tree beside its flat maps.
fn read(path: &Path) -> Result<Jscop> {
    match SAMPLES.iter().find(|(name, _)| path == Path::new(name) && !path.is_file()) {
        Some((_, text)) => sample(text),
        None => documents::read_jscop(path),
    }
}

fn sample(text: &str) -> Result<Jscop> {
    Ok(jscop_ops::rewrite(from_json(text.as_bytes())?, &Budgets::default())?)
}

fn input(args: &Args, name: &str, scop: &Path) -> Result<Status> {
    let tools = jscop_ops::load_tools(args.config.as_deref())?;
    let names = SchedulerNames::One(name.into());
    let [tool] = jscop_ops::tools_named(Some(&names), &tools)?[..] else {
        bail!("`{name}` is built in, and is sent nothing");
    };
    let (file, budgets) = (read(scop)?, Budgets::default());
    let question = Analysed::new(file, &budgets)
        .and_then(|original| jscop_ops::question(tool, &original, &budgets));
    documents::print(question.with_context(|| documents::name(scop))?)?;
    Ok(Status::DONE)
}

fn test(args: &Args, name: &str, files: &[PathBuf]) -> Result<Status> {
    let choice = Choice { scheduler: Some(name.into()), server: None, config: args.config.clone() };
    choice.verify()?;
    let scops: Vec<_> = match files {
        [] => SAMPLES.iter().map(|(name, text)| (name.to_string(), sample(text))).collect(),
        files => files.iter().map(|path| (documents::name(path), read(path))).collect(),
    };
    let mut trials = Vec::new();
    for (scop, file) in scops {
        let reply = choice.optimize(file?, &Options::default(), &Budgets::default());
        let outcome = reply.with_context(|| scop.clone())?.outcome;
        if !args.json {
            let milliseconds = outcome.milliseconds.schedule;
            let advice = advice(&outcome.verdict).map(|advice| format!("  hint: {advice}\n"));
            let (verdict, advice) = (describe(&outcome), advice.unwrap_or_default());
            documents::print(format!("{scop} ({milliseconds:.0} ms): {verdict}\n{advice}"))?;
        }
        trials.push(Trial { scop, outcome });
    }
    let statuses: Vec<_> =
        trials.iter().map(|trial| Status::from(&trial.outcome.verdict)).collect();
    let legal = statuses.iter().filter(|status| **status == Status::DONE).count();
    let mut summary = format!("{legal} of {} answers are legal\n", trials.len());
    if legal < trials.len() {
        summary += &format!("`polly-jscop schedulers input {name} SCOP` prints what was sent\n");
    }
    documents::print(if args.json { to_json(&trials) } else { summary })?;
    let worst = [Status::ILLEGAL, Status::UNKNOWN].into_iter().find(|bad| statuses.contains(bad));
    Ok(worst.unwrap_or(Status::DONE))
}

fn advice(verdict: &Verdict) -> Option<&'static str> {
    let Verdict::Illegal { counterexample } = verdict else { return None };
    Some(match counterexample.rule {
        Rule::Premises => "leave the context, the domains and the statements as they came",
        Rule::Coverage => "give every instance in the domain exactly one timestamp",
        Rule::Values => "each pair in `dependences` must stay in its order",
        Rule::Races => "instances that touch one cell need different timestamps",
        Rule::Faults => "an access may only reach cells that are certain to exist",
    })
}
