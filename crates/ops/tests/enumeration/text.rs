//! A program as a JSCoP file.

use std::fmt;

use itertools::Itertools;
use jscop_schema::{self as wire, AccessKind, Jscop};

use crate::program::{Access, Condition, Leaf, Mark, Program, Term, Tree};

impl fmt::Display for Term {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Number(value) => write!(formatter, "{value}"),
            Self::N => write!(formatter, "n"),
            Self::Dim(position) => write!(formatter, "i{position}"),
            Self::Sum(a, b) => write!(formatter, "{a} + {b}"),
            Self::Negated(a) => write!(formatter, "-({a})"),
            Self::Quotient(a, divisor) => write!(formatter, "floor(({a})/{divisor})"),
            Self::Remainder(a, divisor) => write!(formatter, "(({a}) mod {divisor})"),
        }
    }
}

fn condition(terms: &Condition) -> String {
    terms.iter().map(|term| format!("{term} >= 0 and ")).join("") + "true"
}

fn braced(pieces: impl IntoIterator<Item = String>) -> String {
    format!("[n] -> {{ {} }}", pieces.into_iter().join("; "))
}

fn tuple(terms: &[Term]) -> String {
    format!("[{}]", terms.iter().map(|term| format!("({term})")).join(", "))
}

impl Program {
    pub fn to_jscop(&self) -> Jscop {
        let parameters = |terms| braced([format!(": {}", condition(terms))]);
        let domains = (0..self.statements.len()).map(|index| self.instance(index));
        let array = |(index, array): (usize, &crate::program::Array)| wire::Array {
            name: format!("A{index}"),
            sizes: array.sizes.iter().map(Term::to_string).collect(),
            element: if array.is_float { "float" } else { "double" }.into(),
            temporary: !array.is_live,
            ..Default::default()
        };
        Jscop {
            version: Some(1),
            context: parameters(&self.context),
            when: (!self.when.is_empty()).then(|| parameters(&self.when)),
            arrays: Some(self.arrays.iter().enumerate().map(array).collect()),
            statements: (0..self.statements.len()).map(|index| self.statement(index)).collect(),
            sched_tree: (!self.is_flat).then(|| {
                format!("{{ domain: \"{}\"{} }}", braced(domains), self.child(&self.tree, 0))
            }),
            ..Default::default()
        }
    }

    fn instance(&self, statement: usize) -> String {
        let dimensions = 0..self.statements[statement].dimensions;
        format!("S{statement}[{}]", dimensions.map(Term::Dim).join(", "))
    }

    fn statement(&self, index: usize) -> wire::Statement {
        let (statement, instance) = (&self.statements[index], self.instance(index));
        let piece = |leaf: Leaf| {
            format!("{instance} -> {} : {}", tuple(&leaf.times), condition(&leaf.filter))
        };
        let pieces = self.tree.flattened().into_iter().filter(|leaf| leaf.statement == index);
        wire::Statement {
            name: format!("S{index}"),
            domain: braced([format!("{instance} : {}", condition(&statement.domain))]),
            schedule: self.is_flat.then(|| braced(pieces.map(piece))),
            accesses: statement.accesses.iter().map(|access| relation(&instance, access)).collect(),
            copy: statement.is_copy,
            part_of: statement.part_of.map(|whole| format!("S{whole}")),
            reduction: statement.reduction.map(|operator| wire::Reduction {
                operator: ["add", "mul"][usize::from(operator)].into(),
                read: 0,
                write: statement.accesses.len() - 1,
            }),
            ..Default::default()
        }
    }

    fn child(&self, tree: &Tree, depth: usize) -> String {
        let marked = |mark: String, child| format!(", child: {{ mark: \"{mark}\"{child} }}");
        match tree {
            Tree::Leaf(_) => String::new(),
            Tree::Private(array, body) => {
                marked(format!("private A{array}"), self.child(body, depth))
            }
            Tree::Loop(mark, body) => {
                let (band, body) = (self.band(&tree.leaves(), depth), self.child(body, depth + 1));
                let band = format!(", child: {{ schedule: \"[n] -> [{{ {band} }}]\"{body} }}");
                match mark {
                    Some(Mark::Parallel) => marked("parallel".into(), band),
                    Some(Mark::Vector(lanes)) => marked(format!("vector {lanes}"), band),
                    Some(Mark::Jam(count)) => marked(format!("jam {count}"), band),
                    Some(Mark::Unroll(count)) => marked(format!("unroll {count}"), band),
                    None => band,
                }
            }
            Tree::Branch { is_ordered, children } => {
                let kept = |leaf: &Leaf| {
                    format!("{} : {}", self.instance(leaf.statement), condition(&leaf.filter))
                };
                let filter = |child: &Tree| {
                    let kept = braced(child.leaves().into_iter().map(kept));
                    format!("{{ filter: \"{kept}\"{} }}", self.child(child, depth))
                };
                let kind = if *is_ordered { "sequence" } else { "set" };
                format!(", child: {{ {kind}: [ {} ] }}", children.iter().map(filter).join(", "))
            }
        }
    }

    /// isl adds up pieces that overlap, so leaves with the same time share one piece.
    fn band(&self, leaves: &[&Leaf], depth: usize) -> String {
        let key = |leaf: &&&Leaf| (leaf.statement, leaf.times[depth].to_string());
        let groups =
            leaves.iter().into_group_map_by(key).into_iter().sorted_by(|a, b| a.0.cmp(&b.0));
        let mut pieces = groups.map(|((statement, time), leaves)| {
            let filters =
                leaves.iter().map(|leaf| format!("({})", condition(&leaf.filter))).join(" or ");
            format!("{} -> [({time})] : {filters}", self.instance(statement))
        });
        pieces.join("; ")
    }
}

fn relation(instance: &str, access: &Access) -> wire::Access {
    let piece = |offset: i64| {
        let mut subscripts = access.subscripts.clone();
        subscripts.iter_mut().rev().take(1).for_each(|last| *last = last.clone() + offset);
        let only_if = condition(&access.only_if);
        format!("{instance} -> A{}{} : {only_if}", access.array, tuple(&subscripts))
    };
    wire::Access {
        kind: if access.is_write { AccessKind::Write } else { AccessKind::Read },
        relation: braced((0..=i64::from(access.is_spread)).map(piece)),
        must: access.must,
        unknown: Default::default(),
    }
}
