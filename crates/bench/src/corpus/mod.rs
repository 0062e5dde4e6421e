//! A seeded corpus of loop nests with run-time sizes, and their timing at many shapes.

mod nests;
mod shapes;
mod templates;
mod timing;

pub use nests::{Nest, nests};
pub use shapes::Shape;
pub use timing::{Timing, build_driver, source, time};
