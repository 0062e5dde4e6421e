//! The cost model: cycles for one nest of loops around some statements.
//!
//! The innermost tile is bound by arithmetic, by loads and stores, or by the latency of its
//! accumulators. Each cache adds the traffic of the outermost loops whose data does not fit in it.
//! `polly-jscop calibrate` holds its forecasts against measurements.

pub(crate) mod accesses;
pub(crate) mod caches;
pub(crate) mod effort;
pub(crate) mod estimate;
pub(crate) mod nest;
pub(crate) mod original;
