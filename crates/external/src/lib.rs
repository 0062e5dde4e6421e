//! Calls programs that we do not trust: third-party schedulers, and remote services.

mod command;
mod config;
mod http;
mod openscop;
mod tool;

pub use config::{CONFIG_VARIABLE, Config, TOKEN_VARIABLE, config_file, time_limit};
pub use http::{Endpoint, HttpError, Response};
pub use openscop::{read_openscop, write_openscop};
pub use tool::{Answer, Format, Tool, Tools, Transport, tail};
