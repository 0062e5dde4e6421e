//! All end-to-end tests, in one binary so that `polly-jscop` is built once.

mod answers;
mod caches;
mod choosing;
mod compiling;
mod dependences;
mod differential;
mod faults;
mod files;
mod languages;
mod layers;
mod layout;
mod lint;
mod profiles;
mod random;
mod scripts;
mod service;
mod skips;
mod stock_polly;
mod stored;
mod targets;
mod threads;
mod toolchain;
mod tune;
mod tuning;
mod verdicts;
mod verify;
