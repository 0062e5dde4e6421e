//! Links isl, which the build script compiles. `jscop-isl` declares the functions that it calls.

/// What isl allocates with.
pub use libmimalloc_sys as allocator;

/// The release of isl that is linked.
pub const VERSION: &str = env!("ISL_VERSION");
