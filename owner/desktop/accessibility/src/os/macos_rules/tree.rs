//! The reading of a tree, level by level. What was read is kept if the application stops answering.

use std::collections::{HashSet, VecDeque};
use std::time::{Duration, Instant};

use adom_log::LogError;

use super::control::{Control, Visibility};
use super::element::Element;
use super::ids::IdTable;
use super::viewport::Viewport;
use crate::os::failures::gone;
use crate::os::native_rules::flat_tree::FlatTree;
use crate::os::native_rules::limits::{MAX_DEPTH, MAX_SKIPPED};
use crate::{ErrorKind, Limits, Result, Tree};

/// The limit on a whole walk, for an application that answers each request but slowly.
const WALK_TIMEOUT: Duration = Duration::from_secs(20);

pub fn read<E: Element>(ids: &IdTable<E>, root: Control<E>, limits: Limits) -> Result<Tree> {
    let root_element = root.element.clone();
    let viewport = Viewport::inside(&root)?;
    let mut walk = Walk {
        ids,
        limits,
        nodes: FlatTree::default(),
        node_count: 0,
        pending: VecDeque::new(),
        truncated: false,
        timed_out: false,
    };
    let no_parent = None;
    walk.add(root, viewport, no_parent)?;

    match walk.run(&root_element) {
        Ok(()) => {}
        Err(error) if error.kind == ErrorKind::Hung => walk.timed_out = true,
        Err(error) => return Err(error),
    }
    let root = walk.nodes.into_root().ok_or_else(gone)?;
    Ok(Tree { root, truncated: walk.truncated, timed_out: walk.timed_out })
}

/// The progress of reading one tree.
struct Walk<'a, E> {
    ids: &'a IdTable<E>,
    limits: Limits,
    nodes: FlatTree,
    node_count: usize,
    /// The controls whose children have not been read yet, shallowest first.
    pending: VecDeque<Parent<E>>,
    truncated: bool,
    timed_out: bool,
}

/// A control that is in the tree, and whose children are yet to be read.
struct Parent<E> {
    control: Control<E>,
    /// The index of the control's node.
    index: usize,
    depth: usize,
    /// The part of the screen in which its children can be seen.
    viewport: Viewport,
}

struct Child<E> {
    element: E,
    /// For a part of the menu bar, the window through which it was reached.
    menu_window: Option<E>,
}

impl<E: Element> Walk<'_, E> {
    fn run(&mut self, root: &E) -> Result<()> {
        let started = Instant::now();
        let max_depth = self.limits.max_depth.min(MAX_DEPTH);
        // An application's elements may form a loop, or appear under several parents.
        let mut seen = HashSet::from([root.clone()]);

        while let Some(parent) = self.pending.pop_front() {
            if parent.depth >= max_depth {
                break;
            }
            let children = skip_unless_hung(self.children_of(&parent))?;
            for child in children.unwrap_or_default() {
                let is_new = seen.insert(child.element.clone());
                if is_new {
                    skip_unless_hung(self.visit(&parent, child))?;
                }

                let skipped_count = seen.len() - self.node_count;
                self.truncated |= skipped_count > MAX_SKIPPED;
                self.timed_out = started.elapsed() > WALK_TIMEOUT;
                if self.truncated || self.timed_out {
                    return Ok(());
                }
            }
        }

        // Controls that vanish during the walk are left out. Without this check, a window that has
        // closed would look empty.
        let still_exists = root.get("AXRole")?.text().is_some();
        if still_exists { Ok(()) } else { Err(gone()) }
    }

    /// Reads a child, and adds it to the tree if it is wanted and there is room.
    fn visit(&mut self, parent: &Parent<E>, child: Child<E>) -> Result<()> {
        let control = Control::read(child.element, child.menu_window)?;
        let viewport = parent.viewport.for_child(&control.native_role, control.frame);

        // A table's columns repeat the cells of its rows.
        let is_column = control.native_role == "AXColumn";
        let is_wanted = self.limits.hidden || viewport.visibility() == Visibility::Showing;
        if is_column || !is_wanted {
            return Ok(());
        }
        if self.node_count >= self.limits.max_nodes {
            self.truncated = true;
            return Ok(());
        }
        self.add(control, viewport, Some(parent))
    }

    /// Adds a control to the tree, and queues the reading of its children. The root has no
    /// `parent`.
    fn add(
        &mut self,
        control: Control<E>,
        viewport: Viewport,
        parent: Option<&Parent<E>>,
    ) -> Result<()> {
        let node = control.to_node(self.ids.id_of_control(&control), viewport.visibility())?;
        let index = self.node_count;
        let depth = parent.map_or(0, |parent| parent.depth + 1);
        self.nodes.add(parent.map(|parent| parent.index), node);
        self.node_count += 1;
        self.pending.push_back(Parent { control, index, depth, viewport });
        Ok(())
    }

    fn children_of(&self, parent: &Parent<E>) -> Result<Vec<Child<E>>> {
        let control = &parent.control;
        let mut children: Vec<_> = self
            .child_elements(control)?
            .into_iter()
            .map(|element| Child { element, menu_window: control.menu_window.clone() })
            .collect();

        // The application's menu bar counts as a hidden part of the window that is being read.
        let is_root_window = parent.depth == 0 && control.native_role == "AXWindow";
        if self.limits.hidden
            && is_root_window
            && let Some(bar) = menu_bar_of(&control.element)?
        {
            children.push(Child { element: bar, menu_window: Some(control.element.clone()) });
        }
        Ok(children)
    }

    fn child_elements(&self, control: &Control<E>) -> Result<Vec<E>> {
        // Asking for more children than this is useless, because the walk would reach a limit
        // first.
        let max_count = self.limits.max_nodes.saturating_add(MAX_SKIPPED + 1);
        let element = &control.element;

        // When hidden controls are not wanted, a table is asked only for its header and the rows in
        // view. If it lists no such rows, it is read like any other control.
        let is_table = matches!(control.native_role.as_str(), "AXTable" | "AXOutline");
        if is_table && !self.limits.hidden {
            let mut visible = element.list("AXVisibleRows", 0, max_count)?.unwrap_or_default();
            if !visible.is_empty() {
                if let Some(header) = element.get("AXHeader")?.element() {
                    visible.insert(0, header);
                }
                return Ok(visible);
            }
        }
        Ok(element.list("AXChildren", 0, max_count)?.unwrap_or_default())
    }
}

fn menu_bar_of<E: Element>(window: &E) -> Result<Option<E>> {
    let Some(application) = window.application() else { return Ok(None) };
    Ok(application.get("AXMenuBar")?.element())
}

/// Turns every error but a hang into `None`, so that one unreadable control does not spoil the rest
/// of the tree.
fn skip_unless_hung<T>(outcome: Result<T>) -> Result<Option<T>> {
    match outcome {
        Err(error) if error.kind == ErrorKind::Hung => Err(error),
        outcome => Ok(outcome.or_debug("leaving out a control that cannot be read")),
    }
}
