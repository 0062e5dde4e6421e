//! Trees to and from isl's schedule trees. Foreign marks are not carried over.

use std::collections::BTreeMap;

use itertools::Itertools;
use jscop_isl::{Dim, MultiUnionPwAff, Result, Schedule, Set, UnionSet};
use jscop_schema::Invalid;

use crate::isl_tree::{Node, PLACE};
use crate::read::within_parameters;
use crate::{Array, Error, Leaf, Mark, Statement, Tree};

fn invalid(cause: impl Into<String>) -> Error {
    Invalid::new(PLACE, cause).into()
}

struct Reader<'a> {
    statements: &'a [Statement],
    by_name: BTreeMap<&'a str, usize>,
    arrays: &'a [Array],
    context: &'a Set,
}

/// What the nodes above have asked for.
#[derive(Clone, Copy)]
struct Above {
    /// The mark for the next loop.
    mark: Option<Mark>,
    in_vector: bool,
    jammed_copies: u32,
}

impl Tree {
    pub fn from_isl(
        schedule: &Schedule,
        statements: &[Statement],
        arrays: &[Array],
        context: &Set,
    ) -> Result<Self, Error> {
        Self::from_node(&Node::from_schedule(schedule)?, statements, arrays, context)
    }

    pub(crate) fn from_node(
        root: &Node,
        statements: &[Statement],
        arrays: &[Array],
        context: &Set,
    ) -> Result<Self, Error> {
        let by_name = statements
            .iter()
            .enumerate()
            .map(|(index, statement)| (statement.name.as_str(), index));
        let reader = Reader { statements, by_name: by_name.collect(), arrays, context };
        let everywhere = |(statement, body): (usize, &Statement)| Leaf {
            statement,
            filter: body.domain.space().universe(),
            times: Vec::new(),
        };
        let above = Above { mark: None, in_vector: false, jammed_copies: 1 };
        reader.node(root, &statements.iter().enumerate().map(everywhere).collect_vec(), above)
    }

    /// In isl's notation.
    pub(crate) fn text(&self, statements: &[Statement], arrays: &[Array]) -> Result<String> {
        let domains = statements.iter().map(|statement| statement.domain.to_union());
        let domain = domains
            .reduce(|all, one| all.union(&one))
            .map_or(Ok("{ }".into()), |all| all.text())?;
        Ok(format!("{{ domain: \"{domain}\"{} }}", self.as_child(arrays, 0)?))
    }

    fn as_child(&self, arrays: &[Array], depth: usize) -> Result<String> {
        let marked = |mark: &str, child: String| format!(", child: {{ mark: \"{mark}\"{child} }}");
        Ok(match self {
            Self::Leaf(_) => String::new(),
            _ if self.leaves().is_empty() => String::new(),
            Self::Private { arrays: private, body } => {
                let names = private.iter().map(|array| &arrays[*array].name).join(" ");
                marked(&format!("private {names}"), body.as_child(arrays, depth)?)
            }
            Self::Loop { mark, body } => {
                let times = self
                    .leaves()
                    .into_iter()
                    .map(|leaf| leaf.times[depth].intersect_domain(&leaf.filter).to_union());
                let times = times.reduce(|all, one| all.union_add(&one)).expect("there is a leaf");
                let band = format!(
                    ", child: {{ schedule: \"{}\"{} }}",
                    times.to_multi().text()?,
                    body.as_child(arrays, depth + 1)?
                );
                match mark {
                    Some(mark) => marked(&mark.to_string(), band),
                    None => band,
                }
            }
            Self::Sequence(children) | Self::Unordered(children) => {
                let mut filters = Vec::new();
                for child in children {
                    let instances = child.leaves().into_iter().map(|leaf| leaf.filter.to_union());
                    if let Some(instances) = instances.reduce(|all, one| all.union(&one)) {
                        filters.push(format!(
                            "{{ filter: \"{}\"{} }}",
                            instances.text()?,
                            child.as_child(arrays, depth)?
                        ));
                    }
                }
                let kind = if matches!(self, Self::Sequence(_)) { "sequence" } else { "set" };
                format!(", child: {{ {kind}: [ {} ] }}", filters.join(", "))
            }
        })
    }
}

