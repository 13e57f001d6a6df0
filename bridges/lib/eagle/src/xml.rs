//! The XML, as a tree that can be changed and written again.

use std::fmt::Write;

use adom_assembly::Point;
use quick_xml::escape::escape;

const MAX_DEPTH: usize = 64;
static NOTHING: Element = Element {
    name: String::new(),
    attributes: Vec::new(),
    children: Vec::new(),
    text: String::new(),
};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Element {
    pub name: String,
    pub attributes: Vec<(String, String)>,
    pub children: Vec<Element>,
    pub text: String,
}

impl Element {
    /// Gives why not, as the end of a sentence about the file.
    pub fn parse(text: &str) -> Result<Self, String> {
        let options =
            roxmltree::ParsingOptions { allow_dtd: true, ..roxmltree::ParsingOptions::default() };
        match roxmltree::Document::parse_with_options(text.trim_start(), options) {
            Ok(document) => Self::from(document.root_element(), 0)
                .ok_or(format!("is nested more than {MAX_DEPTH} deep")),
            Err(_) if !text.trim_end().ends_with("</eagle>") => {
                Err("is cut off: it does not end with </eagle>".into())
            }
            Err(cause) => Err(format!("is not well-formed XML: {cause}")),
        }
    }

    fn from(node: roxmltree::Node, depth: usize) -> Option<Self> {
        let within_limit =
            |child| (depth < MAX_DEPTH).then(|| Self::from(child, depth + 1)).flatten();
        let children: Vec<_> = node
            .children()
            .filter(roxmltree::Node::is_element)
            .map(within_limit)
            .collect::<Option<_>>()?;
        Some(Self {
            name: node.tag_name().name().into(),
            attributes: node
                .attributes()
                .map(|attribute| (attribute.name().into(), attribute.value().into()))
                .collect(),
            text: node
                .text()
                .filter(|text| {
                    children.is_empty() && (node.has_tag_name("text") || !text.trim().is_empty())
                })
                .unwrap_or_default()
                .into(),
            children,
        })
    }

    pub fn new(name: &str, attributes: &[(&str, &str)]) -> Self {
        let attributes = attributes
            .iter()
            .map(|(name, value)| ((*name).into(), (*value).into()))
            .collect();
        Self { name: name.into(), attributes, ..Self::default() }
    }

    pub fn given(&self, attribute: &str) -> Option<&str> {
        self.attributes
            .iter()
            .find(|(name, _)| name == attribute)
            .map(|(_, value)| value.as_str())
    }

    /// Empty if it is not given.
    pub fn word(&self, attribute: &str) -> &str {
        self.given(attribute).unwrap_or_default()
    }

    /// 0 if it is not given, or is no length that a board could have.
    pub fn number(&self, attribute: &str) -> f64 {
        self.word(attribute)
            .trim()
            .parse()
            .ok()
            .filter(|number: &f64| number.abs() < 1e6)
            .unwrap_or_default()
    }

    pub fn point(&self, x: &str, y: &str) -> Point {
        [self.number(x), self.number(y)]
    }

    pub fn each<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a Self> + Clone {
        self.children.iter().filter(move |child| child.name == name)
    }

    /// An empty element if there is none.
    pub fn get(&self, name: &str) -> &Self {
        self.children
            .iter()
            .find(|child| child.name == name)
            .unwrap_or(&NOTHING)
    }

    /// What is in a list such as `elements`.
    pub fn list(&self, name: &str) -> &[Self] {
        &self.get(name).children
    }

    pub fn take(&mut self, attribute: &str) -> Option<String> {
        let at = self.attributes.iter().position(|(name, _)| name == attribute)?;
        Some(self.attributes.remove(at).1)
    }

    pub fn set(&mut self, attribute: &str, value: impl Into<String>) {
        match self.attributes.iter_mut().find(|(name, _)| name == attribute) {
            Some((_, old)) => *old = value.into(),
            None => self.attributes.push((attribute.into(), value.into())),
        }
    }

    pub fn write(&self, to: &mut String) {
        let _ = write!(to, "<{}", self.name);
        for (name, value) in &self.attributes {
            let _ = write!(to, " {name}=\"{}\"", escape(value.as_str()).replace('\n', "&#10;"));
        }
        if self.children.is_empty() && self.text.is_empty() {
            return to.push_str("/>\n");
        }
        let _ = write!(
            to,
            ">{}{}",
            escape(self.text.as_str()),
            if self.children.is_empty() { "" } else { "\n" }
        );
        self.children.iter().for_each(|child| child.write(to));
        let _ = writeln!(to, "</{}>", self.name);
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(7), ..ProptestConfig::default() })]

        #[test]
        fn any_text_survives_being_written_and_read(value in "[ -~µΩ\n]{0,20}") {
            let inner = Element { text: value.clone(), ..Element::new("text", &[("value", &value)]) };
            let (tree, mut text) = (Element { children: vec![inner], ..Element::new("eagle", &[]) }, String::new());
            tree.write(&mut text);
            prop_assert_eq!(Element::parse(&text).unwrap(), tree);
        }
    }
}
