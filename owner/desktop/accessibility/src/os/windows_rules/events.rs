//! Which of the system's accessibility events are worth telling, and as what.

use std::collections::HashSet;

use super::address::Part;
use crate::EventKind;

const CREATE: u32 = 0x8000;
const DESTROY: u32 = 0x8001;
const SHOW: u32 = 0x8002;
const HIDE: u32 = 0x8003;
const REORDER: u32 = 0x8004;
const FOCUS: u32 = 0x8005;
const SELECTION: u32 = 0x8006;
const SELECTION_WITHIN: u32 = 0x8009;
const STATE: u32 = 0x800A;
const NAME: u32 = 0x800C;
const VALUE: u32 = 0x800E;
/// Between these two lies the event for every move of the pointer.
pub const RANGES: [(u32, u32); 2] = [(CREATE, STATE), (NAME, VALUE)];

const WINDOW_OBJECT: i32 = 0;
const CLIENT_OBJECT: i32 = -4;
const CARET_OBJECT: i32 = -8;
const CURSOR_OBJECT: i32 = -9;
const MAX_OPEN: usize = 4096;

/// Whether an event's object is the window itself rather than something drawn in it.
pub fn is_whole_window(object: i32, child: i32) -> bool {
    matches!((object, child), (WINDOW_OBJECT | CLIENT_OBJECT, 0))
}

/// The top-level windows that are open, since one that has closed can no longer be asked what it was.
pub struct OpenWindows(pub HashSet<u32>);

impl OpenWindows {
    pub fn classify(
        &mut self,
        event: u32,
        (window, object, child): (u32, i32, i32),
        is_top_level: impl FnOnce() -> bool,
    ) -> Option<(EventKind, Part)> {
        let is_window = (object, child) == (WINDOW_OBJECT, 0);
        let was_open = self.0.contains(&window);
        let kind = match event {
            _ if window == 0 || matches!(object, CARET_OBJECT | CURSOR_OBJECT) => return None,
            SHOW if is_window && !was_open && self.0.len() < MAX_OPEN && is_top_level() => {
                self.0.insert(window);
                EventKind::WindowOpened
            }
            HIDE | DESTROY if is_window && self.0.remove(&window) => EventKind::WindowClosed,
            CREATE..=REORDER => EventKind::Structure,
            FOCUS => EventKind::Focus,
            SELECTION..=SELECTION_WITHIN | VALUE => EventKind::Value,
            STATE => EventKind::State,
            NAME => EventKind::Name,
            _ => return None,
        };
        let is_top =
            is_whole_window(object, child) && (was_open || kind == EventKind::WindowOpened);
        Some((
            kind,
            if is_top {
                Part::Window
            } else {
                Part::Announced { object, child }
            },
        ))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_window_opens_once_and_closes_once() {
        let mut open = OpenWindows(HashSet::new());
        let kinds = [CREATE, SHOW, SHOW, HIDE, DESTROY]
            .map(|event| open.classify(event, (7, 0, 0), || true).unwrap().0);
        let other = EventKind::Structure;
        assert_eq!(kinds, [other, EventKind::WindowOpened, other, EventKind::WindowClosed, other]);
    }

    #[test]
    fn a_control_is_named_as_announced_and_the_caret_is_ignored() {
        let mut open = OpenWindows(HashSet::from([7]));
        let control = Part::Announced { object: CLIENT_OBJECT, child: -31 };
        assert_eq!(
            open.classify(HIDE, (7, CLIENT_OBJECT, -31), || true),
            Some((EventKind::Structure, control))
        );
        assert_eq!(open.classify(NAME, (7, 0, 0), || true), Some((EventKind::Name, Part::Window)));
        assert_eq!(open.classify(SHOW, (7, CARET_OBJECT, 0), || true), None);
    }
}
