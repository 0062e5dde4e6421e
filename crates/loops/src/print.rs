//! The loop tree as C, for people to read.

use itertools::Itertools;
use jscop_check::Checked;
use jscop_expr::Cond;

use crate::{Cell, Instance, Loop, Node, Place, Program};

/// A remark on the loop at some depth around some statements.
pub type Annotate<'a> = &'a dyn Fn(&[usize], usize) -> Option<String>;

pub fn to_c(program: &Program, checked: &Checked, annotate: Annotate) -> String {
    let mut printer = Printer { checked, annotate, text: String::new(), indent: 0 };
    for array in &checked.arrays()[checked.own_arrays()..] {
        let sizes: String = array.sizes.iter().flatten().map(|size| format!("[{size}]")).join("");
        printer.line(&format!(
            "{} {}{sizes};",
            array.element.as_deref().unwrap_or("?"),
            array.name
        ));
    }
    printer.node(&program.body);
    printer.text
}

struct Printer<'a> {
    checked: &'a Checked,
    annotate: Annotate<'a>,
    text: String,
    indent: usize,
}

impl Printer<'_> {
    fn line(&mut self, line: &str) {
        self.text += &format!("{:1$}{line}\n", "", 2 * self.indent);
    }

    fn indented(&mut self, node: &Node) {
        self.indent += 1;
        self.node(node);
        self.indent -= 1;
    }

    fn node(&mut self, node: &Node) {
        match node {
            Node::Block(children) => children.iter().for_each(|child| self.node(child)),
            Node::For(inner) => self.for_loop(inner),
            Node::If { condition, then, otherwise } => {
                self.line(&format!("if ({condition}) {{"));
                self.indented(then);
                if !otherwise.instances().is_empty() {
                    self.line("} else {");
                    self.indented(otherwise);
                }
                self.line("}");
            }
            Node::Hold { registers, body } => {
                let cells = registers
                    .iter()
                    .map(|register| (self.cell(&register.cell), guarded(&register.cell.guard)))
                    .collect_vec();
                for (index, (cell, guard)) in cells.iter().enumerate() {
                    self.line(&format!("{guard}r{index} = {cell};"));
                }
                self.node(body);
                for (index, (cell, guard)) in cells.iter().enumerate() {
                    self.line(&format!("{guard}{cell} = r{index};"));
                }
            }
            Node::Run(instance) => self.instance(instance),
        }
    }

    fn for_loop(&mut self, inner: &Loop) {
        let Loop { depth, first, limit, step, mark, body } = inner;
        let statements =
            body.instances().iter().map(|instance| instance.statement).unique().collect_vec();
        let named = statements
            .iter()
            .map(|index| &self.checked.statements()[*index])
            .find_or_first(|statement| !statement.is_copy);
        let name = named.map(|statement| format!("{}.{depth}", statement.name));
        let remarks =
            [name, mark.map(|mark| mark.to_string()), (self.annotate)(&statements, *depth)];
        let step = if *step == 1 { "++".into() } else { format!(" += {step}") };
        let end = if limit.constant_term() == -1 {
            format!("< {}", limit + 1)
        } else {
            format!("<= {limit}")
        };
        let remarks = remarks.into_iter().flatten().join(", ");
        self.line(&format!(
            "for (long c{depth} = {first}; c{depth} {end}; c{depth}{step}) {{  // {remarks}"
        ));
        self.indented(body);
        self.line("}");
    }

    fn instance(&mut self, instance: &Instance) {
        let statement = &self.checked.statements()[instance.statement];
        let places = |writes: bool| {
            let accesses = instance.places.iter().zip(&statement.accesses);
            accesses
                .filter(|(_, access)| access.is_write() == writes)
                .map(|(place, _)| self.place(place))
                .join(", ")
        };
        let lanes =
            if instance.lanes > 1 { format!(", {} lanes", instance.lanes) } else { String::new() };
        let (name, coordinates) = (&statement.name, instance.coordinates.iter().join(", "));
        self.line(&format!(
            "{}{name}({coordinates});  // {} <- {}{lanes}",
            guarded(&instance.guard),
            places(true),
            places(false)
        ));
    }

    fn place(&self, place: &Place) -> String {
        match place {
            Place::Memory(cell) => self.cell(cell),
            Place::Register { index, .. } => format!("r{index}"),
            Place::Somewhere(array) => format!("{}[*]", self.checked.arrays()[*array].name),
        }
    }

    fn cell(&self, cell: &Cell) -> String {
        let subscripts = cell.subscripts.iter().map(|subscript| format!("[{subscript}]")).join("");
        format!("{}{subscripts}", self.checked.arrays()[cell.array].name)
    }
}

fn guarded(guard: &Cond) -> String {
    if guard.is_true() { String::new() } else { format!("if ({guard}) ") }
}
