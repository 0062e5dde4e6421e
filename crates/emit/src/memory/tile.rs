//! The cells of a full tile: straight code with no guards. Each is loaded once and stored once, and
//! neighbouring cells move together.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use jscop_expr::{Expr, Var};
use jscop_llvm::Value;
use jscop_loops::{Cell, Instance, Place};
use jscop_model::Machine;

use crate::ir::arithmetic::Arithmetic;
use crate::memory::access::Access;
use crate::memory::storage::Storage;
use crate::memory::transpose::Columns;

/// Cells that differ only by a constant in the last subscript.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Row {
    array: usize,
    /// Without that constant.
    subscripts: Vec<Expr>,
}

type Key = (Row, i128);

#[derive(Clone, Copy, PartialEq, Eq)]
enum Lanes {
    Along,
    Across,
    Otherwise,
}

#[derive(Default)]
struct Uses {
    /// The offsets that are read before the tile writes them.
    loaded: BTreeSet<i128>,
    /// The offsets that are written.
    stored: BTreeSet<i128>,
    /// The position of the last instance that writes one.
    last_writer: usize,
}

pub(crate) struct Tile<'a> {
    /// With the lanes of the instances.
    arithmetic: Arithmetic<'a>,
    storage: &'a Storage,
    machine: Machine,
    /// Only cells that nothing in the tile reaches by other subscripts while one of them writes.
    rows: BTreeMap<Row, Uses>,
    values: RefCell<BTreeMap<Key, Value>>,
}

fn key(cell: &Cell) -> Key {
    let mut subscripts = cell.subscripts.clone();
    let offset = subscripts.last().map_or(0, Expr::constant_term);
    subscripts.last_mut().into_iter().for_each(|last| *last = &*last - offset);
    (Row { array: cell.array, subscripts }, offset)
}

impl Row {
    fn cell(&self, offset: i128) -> Cell {
        let mut subscripts = self.subscripts.clone();
        subscripts.last_mut().into_iter().for_each(|last| *last = &*last + offset);
        Cell::certain(self.array, subscripts)
    }

    fn lanes(&self) -> Lanes {
        let Some((last, others)) = self.subscripts.split_last() else { return Lanes::Otherwise };
        let step = last.constant_stride(&Var::Lane);
        match (others.iter().any(|other| other.uses(&Var::Lane)), step) {
            (false, Some(1)) => Lanes::Along,
            (true, Some(0)) => Lanes::Across,
            _ => Lanes::Otherwise,
        }
    }
}

/// Whether no lane of one cell is any lane of the other.
fn are_apart(first: &Cell, second: &Cell, lanes: u32) -> bool {
    first.subscripts.iter().zip(&second.subscripts).any(|(first, second)| {
        let step = first.constant_stride(&Var::Lane);
        let both = (first - second).as_constant().zip(step);
        both.is_some_and(|(distance, step)| distance.abs() > step.abs() * i128::from(lanes - 1))
    })
}

/// The offsets from which blocks of `width` cover each long enough run of `offsets`. The last block
/// of a run may overlap the one before.
fn block_starts(offsets: &BTreeSet<i128>, width: i128) -> Vec<i128> {
    let mut starts = Vec::new();
    for run in offsets.iter().copied().collect_vec().chunk_by(|a, b| a + 1 == *b) {
        let (first, length) = (run[0], run.len() as i128);
        starts.extend((0..length / width).map(|block| first + block * width));
        starts.extend((length > width && length % width > 1).then_some(first + length - width));
    }
    starts
}

impl<'a> Tile<'a> {
    /// `None` unless the instances are all in full and have the same lanes.
    pub fn new(
        instances: &[&Instance],
        machine: Machine,
        arithmetic: &Arithmetic<'a>,
        storage: &'a Storage,
    ) -> Option<Self> {
        let lanes = instances.iter().map(|instance| instance.lanes).all_equal_value().ok()?;
        if instances.iter().any(|instance| !instance.guard.is_true()) {
            return None;
        }
        let (mut cells, mut untidy) = (Vec::new(), BTreeSet::new());
        for (position, instance) in instances.iter().enumerate() {
            for place in &instance.places {
                match place {
                    Place::Memory(cell) if cell.must && cell.guard.is_true() => {
                        cells.push((position, cell))
                    }
                    Place::Memory(Cell { array, .. }) | Place::Somewhere(array) => {
                        _ = untidy.insert(*array)
                    }
                    Place::Register { .. } => {}
                }
            }
        }
        cells.retain(|(_, cell)| !untidy.contains(&cell.array));
        let distinct =
            cells.iter().map(|(_, cell)| *cell).unique_by(|cell| (cell.array, &cell.subscripts));
        let mut tangled = BTreeSet::new();
        for (_, write) in cells.iter().filter(|(_, cell)| cell.is_write) {
            for other in distinct.clone().filter(|other| other.array == write.array) {
                if !other.is_apart
                    && other.subscripts != write.subscripts
                    && !are_apart(write, other, lanes)
                {
                    tangled.extend([key(write), key(other)]);
                }
            }
        }
        let mut rows = BTreeMap::<Row, Uses>::new();
        for (position, cell) in cells {
            let key = key(cell);
            if tangled.contains(&key) {
                continue;
            }
            let uses = rows.entry(key.0).or_default();
            if cell.is_write {
                uses.stored.insert(key.1);
                uses.last_writer = position;
            } else if !uses.stored.contains(&key.1) {
                uses.loaded.insert(key.1);
            }
        }
        let arithmetic = Arithmetic { lanes, ..arithmetic.clone() };
        Some(Self { arithmetic, storage, machine, rows, values: RefCell::default() })
    }

