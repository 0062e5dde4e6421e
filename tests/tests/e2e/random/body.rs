//! Random loops and statements.

use super::scope::{Array, Counter, Scope, is_float};

const COUNTER_TYPES: [&str; 7] = ["int", "int", "long", "size_t", "unsigned", "short", "int"];

pub struct Body {
    pub scope: Scope,
    pub counter_type: &'static str,
    names: usize,
}

impl Body {
    pub fn new(mut scope: Scope) -> Self {
        Self { counter_type: scope.dice.pick(&COUNTER_TYPES), scope, names: 0 }
    }

    fn fresh(&mut self, stem: &str) -> String {
        self.names += 1;
        format!("{stem}{}", self.names)
    }

    /// A loop with `depth - 1` more inside it.
    pub fn nest(&mut self, depth: usize) -> String {
        let (name, extent) = (self.fresh("i"), self.extent());
        let margin = if self.scope.dice.one_in(4) { 1 + self.scope.dice.below(2) } else { 0 };
        let (opening, closing) = self.header(&name, &extent, margin);
        self.scope.counters.push(Counter { name, extent, margin });
        let (arrays, scalars) = (self.scope.arrays.len(), self.scope.scalars.len());
        let mut text = String::new();
        if depth == 1 {
            (0..=self.scope.dice.below(2)).for_each(|_| text += &self.statement());
        } else {
            text += &self.around_inner_loops(depth - 1);
        }
        self.scope.arrays.truncate(arrays);
        self.scope.scalars.truncate(scalars);
        self.scope.counters.pop();
        format!("{opening}\n{text}{closing}\n")
    }

    fn around_inner_loops(&mut self, depth: usize) -> String {
        let mut text = match self.scope.dice.below(12) {
            0..3 => self.temporary(),
            3 | 4 => self.statement(),
            5 => self.local_array(),
            _ => String::new(),
        };
        let is_open = !text.is_empty();
        if self.scope.is_odd() {
            text += &format!("if ({}) ", self.scope.affine_condition());
        }
        text += &self.nest(depth);
        if self.scope.dice.one_in(6) {
            text += &self.nest(1);
        }
        if self.scope.dice.one_in(if is_open { 1 } else { 5 }) {
            let (array, (scalar, ty)) = (self.target(), self.newest_scalar());
            text += &if is_float(array.element) || !is_float(ty) {
                format!("{} = {scalar};\n", self.scope.cell(&array))
            } else {
                self.statement()
            };
        }
        text
    }

    /// Most often one that an array has and no enclosing loop runs through.
    fn extent(&mut self) -> String {
        let Scope { dice, arrays, counters, .. } = &mut self.scope;
        let all: Vec<_> = arrays.iter().flat_map(|array| array.extents.clone()).collect();
        let mut unused = all.clone();
        unused.retain(|extent| counters.iter().all(|counter| counter.extent != *extent));
        let is_any = unused.is_empty() || dice.one_in(4);
        dice.pick(if is_any { &all } else { &unused })
    }

    /// The first value and the one beyond the last, in signed arithmetic where they could wrap.
    fn bounds(&mut self, extent: &str, margin: usize) -> (String, String) {
        let first = margin.to_string();
        let end = if margin == 0 { extent.into() } else { format!("(int){extent} - {margin}") };
        let outer = self.scope.counters.last().cloned();
        let is_triangle = outer.as_ref().is_some_and(|outer| outer.extent == extent && margin == 0);
        let i = outer.map_or("1".into(), |outer| outer.name);
        if is_triangle && self.scope.dice.one_in(2) {
            return self.scope.dice.pick(&[
                (first.clone(), i.clone()),
                (first, format!("{i} + 1")),
                (i.clone(), end.clone()),
                (format!("{i} + 1"), end),
            ]);
        }
        if !self.scope.is_odd() {
            return (first, end);
        }
        self.scope.dice.pick(&[
            (format!("MAX((int){i} - 3, {first})"), format!("MIN((int){i} + 4, (int){end})")),
            (first.clone(), format!("((int){end}) / 2")),
            (format!("{first} + {i} % 2"), end.clone()),
            (format!("{first} + {i} / 2"), end.clone()),
            (first, format!("MIN((int){end}, 2 * (int){i})")),
        ])
    }

