//! The result of a job, as it travels from a worker to the client and the cache.

use jscop_schema::Verdict;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

#[derive(Serialize, Deserialize)]
pub(crate) struct Answer {
    pub body: Box<RawValue>,
    pub verdicts: Vec<Judgement>,
    /// False if a limit was reached: that may be the clock's doing, so the next attempt can differ.
    pub is_final: bool,
}

/// What the logs and the metrics may know of a verdict.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Judgement {
    /// `None` for a candidate that the client brought.
    pub scheduler: Option<String>,
    pub verdict: String,
}

const UNKNOWN: &str = "unknown";

impl Answer {
    pub fn new<'a>(
        reply: &impl Serialize,
        verdicts: impl IntoIterator<Item = (Option<&'a String>, &'a Verdict)>,
    ) -> Self {
        let judgement = |(scheduler, verdict): (Option<&String>, _)| {
            let word = match verdict {
                &Verdict::Legal => "legal",
                Verdict::Illegal { .. } => "illegal",
                Verdict::Unknown { .. } => UNKNOWN,
            };
            Judgement { scheduler: scheduler.cloned(), verdict: word.into() }
        };
        let verdicts: Vec<_> = verdicts.into_iter().map(judgement).collect();
        Self {
            body: serde_json::value::to_raw_value(reply).expect("wire types have string keys"),
            is_final: verdicts.iter().all(|judgement| judgement.verdict != UNKNOWN),
            verdicts,
        }
    }
}
