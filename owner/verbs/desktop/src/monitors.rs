//! Describes the monitors, in physical pixels of the whole desktop.
//!
//! A call may ask about one window, and is then also told which monitor shows it. A [`ReplyRect`]
//! is a rectangle in the form that replies have, and a [`ScreenRect`] is a rectangle in the
//! platform crate's form.

use adom_daemon::Cx;
use adom_platform::{Monitor, Rect as ScreenRect};
use adom_protocol::Result;
use schemars::JsonSchema;
use serde::Serialize;

use crate::errors::Explain;
use crate::geometry::{Rect as ReplyRect, Size, scaled};

/// The dots per inch that a scale of 1 stands for.
const BASE_DPI: u32 = 96;

/// The layout of the monitors.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Display {
    /// The rectangle that encloses all monitors.
    virtual_screen: ReplyRect,
    /// The primary monitor, or else the first.
    primary: Option<PrimaryMonitor>,
    /// Every monitor.
    monitors: Vec<MonitorInfo>,
    /// The index in `monitors` of the one that shows most of the window.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub monitor_of_window: Option<usize>,
}

#[derive(Serialize, JsonSchema)]
struct PrimaryMonitor {
    /// The width in pixels.
    w: u32,
    /// The height in pixels.
    h: u32,
    /// 96 times the scale.
    dpi: u32,
    /// Physical pixels per logical pixel.
    scale: f64,
}

#[derive(Serialize, JsonSchema)]
struct MonitorInfo {
    /// Its place on the desktop.
    bounds: ReplyRect,
    /// 96 times the scale.
    dpi: u32,
    /// Physical pixels per logical pixel.
    scale: f64,
    /// Whether it is the primary monitor.
    primary: bool,
}

impl Display {
    /// Reads the layout. Given a window's bounds, it also notes which monitor shows that window.
    pub fn read(cx: &Cx, window: Option<ScreenRect>) -> Result<Self> {
        let monitors = cx.desktop().monitors().explained()?;
        Ok(Self {
            virtual_screen: enclosing_rect(&monitors),
            primary: primary(&monitors).map(PrimaryMonitor::new),
            monitors: monitors.iter().map(MonitorInfo::new).collect(),
            monitor_of_window: window.and_then(|window| most_overlapped(&monitors, window)),
        })
    }

    /// Returns the scale of `monitor_of_window`, or else that of the primary monitor.
    pub fn scale(&self) -> f64 {
        if let Some(index) = self.monitor_of_window
            && let Some(monitor) = self.monitors.get(index)
        {
            return monitor.scale;
        }
        match &self.primary {
            Some(primary) => primary.scale,
            None => 1.0,
        }
    }
}

impl PrimaryMonitor {
    fn new(monitor: &Monitor) -> Self {
        Self {
            w: monitor.rect.w,
            h: monitor.rect.h,
            dpi: scaled(BASE_DPI, monitor.scale),
            scale: monitor.scale,
        }
    }
}

impl MonitorInfo {
    fn new(monitor: &Monitor) -> Self {
        Self {
            bounds: monitor.rect.into(),
            dpi: scaled(BASE_DPI, monitor.scale),
            scale: monitor.scale,
            primary: monitor.primary,
        }
    }
}

/// Returns the primary monitor, or the first if none is marked as primary.
pub fn primary(monitors: &[Monitor]) -> Option<&Monitor> {
    monitors.iter().find(|monitor| monitor.primary).or(monitors.first())
}

fn enclosing_rect(monitors: &[Monitor]) -> ReplyRect {
    let rects = || monitors.iter().map(|monitor| monitor.rect);
    let left = rects().map(|rect| rect.x).min().unwrap_or(0);
    let top = rects().map(|rect| rect.y).min().unwrap_or(0);
    let right = rects()
        .map(|rect| rect.x.saturating_add_unsigned(rect.w))
        .max()
        .unwrap_or(0);
    let bottom = rects()
        .map(|rect| rect.y.saturating_add_unsigned(rect.h))
        .max()
        .unwrap_or(0);
    ReplyRect { x: left, y: top, w: right.abs_diff(left), h: bottom.abs_diff(top) }
}

/// Returns the index of the monitor that shows the largest part of `window`.
fn most_overlapped(monitors: &[Monitor], window: ScreenRect) -> Option<usize> {
    let overlaps = monitors.iter().enumerate().filter_map(|(index, monitor)| {
        let overlap = window.intersect(monitor.rect)?;
        Some((index, Size::of(overlap).area()))
    });
    let (index, _area) = overlaps.max_by_key(|&(_index, area)| area)?;
    Some(index)
}
