//! Random loops.

use super::scope::{Array, Counter, Layout, Scope, is_float};

const COUNTER_TYPES: [&str; 10] =
    ["int", "int", "int", "int", "long", "size_t", "unsigned", "short", "uint16_t", "uint8_t"];
const PRAGMAS: [&str; 4] =
    ["unroll_and_jam(2)", "unroll_and_jam(3)", "clang loop distribute(enable)", "unroll 2"];

pub struct Body {
    pub scope: Scope,
    pub counter_type: &'static str,
    /// Whether the arrays are `restrict`, so that `fail` cannot be said to see them.
    pub is_restrict: bool,
    /// Functions that the statements call.
    pub helpers: String,
    name: String,
    names: usize,
}

impl Body {
    pub fn new(mut scope: Scope, name: &str, is_restrict: bool) -> Self {
        let counter_type = scope.dice.pick(&COUNTER_TYPES);
        Self {
            counter_type,
            scope,
            is_restrict,
            helpers: String::new(),
            name: name.into(),
            names: 0,
        }
    }

    /// Defines a function, and gives its name.
    pub fn helper(&mut self, definition: &str) -> String {
        let name = format!("VERSION({})", self.fresh(&format!("{}_helper", self.name)));
        self.helpers += &format!("void {name}{definition}\n");
        name
    }

    fn fresh(&mut self, stem: &str) -> String {
        self.names += 1;
        format!("{stem}{}", self.names)
    }

    /// A loop with `depth - 1` more inside it.
    pub fn nest(&mut self, depth: usize) -> String {
        let (name, extent) = (self.fresh("i"), self.extent());
        let margin = if self.scope.dice.one_in(4) { 1 + self.scope.dice.below(2) } else { 0 };
        let (mut opening, closing) = self.header(&name, &extent, margin);
        if self.scope.is_odd() && self.scope.dice.one_in(4) {
            let pragma = self.scope.dice.pick(&PRAGMAS);
            opening = opening.replacen("for (", &format!("_Pragma(\"{pragma}\") for ("), 1);
        }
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
            text += &format!("if ({}) ", self.scope.condition());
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
            (first.clone(), format!("MIN((int){end}, order[{i}])")),
            (format!("{first} + order[{i}] / 8"), end.clone()),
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
        let is_signed = ty != "size_t" && !ty.starts_with('u');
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
    pub fn target(&mut self) -> Array {
        let Scope { dice, arrays, .. } = &mut self.scope;
        let position = dice.pick(&[0, 0, 0, 1, 1, 2, arrays.len() - 1]);
        arrays[position].clone()
    }

    pub fn newest_scalar(&self) -> (String, &'static str) {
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
        let (extents, layout) = (vec![extent], Layout::Rows);
        self.scope.arrays.push(Array { name, element, extents, layout, padding: 0, field: "" });
        text
    }
}
