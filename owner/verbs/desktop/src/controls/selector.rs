//! The arguments by which every verb names one control.
//!
//! A *ref* is the short name, such as `ak12`, by which an agent names a control.

use adom_accessibility::Node;
use adom_daemon::Cx;
use adom_protocol::{Code, Error, Result};
use schemars::JsonSchema;
use serde::Deserialize;

use super::app_window::{AppWindow, Control};
use super::filter::Filter;
use super::refs;
use crate::window_query::WindowQuery;

/// Names a control, either by its ref or by its window and a description.
#[derive(Deserialize, JsonSchema)]
pub struct Selector {
    /// A control from desktop_snapshot. With it, nothing else is needed.
    #[serde(rename = "ref")]
    pub reference: Option<String>,
    #[serde(flatten)]
    pub window: WindowQuery,
    #[serde(flatten)]
    pub filter: Filter,
    /// Which of several matches, from 0.
    pub nth: Option<usize>,
}

impl Selector {
    /// Finds the one control that is meant. If several match, it fails rather than guess.
    pub fn find_one(&self, cx: &Cx) -> Result<Control> {
        if let Some(reference) = &self.reference {
            return refs::resolve(cx, reference);
        }
        let is_described = self.filter.is_given() && self.window.is_given();
        if !is_described {
            return Err(Error::invalid(
                "Give `ref`; or `window` or `hwnd`, with `name`, `contains` or `role`.",
            ));
        }

        let window = AppWindow::find(cx, &self.window)?;
        let tree = self.filter.read_tree_to_search(cx, &window)?;
        let matches = self.filter.matches(&tree.root);
        if matches.is_empty() {
            return Err(self.filter.not_found(cx, &window, &tree));
        }

        let chosen = match self.nth {
            Some(nth) => matches.get(nth).ok_or(Code::CONTROL_NOT_FOUND),
            None if matches.len() == 1 => Ok(&matches[0]),
            None => Err(Code::AMBIGUOUS_SELECTOR),
        };
        match chosen {
            Ok(&node) => {
                let without_children = Node { children: Vec::new(), ..node.clone() };
                Ok(Control { window, node: without_children })
            }
            Err(code) => {
                let error = Error::new(code, format!("{} controls match.", matches.len()))
                    .with("candidates", refs::candidates(cx, &window, matches))
                    .hint("Give one's ref, or its place in this list as `nth`.");
                Err(error)
            }
        }
    }
}
