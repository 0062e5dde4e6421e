//! A request that is known to be well formed, and the operation that answers it.

use jscop_external::Tools;
use jscop_ops::{Budgets, Error, Originals};
use jscop_schema::{
    BatchReply, BatchRequest, BatchResult, DependencesRequest, InstancesRequest, LoopsReply,
    OptimizeReply, OptimizeRequest, SchedulerNames, ScopRequest, StepsRequest, Timings,
    TreeRequest, ValidateReply, ValidateRequest, Verdict,
};
use serde::{Deserialize, Serialize};

use crate::answer::Answer;
use crate::problem::Refusal;
use crate::worker::to_line;

#[derive(Serialize, Deserialize)]
#[allow(clippy::large_enum_variant, reason = "there is one for each request")]
pub(crate) enum Job {
    Optimize(OptimizeRequest),
    Validate(ValidateRequest),
    ValidateBatch(BatchRequest),
    Dependences(DependencesRequest),
    Loops(ScopRequest),
    Tree(TreeRequest),
    Steps(StepsRequest),
    Instances(InstancesRequest),
}

impl Job {
    pub fn run(
        self,
        tools: &Tools,
        originals: &mut Originals,
        budgets: &Budgets,
    ) -> Result<Answer, Refusal> {
        let has_candidates = matches!(self, Self::Validate(_) | Self::ValidateBatch(_));
        let answer = match self {
            Self::Optimize(request) => {
                jscop_ops::optimize(request, tools, originals, budgets).map(optimized)
            }
            Self::Validate(request) => {
                jscop_ops::validate_one(request, originals, budgets).map(validated)
            }
            Self::ValidateBatch(request) => {
                jscop_ops::validate_batch(request, originals, budgets).map(validated_batch)
            }
            Self::Dependences(request) => jscop_ops::dependences(request, budgets).map(|reply| {
                Answer { is_final: reply.reason.is_none(), ..Answer::new(&reply, []) }
            }),
            Self::Loops(ScopRequest { jscop }) => {
                jscop_ops::show(jscop, budgets).map(|code| Answer::new(&LoopsReply { code }, []))
            }
            Self::Tree(request) => {
                jscop_ops::tree(request, originals, budgets).map(|reply| Answer::new(&reply, []))
            }
            Self::Steps(request) => jscop_ops::steps(request, originals, budgets).map(|reply| {
                Answer::new(&reply, reply.steps.iter().map(|step| (None, &step.verdict)))
            }),
            Self::Instances(request) => jscop_ops::instances(request, originals, budgets)
                .map(|reply| Answer::new(&reply, [])),
        };
        answer.map_err(|error| {
            Refusal::of(error, if has_candidates { "/original" } else { "/jscop" })
        })
    }

    pub fn into_ticket(self) -> serde_json::Result<Ticket> {
        let line = to_line(&self)?;
        let shape = match self {
            Self::Optimize(request) => {
                Shape::Schedule(jscop_ops::contestants(&request), request.scheduler)
            }
            Self::Validate(_) => Shape::Verdict,
            Self::ValidateBatch(request) => Shape::Verdicts(request.candidates.len()),
            _ => Shape::Report,
        };
        Ok(Ticket { line, shape })
    }
}

/// A job as it waits for a worker: as text, which can be fifty times smaller than parsed JSON.
pub(crate) struct Ticket {
    pub line: Vec<u8>,
    pub shape: Shape,
}

/// The kind of reply that a job is owed.
pub(crate) enum Shape {
    /// The name of each outcome, and the schedulers as the request names them.
    Schedule(Vec<String>, Option<SchedulerNames>),
    Verdict,
    Verdicts(usize),
    Report,
}

impl Ticket {
    /// The answer when the job has cost its worker's life.
    pub fn abandon(&self, reason: String) -> Result<Answer, Refusal> {
        let (verdict, milliseconds) =
            (Verdict::Unknown { reason: reason.clone() }, Timings::default());
        Ok(match &self.shape {
            Shape::Schedule(names, _) => optimized(jscop_ops::unscheduled(names, &verdict)),
            Shape::Verdict => validated(ValidateReply { verdict, milliseconds }),
            Shape::Verdicts(count) => {
                let results = vec![BatchResult::Judged(verdict); *count];
                validated_batch(BatchReply { results, milliseconds })
            }
            Shape::Report => return Err(Refusal::of(Error::Unknown(reason), "")),
        })
    }
}

fn optimized(reply: OptimizeReply) -> Answer {
    let outcomes = reply.outcomes.iter();
    Answer::new(&reply, outcomes.map(|outcome| (Some(&outcome.scheduler), &outcome.verdict)))
}

fn validated(reply: ValidateReply) -> Answer {
    Answer::new(&reply, [(None, &reply.verdict)])
}

fn validated_batch(reply: BatchReply) -> Answer {
    let verdicts = reply.results.iter().filter_map(|result| match result {
        BatchResult::Judged(verdict) => Some((None, verdict)),
        BatchResult::Unreadable { .. } => None,
    });
    Answer::new(&reply, verdicts)
}