    fn header(&mut self, i: &str, extent: &str, margin: usize) -> (String, String) {
        let (first, end) = self.bounds(extent, margin);
        let ty = if self.scope.is_odd() {
            self.scope.dice.pick(&COUNTER_TYPES)
        } else {
            self.counter_type
        };
        let is_signed = !["size_t", "unsigned"].contains(&ty);
        let guard = format!("if ((long)({first}) < (long)({end}))");
        let plain = if is_signed || end == extent { "" } else { &guard };
        let opening = match self.scope.dice.below(if self.scope.oddity < 10 { 10 } else { 24 }) {
            0 => format!("{guard} for ({ty} {i} = {first}; {i} != {end}; {i}++) {{"),
            1 => format!("{guard} for ({ty} {i} = {end}; {i}-- > {first};) {{"),
            2 if is_signed => {
                format!("for ({ty} {i} = (int)({end}) - 1; {i} >= (int)({first}); {i}--) {{")
            }
            3 => {
                let step = 2 + self.scope.dice.below(3);
                format!("{plain} for ({ty} {i} = {first}; {i} < {end}; {i} += {step}) {{")
            }
            4 => {
                let opening = format!("{guard} {{ {ty} {i} = {first}; do {{");
                let relation = self.scope.dice.pick(&["<", "!="]);
                return (opening, format!("}} while (++{i} {relation} {end}); }}"));
            }
            5 => format!("{guard} for ({ty} {i} = {first}; {i} <= {end} - 1; {i}++) {{"),
            _ => format!("{plain} for ({ty} {i} = {first}; {i} < {end}; {i}++) {{"),
        };
        (format!("{{ {opening}"), "} }".into())
    }

    /// The first arrays are written more often, so that others are only read.
    fn target(&mut self) -> Array {
        let Scope { dice, arrays, .. } = &mut self.scope;
        let position = dice.pick(&[0, 0, 0, 1, 1, 2, arrays.len() - 1]);
        arrays[position].clone()
    }

    fn newest_scalar(&self) -> (String, &'static str) {
        self.scope.scalars.last().expect("a function has scalars").clone()
    }

    fn temporary(&mut self) -> String {
        let (name, element) = (self.fresh("t"), self.scope.arrays[0].element);
        let value =
            if self.scope.dice.one_in(2) { "0".into() } else { self.scope.value(element, 1) };
        self.scope.scalars.push((name.clone(), element));
        format!("{element} {name} = {value};\n")
    }

    fn local_array(&mut self) -> String {
        let (name, i, extent) = (self.fresh("row"), self.fresh("i"), self.extent());
        let element = self.scope.arrays[0].element;
        self.scope.counters.push(Counter { name: i.clone(), extent: extent.clone(), margin: 0 });
        let value = self.scope.value(element, 1);
        self.scope.counters.pop();
        let text = format!(
            "{element} {name}[40]; {name}[0] = 1;\n\
             for (int {i} = 0; {i} < {extent}; {i}++) {name}[{i}] = {value};\n"
        );
        let extents = vec![extent];
        self.scope.arrays.push(Array { name, element, extents, is_flat: false, padding: 0 });
        text
    }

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
        let (array, source) = (self.target(), self.scope.dice.pick(&self.scope.arrays));
        let (element, cell) = (array.element, self.scope.cell(&array));
        let (scalar, ty) = self.scope.scalars[0].clone();
        match self.scope.dice.below(15) {
            0..3 => format!("if ({}) {{ {} }}\n", self.scope.affine_condition(), self.statement()),
            3 => {
                let condition = self.scope.affine_condition();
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
            10 | 11 if array.is_flat && self.scope.counters.len() <= 2 => {
                format!("{}[next++] += {};\n", array.name, self.scope.value(element, 1))
            }
            _ => self.row_operation(&array, &source),
        }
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
        let is_alike = source.element == element && source.extents.last() == Some(length);
        match self.scope.dice.below(4) {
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
            _ => format!(
                "for ({element} *at = {to}, *end = at + {length}; at {} end; at++) *at += {};\n",
                self.scope.dice.pick(&["!=", "<"]),
                self.scope.value(element, 1)
            ),
        }
    }
}
