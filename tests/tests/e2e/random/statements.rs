//! Random statements.

use super::array::{Array, Layout, is_float};
use super::body::Body;

impl Body {
    pub fn statement(&mut self) -> String {
        if self.scope.is_odd() {
            return self.unusual_statement();
        }
        let (place, element) = match self.scope.dice.below(8) {
            0 => self.scope.dice.pick(&self.scope.scalars),
            1 | 2 if self.scope.scalars.len() > 3 => self.newest_scalar(),
            _ => {
                let array = self.target();
                (self.scope.cell(&array), array.element)
            }
        };
        let (operator, depth) =
            (self.scope.dice.pick(&["=", "+=", "+=", "-="]), self.scope.dice.below(3));
        format!("{place} {operator} {};\n", self.scope.value(element, depth))
    }

    fn unusual_statement(&mut self) -> String {
        self.scope.is_straight = false;
        let (array, source) = (self.target(), self.scope.dice.pick(&self.scope.arrays));
        let (element, cell) = (array.element, self.scope.cell(&array));
        let (scalar, ty) = self.scope.scalars[0].clone();
        match self.scope.dice.below(28) {
            0..3 => format!("if ({}) {{ {} }}\n", self.scope.condition(), self.statement()),
            3 => {
                let condition = self.scope.condition();
                format!(
                    "if ({condition}) {{ {} }} else {{ {} }}\n",
                    self.statement(),
                    self.statement()
                )
            }
            4 => format!("{{ {ty} old = x; x = y; y = old; }}\n{}", self.statement()),
            5 => format!("{}y = x; x = {};\n", self.statement(), self.scope.value(ty, 1)),
            6 => {
                let other = self.scope.cell(&array);
                format!("{{ {element} old = {cell}; {cell} = {other}; {other} = old; }}\n")
            }
            7 => format!("{{ {element} old = {cell}; {} {cell} = old; }}\n", self.simple_store()),
            8 => format!("{cell} += (unsigned)(u += {});\n", self.scope.dice.pick(&["1", "3"])),
            9 => {
                let (then, otherwise) = (self.scope.value(ty, 2), self.scope.value(ty, 2));
                format!("if ({cell} > 0) {scalar} = {then}; else {scalar} = {otherwise};\n")
            }
            10 | 11 if array.is_flat() && self.scope.counters.len() <= 2 => {
                let value = self.scope.value(element, 1);
                format!("{}[next++]{} += {value};\n", array.name, array.field)
            }
            12..15 => self.way_out(),
            15 | 16 => {
                let value = self.scope.value("unsigned", 1);
                self.scope.dice.pick(&[
                    format!("u += {value};\n"),
                    format!("u ^= {value};\n"),
                    format!("u = MIN(u, {value});\n"),
                    format!("if ({value} < u) {{ u = {value}; y += 1; }}\n"),
                ])
            }
            17 => {
                let (start, step) = (self.scope.value("unsigned", 0), self.simple_store());
                format!("for (unsigned v = {start} % 64; v > 1; v /= 3) {step}\n")
            }
            18 => {
                let (i, step) = (self.scope.counter(), self.simple_store());
                format!("for (uint8_t v = 250 + {i} % 8; v != 3; v++) {step}\n")
            }
            19 => {
                let definition = format!("({element} *at, {element} v) {{ *at = *at / 2 + v; }}");
                let (place, value) =
                    (array.at(&self.scope.subscripts(&array)), self.scope.value(element, 1));
                format!("{}(&{place}, {value});\n", self.helper(&definition))
            }
            20 => {
                let (i, [first, second]) =
                    (self.scope.counter(), [(); 2].map(|()| self.simple_store()));
                let selector = self.scope.dice.pick(&[format!("order[{i}]"), i]);
                format!(
                    "switch ({selector} % 4) {{ case 0: {first} case 2: {second} break; case 3: x = y; }}\n"
                )
            }
            21 => {
                format!("note({} + {});\n", self.scope.counter(), self.scope.value("unsigned", 0))
            }
            22 | 23 if array.is_flat() && array.field.is_empty() => self.pair_operation(&array),
            _ if array.field.is_empty() => self.row_operation(&array, &source),
            _ => self.simple_store() + "\n",
        }
    }

