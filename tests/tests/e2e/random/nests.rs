//! A program of random nests: its sizes, its arrays, and what stands around the nests.

use super::array::{Array, Layout, STRUCTS};
use super::body::Body;
use super::dense;
use super::dice::Dice;
use super::features::{self, Feature};
use super::frame::{ARRAYS, Caller, Frame, Passing, SIZES, Size};
use super::options::Options;
use super::program::Program;
use super::scope::Scope;

const ELEMENTS: [&str; 9] =
    ["double", "double", "double", "float", "float", "unsigned", "short", "uint64_t", "uint8_t"];
const SIZE_TYPES: [&str; 8] =
    ["int", "int", "int", "long", "size_t", "unsigned", "short", "unsigned short"];
const STORAGE_CLASSES: [&str; 3] = ["static", "static", ""];
/// The loops work on copies, as if these were parameters.
const GIVEN: &str = "const struct limits *limit = given.limit; int *status = given.status;\n\
    int room = given.room, one = given.one, step = 0;\n\
    void *cells1 = given.cells[1], *cells3 = given.cells[3];\n";

/// The choices that come before any loop.
struct Plan {
    dice: Dice,
    features: Vec<Feature>,
    /// Whether the first nest is one that the default scheduler gains on.
    is_dense: bool,
}

pub fn generate(name: String, mut dice: Dice, options: &Options) -> Program {
    let features = features::choose(&mut dice, options);
    let has_any = |wanted: &[Feature]| wanted.iter().any(|feature| features.contains(feature));
    // Dense nests get the most lanes and copies, but have no room for a jam or a histogram.
    let eighths = match options.is_forced {
        _ if has_any(&[Feature::Pragmas, Feature::Scatter]) => 1,
        true if has_any(&[Feature::Counters, Feature::Tables, Feature::Guards]) => 5,
        true => 1,
        false => 6,
    };
    let is_dense = dice.below(8) < eighths;
    let mut plan = Plan { dice, features, is_dense };
    let frame = plan.frame(name);
    let sizes = plan.spelled_sizes(&frame);
    let arrays = plan.arrays(&frame, &sizes);
    let Plan { mut dice, features, .. } = plan;

    let element = arrays[0].element;
    let scalars = vec![("x".into(), element), ("y".into(), element), ("u".into(), "unsigned")];
    let kept: String = (scalars.iter().enumerate())
        .filter(|_| dice.one_in(2))
        .map(|(position, (name, _)): (_, &(String, _))| format!("kept[{position}] = {name};\n"))
        .collect();
    let second_field = |array: &Array| {
        Some(Array { element: array.structure()?.1[1], field: ".y", ..array.clone() })
    };
    let mut all: Vec<_> =
        arrays.iter().cloned().chain(arrays.iter().rev().filter_map(second_field)).collect();
    let tables = [1, 3].map(|position| arrays[position].clone());
    // One table is often only filled for the next step, since a nest that uses it is refused.
    if features.contains(&Feature::Tables) && !dice.one_in(4) {
        all[3] = all[1].clone();
    }
    // Odd forms often keep a nest from being transformed, and its features from being tested.
    let is_plain = is_dense || (!features.is_empty() && !dice.one_in(3));
    let oddity = if is_plain { dice.pick(&[40, 200]) } else { dice.pick(&[5, 9, 12, 16, 40]) };
    let counters = Vec::new();
    let constant = |(size, text): (&Size, &String)| size.is_constant.then(|| text.clone());
    let constant_sizes = frame.sizes.iter().zip(&sizes).filter_map(constant).collect();
    let scope = Scope {
        dice,
        features,
        sizes,
        constant_sizes,
        counters,
        arrays: all,
        tables,
        scalars,
        oddity,
        is_straight: true,
    };
    let mut body = Body::new(scope, &frame.name, frame.is_restrict);
    let nests = nests(&mut body, is_dense);
    let statements = repeated(&mut body.scope, nests);
    Program {
        frame,
        arrays,
        is_straight: body.scope.is_straight,
        helpers: body.helpers,
        body: format!(
            "{GIVEN}{element} x = 1, y = 2; unsigned u = 4294967290u;\n{statements}{kept}"
        ),
    }
}

impl Plan {
    fn has(&self, feature: Feature) -> bool {
        self.features.contains(&feature)
    }

    fn frame(&mut self, name: String) -> Frame {
        let passing = match self.dice.below(12) {
            0 | 1 => Passing::Struct { sizes_last: self.dice.one_in(2) },
            2 => Passing::Variables(self.dice.pick(&STORAGE_CLASSES)),
            _ => Passing::Parameters,
        };
        let largest = if self.is_dense { [40, 37, 35] } else { [35, 19, 9] };
        let constants = if self.is_dense {
            [[16, 32, 33], [16, 16, 32], [8, 17, 24]]
        } else {
            [[16, 32, 33], [3, 17, 24], [2, 4, 9]]
        };
        let sizes = [0, 1, 2].map(|position| {
            let is_wanted = self.has(Feature::Counters) && position == usize::from(self.is_dense);
            let is_constant = is_wanted || self.dice.one_in(7);
            let constant = self.dice.pick(&constants[position]);
            Size { largest: if is_constant { constant } else { largest[position] }, is_constant }
        });
        let needs_restrict = [Feature::Pragmas, Feature::Scatter].iter().any(|f| self.has(*f));
        let is_restrict = !self.has(Feature::Exits) && self.dice.one_in(3) != needs_restrict;
        let (caller, size_type) = (Caller::choose(&mut self.dice), self.dice.pick(&SIZE_TYPES));
        Frame { name, passing, caller, size_type, sizes, is_restrict }
    }

