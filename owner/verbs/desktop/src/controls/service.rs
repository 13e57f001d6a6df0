//! The daemon's one connection to the accessibility service.

use std::sync::{Arc, OnceLock};

use adom_accessibility::{Accessibility, Limits, Node, NodeId};
use adom_daemon::Cx;
use adom_protocol::Result;

use crate::errors::Explain;

#[derive(Default)]
struct SharedAdapter(OnceLock<Arc<dyn Accessibility>>);

/// Returns the accessibility adapter that all calls share, and creates it on first use.
pub fn accessibility(cx: &Cx) -> Arc<dyn Accessibility> {
    let shared = cx.shared::<SharedAdapter>();
    shared.0.get_or_init(|| create_adapter(cx)).clone()
}

fn create_adapter(cx: &Cx) -> Arc<dyn Accessibility> {
    // A value of `None` means that the variable must be unset, so it is left out.
    let env: Vec<_> = cx
        .desktop_env()
        .filter_map(|(name, value)| Some((name.to_owned(), value?.to_owned())))
        .collect();
    adom_accessibility::native(&env).into()
}

/// Reads the current state of one control, without its children.
pub fn read_node(cx: &Cx, id: &NodeId) -> Result<Node> {
    let tree = accessibility(cx).tree(id, Limits::ROOT_ONLY).explained()?;
    Ok(tree.root)
}
