//! A window as both the window system and its application know it.

use std::sync::Arc;

use adom_accessibility::{Limits, Node, NodeId, Role, TopLevel, Tree};
use adom_daemon::Cx;
use adom_platform::{Rect, Window, WindowId};
use adom_protocol::{Error, Result};

use super::outline::{self, Line};
use super::refs::{self, Refs};
use super::{HUNG, NO_TREE, SEE_PIXELS, service};
use crate::Explain;
use crate::aim::{Aim, no_such_window};

/// What is read of a window in looking for one control.
pub const MAX_NODES: usize = 20_000;
pub const MAX_DEPTH: usize = 100;

#[derive(Clone)]
pub struct Surface(Arc<Parts>);

struct Parts {
    top: TopLevel,
    /// `None` where the compositor keeps its windows to itself.
    window: Option<Window>,
    /// On Wayland an application does not know where its window is, and on macOS it says so in points.
    is_relative: bool,
}

/// A window from the window system's list, or where there is none, from the applications'.
pub enum OpenWindow {
    Listed(Window),
    Reported(TopLevel),
}

pub fn open_windows(cx: &Cx) -> Vec<OpenWindow> {
    match cx.desktop().windows() {
        Ok(windows) => windows.into_iter().map(OpenWindow::Listed).collect(),
        Err(_) => service(cx)
            .top_levels(None)
            .unwrap_or_default()
            .into_iter()
            .map(OpenWindow::Reported)
            .collect(),
    }
}

impl OpenWindow {
    pub fn hwnd(&self) -> Option<u64> {
        if let Self::Listed(window) = self {
            Some(window.id.0)
        } else {
            None
        }
    }

    pub fn title(&self) -> &str {
        let (Self::Listed(Window { title, .. }) | Self::Reported(TopLevel { title, .. })) = self;
        title
    }

    pub fn is_same(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Reported(top), Self::Reported(other)) => top.id == other.id,
            _ => self.hwnd() == other.hwnd(),
        }
    }

    pub fn fits(&self, aim: &Aim) -> bool {
        aim.fits_title(self.title()) && aim.hwnd.is_none_or(|id| Some(id) == self.hwnd())
    }

    fn is_focused(&self) -> bool {
        matches!(
            self,
            Self::Listed(Window { focused: true, .. })
                | Self::Reported(TopLevel { active: true, .. })
        )
    }

    pub fn surface(&self, cx: &Cx) -> Result<Surface> {
        let (top, window) = match self {
            Self::Listed(window) => (counterpart(cx, window)?, Some(window.clone())),
            Self::Reported(top) => (top.clone(), None),
        };
        Ok(Surface(Arc::new(Parts {
            top,
            window,
            is_relative: ["wayland", "macos"].contains(&cx.desktop().session()),
        })))
    }
}

fn best(windows: Vec<OpenWindow>, aim: &Aim) -> Option<OpenWindow> {
    let fitting = windows.into_iter().filter(|window| {
        if aim.is_given() {
            window.fits(aim)
        } else {
            window.is_focused()
        }
    });
    fitting.min_by_key(|window| !aim.is_exactly(window.title()))
}

/// The application's own record of a window: by number, else by title, and among several of one title by place.
fn counterpart(cx: &Cx, window: &Window) -> Result<TopLevel> {
    let mut tops = service(cx).top_levels(window.pid).explained()?;
    if let Some(top) = tops.iter().find(|top| top.window == Some(window.id.0)) {
        return Ok(top.clone());
    }
    let is_sole = tops.len() == 1 && window.pid.is_some();
    if tops.is_empty() && window.pid.is_some() {
        // A sandboxed application has another process id on the inside.
        tops = service(cx).top_levels(None).explained()?;
    }
    let distance = |top: &TopLevel| {
        top.rect.map_or(u32::MAX, |rect| {
            rect.x
                .abs_diff(window.rect.x)
                .saturating_add(rect.y.abs_diff(window.rect.y))
        })
    };
    let titled = tops
        .iter()
        .filter(|top| top.title == window.title)
        .min_by_key(|top| distance(top));
    let is_alike = |top: &&TopLevel| {
        top.rect.is_some_and(|rect| rect.w.abs_diff(window.rect.w) < 16) && distance(top) < 64
    };
    let untitled = || {
        tops.iter()
            .filter(|top| top.pid == window.pid)
            .find(|top| is_alike(top) || is_sole && top.title.is_empty())
    };
    titled.or_else(untitled).cloned().ok_or_else(|| {
        Error::new(NO_TREE, format!("{:?} does not describe its controls.", window.title))
            .hint(format!("{SEE_PIXELS} A Qt or Chromium application may do so once restarted."))
    })
}

impl Surface {
    /// The window aimed at, or with no aim the focused one. Like all here, for a blocking thread.
    pub fn find(cx: &Cx, aim: &Aim) -> Result<Self> {
        match best(open_windows(cx), aim) {
            Some(window) => window.surface(cx),
            None => {
                // With no service, that is the cause to name.
                service(cx).top_levels(Some(std::process::id())).explained()?;
                Err(no_such_window(open_windows(cx).iter().map(|window| window.title().to_owned())))
            }
        }
    }

