//! sway's tree of outputs, workspaces and containers, read as a stack of windows.

use serde::Deserialize;

use crate::{Error, ErrorKind, Rect, Result, WindowId};

const SCRATCHPAD: &str = "__i3_scratch";

#[derive(Deserialize, Default, Clone, Copy)]
struct Area {
    x: i32,
    y: i32,
    width: i32,
    height: i32,
}

#[derive(Deserialize, Default)]
#[serde(default)]
struct X11Properties {
    class: Option<String>,
}

#[derive(Deserialize, Default)]
#[serde(default)]
pub struct Node {
    id: u64,
    #[serde(rename = "type")]
    kind: String,
    name: Option<String>,
    rect: Area,
    window_rect: Area,
    deco_rect: Area,
    focused: bool,
    /// Only a window has it.
    visible: Option<bool>,
    fullscreen_mode: Option<u8>,
    pid: Option<i32>,
    app_id: Option<String>,
    window_properties: X11Properties,
    nodes: Vec<Node>,
    floating_nodes: Vec<Node>,
}

/// A window, in logical coordinates.
pub struct View {
    pub id: WindowId,
    pub title: String,
    pub app: String,
    pub pid: Option<u32>,
    pub content: Rect,
    /// With the borders and the title bar.
    pub frame: Rect,
    pub is_focused: bool,
    pub is_visible: bool,
    pub is_fullscreen: bool,
    pub is_in_scratchpad: bool,
}

impl Node {
    /// Topmost first.
    pub fn views(&self) -> Vec<View> {
        let mut views = Vec::new();
        self.collect(false, &mut views);
        views.sort_by_key(|view| !view.is_visible);
        views
    }

    pub fn view(&self, id: WindowId) -> Result<View> {
        self.views().into_iter().find(|view| view.id == id).ok_or_else(|| {
            Error::new(ErrorKind::WindowGone, format!("there is no window {id}"))
                .with_remedy("List the windows again.")
        })
    }

    fn collect(&self, is_in_scratchpad: bool, views: &mut Vec<View>) {
        let is_in_scratchpad = is_in_scratchpad
            || (self.kind == "workspace" && self.name.as_deref() == Some(SCRATCHPAD));
        if let Some(is_visible) = self.visible {
            views.push(self.as_view(is_visible, is_in_scratchpad));
        }
        for child in self.floating_nodes.iter().rev().chain(&self.nodes) {
            child.collect(is_in_scratchpad, views);
        }
    }

    fn as_view(&self, is_visible: bool, is_in_scratchpad: bool) -> View {
        let (outer, inner, title_height) = (self.rect, self.window_rect, self.deco_rect.height);
        let rect = |x, y, w: i32, h: i32| Rect {
            x,
            y,
            w: w.try_into().unwrap_or(0),
            h: h.try_into().unwrap_or(0),
        };
        View {
            id: WindowId(self.id),
            title: self.name.clone().unwrap_or_default(),
            app: self
                .app_id
                .clone()
                .or_else(|| self.window_properties.class.clone())
                .unwrap_or_default(),
            pid: self.pid.and_then(|pid| pid.try_into().ok()),
            content: rect(
                outer.x.saturating_add(inner.x),
                outer.y.saturating_add(inner.y),
                inner.width,
                inner.height,
            ),
            frame: rect(
                outer.x,
                outer.y.saturating_sub(title_height),
                outer.width,
                outer.height.saturating_add(title_height),
            ),
            is_focused: self.focused,
            is_visible,
            is_fullscreen: self.fullscreen_mode.is_some_and(|mode| mode != 0),
            is_in_scratchpad,
        }
    }
}
