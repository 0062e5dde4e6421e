//! The polyhedral model: a [`Scop`] as exported, a [`Proposal`] for it, and what each computes.

mod dependences;
mod direct;
mod distance;
mod effort;
mod execution;
mod flat;
mod flow;
mod isl_tree;
mod limits;
mod machine;
mod mark;
mod naming;
mod path;
mod read;
mod read_order;
mod rebase;
mod scop;
mod sense;
mod split;
mod tree;
mod tree_text;
mod write;

pub use dependences::{Dependence, dependences, dependences_between};
pub use direct::direct_dependences;
pub use distance::{LoopId, Reach};
pub use effort::Effort;
pub use execution::{AccessId, Coverage, Execution};
pub use flow::Sources;
pub use machine::Machine;
pub use mark::Mark;
pub use naming::unused_name;
pub use path::{Carrier, Level, Path, Step};
pub use rebase::rebased;
pub use scop::{Access, Array, Proposal, Scop, Statement};
pub use split::{Part, Split};
pub use tree::{Leaf, Point, Tree};
pub use write::{is_edited, write_order};

use jscop_schema::Invalid;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Invalid(#[from] Invalid),
    #[error(transparent)]
    Isl(#[from] jscop_isl::Error),
}
