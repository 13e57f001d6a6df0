//! Lays a pruned tree out as lines, and shortens its lists to fit a limit.
//!
//! A pruned tree holds only the controls that get a line, each as an [`Item`]. A ref is the short
//! name, such as `ak12`, by which an agent acts on a control later.

use super::describe::describe;
use super::prune::Item;
use crate::{Node, NodeId};

const INDENT: &str = "  ";

/// The lines that describe a tree.
pub struct Outline {
    /// One line for each control, in reading order.
    pub lines: Vec<Line>,
    /// Whether some controls were left out to keep to the limit.
    pub truncated: bool,
}

/// One line of an outline.
pub struct Line {
    /// The control that the line describes, or whose remaining children it counts.
    pub id: NodeId,
    /// How many levels the line is indented.
    pub depth: usize,
    /// The line without its indentation.
    pub text: String,
}

/// Outlines a tree in at most `max_lines`, skipping the first `offset` items under the root.
///
/// The longest lists are cut first, so that one huge table does not hide the buttons after it.
/// `reference` returns the ref that ends a control's line.
pub fn lines(
    root: &Node,
    max_lines: usize,
    offset: usize,
    reference: &dyn Fn(&Node) -> String,
) -> Outline {
    let mut root = Item::new(root);
    let skipped = offset.min(root.children.len());
    root.children.drain(..skipped);

    let uncut_lines = line_count(&root, usize::MAX);
    let truncated = uncut_lines > max_lines;
    let max_children = if truncated {
        max_children_that_fit(&root, max_lines)
    } else {
        usize::MAX
    };

    let mut writer = Writer { max_children, reference, lines: Vec::new() };
    let root_depth = 0;
    writer.write(&root, root_depth, offset);
    writer.lines.truncate(max_lines);
    Outline { lines: writer.lines, truncated }
}

/// Joins lines into one indented text.
pub fn text(lines: &[Line]) -> String {
    let indented: Vec<_> = lines
        .iter()
        .map(|line| INDENT.repeat(line.depth) + &line.text)
        .collect();
    indented.join("\n")
}

/// Counts the lines that an item takes when every list in it is cut to `max_children`.
fn line_count(item: &Item<'_>, max_children: usize) -> usize {
    let shown = item.children.iter().take(max_children);
    let child_lines: usize = shown.map(|child| line_count(child, max_children)).sum();
    // A list that is cut ends with a line that counts the rest.
    let is_cut = item.children.len() > max_children;
    let own_line = 1;
    own_line + child_lines + usize::from(is_cut)
}

/// Finds by binary search how many children each list can keep, which is at least one.
fn max_children_that_fit(root: &Item<'_>, max_lines: usize) -> usize {
    let candidates: Vec<usize> = (1..=max_lines).collect();
    let fitting_count =
        candidates.partition_point(|&candidate| line_count(root, candidate) <= max_lines);
    // The candidates are 1, 2, 3 and so on. So if n of them fit, the largest of those is n.
    fitting_count.max(1)
}

struct Writer<'a> {
    max_children: usize,
    reference: &'a dyn Fn(&Node) -> String,
    lines: Vec<Line>,
}

impl Writer<'_> {
    /// Writes an item and its children. `offset` is how many of its children the caller has
    /// skipped.
    fn write(&mut self, item: &Item<'_>, depth: usize, offset: usize) {
        let id = &item.node.id;
        let reference = (self.reference)(item.node);
        self.lines
            .push(Line { id: id.clone(), depth, text: describe(item.node, &reference) });

        for child in item.children.iter().take(self.max_children) {
            // Only the root's children are ever skipped.
            let child_offset = 0;
            self.write(child, depth + 1, child_offset);
        }

        let left_out = item.children.len().saturating_sub(self.max_children);
        if left_out > 0 {
            let next_offset = offset + self.max_children;
            let text = format!("… {left_out} more: ref {reference}, offset {next_offset}");
            self.lines.push(Line { id: id.clone(), depth: depth + 1, text });
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Role;

    const MAX_LINES: usize = 50;
    const NO_OFFSET: usize = 0;

    fn leaf(role: Role, name: &str) -> Node {
        Node::new(NodeId(name.into()), role, name.into())
    }

    fn parent(role: Role, name: &str, children: Vec<Node>) -> Node {
        Node { children, ..leaf(role, name) }
    }

    /// Outlines a tree in which every control has the ref `r`.
    fn outline(root: &Node, max_lines: usize, offset: usize) -> Outline {
        lines(root, max_lines, offset, &|_node| "r".into())
    }

    fn list_of_ten_thousand_buttons() -> Node {
        let buttons = (0..10_000).map(|index| leaf(Role::Button, &index.to_string()));
        parent(Role::List, "L", buttons.collect())
    }

    #[test]
    fn wrappers_repeated_labels_and_hidden_things_are_left_out_and_text_cannot_forge_a_line() {
        let controls = vec![
            leaf(Role::Text, "Name"),
            Node { value: Some("a\"\nbutton".into()), ..leaf(Role::Edit, "Name") },
            parent(Role::Button, "OK", vec![leaf(Role::Text, "OK")]),
            Node { showing: false, ..leaf(Role::Button, "Hidden") },
        ];
        let window = parent(Role::Window, "W", vec![parent(Role::Group, "", controls)]);

        let outline = outline(&window, MAX_LINES, NO_OFFSET);

        let expected =
            [r#"window "W" [r]"#, r#"  edit "Name" ="a\"\nbutton" [r]"#, r#"  button "OK" [r]"#];
        assert_eq!(text(&outline.lines), expected.join("\n"));
        assert!(!outline.truncated);
    }

    #[test]
    fn a_huge_list_is_cut_without_hiding_what_follows_it() {
        let controls = vec![list_of_ten_thousand_buttons(), leaf(Role::Button, "Last")];
        let window = parent(Role::Window, "W", controls);

        let outline = outline(&window, MAX_LINES, NO_OFFSET);

        let text = text(&outline.lines);
        assert!(outline.truncated);
        assert_eq!(text.lines().count(), MAX_LINES);
        // The window, the list, the count and "Last" take four lines, which leaves 46 for buttons.
        assert!(text.ends_with("… 9954 more: ref r, offset 46\n  button \"Last\" [r]"), "{text}");
    }

    #[test]
    fn an_offset_gives_the_next_page_of_a_list() {
        // This is the offset that the last line of the cut list gives in the test above.
        let offset = 46;
        let outline = outline(&list_of_ten_thousand_buttons(), MAX_LINES, offset);

        assert!(text(&outline.lines).starts_with("list \"L\" [r]\n  button \"46\""));
    }
}
