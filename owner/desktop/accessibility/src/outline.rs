//! A tree as an indented outline of what can be read or operated, one short line each.

use std::collections::HashMap;

use adom_protocol::text::clipped;

use crate::{Checked, Node, NodeId, Role};

const MAX_TEXT_BYTES: usize = 120;

/// The lines that describe a tree.
pub struct Outline {
    /// One line for each control, in reading order.
    pub lines: Vec<Line>,
    /// Whether some controls were left out to keep to the limit.
    pub truncated: bool,
}

pub struct Line {
    pub id: NodeId,
    pub depth: usize,
    pub text: String,
}

/// A node that earns a line.
struct Item<'a> {
    node: &'a Node,
    children: Vec<Item<'a>>,
}

fn prune<'a>(parent: &'a Node, said: &str) -> Vec<Item<'a>> {
    let mut items = Vec::new();
    for node in parent
        .children
        .iter()
        .filter(|node| node.showing && !node.role.is_decoration())
    {
        let has_state = node.value.as_ref().is_some_and(|value| !value.is_empty())
            || node.checked.is_some()
            || node.expanded.is_some()
            || node.settable;
        if node.role.is_wrapper() && (node.name.is_empty() || node.name == said) && !has_state {
            items.extend(prune(node, said));
        } else {
            items.push(Item { node, children: prune(node, &node.name) });
        }
    }
    // A label says no more than the control that is named after it.
    let names: std::collections::HashSet<_> = items
        .iter()
        .filter(|item| item.node.role != Role::Text)
        .map(|item| item.node.name.as_str())
        .collect();
    items.retain(|item| {
        item.node.role != Role::Text
            || !item.children.is_empty()
            || !names.contains(item.node.name.as_str())
    });
    items
}