    /// Error paths and early exits, which some trials take.
    fn way_out(&mut self) -> String {
        let (i, j) = (self.scope.counter(), self.scope.counter());
        let condition = match self.scope.dice.below(4) {
            0 => format!("{i} + {j} > 40"),
            1 => format!("(size_t){i} >= (size_t){} + 12", self.scope.dice.pick(&self.scope.sizes)),
            2 => format!("order[{i} + {j}] == 7"),
            _ => format!("{i} > 16 && {}", self.scope.data_condition()),
        };
        let action = match self.scope.dice.below(7) {
            0..3 if !self.is_restrict => "fail();".into(),
            3 => format!("complain({i});"),
            4 if !self.scope.counters.is_empty() => "break;".into(),
            5 if !self.scope.counters.is_empty() => "continue;".into(),
            _ => "return;".into(),
        };
        format!("if ({condition}) {action}\n")
    }

    /// Two neighbouring cells as one vector, or as one complex number.
    fn pair_operation(&mut self, array: &Array) -> String {
        let is_complex = is_float(array.element) && self.scope.dice.one_in(2);
        let (kind, operator) = if is_complex {
            ("COMPLEX", self.scope.dice.pick(&["*=", "/="]))
        } else {
            ("VECTOR", "^=")
        };
        let operator = if is_float(array.element) && !is_complex { "+=" } else { operator };
        let [to, from] = [(); 2].map(|()| {
            let index = format!("&{} - {}", array.at(&self.scope.subscripts(array)), array.name);
            let step = if array.extents.len() < 3 { self.scope.dice.pick(&[1, 2, 2]) } else { 1 };
            format!("{kind}({}, {} + {step} * ({index}))", array.element, array.name)
        });
        format!("{to} {operator} {from};\n")
    }

    fn simple_store(&mut self) -> String {
        let array = self.target();
        format!("{} = {};", self.scope.cell(&array), self.scope.value(array.element, 1))
    }

    fn row_start(&mut self, array: &Array) -> String {
        let mut subscripts = self.scope.subscripts(array);
        subscripts.pop();
        subscripts.push("0".into());
        format!("&{}", array.at(&subscripts))
    }

    /// A fill, a copy, or a loop over pointers.
    fn row_operation(&mut self, array: &Array, source: &Array) -> String {
        let (element, length) = (array.element, &array.extents[array.extents.len() - 1]);
        let (to, from) = (self.row_start(array), self.row_start(source));
        let is_alike = source.element == element
            && source.field.is_empty()
            && source.extents.last() == Some(length);
        match self.scope.dice.below(8) {
            0 => {
                let byte = self.scope.dice.pick(&[0, 0, 1]);
                format!("memset({to}, {byte}, {length} * sizeof({element}));\n")
            }
            1 if is_alike => format!("memmove({to}, {from}, {length} * sizeof({element}));\n"),
            2 if is_alike => format!(
                "{{ {element} *to = {to}, *from = {from};\n\
                 for (int left = {length}; left > 0; left--) *to++ {} *from++; }}\n",
                self.scope.dice.pick(&["=", "+="])
            ),
            3 => {
                let (to, from) = self.scope.dice.pick(
                    &[(1, 0), (0, 1)].map(|(a, b)| (format!("{to} + {a}"), format!("{to} + {b}"))),
                );
                format!(
                    "if ({length} > 1) memmove({to}, {from}, ({length} - 1) * sizeof({element}));\n"
                )
            }
            4 if is_alike
                && self.is_restrict
                && source.name != array.name
                && source.is_flat()
                && array.is_flat() =>
            {
                format!("memcpy({to}, {from}, {length} * sizeof({element}));\n")
            }
            5 if is_alike => {
                let definition = format!(
                    "(int n, {element} *to, {element} *from) {{ for (int i = 0; i < n; i++) to[i] += from[i]; }}"
                );
                format!("{}({length}, {to}, {from});\n", self.helper(&definition))
            }
            // The rows are apart in each call, though one call reads what the last one wrote.
            6 if array.extents.len() == 2 && array.layout != Layout::RowPointers => {
                let definition = format!(
                    "(int n, {element} *restrict to, {element} *restrict from) \
                     {{ for (int i = 0; i < n; i++) to[i] += from[n - 1 - i]; }}"
                );
                let (i, rows) = (self.fresh("i"), &array.extents[0]);
                let [to, from] =
                    [i.clone(), format!("{i} - 1")].map(|row| array.at(&[row, "0".into()]));
                let helper = self.helper(&definition);
                format!(
                    "for (int {i} = 1; {i} < {rows}; {i}++) {helper}({length}, &{to}, &{from});\n"
                )
            }
            _ => format!(
                "for ({element} *at = {to}, *end = at + {length}; at {} end; at++) *at += {};\n",
                self.scope.dice.pick(&["!=", "<"]),
                self.scope.value(element, 1)
            ),
        }
    }
}
