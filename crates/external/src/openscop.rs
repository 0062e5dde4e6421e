//! OpenScop, as Pluto and other tools on the `osl` library read and write it.
//!
//! Tools read less than the format allows, so what is sent has convex domains and plain affine
//! functions, and over-approximates whatever else there is. That only adds dependences. Of the
//! answer, only the order is taken.

mod answer;
mod dependences;
mod parse;
mod parts;
mod question;
mod relation;

pub use answer::read_openscop;
pub use question::write_openscop;
