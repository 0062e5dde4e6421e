//! `--verify`: the program runs both versions of a nest on its data, and compares them.
//!
//! 1. The new function is called with the log closed. It only makes its checks.
//! 2. If they pass, the log is opened and the original loops run, noting each store.
//! 3. Where they end, the log puts the old contents back, and the new function is called again.
//! 4. That runs its loops, and aborts if they leave other bits or store to other cells.
//!
//! The checks come first because only they ensure that the original takes the modelled paths,
//! whose stores are the ones that the log hears of.

pub(crate) mod comparable;
pub(crate) mod difference;
pub(crate) mod original;
