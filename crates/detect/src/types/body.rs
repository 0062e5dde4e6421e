//! The operations of a statement.

use jscop_expr::Expr;
use jscop_llvm::{Type, Value};

#[derive(Clone)]
pub struct Body {
    /// Each uses only those before it. If none writes, the statement's last access gets the last.
    pub terms: Vec<Term>,
    /// An instruction at the statement's place in the source.
    pub anchor: Value,
    /// The last operations may be regrouped, so their `nsw` and `nuw` flags no longer hold.
    pub is_reduction: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Term {
    /// The cell of the statement's access at this position.
    Read(usize),
    Write {
        access: usize,
        value: usize,
    },
    /// What the original's load does, at an address that depends on data.
    Load {
        instruction: Value,
        address: usize,
    },
    Store {
        instruction: Value,
        address: usize,
        value: usize,
    },
    /// A value from before the region.
    Outside(Value),
    /// A function of the instance, modulo the type's width; with a base, an address.
    Counter {
        base: Option<Value>,
        value: Expr,
        ty: Type,
    },
    /// The value of this type whose bytes all equal a byte from before the region.
    Bytes {
        byte: Value,
        ty: Type,
    },
    Operation {
        instruction: Value,
        operands: Vec<usize>,
    },
    /// What the instruction `part` takes out of the result of a call that has no effects.
    Part {
        call: Value,
        operands: Vec<usize>,
        part: Value,
    },
    /// The bytes of some terms in a row, from the byte `start` on, as another type.
    Reinterpret {
        pieces: Vec<usize>,
        start: i128,
        ty: Type,
    },
    /// A condition, the value if it holds, and the value if not.
    Select([usize; 3]),
    Equal([usize; 2]),
    /// An integer, extended or truncated.
    Resize(usize, Type),
    /// Has no effect, and any value, unless the term `guard`, its predicate, holds.
    If {
        guard: usize,
        term: Box<Term>,
    },
    /// Begins a loop with variables that start at these values.
    Enter(Vec<usize>),
    /// A variable of the innermost loop.
    Carried(usize),
    /// Ends the innermost loop, which runs once more while `again` holds.
    Repeat {
        again: usize,
        nexts: Vec<usize>,
        results: Vec<usize>,
    },
    /// A result of the loop that has just ended, from its last iteration; zero if it had none.
    Result(usize),
}

impl Body {
    /// The term without which the body has no effect, if it has one write and that has a predicate.
    pub fn guard(&self) -> Option<usize> {
        let [others @ .., last @ Term::If { guard, .. }] = &self.terms[..] else { return None };
        let is_simple = |term: &Term| !term.writes() && !matches!(term, Term::Repeat { .. });
        (last.writes() && others.iter().all(is_simple)).then_some(*guard)
    }
}

impl Term {
    /// The positions of the terms that it uses. A condition comes first.
    pub fn operands(&self) -> Vec<usize> {
        self.clone().operands_mut().into_iter().map(|position| *position).collect()
    }

    pub fn operands_mut(&mut self) -> Vec<&mut usize> {
        match self {
            Self::Write { value: operand, .. }
            | Self::Load { address: operand, .. }
            | Self::Resize(operand, _) => vec![operand],
            Self::Store { address, value, .. } => vec![address, value],
            Self::Operation { operands, .. }
            | Self::Part { operands, .. }
            | Self::Reinterpret { pieces: operands, .. }
            | Self::Enter(operands) => operands.iter_mut().collect(),
            Self::Select(operands) => operands.iter_mut().collect(),
            Self::Equal(operands) => operands.iter_mut().collect(),
            Self::If { guard, term } => [guard].into_iter().chain(term.operands_mut()).collect(),
            Self::Repeat { again, nexts, results } => {
                [again].into_iter().chain(nexts).chain(results).collect()
            }
            _ => Vec::new(),
        }
    }

    /// The original's operation or call that it repeats.
    pub fn operation(&self) -> Option<Value> {
        match *self.bare() {
            Self::Operation { instruction, .. } | Self::Part { call: instruction, .. } => {
                Some(instruction)
            }
            _ => None,
        }
    }

    /// Without its predicate.
    pub fn bare(&self) -> &Self {
        if let Self::If { term, .. } = self { term } else { self }
    }

    pub fn writes(&self) -> bool {
        matches!(self.bare(), Self::Write { .. } | Self::Store { .. })
    }
}
