//! What a search has come to.

use std::fmt;
use std::path::PathBuf;

use serde::Serialize;

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Report {
    /// Of the original loops, the default schedules, and the best.
    pub original_seconds: f64,
    pub default_seconds: f64,
    pub seconds: f64,
    pub trials: usize,
    pub failed_trials: usize,
    pub earlier_trials: usize,
    pub winners: Vec<Winner>,
}

#[derive(Serialize)]
pub struct Winner {
    pub file: PathBuf,
    pub recipe: Option<String>,
}

impl fmt::Display for Report {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let Self { default_seconds, seconds, trials, .. } = self;
        if self.winners.is_empty() {
            return writeln!(
                formatter,
                "None of {trials} new schedules beat the default, which takes {seconds:.4} s."
            );
        }
        let gain = default_seconds / seconds;
        writeln!(
            formatter,
            "{seconds:.4} s after {trials} new schedules: {gain:.2}x as fast as the default."
        )?;
        for Winner { file, recipe } in &self.winners {
            let recipe = recipe.as_deref().unwrap_or("as it was found in the folder");
            writeln!(formatter, "  {}: {recipe}", file.display())?;
        }
        writeln!(formatter, "Give their folder to `polly-jscop cc --schedules`.")
    }
}
