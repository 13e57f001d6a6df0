//! Short names for controls. One names a control as it was seen, and never anything else.

use std::collections::{HashMap, VecDeque};

use adom_accessibility::{Node, NodeId, Role};
use adom_daemon::Cx;
use adom_protocol::{Error, Result, secret};
use parking_lot::Mutex;

use super::control::candidates;
use super::selector::descendants;
use super::{GONE, Surface};

const REMEMBERED: usize = 30_000;

/// None can be taken for another, or for a digit, when drawn small.
const LETTERS: &[u8] = b"acdefhkmnprtuwxy";

/// A list reuses its rows for other content, so the role and name are part of what a ref means.
type Seen = (NodeId, Role, String);

pub struct Refs {
    /// Differs from run to run, so that a ref from before a restart is not taken for a new one.
    prefix: String,
    table: Mutex<Table>,
}

#[derive(Default)]
struct Table {
    numbers: HashMap<Seen, usize>,
    seen: VecDeque<(Seen, Surface)>,
    /// How many have been dropped from the front of `seen`.
    forgotten: usize,
}

impl Default for Refs {
    fn default() -> Self {
        Self {
            prefix: secret::random::<2>()
                .map(|byte| char::from(LETTERS[usize::from(byte) % LETTERS.len()]))
                .iter()
                .collect(),
            table: Mutex::default(),
        }
    }
}

impl Refs {
    pub fn name(&self, surface: &Surface, node: &Node) -> String {
        let (table, seen) =
            (&mut *self.table.lock(), (node.id.clone(), node.role, node.name.clone()));
        let next = table.forgotten + table.seen.len();
        let number = *table.numbers.entry(seen.clone()).or_insert(next);
        if number == next {
            table.seen.push_back((seen, surface.clone()));
        }
        if let Some((oldest, _)) = (table.seen.len() > REMEMBERED)
            .then(|| table.seen.pop_front())
            .flatten()
        {
            table.numbers.remove(&oldest);
            table.forgotten += 1;
        }
        format!("{}{number}", self.prefix)
    }

    fn look_up(&self, reference: &str) -> Option<(Seen, Surface)> {
        let number: usize = reference
            .trim_matches(['[', ']', '@', ' '])
            .strip_prefix(&self.prefix)?
            .parse()
            .ok()?;
        let table = self.table.lock();
        table.seen.get(number.checked_sub(table.forgotten)?).cloned()
    }
}

/// The control as it is now, without its children. For a blocking thread.
pub fn resolve(cx: &Cx, reference: &str) -> Result<(Surface, Node)> {
    let stale = |why: &str| {
        Error::new(GONE, format!("That ref {why}."))
            .hint("Take a new desktop_snapshot, or use one of any `candidates`.")
    };
    let ((id, role, name), surface) = cx
        .shared::<Refs>()
        .look_up(reference)
        .ok_or_else(|| stale("is unknown, or has expired"))?;
    let surface = surface.refreshed(cx).map_err(|error| {
        if error.code == GONE {
            stale("was in a window that has closed")
        } else {
            error
        }
    })?;
    match surface.node(cx, &id) {
        Ok(node) if (node.role, &node.name) == (role, &name) => Ok((surface, node)),
        Err(error) if error.code != GONE => Err(error),
        _ => {
            let tree = surface.tree(cx, false)?;
            let alike = descendants(&tree.root)
                .filter(|node| node.id == id || (node.role, &node.name) == (role, &name));
            Err(stale(&format!("named a {role} {name:?}, which has gone or changed"))
                .with("candidates", candidates(cx, &surface, alike)))
        }
    }
}