impl Reader<'_> {
    fn statement_of(&self, instances: &Set) -> Result<usize, Error> {
        let name = instances.tuple_name().unwrap_or_default();
        let index = *self
            .by_name
            .get(name.as_str())
            .ok_or_else(|| invalid(format!("there is no statement `{name}`")))?;
        if !instances.space().has_equal_tuples(&self.statements[index].domain.space())? {
            let dimensions = self.statements[index].domain.dim(Dim::Out)?;
            return Err(invalid(format!(
                "the domain of {name} has {dimensions} dimensions, and the tree gives it others"
            )));
        }
        Ok(index)
    }

    /// `leaves` are sorted by statement.
    fn node(&self, node: &Node, leaves: &[Leaf], above: Above) -> Result<Tree, Error> {
        if let Some(mark) = above.mark.filter(|_| !matches!(node, Node::Band(..) | Node::Mark(..)))
        {
            return Err(invalid(format!("the mark `{mark}` must stand directly above a band")));
        }
        let all = |children: &[Node]| -> Result<Vec<_>, Error> {
            children.iter().map(|child| self.node(child, leaves, above)).collect()
        };
        match node {
            Node::Leaf => Ok(Tree::unordered(leaves.iter().cloned().map(Tree::Leaf).collect())),
            Node::Filter(kept, child) => self.node(child, &self.filter(kept, leaves)?, above),
            Node::Band(band, child) => self.band(band, child, leaves.to_vec(), above),
            Node::Mark(text, child) => self.mark(text, child, leaves, above),
            Node::Sequence(children) => all(children).map(Tree::sequence),
            Node::Set(children) => all(children).map(Tree::unordered),
        }
    }

    fn filter(&self, kept: &UnionSet, leaves: &[Leaf]) -> Result<Vec<Leaf>, Error> {
        let mut narrowed = Vec::new();
        for instances in kept.sets()? {
            within_parameters(&instances, self.context, PLACE)?;
            let statement = self.statement_of(&instances)?;
            let Ok(found) = leaves.binary_search_by_key(&statement, |leaf| leaf.statement) else {
                continue;
            };
            let (leaf, domain) = (&leaves[found], &self.statements[statement].domain);
            let filter = if instances.plain_is_universe()? || instances.plain_is_equal(domain)? {
                leaf.filter.clone()
            } else {
                leaf.filter.intersect(&instances.gist(domain))
            };
            narrowed.push(Leaf { filter, ..leaf.clone() });
        }
        narrowed.sort_by_key(|leaf| leaf.statement);
        Ok(narrowed)
    }

    fn band(
        &self,
        band: &MultiUnionPwAff,
        child: &Node,
        mut leaves: Vec<Leaf>,
        above: Above,
    ) -> Result<Tree, Error> {
        let members = band.size()?;
        for member in 0..members {
            let mut times = BTreeMap::new();
            for time in band.at(member).functions()? {
                if time.involves_nan()? {
                    return Err(invalid("a band's value is not a number"));
                }
                within_parameters(&time.to_map().wrap(), self.context, PLACE)?;
                times.insert(self.statement_of(&time.domain())?, time.floor());
            }
            for leaf in &mut leaves {
                let nowhere = || leaf.filter.space().empty_set().constant(&0.into());
                leaf.times.push(times.get(&leaf.statement).cloned().unwrap_or_else(nowhere));
            }
        }
        let mark = above.mark.filter(|_| members > 0);
        let body = self.node(
            child,
            &leaves,
            Above { mark: above.mark.filter(|_| members == 0), ..above },
        )?;
        Ok((0..members)
            .rev()
            .fold(body, |body, member| Tree::looping(mark.filter(|_| member == 0), body)))
    }

    fn mark(
        &self,
        text: &str,
        child: &Node,
        leaves: &[Leaf],
        mut above: Above,
    ) -> Result<Tree, Error> {
        let mut words = text.split_whitespace();
        let (word, arguments) = (words.next().unwrap_or_default(), words.collect_vec());
        if word == "private" {
            if above.in_vector || above.jammed_copies > 1 || above.mark.is_some() {
                return Err(invalid(
                    "a `private` mark cannot stand inside a vector or jammed loop, or between a mark and its band",
                ));
            }
            let position = |name: &&str| {
                let position = self.arrays.iter().position(|array| array.name == *name);
                position
                    .ok_or_else(|| invalid(format!("the private array `{name}` is not declared")))
            };
            let arrays = arguments.iter().map(position).collect::<Result<_, _>>()?;
            return Ok(Tree::Private { arrays, body: Box::new(self.node(child, leaves, above)?) });
        }
        if let Some(mark) = Mark::parse(word, &arguments).transpose().map_err(invalid)? {
            if let Some(other) = above.mark.replace(mark) {
                return Err(invalid(format!("one loop has two marks, `{other}` and `{mark}`")));
            }
            match mark {
                Mark::Vector(_) if above.in_vector => {
                    return Err(invalid("one vector loop is inside another"));
                }
                Mark::Vector(_) => above.in_vector = true,
                Mark::Jam(count) => above.jammed_copies *= count,
                Mark::Parallel | Mark::Reduce | Mark::Unroll(_) => {}
            }
            if above.jammed_copies > Mark::MAX_COPIES {
                return Err(invalid(format!(
                    "nested `jam` marks make more than {} copies",
                    Mark::MAX_COPIES
                )));
            }
        }
        self.node(child, leaves, above)
    }
}
