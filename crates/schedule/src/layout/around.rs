//! What stands around a group of statements while it is being arranged.

use std::collections::BTreeMap;

use jscop_expr::{Expr, Var};

use crate::cost::nest::Loop;
use crate::layout::panels::Resident;
use crate::nests::placing::moves_from;
use crate::profile::extents::Extent;

/// With so many, the last tile of a loop hardly counts.
const EXACT_TILES: f64 = 4.0;

/// An added loop, each iteration of which runs the original loops over one strip of the instances.
/// It is legal if no dependence leads to an earlier strip.
#[derive(Clone)]
pub(crate) struct Strip {
    /// How many of the original loops are outside it.
    pub outside: usize,
    pub width: u32,
    /// By member: where an instance lies across the strips.
    pub positions: BTreeMap<usize, Expr>,
    pub resident: Option<Resident>,
}

/// The loops that one step adds, outermost first.
#[derive(Clone)]
pub(crate) struct Strips {
    pub loops: Vec<Strip>,
    /// The share of a kernel's data that others in its strip have just brought into the cache.
    pub cached: f64,
    pub step: String,
    /// What they are for, in words.
    pub purpose: String,
}

#[derive(Clone, Default)]
pub(crate) struct Around {
    /// The tile of each shared loop, by depth; `None` while it is still to be chosen.
    pub tiles: Vec<Option<u32>>,
    pub strips: Vec<Strip>,
    pub cached: f64,
    /// Whether a loop further out is jammed already.
    pub is_jammed: bool,
}

impl Strip {
    pub fn time(&self, member: usize) -> Option<Expr> {
        Some(self.positions.get(&member)?.floor_div(self.width.into()))
    }

    /// The member's position, if that is the counter at `depth` plus what is fixed outside its kernel.
    pub fn sliding(&self, member: usize, depth: usize) -> Option<&Expr> {
        let position = self.positions.get(&member)?;
        (!moves_from(&(position - Expr::dim(depth)), (self.outside + 1).min(depth)))
            .then_some(position)
    }

    /// The member's loop that the strips cut short.
    fn loop_of(&self, member: usize) -> Option<usize> {
        let depth = |variable| if let Var::Dim(depth) = variable { Some(depth) } else { None };
        self.positions[&member].variables().into_iter().filter_map(depth).max()
    }
}

impl Around {
    pub fn depth(&self) -> usize {
        self.tiles.len()
    }

    #[must_use]
    pub fn with_tile(&self, tile: Option<u32>) -> Self {
        Self { tiles: [&self.tiles[..], &[tile]].concat(), ..self.clone() }
    }

    #[must_use]
    pub fn with_strips(&self, new: &Strips) -> Self {
        let strips = [&self.strips[..], &new.loops].concat();
        Self { strips, cached: self.cached.max(new.cached), ..self.clone() }
    }

    /// A strip is legal within one iteration of the loops around it, so none of those may be tiled.
    pub fn takes_strips(&self) -> bool {
        self.tiles.iter().all(|tile| *tile == Some(1))
    }

    /// The loops around a member's kernel. What they take is divided out of `extents`.
    pub fn loops(&self, member: usize, extents: &mut [Extent]) -> Vec<Loop> {
        let mut cuts = Vec::new();
        for depth in 0..=self.depth() {
            let strips = self.strips.iter().filter(|strip| strip.outside == depth);
            cuts.extend(
                strips.filter_map(|strip| Some((strip.loop_of(member)?, Some(strip.width)))),
            );
            cuts.extend(self.tiles.get(depth).map(|tile| (depth, *tile)));
        }
        let cut = |(dimension, size): (usize, Option<u32>)| {
            let whole = extents[dimension].trips;
            extents[dimension].trips = size.map_or(whole, |size| whole.min(size.into()));
            extents[dimension].is_exact |= extents[dimension].trips * EXACT_TILES <= whole;
            Loop { dimension, trips: whole / extents[dimension].trips }
        };
        cuts.into_iter().map(cut).collect()
    }
}
