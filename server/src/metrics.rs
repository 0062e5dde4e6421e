//! Prometheus metrics. No label takes its value from a client, so their number is bounded.

use std::time::Duration;

use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::{Metric, Registry};

use crate::answer::Judgement;

pub(crate) const MEDIA_TYPE: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

type Labels = Vec<(&'static str, String)>;

pub(crate) struct Metrics {
    registry: Registry,
    requests: Family<Labels, Counter>,
    durations: Family<Labels, Histogram>,
    verdicts: Family<Labels, Counter>,
    lookups: Family<Labels, Counter>,
    losses: Family<Labels, Counter>,
    jobs: Family<Labels, Gauge>,
    cache_bytes: Gauge,
}

fn labels<const N: usize>(pairs: [(&'static str, &str); N]) -> Labels {
    pairs.map(|(name, value)| (name, value.to_owned())).into()
}

fn add<M: Metric + Clone + Default>(registry: &mut Registry, name: &str, help: &str) -> M {
    let metric = M::default();
    registry.register(name, help, metric.clone());
    metric
}

impl Metrics {
    pub fn new() -> Self {
        let mut registry = Registry::with_prefix("jscop");
        let durations = Family::<Labels, Histogram>::new_with_constructor(|| {
            Histogram::new(exponential_buckets(0.00025, 4.0, 10))
        });
        registry.register("request_seconds", "Time to answer, by route", durations.clone());
        Self {
            durations,
            requests: add(&mut registry, "requests", "Requests, by route and status"),
            verdicts: add(&mut registry, "verdicts", "Verdicts worked out, by scheduler"),
            lookups: add(&mut registry, "cache_lookups", "Hits and misses of the result cache"),
            losses: add(&mut registry, "workers_lost", "Workers that had to go, by cause"),
            jobs: add(&mut registry, "jobs", "Requests running and waiting, by pool"),
            cache_bytes: add(&mut registry, "cache_bytes", "Size of the result cache"),
            registry,
        }
    }

    pub fn request(&self, route: &str, status: &str, duration: Duration) {
        self.requests.get_or_create(&labels([("route", route), ("status", status)])).inc();
        self.durations.get_or_create(&labels([("route", route)])).observe(duration.as_secs_f64());
    }

    pub fn verdict(&self, Judgement { scheduler, verdict }: &Judgement) {
        let scheduler = scheduler.as_deref().unwrap_or_default();
        self.verdicts
            .get_or_create(&labels([("scheduler", scheduler), ("verdict", verdict)]))
            .inc();
    }

    pub fn lookup(&self, result: &str) {
        self.lookups.get_or_create(&labels([("result", result)])).inc();
    }

    pub fn worker_lost(&self, cause: &str) {
        self.losses.get_or_create(&labels([("cause", cause)])).inc();
    }

    pub fn set_jobs(&self, pool: &str, state: &str, count: usize) {
        self.jobs.get_or_create(&labels([("pool", pool), ("state", state)])).set(count as i64);
    }

    pub fn set_cache_bytes(&self, bytes: u64) {
        self.cache_bytes.set(bytes as i64);
    }

    pub fn text(&self) -> String {
        let mut text = String::new();
        prometheus_client::encoding::text::encode(&mut text, &self.registry)
            .expect("a string takes any text");
        text
    }
}
