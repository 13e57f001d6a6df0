//! Reads sway's tree of monitors, workspaces and containers as a stack of windows.

use swayipc_types::{Node, NodeType};

use crate::{Error, ErrorKind, Rect, WindowId};

/// The name of the hidden workspace that sway has in place of minimizing.
const SCRATCHPAD: &str = "__i3_scratch";

/// An application's window, which sway calls a view. Its rectangles are in logical units.
pub struct View {
    pub id: WindowId,
    pub title: String,
    pub app: String,
    pub pid: Option<u32>,
    /// The area that the application draws.
    pub content: Rect,
    /// The content with its borders and title bar.
    pub frame: Rect,
    pub is_focused: bool,
    /// Whether it is on a workspace that is being shown, and not behind another tab.
    pub is_visible: bool,
    /// Whether it has a place of its own, and is not tiled.
    pub is_floating: bool,
    pub is_fullscreen: bool,
    pub is_in_scratchpad: bool,
}

/// Returns the windows in a tree, topmost first and with the visible ones before all others.
pub fn views(root: &Node) -> Vec<View> {
    let mut views = Vec::new();
    collect_views(root, &mut views);
    // `false` sorts first, and the sort is stable, so each group keeps its stacking order.
    views.sort_by_key(|view| !view.is_visible);
    views
}

/// Returns the error for a window that is not in the tree.
pub fn window_gone(id: WindowId) -> Error {
    Error::new(ErrorKind::WindowGone, format!("there is no window {id}"))
        .with_remedy("List the windows again.")
}

/// Appends the windows at and below a node, topmost first.
fn collect_views(node: &Node, views: &mut Vec<View>) {
    let first_index_of_subtree = views.len();
    // Only a window's node has the field `visible`, so that field tells windows from other nodes.
    if node.visible.is_some() {
        views.push(to_view(node));
    }
    // Floating windows lie above tiled ones, and the last of them is the topmost.
    for child in node.floating_nodes.iter().rev().chain(&node.nodes) {
        collect_views(child, views);
    }

    let is_scratchpad =
        node.node_type == NodeType::Workspace && node.name.as_deref() == Some(SCRATCHPAD);
    if is_scratchpad {
        for view in &mut views[first_index_of_subtree..] {
            view.is_in_scratchpad = true;
        }
    }
}

fn to_view(node: &Node) -> View {
    View {
        id: WindowId(node.id.cast_unsigned()),
        title: node.name.clone().unwrap_or_default(),
        app: app_name(node).unwrap_or_default(),
        pid: node.pid.and_then(|pid| pid.try_into().ok()),
        content: content_rect(node),
        frame: frame_rect(node),
        is_focused: node.focused,
        is_visible: node.visible == Some(true),
        is_floating: node.node_type == NodeType::FloatingCon,
        // The mode is 0 for none, 1 for its own monitor and 2 for all monitors.
        is_fullscreen: node.fullscreen_mode.is_some_and(|mode| mode != 0),
        is_in_scratchpad: false,
    }
}

/// Returns a Wayland application's id, or else an X11 application's class.
fn app_name(node: &Node) -> Option<String> {
    match &node.app_id {
        Some(app_id) => Some(app_id.clone()),
        None => node.window_properties.as_ref()?.class.clone(),
    }
}

fn content_rect(node: &Node) -> Rect {
    // `window_rect` is measured from the corner of `rect`.
    Rect {
        x: node.rect.x.saturating_add(node.window_rect.x),
        y: node.rect.y.saturating_add(node.window_rect.y),
        w: to_length(node.window_rect.width),
        h: to_length(node.window_rect.height),
    }
}

fn frame_rect(node: &Node) -> Rect {
    // `rect` includes the borders, but not the title bar above them.
    let title_bar_height = node.deco_rect.height;
    Rect {
        x: node.rect.x,
        y: node.rect.y.saturating_sub(title_bar_height),
        w: to_length(node.rect.width),
        h: to_length(node.rect.height.saturating_add(title_bar_height)),
    }
}

fn to_length(length: i32) -> u32 {
    length.max(0).cast_unsigned()
}
