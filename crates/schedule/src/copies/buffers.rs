//! Packed and private copies of arrays, for the tuned scheduler and for scripts alike.
//!
//! Expressions are in loop coordinates, and `times` is the list of the loops around the copy.

use itertools::Itertools;
use jscop_expr::{Expr, Var, relation};
use jscop_isl::{Dim, Id, Map, Result, Set};
use jscop_model::{AccessId, Array, Leaf, Mark, Proposal, Statement, Tree};

use crate::copies::pack::Packing;

/// An access, with its statement's loop coordinates as functions of the instance.
pub(crate) type Site<'a> = (AccessId, &'a [Expr]);

/// The reads of one cell in each of some iterations.
pub(crate) struct Operand<'a> {
    pub readers: Vec<Site<'a>>,
    pub array: usize,
    pub subscripts: &'a [Expr],
    pub iterations: Set,
}

/// An array that is to have a copy for each offset within some tiles.
pub(crate) struct Expansion<'a> {
    pub users: Vec<Site<'a>>,
    pub array: usize,
    pub sizes: &'a [Expr],
    /// The depth and the size of each tile.
    pub spread: &'a [(usize, u32)],
    /// `{ counters of the outer loops -> cell }` where a cell of a live array gets its final value.
    pub last_writes: Option<&'a Map>,
}

impl Expansion<'_> {
    /// The subscripts that stand before the array's own.
    pub fn offsets(&self) -> Vec<Expr> {
        self.spread.iter().map(|(depth, tile)| Expr::dim(*depth).modulo((*tile).into())).collect()
    }
}

/// The buffer, and the loops that fill it.
pub(crate) fn pack(
    proposal: &mut Proposal,
    operand: &Operand,
    packing: &Packing,
    times: &[Expr],
) -> Result<(usize, Tree)> {
    let buffer = new_array(proposal, operand.array, "packed", packing.sizes.clone());
    for site in &operand.readers {
        let cell = by_instance(proposal, *site, &packing.subscripts);
        redirect(proposal, site.0, buffer, &cell);
    }
    let cells = [(operand.array, operand.subscripts), (buffer, &packing.subscripts[..])];
    Ok((buffer, copy(proposal, "Pack", &operand.iterations, times, &packing.loops, cells)?))
}

/// The same loops as those that `fill` a buffer, but copying the other way.
pub(crate) fn unpack(proposal: &mut Proposal, fill: &Tree) -> Tree {
    let (name, mut drain) = (Id::new(&unused_name(proposal, "Unpack")), fill.clone());
    for leaf in drain.leaves_mut() {
        let packing = &proposal.statements[leaf.statement];
        let [from, to] = [1, 0].map(|position| {
            let access = &packing.accesses[position];
            (access.array, access.relation.with_tuple(Dim::In, &name))
        });
        proposal.statements.push(Statement::copy(packing.domain.with_tuple(&name), from, to));
        *leaf = leaf.renamed(proposal.statements.len() - 1, &name);
    }
    drain
}

/// The new array, and the loops that store its final values if the old one is live.
pub(crate) fn privatize(
    proposal: &mut Proposal,
    expansion: &Expansion,
    times: &[Expr],
) -> Result<(usize, Option<Tree>)> {
    let (old, offsets) = (expansion.array, expansion.offsets());
    let tiles = expansion.spread.iter().map(|(_, tile)| Expr::from(i128::from(*tile)));
    let sizes = tiles.chain(expansion.sizes.iter().cloned()).collect();
    let array = new_array(proposal, old, "private", sizes);
    for site @ (id, _) in &expansion.users {
        let before = &proposal.statements[id.statement].accesses[id.position].relation;
        let cell = by_instance(proposal, *site, &offsets).flat_range_product(before);
        redirect(proposal, *id, array, &cell);
    }
    let Some(last_writes) = expansion.last_writes else { return Ok((array, None)) };
    let points = last_writes.without_tuple(Dim::Out).wrap().flatten();
    let shared = last_writes.dim(Dim::In)?;
    let own = shared..shared + expansion.sizes.len();
    let cell = own.clone().map(Expr::dim).collect_vec();
    let loops = own.map(|depth| (depth, None)).collect_vec();
    let cells = [(array, &[&offsets[..], &cell].concat()[..]), (old, &cell)];
    Ok((array, Some(copy(proposal, "Keep", &points, times, &loops, cells)?)))
}

