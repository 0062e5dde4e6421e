//! `pack`: each iteration of a loop begins by copying what it will read of an array into a buffer.
//!
//! The loop coordinates here are the leaf's affine counters; the others count tiles of these.

use itertools::Itertools;
use jscop_expr::{Expr, relation};
use jscop_isl::{Result, Set};
use jscop_model::{AccessId, Error, Leaf, Mark, Tree};

use super::counters::{accesses_inside, counters, smallest_tile, tile_size};
use crate::copies::buffers::{self, Operand};
use crate::copies::pack::{Digit, Packing, Span};
use crate::nests::privatize::side;
use crate::profile::pattern::Pattern;
use crate::profile::sample::nominal_parameters;
use crate::script::Draft;
use crate::script::words::Words;
use crate::tree::Loop;

/// A leaf in loop coordinates.
struct Reader {
    leaf: Leaf,
    chain: Vec<Loop>,
    /// The depth of each coordinate's loop.
    depths: Vec<usize>,
    /// The coordinates as functions of the instance, and the reverse.
    counters: Vec<Expr>,
    instance: Vec<Expr>,
    iterations: Set,
}

pub(in crate::script) fn pack(draft: &mut Draft, words: &mut Words) -> Result<(), Error> {
    let chosen = words.first_loop(&draft.proposal)?;
    let (array, accesses) = accesses_inside(draft, words, &chosen)?;
    let sample = nominal_parameters(draft.scop)?;
    let (mut arrays, mut copies) = (Vec::new(), Vec::new());
    for own in accesses.chunk_by(|a, b| a.0 == b.0) {
        let reader = Reader::new(draft, own[0].0)?.ok_or_else(|| {
            words.mistake("the counters of the loops that read it are not affine")
        })?;
        let pattern = |(_, id): &(usize, AccessId)| {
            let access = &draft.proposal.statements[id.statement].accesses[id.position];
            let (shape, loops) = (&draft.proposal.arrays[array], reader.depths.len());
            Ok((*id, Pattern::new(access, shape, &reader.instance, loops, &sample)?))
        };
        let patterns = own.iter().map(pattern).collect::<Result<Vec<_>>>()?;
        let times = counters(&reader.leaf)?.into_iter().take(chosen.depth + 1);
        let times = times.map(|time| time.at(&reader.instance)).collect_vec();
        for (_, pattern) in patterns.iter().unique_by(|(_, pattern)| &pattern.subscripts) {
            let same = patterns.iter().filter(|(_, other)| other.is_same_cell(pattern));
            let (Some(subscripts), false) =
                (&pattern.subscripts, same.clone().any(|(_, other)| other.is_write))
            else {
                continue;
            };
            let packing = reader.layout(draft, chosen.depth, pattern)?.ok_or_else(|| {
                words.mistake("a loop that reads it has no affine length from zero; tile that loop")
            })?;
            let readers = same.map(|(id, _)| (*id, &reader.counters[..])).collect();
            let operand =
                Operand { readers, array, subscripts, iterations: reader.iterations.clone() };
            let (buffer, copy) = buffers::pack(&mut draft.proposal, &operand, &packing, &times)?;
            arrays.push(buffer);
            copies.push(copy);
        }
    }
    if arrays.is_empty() {
        return Err(words.mistake("the loop reads only cells of it that it also writes"));
    }
    let body = &mut chosen.node(&mut draft.proposal.order).children_mut()[0];
    let parts = Tree::sequence(copies.into_iter().chain([body.clone()]));
    *body = Tree::Private { arrays, body: Box::new(parts) };
    Ok(())
}

impl Reader {
    /// `None` unless the affine counters tell the instances apart.
    fn new(Draft { proposal, .. }: &Draft, position: usize) -> Result<Option<Self>> {
        let leaf = proposal.order.leaves()[position].clone();
        let affine = counters(&leaf)?.into_iter().enumerate().filter(|(_, time)| time.is_plain());
        let (depths, counters): (Vec<_>, Vec<_>) =
            affine.unique_by(|(_, time)| time.clone()).unzip();
        let domain = &proposal.statements[leaf.statement].domain;
        let mut to_counters = relation(&domain.space(), None, &counters);
        if !to_counters.is_injective()? {
            to_counters = to_counters.intersect_domain(domain);
        }
        if !to_counters.is_injective()? {
            return Ok(None);
        }
        Ok(Some(Self {
            chain: Loop::chain(&proposal.order, position),
            instance: Expr::from_map(&to_counters.reverse())?,
            iterations: domain.apply(&to_counters),
            leaf,
            depths,
            counters,
        }))
    }

    /// A dimension for each loop inside the one at `outer` that moves the access, in their order,
    /// and then one for the lanes or copies. `None` if one has no size.
    fn layout(&self, draft: &Draft, outer: usize, pattern: &Pattern) -> Result<Option<Packing>> {
        let (mut digits, mut together) = (Vec::new(), None);
        for (coordinate, &depth) in self.depths.iter().enumerate() {
            if depth <= outer || !pattern.moves_with(coordinate) {
                continue;
            }
            let possible = self.iterations.intersect_params(draft.scop.context());
            let span = match smallest_tile(&self.leaf, outer + 1, depth)? {
                Some(tile) => Some(Span::Tile(tile)),
                None => side(&possible, coordinate)?.map(Span::Whole),
            };
            let Some(mut span) = span else { return Ok(None) };
            // Each is a place among the loops, and how many iterations a step there stands for.
            let mut steps = Vec::new();
            for tiles in outer + 1..depth {
                steps.extend(tile_size(&self.leaf, tiles, depth)?.map(|size| (tiles, size)));
            }
            if let Some(Mark::Vector(count @ 2..) | Mark::Jam(count @ 2..)) = self.chain[depth].mark
            {
                let is_vector = matches!(self.chain[depth].mark, Some(Mark::Vector(_)));
                steps.extend([(depth, count), (self.chain.len() + usize::from(is_vector), 1)]);
                together = together.filter(|_| !is_vector).or(Some((coordinate, count)));
            } else {
                steps.push((depth, 1));
            }
            for (place, unit) in steps {
                let span = std::mem::replace(&mut span, Span::Tile(unit));
                digits.push((place, Digit { depth: coordinate, unit, span }));
            }
        }
        digits.sort_by_key(|(place, _)| *place);
        let digits = digits.into_iter().map(|(_, digit)| digit).collect_vec();
        Ok(Some(Packing::new(&digits, together, pattern)))
    }
}
