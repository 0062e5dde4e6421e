//! The arrays of a random program.

/// Each with the types of its fields.
pub const STRUCTS: [(&str, [&str; 2]); 3] = [
    ("struct doubles", ["double", "double"]),
    ("struct floats", ["float", "float"]),
    ("struct integers", ["unsigned", "short"]),
];

#[derive(Clone, Default)]
pub struct Array {
    pub name: String,
    pub element: &'static str,
    pub extents: Vec<String>,
    pub layout: Layout,
    pub padding: usize,
    /// What follows the subscripts, in an array of structs.
    pub field: &'static str,
    /// The storage class, if the array or its table is the program's own and not the driver's.
    pub storage: Option<&'static str>,
    /// Whether its subscripts are fixed or come from data, as those of a histogram do.
    pub is_scattered: bool,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Layout {
    /// A plain pointer, whose subscripts may leave their rows.
    #[default]
    Flat,
    Rows,
    RowPointers,
}

pub fn is_float(element: &str) -> bool {
    ["double", "float"].contains(&element)
}

impl Array {
    pub fn is_flat(&self) -> bool {
        self.layout == Layout::Flat
    }

    pub fn length(&self, dimension: usize) -> String {
        match self.padding {
            0 => self.extents[dimension].clone(),
            padding => format!("({} + {padding})", self.extents[dimension]),
        }
    }

    pub fn at(&self, subscripts: &[String]) -> String {
        if !self.is_flat() {
            return format!("{}[{}]{}", self.name, subscripts.join("]["), self.field);
        }
        let index = (1..subscripts.len()).fold(subscripts[0].clone(), |outer, dimension| {
            format!("({outer}) * {} + ({})", self.length(dimension), subscripts[dimension])
        });
        format!("{}[{index}]{}", self.name, self.field)
    }

    pub fn structure(&self) -> Option<(&'static str, [&'static str; 2])> {
        STRUCTS.into_iter().find(|(_, fields)| !self.field.is_empty() && fields[0] == self.element)
    }

    /// The type of a whole cell.
    pub fn cell_type(&self) -> &'static str {
        self.structure().map_or(self.element, |(ty, _)| ty)
    }

    /// Whether each can stand in for the other. Rows may differ in length, and so in type.
    pub fn can_swap_with(&self, other: &Self) -> bool {
        (self.element, self.field, self.layout) == (other.element, other.field, other.layout)
            && self.layout != Layout::Rows
            && self.name != other.name
    }

    pub fn swap_with(&self, other: &Self) -> String {
        format!("{{ void *old = {0}; {0} = {1}; {1} = old; }}\n", self.name, other.name)
    }
}
