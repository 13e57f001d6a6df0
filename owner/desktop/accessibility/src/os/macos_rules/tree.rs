//! Reads a tree level by level, keeping what was read if the application stops answering.

use std::collections::{HashSet, VecDeque};
use std::time::{Duration, Instant};

use super::control::Control;
use super::element::{Element, frame};
use super::names::Names;
use super::role;
use super::status::{gone, unsupported};
use crate::{CellPosition, ErrorKind, Grid, Limits, Node, Rect, Result, Tree};

/// Keeps the code that recurses through a tree within its stack.
pub const DEEPEST: usize = 200;
/// How many controls that are not showing may be passed over in one walk.
const MOST_SKIPPED: usize = 10_000;
/// For an application that answers every request, but slowly.
const LONGEST_WALK: Duration = Duration::from_secs(20);
const CELL_LIMITS: Limits = Limits { max_nodes: 50, max_depth: 4, hidden: true };

/// Where a control can be seen. macOS gives a place even to what is scrolled away.
#[derive(Clone, Copy)]
enum View {
    Anywhere,
    Within(Rect),
    Nowhere,
}

impl View {
    /// Whether a control shows, and the view of its children.
    fn enter(self, native_role: &str, frame: Option<Rect>) -> (bool, Self) {
        let floats = role::floats(native_role);
        let seen = match (self, frame) {
            (Self::Nowhere, _) => None,
            // That is how a closed menu looks. Other containers without an area may still have content.
            (_, None) => {
                return if native_role.starts_with("AXMenu") {
                    (false, Self::Nowhere)
                } else {
                    (true, self)
                };
            }
            (Self::Within(area), Some(frame)) if !floats => overlap(area, frame),
            (_, Some(frame)) => Some(frame),
        };
        match seen {
            Some(seen) if floats || native_role == "AXScrollArea" => (true, Self::Within(seen)),
            Some(_) => (true, self),
            None => (false, Self::Nowhere),
        }
    }

    /// What its ancestors leave of the view.
    fn around<E: Element>(control: &Control<E>) -> Result<Self> {
        let mut ancestors = Vec::new();
        let mut next = if role::floats(&control.native_role) {
            None
        } else {
            control.element.get("AXParent")?.element()
        };
        while let Some(ancestor) = next.filter(|_| ancestors.len() < DEEPEST) {
            let [role, position, size, parent] =
                ancestor.read(["AXRole", "AXPosition", "AXSize", "AXParent"])?;
            let role = role.text().unwrap_or_default();
            next = parent.element().filter(|_| !role::floats(&role));
            ancestors.push((role, frame(&position, &size)));
        }
        Ok(ancestors
            .iter()
            .rfold(Self::Anywhere, |view, (role, frame)| view.enter(role, *frame).1))
    }
}

fn overlap(one: Rect, other: Rect) -> Option<Rect> {
    let shared = |(a, a_length): (i32, u32), (b, b_length): (i32, u32)| {
        let start = a.max(b);
        let length = a_length
            .saturating_sub(start.abs_diff(a))
            .min(b_length.saturating_sub(start.abs_diff(b)));
        (length > 0).then_some((start, length))
    };
    let ((x, w), (y, h)) =
        (shared((one.x, one.w), (other.x, other.w))?, shared((one.y, one.h), (other.y, other.h))?);
    Some(Rect { x, y, w, h })
}

struct Walk<'a, E> {
    names: &'a Names<E>,
    limits: Limits,
    /// Each with its parent's index, parents first and siblings in order.
    nodes: Vec<(usize, Node)>,
    waiting: VecDeque<Parent<E>>,
    truncated: bool,
    timed_out: bool,
}

struct Parent<E> {
    control: Control<E>,
    index: usize,
    depth: usize,
    view: View,
}

pub fn read<E: Element>(names: &Names<E>, root: Control<E>, limits: Limits) -> Result<Tree> {
    let (showing, view) = View::around(&root)?.enter(&root.native_role, root.frame);
    let (element, nodes) =
        (root.element.clone(), vec![(0, root.node(names.of_control(&root), showing)?)]);
    let waiting = VecDeque::from([Parent { control: root, index: 0, depth: 0, view }]);
    let mut walk = Walk { names, limits, nodes, waiting, truncated: false, timed_out: false };
    match walk.run(&element) {
        Err(error) if error.kind == ErrorKind::Hung => walk.timed_out = true,
        outcome => outcome?,
    }
    while let Some((parent, mut node)) = walk.nodes.pop() {
        node.children.reverse();
        match walk.nodes.get_mut(parent) {
            Some((_, parent)) => parent.children.push(node),
            None => {
                return Ok(Tree {
                    root: node,
                    truncated: walk.truncated,
                    timed_out: walk.timed_out,
                });
            }
        }
    }
    Err(gone())
}

