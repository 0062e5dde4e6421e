//! A folder of saved schedules.

mod carrying;
mod finding;
mod listing;
mod naming;

pub use carrying::carried_over;
pub use finding::Store;
pub use listing::schedule_files;
pub use naming::Source;
