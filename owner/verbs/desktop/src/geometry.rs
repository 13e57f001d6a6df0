//! Rectangles and monitors as replies give them, in physical pixels of the whole desktop.

use adom_platform::Monitor;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Rect {
    pub x: i32,
    pub y: i32,
    pub w: u32,
    pub h: u32,
}

impl From<Rect> for adom_platform::Rect {
    fn from(Rect { x, y, w, h }: Rect) -> Self {
        Self { x, y, w, h }
    }
}

impl From<adom_platform::Rect> for Rect {
    fn from(adom_platform::Rect { x, y, w, h }: adom_platform::Rect) -> Self {
        Self { x, y, w, h }
    }
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Display {
    virtual_screen: Rect,
    primary: Option<Primary>,
    monitors: Vec<Screen>,
    /// An index into `monitors`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub monitor_of_window: Option<usize>,
}

#[derive(Serialize, JsonSchema)]
struct Primary {
    w: u32,
    h: u32,
    dpi: u32,
    scale: f64,
}

#[derive(Serialize, JsonSchema)]
struct Screen {
    bounds: Rect,
    dpi: u32,
    scale: f64,
    primary: bool,
}

impl Display {
    /// Of the window's monitor, or else the primary one.
    pub fn scale(&self) -> f64 {
        let of_window = self
            .monitor_of_window
            .and_then(|index| self.monitors.get(index))
            .map(|screen| screen.scale);
        of_window
            .or(self.primary.as_ref().map(|primary| primary.scale))
            .unwrap_or(1.0)
    }

    pub fn new(monitors: &[Monitor], window: Option<adom_platform::Rect>) -> Self {
        let edges = |edge: fn(&Monitor) -> (i32, u32)| {
            let start = monitors
                .iter()
                .map(|monitor| edge(monitor).0)
                .min()
                .unwrap_or_default();
            let end = monitors
                .iter()
                .map(edge)
                .map(|(start, length)| start.saturating_add_unsigned(length))
                .max();
            (start, end.unwrap_or_default().abs_diff(start))
        };
        let ((x, w), (y, h)) = (
            edges(|monitor| (monitor.rect.x, monitor.rect.w)),
            edges(|monitor| (monitor.rect.y, monitor.rect.h)),
        );
        let overlap = |monitor: &Monitor| {
            window?
                .intersect(monitor.rect)
                .map(|shared| u64::from(shared.w) * u64::from(shared.h))
        };
        let most_overlapped = monitors
            .iter()
            .enumerate()
            .filter_map(|(index, monitor)| Some((overlap(monitor)?, index)))
            .max();
        let dpi = |monitor: &Monitor| (96.0 * monitor.scale).round() as u32;
        let primary = monitors.iter().find(|monitor| monitor.primary).or(monitors.first());
        let screen = |monitor: &Monitor| Screen {
            bounds: monitor.rect.into(),
            dpi: dpi(monitor),
            scale: monitor.scale,
            primary: monitor.primary,
        };
        Self {
            virtual_screen: Rect { x, y, w, h },
            monitor_of_window: most_overlapped.map(|(_, index)| index),
            primary: primary.map(|monitor| Primary {
                w: monitor.rect.w,
                h: monitor.rect.h,
                dpi: dpi(monitor),
                scale: monitor.scale,
            }),
            monitors: monitors.iter().map(screen).collect(),
        }
    }
}
