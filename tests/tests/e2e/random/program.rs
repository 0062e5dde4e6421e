//! One random program: a function, and its entry in the table through which the driver calls it.

use super::body::Body;
use super::dice::Dice;
use super::scope::{Array, Layout, Scope};
use super::sweeps;

const ELEMENTS: [&str; 9] =
    ["double", "double", "double", "float", "float", "unsigned", "short", "uint64_t", "uint8_t"];
const SIZE_TYPES: [&str; 8] =
    ["int", "int", "int", "long", "size_t", "unsigned", "short", "unsigned short"];
/// Each with the types of its fields.
const STRUCTS: [(&str, [&str; 2]); 3] = [
    ("struct doubles", ["double", "double"]),
    ("struct floats", ["float", "float"]),
    ("struct integers", ["unsigned", "short"]),
];

/// A function of the sizes `n`, `m` and `p`, and the arrays `a` to `d`.
pub struct Program {
    pub size_type: &'static str,
    pub largest_sizes: [usize; 3],
    pub arrays: Vec<Array>,
    pub is_restrict: bool,
    /// Whether the parameters are the fields of `*s`.
    pub is_in_struct: bool,
    pub helpers: String,
    pub body: String,
}

pub fn name(seed: u64) -> String {
    format!("f{seed}")
}

/// A C file with the program of each seed.
pub fn file(seeds: &[u64]) -> String {
    let program = |seed: &u64| {
        let (name, mut dice) = (name(*seed), Dice(*seed));
        if dice.one_in(7) { sweeps::generate(dice) } else { nests(&name, dice) }.write(&name)
    };
    let subjects: String = seeds.iter().map(|seed| format!("&subject_{}, ", name(*seed))).collect();
    format!(
        "#include \"random.h\"\n\n{}#ifdef REFERENCE\n\
         const struct subject *const subjects[] = {{{subjects}NULL}};\n#endif\n",
        seeds.iter().map(program).collect::<String>(),
    )
}

fn structure(array: &Array) -> Option<(&'static str, [&'static str; 2])> {
    STRUCTS.into_iter().find(|(_, fields)| !array.field.is_empty() && fields[0] == array.element)
}

fn arrays(dice: &mut Dice, sizes: &[String], owner: &str) -> Vec<Array> {
    let usual = dice.pick(&ELEMENTS);
    let layout = match dice.below(8) {
        0 => Layout::RowPointers,
        1 | 2 if owner.is_empty() => Layout::Rows,
        _ => Layout::Flat,
    };
    let has_structs = dice.one_in(8);
    let array = |name| {
        let mut extents: Vec<_> = (0..dice.pick(&[1, 2, 2])).map(|_| dice.pick(sizes)).collect();
        let element = if dice.one_in(8) { dice.pick(&ELEMENTS) } else { usual };
        let is_struct = has_structs && STRUCTS.iter().any(|(_, fields)| fields[0] == element);
        if dice.one_in(8) && !is_struct {
            // The last size is the smallest, which keeps three dimensions within a slot.
            extents.insert(dice.below(2), sizes[2].clone());
        }
        let has_rows = layout != Layout::RowPointers || extents.len() == 2;
        Array {
            name: format!("{owner}{name}"),
            element,
            extents,
            layout: if has_rows { layout } else { Layout::Flat },
            padding: dice.pick(&[0, 0, 0, 2]),
            field: if is_struct && !dice.one_in(3) { ".x" } else { "" },
        }
    };
    ["a", "b", "c", "d"].map(array).into()
}

fn statements(body: &mut Body) -> String {
    let mut text = String::new();
    for _ in 0..body.scope.dice.pick(&[1, 1, 1, 1, 1, 2, 2, 3]) {
        let depth = body.scope.dice.pick(&[1, 2, 2, 2, 2, 2, 3]);
        let nest = body.nest(depth);
        text += &format!("{{ {} next = 0;\n{nest}}}\n", body.counter_type);
        match body.scope.dice.below(10) {
            0 => text += &format!("{{ int next = 0; {}}}\n", body.statement()),
            1 => text += "opaque();\n",
            _ => {}
        }
    }
    let steps = format!("for (int step = 0; step < {}; step++)", body.scope.sizes[2]);
    let [a, b] = [0, 1].map(|position| &body.scope.arrays[position]);
    let can_swap = (a.element, a.field, a.layout) == (b.element, b.field, b.layout)
        && a.layout != Layout::Rows
        && !body.is_restrict;
    let swap = format!("void *old = {0}; {0} = {1}; {1} = old;", a.name, b.name);
    match body.scope.dice.below(16) {
        0 => format!("for (int step = 0; step < 2 + opaque(); step++) {{\n{text}}}\n"),
        1 => format!("{steps} {{\n{text}}}\n"),
        2 if can_swap => format!("{steps} {{\n{text}{swap}\n}}\n"),
        _ => text,
    }
}

