//! Links isl, which the build script compiles. `jscop-isl` declares the functions that it calls.

/// The release of isl that is linked.
pub const VERSION: &str = env!("ISL_VERSION");