    /// `None` if the cell is not one of the tile's own.
    pub fn read(&self, cell: &Cell) -> Option<Value> {
        let key = key(cell);
        let uses = self.uses(&key)?;
        if !self.values.borrow().contains_key(&key) {
            let loaded = match key.0.lanes() {
                Lanes::Along => self.by_shifting(&key, uses),
                Lanes::Across => self.by_transposing(&key, uses),
                Lanes::Otherwise => None,
            };
            let loaded =
                loaded.unwrap_or_else(|| Access::new(&self.arithmetic, self.storage, cell).load());
            self.values.borrow_mut().insert(key.clone(), loaded);
        }
        Some(self.values.borrow()[&key])
    }

    /// Says whether the cell is one of the tile's own. If so, `store` will store it.
    pub fn write(&self, cell: &Cell, value: Value) -> bool {
        let key = key(cell);
        let is_own = self.uses(&key).is_some();
        if is_own {
            self.values
                .borrow_mut()
                .insert(key, self.arithmetic.builder.splat(value, self.arithmetic.lanes));
        }
        is_own
    }

    /// Stores the rows that no instance after the one at `position` writes.
    pub fn store(&self, position: usize) {
        for (row, uses) in self.rows.iter().filter(|(_, uses)| uses.last_writer == position) {
            let value = |offset| self.values.borrow()[&(row.clone(), offset)];
            let mut rest = uses.stored.clone();
            if let Some(width) = self.block_width(row) {
                for start in block_starts(&uses.stored, width) {
                    let columns = (start..start + width).inspect(|offset| _ = rest.remove(offset));
                    self.columns(&row.cell(start)).store(columns.map(value).collect());
                }
            }
            for offset in rest {
                Access::new(&self.arithmetic, self.storage, &row.cell(offset)).store(value(offset));
            }
        }
    }

    fn uses(&self, (row, offset): &Key) -> Option<&Uses> {
        self.rows
            .get(row)
            .filter(|uses| uses.loaded.contains(offset) || uses.stored.contains(offset))
    }

    fn columns<'b>(&'b self, first: &'b Cell) -> Columns<'b> {
        Columns { arithmetic: &self.arithmetic, storage: self.storage, first }
    }

    fn element_bytes(&self, row: &Row) -> u32 {
        self.arithmetic.builder.function().bytes_of(self.storage.arrays[row.array].element)
    }

    /// How many columns move at once, if the lanes are in different rows and that is more than one.
    fn block_width(&self, row: &Row) -> Option<i128> {
        let width =
            self.machine.transposed_columns(self.element_bytes(row)).min(self.arithmetic.lanes);
        let is_dense = self.storage.arrays[row.array].strides.last() == Some(&1.into());
        (row.lanes() == Lanes::Across
            && is_dense
            && width > 1
            && self.arithmetic.lanes.is_power_of_two())
        .then_some(width.into())
    }

    fn by_transposing(&self, (row, offset): &Key, uses: &Uses) -> Option<Value> {
        let width = self.block_width(row)?;
        let mut starts = block_starts(&uses.loaded, width).into_iter();
        let start = starts.find(|start| (*start..start + width).contains(offset))?;
        let columns = self.columns(&row.cell(start)).load(width as u32);
        let mut values = self.values.borrow_mut();
        for (offset, column) in (start..).zip(columns) {
            values.entry((row.clone(), offset)).or_insert(column);
        }
        Some(values[&(row.clone(), *offset)])
    }

    /// Takes a vector from the two loaded ones that it straddles. As the widest vectors are whole cache
    /// lines, nearly every load of one touches two, and costs more than a shuffle.
    fn by_shifting(&self, (row, offset): &Key, uses: &Uses) -> Option<Value> {
        let lanes = i128::from(self.arithmetic.lanes);
        if !self.machine.shifts_vectors(self.element_bytes(row)) || !uses.stored.is_empty() {
            return None;
        }
        // The loaded vectors are spread over a run of the wanted ones, as far apart as they can be.
        let reach = |from: i128| uses.loaded.range(from..=from + lanes).next_back().copied();
        let next = |from: &i128| {
            uses.loaded.range(from + 1..).next().copied().max(reach(*from).filter(|to| to > from))
        };
        let anchors = std::iter::successors(uses.loaded.first().copied(), next);
        let (low, high) =
            anchors.tuple_windows().find(|(low, high)| low < offset && offset < high)?;
        let [first, second] = [low, high].map(|anchor| self.read(&row.cell(anchor)));
        let source = |at: i128| if at < low + lanes { at - low } else { lanes + at - high };
        Some(self.arithmetic.builder.mix(first?, second?, (*offset..offset + lanes).map(source)))
    }
}