impl<E: Element> Walk<'_, E> {
    fn run(&mut self, root: &E) -> Result<()> {
        let (start, mut seen) = (Instant::now(), HashSet::from([root.clone()]));
        let deepest = self.limits.max_depth.min(DEEPEST);
        while let Some(parent) = self.waiting.pop_front().filter(|parent| parent.depth < deepest) {
            for (child, menu_window) in unless_gone(self.children(&parent))?.unwrap_or_default() {
                if seen.insert(child.clone()) {
                    unless_gone(
                        Control::read(child, menu_window)
                            .and_then(|child| self.visit(&parent, child)),
                    )?;
                }
                self.truncated |= seen.len() - self.nodes.len() > MOST_SKIPPED;
                self.timed_out = start.elapsed() > LONGEST_WALK;
                if self.truncated || self.timed_out {
                    return Ok(());
                }
            }
        }
        // Controls that vanish on the way are left out, which must not make a closed window look empty.
        root.get("AXRole")?.text().map(drop).ok_or_else(gone)
    }

    fn visit(&mut self, parent: &Parent<E>, control: Control<E>) -> Result<()> {
        let (showing, view) = parent.view.enter(&control.native_role, control.frame);
        // A table's columns repeat the cells of its rows.
        if control.native_role == "AXColumn" || !(showing || self.limits.hidden) {
            return Ok(());
        }
        if self.nodes.len() >= self.limits.max_nodes {
            self.truncated = true;
            return Ok(());
        }
        self.nodes
            .push((parent.index, control.node(self.names.of_control(&control), showing)?));
        self.waiting.push_back(Parent {
            control,
            index: self.nodes.len() - 1,
            depth: parent.depth + 1,
            view,
        });
        Ok(())
    }

    /// Each with the window whose menu bar it is part of.
    fn children(&self, Parent { control, depth, .. }: &Parent<E>) -> Result<Vec<(E, Option<E>)>> {
        let (element, most) =
            (&control.element, self.limits.max_nodes.saturating_add(MOST_SKIPPED + 1));
        let is_table = matches!(control.native_role.as_str(), "AXTable" | "AXOutline");
        let visible_rows = if is_table && !self.limits.hidden {
            element.list("AXVisibleRows", 0, most)?
        } else {
            None
        };
        let children = match visible_rows.filter(|rows| !rows.is_empty()) {
            Some(rows) => element.get("AXHeader")?.element().into_iter().chain(rows).collect(),
            None => element.list("AXChildren", 0, most)?.unwrap_or_default(),
        };
        let mut children: Vec<_> = children
            .into_iter()
            .map(|child| (child, control.menu_window.clone()))
            .collect();
        if self.limits.hidden
            && *depth == 0
            && control.native_role == "AXWindow"
            && let Some(application) = element.application()
        {
            children.extend(
                application
                    .get("AXMenuBar")?
                    .element()
                    .map(|bar| (bar, Some(element.clone()))),
            );
        }
        Ok(children)
    }
}

/// One control that has vanished or will not be read does not spoil the rest.
fn unless_gone<T>(outcome: Result<T>) -> Result<Option<T>> {
    match outcome {
        Err(error) if error.kind != ErrorKind::Hung => Ok(None),
        outcome => outcome.map(Some),
    }
}

pub fn grid<E: Element>(names: &Names<E>, table: &E, cell: Option<CellPosition>) -> Result<Grid> {
    let rows = table
        .count("AXRows")?
        .ok_or_else(|| unsupported("the control is not a table"))?;
    let nth = |parent: &E, attribute, index| parent.list(attribute, index, 1).map(|one| one?.pop());
    let columns = match table.count("AXColumns")? {
        Some(columns @ 1..) => columns,
        _ => nth(table, "AXRows", 0)?
            .map_or(Ok(None), |row: E| row.count("AXChildren"))?
            .unwrap_or(0),
    };
    let read_cell = |CellPosition { row, column }| {
        let missing = || {
            unsupported(format!(
                "no cell at row {row}, column {column} of {rows} rows and {columns} columns"
            ))
        };
        let cell = nth(
            &nth(table, "AXRows", row as usize)?.ok_or_else(missing)?,
            "AXChildren",
            column as usize,
        )?;
        read(names, Control::read(cell.ok_or_else(missing)?, None)?, CELL_LIMITS)
            .map(|tree| tree.root)
    };
    let cell = cell.map(read_cell).transpose()?;
    let [rows, columns] = [rows, columns].map(|count| count.try_into().unwrap_or(u32::MAX));
    Ok(Grid { rows, columns, cell })
}
