//! The nodes of isl's schedule trees that say nothing but an order.
//!
//! Guards, contexts and extensions add or drop instances when loops are generated, so they are
//! refused. Text is read as the YAML that it is: isl's own reader crashes on a misplaced number.

use jscop_isl::{MultiUnionPwAff, NodeKind, Schedule, ScheduleNode, UnionSet};
use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::Error;
use crate::read::{invalid, parse};

pub(crate) const PLACE: &str = "/schedTree";

/// The YAML reader is quadratic in this, and then stops at a lower limit of its own.
const MAX_NESTING: usize = 1_000;

pub(crate) enum Node {
    Leaf,
    /// The root's domain is a filter too.
    Filter(UnionSet, Box<Node>),
    Band(MultiUnionPwAff, Box<Node>),
    Mark(String, Box<Node>),
    Sequence(Vec<Node>),
    Set(Vec<Node>),
}

fn unsupported(kind: &str) -> Error {
    let accepted = "only band, sequence, set, filter and mark nodes are accepted";
    invalid(PLACE, format!("a `{kind}` node can change which instances run; {accepted}"))
}

impl Node {
    pub fn from_schedule(schedule: &Schedule) -> Result<Self, Error> {
        Self::from_isl(&schedule.root())
    }

    fn from_isl(node: &ScheduleNode) -> Result<Self, Error> {
        let child = || Self::from_isl(&node.child(0)).map(Box::new);
        let children = || -> Result<Vec<_>, Error> {
            (0..node.children()?).map(|index| Self::from_isl(&node.child(index))).collect()
        };
        Ok(match node.kind()? {
            NodeKind::Leaf => Self::Leaf,
            NodeKind::Domain => Self::Filter(node.domain(), child()?),
            NodeKind::Filter => Self::Filter(node.filter(), child()?),
            NodeKind::Band => Self::Band(node.band(), child()?),
            NodeKind::Mark => Self::Mark(node.mark().name().unwrap_or_default(), child()?),
            NodeKind::Sequence => Self::Sequence(children()?),
            NodeKind::Set => Self::Set(children()?),
            other => return Err(unsupported(&format!("{other:?}").to_lowercase())),
        })
    }

    pub fn from_text(text: &str) -> Result<Self, Error> {
        if nesting(text) > MAX_NESTING {
            return Err(invalid(PLACE, "the tree nests deeper than the limit of 128"));
        }
        let mut root: Written = serde_norway::from_str(text).map_err(|error| {
            invalid(PLACE, format!("this is not a schedule tree in isl's notation: {error}"))
        })?;
        if root.domain.is_none() || root.filter.is_some() {
            return Err(invalid(PLACE, "the root must be a domain node"));
        }
        root.filter = root.domain.take();
        root.read()
    }
}

fn nesting(text: &str) -> usize {
    let depths = text.bytes().scan(0usize, |depth, byte| {
        match byte {
            b'[' | b'{' => *depth += 1,
            b']' | b'}' => *depth = depth.saturating_sub(1),
            _ => {}
        }
        Some(*depth)
    });
    depths.max().unwrap_or(0)
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a node, such as `{ domain: \"...\" }`")]
struct Written {
    domain: Option<String>,
    filter: Option<String>,
    schedule: Option<String>,
    mark: Option<String>,
    sequence: Option<Vec<Written>>,
    set: Option<Vec<Written>>,
    child: Option<Box<Written>>,
    guard: Option<IgnoredAny>,
    context: Option<IgnoredAny>,
    extension: Option<IgnoredAny>,
    #[serde(alias = "contraction")]
    expansion: Option<IgnoredAny>,
    // Claims and options change nothing: marks are what is checked and obeyed.
    #[serde(rename = "permutable")]
    _permutable: Option<IgnoredAny>,
    #[serde(rename = "coincident")]
    _coincident: Option<IgnoredAny>,
    #[serde(rename = "options")]
    _options: Option<IgnoredAny>,
    #[serde(rename = "leaf")]
    _leaf: Option<IgnoredAny>,
}

impl Written {
    fn read(self) -> Result<Node, Error> {
        let refused = [
            ("guard", self.guard.is_some()),
            ("context", self.context.is_some()),
            ("extension", self.extension.is_some()),
            ("expansion", self.expansion.is_some()),
            ("domain", self.domain.is_some()),
        ];
        if let Some((kind, _)) = refused.into_iter().find(|(_, is_there)| *is_there) {
            return Err(unsupported(kind));
        }
        let all = |nodes: Vec<Self>| nodes.into_iter().map(Self::read).collect::<Result<_, _>>();
        let has_child = self.child.is_some();
        let child = Box::new(self.child.map_or(Ok(Node::Leaf), |child| child.read())?);
        Ok(match (self.filter, self.schedule, self.mark, self.sequence, self.set) {
            (Some(filter), None, None, None, None) => Node::Filter(parse(&filter, PLACE)?, child),
            (None, Some(band), None, None, None) => Node::Band(parse(&band, PLACE)?, child),
            (None, None, Some(mark), None, None) => Node::Mark(mark, child),
            (None, None, None, Some(nodes), None) if !has_child => Node::Sequence(all(nodes)?),
            (None, None, None, None, Some(nodes)) if !has_child => Node::Set(all(nodes)?),
            (None, None, None, None, None) if !has_child => Node::Leaf,
            _ => {
                let cause = "a node must be one of `filter`, `schedule` and `mark`, \
                             each with an optional `child`, or else `sequence` or `set`";
                return Err(invalid(PLACE, cause));
            }
        })
    }
}
