//! A C file of random functions, and the table through which `driver/random.c` calls them.

use super::body::Body;
use super::dice::Dice;
use super::scope::{Array, Scope};

pub const FUNCTIONS: usize = 4;
const ELEMENTS: [&str; 8] =
    ["double", "double", "double", "float", "float", "unsigned", "short", "uint64_t"];
const SIZE_TYPES: [&str; 8] =
    ["int", "int", "int", "long", "size_t", "unsigned", "short", "unsigned short"];

pub fn generate(dice: &mut Dice) -> String {
    let functions =
        (0..FUNCTIONS).map(|number| function(number, Dice(dice.below(usize::MAX) as u64)));
    let subjects: Vec<_> = (0..FUNCTIONS).map(|number| format!("&subject{number}")).collect();
    format!(
        "#include \"random.h\"\n\n{}#ifdef REFERENCE\n\
         const struct subject *const subjects[] = {{{}, NULL}};\n#endif\n",
        functions.collect::<String>(),
        subjects.join(", ")
    )
}

fn arrays(dice: &mut Dice, sizes: &[String], owner: &str) -> Vec<Array> {
    let (usual, is_flat) = (dice.pick(&ELEMENTS), !owner.is_empty() || !dice.one_in(3));
    let array = |name| {
        let mut extents: Vec<_> = (0..dice.pick(&[1, 2, 2])).map(|_| dice.pick(sizes)).collect();
        if dice.one_in(8) {
            // The last size is the smallest, which keeps three dimensions within a slot.
            extents.insert(dice.below(2), sizes[2].clone());
        }
        Array {
            name: format!("{owner}{name}"),
            element: if dice.one_in(8) { dice.pick(&ELEMENTS) } else { usual },
            extents,
            is_flat,
            padding: dice.pick(&[0, 0, 0, 2]),
        }
    };
    ["a", "b", "c", "d"].map(array).into()
}

fn statements(body: &mut Body) -> String {
    let mut text = String::new();
    for _ in 0..body.scope.dice.pick(&[1, 1, 1, 2, 2, 3]) {
        let depth = body.scope.dice.pick(&[1, 2, 2, 2, 2, 3, 3]);
        let nest = body.nest(depth);
        text += &format!("{{ {} next = 0;\n{nest}}}\n", body.counter_type);
        match body.scope.dice.below(10) {
            0 => text += &format!("{{ int next = 0; {}}}\n", body.statement()),
            1 => text += "opaque();\n",
            _ => {}
        }
    }
    match body.scope.dice.below(10) {
        0 => format!("for (int step = 0; step < 2 + opaque(); step++) {{\n{text}}}\n"),
        1 => format!("for (int step = 0; step < {}; step++) {{\n{text}}}\n", body.scope.sizes[2]),
        _ => text,
    }
}

fn function(number: usize, mut dice: Dice) -> String {
    let owner = if dice.one_in(6) { "s->" } else { "" };
    let size = |(name, constants): (&str, [u8; 3])| {
        if dice.one_in(6) { dice.pick(&constants).to_string() } else { format!("{owner}{name}") }
    };
    let sizes = [("n", [16, 32, 33]), ("m", [3, 17, 24]), ("p", [2, 4, 9])].map(size).to_vec();
    let arrays = arrays(&mut dice, &sizes, owner);
    let (size_type, is_restrict) = (dice.pick(&SIZE_TYPES), dice.one_in(3));

    let mut parameters = ["n", "m", "p"].map(|name| format!("{size_type} {name}")).to_vec();
    for array in &arrays {
        let rows = (1..array.extents.len()).filter(|_| !array.is_flat);
        let rows: String = rows.map(|dimension| format!("[{}]", array.length(dimension))).collect();
        let qualifier = if is_restrict { "restrict " } else { "" };
        let name = &array.name[owner.len()..];
        parameters.push(format!("{} (*{qualifier}{name}){rows}", array.element));
    }
    let arguments = "size[0], size[1], size[2], array[0], array[1], array[2], array[3]";
    let (declaration, parameters, arguments) = if owner.is_empty() {
        (String::new(), parameters.join(", "), arguments.into())
    } else {
        let ty = format!("struct problem{number}");
        let declaration = format!("{ty} {{ {}; }};\n", parameters.join("; "));
        (declaration, format!("{ty} *s"), format!("&({ty}){{{arguments}}}"))
    };
    let elements: Vec<_> = arrays.iter().map(|array| format!("KIND({})", array.element)).collect();
    let (element, least_size) = (arrays[0].element, usize::from(!arrays[0].is_flat));
    let scalars = vec![("x".into(), element), ("y".into(), element), ("u".into(), "unsigned")];
    let kept: String = (scalars.iter().enumerate())
        .filter(|_| dice.one_in(2))
        .map(|(position, (name, _)): (_, &(String, _))| format!("kept[{position}] = {name};\n"))
        .collect();
    let oddity = dice.pick(&[5, 9, 16, 40]);
    let scope = Scope { dice, sizes, counters: Vec::new(), arrays, scalars, oddity };
    format!(
        "{declaration}void VERSION(f{number})({parameters}) {{\n\
         {element} x = 1, y = 2; unsigned u = 4294967290u;\n{}{kept}}}\n\
         SUBJECT({number}, ({arguments}), {least_size}, {is_restrict}, {})\n\n",
        statements(&mut Body::new(scope)),
        elements.join(", ")
    )
}
