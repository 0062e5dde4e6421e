//! Statements in an order: which of their accesses meet, and which comes first.
//!
//! The context plays no part here. Every relation is right for each value of the parameters, and
//! isl is much quicker without the large bounds that contexts hold.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use itertools::Itertools;
use jscop_isl::{Map, Result, Set};

use crate::path::Parting;
use crate::{Access, Array, Carrier, Path, Statement, Step, Tree};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct AccessId {
    pub statement: usize,
    pub position: usize,
}

/// The instances of a statement that do not run exactly once.
pub struct Coverage {
    pub missed: Set,
    pub repeated: Set,
}

pub struct Execution<'a> {
    pub statements: &'a [Statement],
    pub(crate) index: Rc<Index>,
}

#[derive(Debug)]
pub(crate) struct Index {
    /// By statement. One with several paths is split by filters.
    paths: Vec<Vec<Path>>,
    by_array: BTreeMap<usize, Vec<AccessId>>,
    /// By statement and access: the subscripts that are constants.
    constants: Vec<Vec<Vec<Option<i128>>>>,
    /// Those found so far. Dataflow asks for the same pairs of writes for each read.
    successions: RefCell<BTreeMap<(AccessId, AccessId, usize), Map>>,
}

impl Index {
    pub fn new(statements: &[Statement], order: &Tree) -> Self {
        let mut paths = vec![Vec::new(); statements.len()];
        for path in Path::all(order, statements) {
            paths[path.statement].push(path);
        }
        let mut by_array = BTreeMap::<_, Vec<_>>::new();
        for (statement, body) in statements.iter().enumerate() {
            for (position, access) in body.accesses.iter().enumerate() {
                by_array.entry(access.array).or_default().push(AccessId { statement, position });
            }
        }
        let of_access = |access: &Access| access.relation.constant_outputs().unwrap_or_default();
        let constants = statements.iter().map(|body| body.accesses.iter().map(of_access).collect());
        Self { paths, by_array, constants: constants.collect(), successions: RefCell::default() }
    }
}

impl<'a> Execution<'a> {
    pub fn new(statements: &'a [Statement], order: &Tree) -> Self {
        Self { statements, index: Rc::new(Index::new(statements, order)) }
    }

    pub fn paths(&self, statement: usize) -> &[Path] {
        &self.index.paths[statement]
    }

