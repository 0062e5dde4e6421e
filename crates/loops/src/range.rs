//! Proves that the loops' arithmetic fits in 64 bits.

use std::collections::BTreeMap;

use jscop_expr::Var;

use crate::{Cell, Node, Place};

/// Leaves room for the rounding of these estimates, and for a counter's last step.
const LARGEST: f64 = (1u64 << 61) as f64;
/// No array in memory is longer, so the first limit costs nothing.
const LIMIT_BITS: [u32; 5] = [44, 36, 28, 20, 12];
const MOST_LANES: f64 = 256.0;

pub(crate) fn parameter_limit(body: &Node) -> Option<i128> {
    let fits = |limit: &i128| {
        Bounds { parameters: *limit as f64, counters: BTreeMap::new() }.largest(body) <= LARGEST
    };
    LIMIT_BITS.into_iter().map(|bits| 1 << bits).find(fits)
}

struct Bounds {
    parameters: f64,
    counters: BTreeMap<usize, f64>,
}

impl Bounds {
    fn of(&self, variable: &Var) -> f64 {
        match variable {
            Var::Dim(depth) => self.counters.get(depth).copied().unwrap_or(f64::INFINITY),
            Var::Lane => MOST_LANES,
            Var::Param(_) => self.parameters,
        }
    }

    fn largest(&mut self, node: &Node) -> f64 {
        let bound = |variable: &Var| self.of(variable);
        let cell = |cell: &Cell| {
            cell.subscripts
                .iter()
                .map(|value| value.magnitude(&bound))
                .fold(cell.guard.magnitude(&bound), f64::max)
        };
        let own = match node {
            Node::Block(_) => 0.0,
            Node::If { condition, .. } => condition.magnitude(&bound),
            Node::Hold { registers, .. } => {
                registers.iter().map(|register| cell(&register.cell)).fold(0.0, f64::max)
            }
            Node::Run(instance) => {
                let places = instance.places.iter().map(|place| match place {
                    Place::Memory(memory) => cell(memory),
                    Place::Register { guard, .. } => guard.magnitude(&bound),
                    Place::Somewhere(_) => 0.0,
                });
                let coordinates = instance.coordinates.iter().map(|value| value.magnitude(&bound));
                places.chain(coordinates).fold(instance.guard.magnitude(&bound), f64::max)
            }
            Node::For(inner) => {
                let counter = inner.first.magnitude(&bound).max(inner.limit.magnitude(&bound))
                    + inner.step as f64;
                self.counters.insert(inner.depth, counter);
                counter
            }
        };
        node.children().into_iter().map(|child| self.largest(child)).fold(own, f64::max)
    }
}
