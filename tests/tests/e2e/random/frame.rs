//! What surrounds the loops: their function, its caller, and the entry in the driver's table.

use super::array::{Array, Layout};
use super::dice::Dice;
use super::program::Program;

pub const SIZES: [&str; 3] = ["n", "m", "p"];
pub const ARRAYS: [&str; 4] = ["a", "b", "c", "d"];

/// How the sizes and the pointers reach the function.
#[derive(Clone, Copy, PartialEq)]
pub enum Passing {
    Parameters,
    /// As the fields of `*s`. The last ones are sometimes out of reach.
    Struct {
        sizes_last: bool,
    },
    /// In variables with this storage class.
    Variables(&'static str),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Caller {
    Apart,
    Inlined,
    /// The function is inlined into a loop that swaps two arguments, so `restrict` holds for one
    /// iteration only.
    Repeating,
}

#[derive(Clone, Copy)]
pub struct Size {
    pub largest: usize,
    /// Whether the caller always passes the largest, as a constant.
    pub is_constant: bool,
}

pub struct Frame {
    pub name: String,
    pub passing: Passing,
    pub caller: Caller,
    pub size_type: &'static str,
    pub sizes: [Size; 3],
    pub is_restrict: bool,
}

impl Caller {
    pub fn choose(dice: &mut Dice) -> Self {
        match dice.below(16) {
            0..3 => Self::Inlined,
            3 => Self::Repeating,
            _ => Self::Apart,
        }
    }
}

impl Frame {
    /// What the loops call a size or an array.
    pub fn spell(&self, name: &str) -> String {
        match self.passing {
            Passing::Parameters => name.into(),
            Passing::Struct { .. } => format!("s->{name}"),
            Passing::Variables(_) => self.global(name),
        }
    }

    pub fn global(&self, name: &str) -> String {
        format!("VERSION({}_{name})", self.name)
    }
}

/// A size or a pointer that the caller hands over.
struct Argument {
    name: String,
    declaration: String,
    value: String,
}

/// The declarator is `*name` for a pointer to the array, and `name[N]` for the array itself.
fn declare(array: &Array, declarator: &str) -> String {
    let ty = array.cell_type();
    let length = |inner| if array.storage.is_some() { "PITCH".into() } else { array.length(inner) };
    let rows: String =
        (1..array.extents.len()).map(|inner| format!("[{}]", length(inner))).collect();
    match array.layout {
        Layout::Flat => format!("{ty} {declarator}"),
        Layout::Rows => format!("{ty} ({declarator}){rows}"),
        Layout::RowPointers => format!("{ty} *{declarator}"),
    }
}

impl Program {
    pub fn write(&self) -> String {
        let Self { frame, helpers, body, .. } = self;
        let [kernel, call, moving, version] = [
            frame.global("kernel"),
            frame.global("call"),
            frame.global("move"),
            frame.name.clone(),
        ];
        let (own_arrays, moves) = self.own_arrays();
        let (declarations, parameters, calling) = self.handover(&kernel);
        let attributes = match frame.caller {
            Caller::Apart => "__attribute__((noinline))",
            _ => "static __attribute__((always_inline))",
        };
        format!(
            "{own_arrays}{declarations}{helpers}\
             {attributes} void {kernel}({parameters}) {{\n{}{body}}}\n\
             static void {call}(const int *size, void *const *array) {{\n{}}}\n\
             static void {moving}(bool in, void *const *array) {{ {moves}}}\n\
             const struct version VERSION({version}) = {{{call}, {moving}}};\n{}\n",
            self.local_pointers(),
            self.calls(&calling),
            self.subject(),
        )
    }

    /// The definitions of static and global arrays, and the statements that copy them.
    fn own_arrays(&self) -> (String, String) {
        let (mut definitions, mut moves) = (String::new(), String::new());
        for (position, array) in self.arrays.iter().enumerate() {
            let Some(storage) = array.storage else { continue };
            let name = self.frame.global(&format!("own_{}", ARRAYS[position]));
            let length = match array.layout {
                Layout::Flat => format!("SLOT_BYTES / sizeof({})", array.cell_type()),
                Layout::Rows => "PITCH".into(),
                Layout::RowPointers => "MAX_ROWS".into(),
            };
            definitions +=
                &format!("{storage} {};\n", declare(array, &format!("{name}[{length}]")));
            moves += &format!("MOVE({name}, array[{position}]); ");
        }
        (definitions, moves)
    }

