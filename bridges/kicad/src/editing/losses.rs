//! Finding what KiCad's API drops from the items that pass through it.
//!
//! The API has no field for some settings, such as a pad's teardrops, so an item that is sent back
//! loses them. They are found by comparing the board's text before and after.
//!
//! That text is an S-expression: a *list* such as `(at 1 2)` has a *head*, `at`, and holds further
//! lists and *atoms*, which are words and numbers.

use std::collections::{BTreeSet, HashMap};

use crate::formats::sexpr::Node;

const MAX_LISTED_LOSSES: usize = 30;
/// The heads of the items that may rightly differ after a move, a turn or a refill.
const VOLATILE_HEADS: [&str; 11] = [
    "at",
    "start",
    "mid",
    "end",
    "center",
    "xy",
    "uuid",
    "stroke",
    "render_cache",
    "filled_polygon",
    "filled_areas_thickness",
];

/// A list somewhere inside a footprint or a zone.
#[derive(PartialEq, Eq, Hash)]
struct Setting {
    /// The footprint or zone, and the heads that lead to the list, such as `R1: pad teardrops`.
    path: String,
    /// The list's atoms, joined by spaces.
    atoms: String,
}

/// How often each setting occurs.
type Counts = HashMap<Setting, usize>;

/// Describes each footprint that is in a group and has one of these `ids`.
///
/// An update takes a footprint out of its group, and not even undo puts it back. So this has to be
/// known beforehand.
pub fn group_memberships(board: Node, ids: &BTreeSet<String>) -> BTreeSet<String> {
    let members = board
        .find_all("group")
        .flat_map(|group| group.child("members").items());
    let member_ids: Vec<_> = members.map(Node::text).collect();

    let mut losses = BTreeSet::new();
    for footprint in board.find_all("footprint") {
        let id = footprint.uuid();
        if ids.contains(id.as_ref()) && member_ids.contains(&id) {
            losses.insert(format!("{}: its place in a group", footprint.property("Reference")));
        }
    }
    losses
}

/// Describes the settings that the items with these `ids` have on the board `before`, and lack on
/// the board `after`.
pub fn lost_settings(before: Node, after: Node, ids: &BTreeSet<String>) -> BTreeSet<String> {
    let remaining = count_settings(after, ids);
    let mut lost = BTreeSet::new();
    for (setting, old_count) in count_settings(before, ids) {
        let new_count = remaining.get(&setting).copied().unwrap_or(0);
        if new_count < old_count {
            lost.insert(setting.path);
        }
    }

    // When a whole list is lost, the lists inside it are not worth naming.
    let is_outermost = |path: &&String| match path.rsplit_once(' ') {
        Some((parent, _head)) => !lost.contains(parent),
        None => true,
    };
    lost.iter()
        .filter(is_outermost)
        .take(MAX_LISTED_LOSSES)
        .cloned()
        .collect()
}

fn count_settings(board: Node, ids: &BTreeSet<String>) -> Counts {
    let mut counts = Counts::new();
    for item in board.items() {
        let is_footprint_or_zone = matches!(item.head(), "footprint" | "zone");
        let is_wanted = is_footprint_or_zone && ids.contains(item.uuid().as_ref());
        if !is_wanted {
            continue;
        }
        let item_name = match item.head() {
            "zone" => "a zone".into(),
            _ => item.property("Reference"),
        };
        count_lists_in(item, &format!("{item_name}:"), &mut counts);
    }
    counts
}

fn count_lists_in(parent: Node, parent_path: &str, counts: &mut Counts) {
    for list in parent.items().filter(|item| item.is_list()) {
        let head = list.head();
        if VOLATILE_HEADS.contains(&head) {
            continue;
        }
        // A rectangle that is turned becomes a polygon, which is no loss.
        let head = if head == "fp_rect" { "fp_poly" } else { head };
        let path = format!("{parent_path} {head}");

        count_lists_in(list, &path, counts);
        *counts.entry(Setting { path, atoms: stable_atoms(list) }).or_default() += 1;
    }
}

/// Returns a list's atoms, or nothing if an edit is meant to change them.
fn stable_atoms(list: Node) -> String {
    // An edit may set a part's value, and a refill may change the `yes` in a zone's `(fill yes …)`.
    let is_value = list.head() == "property" && list.text_at(0) == "Value";
    if is_value || list.head() == "fill" {
        return String::new();
    }
    let atoms: Vec<_> = list
        .items()
        .filter(|item| !item.is_list())
        .map(Node::source)
        .collect();
    atoms.join(" ")
}
