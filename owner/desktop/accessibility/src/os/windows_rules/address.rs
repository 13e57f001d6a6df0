//! What a [`NodeId`] says.

use crate::NodeId;

/// A window with its process, since Windows gives a closed window's handle to another in time.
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

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Part {
    Window,
    /// By its key: its control type, then its runtime id.
    Element(Vec<i32>),
    /// Stands for the scrolling of the element with this key.
    ScrollBar(Axis, Vec<i32>),
    /// By position at each level below the menu bar. The command tells it from a later item in that place.
    Menu {
        path: Vec<i32>,
        command: i32,
    },
    /// As an event names it.
    Announced {
        object: i32,
        child: i32,
    },
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Address {
    pub host: Host,
    pub part: Part,
}

impl Host {
    pub fn id(self, part: Part) -> NodeId {
        let (kind, numbers) = match part {
            Part::Window => ('w', Vec::new()),
            Part::Element(key) => ('e', key),
            Part::ScrollBar(Axis::Horizontal, key) => ('h', key),
            Part::ScrollBar(Axis::Vertical, key) => ('v', key),
            Part::Menu { path, command } => ('m', [vec![command], path].concat()),
            Part::Announced { object, child } => ('a', vec![object, child]),
        };
        let numbers: String = numbers.iter().map(|number| format!(".{number}")).collect();
        NodeId(format!("{kind}.{}.{}{numbers}", self.window, self.pid))
    }
}

impl Address {
    pub fn parse(id: &NodeId) -> Option<Self> {
        let mut fields = id.0.split('.');
        let kind = fields.next()?;
        let host = Host {
            window: fields.next()?.parse().ok()?,
            pid: fields.next()?.parse().ok()?,
        };
        let numbers: Vec<i32> = fields.map(|field| field.parse().ok()).collect::<Option<_>>()?;
        let part = match (kind, &numbers[..]) {
            ("w", []) => Part::Window,
            ("e", _) => Part::Element(numbers),
            ("h", _) => Part::ScrollBar(Axis::Horizontal, numbers),
            ("v", _) => Part::ScrollBar(Axis::Vertical, numbers),
            ("m", &[command, ref path @ ..]) => Part::Menu { path: path.to_vec(), command },
            ("a", &[object, child]) => Part::Announced { object, child },
            _ => return None,
        };
        Some(Self { host, part })
    }
}

/// An element with no runtime id is known by its place in its parent.
pub fn key(control_type: i32, runtime_id: &[i32], parent: &[i32], position: i32) -> Vec<i32> {
    match runtime_id {
        [] => [&[control_type, -1, position], parent].concat(),
        id => [&[control_type], id].concat(),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn a_runtime_id_holds_wherever_the_element_moves() {
        assert_eq!(key(1, &[42, 7], &[3], 0), key(1, &[42, 7], &[4], 5));
        assert_ne!(key(1, &[42, 7], &[], 0), key(2, &[42, 7], &[], 0));
        assert_ne!(key(1, &[], &[3], 0), key(1, &[], &[3], 1));
    }

    proptest! {
        #![proptest_config(super::super::seeded())]

        #[test]
        fn an_id_says_what_it_was_made_from(window: u32, pid: u32, numbers: Vec<i32>, one: i32, other: i32) {
            let host = Host { window, pid };
            for part in [
                Part::Window,
                Part::Element(numbers.clone()),
                Part::ScrollBar(Axis::Horizontal, numbers.clone()),
                Part::ScrollBar(Axis::Vertical, numbers.clone()),
                Part::Menu { path: numbers, command: one },
                Part::Announced { object: one, child: other },
            ] {
                prop_assert_eq!(Address::parse(&host.id(part.clone())), Some(Address { host, part }));
            }
        }

        #[test]
        fn no_text_causes_a_panic(text in "[wemahv中]?[-.0-9]{0,30}") {
            Address::parse(&NodeId(text));
        }
    }
}
