//! What a random function has in scope, and the subscripts and values that can be made of it.
//!
//! Nothing has undefined behaviour: subscripts are never negative and stay within the driver's
//! slots, integers that could overflow are unsigned, and no float becomes an integer.

use super::dice::Dice;

const FUNCTIONS: [&str; 7] = ["fabs", "sqrt", "floor", "exp", "log", "cos", "sqrt"];

#[derive(Clone)]
pub struct Counter {
    pub name: String,
    /// The counter is at least `margin`, and below `extent - margin`.
    pub extent: String,
    pub margin: usize,
}

#[derive(Clone)]
pub struct Array {
    pub name: String,
    pub element: &'static str,
    pub extents: Vec<String>,
    pub layout: Layout,
    pub padding: usize,
    /// What follows the subscripts, in an array of structs.
    pub field: &'static str,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Layout {
    /// A plain pointer, whose subscripts may leave their rows.
    Flat,
    Rows,
    RowPointers,
}

pub struct Scope {
    pub dice: Dice,
    pub sizes: Vec<String>,
    pub counters: Vec<Counter>,
    pub arrays: Vec<Array>,
    /// Each with its type.
    pub scalars: Vec<(String, &'static str)>,
    /// One choice in this many is an unusual one.
    pub oddity: usize,
}

pub fn is_float(element: &str) -> bool {
    ["double", "float"].contains(&element)
}

impl Array {
    pub fn is_flat(&self) -> bool {
        self.layout == Layout::Flat
    }

    pub fn length(&self, dimension: usize) -> String {
        match self.padding {
            0 => self.extents[dimension].clone(),
            padding => format!("({} + {padding})", self.extents[dimension]),
        }
    }

    pub fn at(&self, subscripts: &[String]) -> String {
        if !self.is_flat() {
            return format!("{}[{}]{}", self.name, subscripts.join("]["), self.field);
        }
        let index = (1..subscripts.len()).fold(subscripts[0].clone(), |outer, dimension| {
            format!("({outer}) * {} + ({})", self.length(dimension), subscripts[dimension])
        });
        format!("{}[{index}]{}", self.name, self.field)
    }
}

impl Scope {
    pub fn is_odd(&mut self) -> bool {
        self.dice.one_in(self.oddity)
    }

    /// A counter, or outside all loops a size.
    pub fn counter(&mut self) -> String {
        if self.counters.is_empty() {
            return self.dice.pick(&self.sizes);
        }
        self.dice.pick(&self.counters).name
    }

    fn subscript(&mut self, array: &Array, dimension: usize, used: &mut Vec<String>) -> String {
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

    /// LLVM rewrites a power whose exponent it knows, and not in the same way at each level.
    fn exponent(&mut self) -> String {
        format!("order[{}] / 8.0", self.counter())
    }

    /// True of about half of the data.
    pub fn data_condition(&mut self) -> String {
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

    /// Floats and integers are converted to the type, but a float never to an integer.
    fn leaf(&mut self, ty: &str) -> String {
        let fits = |element: &str| is_float(ty) || !is_float(element);
        let (array, (scalar, scalar_type)) =
            (self.dice.pick(&self.arrays), self.dice.pick(&self.scalars));
        let leaf = match self.dice.below(10) {
            0..7 if fits(array.element) => self.cell(&array),
            0..9 if fits(scalar_type) => scalar,
            _ if self.dice.one_in(2) => self.counter(),
            _ => self.dice.pick(&["2", "3", "5"]).into(),
        };
        format!("({ty}){leaf}")
    }

    /// A value that can be stored in, or added to, an `element`.
    pub fn value(&mut self, element: &str, depth: usize) -> String {
        let ty = if is_float(element) { element } else { "unsigned" };
        if depth == 0 || self.dice.one_in(5) {
            return self.leaf(ty);
        }
        let (a, b) = (self.value(element, depth - 1), self.value(element, depth - 1));
        if !self.is_odd() {
            return format!("({a} {} {b})", self.dice.pick(&["+", "-", "*"]));
        }
        match (self.dice.below(6), is_float(ty)) {
            (0, _) => format!("MIN({a}, {b})"),
            (1, _) => format!("({} ? {a} : {b})", self.condition()),
            (2, true) if self.dice.one_in(4) => format!("({ty})pow({a}, {})", self.exponent()),
            (2, true) => format!("({a} / {b})"),
            (3, true) => format!("({ty}){}({a})", self.dice.pick(&FUNCTIONS)),
            (2, false) => format!("({a} {} ({b} | 1))", self.dice.pick(&["/", "%"])),
            (3, false) => format!("(unsigned)((int){a} / (int)({b} % 7 + 1))"),
            (5, false) => format!("({b} % 4 ? {a} / ({b} % 4) : 1)"),
            (4, false) => format!("({a} ^ {b} >> 3)"),
            _ => format!("({a} > 0 ? {b} : {})", self.leaf(ty)),
        }
    }
}
