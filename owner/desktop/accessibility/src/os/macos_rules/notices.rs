//! macOS's notifications as our events.

use std::collections::VecDeque;

use crate::EventKind;

const MOST_WINDOWS: usize = 1024;
const DESTROYED: &str = "AXUIElementDestroyed";

pub const KINDS: &[(&str, EventKind)] = &[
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

/// A destroyed element cannot be asked what it was, so windows are noted while they live.
pub struct OpenWindows<E>(VecDeque<E>);

impl<E: Clone + PartialEq> OpenWindows<E> {
    pub fn new() -> Self {
        Self(VecDeque::new())
    }

    pub fn note(&mut self, window: &E) {
        self.0.retain(|known| known != window);
        self.0.truncate(MOST_WINDOWS - 1);
        self.0.push_front(window.clone());
    }

    /// Gives up those that pass, such as the windows of an application that has ended without a word.
    pub fn take(&mut self, passes: impl Fn(&E) -> bool) -> VecDeque<E> {
        let taken;
        (taken, self.0) = self.0.drain(..).partition(passes);
        taken
    }

    pub fn translate(&mut self, notification: &str, source: &E) -> Option<EventKind> {
        let &(_, kind) = KINDS.iter().find(|(name, _)| *name == notification)?;
        if kind == EventKind::WindowOpened {
            self.note(source);
        }
        let is_closing =
            notification == DESTROYED && !self.take(|window| window == source).is_empty();
        Some(if is_closing { EventKind::WindowClosed } else { kind })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_windows_destruction_closes_one() {
        let mut windows = OpenWindows::new();
        assert_eq!(windows.translate("AXWindowCreated", &1), Some(EventKind::WindowOpened));
        assert_eq!(windows.translate(DESTROYED, &2), Some(EventKind::Structure));
        assert_eq!(windows.translate(DESTROYED, &1), Some(EventKind::WindowClosed));
        assert_eq!(windows.translate("AXMoved", &1), None);
    }
}
