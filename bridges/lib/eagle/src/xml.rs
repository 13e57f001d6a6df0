//! A file's XML as a tree that can be read, changed and written again.

use adom_assembly::Point;
use quick_xml::escape::escape;

const MAX_DEPTH: usize = 64;
/// No length or angle on a board comes near this, so a larger number is a damaged one.
const MAX_NUMBER: f64 = 1e6;

/// Stands in for a child that is missing, so that lookups can be chained.
static EMPTY: Element = Element {
    name: String::new(),
    attributes: Vec::new(),
    children: Vec::new(),
    text: String::new(),
};

/// An XML element and everything in it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Element {
    /// The tag's name.
    pub name: String,
    /// The name and value of each attribute, in the file's order.
    pub attributes: Vec<(String, String)>,
    /// The elements directly inside this one.
    pub children: Vec<Element>,
    /// The text between the tags. It is empty for an element that has children.
    pub text: String,
}

/// Parses a number that could occur in a design. Returns 0 for any other text.
pub(crate) fn parse_number(text: &str) -> f64 {
    match text.trim().parse::<f64>() {
        Ok(number) if number.abs() < MAX_NUMBER => number,
        _ => 0.0,
    }
}

impl Element {
    /// Makes an element with no children.
    pub fn new(name: &str, attributes: &[(&str, &str)]) -> Self {
        let attributes = attributes.iter().map(|&(name, value)| (name.into(), value.into()));
        Self { name: name.into(), attributes: attributes.collect(), ..Self::default() }
    }

    /// Parses a document and returns its root.
    ///
    /// The error completes a sentence about the file, as in "is not well-formed XML".
    pub fn parse(text: &str) -> Result<Self, String> {
        let options = roxmltree::ParsingOptions { allow_dtd: true, ..Default::default() };
        match roxmltree::Document::parse_with_options(text.trim_start(), options) {
            Ok(document) => {
                let depth = 0;
                Self::from_node(document.root_element(), depth)
            }
            Err(_) if !text.trim_end().ends_with("</eagle>") => {
                Err("is cut off: it does not end with </eagle>".into())
            }
            Err(error) => Err(format!("is not well-formed XML: {error}")),
        }
    }

    fn from_node(node: roxmltree::Node, depth: usize) -> Result<Self, String> {
        if depth > MAX_DEPTH {
            return Err(format!("is nested more than {MAX_DEPTH} deep"));
        }

        let mut children = Vec::new();
        for child in node.children().filter(roxmltree::Node::is_element) {
            children.push(Self::from_node(child, depth + 1)?);
        }

        // White space alone is only indentation, except in a `text` element.
        let text = node.text().unwrap_or_default();
        let is_indentation = text.trim().is_empty() && !node.has_tag_name("text");
        let keeps_text = children.is_empty() && !is_indentation;
        let text = if keeps_text { text } else { "" };

        let attributes = node
            .attributes()
            .map(|attr| (attr.name().into(), attr.value().into()));
        Ok(Self {
            name: node.tag_name().name().into(),
            attributes: attributes.collect(),
            children,
            text: text.into(),
        })
    }

    /// Returns the value of an attribute, or `None` if the element lacks it.
    pub fn find_attr(&self, name: &str) -> Option<&str> {
        let (_, value) = self.attributes.iter().find(|(key, _)| key == name)?;
        Some(value)
    }

    /// Returns the value of an attribute, which is empty if the element lacks it.
    pub fn attr(&self, name: &str) -> &str {
        self.find_attr(name).unwrap_or_default()
    }

    /// Returns an attribute as a number, which is 0 if it is missing or no plausible number.
    pub fn number(&self, name: &str) -> f64 {
        parse_number(self.attr(name))
    }

    /// Returns the point whose coordinates are in the attributes called `x_name` and `y_name`.
    pub fn point(&self, x_name: &str, y_name: &str) -> Point {
        [self.number(x_name), self.number(y_name)]
    }

    /// Returns the children with the tag `name`.
    pub fn children_named<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a Self> + Clone {
        self.children.iter().filter(move |child| child.name == name)
    }

    /// Returns the first child with the tag `name`, or an empty element if there is none.
    pub fn child(&self, name: &str) -> &Self {
        self.children
            .iter()
            .find(|child| child.name == name)
            .unwrap_or(&EMPTY)
    }

    /// Returns the items of a child that is a list, such as `elements` or `signals`.
    pub fn list(&self, name: &str) -> &[Self] {
        &self.child(name).children
    }

    /// Returns the item of the list `list_name` whose `name` attribute is `item_name`.
    pub(crate) fn find_in_list(&self, list_name: &str, item_name: &str) -> Option<&Self> {
        self.list(list_name)
            .iter()
            .find(|item| item.attr("name") == item_name)
    }

    /// Sets an attribute. A new one goes after the others.
    pub fn set(&mut self, name: &str, value: impl Into<String>) {
        match self.attributes.iter_mut().find(|(key, _)| key == name) {
            Some((_, old_value)) => *old_value = value.into(),
            None => self.attributes.push((name.into(), value.into())),
        }
    }

    /// Removes an attribute, and returns the value that it had.
    pub fn remove_attr(&mut self, name: &str) -> Option<String> {
        let index = self.attributes.iter().position(|(key, _)| key == name)?;
        let (_, value) = self.attributes.remove(index);
        Some(value)
    }

    /// Appends the element to `output` as XML, with one tag on each line as EAGLE writes them.
    pub fn write(&self, output: &mut String) {
        output.extend(["<", &self.name]);
        for (name, value) in &self.attributes {
            // A parser would read a plain line break in an attribute as a space.
            let value = escape(value.as_str()).replace('\n', "&#10;");
            output.extend([" ", name, "=\"", &value, "\""]);
        }
        if self.children.is_empty() && self.text.is_empty() {
            output.push_str("/>\n");
            return;
        }

        output.push('>');
        output.push_str(&escape(self.text.as_str()));
        if !self.children.is_empty() {
            output.push('\n');
        }
        for child in &self.children {
            child.write(output);
        }
        output.extend(["</", &self.name, ">\n"]);
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(7),
            ..ProptestConfig::default()
        })]

        #[test]
        fn any_text_survives_being_written_and_read(text in "[ -~µΩ\n]{0,20}") {
            let mut label = Element::new("text", &[("value", &text)]);
            label.text = text;
            let mut root = Element::new("eagle", &[]);
            root.children.push(label);

            let mut xml = String::new();
            root.write(&mut xml);

            prop_assert_eq!(Element::parse(&xml).unwrap(), root);
        }
    }
}