    /// The loops swap pointers, which neither an array nor a `restrict` parameter allows.
    fn local_pointers(&self) -> String {
        let local = |(array, name): (&Array, &str)| {
            let source = match array.storage {
                Some(_) => self.frame.global(&format!("own_{name}")),
                None if self.frame.passing == Passing::Parameters => format!("passed_{name}"),
                None => return None,
            };
            Some(format!("{} = {source};\n", declare(array, &format!("*{name}"))))
        };
        self.arrays.iter().zip(ARRAYS).filter_map(local).collect()
    }

    fn arguments(&self) -> Vec<Argument> {
        let frame = &self.frame;
        let name = |name: &str, prefix: &str| match frame.passing {
            Passing::Parameters => format!("{prefix}{name}"),
            Passing::Struct { .. } => name.into(),
            Passing::Variables(_) => frame.global(name),
        };
        let size = |(position, size): (usize, &Size)| {
            let name = name(SIZES[position], "");
            let value = if size.is_constant {
                size.largest.to_string()
            } else {
                format!("size[{position}]")
            };
            Argument { declaration: format!("{} {name}", frame.size_type), name, value }
        };
        let pointer = |(position, array): (usize, &Array)| {
            let name = name(ARRAYS[position], "passed_");
            let qualifier = if frame.is_restrict { "restrict " } else { "" };
            let declaration = declare(array, &format!("*{qualifier}{name}"));
            array.storage.is_none().then(|| Argument {
                name,
                declaration,
                value: ARRAYS[position].into(),
            })
        };
        let sizes = frame.sizes.iter().enumerate().map(size);
        let mut all: Vec<_> =
            sizes.chain(self.arrays.iter().enumerate().filter_map(pointer)).collect();
        if frame.passing == (Passing::Struct { sizes_last: true }) {
            all.rotate_left(SIZES.len());
        }
        all
    }

    /// What stands before the function, its parameters, and the statement that calls it.
    fn handover(&self, kernel: &str) -> (String, String, String) {
        let arguments = self.arguments();
        let list = |separator, text: &dyn Fn(&Argument) -> String| {
            arguments.iter().map(text).collect::<Vec<_>>().join(separator)
        };
        let values = list(", ", &|argument| argument.value.clone());
        let declared = |separator| list(separator, &|argument| argument.declaration.clone());
        match self.frame.passing {
            Passing::Parameters => (String::new(), declared(", "), format!("{kernel}({values});")),
            Passing::Struct { .. } => {
                let ty = format!("struct {}", self.frame.name);
                let call = format!("{kernel}(place(&({ty}){{{values}}}, sizeof({ty})));");
                (format!("{ty} {{ {}; }};\n", declared("; ")), format!("{ty} *s"), call)
            }
            Passing::Variables(storage) => (
                list("", &|argument| format!("{storage} {};\n", argument.declaration)),
                "void".into(),
                list("", &|Argument { name, value, .. }| format!("{name} = {value}; "))
                    + &format!("{kernel}();"),
            ),
        }
    }

    fn calls(&self, call: &str) -> String {
        let pointers = "void *a = array[0], *b = array[1], *c = array[2], *d = array[3];";
        if self.frame.caller != Caller::Repeating {
            return format!("{pointers}\n{call}\n");
        }
        let [a, b] = [0, 1].map(|position| &self.arrays[position]);
        let can_swap = a.can_swap_with(b) && a.storage.or(b.storage).is_none();
        let swap = if can_swap { "void *old = a; a = b; b = old;" } else { "" };
        format!(
            "{pointers}\nfor (int turn = 0, turns = 2 * given.one; turn < turns; turn++) \
             {{ {call} {swap} }}\n"
        )
    }

    fn subject(&self) -> String {
        let Self { frame, arrays, is_straight, .. } = self;
        // A variable-length array cannot be empty.
        let least = usize::from(arrays.iter().any(|array| array.layout == Layout::Rows));
        let sizes = frame.sizes.map(|Size { largest, is_constant }| {
            format!("{{{}, {largest}}}", if is_constant { largest } else { least })
        });
        let describe = |array: &Array| {
            let kind = match array.element {
                "double" => "DOUBLES",
                "float" => "FLOATS",
                _ => "INTEGERS",
            };
            let may_overlap = !frame.is_restrict && array.storage.is_none();
            let has_table = array.layout == Layout::RowPointers;
            format!("ARRAY({kind}, {}, {may_overlap}, {has_table}), ", array.cell_type())
        };
        let arrays: String = arrays.iter().map(describe).collect();
        format!("SUBJECT({}, {{{}}}, {is_straight}, {{{arrays}}})\n", frame.name, sizes.join(", "))
    }
}
