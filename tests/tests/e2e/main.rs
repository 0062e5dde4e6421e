//! All end-to-end tests, in one binary so that `polly-jscop` is built once.

mod dependences;
mod differential;
mod service;
mod files;
mod lint;
mod stock_polly;
mod verdicts;
