//! A corner of the iteration space, point by point, for drawing.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use jscop_expr::{Expr, Var};
use jscop_isl::{Dim, Id, PwAff, Result, Set};
use jscop_model::{Path, Proposal, Scop, direct_dependences};
use jscop_schema::{Arrow, InstancesReply, InstancesRequest, PlacedInstance, Turn};

use crate::validate::read_candidate;
use crate::{Analysed, Budgets, Error, Originals, script};

const DEFAULT_SIZE: u8 = 8;
const MAX_INSTANCES: usize = 4096;
const MAX_ARROWS: usize = 16384;

/// A statement of the original, and coordinates.
type Instance = (usize, Vec<i128>);

struct Corner<'a> {
    scop: &'a Scop,
    values: BTreeMap<String, i128>,
    /// The instances that are wanted, by statement.
    windows: Vec<Set>,
}

pub fn instances(
    request: InstancesRequest,
    originals: &mut Originals,
    budgets: &Budgets,
) -> Result<InstancesReply, Error> {
    let original = originals.analyse(&request.jscop, budgets)?;
    let (scop, file) = (original.original.scop(), &original.file);
    let proposal = match &request.candidate {
        None => script::proposal_of(&original, &request.script, budgets)?,
        Some(_) if !request.script.is_empty() => {
            return Err(Error::in_request("/script", "give a script or a candidate, not both"));
        }
        Some(candidate) => budgets.check.run(|| read_candidate(candidate, scop, file))?,
    };
    let list = || Corner::new(scop, &request)?.list(&original, &proposal);
    budgets.dependences.run(list).map_err(Error::during("listing the instances"))
}

impl<'a> Corner<'a> {
    fn new(scop: &'a Scop, request: &InstancesRequest) -> Result<Self, Error> {
        let statements = scop.statements();
        let depths: Vec<_> = statements.iter().map(|own| own.domain.dim(Dim::Out)).try_collect()?;
        let count = |size: u8| {
            let each = depths.iter().map(|depth| usize::from(size).saturating_pow(*depth as u32));
            each.fold(0, usize::saturating_add)
        };
        let mut sizes = (1..=request.size.unwrap_or(DEFAULT_SIZE)).rev();
        let size = sizes.find(|size| count(*size) <= MAX_INSTANCES).unwrap_or(1).into();

        let point = parameters(scop.context(), &request.parameters, size)?.sample_point();
        let names = scop.context().space().parameter_names()?.into_iter().enumerate();
        let value = |(at, name)| Ok((name, point.coordinate(Dim::Param, at).to_integer()?));
        let (values, point) = (names.map(value).collect::<Result<_>>()?, point.to_set());
        let window = |(mut instances, depth): (Set, &usize)| {
            for position in 0..*depth {
                if let Some(from) = request.from.get(position) {
                    instances =
                        instances.lower_bound(Dim::Out, position, &i128::from(*from).into());
                }
                let first = instances.dim_min_val(position).integer()?.unwrap_or(0);
                instances = instances.upper_bound(Dim::Out, position, &(first + size - 1).into());
            }
            Ok(instances)
        };
        let domains = statements.iter().map(|own| own.domain.intersect_params(&point));
        Ok(Self { scop, values, windows: domains.zip(&depths).map(window).collect::<Result<_>>()? })
    }