fn nests(name: &str, mut dice: Dice) -> Program {
    let owner = if dice.one_in(6) { "s->" } else { "" };
    let size = |(name, constants): (&str, [u8; 3])| {
        if dice.one_in(8) { dice.pick(&constants).to_string() } else { format!("{owner}{name}") }
    };
    let sizes = [("n", [16, 32, 33]), ("m", [3, 17, 24]), ("p", [2, 4, 9])].map(size).to_vec();
    let arrays = arrays(&mut dice, &sizes, owner);
    let (size_type, is_restrict) = (dice.pick(&SIZE_TYPES), dice.one_in(3));
    let element = arrays[0].element;
    let scalars = vec![("x".into(), element), ("y".into(), element), ("u".into(), "unsigned")];
    let kept: String = (scalars.iter().enumerate())
        .filter(|_| dice.one_in(2))
        .map(|(position, (name, _)): (_, &(String, _))| format!("kept[{position}] = {name};\n"))
        .collect();
    let second_field = |array: &Array| {
        Some(Array { element: structure(array)?.1[1], field: ".y", ..array.clone() })
    };
    let all = arrays.iter().cloned().chain(arrays.iter().rev().filter_map(second_field)).collect();
    let oddity = dice.pick(&[5, 9, 12, 16, 40]);
    let scope = Scope { dice, sizes, counters: Vec::new(), arrays: all, scalars, oddity };
    let mut body = Body::new(scope, name, is_restrict);
    let statements = statements(&mut body);
    Program {
        size_type,
        largest_sizes: [35, 19, 9],
        arrays,
        is_restrict,
        is_in_struct: !owner.is_empty(),
        helpers: body.helpers,
        body: format!("{element} x = 1, y = 2; unsigned u = 4294967290u;\n{statements}{kept}"),
    }
}

impl Program {
    fn write(&self, name: &str) -> String {
        let Self { size_type, largest_sizes: [n, m, p], is_restrict, helpers, body, .. } = self;
        let mut parameters = ["n", "m", "p"].map(|name| format!("{size_type} {name}")).to_vec();
        let mut arguments = "size[0], size[1], size[2]".to_owned();
        let mut elements = String::new();
        for (position, array) in self.arrays.iter().enumerate() {
            let ty = structure(array).map_or(array.element, |(ty, _)| ty);
            let qualifier = if *is_restrict { "restrict " } else { "" };
            let pointer = format!("*{qualifier}{}", array.name.trim_start_matches("s->"));
            let rows = (1..array.extents.len()).map(|inner| format!("[{}]", array.length(inner)));
            parameters.push(match array.layout {
                Layout::Flat => format!("{ty} {pointer}"),
                Layout::Rows => format!("{ty} ({pointer}){}", rows.collect::<String>()),
                Layout::RowPointers => format!("{ty} *{pointer}"),
            });
            arguments += &match array.layout {
                Layout::RowPointers => {
                    format!(", rows_of({position}, array[{position}], sizeof({ty}))")
                }
                _ => format!(", array[{position}]"),
            };
            let kind = match array.element {
                "double" => "DOUBLES",
                "float" => "FLOATS",
                _ => "INTEGERS",
            };
            elements += &format!("ELEMENT({kind}, {ty}), ");
        }
        let (declaration, parameters, arguments) = if self.is_in_struct {
            let ty = format!("struct {name}");
            let declaration = format!("{ty} {{ {}; }};\n", parameters.join("; "));
            (declaration, format!("{ty} *s"), format!("&({ty}){{{arguments}}}"))
        } else {
            (String::new(), parameters.join(", "), arguments)
        };
        // A variable-length array cannot be empty.
        let least = usize::from(self.arrays.iter().any(|array| array.layout == Layout::Rows));
        format!(
            "{declaration}{helpers}APART void VERSION({name})({parameters}) {{\n{body}}}\n\
             SUBJECT({name}, ({arguments}), {least}, {{{n}, {m}, {p}}}, {is_restrict}, {{{elements}}})\n\n"
        )
    }
}
