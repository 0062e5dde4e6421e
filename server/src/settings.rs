//! The `[server]` table of the configuration.

use std::num::{NonZeroU16, NonZeroUsize};
use std::time::Duration;

use jscop_schema::BudgetOptions;
use serde::Deserialize;

#[derive(Debug, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub(crate) struct Settings {
    pub listen: String,
    /// Names besides `localhost` under which a server with no token may be addressed.
    pub hosts: Vec<String>,
    pub workers: NonZeroU16,
    /// Requests that wait for a tool have workers of their own, so that they hold up no others.
    pub tool_workers: NonZeroU16,
    /// How many requests may wait for each kind of worker.
    pub queue: u16,
    pub queue_seconds: Seconds,
    pub request_seconds: Seconds,
    pub drain_seconds: Seconds,
    pub worker_memory_mib: Mebibytes,
    pub body_mib: Mebibytes,
    pub cache_mib: Mebibytes,
    pub budgets: BudgetOptions,
}

impl Default for Settings {
    fn default() -> Self {
        let cores = std::thread::available_parallelism().unwrap_or(NonZeroUsize::MIN);
        let workers = NonZeroU16::try_from(cores).unwrap_or(NonZeroU16::MAX);
        Self {
            listen: "127.0.0.1:7878".into(),
            hosts: Vec::new(),
            workers,
            tool_workers: workers.saturating_add(2),
            queue: 128,
            queue_seconds: Seconds(Duration::from_secs(10)),
            request_seconds: Seconds(Duration::from_secs(60)),
            drain_seconds: Seconds(Duration::from_secs(75)),
            worker_memory_mib: Mebibytes(2048),
            body_mib: Mebibytes(8),
            cache_mib: Mebibytes(64),
            budgets: BudgetOptions::default(),
        }
    }
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(try_from = "f64")]
pub(crate) struct Seconds(pub Duration);

impl TryFrom<f64> for Seconds {
    type Error = String;

    fn try_from(seconds: f64) -> Result<Self, String> {
        jscop_external::time_limit(seconds).map(Self)
    }
}

#[derive(Clone, Copy, Debug, Deserialize)]
pub(crate) struct Mebibytes(pub u32);

impl Mebibytes {
    pub fn bytes(self) -> u64 {
        u64::from(self.0) << 20
    }
}
