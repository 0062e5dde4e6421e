//! Running scripts, and what helps to write them.
//!
//! Only the last order of a script has to be legal, so that one step can repair another.

pub(crate) mod random;

use jscop_model::Proposal;
use jscop_schedule::script::{self, Draft, Step};
use jscop_schema::{
    FailedStep, NodeKind, Options, PossibleStep, StepsReply, StepsRequest, Timings, TreeNode,
    TreeReply, TreeRequest,
};

use crate::error::verdict_of;
use crate::stopwatch::timed;
use crate::{Analysed, Budgets, CheckedFile, Error, Input, Originals, Proposed, recipe};

/// What came of a script that could be read.
#[allow(clippy::large_enum_variant, reason = "there is one for each script")]
pub enum Scripted {
    Legal(Proposed, CheckedFile),
    /// It is illegal or undecided, from this step on if one is to blame.
    Failed(Option<FailedStep>, Error),
}

/// Fails only on a mistake in the script. The options are for its `auto`.
pub fn run_script(
    original: &Analysed,
    text: &str,
    options: &Options,
    budgets: &Budgets,
    milliseconds: &mut Timings,
) -> Result<Scripted, Error> {
    let run = match timed(&mut milliseconds.schedule, || Run::new(original, text, options, budgets))
    {
        Err(error @ Error::Unknown(_)) => return Ok(Scripted::Failed(None, error)),
        run => run?,
    };
    let mut scripted = timed(&mut milliseconds.check, || run.verdict())?;
    if let Scripted::Legal(proposed, _) = &mut scripted {
        let steps = proposed.script.as_deref().unwrap_or_default();
        proposed.jscop.recipe = recipe::continued(&original.file, text, steps, options);
    }
    Ok(scripted)
}

pub fn tree(
    TreeRequest { jscop, script }: TreeRequest,
    originals: &mut Originals,
    budgets: &Budgets,
) -> Result<TreeReply, Error> {
    let proposal = proposal_of(&*originals.analyse(&jscop, budgets)?, &script, budgets)?;
    Ok(TreeReply { body: budgets.schedule.run(|| script::outline(&proposal))? })
}

/// Of all the loops in a tree.
pub fn loop_names(nodes: &[TreeNode]) -> Vec<&str> {
    let own =
        nodes.iter().filter(|node| node.kind == NodeKind::Loop).map(|node| node.name.as_str());
    own.chain(nodes.iter().flat_map(|node| loop_names(&node.body))).collect()
}

/// The steps that apply to a loop, legal or not.
pub fn steps(
    StepsRequest { jscop, script, loop_name }: StepsRequest,
    originals: &mut Originals,
    budgets: &Budgets,
) -> Result<StepsReply, Error> {
    let original = originals.analyse(&jscop, budgets)?;
    let run = Run::new(&original, &script, &Options::default(), budgets)?;
    let mut steps = Vec::new();
    for text in run.within_budget(|| script::suggest(&run.last().proposal()?, &loop_name))? {
        // A name that no script can spell gives no step.
        let parsed = script::parse(&text).unwrap_or_default();
        let [step] = parsed.as_slice() else { continue };
        let judged = run.within_budget(|| step.apply(run.last())).and_then(|next| run.judge(&next));
        if let Ok(verdict) = verdict_of(judged) {
            steps.push(PossibleStep { step: text.clone(), usage: step.usage().into(), verdict });
        }
    }
    Ok(StepsReply { steps })
}

/// The order after a script, legal or not.
pub(crate) fn proposal_of(
    original: &Analysed,
    text: &str,
    budgets: &Budgets,
) -> Result<Proposal, Error> {
    let run = Run::new(original, text, &Options::default(), budgets)?;
    run.within_budget(|| run.last().proposal())
}

struct Run<'a> {
    original: &'a Analysed,
    budgets: &'a Budgets,
    steps: Vec<Step<'a>>,
    /// The original, and then one for each step that was taken.
    drafts: Vec<Draft<'a>>,
}

impl<'a> Run<'a> {
    /// Stops before a step that needs a legal order and has none.
    fn new(
        original: &'a Analysed,
        text: &'a str,
        options: &Options,
        budgets: &'a Budgets,
    ) -> Result<Self, Error> {
        let steps = script::parse(text).map_err(Error::reading(Input::Request))?;
        let start = Draft::new(original.original.scop(), original.original.dependences(), options);
        let mut run = Self { original, budgets, steps, drafts: vec![start] };
        for step in &run.steps {
            if step.needs_legal_order(run.last()) && run.judge(run.last()).is_err() {
                break;
            }
            run.drafts.push(run.within_budget(|| step.apply(run.last()))?);
        }
        Ok(run)
    }

    fn last(&self) -> &Draft<'a> {
        &self.drafts[self.drafts.len() - 1]
    }

    fn within_budget<T>(
        &self,
        work: impl FnOnce() -> Result<T, jscop_model::Error>,
    ) -> Result<T, Error> {
        let work = || work().map_err(Error::reading(Input::Request));
        self.budgets.schedule.run(work).map_err(Error::during("scheduling"))
    }

    fn judge(&self, draft: &Draft) -> Result<(Proposed, CheckedFile), Error> {
        let (original, mut outcome) =
            (&self.original.original, self.within_budget(|| draft.outcome())?);
        if let Some(proposal) = outcome.proposal.as_ref().filter(|_| original.scop().is_stock()) {
            // Its file will hold no marks, but what they claim must be true all the same.
            let check = || Ok(original.check(proposal)?);
            self.budgets.check.run(check).map_err(Error::during("checking"))?;
            if !script::is_unmarked(&proposal.order) {
                outcome
                    .notes
                    .push("stock Polly's files hold no marks; only the order is kept".into());
            }
        }
        let proposed = self.within_budget(|| Ok(Proposed::written(&outcome, self.original)?))?;
        self.original.check(&proposed.jscop, self.budgets).map(|checked| (proposed, checked))
    }

    fn verdict(&self) -> Result<Scripted, Error> {
        let mut blamed = self.drafts.len() - 1;
        let mut error = match self.judge(self.last()) {
            Ok((proposed, checked)) if blamed == self.steps.len() => {
                return Ok(Scripted::Legal(proposed, checked));
            }
            Ok(_) => Error::Unknown("checking: the time ran out".into()),
            Err(error) => error,
        };
        // Back to the step that began this kind of failure.
        while blamed > 1 && !matches!(error, Error::Unknown(_)) {
            match self.judge(&self.drafts[blamed - 1]) {
                Err(earlier) if earlier.status() == error.status() => error = earlier,
                _ => break,
            }
            blamed -= 1;
        }
        let step = blamed.checked_sub(1).map(|position| &self.steps[position]);
        match (error, step) {
            // Marks that cannot nest are found when the file is read.
            (Error::Invalid(_, invalid), Some(step)) => {
                Err(Error::reading(Input::Request)(step.mistake(invalid.cause)))
            }
            (error @ Error::Invalid(..), None) => Err(error),
            (error, _) => {
                let named = |step: &Step| FailedStep { number: blamed, text: step.text().into() };
                Ok(Scripted::Failed(step.map(named), error))
            }
        }
    }
}