    /// The tree under a ref, or else of a window. Of a hung application's, only the window itself is known.
    pub fn read(
        cx: &Cx,
        aim: &Aim,
        reference: Option<&str>,
        limits: Limits,
    ) -> Result<(Self, Tree)> {
        let found = match reference {
            Some(reference) => {
                refs::resolve(cx, reference).map(|(surface, node)| (node.id, surface))
            }
            None => Self::find(cx, aim).map(|surface| (surface.root().clone(), surface)),
        };
        let read = found.and_then(|(root, surface)| {
            Ok((surface, service(cx).tree(&root, limits).explained()?))
        });
        match read {
            Err(error) if error.code == HUNG && reference.is_none() => {
                let Some(OpenWindow::Listed(window)) = best(open_windows(cx), aim) else {
                    return Err(error);
                };
                let root = Node::new(NodeId(String::new()), Role::Window, window.title.clone());
                let top = TopLevel {
                    id: root.id.clone(),
                    window: None,
                    title: root.name.clone(),
                    app: window.app.clone(),
                    pid: window.pid,
                    rect: None,
                    active: window.focused,
                };
                let surface =
                    Self(Arc::new(Parts { top, window: Some(window), is_relative: false }));
                Ok((surface, Tree { root, truncated: false, timed_out: true }))
            }
            read => read,
        }
    }

    pub fn of_id_or_focused(cx: &Cx, id: Option<WindowId>) -> Result<Self> {
        Self::find(cx, &Aim { window: None, hwnd: id.map(|id| id.0) })
    }

    /// The same window, wherever it has moved to since.
    pub fn refreshed(&self, cx: &Cx) -> Result<Self> {
        let Some(id) = self.window_id() else { return Ok(self.clone()) };
        let window = cx
            .desktop()
            .windows()
            .explained()?
            .into_iter()
            .find(|window| window.id == id);
        let top = TopLevel { rect: self.node(cx, self.root())?.rect, ..self.0.top.clone() };
        Ok(Self(Arc::new(Parts { top, window, is_relative: self.0.is_relative })))
    }

    pub fn root(&self) -> &NodeId {
        &self.0.top.id
    }

    pub fn title(&self) -> &str {
        self.window().map_or(&self.0.top.title, |window| &window.title)
    }

    pub fn window(&self) -> Option<&Window> {
        self.0.window.as_ref()
    }

    pub fn window_id(&self) -> Option<WindowId> {
        self.window().map(|window| window.id)
    }

    pub fn pid(&self) -> Option<u32> {
        self.0.top.pid
    }

    pub fn tree(&self, cx: &Cx, hidden: bool) -> Result<Tree> {
        service(cx)
            .tree(self.root(), Limits { max_nodes: MAX_NODES, max_depth: MAX_DEPTH, hidden })
            .explained()
    }

    /// One control as it is now, without its children.
    pub fn node(&self, cx: &Cx, id: &NodeId) -> Result<Node> {
        Ok(service(cx)
            .tree(id, Limits { max_nodes: 1, max_depth: 0, hidden: true })
            .explained()?
            .root)
    }

    pub fn reference(&self, cx: &Cx, node: &Node) -> String {
        cx.shared::<Refs>().name(self, node)
    }

    pub fn lines(&self, cx: &Cx) -> Result<Vec<Line>> {
        Ok(outline::lines(&self.tree(cx, false)?.root, usize::MAX, 0, &|node| {
            self.reference(cx, node)
        })
        .lines)
    }

    pub fn outline(&self, cx: &Cx, max_lines: usize) -> Result<String> {
        Ok(outline::text(
            &outline::lines(&self.tree(cx, false)?.root, max_lines, 0, &|node| {
                self.reference(cx, node)
            })
            .lines,
        ))
    }

    /// Where a control is, in physical pixels of the desktop.
    pub fn on_screen(&self, node: &Node) -> Option<Rect> {
        node.rect.filter(|_| node.showing).and_then(|rect| {
            placed(rect, self.0.top.rect?, self.window()?.rect, self.0.is_relative)
        })
    }
}

/// A toolkit that scales reports logical pixels, which the two sizes of its window give away.
fn placed(
    rect: adom_accessibility::Rect,
    top: adom_accessibility::Rect,
    window: Rect,
    is_relative: bool,
) -> Option<Rect> {
    let scale = (f64::from(window.w) / f64::from(top.w.max(1)) * 4.0).round().max(4.0) / 4.0;
    // The application's idea of its window may include decorations, which spoils a small one's ratio.
    let scale = if (scale - scale.round()).abs() <= 0.25 && top.w < 400 {
        scale.round()
    } else {
        scale
    };
    let (from, to) = if is_relative {
        ((top.x, top.y), (window.x, window.y))
    } else {
        ((0, 0), (0, 0))
    };
    let position = |at: i32, from: i32, to: i32| {
        ((f64::from(at) - f64::from(from)) * scale + f64::from(to)).round() as i32
    };
    let [w, h] = [rect.w, rect.h].map(|side| (f64::from(side) * scale).round() as u32);
    (w > 0 && h > 0).then(|| Rect {
        x: position(rect.x, from.0, to.0),
        y: position(rect.y, from.1, to.1),
        w,
        h,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn logical_and_window_relative_rectangles_become_physical_ones() {
        let logical = |x, y, w, h| adom_accessibility::Rect { x, y, w, h };
        let (window, expected) =
            (Rect { x: 200, y: 100, w: 1000, h: 600 }, Some(Rect { x: 220, y: 140, w: 60, h: 20 }));
        assert_eq!(
            placed(logical(220, 140, 60, 20), logical(199, 80, 1002, 625), window, false),
            expected
        );
        assert_eq!(
            placed(logical(110, 70, 30, 10), logical(100, 40, 501, 312), window, false),
            expected
        );
        assert_eq!(
            placed(logical(10, 20, 30, 10), logical(0, 0, 500, 300), window, true),
            expected
        );
    }
}
