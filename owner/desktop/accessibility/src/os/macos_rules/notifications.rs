//! The translation of macOS's notifications into events.

use std::collections::VecDeque;

use crate::EventKind;

const MAX_WINDOWS: usize = 1024;
const DESTROYED: &str = "AXUIElementDestroyed";

/// The notifications to subscribe to, each with the kind of event that it becomes.
pub const NOTIFICATIONS: &[(&str, EventKind)] = &[
    ("AXWindowCreated", EventKind::WindowOpened),
    ("AXSheetCreated", EventKind::WindowOpened),
    ("AXFocusedUIElementChanged", EventKind::Focus),
    ("AXFocusedWindowChanged", EventKind::Focus),
    ("AXApplicationActivated", EventKind::Focus),
    ("AXTitleChanged", EventKind::Name),
    ("AXValueChanged", EventKind::Value),
    ("AXSelectedChildrenChanged", EventKind::Value),
    ("AXSelectedRowsChanged", EventKind::Value),
    ("AXRowExpanded", EventKind::State),
    ("AXRowCollapsed", EventKind::State),
    ("AXExpandedChanged", EventKind::State),
    ("AXWindowMiniaturized", EventKind::State),
    ("AXWindowDeminiaturized", EventKind::State),
    ("AXCreated", EventKind::Structure),
    (DESTROYED, EventKind::Structure),
    ("AXLayoutChanged", EventKind::Structure),
    ("AXRowCountChanged", EventKind::Structure),
    ("AXMenuOpened", EventKind::Structure),
    ("AXMenuClosed", EventKind::Structure),
    ("AXLoadComplete", EventKind::Structure),
];

/// The windows that are open, newest first. They are remembered because a destroyed element cannot
/// be asked whether it was a window. Beyond [`MAX_WINDOWS`], the oldest are forgotten.
pub struct OpenWindows<E>(VecDeque<E>);

impl<E: Clone + PartialEq> OpenWindows<E> {
    pub fn new() -> Self {
        Self(VecDeque::new())
    }

    pub fn add(&mut self, window: &E) {
        self.0.retain(|known| known != window);
        self.0.truncate(MAX_WINDOWS - 1);
        self.0.push_front(window.clone());
    }

    /// Removes the windows for which `is_closed` holds, and returns them.
    pub fn remove_where(&mut self, is_closed: impl Fn(&E) -> bool) -> VecDeque<E> {
        let (closed, open) = self.0.drain(..).partition(is_closed);
        self.0 = open;
        closed
    }

    /// Returns the kind of event that a notification about `source` is, and keeps the list current.
    pub fn translate(&mut self, notification: &str, source: &E) -> Option<EventKind> {
        if notification == DESTROYED {
            let closed = self.remove_where(|window| window == source);
            if !closed.is_empty() {
                return Some(EventKind::WindowClosed);
            }
        }

        let &(_, kind) = NOTIFICATIONS.iter().find(|(name, _)| *name == notification)?;
        if kind == EventKind::WindowOpened {
            self.add(source);
        }
        Some(kind)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_destroyed_element_closes_a_window_only_if_it_was_one() {
        let mut open = OpenWindows::new();

        assert_eq!(open.translate("AXWindowCreated", &"window"), Some(EventKind::WindowOpened));
        assert_eq!(open.translate(DESTROYED, &"button"), Some(EventKind::Structure));
        assert_eq!(open.translate(DESTROYED, &"window"), Some(EventKind::WindowClosed));
        assert_eq!(open.translate("AXMoved", &"window"), None);
    }
}
