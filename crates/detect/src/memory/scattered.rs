//! Loads and stores whose subscripts depend on data, or are otherwise not affine.
//!
//! The new code computes their addresses as the original does. The model only says which cells
//! they may access: a short run of them where the subscript's range is known, and else any.

use std::collections::{HashMap, HashSet};

use jscop_expr::{Cond, Expr};
use jscop_llvm::{Block, Effects, Flag, Opcode, Value};

use crate::domains::modeller::Modeller;
use crate::early::HoistedRegion;
use crate::ir::calls;
use crate::ir::instructions::{base_of, is_plain_type, is_plain_write, steps_of};
use crate::ir::names::describe;
use crate::memory::arrays::Arrays;
use crate::types::accesses::Access;
use crate::types::cells::{Reach, Reference};
use crate::types::refusal::{Result, refuse};
use crate::values::evaluator::Evaluator;

/// A run that is longer would seem to overlap its neighbours.
const MAX_SLACK: i128 = 1 << 20;
const MAX_DEPTH: usize = 8;

pub(crate) struct Scattered {
    pub instruction: Value,
    block: Block,
    pub base: Value,
    /// The bytes from the base at which the access may start.
    offsets: Option<Interval>,
}

/// From `least` to `slack` beyond it.
#[derive(Clone, Default)]
struct Interval {
    least: Expr,
    slack: i128,
    needs: Vec<Cond>,
}

impl Interval {
    fn plus(self, other: Self) -> Option<Self> {
        let (least, slack) = (self.least + other.least, self.slack + other.slack);
        (slack <= MAX_SLACK).then(|| Self {
            least,
            slack,
            needs: [self.needs, other.needs].concat(),
        })
    }

    fn times(self, factor: i128) -> Option<Self> {
        let first = if factor < 0 { self.least + self.slack } else { self.least };
        let slack = self.slack * factor.abs();
        (factor.abs().max(slack) <= MAX_SLACK).then(|| Self {
            least: first * factor,
            slack,
            ..self
        })
    }
}

/// `None` unless the load or store stays within one array from before the region.
pub(crate) fn locate(
    evaluator: &mut Evaluator,
    instruction: Value,
    block: Block,
) -> Option<Scattered> {
    let pointer = instruction.operands().pop()?;
    let base = only_base(evaluator, pointer, block)
        .filter(|_| is_plain_type(accessed(instruction).ty()))?;
    let offsets = offsets(evaluator, pointer, block).and_then(|offsets| {
        let least = evaluator.parameters.linearize(&offsets.least);
        least.is_quasi_affine().then_some(Interval { least, ..offsets })
    });
    Some(Scattered { instruction, block, base, offsets })
}

fn accessed(instruction: Value) -> Value {
    if is_store(instruction) { instruction.operands()[0] } else { instruction }
}

fn is_store(instruction: Value) -> bool {
    instruction.opcode() == Some(Opcode::Store)
}

fn only_base(evaluator: &mut Evaluator, pointer: Value, block: Block) -> Option<Value> {
    let region = evaluator.region;
    let (mut seen, mut worklist, mut bases) = (HashSet::new(), vec![pointer], HashSet::new());
    while let Some(pointer) = worklist.pop().map(|pointer| region.underlying(pointer)) {
        if !seen.insert(pointer) {
            continue;
        }
        match (evaluator.operand(pointer, block), pointer.opcode()) {
            (Ok(address), _) => bases.extend([address.base?]),
            (_, Some(Opcode::GetElementPtr)) => worklist.push(pointer.operands()[0]),
            (_, Some(Opcode::Select)) => worklist.extend(&pointer.operands()[1..]),
            (_, Some(Opcode::Phi)) => {
                worklist.extend(region.incoming(pointer).into_iter().map(|(_, value)| value))
            }
            _ => return None,
        }
    }
    bases.iter().next().copied().filter(|_| bases.len() == 1)
}

fn offsets(evaluator: &mut Evaluator, pointer: Value, block: Block) -> Option<Interval> {
    if let Ok(address) = evaluator.operand(pointer, block) {
        return Some(Interval { least: address.value, slack: 0, needs: address.needs });
    }
    let (constant, steps) = steps_of(evaluator.region.graph.function, pointer)?;
    let start = offsets(evaluator, pointer.operands()[0], block)?;
    let mut sum = Interval { least: start.least + constant, ..start };
    for (index, bytes) in steps {
        sum = sum.plus(interval(evaluator, index, block, MAX_DEPTH)?.times(bytes)?)?;
    }
    Some(sum)
}

