//! Runs isl's loop generator, and reads its answer into our own nodes.

use jscop_expr::{Cond, Expr};
use jscop_isl::{
    AstExpr, AstExprKind, AstNode, AstNodeKind, AstOp, Dim, Error, Id, Result, Schedule, Set,
};
use jscop_model::Mark;

use crate::separate::separate;
use crate::{Loop, Node};

/// No parameter can have such a name, since isl's notation does not allow it.
fn counter_name(depth: usize) -> String {
    format!("#{depth}")
}

/// Turns the first `count` dimensions into parameters that stand for the enclosing counters.
pub(crate) fn with_outer_counters(set: &Set, count: usize) -> Result<Set> {
    let named = (0..count).fold(set.clone(), |set, depth| {
        set.with_dim_name(Dim::Out, depth, &Id::new(&counter_name(depth)))
    });
    Ok(named.move_dims(Dim::Param, set.dim(Dim::Param)?, Dim::Out, 0, count))
}

/// What stands at the leaves of a schedule.
pub(crate) trait Calls {
    /// `arguments` is the point of the set named `name`.
    fn expand(&self, name: &str, arguments: &[Expr]) -> Result<Node>;
    /// The mark of the loop at `depth` around the set named `name`.
    fn mark(&self, name: &str, depth: usize) -> Option<Mark>;
}

/// The loops that `schedule` has at `depths`.
pub(crate) fn scan(schedule: &Schedule, known: &Set, depths: std::ops::Range<usize>) -> AstNode {
    schedule.to_ast(known, &depths.map(counter_name).collect::<Vec<_>>())
}

/// `outer` gives the values of the counters that [`with_outer_counters`] made parameters.
pub(crate) fn read(ast: &AstNode, outer: &[Expr], calls: &dyn Calls) -> Result<Node> {
    Ok(Reader { outer, calls }.node(ast)?.0)
}

struct Reader<'a> {
    outer: &'a [Expr],
    calls: &'a dyn Calls,
}

fn unexpected() -> Error {
    Error::Failed("the generated loops have an unexpected form".into())
}

impl Reader<'_> {
    /// Also gives the name of one call inside.
    fn node(&self, ast: &AstNode) -> Result<(Node, String)> {
        Ok(match ast.kind()? {
            AstNodeKind::Block(children) => {
                let (nodes, names): (Vec<_>, Vec<_>) =
                    children.iter().map(|child| self.node(child)).collect::<Result<_>>()?;
                (Node::Block(nodes), names.into_iter().next().unwrap_or_default())
            }
            AstNodeKind::If { condition, then, otherwise } => {
                let (then, name) = self.node(&then)?;
                let otherwise = otherwise
                    .map_or(Ok(Node::NOTHING), |ast| self.node(&ast).map(|(node, _)| node))?;
                (Node::branch(self.condition(&condition)?, || then, || otherwise), name)
            }
            AstNodeKind::For { iterator, start, condition, step, body } => {
                let AstExprKind::Name(counter) = iterator.kind()? else { return Err(unexpected()) };
                let depth = depth_of(&counter).ok_or_else(unexpected)?;
                let limit = match condition.kind()? {
                    AstExprKind::Operation(AstOp::Le, sides) => self.value(&sides[1])?,
                    AstExprKind::Operation(AstOp::Lt, sides) => self.value(&sides[1])? - 1,
                    _ => return Err(unexpected()),
                };
                let step = self.value(&step)?.as_constant().ok_or_else(unexpected)?;
                let (body, name) = self.node(&body)?;
                let mark = self.calls.mark(&name, depth);
                (
                    separate(Loop { depth, first: self.value(&start)?, limit, step, mark, body }),
                    name,
                )
            }
            AstNodeKind::Call(call) => {
                let AstExprKind::Operation(AstOp::Call, operands) = call.kind()? else {
                    return Err(unexpected());
                };
                let AstExprKind::Name(name) = operands[0].kind()? else { return Err(unexpected()) };
                (self.calls.expand(&name, &self.values(&operands[1..])?)?, name)
            }
        })
    }

    fn values(&self, expressions: &[AstExpr]) -> Result<Vec<Expr>> {
        expressions.iter().map(|expression| self.value(expression)).collect()
    }

    fn value(&self, expression: &AstExpr) -> Result<Expr> {
        let (operation, operands) = match expression.kind()? {
            AstExprKind::Integer(value) => return Ok(value.into()),
            AstExprKind::Name(name) => {
                let counter = |depth: usize| {
                    self.outer.get(depth).cloned().unwrap_or_else(|| Expr::dim(depth))
                };
                return Ok(depth_of(&name).map_or_else(|| Expr::param(&name), counter));
            }
            AstExprKind::Operation(AstOp::Select, operands) => {
                return Ok(Expr::select(
                    self.condition(&operands[0])?,
                    self.value(&operands[1])?,
                    self.value(&operands[2])?,
                ));
            }
            AstExprKind::Operation(operation, operands) => (operation, self.values(&operands)?),
        };
        let divisor = |value: &Expr| {
            value.as_constant().filter(|divisor| *divisor > 0).ok_or_else(unexpected)
        };
        Ok(match (operation, operands.as_slice()) {
            (AstOp::Min, _) => operands.into_iter().reduce(Expr::minimum).ok_or_else(unexpected)?,
            (AstOp::Max, _) => operands.into_iter().reduce(Expr::maximum).ok_or_else(unexpected)?,
            (AstOp::Negate, [value]) => -value.clone(),
            (AstOp::Add, [a, b]) => a + b,
            (AstOp::Sub, [a, b]) => a - b,
            (AstOp::Mul, [a, b]) => a * b,
            (AstOp::FloorDiv, [a, b]) => a.floor_div(divisor(b)?),
            (AstOp::Mod, [a, b]) => a.modulo(divisor(b)?),
            _ => return Err(unexpected()),
        })
    }

    fn condition(&self, expression: &AstExpr) -> Result<Cond> {
        let AstExprKind::Operation(operation, sides) = expression.kind()? else {
            return Ok(!Cond::zero(self.value(expression)?));
        };
        let [left, right] = sides.as_slice() else { return Err(unexpected()) };
        Ok(match operation {
            AstOp::And => Cond::all([self.condition(left)?, self.condition(right)?]),
            AstOp::Or => Cond::any([self.condition(left)?, self.condition(right)?]),
            AstOp::Eq => Cond::zero(self.value(left)? - self.value(right)?),
            AstOp::Le => Cond::at_most(self.value(left)?, self.value(right)?),
            AstOp::Lt => Cond::less(self.value(left)?, self.value(right)?),
            AstOp::Ge => Cond::at_most(self.value(right)?, self.value(left)?),
            AstOp::Gt => Cond::less(self.value(right)?, self.value(left)?),
            _ => return Err(unexpected()),
        })
    }
}

fn depth_of(name: &str) -> Option<usize> {
    name.strip_prefix('#')?.parse().ok()
}

/// Puts `body` inside a loop over dimension `position` of each of `sets`.
pub(crate) fn inside_loop<'a>(
    body: &Schedule,
    sets: impl Iterator<Item = &'a Set>,
    position: usize,
) -> Schedule {
    let counters = sets.map(|set| set.space().local().variable(Dim::Out, position).to_union());
    match counters.reduce(|all, one| all.union_add(&one)) {
        Some(counters) => body.inside_band(&counters.to_multi()),
        None => body.clone(),
    }
}
