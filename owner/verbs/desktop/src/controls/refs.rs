//! Refs: the short names, such as `ak12`, that snapshots give to controls.
//!
//! A ref names a control as it was seen. If that control goes, or changes its role or name, the ref
//! is *stale* and using it fails.
//!
//! A *snapshot* is a text outline of a window, with one line for each control.

use std::collections::{HashMap, VecDeque};

use adom_accessibility::outline::{self, Line};
use adom_accessibility::{Node, NodeId, Role};
use adom_daemon::Cx;
use adom_protocol::{Code, Error, Result, secret};
use parking_lot::Mutex;

use super::app_window::{AppWindow, Control, SHOWING_CONTROLS};
use super::service::read_node;

const MAX_REFS: usize = 30_000;
const MAX_CANDIDATES: usize = 10;
/// The letters of a ref's prefix. None can be taken for another, or for a digit, when drawn small.
const PREFIX_LETTERS: &[u8] = b"acdefhkmnprtuwxy";

/// Returns the ref of a control in `window`, and assigns one if the control has none.
pub fn assign(cx: &Cx, window: &AppWindow, node: &Node) -> String {
    cx.shared::<Refs>().assign(window, node)
}

/// Returns a control's snapshot line, which ends with its ref.
pub fn snapshot_line(cx: &Cx, window: &AppWindow, node: &Node) -> String {
    let reference = assign(cx, window, node);
    outline::describe(node, &reference)
}

/// Returns the snapshot lines of the first few `nodes`, for an error that lets the agent choose.
pub fn candidates<'a>(
    cx: &Cx,
    window: &AppWindow,
    nodes: impl IntoIterator<Item = &'a Node>,
) -> Vec<String> {
    let first_few = nodes.into_iter().take(MAX_CANDIDATES);
    first_few.map(|node| snapshot_line(cx, window, node)).collect()
}

/// Reads the controls that a window displays, and returns at most `max_lines` snapshot lines.
pub fn outline_window(cx: &Cx, window: &AppWindow, max_lines: usize) -> Result<Vec<Line>> {
    let tree = window.read_tree(cx, SHOWING_CONTROLS)?;
    let skipped_items = 0;
    let outline =
        outline::lines(&tree.root, max_lines, skipped_items, &|node| assign(cx, window, node));
    Ok(outline.lines)
}

/// Reads the current state of the control that `reference` names.
pub fn resolve(cx: &Cx, reference: &str) -> Result<Control> {
    let Some(Entry { identity, window }) = cx.shared::<Refs>().look_up(reference) else {
        return Err(stale("That ref is unknown, or has expired."));
    };
    let window = match window.refreshed(cx) {
        Ok(window) => window,
        Err(error) if error.code == Code::STALE_REF => {
            return Err(stale("That ref was in a window that has closed."));
        }
        Err(error) => return Err(error),
    };
    match read_node(cx, &identity.id) {
        Ok(node) if identity.has_role_and_name_of(&node) => return Ok(Control { window, node }),
        Ok(_changed) => {}
        Err(gone) if gone.code == Code::STALE_REF => {}
        Err(error) => return Err(error),
    }

    // The ref is stale. The error offers the controls that the agent may have meant.
    let tree = window.read_tree(cx, SHOWING_CONTROLS)?;
    let similar = tree
        .root
        .descendants()
        .filter(|node| node.id == identity.id || identity.has_role_and_name_of(node));
    let Identity { role, name, .. } = &identity;
    let message = format!("That ref named a {role} {name:?}, which has gone or changed.");
    Err(stale(&message).with("candidates", candidates(cx, &window, similar)))
}

/// Creates the error for a ref that no longer names a control.
fn stale(message: &str) -> Error {
    Error::new(Code::STALE_REF, message)
        .hint("Take a new desktop_snapshot, or use one of any `candidates`.")
}

/// What a ref stands for. An id alone is not enough, because a list control reuses its rows for
/// other content.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Identity {
    id: NodeId,
    role: Role,
    name: String,
}

impl Identity {
    fn of(node: &Node) -> Self {
        Self { id: node.id.clone(), role: node.role, name: node.name.clone() }
    }

    fn has_role_and_name_of(&self, node: &Node) -> bool {
        self.role == node.role && self.name == node.name
    }
}

#[derive(Clone)]
struct Entry {
    identity: Identity,
    window: AppWindow,
}

/// The latest refs. The daemon has one of these for all calls.
struct Refs {
    /// Two random letters, so that a ref from before a restart is not taken for a new one.
    prefix: String,
    table: Mutex<Table>,
}

#[derive(Default)]
struct Table {
    numbers: HashMap<Identity, usize>,
    /// The entries in the order of their numbers.
    entries: VecDeque<Entry>,
    /// The number of the oldest entry that is still kept.
    first_number: usize,
}

impl Default for Refs {
    fn default() -> Self {
        let prefix = secret::random::<2>()
            .into_iter()
            .map(|byte| char::from(PREFIX_LETTERS[usize::from(byte) % PREFIX_LETTERS.len()]))
            .collect();
        Self { prefix, table: Mutex::default() }
    }
}

impl Refs {
    fn assign(&self, window: &AppWindow, node: &Node) -> String {
        let number = self.table.lock().number_of(Identity::of(node), window);
        format!("{}{number}", self.prefix)
    }

    fn look_up(&self, reference: &str) -> Option<Entry> {
        // An agent may copy a ref with the brackets around it, or write it as `@ak12`.
        let bare = reference.trim_matches(['[', ']', '@', ' ']);
        let number: usize = bare.strip_prefix(&self.prefix)?.parse().ok()?;

        let table = self.table.lock();
        let index = number.checked_sub(table.first_number)?;
        table.entries.get(index).cloned()
    }
}

impl Table {
    /// Returns the number of a control, and adds the control if it is new.
    fn number_of(&mut self, identity: Identity, window: &AppWindow) -> usize {
        if let Some(&number) = self.numbers.get(&identity) {
            return number;
        }
        let number = self.first_number + self.entries.len();
        self.numbers.insert(identity.clone(), number);
        self.entries.push_back(Entry { identity, window: window.clone() });

        if self.entries.len() > MAX_REFS {
            self.forget_oldest();
        }
        number
    }

    fn forget_oldest(&mut self) {
        if let Some(oldest) = self.entries.pop_front() {
            self.numbers.remove(&oldest.identity);
            self.first_number += 1;
        }
    }
}
