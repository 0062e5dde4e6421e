//! The loops of a kernel.
//!
//! From the outside in, a kernel has: the loops that its vector operands move with; a tile of the
//! vector loop and one of the outermost inner loop, where those operands are packed; the *row* loops,
//! which reuse them; a tile of the jammed loop, where the other operands are packed; the jammed loop;
//! the vector loop; and the *inner* loops, which carry the dependences. Only parallel loops move,
//! and the others keep their order, so every such shape is legal.

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Shape {
    /// The depth and the number of lanes. With one lane, the loop is only moved inwards.
    pub vector: Option<(usize, u32)>,
    pub jam: Option<(usize, u32)>,
    pub leading: Vec<usize>,
    pub rows: Vec<usize>,
    pub inner: Vec<usize>,
    pub vector_tile: Option<u32>,
    pub inner_tile: Option<u32>,
    pub jam_tile: Option<u32>,
    /// How many iterations of the inner loop each jammed copy trails the one before.
    pub skew: u32,
    /// How many iterations of the innermost loop run as one piece of straight code, if several.
    pub unroll: Option<u32>,
    /// Positions in the group's patterns.
    pub packed: Vec<usize>,
}

impl Shape {
    pub fn is_unmarked(&self) -> bool {
        self.vector.is_none() && self.jam.is_none()
    }

    pub fn tile_of(&self, depth: usize) -> Option<u32> {
        let tiles = [
            (self.vector.map(|(d, _)| d), self.vector_tile),
            (self.inner.first().copied(), self.inner_tile),
            (self.jam.map(|(d, _)| d), self.jam_tile),
        ];
        tiles.into_iter().find(|(tiled, _)| *tiled == Some(depth))?.1
    }
}
