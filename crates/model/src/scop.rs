//! The types of the model.

use std::collections::BTreeMap;
use std::rc::Rc;

use jscop_expr::Expr;
use jscop_isl::{Map, Set};
use jscop_schema::{AccessKind, Processor, Profile, Reduction, Target};

use crate::execution::Index;
use crate::{Execution, Machine, Tree};

/// The original: the premises that every proposal is judged against.
///
/// Its domains are finite, and its order runs every instance once and orders all that conflict.
#[derive(Clone, Debug)]
pub struct Scop {
    pub(crate) context: Set,
    pub(crate) arrays: Vec<Array>,
    pub(crate) statements: Vec<Statement>,
    pub(crate) order: Tree,
    pub(crate) index: Rc<Index>,
    pub(crate) target: Target,
    pub(crate) profile: Option<Rc<Profile>>,
    pub(crate) processors: Vec<Processor>,
    pub(crate) is_stock: bool,
}

impl Scop {
    /// `{ : }` over all the parameters.
    pub fn context(&self) -> &Set {
        &self.context
    }

    pub fn arrays(&self) -> &[Array] {
        &self.arrays
    }

    pub fn statements(&self) -> &[Statement] {
        &self.statements
    }

    pub fn order(&self) -> &Tree {
        &self.order
    }

    pub fn machine(&self) -> Machine {
        self.target.into()
    }

    /// That on a processor with wider vectors, or the target's own.
    pub fn machine_on(&self, processor: Option<Processor>) -> Machine {
        processor.map_or(self.target, |own| own.target(self.target)).into()
    }

    pub fn profile(&self) -> Option<&Profile> {
        self.profile.as_deref()
    }

    /// Those that a schedule may have versions for, widest first.
    pub fn processors(&self) -> &[Processor] {
        &self.processors
    }

    /// Whether stock Polly wrote the file, and so will read the answer.
    pub fn is_stock(&self) -> bool {
        self.is_stock
    }

    pub fn execution(&self) -> Execution<'_> {
        Execution { statements: &self.statements, index: self.index.clone() }
    }

    /// The proposal that changes nothing.
    pub fn unchanged(&self) -> Proposal {
        let statement = |statement: &Statement| Statement { is_copy: false, ..statement.clone() };
        Proposal {
            context: self.context.clone(),
            when: None,
            processor: None,
            arrays: self.arrays.clone(),
            statements: self.statements.iter().map(statement).collect(),
            order: self.order.clone(),
            parts: BTreeMap::new(),
            repeated: Vec::new(),
        }
    }
}

/// What a scheduler wants to run in the original's place. None of it is trusted.
#[derive(Clone, Debug)]
pub struct Proposal {
    pub context: Set,
    /// The parameter values for which the proposal is meant.
    pub when: Option<Set>,
    /// If it is only for a processor with wider vectors than the target's.
    pub processor: Option<Processor>,
    /// The original's arrays at their own positions, then the new ones.
    pub arrays: Vec<Array>,
    /// In any order: they are matched with the original's by name.
    pub statements: Vec<Statement>,
    /// The statements that take over instances of one of the original's, with that one's name.
    pub parts: BTreeMap<usize, String>,
    pub order: Tree,
    /// Instances, by statement, that a flat map gives several timestamps; no tree can say that.
    pub repeated: Vec<(usize, Set)>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Array {
    pub name: String,
    /// LLVM's name for the type. Stock Polly gives none for scalars.
    pub element: Option<String>,
    /// One for each dimension; `None` where it is not an affine function of the parameters.
    pub sizes: Vec<Option<Expr>>,
    /// Whether the program reads it after the region.
    pub live: bool,
    pub variable: Option<String>,
}

impl Array {
    /// The size of an element; eight if the type does not tell.
    pub fn element_bytes(&self) -> u32 {
        match self.element.as_deref() {
            Some("i1" | "i8") => 1,
            Some("i16" | "half" | "bfloat") => 2,
            Some("i32" | "float") => 4,
            Some("i128" | "fp128" | "x86_fp80") => 16,
            _ => 8,
        }
    }

    /// The name that people know it by.
    pub fn source_name(&self) -> &str {
        self.variable.as_ref().unwrap_or(&self.name)
    }
}

#[derive(Clone, Debug)]
pub struct Statement {
    pub name: String,
    /// `{ name[iterators] }`
    pub domain: Set,
    /// In the order in which one instance makes them.
    pub accesses: Vec<Access>,
    pub is_copy: bool,
    pub reduction: Option<Reduction>,
    pub operations: BTreeMap<String, u32>,
    /// Those of them that only some data asks for.
    pub guarded: BTreeMap<String, u32>,
    /// Those of them that an earlier statement in the same loops does too.
    pub repeated: BTreeMap<String, u32>,
    pub file: Option<String>,
    pub line: Option<u32>,
}

impl Statement {
    /// In bytes. It decides how many lanes fill a register.
    pub fn widest_element(&self, arrays: &[Array]) -> u32 {
        self.accesses.iter().map(|access| arrays[access.array].element_bytes()).max().unwrap_or(1)
    }

    /// A statement that moves the value of one cell to another.
    pub fn copy(domain: Set, read: (usize, Map), write: (usize, Map)) -> Self {
        let access = |kind, (array, relation)| Access { kind, must: true, array, relation };
        Self {
            name: domain.tuple_name().unwrap_or_default(),
            domain,
            accesses: vec![access(AccessKind::Read, read), access(AccessKind::Write, write)],
            is_copy: true,
            reduction: None,
            operations: BTreeMap::new(),
            guarded: BTreeMap::new(),
            repeated: BTreeMap::new(),
            file: None,
            line: None,
        }
    }

    /// `{ instance -> cell }` of one access, for the instances that run.
    pub fn touches(&self, access: usize) -> Map {
        self.accesses[access].relation.intersect_domain(&self.domain)
    }
}

#[derive(Clone, Debug)]
pub struct Access {
    pub kind: AccessKind,
    pub must: bool,
    pub array: usize,
    /// `{ instance -> cell }`, not restricted to the statement's domain.
    pub relation: Map,
}

impl Access {
    pub fn is_write(&self) -> bool {
        self.kind == AccessKind::Write
    }
}
