//! Random loops.

use super::array::{Array, Layout, is_float};
use super::features::Feature;
use super::scope::{Counter, Scope};

const COUNTER_TYPES: [&str; 10] =
    ["int", "int", "int", "int", "long", "size_t", "unsigned", "short", "uint16_t", "uint8_t"];
const PRAGMAS: [&str; 5] = [
    "unroll_and_jam(2)",
    "unroll_and_jam(4)",
    "unroll_and_jam(3)",
    "clang loop distribute(enable)",
    "unroll 2",
];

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

    pub fn fresh(&mut self, stem: &str) -> String {
        self.names += 1;
        format!("{stem}{}", self.names)
    }

    /// A loop with `depth - 1` more inside it.
    pub fn nest(&mut self, depth: usize) -> String {
        let extent = self.extent();
        self.looped(extent, |body| {
            if depth == 1 { body.innermost() } else { body.around_inner_loops(depth - 1) }
        })
    }

    /// A loop through the extent, with whatever the program's features add to an outermost one.
    pub fn looped(&mut self, extent: String, inside: impl FnOnce(&mut Self) -> String) -> String {
        let (name, is_outermost) = (self.fresh("i"), self.scope.counters.is_empty());
        let has_margin = self.scope.dice.one_in(if self.scope.oddity < 100 { 4 } else { 16 });
        let margin = if has_margin { 1 + self.scope.dice.below(2) } else { 0 };
        let (mut opening, closing) = self.header(&name, &extent, margin);
        if let Some(pragma) = self.pragma(is_outermost) {
            opening = opening.replacen("for (", &format!("_Pragma(\"{pragma}\") for ("), 1);
        }
        let mut text = String::new();
        if self.scope.wants(Feature::Exits, if is_outermost { 1 } else { 6 }) {
            text += &format!("if ({name} >= room) fail();\n");
        }
        self.scope.counters.push(Counter { name, extent, margin });
        let (arrays, scalars) = (self.scope.arrays.len(), self.scope.scalars.len());
        text += &inside(self);
        if is_outermost {
            text += &self.featured_statements();
        }
        self.scope.arrays.truncate(arrays);
        self.scope.scalars.truncate(scalars);
        self.scope.counters.pop();
        format!("{opening}\n{text}{closing}\n")
    }

    fn pragma(&mut self, is_outermost: bool) -> Option<&'static str> {
        let is_wanted = is_outermost && self.scope.has(Feature::Pragmas);
        (is_wanted || (self.scope.is_odd() && self.scope.dice.one_in(4)))
            .then(|| self.scope.dice.pick(&PRAGMAS))
    }

    fn innermost(&mut self) -> String {
        if self.scope.wants(Feature::Branches, 2) {
            return self.shared_load();
        }
        let count = 1 + self.scope.dice.below(2);
        let statement = |_| {
            let statement = self.statement();
            self.perhaps_guarded(statement)
        };
        (0..count).map(statement).collect::<String>() + &self.perhaps_counting()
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

    /// The extent as a load that only some iterations make, and that may fault in the others.
    fn limit(&mut self, extent: &str) -> Option<String> {
        let position = self.scope.sizes.iter().position(|size| size == extent)?;
        let rarity = if self.scope.counters.is_empty() { 1 } else { 5 };
        self.scope.wants(Feature::Exits, rarity).then(|| format!("limit->size[{position}]"))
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
        if let Some(limit) = self.limit(extent).filter(|_| end == extent) {
            let test = self.scope.dice.pick(&[
                format!("{i} < {limit}"),
                format!("{i} < {end} && {i} < {limit}"),
                format!("{i} < {end} || {i} < {limit}"),
                format!("{i} < {end} || {i} < {limit}"),
            ]);
            return (format!("for ({ty} {i} = {first}; {test}; {i}++) {{"), "}".into());
        }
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

    pub fn temporary(&mut self) -> String {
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
        self.scope.arrays.push(Array { name, element, extents, layout, ..Array::default() });
        text
    }
}
