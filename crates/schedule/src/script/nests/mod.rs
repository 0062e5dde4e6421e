//! Steps on plain nests, which the default scheduler's answers are made of. What each does is in
//! `orders` or `layout`; here its words are read.

pub(super) mod kernel;
pub(super) mod layout;
mod names;
pub(super) mod orders;