/// Where an integer lies when it is read as signed; for 64 bits, modulo its width.
fn interval(
    evaluator: &mut Evaluator,
    value: Value,
    block: Block,
    depth: usize,
) -> Option<Interval> {
    use Opcode::*;
    let bits = value.ty().integer_bits().filter(|bits| *bits <= 64)?;
    if let Ok(exact) = evaluator.operand(value, block) {
        let exact = if bits < 64 { exact.as_signed(bits) } else { exact };
        return Some(Interval { least: exact.value, slack: 0, needs: exact.needs });
    }
    let (least, most) = value.signed_range();
    let known = Interval { least: least.into(), slack: most - least, needs: Vec::new() };
    let operands = value.operands();
    let mut taken_apart = || {
        let depth = depth.checked_sub(1)?;
        let mut of = |position: usize| interval(evaluator, operands[position], block, depth);
        let is_exact = bits == 64 || value.has(Flag::NoSignedWrap);
        match value.opcode()? {
            SExt => of(0),
            ZExt if value.has(Flag::NonNegative) => of(0),
            Or if value.has(Flag::Disjoint) => of(0)?.plus(of(1)?),
            Add if is_exact => of(0)?.plus(of(1)?),
            Sub if is_exact => of(0)?.plus(of(1)?.times(-1)?),
            Mul if is_exact => of(0)?.times(operands[1].as_integer()?),
            Shl if is_exact => {
                of(0)?.times(1 << operands[1].as_integer().filter(|by| (0..32).contains(by))?)
            }
            _ => None,
        }
    };
    let narrower = taken_apart().filter(|parts| parts.slack < known.slack);
    narrower.or(Some(known)).filter(|interval| interval.slack <= MAX_SLACK)
}

impl Scattered {
    pub fn is_store(&self) -> bool {
        is_store(self.instruction)
    }

    /// Refuses early what `place` would.
    pub fn screen(&self, evaluator: &mut Evaluator) -> Result<()> {
        let region = evaluator.region;
        let is_own = |other: Value| {
            let (pointer, block) = (other.operands().pop(), other.block());
            let is_fill_or_copy = other.opcode() == Some(Opcode::Call);
            is_fill_or_copy
                || pointer
                    .zip(block)
                    .and_then(|(pointer, block)| only_base(evaluator, pointer, block))
                    == Some(self.base)
        };
        if self.offsets.is_some() { Ok(()) } else { self.check_apart(region, is_own) }
    }

    /// No run-time check can bound the access, so LLVM must know that it meets no other array.
    fn check_apart(
        &self,
        region: &HoistedRegion,
        mut is_own: impl FnMut(Value) -> bool,
    ) -> Result<()> {
        let (function, own) = (region.graph.function, self.instruction);
        for other in region.instructions() {
            if other.opcode() == Some(Opcode::Call)
                && calls::effects(other) == Effects::SetsErrno
                && accessed(own).ty().integer_bits().is_some()
                && function.may_overwrite(other, own)
                && !self.base.is_own_object()
            {
                let name = describe(self.base);
                let reason = format!(
                    "a subscript of {name} has no known bound, so {name} may be errno, which the \
                     loop's calls set; -fno-math-errno would help"
                );
                return refuse(own, reason);
            }
            let mut pointers = other.operands().into_iter().filter(|value| value.ty().is_pointer());
            let pointer = match other.opcode() {
                Some(Opcode::Store) => {
                    pointers.next_back().filter(|_| function.may_overwrite(other, own))
                }
                Some(Opcode::Load) => {
                    pointers.next().filter(|_| is_store(own) && function.may_overwrite(own, other))
                }
                _ if is_plain_write(other) => pointers
                    .take(if is_store(own) { 2 } else { 1 })
                    .find(|pointer| !function.never_alias(*pointer, self.base)),
                _ => None,
            };
            if let Some(pointer) = pointer.filter(|_| other != own && !is_own(other)) {
                let (name, other) = (describe(self.base), describe(base_of(pointer)));
                let reason = format!(
                    "a subscript of {name} is not affine and has no known bound, so {name} may \
                     overlap {other}; `restrict` would help"
                );
                return refuse(own, reason);
            }
        }
        Ok(())
    }
}

