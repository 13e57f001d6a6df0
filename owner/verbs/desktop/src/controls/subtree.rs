//! Reads all the controls in a window, or inside one control, for the verbs that list them.
//!
//! A *ref* is the short name, such as `ak12`, by which an agent names a control.

use adom_accessibility::{Limits, Node, Role, Tree};
use adom_daemon::Cx;
use adom_protocol::{Code, Result};

use super::app_window::{AppWindow, Control};
use super::open_window::OpenWindow;
use super::refs;
use super::service::accessibility;
use crate::errors::Explain;
use crate::window_query::WindowQuery;

/// A tree of controls, and the window that it is from.
pub struct Subtree {
    /// The window that contains the tree.
    pub window: AppWindow,
    /// The controls, as far as they were read.
    pub tree: Tree,
}

impl Subtree {
    /// Reads the control that `reference` names, or if there is no `reference`, the window that
    /// `query` names.
    ///
    /// If that window's application is hidden or does not answer, the tree holds only the window.
    pub fn read(
        cx: &Cx,
        query: &WindowQuery,
        reference: Option<&str>,
        limits: Limits,
    ) -> Result<Self> {
        if let Some(reference) = reference {
            let Control { window, node } = refs::resolve(cx, reference)?;
            let tree = accessibility(cx).tree(&node.id, limits).explained()?;
            return Ok(Self { window, tree });
        }
        let error = match Self::of_window(cx, query, limits) {
            Ok(subtree) => return Ok(subtree),
            Err(error) => error,
        };
        let timed_out = error.code == Code::APP_NOT_RESPONDING;
        if !timed_out && error.code != Code::APPLICATION_HIDDEN {
            return Err(error);
        }
        let Some(OpenWindow::FromSystem(system_window)) = OpenWindow::find(cx, query) else {
            return Err(error);
        };
        let window = AppWindow::unreadable(system_window);
        let root = Node::new(window.root().clone(), Role::Window, window.title().to_owned());
        Ok(Self { window, tree: Tree { root, truncated: false, timed_out } })
    }

    fn of_window(cx: &Cx, query: &WindowQuery, limits: Limits) -> Result<Self> {
        let window = AppWindow::find(cx, query)?;
        let tree = window.read_tree(cx, limits)?;
        Ok(Self { window, tree })
    }
}
