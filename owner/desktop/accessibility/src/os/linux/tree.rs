//! Reads a tree level by level, with many requests in flight.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};
use std::pin::pin;

use futures_util::future::try_join;
use futures_util::{StreamExt, stream};

use super::children::{self, Child};
use super::link::{Link, gone, unsupported};
use super::node;
use super::protocol::interface::TABLE;
use super::protocol::{Object, State};
use super::summary::{self, Summary};
use crate::{CellPosition, ErrorKind, Grid, Limits, Node, Rect, Result, Role, Tree};

const CONTROLS_IN_FLIGHT: usize = 48;
/// Keeps the code that recurses through a tree within its stack.
const DEEPEST: usize = 200;
/// How many controls that are not showing may be passed over in one walk.
const MOST_SKIPPED: usize = 10_000;
/// A walk with smaller limits is quicker without fetching the whole application.
const BULK_DEPTH: usize = 3;
const BULK_NODES: usize = 50;
const CELL_LIMITS: Limits = Limits { max_nodes: 50, max_depth: 4, hidden: true };

/// Lives outside the future that fills it, so that what was read survives a timeout.
pub struct Walk {
    limits: Limits,
    /// Each node with its parent's index, parents first and siblings in order.
    nodes: Vec<(usize, Node)>,
    truncated: bool,
}

/// A control whose children are yet to be read.
struct Parent {
    index: usize,
    summary: Summary,
    viewport: Option<Rect>,
}

impl Walk {
    pub fn new(limits: Limits) -> Self {
        Self { limits, nodes: Vec::new(), truncated: false }
    }

    pub async fn run(&mut self, link: &Link<'_>, root: &Object) -> Result<()> {
        let Limits { max_nodes, max_depth, hidden } = self.limits;
        let summary = Summary::read(link, root).await?;
        let node = node::read(link, &summary).await;
        let is_large = matches!(node.role, Role::Window | Role::Dialog)
            && max_depth >= BULK_DEPTH
            && max_nodes >= BULK_NODES;
        let mut level = vec![self.keep(0, summary, node)];
        // A browser's cache holds every open page, which can take seconds to list.
        let prefetched = RefCell::new(if is_large && link.is_direct_to_gtk() {
            Summary::read_all(link, &root.app).await
        } else {
            HashMap::new()
        });
        let mut seen = HashSet::from([root.clone()]);
        let mut skipped = 0;

        for _ in 0..max_depth.min(DEEPEST) {
            let prefetched = &prefetched;
            let children = stream::iter(std::mem::take(&mut level))
                .map(async |parent| {
                    let children = children::list(link, &parent.summary, parent.viewport).await;
                    stream::iter(children.map(move |child| (parent.index, child)))
                })
                .buffered(CONTROLS_IN_FLIGHT)
                .flatten()
                .map(async |(parent, child)| {
                    (parent, read_child(link, child, prefetched, hidden).await)
                })
                .buffered(CONTROLS_IN_FLIGHT);
            let mut children = pin!(children);
            while let Some((parent, child)) = children.next().await {
                match child.filter(|(summary, _)| seen.insert(summary.object.clone())) {
                    Some((summary, node)) if self.nodes.len() < max_nodes => {
                        level.push(self.keep(parent, summary, node));
                    }
                    None if skipped < MOST_SKIPPED => skipped += 1,
                    _ => {
                        self.truncated = true;
                        return Ok(());
                    }
                }
            }
        }
        // Controls that vanish on the way are left out, which must not make a closed window look empty.
        summary::states(link, root).await.map(drop)
    }

    fn keep(&mut self, parent: usize, summary: Summary, node: Node) -> Parent {
        let viewport = node.rect.filter(|_| !self.limits.hidden);
        self.nodes.push((parent, node));
        Parent { index: self.nodes.len() - 1, summary, viewport }
    }

    /// Assembles what was read, given how [`Self::run`] ended.
    pub fn finish(mut self, outcome: Result<()>) -> Result<Tree> {
        let timed_out = match outcome {
            Ok(()) => false,
            Err(error) if error.kind == ErrorKind::Hung && !self.nodes.is_empty() => true,
            Err(error) => return Err(error),
        };
        while let Some((parent, mut node)) = self.nodes.pop() {
            node.children.reverse();
            match self.nodes.get_mut(parent) {
                Some((_, parent)) => parent.children.push(node),
                None => return Ok(Tree { root: node, truncated: self.truncated, timed_out }),
            }
        }
        Err(gone())
    }
}

async fn read_child(
    link: &Link<'_>,
    child: Child,
    prefetched: &RefCell<HashMap<Object, Summary>>,
    hidden: bool,
) -> Option<(Summary, Node)> {
    let object = child.resolve(link).await?;
    let known = prefetched.borrow_mut().remove(&object);
    let summary = match known {
        Some(summary) => Some(summary).filter(|summary| hidden || summary.is(State::Showing))?,
        None => {
            let states = summary::states(link, &object).await.ok();
            let states = states.filter(|states| hidden || states.has(State::Showing))?;
            Summary::read_given(link, &object, states).await.ok()?
        }
    };
    let node = node::read(link, &summary).await;
    (hidden || node.showing).then_some((summary, node))
}

pub async fn grid(link: &Link<'_>, table: &Object, cell: Option<CellPosition>) -> Result<Grid> {
    if !Summary::read(link, table).await?.offers(TABLE) {
        return Err(unsupported("the control is not a table"));
    }
    let size = async |name| {
        link.property::<i32>(table, TABLE, name)
            .await
            .map(|size| size.max(0).unsigned_abs())
    };
    let (rows, columns) = try_join(size("NRows"), size("NColumns")).await?;
    let Some(CellPosition { row, column }) = cell else {
        return Ok(Grid { rows, columns, cell: None });
    };
    let missing = || {
        unsupported(format!(
            "no cell at row {row}, column {column} of {rows} rows and {columns} columns"
        ))
    };
    if row >= rows || column >= columns {
        return Err(missing());
    }
    let cell: Object = link
        .call(table, TABLE, "GetAccessibleAt", &(row.cast_signed(), column.cast_signed()))
        .await?;
    let mut walk = Walk::new(CELL_LIMITS);
    let outcome = walk.run(link, &cell.existing().ok_or_else(missing)?).await;
    Ok(Grid { rows, columns, cell: Some(walk.finish(outcome)?.root) })
}
