//! Finding the name of the net that an item of a board is on.

use std::collections::HashMap;

use crate::formats::sexpr::Node;

/// The number that stands for no net.
const UNCONNECTED: &str = "0";

/// Returns a net's name as the editor shows it. KiCad escapes a slash that is part of a label,
/// since a plain one separates the names of sheets.
pub fn unescape_net_name(name: &str) -> String {
    name.replace("{slash}", "/")
}

/// The name of each net, by its number. It stays empty for a file from KiCad 10 on, which has no
/// net numbers.
#[derive(Default)]
pub struct NetNames {
    by_number: HashMap<String, String>,
}

impl NetNames {
    /// Records a declaration such as `(net 3 "GND")`.
    pub fn declare(&mut self, declaration: Node) {
        let number = declaration.text_at(0).into_owned();
        self.by_number
            .insert(number, unescape_net_name(&declaration.text_at(1)));
    }

    /// Returns the name of an item's net, which is empty if it is on none.
    ///
    /// The item has `(net 3)` or `(net 3 "GND")` up to KiCad 9, and `(net "GND")` from 10.
    pub fn net_of(&self, item: Node) -> String {
        let net = item.child("net");
        let last = net.items().last().unwrap_or_default();
        let is_only_item = net.items().count() == 1;

        // A lone item may be a net's number, as in `(net 3)`.
        if is_only_item && let Some(name) = self.by_number.get(last.source()) {
            return name.clone();
        }
        if last.source() == UNCONNECTED {
            return String::new();
        }
        // In the other two forms, the last item is the name.
        unescape_net_name(&last.text())
    }
}
