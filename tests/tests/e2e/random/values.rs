//! Random values.

use super::array::{Array, is_float};
use super::features::Feature;
use super::scope::Scope;

/// Each with a test of the argument that rules out its errors.
const PARTIAL: [(&str, &str); 7] = [
    ("sqrt", ">= 0"),
    ("sqrt", "> 0"),
    ("log", "> 0"),
    ("log2", "> 0"),
    ("log10", "> 0"),
    ("log1p", "> -1"),
    ("acosh", ">= 1"),
];
/// The library's `float` versions are often wrong in the last bit, where LLVM's folding is not.
const INEXACT: [&str; 6] = ["sinh", "cosh", "tanh", "tan", "log10", "log1p"];
const OTHERS: [&str; 11] =
    ["fabs", "floor", "cbrt", "exp", "exp2", "sin", "cos", "asin", "acos", "atan", "erf"];

/// The type in which values for an element are computed.
fn arithmetic_type(element: &str) -> &str {
    if is_float(element) { element } else { "unsigned" }
}

fn suffix(ty: &str) -> &'static str {
    if ty == "float" { "f" } else { "" }
}

impl Scope {
    /// LLVM rewrites a power whose exponent it knows, and not in the same way at each level.
    fn exponent(&mut self) -> String {
        format!("order[{}] / 8.0", self.counter())
    }

    /// A cell of the array as an operand for an `element`, or any leaf if it cannot be one.
    pub fn converted_cell(&mut self, array: &Array, element: &str) -> String {
        let ty = arithmetic_type(element);
        if is_float(array.element) && !is_float(ty) {
            return self.leaf(ty);
        }
        format!("({ty}){}", self.cell(array))
    }

    fn call(&mut self, function: &str, ty: &str, argument: &str) -> String {
        let suffix = if self.dice.one_in(6) { "" } else { suffix(ty) };
        format!("({ty}){function}{suffix}({argument})")
    }

    pub fn math_call(&mut self, ty: &str, argument: &str) -> String {
        let is_guarded = self.has(Feature::Guards);
        let (function, test) = match self.dice.below(4) {
            0 if !is_guarded => (self.dice.pick(&INEXACT), "< 1"),
            1 if !is_guarded => (self.dice.pick(&OTHERS), "< 1"),
            _ => self.dice.pick(&PARTIAL),
        };
        let call = self.call(function, ty, argument);
        if !is_guarded && !self.dice.one_in(3) {
            return call;
        }
        self.is_straight = false;
        format!("({argument} {test} ? {call} : 0)")
    }

    /// It is a constant wherever the counter is one, and its last bit depends on who computes it.
    pub fn of_counter(&mut self, ty: &str) -> String {
        let mut constant = self.counters.clone();
        constant.retain(|counter| self.constant_sizes.contains(&counter.extent));
        // The innermost is the likeliest to be spread over lanes.
        let i = constant.pop().map_or_else(|| self.counter(), |counter| counter.name);
        let [factor, offset] =
            [(); 2].map(|()| format!("0.{}{}", 11 + 2 * self.dice.below(20), suffix(ty)));
        if self.dice.below(5) < 2 {
            return format!("({i} * {factor} - {offset})");
        }
        let functions: &[_] = if self.dice.one_in(5) { &OTHERS } else { &INEXACT };
        let function = self.dice.pick(functions);
        self.call(function, ty, &format!("{i} * {factor}"))
    }

    /// A leaf that only programs with some feature have.
    fn featured_leaf(&mut self, ty: &str) -> Option<String> {
        if is_float(ty) && self.wants(Feature::Counters, 2) {
            Some(self.of_counter(ty))
        } else if self.wants(Feature::Threads, 3) {
            let code = if self.dice.one_in(3) { "0".into() } else { self.counter() };
            Some(format!("({ty})thread_mark({code})"))
        } else if self.wants(Feature::Errno, 16) {
            Some(format!("({ty}){}", self.dice.pick(&["*status", "status[one - 1]"])))
        } else {
            None
        }
    }

    /// Floats and integers are converted to the type, but a float never to an integer.
    fn leaf(&mut self, ty: &str) -> String {
        if let Some(leaf) = self.featured_leaf(ty) {
            return leaf;
        }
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
        let ty = arithmetic_type(element);
        if is_float(ty) && self.wants(Feature::Math, 3) {
            let argument = self.value(element, depth.saturating_sub(1));
            return self.math_call(ty, &argument);
        }
        if depth == 0 || self.dice.one_in(5) {
            return self.leaf(ty);
        }
        let (a, b) = (self.value(element, depth - 1), self.value(element, depth - 1));
        if is_float(ty) && self.wants(Feature::Division, 2) {
            return format!("({a} / {b})");
        }
        if !self.is_odd() {
            return format!("({a} {} {b})", self.dice.pick(&["+", "-", "*"]));
        }
        match (self.dice.below(6), is_float(ty)) {
            (0, _) => format!("MIN({a}, {b})"),
            (1, _) => format!("({} ? {a} : {b})", self.condition()),
            (2, true) if self.dice.one_in(4) => format!("({ty})pow({a}, {})", self.exponent()),
            (2, true) => format!("({a} / {b})"),
            (3, true) => self.math_call(ty, &a),
            (2, false) => format!("({a} {} ({b} | 1))", self.dice.pick(&["/", "%"])),
            (3, false) => format!("(unsigned)((int){a} / (int)({b} % 7 + 1))"),
            (5, false) => format!("({b} % 4 ? {a} / ({b} % 4) : 1)"),
            (4, false) => format!("({a} ^ {b} >> 3)"),
            _ => {
                self.is_straight = false;
                format!("({a} > 0 ? {b} : {})", self.leaf(ty))
            }
        }
    }
}
