//! Finding an element by its ref, by a CSS selector, or by its role and name.
//!
//! A *snapshot* is a text outline of a page, and a *ref* is the short name, such as `e12`, that a
//! snapshot gives an element.

use adom_accessibility::{Node, Role, outline};
use adom_bridge_sdk::{Code, Error, Result};
use schemars::JsonSchema;
use serde::Deserialize;

use super::convert::role_named;
use super::element::Element;
use super::operations::Find;
use super::tab::Tab;

/// How many of several matches an error lists.
const MAX_CANDIDATES: usize = 10;

/// The arguments with which a verb names an element.
#[derive(Deserialize, JsonSchema)]
pub struct Locator {
    /// An element's ref, from a snapshot.
    #[serde(rename = "ref")]
    pub reference: Option<String>,
    /// In place of `ref`, a CSS selector, tried in frames and open shadow roots too.
    selector: Option<String>,
    /// In place of `ref`, a role as a snapshot shows it.
    role: Option<String>,
    /// In place of `ref`, a name as a snapshot shows it, with or without `role`.
    name: Option<String>,
    /// Which of several matches, from 0.
    index: Option<usize>,
}

impl Locator {
    /// Says whether the caller has named an element at all.
    pub fn is_given(&self) -> bool {
        self.reference.is_some()
            || self.selector.is_some()
            || self.role.is_some()
            || self.name.is_some()
    }
}

impl Tab {
    /// Looks once for an element, and returns `None` if none matches. Several matches are an error.
    pub async fn try_find(&self, locator: &Locator) -> Result<Option<Element<'_>>> {
        if !locator.is_given() {
            return Err(Error::invalid("Give a `ref`, a `selector`, or a `role` and `name`."));
        }
        if let Some(reference) = &locator.reference {
            let handle = self.refs.lock().get(reference)?;
            return self.resolve(&handle).await.map(Some);
        }
        if let Some(selector) = &locator.selector {
            return self.find_by_selector(selector, locator.index).await;
        }
        self.find_by_role_and_name(locator).await
    }

    /// Searches the main frame. If nothing matches there, searches the other frames.
    async fn find_by_selector(
        &self,
        selector: &str,
        index: Option<usize>,
    ) -> Result<Option<Element<'_>>> {
        let main_document = self.document().await?;
        let mut matches = main_document.query(Find { selector, index }).await?;

        if matches.count == 0 {
            let tree = self.read_tree().await?;
            // The first document is the main frame's, which has been searched.
            for handle in tree.documents.iter().skip(1) {
                let document = self.resolve(handle).await?;
                let in_frame = document.query(Find { selector, index }).await?;
                matches.count += in_frame.count;
                matches.element = matches.element.or(in_frame.element);
            }
        }

        if matches.count > 1 {
            return Err(ambiguous(matches.count));
        }
        Ok(matches.element)
    }

    async fn find_by_role_and_name(&self, locator: &Locator) -> Result<Option<Element<'_>>> {
        let tree = self.read_tree().await?;
        let matches = NameQuery::new(locator).best_matches(&tree.root);

        if matches.len() > 1 && locator.index.is_none() {
            let mut candidates = Vec::new();
            for node in matches.iter().take(MAX_CANDIDATES) {
                let reference = self.assign_ref(&tree, node);
                candidates.push(outline::describe(node, &reference));
            }
            return Err(ambiguous(matches.len() as u64).with("candidates", candidates));
        }

        let chosen = matches.get(locator.index.unwrap_or(0));
        let Some(handle) = chosen.and_then(|node| tree.handle_of(node)) else {
            return Ok(None);
        };
        self.resolve(&handle).await.map(Some)
    }
}

fn ambiguous(count: u64) -> Error {
    Error::new(Code::AMBIGUOUS_SELECTOR, format!("{count} elements fit."))
        .hint("Add `index`, or use a ref from a snapshot.")
}

/// A search by role and name, both in lower case.
struct NameQuery {
    role: Option<String>,
    /// A part of the name. The empty string matches every name.
    name: String,
}

/// How poorly a node matches. A whole name beats a part of one. If that is a tie, a control beats
/// text. The derived `Ord` does this, since it compares the fields in turn and puts `false` first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Penalty {
    is_partial_name: bool,
    is_not_a_control: bool,
}

impl NameQuery {
    fn new(locator: &Locator) -> Self {
        let name = locator.name.as_deref().unwrap_or_default();
        Self {
            role: locator.role.as_deref().map(str::to_lowercase),
            name: name.trim().to_lowercase(),
        }
    }

    /// Returns the nodes that match best, in reading order.
    fn best_matches<'a>(&self, root: &'a Node) -> Vec<&'a Node> {
        let mut matches: Vec<&Node> =
            root.descendants().filter(|node| self.matches(node)).collect();
        let lowest_penalty = matches.iter().map(|node| self.penalty(node)).min();
        matches.retain(|node| Some(self.penalty(node)) == lowest_penalty);
        matches
    }

    fn matches(&self, node: &Node) -> bool {
        self.matches_role(node.role) && node.name.to_lowercase().contains(&self.name)
    }

    /// Accepts a role under the name that snapshots show, or under its ARIA name.
    fn matches_role(&self, role: Role) -> bool {
        match &self.role {
            Some(wanted) => role.name() == wanted || role_named(wanted) == Some(role),
            None => true,
        }
    }

    fn penalty(&self, node: &Node) -> Penalty {
        let is_partial_name = !self.name.is_empty() && node.name.to_lowercase() != self.name;
        let is_not_a_control =
            matches!(node.role, Role::Text | Role::Row | Role::Group | Role::Document);
        Penalty { is_partial_name, is_not_a_control }
    }
}
