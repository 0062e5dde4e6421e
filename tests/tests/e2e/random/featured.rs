//! The statements that come with a program's features.

use super::array::is_float;
use super::body::Body;
use super::features::Feature;

impl Body {
    pub fn perhaps_guarded(&mut self, statement: String) -> String {
        if self.scope.wants(Feature::Branches, 3) {
            return format!("if ({}) {{ {statement} }}\n", self.scope.data_condition());
        }
        statement
    }

    pub fn perhaps_counting(&mut self) -> String {
        let histogram = self.scope.arrays[1].clone();
        if histogram.is_scattered {
            format!("{} += 1;\n", self.scope.cell(&histogram))
        } else {
            String::new()
        }
    }

    /// One load, and two uses of which at least one is under a branch.
    pub fn shared_load(&mut self) -> String {
        let (name, element) = (self.fresh("t"), self.scope.arrays[0].element);
        let source = self.scope.arrays[2 + self.scope.dice.below(2)].clone();
        let load = self.scope.converted_cell(&source, element);
        let [first, second] = [0, 1].map(|position| self.store(position, &name, element));
        let condition = self.scope.data_condition();
        let second = self.perhaps_guarded(second);
        format!("{element} {name} = {load};\nif ({condition}) {first}{second}")
    }

    /// Stores the operand, which has the type, or something made of it.
    fn store(&mut self, position: usize, operand: &str, ty: &str) -> String {
        let array = self.scope.arrays[position].clone();
        let cell = self.scope.cell(&array);
        match self.scope.dice.below(3) {
            _ if is_float(ty) && !is_float(array.element) => format!("{cell} = {operand} > 0;\n"),
            0 => format!("{cell} = {operand} + {};\n", self.scope.value(array.element, 0)),
            _ => format!("{cell} = {operand};\n"),
        }
    }

    /// What ends each iteration of an outermost loop.
    pub fn featured_statements(&mut self) -> String {
        let mut text = String::new();
        if self.scope.has(Feature::Scatter) {
            let histogram = self.scope.arrays[1].clone();
            let cell = self.scope.converted_cell(&histogram, histogram.element);
            text += &self.store(2, &cell, histogram.element);
        }
        if self.scope.has(Feature::Errno) {
            text += &self.errno_use();
        }
        if self.scope.has(Feature::Tables) {
            text += &self.table_store();
        }
        text
    }

    fn errno_use(&mut self) -> String {
        let i = self.fresh("i");
        let clearing =
            if self.scope.dice.one_in(4) { format!("status[{i}] = 0;") } else { String::new() };
        let store = self.store(3, &format!("(unsigned)status[{i}]"), "unsigned");
        format!("for (int {i} = 0; {i} < one; {i}++) {{ {store} {clearing} }}\n")
    }

    /// Each table has a row for every counter, and all rows are long enough.
    fn table_store(&mut self) -> String {
        let [b, d] = self.scope.tables.clone().map(|table| table.name);
        let (table, other, cells) =
            if self.scope.dice.one_in(5) { (b, d, "cells1") } else { (d, b, "cells3") };
        let (i, ty) = (self.scope.counter(), self.scope.tables[0].element);
        match self.scope.dice.below(6) {
            0 => format!(
                "{{ {ty} *old = {table}[{i}]; {table}[{i}] = {table}[0]; {table}[0] = old; }}\n"
            ),
            1 => format!("{table}[{i}] = {other}[{i}];\n"),
            _ => format!("{table}[{i}] = ({ty} *){cells} + ({i} + step + 1) * PITCH;\n"),
        }
    }
}
