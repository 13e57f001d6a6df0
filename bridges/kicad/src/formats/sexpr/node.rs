//! Reading the items of a list, and the text and numbers of atoms.
//!
//! In `(at 10 20)`, the whole is a *list*, and `at`, `10` and `20` are *atoms*.

use std::borrow::Cow;

use adom_assembly::Point;

use super::scan::{end_of_atom, end_of_list, is_separator, skip_blank};

/// An atom, or a whole list with its brackets.
///
/// The first atom of a list is its *head*, and what follows are its *items*. The default node is
/// empty, and stands in for one that is missing, so that lookups can be chained.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Node<'a> {
    source: &'a str,
}

/// An iterator over the rest of a list, up to its closing bracket.
pub struct Nodes<'a> {
    rest: &'a str,
}

impl<'a> Iterator for Nodes<'a> {
    type Item = Node<'a>;

    fn next(&mut self) -> Option<Node<'a>> {
        let text = skip_blank(self.rest);
        let bytes = text.as_bytes();
        let end = match bytes.first()? {
            b')' => return None,
            b'(' => end_of_list(bytes).unwrap_or(bytes.len()),
            _ => end_of_atom(bytes, 0),
        };
        let (node, rest) = text.split_at_checked(end)?;
        self.rest = rest;
        Some(Node::new(node))
    }
}

impl<'a> Node<'a> {
    /// Treats `source` as a node without checking it. A list that is cut off gives the items it
    /// has.
    pub fn new(source: &'a str) -> Self {
        Self { source }
    }

    /// Returns the node as it is written, with any quotes or brackets.
    pub fn source(self) -> &'a str {
        self.source
    }

    /// Returns whether this is a list and not an atom.
    pub fn is_list(self) -> bool {
        self.source.starts_with('(')
    }

    /// Returns what follows a list's opening bracket. For an atom that is nothing.
    fn inside(self) -> &'a str {
        self.source.strip_prefix('(').unwrap_or_default()
    }

    /// Returns the first atom of a list, such as `via`. It is empty for an atom.
    pub fn head(self) -> &'a str {
        let text = skip_blank(self.inside());
        let end = text.bytes().position(is_separator).unwrap_or(text.len());
        &text[..end]
    }

    /// Returns everything in a list after its head.
    pub fn items(self) -> Nodes<'a> {
        let mut nodes = Nodes { rest: self.inside() };
        let _head = nodes.next();
        nodes
    }

    /// Returns the items that are lists with this head.
    pub fn find_all(self, head: &str) -> impl Iterator<Item = Node<'a>> {
        self.items().filter(move |item| item.head() == head)
    }

    /// Returns the first item that is a list with this head.
    pub fn find(self, head: &str) -> Option<Node<'a>> {
        self.find_all(head).next()
    }

    /// Returns the first item that is a list with this head, or the empty node if there is none.
    pub fn child(self, head: &str) -> Node<'a> {
        self.find(head).unwrap_or_default()
    }

    /// Returns an atom's text, without its quotes and escapes. It is empty for a list.
    pub fn text(self) -> Cow<'a, str> {
        if self.is_list() {
            return Cow::Borrowed("");
        }
        match self.source.strip_prefix('"') {
            Some(rest) => unescape(rest.strip_suffix('"').unwrap_or(rest)),
            None => Cow::Borrowed(self.source),
        }
    }

    /// Returns the text of the item at `index`, where 0 is the first after the head.
    pub fn text_at(self, index: usize) -> Cow<'a, str> {
        self.items().nth(index).unwrap_or_default().text()
    }

    /// Returns the item at `index` as a number, if it is a finite one.
    pub fn number_at(self, index: usize) -> Option<f64> {
        let number: f64 = self.text_at(index).parse().ok()?;
        if number.is_finite() { Some(number) } else { None }
    }

    /// Returns the first two items of a list such as `(at 10 20)`.
    pub fn point(self) -> Option<Point> {
        Some([self.number_at(0)?, self.number_at(1)?])
    }

    /// Returns the text in this list's `(head text)`, which is empty if there is none.
    pub fn text_of(self, head: &str) -> Cow<'a, str> {
        self.child(head).text_at(0)
    }

    /// Returns the number in this list's `(head number)`, which is 0 if there is none.
    pub fn number_of(self, head: &str) -> f64 {
        self.child(head).number_at(0).unwrap_or_default()
    }

    /// Returns the point in this list's `(head x y)`, which is the origin if there is none.
    pub fn point_of(self, head: &str) -> Point {
        self.child(head).point().unwrap_or_default()
    }

    /// Returns whether a flag is set. KiCad's versions write `flag`, `(flag)` or `(flag yes)`.
    pub fn has_flag(self, flag: &str) -> bool {
        self.items().any(|item| {
            let is_set_as_atom = item.source == flag;
            let is_set_as_list = item.head() == flag && item.text_at(0) != "no";
            is_set_as_atom || is_set_as_list
        })
    }

    /// Returns the name and the value of each of this list's `(property name value)`.
    pub fn properties(self) -> impl Iterator<Item = (Cow<'a, str>, Cow<'a, str>)> {
        self.find_all("property")
            .map(|property| (property.text_at(0), property.text_at(1)))
    }

    /// Returns the value of the property called `name`, which is empty if there is none.
    pub fn property(self, name: &str) -> Cow<'a, str> {
        self.property_value_node(&[name]).unwrap_or_default().text()
    }

    /// Returns the atom that holds the value of the first property with one of these names.
    pub fn property_value_node(self, names: &[&str]) -> Option<Node<'a>> {
        let mut properties = self.find_all("property");
        let property = properties.find(|property| names.contains(&property.text_at(0).as_ref()))?;
        property.items().nth(1)
    }

    /// Returns an object's id, which older files call `tstamp`. It is empty if there is none.
    pub fn uuid(self) -> Cow<'a, str> {
        let id = self.items().find(|item| matches!(item.head(), "uuid" | "tstamp"));
        id.unwrap_or_default().text_at(0)
    }
}

fn unescape(escaped: &str) -> Cow<'_, str> {
    if !escaped.contains('\\') {
        return Cow::Borrowed(escaped);
    }

    let mut text = String::new();
    let mut characters = escaped.chars();
    while let Some(character) = characters.next() {
        if character != '\\' {
            text.push(character);
            continue;
        }
        match characters.next() {
            Some('n') => text.push('\n'),
            Some('r') => text.push('\r'),
            Some('t') => text.push('\t'),
            Some(other) => text.push(other),
            None => text.push('\\'),
        }
    }
    Cow::Owned(text)
}
