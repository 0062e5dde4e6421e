//! Statements in an order: which of their accesses meet, and which comes first.
//!
//! The context plays no part here. Every relation is right for each value of the parameters, and
//! isl is much quicker without the large bounds that contexts hold.

use jscop_isl::{Map, Result, Set};

use crate::{Access, Path, Statement, Tree};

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
    /// By statement. One with several paths is split by filters.
    paths: Vec<Vec<Path>>,
}

impl<'a> Execution<'a> {
    pub fn new(statements: &'a [Statement], order: &Tree) -> Self {
        let mut paths = vec![Vec::new(); statements.len()];
        for path in Path::all(order, statements) {
            paths[path.statement].push(path);
        }
        Self { statements, paths }
    }

    pub fn paths(&self, statement: usize) -> &[Path] {
        &self.paths[statement]
    }

    pub fn access(&self, id: AccessId) -> &'a Access {
        &self.statements[id.statement].accesses[id.position]
    }

    /// `{ instance -> cell }` for the instances that run.
    pub fn touches(&self, id: AccessId) -> Map {
        self.statements[id.statement].touches(id.position)
    }

    pub fn accesses(&self) -> impl Iterator<Item = AccessId> + use<'a> {
        self.statements.iter().enumerate().flat_map(|(statement, body)| {
            (0..body.accesses.len()).map(move |position| AccessId { statement, position })
        })
    }

    pub fn accesses_to(&self, array: usize) -> impl Iterator<Item = AccessId> {
        self.accesses().filter(move |id| self.access(*id).array == array)
    }

    pub fn writes_to(&self, array: usize) -> impl Iterator<Item = AccessId> {
        self.accesses_to(array).filter(|id| self.access(*id).is_write())
    }

    /// `repeated` has the instances, by statement, that a flat map gave several timestamps.
    pub fn coverage(&self, statement: usize, repeated: &[(usize, Set)]) -> Coverage {
        let domain = &self.statements[statement].domain;
        let (mut covered, mut twice) = (domain.space().empty_set(), domain.space().empty_set());
        for (_, instances) in repeated.iter().filter(|(owner, _)| *owner == statement) {
            twice = twice.union(instances);
        }
        for path in self.paths(statement) {
            twice = twice.union(&covered.intersect(&path.instances));
            covered = covered.union(&path.instances);
        }
        Coverage { missed: domain.subtract(&covered).subtract(&twice), repeated: twice }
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
        let space = |id: AccessId| self.statements[id.statement].domain.space();
        let mut pairs = space(first).universe().map_to(&space(second).empty_set());
        for (a, b, meeting) in self.meetings(first, second)? {
            pairs = pairs.union(&a.earlier(b, &meeting)?);
            if first.statement == second.statement && first.position < second.position {
                pairs = pairs.union(&meeting.intersect(&a.instances.identity()));
            }
        }
        Ok(pairs.coalesce())
    }
}
