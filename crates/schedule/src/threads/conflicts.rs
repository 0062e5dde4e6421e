//! The accesses inside a loop that touch one cell during one run of it.

use itertools::Itertools;
use jscop_isl::{Map, PwAff, Result};
use jscop_model::{Access, AccessId, Execution, Leaf, Proposal, Scop, Tree};

use super::{Place, group_size, strips};

/// Finding a temporary's flow is quadratic in this.
const MAX_TEMPORARY_ACCESSES: usize = 24;

/// The counter that a loop would have, at each leaf.
pub(super) type Counter<'a> = &'a dyn Fn(&Leaf) -> PwAff;

struct Conflict<'a> {
    array: usize,
    leaves: [&'a Leaf; 2],
    /// Both are updates with one operator, which may be reordered.
    commutes: bool,
    /// `{ instance of the first -> instance of the second }`, in either order of time.
    pairs: Map,
}

impl<'a> Conflict<'a> {
    fn both_ways(&self) -> [(&'a Leaf, &'a Leaf, Map); 2] {
        let [a, b] = self.leaves;
        [(a, b, self.pairs.clone()), (b, a, self.pairs.reverse())]
    }
}

pub(super) struct Conflicts<'a> {
    proposal: &'a Proposal,
    place: &'a Place,
    leaves: Vec<&'a Leaf>,
    all: Vec<Conflict<'a>>,
}

impl<'a> Conflicts<'a> {
    /// Arrays that are private inside the loop have none that matter.
    pub fn new(proposal: &'a Proposal, place: &'a Place, node: &'a Tree) -> Result<Self> {
        let (leaves, private) = (node.leaves(), private_arrays(node));
        let mut found = Self { proposal, place, leaves, all: Vec::new() };
        let mut touches: Vec<(&Leaf, &Access, Map)> = Vec::new();
        for leaf in &found.leaves {
            let instances = leaf.instances(&proposal.statements);
            let own = proposal.statements[leaf.statement].accesses.iter();
            let start = touches.len();
            // The write of `x += y` stands for its read too.
            for access in own.sorted_by_key(|access| !access.is_write()) {
                let is_twin = |(_, other, _): &(_, &Access, _)| are_twins(access, other);
                if !private.contains(&access.array) && !touches[start..].iter().any(is_twin) {
                    touches.push((leaf, access, access.relation.intersect_domain(&instances)));
                }
            }
        }
        for (position, (first, a, from)) in touches.iter().enumerate() {
            for (second, b, to) in &touches[position..] {
                if a.array == b.array && (a.is_write() || b.is_write()) {
                    let leaves = [*first, *second];
                    let pairs = found.in_one_run(leaves, &from.apply_range(&to.reverse()));
                    if !pairs.is_empty()? {
                        let own = operator(proposal, first, a);
                        let commutes = own.is_some() && own == operator(proposal, second, b);
                        found.all.push(Conflict { array: a.array, leaves, commutes, pairs });
                    }
                }
            }
        }
        Ok(found)
    }

    fn in_one_run(&self, leaves: [&Leaf; 2], pairs: &Map) -> Map {
        self.place.marks.iter().enumerate().fold(pairs.clone(), |pairs, (depth, mark)| {
            let [first, second] = leaves.map(|leaf| strips(&leaf.times[depth], group_size(*mark)));
            pairs.intersect(&first.eq_map(&second))
        })
    }

    /// The arrays that must be private for a loop with this counter to be parallel. `None` if one
    /// of them is not `can_be_private`.
    pub fn obstacles(
        &self,
        counter: Counter,
        can_be_private: impl Fn(usize) -> Result<bool>,
    ) -> Result<Option<Vec<usize>>> {
        let mut arrays = Vec::new();
        for Conflict { array, leaves, pairs, .. } in &self.all {
            let [first, second] = leaves.map(counter);
            if arrays.contains(array)
                || pairs.intersect(&first.lt_map(&second)).is_empty()?
                    && pairs.intersect(&first.gt_map(&second)).is_empty()?
            {
                continue;
            }
            if !can_be_private(*array)? {
                return Ok(None);
            }
            arrays.push(*array);
        }
        Ok(Some(arrays))
    }

