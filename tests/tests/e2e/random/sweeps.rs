//! Random stencils through time, dynamic programs and factorizations, at sizes that cross tiles.

use super::array::{Array, Layout, is_float};
use super::dice::Dice;
use super::frame::{ARRAYS, Caller, Frame, Passing, Size};
use super::program::Program;

const COUNTERS: [&str; 3] = ["i", "j", "k"];

struct Grid {
    dice: Dice,
    arrays: Vec<Array>,
    radius: usize,
}

pub fn generate(name: String, mut dice: Dice) -> Program {
    let is_cubic = dice.one_in(4);
    let (extents, largest_sizes): (&[_], _) = match dice.below(8) {
        _ if is_cubic => (&["n", "n"], if dice.one_in(3) { [110, 110, 2] } else { [50, 50, 2] }),
        0..3 => (&["n"], [3000, 2, 80]),
        3..7 => (&["n", "m"], [90, 70, 40]),
        _ => (&["n", "m", "m"], [20, 19, 12]),
    };
    let layout = match dice.below(6) {
        0 if extents.len() == 2 => Layout::RowPointers,
        1 | 2 => Layout::Rows,
        _ => Layout::Flat,
    };
    let element = dice.pick(&["double", "double", "float", "unsigned"]);
    let array = |name: &str| Array {
        name: name.into(),
        element,
        extents: extents.iter().map(|extent| (*extent).into()).collect(),
        layout,
        ..Array::default()
    };
    let (arrays, radius) = (ARRAYS.map(array).to_vec(), dice.pick(&[1, 1, 1, 2]));
    let (size_type, is_restrict) = (dice.pick(&["int", "int", "long"]), dice.one_in(3));
    let caller = Caller::choose(&mut dice);
    let sizes = largest_sizes
        .map(|largest| Size { largest, is_constant: dice.one_in(3) && caller != Caller::Apart });
    let frame = Frame { name, passing: Passing::Parameters, caller, size_type, sizes, is_restrict };
    let mut grid = Grid { dice, arrays, radius };
    let body = if is_cubic { grid.cubic() } else { grid.stencil() };
    Program { frame, arrays: grid.arrays, is_straight: true, helpers: String::new(), body }
}

impl Grid {
    fn at(&self, array: usize, subscripts: &[&str]) -> String {
        self.arrays[array].at(&subscripts.iter().map(|text| (*text).into()).collect::<Vec<_>>())
    }

    /// Floats stay finite, or a wrong order could hide among infinities.
    fn combine(&mut self, values: &[String]) -> String {
        let element = self.arrays[0].element;
        let sum = values.join(self.dice.pick(&[" + ", " + ", " - "]));
        match (self.dice.below(5), values) {
            (0, [first, rest @ ..]) if !rest.is_empty() => {
                format!("MIN({first}, {}) + 1", self.combine(rest))
            }
            _ if is_float(element) => format!("({sum}) * ({element})(1.0 / {})", values.len()),
            _ => format!("({sum}) * 3 + 1"),
        }
    }

    /// A cell of the array within the radius of the loops' own.
    fn neighbour(&mut self, array: &Array) -> String {
        let (rank, radius) = (array.extents.len(), self.radius);
        let moved = self.dice.below(rank);
        let subscript = |dimension: usize| {
            let is_moved = dimension == moved || self.dice.one_in(4);
            let offset = if is_moved { self.dice.below(2 * radius + 1) } else { radius };
            format!("{} + {}", COUNTERS[dimension], offset as isize - radius as isize)
        };
        array.at(&(0..rank).map(subscript).collect::<Vec<_>>())
    }

