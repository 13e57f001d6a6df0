//! Reads a tree of controls level by level, with many requests in flight.
//!
//! A walk is one such reading. An application's cache is an interface that returns the basic facts
//! of most of its controls in one reply.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};
use std::pin::pin;

use futures_util::{Stream, StreamExt, stream};

use super::children::{self, Child};
use super::client::Client;
use super::node;
use super::protocol::{Object, State};
use super::summary::{Summary, read_states};
use crate::os::failures::gone;
use crate::{ErrorKind, Limits, Node, Rect, Result, Tree};

const CONTROLS_IN_FLIGHT: usize = 48;
/// This limit keeps the code that recurses through a tree within its stack.
const MAX_DEPTH: usize = 200;
/// How many hidden, vanished or repeated controls one walk may skip.
const MAX_SKIPPED: usize = 10_000;
/// A walk with smaller limits than these is quicker without the application's whole cache.
const MIN_DEPTH_FOR_CACHE: usize = 3;
const MIN_NODES_FOR_CACHE: usize = 50;

/// The progress of reading one tree.
///
/// It lives outside the future that fills it, so that what was read survives a timeout.
pub struct Walk {
    limits: Limits,
    /// The controls read so far: parents before their children, and siblings in order.
    entries: Vec<Entry>,
    /// The controls in `entries`. A faulty application may list one twice, or inside itself.
    seen: HashSet<Object>,
    skipped: usize,
    truncated: bool,
}

struct Entry {
    /// The index of the parent's entry, or `None` for the root.
    parent: Option<usize>,
    node: Node,
}

/// A control that has been read, without its children.
struct Control {
    summary: Summary,
    node: Node,
}

/// A control whose children are yet to be read.
struct Parent {
    /// The index of its entry.
    index: usize,
    summary: Summary,
    /// Its bounds. If it is a long table, only the rows in or near these bounds are read. This is
    /// `None` if hidden controls are wanted too.
    viewport: Option<Rect>,
}

impl Walk {
    /// Prepares a walk that has read nothing yet.
    pub fn new(limits: Limits) -> Self {
        Self {
            limits,
            entries: Vec::new(),
            seen: HashSet::new(),
            skipped: 0,
            truncated: false,
        }
    }

    /// Reads the tree under `root`. Call [`Self::finish`] afterwards, even if this was abandoned.
    pub async fn run(&mut self, client: &Client<'_>, root: &Object) -> Result<()> {
        let summary = Summary::read(client, root).await?;
        let node = node::read(client, &summary).await;
        // Only GTK's cache is read. A browser's cache holds every open page, and takes seconds to
        // list.
        let should_read_cache = self.is_worth_a_cache_read(&node) && client.is_direct_to_gtk();
        let no_parent = None;
        let mut level = vec![self.add(no_parent, Control { summary, node })];

        let cache = if should_read_cache {
            Summary::read_cache(client, &root.app).await
        } else {
            HashMap::new()
        };
        let reader =
            ChildReader { client, cache: RefCell::new(cache), wants_hidden: self.limits.hidden };

        for _depth in 0..self.limits.max_depth.min(MAX_DEPTH) {
            level = self.read_next_level(&reader, level).await;
            if self.truncated {
                return Ok(());
            }
        }

        // This fails if the root has gone. Controls that vanish during the walk are skipped, so
        // without this check a window that has closed would look empty.
        read_states(client, root).await?;
        Ok(())
    }

    /// Records and returns the children of `parents`. At a limit it stops and sets `truncated`.
    async fn read_next_level(
        &mut self,
        reader: &ChildReader<'_>,
        parents: Vec<Parent>,
    ) -> Vec<Parent> {
        let mut level = Vec::new();
        let mut children = pin!(reader.read_children(parents));
        while let Some((parent_index, child)) = children.next().await {
            match child {
                Some(child) if !self.seen.contains(&child.summary.object) => {
                    if self.entries.len() >= self.limits.max_nodes {
                        self.truncated = true;
                        break;
                    }
                    level.push(self.add(Some(parent_index), child));
                }
                _hidden_gone_or_repeated => {
                    if self.skipped >= MAX_SKIPPED {
                        self.truncated = true;
                        break;
                    }
                    self.skipped += 1;
                }
            }
        }
        level
    }

