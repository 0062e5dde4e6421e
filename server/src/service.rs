//! From a request's body to its answer: the cache, or else a worker.

use std::sync::Arc;

use axum::body::Bytes;
use axum::http::StatusCode;
use jscop_external::Tools;
use quick_cache::Weighter;
use quick_cache::sync::Cache;
use tokio::sync::Semaphore;

use crate::VERSION;
use crate::children::Children;
use crate::job::{Shape, Ticket};
use crate::metrics::Metrics;
use crate::operation::Operation;
use crate::pool::{Nursery, Pool};
use crate::problem::Refusal;
use crate::settings::Settings;
use crate::worker::{Setup, to_line};

/// Larger bodies are read on a thread of their own, so that they hold up no other connection.
const SMALL_BODY: usize = 64 << 10;
/// How many of those are read at a time, as each can take many times its size.
const LARGE_BODIES: usize = 2;
/// What the cache spends on an entry besides the reply.
const ENTRY_BYTES: u64 = 256;

#[derive(Clone)]
struct BySize;

impl Weighter<blake3::Hash, Bytes> for BySize {
    fn weight(&self, _: &blake3::Hash, reply: &Bytes) -> u64 {
        ENTRY_BYTES + reply.len() as u64
    }
}

pub(crate) struct Service {
    pub settings: Settings,
    pub tools: Tools,
    nursery: Arc<Nursery>,
    plain_pool: Pool,
    tool_pool: Pool,
    readers: Arc<Semaphore>,
    results: Cache<blake3::Hash, Bytes, BySize>,
}

impl Service {
    pub fn new(settings: Settings, tools: Tools) -> anyhow::Result<Self> {
        let setup = Setup {
            tools,
            budgets: settings.budgets,
            memory_bytes: settings.worker_memory_mib.bytes(),
        };
        let nursery = Arc::new(Nursery {
            children: Children::adopt_orphans()?,
            setup: to_line(&setup)?,
            metrics: Metrics::new(),
        });
        let capacity = settings.cache_mib.bytes();
        Ok(Self {
            plain_pool: Pool::new(Arc::clone(&nursery), settings.workers, &settings),
            tool_pool: Pool::new(Arc::clone(&nursery), settings.tool_workers, &settings),
            readers: Arc::new(Semaphore::new(LARGE_BODIES)),
            results: Cache::with_weighter((capacity >> 12) as usize, capacity, BySize),
            tools: setup.tools,
            nursery,
            settings,
        })
    }

    pub fn nursery(&self) -> Arc<Nursery> {
        Arc::clone(&self.nursery)
    }

    pub fn metrics(&self) -> &Metrics {
        &self.nursery.metrics
    }

    pub fn current_metrics(&self) -> String {
        for (name, pool) in [("plain", &self.plain_pool), ("tool", &self.tool_pool)] {
            self.metrics().set_jobs(name, "running", pool.running());
            self.metrics().set_jobs(name, "waiting", pool.waiting());
        }
        self.metrics().set_cache_bytes(self.results.weight());
        self.metrics().text()
    }

    /// The reply, and `hit` or `miss`.
    pub async fn answer(
        &self,
        operation: &'static Operation,
        body: Bytes,
    ) -> Result<(Bytes, &'static str), Refusal> {
        let mut key = blake3::Hasher::new();
        for part in [VERSION.as_bytes(), operation.path.as_bytes(), b"\0", &body] {
            key.update(part);
        }
        let key = key.finalize();
        let known = self.results.get(&key);
        let lookup = if known.is_some() { "hit" } else { "miss" };
        self.metrics().lookup(lookup);
        match known {
            Some(reply) => Ok((reply, lookup)),
            None => Ok((self.work_out(self.read(operation, body).await?, key).await?, lookup)),
        }
    }

    async fn work_out(&self, job: Ticket, key: blake3::Hash) -> Result<Bytes, Refusal> {
        let tools = match &job.shape {
            Shape::Schedule(_, names) => jscop_ops::tools_named(names.as_ref(), &self.tools)
                .map_err(|error| Refusal::of(error, ""))?,
            _ => Vec::new(),
        };
        let pool = if tools.is_empty() { &self.plain_pool } else { &self.tool_pool };
        let answer = pool.run(&job).await?;
        answer.verdicts.iter().for_each(|judgement| self.metrics().verdict(judgement));
        let reply = Bytes::copy_from_slice(answer.body.get().as_bytes());
        if answer.is_final && tools.iter().all(|tool| tool.cache) {
            self.results.insert(key, reply.clone());
        }
        Ok(reply)
    }

    async fn read(&self, operation: &'static Operation, body: Bytes) -> Result<Ticket, Refusal> {
        if body.len() <= SMALL_BODY {
            return operation.read(&body);
        }
        let turn = Arc::clone(&self.readers).acquire_owned().await;
        let read = tokio::task::spawn_blocking(move || (operation.read(&body), turn).0).await;
        read.map_err(|error| Refusal::new(StatusCode::INTERNAL_SERVER_ERROR, error))?
    }
}