/// The cells that each access may access. `cells` has the first cell of each of `accesses`.
pub(crate) fn place(
    modeller: &mut Modeller,
    arrays: &mut Arrays,
    scattered: &[Scattered],
    (accesses, cells): (&[Access], &[Reference]),
) -> Result<HashMap<Value, Reference>> {
    let mut placed = HashMap::new();
    for access in scattered {
        let array = array_of(arrays, access)?;
        let writes = || accesses.iter().zip(cells).filter(|(other, _)| other.is_write);
        // Otherwise the other subscripts may leave their rows.
        let has_true_rows =
            !is_store(access.instruction) || writes().any(|(_, cell)| cell.array == array);
        let cell = match run_of(modeller, arrays, access, array, has_true_rows) {
            Some(run) => {
                let needs = access.offsets.iter().flat_map(|offsets| offsets.needs.clone());
                modeller.meet(&needs.collect::<Vec<_>>(), access.block, access.instruction)?;
                run
            }
            None => {
                let subscripts = vec![Expr::default(); arrays.variables[array].sizes.len()];
                Reference { array, subscripts, reach: Reach::Anywhere }
            }
        };
        placed.insert(access.instruction, cell);
    }
    for access in scattered {
        let own = &placed[&access.instruction];
        let is_own = |other: Value| {
            let affine = accesses.iter().zip(cells).filter(|(known, _)| known.instruction == other);
            let mut used = affine.map(|(_, cell)| cell).chain(placed.get(&other)).peekable();
            used.peek().is_some() && used.all(|cell| cell.array == own.array)
        };
        if own.reach == Reach::Anywhere {
            access.check_apart(modeller.region, is_own)?;
        }
    }
    Ok(placed)
}

fn array_of(arrays: &mut Arrays, access: &Scattered) -> Result<usize> {
    let roots = arrays
        .variables
        .iter()
        .enumerate()
        .filter_map(|(array, variable)| Some((array, &variable.layout.as_ref()?.root)));
    match roots.filter(|(_, root)| root.buffers.contains(&access.base)).collect::<Vec<_>>()[..] {
        [] => Ok(arrays.add_vector(access.base, accessed(access.instruction).ty())),
        [(array, root)] if root.depth() == 0 => Ok(array),
        _ => {
            let name = describe(access.base);
            let reason =
                format!("a subscript of {name} is not affine, and {name} has several parts");
            refuse(access.instruction, reason)
        }
    }
}

/// The cells along the last dimension that the access stays within.
fn run_of(
    modeller: &mut Modeller,
    arrays: &Arrays,
    access: &Scattered,
    array: usize,
    has_true_rows: bool,
) -> Option<Reference> {
    let (function, variable) = (modeller.region.graph.function, &arrays.variables[array]);
    let (layout, offsets) = (variable.layout.as_ref()?, access.offsets.as_ref()?);
    let element = i128::from(function.size_of(variable.element)?);
    let bytes = i128::from(function.size_of(accessed(access.instruction).ty())?);
    let from_origin = &offsets.least - &layout.origin;
    let lead = from_origin.constant_term().rem_euclid(element);
    let first = (from_origin - lead).divide_exactly(&element.into())?;
    // One cell would count as an affine access, which a schedule may move.
    let count = ((lead + offsets.slack + bytes - 1) / element + 1).max(2);
    let subscripts = match &layout.strides[..] {
        [unit] if unit.as_constant() == Some(1) => vec![first],
        [row, unit] if unit.as_constant() == Some(1) && has_true_rows => {
            let (number, column) = first.divide(row);
            let room = row.as_constant()? - count;
            column.as_constant().filter(|column| (0..=room).contains(column))?;
            vec![number, column]
        }
        _ => return None,
    };
    let subscripts: Vec<_> = subscripts
        .iter()
        .map(|subscript| modeller.evaluator.parameters.linearize(subscript))
        .collect();
    subscripts.iter().all(Expr::is_quasi_affine).then_some(Reference {
        array,
        subscripts,
        reach: Reach::Within(count),
    })
}