    fn sweep(&mut self, target: &Array, sources: &[&Array], terms: usize) -> String {
        let (radius, rank) = (self.radius, target.extents.len());
        let mut text = String::new();
        for (i, extent) in COUNTERS.iter().zip(&target.extents) {
            text += &if self.dice.one_in(10) {
                format!("for (int {i} = {extent} - 1 - {radius}; {i} >= {radius}; {i}--)\n")
            } else {
                format!("for (int {i} = {radius}; {i} < {extent} - {radius}; {i}++)\n")
            };
        }
        let own: Vec<_> = COUNTERS[..rank].iter().map(|i| (*i).to_owned()).collect();
        let neighbour = |_| {
            let source = self.dice.pick(sources);
            self.neighbour(source)
        };
        let values: Vec<_> = (0..terms).map(neighbour).collect();
        let value = if terms == 0 { sources[0].at(&own) } else { self.combine(&values) };
        format!("{text}{} = {value};\n", target.at(&own))
    }

    fn stencil(&mut self) -> String {
        let [a, b, c] = [0, 1, 2].map(|position| self.arrays[position].clone());
        let terms = 2 + self.dice.below(3);
        let mut step = match self.dice.below(8) {
            0 => self.sweep(&b, &[&a], terms) + &self.sweep(&a, &[&b], terms),
            1 => self.sweep(&b, &[&a, &a, &c], terms) + &self.sweep(&a, &[&b], 0),
            2 => self.sweep(&b, &[&a], terms) + &a.swap_with(&b),
            3 if a.is_flat() => {
                let (cells, count) = (a.extents.join(" * "), self.dice.pick(&[2, 2, 3]));
                let count = if a.extents.len() == 1 { count } else { 2 };
                let by_remainder = [format!("t % {count}"), format!("(t + 1) % {count}")];
                let buffers = self.dice.pick(&[by_remainder, ["now".into(), "(now ^ 1)".into()]]);
                let [old, new] = buffers
                    .map(|buffer| Array { name: format!("(a + {buffer} * {cells})"), ..a.clone() });
                self.sweep(&new, &[&old], terms)
            }
            4 => self.sweep(&a, &[&a, &b], 2) + &self.sweep(&b, &[&b, &a, &c], 2),
            5 => return self.sweep(&a, &[&a, &a, &a, &b], terms),
            _ => self.sweep(&a, &[&a], terms),
        };
        if self.dice.one_in(6) {
            let corner = vec!["0"; a.extents.len()];
            step += &format!("{} += t;\n", self.at(0, &corner));
        }
        format!("for (int t = 0, now = 0; t < p; t++, now ^= 1) {{\n{step}}}\n")
    }

    /// Three loops over one square table.
    fn cubic(&mut self) -> String {
        let [own, left, below, right] =
            [["i", "j"], ["i", "k"], ["k", "j"], ["j", "k"]].map(|cell| self.at(0, &cell));
        let (other, next) = (self.at(1, &["i", "k"]), self.at(0, &["k + 1", "j"]));
        let (up, down) =
            (|i| format!("for (int {i} = 0; {i} < n; {i}++)"), "for (int i = n - 1; i >= 0; i--)");
        let (i, j, k) = (up("i"), up("j"), up("k"));
        let either = self.dice.pick(&[["k", "j"], ["j", "k"]]);
        let (loops, operands) = match self.dice.below(7) {
            0 => (format!("{k} {i} {j}"), [left, below]),
            1 => (
                format!("{down} for (int j = i + 1; j < n; j++) for (int k = i; k < j; k++)"),
                [left, next],
            ),
            2 => (
                format!("{k} for (int i = k + 1; i < n; i++) for (int j = k + 1; j < n; j++)"),
                [left, below],
            ),
            3 => (
                format!("{i} for (int j = 0; j <= i; j++) for (int k = 0; k < j; k++)"),
                [left, right],
            ),
            4 => (format!("{i} {j} for (int k = 0; k < MIN(i, j); k++)"), [left, below]),
            5 => (format!("{j} {i} for (int k = 0; k < i; k++)"), [other, below]),
            _ => (format!("{i} {j} {k}"), [other, self.at(2, &either)]),
        };
        let [first, second] = operands;
        let update = match self.dice.below(3) {
            0 => format!("{own} = MIN({own}, ({first} + {second}) / 2 + 1);"),
            1 => format!("{own} -= {first} * {second} / 16;"),
            _ => format!("{own} = {};", self.combine(&[own.clone(), first, second])),
        };
        format!("{loops}\n{update}\n")
    }
}
