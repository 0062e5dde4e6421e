//! What a random function has in scope, and the subscripts and conditions that can be made of it.
//!
//! Nothing has undefined behaviour: subscripts are never negative and stay within the driver's
//! slots, integers that could overflow are unsigned, and no float becomes an integer.

use super::array::{Array, is_float};
use super::dice::Dice;
use super::features::Feature;

#[derive(Clone)]
pub struct Counter {
    pub name: String,
    /// The counter is at least `margin`, and below `extent - margin`.
    pub extent: String,
    pub margin: usize,
}

pub struct Scope {
    pub dice: Dice,
    pub features: Vec<Feature>,
    pub sizes: Vec<String>,
    /// Those that are constants, at least once the function is inlined.
    pub constant_sizes: Vec<String>,
    pub counters: Vec<Counter>,
    pub arrays: Vec<Array>,
    /// `b` and `d`, which are tables of rows in a program with that feature.
    pub tables: [Array; 2],
    /// Each with its type.
    pub scalars: Vec<(String, &'static str)>,
    /// One choice in this many is an unusual one.
    pub oddity: usize,
    /// Whether there has been no branch so far.
    pub is_straight: bool,
}

impl Scope {
    pub fn is_odd(&mut self) -> bool {
        self.dice.one_in(self.oddity)
    }

    pub fn has(&self, feature: Feature) -> bool {
        self.features.contains(&feature)
    }

    /// True once in `rarity` times, in a program that has the feature.
    pub fn wants(&mut self, feature: Feature, rarity: usize) -> bool {
        self.has(feature) && self.dice.one_in(rarity)
    }

    /// A counter, or outside all loops a size.
    pub fn counter(&mut self) -> String {
        if self.counters.is_empty() {
            return self.dice.pick(&self.sizes);
        }
        self.dice.pick(&self.counters).name
    }

    /// One row is chosen before the loops, and the inner loops choose its cells by data.
    fn scattered_subscript(&mut self, dimension: usize) -> String {
        match (dimension, &self.counters[..]) {
            (0, _) => "one".into(),
            (_, [.., outer, inner]) => format!("order[{} + {}] & 31", outer.name, inner.name),
            _ => self.dice.below(3).to_string(),
        }
    }

    fn subscript(&mut self, array: &Array, dimension: usize, used: &mut Vec<String>) -> String {
        if array.is_scattered {
            return self.scattered_subscript(dimension);
        }
        let extent = &array.extents[dimension];
        let is_free = array.is_flat() && array.extents.len() < 3;
        if is_free && self.is_odd() && (array.extents.len() == 1 || self.dice.one_in(3)) {
            let (i, j) = (self.counter(), self.counter());
            return self.dice.pick(&[
                format!("{i} + {j}"),
                format!("2 * {i} + 1"),
                format!("{i} + 40 - {j}"),
                format!("({i} + {j}) / 2"),
                format!("{i} + 1"),
                format!("(unsigned char)({i} + 240) % 64"),
                format!("({i} << 1) + ({j} >> 1)"),
                format!("order[{i}]"),
                format!("order[{i}] & 15"),
                format!("__builtin_abs((int){i} - (int){j})"),
                format!("({i} ^ 1) + ({j} | 2)"),
                format!("order[{i} + {j}] + {j}"),
            ]);
        }
        let mut fitting = self.counters.clone();
        fitting.retain(|counter| counter.extent == *extent);
        if fitting.iter().any(|counter| !used.contains(&counter.name)) && !self.is_odd() {
            fitting.retain(|counter| !used.contains(&counter.name));
        }
        if fitting.is_empty() {
            return "0".into();
        }
        let Counter { name: i, margin, .. } = self.dice.pick(&fitting);
        used.push(i.clone());
        if self.is_odd() {
            return self.dice.pick(&[
                format!("{extent} - 1 - {i}"),
                format!("{extent} - 1 - {i}"),
                format!("{i} / 2"),
                format!("{i} % 3"),
                format!("{i} & ~1"),
                format!("{i} > 0 ? {i} - 1 : 0"),
                format!("MIN({i} + 1, {extent} - 1)"),
                format!("{extent} - 1"),
                format!("order[{i}] % {extent}"),
                format!("({i} + 1) % {extent}"),
            ]);
        }
        match self.dice.below(4) {
            0 if margin > 0 => format!("{i} - {}", 1 + self.dice.below(margin)),
            1 if margin + array.padding > 0 => format!("{i} + 1"),
            _ => i,
        }
    }

    pub fn subscripts(&mut self, array: &Array) -> Vec<String> {
        let mut used = Vec::new();
        (0..array.extents.len())
            .map(|position| self.subscript(array, position, &mut used))
            .collect()
    }

    pub fn cell(&mut self, array: &Array) -> String {
        let cell = array.at(&self.subscripts(array));
        let is_wide = ["unsigned", "uint64_t"].contains(&array.element);
        if is_wide && self.is_odd() && self.dice.one_in(2) {
            let (ty, position) = (self.dice.pick(&["half", "unsigned char"]), self.dice.below(4));
            return format!("PIECE({ty}, {cell}, {position})");
        }
        if array.is_flat() && array.field.is_empty() && self.is_odd() && self.dice.one_in(6) {
            let (name, ty) = (&array.name, array.element);
            return format!("(*({ty} *)((uintptr_t){name} + sizeof({ty}) * (&{cell} - {name})))");
        }
        cell
    }

    /// True of about half of the data.
    pub fn data_condition(&mut self) -> String {
        self.is_straight = false;
        let array = self.dice.pick(&self.arrays);
        let (cell, i) = (self.cell(&array), self.counter());
        match (self.dice.below(5), is_float(array.element)) {
            (0, _) => format!("order[{i}] < 16"),
            (1, _) => format!("{cell} < {}", self.cell(&array)),
            (2, _) if self.dice.one_in(2) => {
                format!("{} && {}", self.affine_condition(), self.data_condition())
            }
            (_, true) => format!("{cell} > 0"),
            (_, false) => format!("{cell} & 4"),
        }
    }

    pub fn condition(&mut self) -> String {
        if self.dice.one_in(2) { self.affine_condition() } else { self.data_condition() }
    }

    pub fn affine_condition(&mut self) -> String {
        self.is_straight = false;
        let (i, j, size) = (self.counter(), self.counter(), self.dice.pick(&self.sizes));
        let (relation, small) =
            (self.dice.pick(&["<", "<=", ">", ">=", "==", "!="]), self.dice.below(6));
        match self.dice.below(9) {
            0 | 1 => format!("{i} {relation} {j}"),
            2 => format!("{i} {relation} {small}"),
            3 => format!("{i} + {j} {relation} {size}"),
            4 => format!("({i} + {j}) % {} == 0", 2 + small % 3),
            5 => format!("{i} - {small} {relation} {j}"),
            6 => format!("{size} {relation} {}", small * 3),
            7 => format!("(unsigned)({i} - {j}) < {small}u"),
            _ => format!("({i} > 1 {} {j} < {size} - 1)", self.dice.pick(&["&&", "||"])),
        }
    }
}
