use std::num::NonZeroU16;
use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use jscop_ops::Choice;
use jscop_schema::{
    BudgetOptions, Fusion, IslOptions, OptimizeReply, Options, Outcome, Verdict, to_json,
};

use crate::documents;
use crate::status::Status;

/// Reschedule a SCoP, and check the result.
#[derive(clap::Args)]
pub struct Args {
    input: PathBuf,
    /// Where the rescheduled SCoP goes.
    #[arg(short, long, default_value = "-")]
    output: PathBuf,
    #[command(flatten)]
    choice: Choice,
    /// Apply these steps in place of a scheduler, as in `interchange S1.1 S1.2; tile S1.0 32 32`.
    #[arg(long, value_name = "TEXT", conflicts_with = "scheduler")]
    script: Option<String>,
    /// Drop every threshold of profit and size, and no safety check.
    #[arg(long)]
    force: bool,
    /// Mark loops to run on threads.
    #[arg(long)]
    parallel: bool,
    /// Print the steps that make the schedule. The SCoP is then written only to a file that `-o` names.
    #[arg(long, conflicts_with = "json")]
    print_script: bool,
    /// Tell of each candidate that the default scheduler weighs, with its cost.
    #[arg(long)]
    candidates: bool,
    /// Report as JSON.
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    budgets: BudgetOptions,
    #[command(flatten)]
    isl: IslArgs,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Options of `--scheduler isl`")]
struct IslArgs {
    /// Fuse loops wherever possible, unless a band gets shallower, or never [default: bands].
    #[arg(long, requires = "scheduler", value_parser = fusion_parser())]
    fusion: Option<Fusion>,
    /// Use Feautrier's algorithm, not the Pluto-like one.
    #[arg(long, requires = "scheduler")]
    feautrier: bool,
    /// Start every band with a parallel loop, by a wavefront if need be.
    #[arg(long, requires = "scheduler")]
    outer_parallel: bool,
    /// The largest coefficient of an iterator in the schedule.
    #[arg(long, requires = "scheduler", value_name = "N")]
    max_coefficient: Option<u16>,
    /// The largest constant term in the schedule.
    #[arg(long, requires = "scheduler", value_name = "N")]
    max_constant: Option<u16>,
    /// Tile each permutable band, outermost loop first; the last size repeats.
    #[arg(long, requires = "scheduler", value_name = "N,...", value_delimiter = ',')]
    tile_sizes: Vec<NonZeroU16>,
}

fn fusion_parser() -> impl TypedValueParser<Value = Fusion> {
    PossibleValuesParser::new(["max", "bands", "min"])
        .try_map(|word| serde_json::from_value(word.into()))
}

impl From<IslArgs> for IslOptions {
    fn from(args: IslArgs) -> Self {
        Self {
            fusion: args.fusion.unwrap_or_default(),
            feautrier: args.feautrier,
            outer_parallel: args.outer_parallel,
            max_coefficient: args.max_coefficient,
            max_constant: args.max_constant,
            tile_sizes: args.tile_sizes,
        }
    }
}

pub fn run(args: Args) -> Result<Status> {
    args.choice.verify()?;
    let jscop = documents::read_jscop(&args.input)?;
    let options = Options {
        force: args.force,
        parallel: args.parallel,
        candidates: args.candidates,
        isl: args.isl.into(),
        budgets: args.budgets,
    };
    let name = documents::name(&args.input);
    let reply = args.choice.optimize_by(jscop, args.script, &options, &args.budgets.into());
    let mut reply = reply.context(name.clone())?;
    // With both on standard output, the report carries the SCoP, so that there is one document.
    if !((args.json || args.print_script) && documents::is_stream(&args.output))
        && let Some(jscop) = reply.jscop.take()
    {
        documents::write(&args.output, to_json(&jscop).as_bytes())?;
    }
    if args.json {
        documents::print(to_json(&reply))?;
    } else {
        report(&name, &reply);
    }
    if args.print_script && reply.outcome.verdict == Verdict::Legal {
        let Outcome { scheduler, script, .. } = &reply.outcome;
        let script =
            script.as_ref().with_context(|| format!("`{scheduler}` answers with no script"))?;
        documents::print(script.lines().map(|step| step.to_owned() + "\n").collect::<String>())?;
    }
    Ok(Status::from(&reply.outcome.verdict))
}

fn report(name: &str, OptimizeReply { outcome: chosen, outcomes, .. }: &OptimizeReply) {
    let others = outcomes.iter().filter(|other| other.scheduler != chosen.scheduler);
    for outcome in others.chain([chosen]) {
        let prefix = format!("{name}: {}", outcome.scheduler);
        outcome.notes.iter().for_each(|note| eprintln!("{prefix}: {note}"));
        eprintln!("{prefix}: {}", describe(outcome));
    }
    if outcomes.len() > 1 && Status::from(&chosen.verdict) == Status::DONE {
        eprintln!("{name}: took the answer of {}", chosen.scheduler);
    }
}

/// The verdict, with the cost or with what the tool had to say.
pub fn describe(outcome: &Outcome) -> String {
    let step = outcome.step.as_ref().map(|step| format!("{step}: ")).unwrap_or_default();
    let mut text = format!("{step}{}", outcome.verdict);
    if let Some(cost) = outcome.cost {
        text += &format!(", estimated at {cost:.3e} cycles");
    }
    if let Some(stderr) = &outcome.stderr {
        text += &format!("\n  its standard error ends:\n    {}", stderr.replace('\n', "\n    "));
    }
    text
}
