//! Running parallel loops on a team of threads.

pub(crate) mod chunks;
pub(crate) mod fork;
pub(crate) mod operator;
pub(crate) mod plan;
pub(crate) mod team;
pub(crate) mod workload;
