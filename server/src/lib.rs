//! The optimizer as an HTTP service.
//!
//! This process reads and checks JSON, and never calls isl. That is left to worker processes,
//! which can be killed.

mod answer;
mod children;
mod guard;
mod job;
mod listen;
mod metrics;
mod numbers;
mod observe;
mod openapi;
mod operation;
mod page;
mod pool;
mod problem;
mod routes;
mod service;
mod settings;
mod worker;

pub use listen::serve;
pub use openapi::openapi;
pub use page::SAMPLES;
pub use worker::{WORKER_SUBCOMMAND, work};

const VERSION: &str = env!("CARGO_PKG_VERSION");
