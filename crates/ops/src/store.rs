//! A folder of saved schedules.

mod listing;

pub use listing::schedule_files;
