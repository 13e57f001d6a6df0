//! Which of the system's accessibility events are worth reporting, and as what.

use std::collections::HashSet;
use std::ops::RangeInclusive;

use super::address::{EventTarget, Part};
use crate::EventKind;

// These are the codes of Windows's `EVENT_OBJECT_` events.
const CREATE: u32 = 0x8000;
const DESTROY: u32 = 0x8001;
const SHOW: u32 = 0x8002;
const HIDE: u32 = 0x8003;
const REORDER: u32 = 0x8004;
const FOCUS: u32 = 0x8005;
const SELECTION: u32 = 0x8006;
const SELECTION_WITHIN: u32 = 0x8009;
const STATE_CHANGE: u32 = 0x800A;
const NAME_CHANGE: u32 = 0x800C;
const VALUE_CHANGE: u32 = 0x800E;

/// The codes to subscribe to. The gap leaves out the event that every move of the pointer causes.
pub const WATCHED_CODES: [RangeInclusive<u32>; 2] =
    [CREATE..=STATE_CHANGE, NAME_CHANGE..=VALUE_CHANGE];

const NO_WINDOW: u32 = 0;
const CARET_OBJECT: i32 = -8;
const CURSOR_OBJECT: i32 = -9;
const MAX_OPEN_WINDOWS: usize = 4096;

/// An event as the system reports it.
#[derive(Debug, Clone, Copy)]
pub struct SystemEvent {
    pub code: u32,
    pub window: u32,
    pub target: EventTarget,
}

/// What an event means, and the part of its window that it is about.
#[derive(Debug, PartialEq)]
pub struct Change {
    pub kind: EventKind,
    pub part: Part,
}

/// The handles of the top-level windows that are open. They are remembered because a window that
/// has closed cannot be asked whether it was a top-level one.
pub struct OpenWindows(HashSet<u32>);

impl OpenWindows {
    pub fn new(windows: impl IntoIterator<Item = u32>) -> Self {
        Self(windows.into_iter().collect())
    }

    /// Translates an event, and keeps the set current.
    ///
    /// `is_top_level` says whether the event's window is a top-level one.
    pub fn classify(
        &mut self,
        event: SystemEvent,
        is_top_level: impl FnOnce() -> bool,
    ) -> Option<Change> {
        let SystemEvent { code, window, target } = event;
        if window == NO_WINDOW || matches!(target.object, CARET_OBJECT | CURSOR_OBJECT) {
            return None;
        }

        let is_open = self.0.contains(&window);
        if target == EventTarget::WINDOW {
            let has_room = self.0.len() < MAX_OPEN_WINDOWS;
            let is_newly_shown = code == SHOW && !is_open;
            if is_newly_shown && has_room && is_top_level() {
                self.0.insert(window);
                return Some(Change { kind: EventKind::WindowOpened, part: Part::Window });
            }
            if matches!(code, HIDE | DESTROY) && is_open {
                self.0.remove(&window);
                return Some(Change { kind: EventKind::WindowClosed, part: Part::Window });
            }
        }

        let is_about_top_level = is_open && target.is_whole_window();
        let part = if is_about_top_level {
            Part::Window
        } else {
            Part::EventTarget(target)
        };
        Some(Change { kind: kind_of(code)?, part })
    }
}

fn kind_of(code: u32) -> Option<EventKind> {
    match code {
        CREATE..=REORDER => Some(EventKind::Structure),
        FOCUS => Some(EventKind::Focus),
        SELECTION..=SELECTION_WITHIN | VALUE_CHANGE => Some(EventKind::Value),
        STATE_CHANGE => Some(EventKind::State),
        NAME_CHANGE => Some(EventKind::Name),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::os::windows_rules::address::CLIENT_OBJECT;

    const WINDOW: u32 = 7;

    fn classify(open: &mut OpenWindows, code: u32, target: EventTarget) -> Option<Change> {
        let is_top_level = || true;
        open.classify(SystemEvent { code, window: WINDOW, target }, is_top_level)
    }

    #[test]
    fn a_window_opens_once_and_closes_once() {
        let mut open = OpenWindows::new([]);

        for (code, expected) in [
            (CREATE, EventKind::Structure),
            (SHOW, EventKind::WindowOpened),
            (SHOW, EventKind::Structure),
            (HIDE, EventKind::WindowClosed),
            (DESTROY, EventKind::Structure),
        ] {
            assert_eq!(classify(&mut open, code, EventTarget::WINDOW).unwrap().kind, expected);
        }
    }

    #[test]
    fn an_event_names_its_control_or_its_window_and_the_caret_is_ignored() {
        let mut open = OpenWindows::new([WINDOW]);
        // Any child other than 0 is a control inside the window.
        let control = EventTarget { object: CLIENT_OBJECT, child: -31 };
        let caret = EventTarget { object: CARET_OBJECT, child: 0 };

        assert_eq!(
            classify(&mut open, HIDE, control),
            Some(Change { kind: EventKind::Structure, part: Part::EventTarget(control) })
        );
        assert_eq!(
            classify(&mut open, NAME_CHANGE, EventTarget::WINDOW),
            Some(Change { kind: EventKind::Name, part: Part::Window })
        );
        assert_eq!(classify(&mut open, SHOW, caret), None);
    }
}
