//! Nests that sum over one loop for each cell of two others, and so gain from tiles and lanes
//! even at small sizes. They are what reaches code generation under the default options.

use super::array::is_float;
use super::body::Body;
use super::dice::Dice;
use super::features::Feature;

/// `a` takes the sums, `b` and `c` have the terms, and `d` is for whatever else.
pub fn extents(dice: &mut Dice, position: usize, sizes: &[String]) -> Vec<String> {
    let choices: &[&[usize]] = match position {
        0 => &[&[0, 1]],
        1 => &[&[0, 2], &[0, 2], &[2, 0]],
        2 => &[&[2, 1], &[2, 1], &[1, 2]],
        _ => &[&[0, 1], &[0, 2], &[1]],
    };
    dice.pick(choices).iter().map(|size| sizes[*size].clone()).collect()
}

impl Body {
    pub fn dense_nest(&mut self) -> String {
        let mut extents = self.scope.sizes.clone();
        let has_ending = [Feature::Math, Feature::Counters].iter().any(|f| self.scope.has(*f));
        if has_ending || self.scope.dice.one_in(3) {
            return self.loops(&extents[..2], &|body| body.finished_sum());
        }
        if self.scope.dice.one_in(2) {
            extents.swap(self.scope.dice.below(2), 2);
        }
        self.loops(&extents, &|body| {
            let sum = body.scope.cell(&body.scope.arrays[0].clone());
            body.addition(&sum)
        })
    }

    fn loops(&mut self, extents: &[String], inside: &dyn Fn(&mut Self) -> String) -> String {
        match extents {
            [] => inside(self),
            [first, rest @ ..] => self.looped(first.clone(), |body| body.loops(rest, inside)),
        }
    }

    fn addition(&mut self, sum: &str) -> String {
        let element = self.scope.arrays[0].element;
        let [left, right] = [1, 2].map(|position| {
            let array = self.scope.arrays[position].clone();
            self.scope.converted_cell(&array, element)
        });
        let term = match self.scope.dice.below(8) {
            _ if is_float(element) && self.scope.has(Feature::Division) => {
                format!("{left} / {right}")
            }
            0 => format!("{left} * {right} * {}", self.scope.value(element, 1)),
            1 => format!("({left} - {right}) * {right}"),
            _ => format!("{left} * {right}"),
        };
        let addition = format!("{sum} {} {term};\n", self.scope.dice.pick(&["+=", "+=", "-="]));
        let addition = self.perhaps_guarded(addition);
        if self.scope.is_odd() { addition + &self.statement() } else { addition }
    }

    /// A sum in a temporary, and a store of something made of it.
    fn finished_sum(&mut self) -> String {
        let start = self.temporary();
        let (sum, element) = self.newest_scalar();
        let inner = self.looped(self.scope.sizes[2].clone(), |body| body.addition(&sum));
        let value = if is_float(element) && self.scope.has(Feature::Counters) {
            format!("{sum} * {}", self.scope.of_counter(element))
        } else if is_float(element) && self.scope.has(Feature::Math) {
            self.scope.math_call(element, &sum)
        } else {
            let operator = self.scope.dice.pick(&["*", "*", "+"]);
            format!("{sum} {operator} {}", self.scope.value(element, 1))
        };
        format!("{start}{inner}{} = {value};\n", self.scope.cell(&self.scope.arrays[0].clone()))
    }
}
