//! Neighbouring columns of an array, each as a vector with a row in each lane. They are moved as
//! pieces of rows and transposed in registers, which is many times quicker than gathering them.

use itertools::Itertools;
use jscop_expr::{Expr, Var};
use jscop_llvm::Value;
use jscop_loops::Cell;

use crate::ir::arithmetic::Arithmetic;
use crate::memory::access::Access;
use crate::memory::storage::Storage;

pub(crate) struct Columns<'a> {
    pub arithmetic: &'a Arithmetic<'a>,
    pub storage: &'a Storage,
    /// The first column. The lanes and the number of columns are powers of two.
    pub first: &'a Cell,
}

impl Columns<'_> {
    /// Does something with one row's part of the columns.
    fn with_piece<T>(&self, row: u32, width: u32, deed: impl FnOnce(Access) -> T) -> T {
        let in_row = |subscript: &Expr| subscript.with(&Var::Lane, &i128::from(row).into());
        let mut subscripts = self.first.subscripts.iter().map(in_row).collect_vec();
        subscripts.last_mut().into_iter().for_each(|last| *last = &*last + Var::Lane);
        let arithmetic = Arithmetic { lanes: width, ..self.arithmetic.clone() };
        deed(Access::new(&arithmetic, self.storage, &Cell::certain(self.first.array, subscripts)))
    }

    pub fn load(&self, width: u32) -> Vec<Value> {
        let (builder, lanes) = (self.arithmetic.builder, self.arithmetic.lanes);
        Access::new(self.arithmetic, self.storage, self.first).prefetch_rows();
        let stack = |first: u32| {
            let rows = (first..lanes).step_by(width as usize);
            let mut pieces =
                rows.map(|row| self.with_piece(row, width, |piece| piece.load())).collect_vec();
            let mut length = i128::from(width);
            while pieces.len() > 1 {
                length *= 2;
                pieces = pieces
                    .into_iter()
                    .tuples()
                    .map(|(a, b)| builder.mix(a, b, 0..length))
                    .collect();
            }
            pieces[0]
        };
        self.transposed((0..width).map(stack).collect())
    }

    pub fn store(&self, columns: Vec<Value>) {
        let width = columns.len() as u32;
        let stacks = self.transposed(columns);
        for row in 0..self.arithmetic.lanes {
            let start = i128::from(row - row % width);
            let value = self
                .arithmetic
                .builder
                .shuffle(stacks[(row % width) as usize], start..start + i128::from(width));
            self.with_piece(row, width, |piece| piece.store(value));
        }
    }

    /// Transposes each square of lanes, by exchanging one bit of the vector's number at a time with
    /// the same bit of the lane's.
    fn transposed(&self, mut vectors: Vec<Value>) -> Vec<Value> {
        let lanes = i128::from(self.arithmetic.lanes);
        for bit in (0..vectors.len().ilog2()).rev().map(|power| 1 << power) {
            let step = bit as i128;
            let exchanged = |number: usize| {
                let own = (number & bit) as i128;
                let source =
                    |lane: i128| (lane & !step | own) + if lane & step == 0 { 0 } else { lanes };
                self.arithmetic.builder.mix(
                    vectors[number & !bit],
                    vectors[number | bit],
                    (0..lanes).map(source),
                )
            };
            vectors = (0..vectors.len()).map(exchanged).collect();
        }
        vectors
    }
}
