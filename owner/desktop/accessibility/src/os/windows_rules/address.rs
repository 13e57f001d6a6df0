//! What a [`NodeId`] says: which window a node is in, and which part of that window it is.
//!
//! An id is a letter for the kind of part, the window, its process, and then the part's own
//! numbers, all joined by dots. An example is `e.65552.4200.50000.42.7`.
//!
//! That one is an element (`e`) in the window 65552 of the process 4200. Its control type is 50000,
//! and its runtime id, which UI Automation gives most elements while they exist, is `42.7`.

use crate::NodeId;

/// The [`EventTarget::object`] that stands for the window itself, with its frame.
const WINDOW_OBJECT: i32 = 0;
/// The [`EventTarget::object`] that stands for the inside of the window.
pub const CLIENT_OBJECT: i32 = -4;
/// The [`EventTarget::child`] of an event that is about its object as a whole.
const NO_CHILD: i32 = 0;
/// In the key of an element that has no runtime id, this number takes the place of that id.
const NO_RUNTIME_ID: i32 = -1;

/// The window that a node is in. Its process is included because Windows reuses a closed window's
/// handle.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Host {
    pub window: u32,
    pub pid: u32,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Axis {
    Horizontal,
    Vertical,
}

/// A part of a window.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Part {
    Window,
    Element(ElementKey),
    /// A made-up scroll bar, which stands for the scrolling of the element with this key.
    ScrollBar(Axis, ElementKey),
    Menu(MenuPath),
    EventTarget(EventTarget),
}

/// The numbers that tell an element from the others in its window.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct ElementKey(Vec<i32>);

impl ElementKey {
    /// Makes a key from an element's runtime id, or if it has none, from its place in its parent.
    pub fn new(control_type: i32, runtime_id: &[i32], parent: &Self, position: i32) -> Self {
        let mut numbers = vec![control_type];
        if runtime_id.is_empty() {
            numbers.extend([NO_RUNTIME_ID, position]);
            numbers.extend(&parent.0);
        } else {
            numbers.extend(runtime_id);
        }
        Self(numbers)
    }

    /// Turns a table's key into one for its row, which serves as the parent of that row's cells.
    pub fn of_row(mut self, row: i32) -> Self {
        self.0.insert(0, row);
        self
    }
}

/// The way to an item of one of Win32's own menus. The default is the menu bar itself.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct MenuPath {
    /// The item's position at each level below the bar.
    pub positions: Vec<i32>,
    /// The number that the application gets when the item is chosen. It tells the item from one
    /// that later takes its place. It is 0 for a submenu.
    pub command: i32,
}

/// What a system event is about, within its window.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct EventTarget {
    /// The part of the window: one of Windows's `OBJID_` constants, or the application's own
    /// number.
    pub object: i32,
    /// The element within that object, or 0 for the object itself.
    pub child: i32,
}

impl EventTarget {
    pub const WINDOW: Self = Self { object: WINDOW_OBJECT, child: NO_CHILD };
    const CLIENT_AREA: Self = Self { object: CLIENT_OBJECT, child: NO_CHILD };

    /// Says whether this is the window itself, rather than something drawn in it.
    pub fn is_whole_window(self) -> bool {
        self == Self::WINDOW || self == Self::CLIENT_AREA
    }
}

impl Host {
    /// Returns the id of a part of this window.
    pub fn id(self, part: Part) -> NodeId {
        let (kind, numbers) = match part {
            Part::Window => ('w', Vec::new()),
            Part::Element(key) => ('e', key.0),
            Part::ScrollBar(Axis::Horizontal, key) => ('h', key.0),
            Part::ScrollBar(Axis::Vertical, key) => ('v', key.0),
            Part::Menu(path) => ('m', [vec![path.command], path.positions].concat()),
            Part::EventTarget(target) => ('a', vec![target.object, target.child]),
        };
        let numbers: String = numbers.iter().map(|number| format!(".{number}")).collect();
        NodeId(format!("{kind}.{}.{}{numbers}", self.window, self.pid))
    }
}

/// Everything that an id says.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Address {
    pub host: Host,
    pub part: Part,
}

impl Address {
    /// Reads an id that [`Host::id`] made, or returns `None` for any other text.
    pub fn parse(id: &NodeId) -> Option<Self> {
        let mut fields = id.0.split('.');
        let kind = fields.next()?;
        let window = fields.next()?.parse().ok()?;
        let pid = fields.next()?.parse().ok()?;
        let numbers: Vec<i32> = fields.map(str::parse).collect::<Result<_, _>>().ok()?;

        let part = match (kind, numbers.as_slice()) {
            ("w", []) => Part::Window,
            ("e", _) => Part::Element(ElementKey(numbers)),
            ("h", _) => Part::ScrollBar(Axis::Horizontal, ElementKey(numbers)),
            ("v", _) => Part::ScrollBar(Axis::Vertical, ElementKey(numbers)),
            ("m", [command, positions @ ..]) => {
                Part::Menu(MenuPath { positions: positions.to_vec(), command: *command })
            }
            ("a", &[object, child]) => Part::EventTarget(EventTarget { object, child }),
            _ => return None,
        };
        Some(Self { host: Host { window, pid }, part })
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::os::native_rules::fixed_seed::fixed_seed;

    const BUTTON: i32 = 1;
    const SLIDER: i32 = 2;
    const WITHOUT_RUNTIME_ID: &[i32] = &[];
    const RUNTIME_ID: &[i32] = &[42, 7];

    #[test]
    fn a_runtime_id_holds_wherever_the_element_moves() {
        let parent = ElementKey(vec![3]);
        let other_parent = ElementKey(vec![4]);
        let key = ElementKey::new(BUTTON, RUNTIME_ID, &parent, 0);

        assert_eq!(ElementKey::new(BUTTON, RUNTIME_ID, &other_parent, 5), key);
        assert_ne!(ElementKey::new(SLIDER, RUNTIME_ID, &parent, 0), key);
    }

    #[test]
    fn an_element_without_a_runtime_id_is_known_by_its_position() {
        let parent = ElementKey(vec![3]);

        assert_ne!(
            ElementKey::new(BUTTON, WITHOUT_RUNTIME_ID, &parent, 0),
            ElementKey::new(BUTTON, WITHOUT_RUNTIME_ID, &parent, 1)
        );
    }

    proptest! {
        #![proptest_config(fixed_seed())]

        #[test]
        fn an_id_says_what_it_was_made_from(
            window: u32,
            pid: u32,
            numbers: Vec<i32>,
            first: i32,
            second: i32,
        ) {
            let host = Host { window, pid };
            let key = ElementKey(numbers.clone());
            for part in [
                Part::Window,
                Part::Element(key.clone()),
                Part::ScrollBar(Axis::Horizontal, key.clone()),
                Part::ScrollBar(Axis::Vertical, key),
                Part::Menu(MenuPath { positions: numbers, command: first }),
                Part::EventTarget(EventTarget { object: first, child: second }),
            ] {
                let id = host.id(part.clone());
                prop_assert_eq!(Address::parse(&id), Some(Address { host, part }));
            }
        }

        #[test]
        fn no_text_causes_a_panic(text in "[wemahv中]?[-.0-9]{0,30}") {
            Address::parse(&NodeId(text));
        }
    }
}
