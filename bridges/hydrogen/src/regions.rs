//! The named parts of Hydrogen's window, and where each is on the screen.
//!
//! The window shows a web page, so a part is found by measuring an element of that page.

use std::collections::BTreeMap;

use adom_bridge_sdk::windows::Area;
use adom_bridge_sdk::{Cx, Error, Result};
use adom_log::LogError;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::control::Request;
use crate::settings::Settings;

/// The height of the title bar, in the page's CSS pixels.
const TITLE_BAR_HEIGHT: f64 = 40.0;

/// The CSS selector of each built-in region.
const SELECTORS: [(&str, &str); 4] = [
    ("vscode", "iframe[src*='code' i], iframe[title*='code' i]"),
    ("setup-panel", ".setup-panel, .setup-panel-output"),
    ("wiki", "iframe[src*='wiki' i], [class*='wiki' i]"),
    ("claude", "[class*='claude' i], iframe[src*='claude' i]"),
];

/// A part of Hydrogen's window.
pub enum Region {
    WholeWindow,
    TitleBar,
    /// The first visible element that this CSS selector matches.
    Element(String),
}

impl Region {
    /// Looks a region up by name. The owner's settings win over the built-in regions.
    pub async fn named(cx: &Cx, name: &str) -> Result<Self> {
        let settings: Settings = cx.settings().await?;
        let mut selectors = BTreeMap::new();
        for (region, selector) in SELECTORS {
            selectors.insert(region.to_owned(), selector.to_owned());
        }
        selectors.extend(settings.regions);

        if let Some(selector) = selectors.remove(name) {
            return Ok(Self::Element(selector));
        }
        match name {
            "full" => Ok(Self::WholeWindow),
            "titlebar" => Ok(Self::TitleBar),
            _ => {
                let mut known = vec!["full", "titlebar"];
                known.extend(selectors.keys().map(String::as_str));
                Err(Error::invalid("Hydrogen has no such region.").with("knownRegions", known))
            }
        }
    }

    /// Returns the region's area on the screen, given the window's, or `None` if it is not showing.
    pub async fn locate(&self, window: Area) -> Option<Area> {
        match self {
            Self::WholeWindow => Some(window),
            Self::TitleBar => {
                let page = Measurement::of("html").await;
                let scale = page.map(|page| page.scale_in(window)).unwrap_or(1.0);
                let height = (TITLE_BAR_HEIGHT * scale) as u32;
                Some(Area { h: height.max(1).min(window.h), ..window })
            }
            Self::Element(selector) => Measurement::of(selector).await?.area_in(window),
        }
    }
}

#[derive(Serialize)]
struct EvalRequest {
    js: String,
}

/// An element's place in the page, in CSS pixels.
#[derive(Deserialize)]
struct Measurement {
    /// The element's left, top, right and bottom.
    edges: [f64; 4],
    /// The page's width and height.
    page: [f64; 2],
}

impl Measurement {
    /// Has Hydrogen measure the first visible element that `selector` matches.
    async fn of(selector: &str) -> Option<Self> {
        let quoted_selector = Value::from(selector);
        let js = format!(
            "(() => {{ \
               const r = [...document.querySelectorAll({quoted_selector})]\
                 .map(e => e.getBoundingClientRect())\
                 .find(r => r.width && r.height); \
               return JSON.stringify(r \
                 ? {{edges: [r.left, r.top, r.right, r.bottom], page: [innerWidth, innerHeight]}} \
                 : null); \
             }})()"
        );
        let request = Request::post("/eval", EvalRequest { js });
        let answer = request.or_warn("cannot make a request to Hydrogen")?.probe().await?;

        // The script's value may be wrapped in an object, and may have been parsed already.
        let measurement = match answer.get("result").unwrap_or(&answer) {
            Value::String(json) => serde_json::from_str(json),
            parsed => Self::deserialize(parsed),
        };
        measurement.or_debug("Hydrogen did not measure the region")
    }

    /// Returns how many screen pixels make one CSS pixel. The page fills the window's width.
    fn scale_in(&self, window: Area) -> f64 {
        let [page_width, _] = self.page;
        f64::from(window.w) / page_width
    }

    /// Returns the element's area on the screen, or `None` if none of it is inside the window.
    fn area_in(&self, window: Area) -> Option<Area> {
        let scale = self.scale_in(window);
        let [_, page_height] = self.page;
        // The page reaches the window's bottom, under whatever title bar there is.
        let page_top = f64::from(window.h) - page_height * scale;
        let to_window_x = |x: f64| nearest_pixel(x * scale, window.w.into());
        let to_window_y = |y: f64| {
            // What has scrolled off the top of the page must not reach into the title bar.
            let visible_y = y.max(0.0);
            nearest_pixel(page_top + visible_y * scale, window.h.into())
        };

        let [left, top, right, bottom] = self.edges;
        let left = to_window_x(left);
        let right = to_window_x(right);
        let top = to_window_y(top);
        let bottom = to_window_y(bottom);
        if left >= right || top >= bottom {
            return None;
        }
        Some(Area {
            x: window.x + left,
            y: window.y + top,
            w: right.abs_diff(left),
            h: bottom.abs_diff(top),
        })
    }
}

/// Rounds a position to the nearest whole pixel between 0 and `max`.
fn nearest_pixel(position: f64, max: f64) -> i32 {
    position.clamp(0.0, max).round() as i32
}
