//! `desktop_ui_tree`, which gives a window's accessibility tree as nested JSON.

use adom_accessibility::{Limits, Node};
use adom_daemon::{Cx, Verb};
use adom_protocol::args::OneOrMany;
use adom_protocol::{Fields, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::controls::{ALL_CONTROLS, AppWindow, ControlInfo, Subtree};
use crate::reply::is_false;
use crate::spec;
use crate::window_query::WindowQuery;

const DEFAULT_NODES: usize = 500;
const MAX_NODES: usize = 10_000;
/// A reply that is nested deeper than this could not be parsed again.
const MAX_DEPTH: usize = 55;

/// Declares the verb that this file implements.
pub fn verbs() -> Vec<Verb> {
    let summary = "Give a window's whole accessibility tree; desktop_snapshot is far shorter.";
    let spec =
        spec::passive("ui", "desktop_ui_tree", summary).example(r#"{"window":"Preferences"}"#);
    vec![Verb::new(spec, tree)]
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Args {
    #[serde(flatten)]
    window: WindowQuery,
    /// Give only this control and what is in it.
    #[serde(rename = "ref")]
    reference: Option<String>,
    /// The most levels to give. At most 55.
    max_depth: Option<usize>,
    /// The most controls to give. Default 500, at most 10000. Shallower ones come first.
    max_nodes: Option<usize>,
    /// Give only controls with these roles, and their ancestors.
    role_filter: Option<OneOrMany<String>>,
    /// Give only controls whose names contain this, and their ancestors.
    name_contains: Option<String>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Reply {
    /// The root control. Null when nothing passes the filters.
    tree: Option<Branch>,
    /// How many controls are given.
    node_count: usize,
    /// Some controls were left out to keep to maxNodes.
    truncated: bool,
    /// The application stopped answering, so this is only part.
    #[serde(skip_serializing_if = "is_false")]
    partial: bool,
}

#[derive(Serialize, JsonSchema)]
struct Branch {
    #[serde(flatten)]
    control: ControlInfo,
    /// The controls inside it, each in this same form.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[schemars(with = "Vec<Fields>")]
    children: Vec<Branch>,
}

async fn tree(cx: Cx, args: Args) -> Result<Reply> {
    cx.blocking(move |cx| describe_tree(cx, args)).await
}

fn describe_tree(cx: &Cx, args: Args) -> Result<Reply> {
    let filter = TreeFilter {
        roles: args.role_filter.map(OneOrMany::into_vec),
        name_part: args.name_contains.map(|part| part.to_lowercase()),
    };
    let max_nodes = args.max_nodes.unwrap_or(DEFAULT_NODES).clamp(1, MAX_NODES);
    // What a filter asks for may be anywhere, so more is read than will be given.
    let max_nodes_to_read = if filter.is_given() {
        ALL_CONTROLS.max_nodes
    } else {
        max_nodes
    };
    let limits = Limits {
        max_nodes: max_nodes_to_read,
        max_depth: args.max_depth.unwrap_or(MAX_DEPTH).min(MAX_DEPTH),
        hidden: true,
    };
    let Subtree { window, tree } =
        Subtree::read(cx, &args.window, args.reference.as_deref(), limits)?;

    let mut builder =
        TreeBuilder { cx, window, filter, max_nodes, node_count: 0, truncated: false };
    let root = builder.build(&tree.root);
    Ok(Reply {
        tree: root,
        node_count: builder.node_count,
        truncated: tree.truncated || builder.truncated,
        partial: tree.timed_out,
    })
}

struct TreeFilter {
    roles: Option<Vec<String>>,
    /// Part of a name, in lower case.
    name_part: Option<String>,
}

impl TreeFilter {
    fn is_given(&self) -> bool {
        self.roles.is_some() || self.name_part.is_some()
    }

    fn matches(&self, node: &Node) -> bool {
        if let Some(roles) = &self.roles
            && !roles.iter().any(|role| node.role.has_name(role))
        {
            return false;
        }
        match &self.name_part {
            Some(part) => node.name.to_lowercase().contains(part),
            None => true,
        }
    }
}

/// Describes the controls that pass a filter and their ancestors, up to a limit.
struct TreeBuilder<'a> {
    cx: &'a Cx,
    window: AppWindow,
    filter: TreeFilter,
    max_nodes: usize,
    node_count: usize,
    truncated: bool,
}

impl TreeBuilder<'_> {
    fn build(&mut self, node: &Node) -> Option<Branch> {
        let leads_to_match = node.descendants().any(|inner| self.filter.matches(inner));
        if !leads_to_match {
            return None;
        }
        if self.node_count == self.max_nodes {
            self.truncated = true;
            return None;
        }
        self.node_count += 1;

        let control = ControlInfo::new(self.cx, &self.window, node);
        let mut children = Vec::new();
        for child in &node.children {
            if let Some(branch) = self.build(child) {
                children.push(branch);
            }
        }
        Some(Branch { control, children })
    }
}