fn new_array(proposal: &mut Proposal, like: usize, purpose: &str, sizes: Vec<Expr>) -> usize {
    let model = &proposal.arrays[like];
    let array = Array {
        name: unused_name(proposal, &format!("{}_{purpose}", model.name)),
        sizes: sizes.into_iter().map(Some).collect(),
        live: false,
        variable: None,
        element: model.element.clone(),
    };
    proposal.arrays.push(array);
    proposal.arrays.len() - 1
}

fn unused_name(proposal: &Proposal, wish: &str) -> String {
    let is_free = |name: &str| {
        proposal.arrays.iter().all(|array| array.name != name)
            && proposal.statements.iter().all(|statement| statement.name != name)
    };
    jscop_model::unused_name(wish, |number| (number + 1).to_string(), is_free)
}

/// `{ instance -> [subscripts] }`
fn by_instance(proposal: &Proposal, (id, counters): Site, subscripts: &[Expr]) -> Map {
    let subscripts = subscripts.iter().map(|subscript| subscript.at(counters)).collect_vec();
    relation(&proposal.statements[id.statement].domain.space(), None, &subscripts)
}

fn redirect(proposal: &mut Proposal, id: AccessId, array: usize, cell: &Map) {
    let access = &mut proposal.statements[id.statement].accesses[id.position];
    access.relation = cell.with_tuple(Dim::Out, &Id::new(&proposal.arrays[array].name));
    access.array = array;
}

/// Adds a copy with one instance for each value that `times` and the coordinates of `loops` take
/// in `points`. Any other coordinate that the cells use is fixed by `times`.
fn copy(
    proposal: &mut Proposal,
    name: &str,
    points: &Set,
    times: &[Expr],
    loops: &[(usize, Option<Mark>)],
    cells: [(usize, &[Expr]); 2],
) -> Result<Tree> {
    let name = Id::new(&unused_name(proposal, name));
    let is_used = |depth: &usize| {
        cells
            .iter()
            .flat_map(|(_, subscripts)| *subscripts)
            .any(|subscript| subscript.uses(&Var::Dim(*depth)))
    };
    let dimensions = points.dim(Dim::Out)?;
    let fixed = (0..dimensions).filter(|depth| {
        is_used(depth)
            && loops.iter().all(|(own, _)| own != depth)
            && !times.contains(&Expr::dim(*depth))
    });
    let coordinates = times
        .iter()
        .cloned()
        .chain(loops.iter().map(|(depth, _)| *depth).chain(fixed).map(Expr::dim))
        .collect_vec();
    let domain = points
        .apply(&relation(&points.space(), None, &coordinates))
        .coalesce()
        .detect_equalities()
        .remove_redundancies()
        .with_tuple(&name);
    let renamed = (0..dimensions)
        .map(|depth| {
            Expr::dim(coordinates.iter().rposition(|known| *known == Expr::dim(depth)).unwrap_or(0))
        })
        .collect_vec();
    let space = domain.space();
    let [read, write] = cells.map(|(array, subscripts)| {
        let subscripts = subscripts.iter().map(|subscript| subscript.at(&renamed)).collect_vec();
        (array, relation(&space, Some(&proposal.arrays[array].name), &subscripts))
    });
    proposal.statements.push(Statement::copy(domain, read, write));
    let times = (0..times.len() + loops.len())
        .map(|position| Expr::dim(position).to_function(&space))
        .collect();
    let leaf = Tree::Leaf(Leaf {
        statement: proposal.statements.len() - 1,
        filter: space.universe(),
        times,
    });
    Ok(loops.iter().rev().fold(leaf, |body, (_, mark)| Tree::looping(*mark, body)))
}
