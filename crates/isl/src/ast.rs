//! isl's loop generator, and the trees that it makes.

use std::ffi::c_int;

use crate::binding::{Argument, Raw, Returned};
use crate::context::context;
use crate::{Error, Id, Result, Schedule, Set, Val};

object!(pub(crate) AstBuild: isl_ast_build_copy, isl_ast_build_free);
object!(pub(crate) IdList: isl_id_list_copy, isl_id_list_free);
object!(pub AstNode: isl_ast_node_copy, isl_ast_node_free, isl_ast_node_to_C_str);
object!(pub AstExpr: isl_ast_expr_copy, isl_ast_expr_free, isl_ast_expr_to_C_str);

list!(AstNodeList of AstNode: isl_ast_node_list_copy, isl_ast_node_list_free,
    isl_ast_node_list_size, isl_ast_node_list_get_at;
    AstNode::block_children = isl_ast_node_block_get_children);

pub enum AstNodeKind {
    For { iterator: AstExpr, start: AstExpr, condition: AstExpr, step: AstExpr, body: AstNode },
    If { condition: AstExpr, then: AstNode, otherwise: Option<AstNode> },
    Block(Vec<AstNode>),
    Call(AstExpr),
}

pub enum AstExprKind {
    Operation(AstOp, Vec<AstExpr>),
    Name(String),
    Integer(i128),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AstOp {
    And,
    Or,
    Max,
    Min,
    Negate,
    Add,
    Sub,
    Mul,
    /// Each of isl's divisions equals the floor wherever isl uses it.
    FloorDiv,
    /// Each of isl's remainders equals that of the floor, or is only compared with zero.
    Mod,
    Select,
    Eq,
    Le,
    Lt,
    Ge,
    Gt,
    Call,
}

impl Set {
    taking! { fn to_ast_build(&self) -> AstBuild = isl_ast_build_from_context; }
}

impl IdList {
    taking! { fn with(&self, id: &Id) -> IdList = isl_id_list_add; }
}

impl AstBuild {
    taking! { fn with_iterators(&self, names: &IdList) -> AstBuild = isl_ast_build_set_iterators; }
}

impl Schedule {
    /// The loops of this schedule where `known` holds; the loop at depth `d` counts `iterators[d]`.
    #[must_use]
    pub fn to_ast(&self, known: &Set, iterators: &[String]) -> AstNode {
        // SAFETY: the context is this thread's.
        let empty = unsafe {
            IdList::receive(call!(isl_id_list_alloc(context() => Raw, 0 => c_int) -> Raw))
        };
        let names = iterators.iter().fold(empty, |list, name| list.with(&Id::new(name)));
        let build = known.to_ast_build().with_iterators(&names);
        if (&build).is_failed() || self.is_failed() {
            return AstNode::failed();
        }
        // SAFETY: neither is null; isl keeps the build and takes the schedule.
        unsafe {
            AstNode::receive(
                call!(isl_ast_build_node_from_schedule(build.0 => Raw, self.give() => Raw) -> Raw),
            )
        }
    }
}

fn unexpected(what: &str) -> Error {
    Error::Failed(format!("the generated loops hold an unexpected {what}"))
}

impl AstNode {
    pub fn kind(&self) -> Result<AstNodeKind> {
        Ok(match self.kind_number()? {
            1 => AstNodeKind::For {
                iterator: self.iterator(),
                start: self.start(),
                condition: self.loop_condition(),
                step: self.step(),
                body: self.body(),
            },
            2 => AstNodeKind::If {
                condition: self.condition(),
                then: self.then(),
                otherwise: self.has_otherwise()?.then(|| self.otherwise()),
            },
            3 => AstNodeKind::Block(self.block_children()?),
            5 => AstNodeKind::Call(self.call()),
            _ => return Err(unexpected("node")),
        })
    }

    keeping! {
        fn kind_number(&self) -> Result<usize> = isl_ast_node_get_type;
        fn iterator(&self) -> AstExpr = isl_ast_node_for_get_iterator;
        fn start(&self) -> AstExpr = isl_ast_node_for_get_init;
        fn loop_condition(&self) -> AstExpr = isl_ast_node_for_get_cond;
        fn step(&self) -> AstExpr = isl_ast_node_for_get_inc;
        fn body(&self) -> AstNode = isl_ast_node_for_get_body;
        fn condition(&self) -> AstExpr = isl_ast_node_if_get_cond;
        fn then(&self) -> AstNode = isl_ast_node_if_get_then_node;
        fn has_otherwise(&self) -> Result<bool> = isl_ast_node_if_has_else_node;
        fn otherwise(&self) -> AstNode = isl_ast_node_if_get_else_node;
        fn call(&self) -> AstExpr = isl_ast_node_user_get_expr;
    }
}

impl AstExpr {
    pub fn kind(&self) -> Result<AstExprKind> {
        Ok(match self.kind_number()? {
            0 => {
                let operands = (0..self.operands()?).map(|position| self.operand(position));
                AstExprKind::Operation(self.operation()?, operands.collect())
            }
            1 => AstExprKind::Name(self.id().name().ok_or_else(|| unexpected("name"))?),
            _ => AstExprKind::Integer(self.value().to_integer()?),
        })
    }

    /// The numbers are those of `enum isl_ast_expr_op_type`.
    fn operation(&self) -> Result<AstOp> {
        Ok(match self.operation_number()? {
            0 | 1 => AstOp::And,
            2 | 3 => AstOp::Or,
            4 => AstOp::Max,
            5 => AstOp::Min,
            6 => AstOp::Negate,
            7 => AstOp::Add,
            8 => AstOp::Sub,
            9 => AstOp::Mul,
            10..=12 => AstOp::FloorDiv,
            13 | 14 => AstOp::Mod,
            15 | 16 => AstOp::Select,
            17 => AstOp::Eq,
            18 => AstOp::Le,
            19 => AstOp::Lt,
            20 => AstOp::Ge,
            21 => AstOp::Gt,
            22 => AstOp::Call,
            _ => return Err(unexpected("operation")),
        })
    }

    keeping! {
        fn kind_number(&self) -> Result<usize> = isl_ast_expr_get_type;
        fn operation_number(&self) -> Result<usize> = isl_ast_expr_op_get_type;
        fn operands(&self) -> Result<usize> = isl_ast_expr_op_get_n_arg;
        fn operand(&self, position: usize) -> AstExpr = isl_ast_expr_op_get_arg;
        fn id(&self) -> Id = isl_ast_expr_id_get_id;
        fn value(&self) -> Val = isl_ast_expr_int_get_val;
    }
}