/// The lines that the items take when each list is cut to `width`.
fn count(items: &[Item<'_>], width: usize) -> usize {
    usize::from(items.len() > width)
        + items
            .iter()
            .take(width)
            .map(|item| 1 + count(&item.children, width))
            .sum::<usize>()
}

/// At most about `max_lines`, passing over the root's first `offset` children. Also says whether any were cut.
///
/// The longest lists are cut first, so that one huge table does not hide the buttons after it.
pub fn lines(
    root: &Node,
    max_lines: usize,
    offset: usize,
    reference: &dyn Fn(&Node) -> String,
) -> Outline {
    let mut children = prune(root, &root.name);
    children.drain(..offset.min(children.len()));
    let top = [Item { node: root, children }];
    let total = count(&top, usize::MAX);
    let widths: Vec<_> = (1..=total.min(max_lines)).collect();
    let width = if total <= max_lines {
        usize::MAX
    } else {
        widths
            .partition_point(|width| count(&top, *width) <= max_lines)
            .max(1)
    };
    let mut lines = Vec::new();
    write(&top[0], 0, (width, offset), reference, &mut lines);
    lines.truncate(max_lines);
    Outline { lines, truncated: total > max_lines }
}

fn write(
    item: &Item<'_>,
    depth: usize,
    (width, offset): (usize, usize),
    reference: &dyn Fn(&Node) -> String,
    lines: &mut Vec<Line>,
) {
    let (id, name) = (item.node.id.clone(), reference(item.node));
    lines.push(Line { id: id.clone(), depth, text: describe(item.node, &name) });
    item.children
        .iter()
        .take(width)
        .for_each(|child| write(child, depth + 1, (width, 0), reference, lines));
    if let more @ 1.. = item.children.len().saturating_sub(width) {
        lines.push(Line {
            id,
            depth: depth + 1,
            text: format!("… {more} more: ref {name}, offset {}", offset + width),
        });
    }
}

pub fn describe(node: &Node, reference: &str) -> String {
    let quoted = |text: &str| format!("{:?}", clipped(text, MAX_TEXT_BYTES));
    let mut words = vec![node.role.to_string()];
    words.extend((!node.name.is_empty()).then(|| quoted(&node.name)));
    match (&node.range, &node.value) {
        (Some(range), _) => words.push(format!(
            "={} ({}..{})",
            short(range.value),
            short(range.minimum),
            short(range.maximum)
        )),
        (None, Some(value)) if !value.is_empty() && *value != node.name => {
            words.push(format!("={}", quoted(value)))
        }
        _ => {}
    }
    let states = [
        (node.password, "password"),
        (node.checked == Some(Checked::On), "checked"),
        (node.checked == Some(Checked::Off) && !node.role.is_checkable(), "unchecked"),
        (node.checked == Some(Checked::Mixed), "mixed"),
        (node.expanded == Some(true), "expanded"),
        (node.expanded == Some(false), "collapsed"),
        (node.selected == Some(true), "selected"),
        (node.focused, "focused"),
        (!node.enabled, "disabled"),
    ];
    words.extend(
        states
            .into_iter()
            .filter(|(holds, _)| *holds)
            .map(|(_, state)| state.to_owned()),
    );
    words.extend((!reference.is_empty()).then(|| format!("[{reference}]")));
    words.join(" ")
}

fn short(number: f64) -> String {
    if number.abs() < 1e12 {
        ((number * 1000.0).round() / 1000.0).to_string()
    } else {
        format!("{number:.0e}")
    }
}

pub fn text(lines: &[Line]) -> String {
    lines
        .iter()
        .map(|line| format!("{}{}", "  ".repeat(line.depth), line.text))
        .collect::<Vec<_>>()
        .join("\n")
}

/// Lines that start with + are new, with ~ have changed, and with - have gone.
pub fn differences(before: &[Line], after: &[Line]) -> Vec<String> {
    let mut old: HashMap<_, _> = before.iter().map(|line| (&line.id, &line.text)).collect();
    let mut changed = Vec::new();
    for line in after {
        match old.remove(&line.id) {
            None => changed.push(format!("+ {}", line.text)),
            Some(was) if *was != line.text => changed.push(format!("~ {}", line.text)),
            Some(_) => {}
        }
    }
    changed.extend(
        before
            .iter()
            .filter(|line| old.contains_key(&line.id))
            .map(|line| format!("- {}", line.text)),
    );
    changed
}

#[cfg(test)]
mod tests {
    use super::*;

    fn node(role: Role, name: &str, children: Vec<Node>) -> Node {
        Node { children, ..Node::new(NodeId(name.into()), role, name.into()) }
    }

    fn outline(root: &Node, max_lines: usize, offset: usize) -> (String, bool) {
        let Outline { lines, truncated: is_cut } = lines(root, max_lines, offset, &|_| "r".into());
        (text(&lines), is_cut)
    }

    #[test]
    fn wrappers_repeated_labels_and_hidden_things_are_left_out_and_text_cannot_forge_a_line() {
        let hidden = Node { showing: false, ..node(Role::Button, "Hidden", vec![]) };
        let field = Node { value: Some("a\"\nbutton".into()), ..node(Role::Edit, "Name", vec![]) };
        let inner = vec![
            node(Role::Text, "Name", vec![]),
            field,
            node(Role::Button, "OK", vec![node(Role::Text, "OK", vec![])]),
            hidden,
        ];
        let root = node(Role::Window, "W", vec![node(Role::Group, "", inner)]);
        assert_eq!(
            outline(&root, 99, 0),
            (
                "window \"W\" [r]\n  edit \"Name\" =\"a\\\"\\nbutton\" [r]\n  button \"OK\" [r]"
                    .into(),
                false
            )
        );
    }

    #[test]
    fn ten_thousand_buttons_are_capped_without_hiding_what_follows_and_can_be_paged() {
        let list = node(
            Role::List,
            "L",
            (0..10_000)
                .map(|index| node(Role::Button, &index.to_string(), vec![]))
                .collect(),
        );
        let (text, is_cut) = outline(
            &node(Role::Window, "W", vec![list.clone(), node(Role::Button, "Last", vec![])]),
            50,
            0,
        );
        assert!(
            is_cut
                && text.lines().count() == 50
                && text.ends_with("… 9954 more: ref r, offset 46\n  button \"Last\" [r]"),
            "{text}"
        );
        assert!(
            outline(&list, 50, 46)
                .0
                .starts_with("list \"L\" [r]\n  button \"46\"")
        );
    }
}
