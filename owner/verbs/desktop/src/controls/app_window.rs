//! A window as both the window system and its application describe it.
//!
//! A [`TopLevel`] is a window as its application describes it to the accessibility service, and a
//! [`Window`] is a window as the window system describes it. The *toolkit* is the application's
//! library of controls, which has coordinates of its own.

use std::sync::Arc;

use adom_accessibility::{Limits, Node, NodeId, TopLevel, Tree};
use adom_daemon::Cx;
use adom_platform::{Applications, Ownership, Rect, Restriction, Window, WindowId, WindowSystem};
use adom_protocol::{Code, Error, Result};

use super::open_window::{OpenWindow, open_windows};
use super::pairing;
use super::placement::{self, Positions};
use super::service::{accessibility, read_node};
use crate::errors::{Explain, application_hidden};
use crate::window_query::{WindowQuery, current_window, no_such_window};

/// The limits for reading the controls that a window displays.
pub const SHOWING_CONTROLS: Limits = Limits { max_nodes: 20_000, max_depth: 100, hidden: false };
/// The limits for also reading a window's hidden controls, such as the items of closed menus.
pub const ALL_CONTROLS: Limits = Limits { hidden: true, ..SHOWING_CONTROLS };

/// A window whose controls can be read. Cloning it is cheap.
#[derive(Clone)]
pub struct AppWindow(Arc<Descriptions>);

/// The two descriptions of one window.
struct Descriptions {
    top_level: TopLevel,
    /// `None` where the compositor does not list its windows.
    system_window: Option<Window>,
    positions: Positions,
}

/// A control, and the window that it is in.
pub struct Control {
    /// The window that contains the control.
    pub window: AppWindow,
    /// The control as it was last read, without its children.
    pub node: Node,
}

impl AppWindow {
    /// Finds the accessibility tree of an open window. It fails if the application is hidden.
    pub fn new(cx: &Cx, window: &OpenWindow) -> Result<Self> {
        require_not_hidden(cx, window.app())?;
        let (top_level, system_window) = match window {
            OpenWindow::FromSystem(window) => {
                (pairing::top_level_of(cx, window)?, Some(window.clone()))
            }
            OpenWindow::FromApplication(top_level) => (top_level.clone(), None),
        };
        // The two descriptions may have been paired by no more than their titles.
        require_not_hidden(cx, &top_level.app)?;
        let positions = match cx.desktop().window_system() {
            WindowSystem::Wayland | WindowSystem::MacOs => Positions::WindowRelative,
            _ => Positions::Absolute,
        };
        Ok(Self(Arc::new(Descriptions { top_level, system_window, positions })))
    }

    /// Finds the window that best matches `query`, or the focused one if `query` names none.
    pub fn find(cx: &Cx, query: &WindowQuery) -> Result<Self> {
        if let Some(window) = OpenWindow::find(cx, query) {
            return Self::new(cx, &window);
        }
        // If the accessibility service is missing, that is the error to report, not the missing
        // window. This asks for our own windows only to test that the service answers.
        let own_pid = std::process::id();
        accessibility(cx).top_levels(Some(own_pid)).explained()?;

        let open = open_windows(cx);
        Err(no_such_window(open.iter().map(|window| window.title().to_owned())))
    }

    /// Describes a window whose controls cannot be read, from what the window system knows.
    pub fn unreadable(window: Window) -> Self {
        let top_level = TopLevel {
            id: NodeId(String::new()),
            window: None,
            title: window.title.clone(),
            app: window.app.clone(),
            pid: window.pid,
            rect: None,
            active: window.focused,
        };
        let positions = Positions::Absolute;
        Self(Arc::new(Descriptions { top_level, system_window: Some(window), positions }))
    }

    /// Returns the same window with its current bounds. It fails if it has been hidden since.
    pub fn refreshed(&self, cx: &Cx) -> Result<Self> {
        require_not_hidden(cx, &self.0.top_level.app)?;
        if let Some(window) = self.system_window() {
            require_not_hidden(cx, &window.app)?;
        }
        let Some(id) = self.id() else {
            return Ok(self.clone());
        };
        let system_window = current_window(cx, id)?;
        let root = read_node(cx, self.root())?;
        let top_level = TopLevel { rect: root.rect, ..self.0.top_level.clone() };
        Ok(Self(Arc::new(Descriptions { top_level, system_window, positions: self.0.positions })))
    }

    /// Returns the root of the window's accessibility tree.
    pub fn root(&self) -> &NodeId {
        &self.0.top_level.id
    }

    /// Returns the title that the window system has, or else the one that the application has.
    pub fn title(&self) -> &str {
        match self.system_window() {
            Some(window) => &window.title,
            None => &self.0.top_level.title,
        }
    }

    /// Returns the window system's description, if the window system lists its windows.
    pub fn system_window(&self) -> Option<&Window> {
        self.0.system_window.as_ref()
    }

    /// Returns the window system's id, if the window system lists its windows.
    pub fn id(&self) -> Option<WindowId> {
        self.system_window().map(|window| window.id)
    }

    /// Returns the process that owns the window, if that is known.
    pub fn pid(&self) -> Option<u32> {
        self.0.top_level.pid
    }

    /// Finds out which application an action on the window's controls would drive.
    pub fn ownership(&self, cx: &Cx) -> Result<Ownership> {
        let TopLevel { app, pid, .. } = &self.0.top_level;
        let of_controls = Ownership {
            application: app.trim().to_lowercase(),
            is_dialog: false,
            restriction: cx.desktop().applications().restriction_of_process(app, *pid),
            pid: *pid,
        };
        let Some(window) = self.system_window() else { return Ok(of_controls) };

        let mut ownership = cx.desktop().ownership(window.id).explained()?;
        let is_same_process = pid.is_some() && *pid == window.pid;
        if !is_same_process && !Applications::are_alike(app, &window.app) {
            // Only a title ties these controls to the window, and another program may share that.
            ownership.restriction = Some(Restriction::Anonymous);
        }
        Ok(Ownership { pid: pid.or(ownership.pid), ..ownership })
    }

    /// Reads the window's controls. The tree is partial if the application stops answering.
    pub fn read_tree(&self, cx: &Cx, limits: Limits) -> Result<Tree> {
        accessibility(cx).tree(self.root(), limits).explained()
    }

    /// Returns where one of the window's controls is, in physical pixels of the desktop.
    pub fn screen_rect_of(&self, node: &Node) -> Option<Rect> {
        if !node.showing {
            return None;
        }
        let toolkit_window = self.0.top_level.rect?;
        let screen_window = self.system_window()?.rect;
        placement::to_screen(node.rect?, toolkit_window, screen_window, self.0.positions)
    }
}

fn require_not_hidden(cx: &Cx, app: &str) -> Result<()> {
    if cx.desktop().applications().is_hidden(app) {
        return Err(application_hidden(app));
    }
    Ok(())
}

/// Fails if the application stopped answering while `tree` was read.
///
/// An incomplete tree cannot prove that a match is the only one, or that nothing matches.
pub fn require_complete(tree: &Tree) -> Result<()> {
    if tree.timed_out {
        let error = Error::new(Code::APP_NOT_RESPONDING, "The application stopped answering.");
        return Err(error.hint("Try again."));
    }
    Ok(())
}
