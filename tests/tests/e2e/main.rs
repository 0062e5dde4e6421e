//! All end-to-end tests, in one binary so that `polly-jscop` is built once.

mod differential;
mod service;