    /// Whether `wave` goes forward wherever `outer` does, for all but the `private` arrays.
    pub fn follow(&self, outer: Counter, wave: Counter, private: &[usize]) -> Result<bool> {
        let binding = self.all.iter().filter(|conflict| !private.contains(&conflict.array));
        for (from, to, pairs) in binding.flat_map(Conflict::both_ways) {
            let forward = pairs.intersect(&outer(from).lt_map(&outer(to)));
            let one = to.filter.space().universe().constant(&1.into());
            if !forward.intersect(&wave(from).gt_map(&wave(to).sub(&one))).is_empty()? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Whether, within one `row`, no conflict leads back to an earlier `column`. Each statement has
    /// a single leaf.
    pub fn keep_order(&self, execution: &Execution, row: Counter, column: Counter) -> Result<bool> {
        for (from, to, pairs) in self.all.iter().flat_map(Conflict::both_ways) {
            let in_row = pairs.intersect(&row(from).eq_map(&row(to)));
            let backward = in_row.intersect(&column(from).gt_map(&column(to)));
            let [from, to] = [from, to].map(|leaf| &execution.paths(leaf.statement)[0]);
            if !backward.is_empty()? && !from.earlier(to, &backward)?.is_empty()? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Those with a conflict.
    pub fn arrays(&self) -> Vec<usize> {
        self.all.iter().map(|conflict| conflict.array).unique().collect()
    }

    /// Whether nothing but updates that may be reordered conflict on the array.
    pub fn commute_on(&self, array: usize) -> bool {
        self.all.iter().all(|conflict| conflict.array != array || conflict.commutes)
    }

    /// The leaves with a conflict on the array, in groups that have none with each other.
    pub fn groups_on(&self, array: usize) -> Vec<Vec<&'a Leaf>> {
        let mut groups: Vec<Vec<&Leaf>> = Vec::new();
        for Conflict { leaves, .. } in self.all.iter().filter(|conflict| conflict.array == array) {
            let is_end = |leaf: &&Leaf| leaves.iter().any(|end| end.statement == leaf.statement);
            let met = groups.extract_if(.., |group| group.iter().any(is_end)).flatten();
            let joined = met.chain(*leaves).unique_by(|leaf| leaf.statement).collect();
            groups.push(joined);
        }
        groups
    }

    /// Whether only this loop uses the array, and each read follows a write of its cell for which
    /// all the `counters` are the same.
    pub fn is_temporary(
        &self,
        scop: &Scop,
        execution: &Execution,
        array: usize,
        counters: &[Counter],
    ) -> Result<bool> {
        let leaf_of = |id: &AccessId| {
            let is_whole = execution.paths(id.statement).len() == 1;
            self.leaves.iter().copied().find(|leaf| is_whole && leaf.statement == id.statement)
        };
        let users = execution.accesses_to(array).map(|id| Some((id, leaf_of(&id)?)));
        let Some(users) = users.collect::<Option<Vec<_>>>() else { return Ok(false) };
        // The final values are found in the original, by the statements' positions there.
        let can_keep = scop.arrays().get(array).is_some_and(|own| {
            !own.live
                || self.proposal.parts.is_empty()
                    && users.iter().all(|(id, _)| id.statement < scop.statements().len())
        });
        if !can_keep || execution.is_private(array) || users.len() > MAX_TEMPORARY_ACCESSES {
            return Ok(false);
        }
        let (writes, reads): (Vec<_>, Vec<_>) =
            users.iter().partition(|(id, _)| execution.access(*id).is_write());
        for (id, _) in &users {
            if !execution.access(*id).must || !execution.is_exact(*id)? {
                return Ok(false);
            }
        }
        for (read, reader) in reads {
            let mut unfed = reader.instances(execution.statements);
            for (write, writer) in &writes {
                let mut pairs =
                    self.in_one_run([writer, reader], &execution.succession(*write, read)?);
                for counter in counters {
                    pairs = pairs.intersect(&counter(writer).eq_map(&counter(reader)));
                }
                unfed = unfed.subtract(&pairs.range());
            }
            if !unfed.intersect_params(scop.context()).is_empty()? {
                return Ok(false);
            }
        }
        Ok(super::apply::footprint(scop, self.proposal, array)?.is_some())
    }
}

/// That of the update whose write this is, if the statement has no other use for the cell.
fn operator<'a>(proposal: &'a Proposal, leaf: &Leaf, access: &Access) -> Option<&'a str> {
    let statement = &proposal.statements[leaf.statement];
    let reduction = statement.reduction.as_ref()?;
    let is_twin = |other: &Access| are_twins(access, other);
    let is_update =
        statement.accesses.iter().positions(is_twin).eq([reduction.read, reduction.write]);
    (is_update && access.must).then_some(&reduction.operator)
}

fn are_twins(first: &Access, second: &Access) -> bool {
    first.array == second.array && first.relation.plain_is_equal(&second.relation) == Ok(true)
}

pub(super) fn private_arrays(node: &Tree) -> Vec<usize> {
    let own = if let Tree::Private { arrays, .. } = node { arrays.clone() } else { Vec::new() };
    own.into_iter().chain(node.children().iter().flat_map(private_arrays)).collect()
}
