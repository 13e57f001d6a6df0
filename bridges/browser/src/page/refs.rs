//! Refs: the short names, such as `e12`, by which an agent picks an element of a snapshot.
//!
//! A *snapshot* is a text outline of a page.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use adom_accessibility::NodeId;
use adom_bridge_sdk::{Code, Error, Result};

use super::frame::NodeHandle;

/// How many refs a tab keeps. Beyond that, the one that was shown longest ago is dropped.
const MAX_REFS: usize = 30_000;

/// The source of the numbers in refs. A browser's tabs share one counter, so that no two tabs have
/// the same ref.
#[derive(Clone, Default)]
pub struct RefCounter(Arc<AtomicU64>);

impl RefCounter {
    fn next(&self) -> u64 {
        self.0.fetch_add(1, Ordering::SeqCst) + 1
    }
}

/// The refs of one tab.
pub struct Refs {
    counter: RefCounter,
    entries_by_number: HashMap<u64, Entry>,
    numbers_by_node: HashMap<NodeId, u64>,
    /// Each ref's number, keyed by the `clock` at which it was last shown, so the oldest is first.
    numbers_by_time: BTreeMap<u64, u64>,
    /// A stand-in for time, which goes up by one whenever a ref is shown.
    clock: u64,
}

struct Entry {
    handle: NodeHandle,
    shown_at: u64,
}

/// Makes the error for a ref whose element is no longer in the page.
pub fn stale_ref() -> Error {
    Error::new(Code::STALE_REF, "That ref is not in this tab's page any more.")
        .hint("Take a new snapshot.")
}

impl Refs {
    /// Makes an empty set of refs that takes its numbers from `counter`.
    pub fn new(counter: RefCounter) -> Self {
        Self {
            counter,
            entries_by_number: HashMap::new(),
            numbers_by_node: HashMap::new(),
            numbers_by_time: BTreeMap::new(),
            clock: 0,
        }
    }

    /// Returns the ref of a node that is about to be shown. A node keeps the ref that it has.
    pub fn assign(&mut self, handle: NodeHandle) -> String {
        let number_slot = self.numbers_by_node.entry(handle.node_id());
        let number = *number_slot.or_insert_with(|| self.counter.next());

        self.clock += 1;
        let entry = Entry { handle, shown_at: self.clock };
        let previous = self.entries_by_number.insert(number, entry);
        if let Some(previous) = previous {
            self.numbers_by_time.remove(&previous.shown_at);
        }
        self.numbers_by_time.insert(self.clock, number);

        if self.entries_by_number.len() > MAX_REFS {
            self.evict_oldest();
        }
        format!("e{number}")
    }

    fn evict_oldest(&mut self) {
        let Some((_, number)) = self.numbers_by_time.pop_first() else {
            return;
        };
        let evicted = self.entries_by_number.remove(&number);
        if let Some(evicted) = evicted {
            self.numbers_by_node.remove(&evicted.handle.node_id());
        }
    }

    /// Returns the node that a ref names. The ref may be written `e12`, `[e12]` or `@e12`.
    pub fn get(&self, reference: &str) -> Result<NodeHandle> {
        let number = parse_number(reference).ok_or_else(stale_ref)?;
        let entry = self.entries_by_number.get(&number).ok_or_else(stale_ref)?;
        Ok(entry.handle.clone())
    }

    /// Drops the refs of a frame that has a new document, and those of the frames within it.
    ///
    /// The new document may run in another process, which would reuse the old nodes' ids. An old
    /// ref could then name the wrong element.
    pub fn forget_frame(&mut self, frame_id: &str) {
        let entries = &mut self.entries_by_number;
        entries.retain(|_, entry| !entry.handle.frame.is_within(frame_id));
        self.numbers_by_node.retain(|_, number| entries.contains_key(number));
        self.numbers_by_time.retain(|_, number| entries.contains_key(number));
    }
}

fn parse_number(reference: &str) -> Option<u64> {
    let digits = reference.trim_matches(['[', ']', '@']).strip_prefix('e')?;
    digits.parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::page::frame::Frame;

    fn frame(id: &str, iframe: Option<NodeHandle>) -> Arc<Frame> {
        Arc::new(Frame { id: id.to_owned(), cdp_session: String::new(), iframe })
    }

    fn node(frame: &Arc<Frame>, backend_node_id: u64) -> NodeHandle {
        NodeHandle { frame: frame.clone(), backend_node_id }
    }

    /// Returns a full set of refs, in which node 1 is `e1`, node 2 is `e2`, and so on.
    fn full_refs(frame: &Arc<Frame>) -> Refs {
        let mut refs = Refs::new(RefCounter::default());
        for backend_node_id in 1..=MAX_REFS as u64 {
            refs.assign(node(frame, backend_node_id));
        }
        refs
    }

    #[test]
    fn one_ref_too_many_drops_only_the_oldest() {
        let main = frame("main", None);
        let mut refs = full_refs(&main);

        let newest = refs.assign(node(&main, u64::MAX));

        assert!(refs.get("e1").is_err());
        assert_eq!(refs.get("e2").unwrap().backend_node_id, 2);
        assert_eq!(refs.get(&newest).unwrap().backend_node_id, u64::MAX);
        assert_eq!(refs.entries_by_number.len(), MAX_REFS);
        assert_eq!(refs.numbers_by_node.len(), MAX_REFS);
        assert_eq!(refs.numbers_by_time.len(), MAX_REFS);
    }

    #[test]
    fn a_ref_that_is_shown_again_counts_as_new() {
        let main = frame("main", None);
        let mut refs = full_refs(&main);

        assert_eq!(refs.assign(node(&main, 1)), "e1");
        refs.assign(node(&main, u64::MAX));

        assert!(refs.get("e1").is_ok());
        assert!(refs.get("e2").is_err());
    }

    #[test]
    fn a_new_document_drops_the_refs_of_its_frame_and_of_those_within() {
        let iframe_id = 1;
        let element_id = 2;
        let main = frame("main", None);
        let child = frame("child", Some(node(&main, iframe_id)));
        let grandchild = frame("grandchild", Some(node(&child, iframe_id)));
        let mut refs = Refs::new(RefCounter::default());
        let in_main = refs.assign(node(&main, element_id));
        let in_child = refs.assign(node(&child, element_id));
        let in_grandchild = refs.assign(node(&grandchild, element_id));

        refs.forget_frame("child");

        assert!(refs.get(&in_main).is_ok());
        assert!(refs.get(&in_child).is_err());
        assert!(refs.get(&in_grandchild).is_err());
    }
}