    pub fn access(&self, id: AccessId) -> &'a Access {
        &self.statements[id.statement].accesses[id.position]
    }

    /// `{ instance -> cell }` for the instances that run.
    pub fn touches(&self, id: AccessId) -> Map {
        self.statements[id.statement].touches(id.position)
    }

    /// Whether the access names at most one cell for each instance.
    pub fn is_exact(&self, id: AccessId) -> Result<bool> {
        Ok(self.access(id).relation.is_single_valued()? || self.touches(id).is_single_valued()?)
    }

    pub fn share_a_loop(&self, first: usize, second: usize) -> bool {
        let mut leaves = self.paths(first).iter().cartesian_product(self.paths(second));
        leaves.any(|(a, b)| matches!(Path::carriers([a, b]).next(), Some(Carrier::Loop { .. })))
    }

    pub fn accesses(&self) -> impl Iterator<Item = AccessId> + use<'a> {
        self.statements.iter().enumerate().flat_map(|(statement, body)| {
            (0..body.accesses.len()).map(move |position| AccessId { statement, position })
        })
    }

    pub fn accesses_to(&self, array: usize) -> impl Iterator<Item = AccessId> {
        self.index.by_array.get(&array).into_iter().flatten().copied()
    }

    pub fn writes_to(&self, array: usize) -> impl Iterator<Item = AccessId> {
        self.accesses_to(array).filter(|id| self.access(*id).is_write())
    }

    /// Whether two accesses to one array plainly never touch the same cell.
    pub fn are_apart(&self, first: AccessId, second: AccessId) -> bool {
        let [first, second] =
            [first, second].map(|id| &self.index.constants[id.statement][id.position]);
        first.iter().zip(second).any(|pair| matches!(pair, (Some(a), Some(b)) if a != b))
    }

    /// Each unordered pair of these accesses to one array that may conflict.
    pub fn conflicts(&self, accesses: &[AccessId]) -> impl Iterator<Item = (AccessId, AccessId)> {
        let from =
            |(position, &first)| accesses[position..].iter().map(move |&second| (first, second));
        accesses.iter().enumerate().flat_map(from).filter(|&(first, second)| {
            (self.access(first).is_write() || self.access(second).is_write())
                && !self.are_apart(first, second)
        })
    }

    /// For each leaf that touches the array, how many `private` marks for it are above.
    fn scopes(&self, array: usize) -> impl Iterator<Item = usize> {
        let is_scope =
            move |step: &&Step| matches!(step, Step::Private(arrays) if arrays.contains(&array));
        let paths = self.accesses_to(array).flat_map(|id| self.paths(id.statement));
        paths.map(move |path| path.steps.iter().filter(is_scope).count())
    }

    pub fn is_private(&self, array: usize) -> bool {
        self.scopes(array).any(|count| count > 0)
    }

    /// A private array is private wherever it is used, once, and nobody reads it afterwards.
    pub fn scope_fault(&self, index: usize, array: &Array) -> Option<String> {
        let name = &array.name;
        if !self.is_private(index) {
            None
        } else if array.live {
            Some(format!("`{name}` is read after the region, so it cannot be private"))
        } else {
            let cause =
                format!("each access to `{name}` must be under exactly one `private` mark for it");
            self.scopes(index).any(|count| count != 1).then_some(cause)
        }
    }

    /// `repeated` has the instances, by statement, that a flat map gave several timestamps.
    pub fn coverage(&self, statement: usize, repeated: &[(usize, Set)]) -> Result<Coverage> {
        let domain = &self.statements[statement].domain;
        let (mut covered, mut twice) = (domain.space().empty_set(), domain.space().empty_set());
        for (_, instances) in repeated.iter().filter(|(owner, _)| *owner == statement) {
            twice = twice.union(instances);
        }
        if let [path] = self.paths(statement)
            && path.instances.plain_is_equal(domain)?
        {
            return Ok(Coverage { missed: covered, repeated: twice });
        }
        for path in self.paths(statement) {
            twice = twice.union(&covered.intersect(&path.instances));
            covered = covered.union(&path.instances);
        }
        Ok(Coverage { missed: domain.subtract(&covered).subtract(&twice), repeated: twice })
    }

    /// Each pair of leaves of two statements, with the part of `pairs` that runs there.
    pub fn by_paths(&self, first: usize, second: usize, pairs: &Map) -> Vec<(&Path, &Path, Map)> {
        let (firsts, seconds) = (self.paths(first), self.paths(second));
        let part = |first: &Path, second: &Path| {
            pairs.intersect_domain(&first.instances).intersect_range(&second.instances)
        };
        firsts.iter().flat_map(|a| seconds.iter().map(move |b| (a, b, part(a, b)))).collect()
    }

    /// `{ first instance -> second instance }` where both accesses touch one cell of one array.
    /// Each lifetime of a private array has cells of its own.
    pub fn meetings(&self, first: AccessId, second: AccessId) -> Result<Vec<(&Path, &Path, Map)>> {
        if self.are_apart(first, second) {
            return Ok(Vec::new());
        }
        let array = self.access(first).array;
        let pairs =
            self.access(first).relation.apply_range(&self.access(second).relation.reverse());
        let mut meetings = Vec::new();
        for (a, b, pairs) in self.by_paths(first.statement, second.statement, &pairs) {
            let pairs = match a.scope_of(array) {
                // Equal tile numbers and equal offsets often mean equal counters, which is simpler.
                Some(scope) => a.together(b, scope, &pairs).detect_equalities(),
                None => pairs,
            };
            if !pairs.is_empty()? {
                meetings.push((a, b, pairs));
            }
        }
        Ok(meetings)
    }

    /// `{ first instance -> second instance }` where the second access touches the first's cell
    /// later, perhaps within the same instance.
    pub fn succession(&self, first: AccessId, second: AccessId) -> Result<Map> {
        self.succession_from(first, second, 0)
    }

    /// The part of that which agrees on the first `shared` steps.
    pub(crate) fn succession_from(
        &self,
        first: AccessId,
        second: AccessId,
        shared: usize,
    ) -> Result<Map> {
        if let Some(known) = self.index.successions.borrow().get(&(first, second, shared)) {
            return Ok(known.clone());
        }
        let space = |id: AccessId| self.statements[id.statement].domain.space();
        let mut pairs = space(first).universe().map_to(&space(second).empty_set());
        for (_, part) in self.partings(first, second, shared)? {
            if !part.is_empty()? {
                pairs = pairs.union(&part);
            }
        }
        let pairs = pairs.coalesce();
        // The result of a failed operation answers no question, and must not be kept.
        pairs.plain_is_empty()?;
        self.index.successions.borrow_mut().insert((first, second, shared), pairs.clone());
        Ok(pairs)
    }

    /// The same in pieces, some perhaps empty, by where the two instances part.
    pub(crate) fn partings(
        &self,
        first: AccessId,
        second: AccessId,
        shared: usize,
    ) -> Result<Vec<(Parting, Map)>> {
        let mut pieces = Vec::new();
        for (a, b, meeting) in self.meetings(first, second)? {
            for level in a.levels(b, &meeting)? {
                let parting = a.parting(b, level.carrier).filter(|parting| parting.step >= shared);
                pieces.extend(parting.and_then(|parting| Some((parting, level.earlier()?))));
            }
            if first.statement == second.statement && first.position < second.position {
                let within = Parting { step: usize::MAX, branch: first.position };
                pieces.push((within, meeting.intersect(&a.instances.identity())));
            }
        }
        Ok(pieces)
    }
}
