//! Each operation, once, for the CLI, the server and the plugin.

mod adopt;
mod budgets;
mod choice;
mod contest;
mod dependences;
mod error;
mod exchange;
mod files;
mod input;
mod lint;
mod optimize;
mod originals;
mod parallelism;
mod plugin;
mod remote;
mod schedulers;
mod search;
mod show;
mod stack;
mod stopwatch;
mod validate;

pub use budgets::Budgets;
pub use choice::{Choice, propose};
pub use dependences::dependences;
pub use error::{Error, Input};
pub use exchange::question;
pub use files::write_atomically;
pub use input::{read_jscop, read_jscop_file};
pub use lint::lint;
pub use optimize::{optimize, unscheduled};
pub use originals::Originals;
pub use plugin::{Event, PLUGIN_OPTIONS, Place, PluginOptions};
pub use schedulers::{
    Proposed, load_config, load_tools, rewrite, scheduler_names, schedulers, tools_named,
};
pub use search::{validate_batch, validate_one};
pub use show::{loops, show};
pub use stack::{STACK_BYTES, on_large_stack};
pub use validate::{Analysed, validate};