    fn list(&self, original: &Analysed, proposal: &Proposal) -> Result<InstancesReply, Error> {
        let (before, mut after) = (self.turns(&self.scop.unchanged())?, self.turns(proposal)?);
        let positions: BTreeMap<_, _> = before.keys().cloned().zip(0..).collect();
        let (mut arrows, mut listed) = (BTreeSet::new(), 0);
        for dependence in direct_dependences(self.scop, original.original.dependences())? {
            let (from, to) = (dependence.source.statement, dependence.sink.statement);
            let pairs = dependence.pairs.intersect_domain(&self.windows[from]);
            let pairs = pairs.intersect_range(&self.windows[to]);
            for pair in pairs.wrap().flatten().points(MAX_ARROWS - listed)? {
                let (source, sink) = pair.split_at(pairs.dim(Dim::In)?);
                let ends = [(from, source), (to, sink)];
                let ends = ends.map(|(statement, at)| positions.get(&(statement, at.to_vec())));
                if let [Some(&source), Some(&sink)] = ends {
                    arrows.insert(Arrow { source, sink, kind: dependence.kind });
                }
                listed += 1;
            }
        }
        let statements = self.scop.statements();
        let mut iterators = BTreeMap::new();
        for statement in statements {
            let space = statement.domain.space();
            let name = |at| space.dim_name(Dim::Out, at).unwrap_or_else(|| format!("i{at}"));
            iterators.insert(statement.name.clone(), (0..space.dim(Dim::Out)?).map(name).collect());
        }
        let placed = |(instance, before): (Instance, Turn)| PlacedInstance {
            statement: statements[instance.0].name.clone(),
            coordinates: instance.1.iter().copied().map_into().collect(),
            after: after.remove(&instance),
            before,
        };
        Ok(InstancesReply {
            parameters: self.values.iter().map(|(name, at)| (name.clone(), (*at).into())).collect(),
            iterators,
            instances: before.into_iter().map(placed).collect(),
            dependences: arrows.into_iter().collect(),
            complete: listed < MAX_ARROWS,
        })
    }

    fn turns(
        &self,
        Proposal { order, statements, parts, .. }: &Proposal,
    ) -> Result<BTreeMap<Instance, Turn>> {
        let expressions =
            |times: &[PwAff]| -> Result<Vec<_>> { times.iter().map(Expr::from_function).collect() };
        let mut timed = Vec::new();
        for (leaf, path) in order.leaves().into_iter().zip(Path::all(order, statements)) {
            let name = parts.get(&leaf.statement).unwrap_or(&statements[leaf.statement].name);
            let instances = path.instances.with_tuple(&Id::new(name));
            let Some(statement) = self.scop.statements().iter().position(|own| own.name == *name)
            else {
                continue;
            };
            if !instances.space().has_equal_tuples(&self.windows[statement].space())? {
                continue;
            }
            let (timestamp, mut tiles) =
                (expressions(&path.timestamp())?, expressions(&leaf.times)?);
            tiles.retain(|counter| !counter.is_plain());
            for point in instances.intersect(&self.windows[statement]).points(MAX_INSTANCES)? {
                let at = |all: &[Expr]| all.iter().map(|one| self.value(one, &point)).collect_vec();
                timed.push((at(&timestamp), at(&tiles), (statement, point)));
            }
        }
        let turn = |(rank, (_, tile, instance)): (usize, (_, Vec<i128>, _))| {
            (instance, Turn { rank, tile: tile.into_iter().map_into().collect() })
        };
        Ok(timed.into_iter().sorted().enumerate().map(turn).collect())
    }

    fn value(&self, expression: &Expr, point: &[i128]) -> i128 {
        let value = |variable: &Var| match variable {
            Var::Dim(position) => point.get(*position).map(|value| (*value).into()),
            _ => self.values.get(&variable.to_string()).map(|value| (*value).into()),
        };
        expression.substitute(&value).constant_term()
    }
}

/// The part of the context that has the given values, and the others near `size`.
fn parameters(context: &Set, given: &BTreeMap<String, i32>, size: i128) -> Result<Set, Error> {
    let (names, mut chosen) = (context.space().parameter_names()?, context.clone());
    for (name, value) in given {
        let position = names.iter().position(|known| known == name);
        let position =
            position.ok_or_else(|| Error::in_request("/parameters", "one is not of this SCoP"))?;
        chosen = chosen.fix(Dim::Param, position, &i128::from(*value).into());
    }
    if chosen.is_empty()? {
        return Err(Error::in_request("/parameters", "the context allows no such values"));
    }
    for position in 0..names.len() {
        for narrow in [Set::fix, Set::lower_bound] {
            let narrowed = narrow(&chosen, Dim::Param, position, &size.into());
            chosen = if narrowed.is_empty()? { chosen } else { narrowed };
        }
    }
    Ok(chosen)
}