    fn is_worth_a_cache_read(&self, root: &Node) -> bool {
        root.role.is_top_level()
            && self.limits.max_depth >= MIN_DEPTH_FOR_CACHE
            && self.limits.max_nodes >= MIN_NODES_FOR_CACHE
    }

    /// Records a control, and returns what is needed to read its children.
    fn add(&mut self, parent: Option<usize>, control: Control) -> Parent {
        let Control { summary, node } = control;
        let viewport = if self.limits.hidden { None } else { node.rect };
        let index = self.entries.len();
        self.seen.insert(summary.object.clone());
        self.entries.push(Entry { parent, node });
        Parent { index, summary, viewport }
    }

    /// Assembles the tree. `outcome` is the result of [`Self::run`], or the timeout that ended it.
    pub fn finish(mut self, outcome: Result<()>) -> Result<Tree> {
        let timed_out = match outcome {
            Ok(()) => false,
            // If the application hung part way, what was read until then is still returned.
            Err(error) if error.kind == ErrorKind::Hung && !self.entries.is_empty() => true,
            Err(error) => return Err(error),
        };

        // The entries are taken from the end, so each node has all its children before it moves
        // into its parent. The children arrive in reverse order.
        while let Some(Entry { parent, mut node }) = self.entries.pop() {
            node.children.reverse();
            match parent {
                Some(index) => self.entries[index].node.children.push(node),
                None => return Ok(Tree { root: node, truncated: self.truncated, timed_out }),
            }
        }
        Err(gone())
    }
}

/// Reads the children of one level of a tree.
struct ChildReader<'a> {
    client: &'a Client<'a>,
    /// The summaries that came from the application's cache and have not been used yet.
    cache: RefCell<HashMap<Object, Summary>>,
    wants_hidden: bool,
}

impl ChildReader<'_> {
    /// Yields every child of `parents` in order, each with the index of its parent.
    ///
    /// A child that is gone, or hidden and not wanted, is yielded as `None`.
    fn read_children(&self, parents: Vec<Parent>) -> impl Stream<Item = (usize, Option<Control>)> {
        let unread_children = stream::iter(parents)
            .map(|parent| self.list_children(parent))
            .buffered(CONTROLS_IN_FLIGHT)
            .flat_map(stream::iter);
        unread_children
            .map(move |(parent_index, child)| async move {
                (parent_index, self.read_child(child).await)
            })
            .buffered(CONTROLS_IN_FLIGHT)
    }

    async fn list_children(&self, parent: Parent) -> impl Iterator<Item = (usize, Child)> + use<> {
        let children = children::list(self.client, &parent.summary, parent.viewport).await;
        let parent_index = parent.index;
        children.map(move |child| (parent_index, child))
    }

    async fn read_child(&self, child: Child) -> Option<Control> {
        let object = child.fetch(self.client).await?;
        let summary = self.read_summary(&object).await?;
        if !self.wants(summary.is(State::Showing)) {
            return None;
        }
        // The bounds may reveal that a control is hidden although its states say otherwise.
        let node = node::read(self.client, &summary).await;
        if !self.wants(node.showing) {
            return None;
        }
        Some(Control { summary, node })
    }

    async fn read_summary(&self, object: &Object) -> Option<Summary> {
        let cached = self.cache.borrow_mut().remove(object);
        if cached.is_some() {
            return cached;
        }
        // The states come first, which saves three requests for each control that is not wanted.
        let states = read_states(self.client, object).await.ok()?;
        if !self.wants(states.has(State::Showing)) {
            return None;
        }
        Summary::read_with_states(self.client, object, states).await.ok()
    }

    /// Says whether the tree is to include a control, given whether that control is showing.
    fn wants(&self, is_showing: bool) -> bool {
        is_showing || self.wants_hidden
    }
}
