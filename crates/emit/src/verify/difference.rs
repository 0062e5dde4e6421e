//! Compares what the new loops have left with the log, and names the first cell that differs.

use jscop_detect::{Base, Layout, Region, Storage, Stretches};
use jscop_expr::Expr;
use jscop_llvm::Value;

use crate::ir::arithmetic::Arithmetic;
use crate::ir::flow::Flow;
use crate::memory::log::{Log, Owner};
use crate::premises::rows::each_row;
use crate::target::errno::Errno;
use crate::target::runtime::words;
use crate::verify::comparable::is_zero_open;

/// `results` has the slot of each escaping value.
pub(crate) fn abort_on_any(arithmetic: &Arithmetic, region: &Region, log: &Log, results: &[Value]) {
    let (builder, function) = (arithmetic.builder, arithmetic.builder.function());
    let is_zero_open = function.integer(32).constant(is_zero_open(region).into());
    Flow(builder).rarely(log.ask(builder, "find_difference", &[is_zero_open]), || {
        let offer = |owner, name: &str, start| {
            Candidate { log, owner, name, rows: 0, strides: &[] }.offer(arithmetic, start)
        };
        offer(Owner::Errno, "errno", Errno::new(builder).address());
        for ((value, _), slot) in region.escapes.iter().zip(results) {
            let name = value.variable().map(|name| format!("`{name}`"));
            offer(Owner::Result, name.as_deref().unwrap_or("a variable"), *slot);
        }
        region.storage.values().for_each(|array| offer_array(arithmetic, region, log, array));
        let place = region.anchor.location().map(|at| format!(" at {}:{}", at.file, at.line));
        let nest = format!("{}{}", region.jscop.name, place.unwrap_or_default());
        log.call(builder, "report_difference", &[function.new_string(&nest)]);
    });
}

/// Subscripts count from the program's own pointer, since the source's do.
fn offer_array(arithmetic: &Arithmetic, region: &Region, log: &Log, array: &Storage) {
    let Some(Layout { root, strides, .. }) = &array.layout else { return };
    let bytes = i128::from(arithmetic.builder.function().bytes_of(array.element));
    let strides: Vec<_> = strides.iter().map(|stride| stride * bytes).collect();
    for (buffer, name) in root.buffers.iter().zip(&array.names) {
        let (owner, rows) = (Owner::Array(root.buffers[0]), root.tables.len());
        let whole = Candidate { log, owner, name, rows: 0, strides: &strides };
        let has_the_rows = |stretches: &&Stretches| {
            let tables = stretches.levels.iter().map(|level| &level.table);
            rows > 0 && stretches.base == Base::Pointer(*buffer) && tables.eq(&root.tables)
        };
        match region.row_check.iter().flat_map(|check| &check.stretches).find(has_the_rows) {
            Some(stretches) => {
                let always = || Flow(arithmetic.builder).truth(true);
                each_row(arithmetic, stretches, &always, &|arithmetic, row| {
                    Candidate { rows, ..whole }.offer(arithmetic, row)
                });
            }
            None => whole.offer(arithmetic, *buffer),
        }
    }
}

/// An array or a row that the cell may be in.
#[derive(Clone, Copy)]
struct Candidate<'a> {
    log: &'a Log,
    owner: Owner,
    name: &'a str,
    /// How many subscripts lead to the row. They are the arithmetic's `Var::Dim`.
    rows: usize,
    /// Of the other subscripts, in bytes.
    strides: &'a [Expr],
}

impl Candidate<'_> {
    fn offer(self, arithmetic: &Arithmetic, start: Value) {
        let (builder, function) = (arithmetic.builder, arithmetic.builder.function());
        let numbers = (0..self.rows).map(Expr::dim).chain(self.strides.iter().cloned());
        let numbers: Vec<_> = numbers.map(|number| arithmetic.value(&number)).collect();
        let [rows, count] =
            [self.rows, numbers.len()].map(|count| arithmetic.integer.constant(count as i128));
        let owner = function.integer(32).constant(self.log.number(self.owner));
        let (name, numbers) = (function.new_string(self.name), words(builder, &numbers));
        self.log.call(builder, "offer_name", &[owner, name, start, numbers, rows, count]);
    }
}