    /// A constant stands in the loops themselves, or reaches them when the function is inlined.
    fn spelled_sizes(&mut self, frame: &Frame) -> Vec<String> {
        let is_literal = frame.caller == Caller::Apart || self.dice.one_in(4);
        let spell = |(size, name): (&Size, &str)| {
            if size.is_constant && is_literal {
                size.largest.to_string()
            } else {
                frame.spell(name)
            }
        };
        frame.sizes.iter().zip(SIZES).map(spell).collect()
    }

    fn usual_element(&mut self) -> &'static str {
        if self.has(Feature::Counters) {
            self.dice.pick(&["float", "float", "float", "double"])
        } else if self.has(Feature::Math) || self.has(Feature::Division) {
            self.dice.pick(&["float", "double"])
        } else {
            self.dice.pick(&ELEMENTS)
        }
    }

    fn extents(&mut self, position: usize, sizes: &[String], is_struct: bool) -> Vec<String> {
        if self.is_dense {
            return dense::extents(&mut self.dice, position, sizes);
        }
        // A jam is legal where iterations write cells of their own, and pays where they share loads.
        if self.has(Feature::Pragmas) {
            let choices = [&sizes[..2], &sizes[..1], &sizes[1..2]];
            return self.dice.pick(&choices[..if position < 2 { 1 } else { 3 }]).to_vec();
        }
        let dice = &mut self.dice;
        let mut extents: Vec<_> = (0..dice.pick(&[1, 2, 2])).map(|_| dice.pick(sizes)).collect();
        if dice.one_in(8) && !is_struct {
            // The last size is the smallest, which keeps three dimensions within a slot.
            extents.insert(dice.below(2), sizes[2].clone());
        }
        extents
    }

    fn arrays(&mut self, frame: &Frame, sizes: &[String]) -> Vec<Array> {
        let usual = self.usual_element();
        let usual_layout = match self.dice.below(8) {
            0 => Layout::RowPointers,
            1 | 2 if frame.passing == Passing::Parameters => Layout::Rows,
            _ => Layout::Flat,
        };
        let has_structs = self.dice.one_in(8);
        let owns_arrays = self.dice.below(8) < if self.has(Feature::Tables) { 6 } else { 1 };
        let array = |(position, name): (usize, &str)| {
            let is_table = self.has(Feature::Tables) && position % 2 == 1;
            let is_scattered = self.has(Feature::Scatter) && position == 1 && !is_table;
            let is_other = !is_table && self.dice.one_in(8);
            let element = if is_other { self.dice.pick(&ELEMENTS) } else { usual };
            let is_struct = has_structs && STRUCTS.iter().any(|(_, fields)| fields[0] == element);
            let mut extents = self.extents(position, sizes, is_struct);
            if is_table || is_scattered {
                extents.resize(2, sizes[1].clone());
            }
            let is_own = (owns_arrays || is_scattered) && (is_table || !self.dice.one_in(4));
            let layout = match usual_layout {
                _ if is_table => Layout::RowPointers,
                Layout::RowPointers if extents.len() == 2 => Layout::RowPointers,
                _ if is_own && extents.len() < 3 && !self.dice.one_in(4) => Layout::Rows,
                Layout::Rows if !is_own && !is_scattered => Layout::Rows,
                _ => Layout::Flat,
            };
            Array {
                name: if is_own { name.into() } else { frame.spell(name) },
                element,
                extents,
                layout,
                padding: self.dice.pick(&[0, 0, 0, 2]),
                field: if is_struct && !is_table && !self.dice.one_in(3) { ".x" } else { "" },
                storage: is_own.then(|| self.dice.pick(&STORAGE_CLASSES)),
                is_scattered,
            }
        };
        ARRAYS.into_iter().enumerate().map(array).collect()
    }
}

fn nests(body: &mut Body, is_dense: bool) -> String {
    let mut text = String::new();
    let count = if body.scope.dice.one_in(5) { body.scope.dice.pick(&[2, 2, 2, 3]) } else { 1 };
    for position in 0..count {
        let is_featured = position == 0 && !body.scope.features.is_empty();
        let depth = if is_featured { 2 } else { body.scope.dice.pick(&[1, 2, 2, 2, 2, 2, 3, 3]) };
        let nest = if is_dense && position == 0 { body.dense_nest() } else { body.nest(depth) };
        text += &format!("{{ {} next = 0;\n{nest}}}\n", body.counter_type);
        match body.scope.dice.below(10) {
            0 => text += &format!("{{ int next = 0; {}}}\n", body.statement()),
            1 => text += "opaque();\n",
            _ => {}
        }
    }
    text
}

/// Sometimes puts a loop around the nests, in which two arrays may take turns.
fn repeated(scope: &mut Scope, nests: String) -> String {
    let steps = format!("for (int step = 0; step < {}; step++)", scope.sizes[2]);
    let [a, b] = [0, 1].map(|position| scope.arrays[position].clone());
    if scope.has(Feature::Tables) && !scope.dice.one_in(4) {
        let swap = scope.tables[0].swap_with(&scope.tables[1]);
        return format!("for (int step = 0; step < 3 * one; step++) {{\n{nests}{swap}}}\n");
    }
    match scope.dice.below(16) {
        0 => format!("for (int step = 0; step < 2 + opaque(); step++) {{\n{nests}}}\n"),
        1 => format!("{steps} {{\n{nests}}}\n"),
        2 if a.can_swap_with(&b) => format!("{steps} {{\n{nests}{}}}\n", a.swap_with(&b)),
        _ => nests,
    }
}
