//! Pictures of Hydrogen's window, and of its named parts.

use std::collections::BTreeMap;

use adom_bridge_sdk::windows::{AppWindow, Area, Screenshot};
use adom_bridge_sdk::{Class, Code, Cx, Error, Nothing, Result, Transfer, Verb};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::spec;
use crate::Settings;
use crate::control::{self, Method};

const TITLEBAR_POINTS: f64 = 40.0;
const SELECTORS: [(&str, &str); 4] = [
    ("vscode", "iframe[src*='code' i], iframe[title*='code' i]"),
    ("setup-panel", ".setup-panel, .setup-panel-output"),
    ("wiki", "iframe[src*='wiki' i], [class*='wiki' i]"),
    ("claude", "[class*='claude' i], iframe[src*='claude' i]"),
];

pub fn verbs() -> Vec<Verb> {
    let spec =
        |name, summary| spec(name, summary).class(Class::Observe).transfer(Transfer::Optional);
    vec![
        Verb::new(
            spec("screenshot", "Capture Hydrogen's window, without raising it."),
            |cx, _: Nothing| async move { cx.capture(main_window(&cx).await?.hwnd).await },
        ),
        Verb::new(
            spec(
                "shot",
                "Capture a named part of Hydrogen's window, with the build that it shows.",
            )
            .example(r#"{"region":"titlebar"}"#),
            shot,
        ),
    ]
}

async fn main_window(cx: &Cx) -> Result<AppWindow> {
    let largest = cx
        .windows()
        .await?
        .into_iter()
        .max_by_key(|window| u64::from(window.rect.w) * u64::from(window.rect.h));
    largest.ok_or_else(|| {
        Error::new(Code::WINDOW_NOT_FOUND, "Hydrogen has no window.")
            .with("hdWindowFound", false)
            .hint("Start it with hd_launch.")
    })
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Args {
    /// full, titlebar, vscode, setup-panel, wiki or claude.
    region: String,
    /// The safe copy's longest side. Default 1400.
    resize_max: Option<u32>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct OfRegion {
    region: String,
    /// If not, the picture is of the whole window.
    region_found: bool,
    hd_window_found: bool,
    #[serde(flatten)]
    shot: Screenshot,
    /// The safe copy on the desktop, for pull_file.
    safe_path: String,
    /// The full-size picture on the desktop.
    full_path: String,
    full_size: [u32; 2],
    safe_size: [u32; 2],
    /// x, y, w and h within the window.
    clip_rect: [i64; 4],
    window_outer: [u32; 2],
    captured_size: [u32; 2],
    captured_at_local: String,
    running_build_sha: Option<String>,
    running_build_local: Option<String>,
    #[serde(rename = "_hint", skip_serializing_if = "Option::is_none")]
    hint: Option<&'static str>,
}

/// In the page's own pixels.
#[derive(Deserialize)]
struct Measured {
    /// Left, top, right and bottom.
    edges: [f64; 4],
    page: [f64; 2],
}

impl Measured {
    async fn of(selector: &str) -> Option<Self> {
        let js = format!(
            "(() => {{ const r = [...document.querySelectorAll({})].map(e => e.getBoundingClientRect()).find(r => r.width && r.height); \
             return JSON.stringify(r ? {{edges: [r.left, r.top, r.right, r.bottom], page: [innerWidth, innerHeight]}} : null); }})()",
            json!(selector)
        );
        let answer = control::ask(Method::Post, "/eval", Some(json!({ "js": js }))).await?;
        let value = answer.get("result").unwrap_or(&answer);
        serde_json::from_str(&value.as_str().map_or(value.to_string(), str::to_owned)).ok()
    }

    /// The page fills the window's width and reaches its bottom, under whatever title bar there is.
    fn within(&self, window: Area) -> Option<Area> {
        let ([left, top, right, bottom], [width, height]) = (self.edges, self.page);
        let scale = f64::from(window.w) / width;
        let above = f64::from(window.h) - height * scale;
        let [left, right] =
            [left, right].map(|x| (x * scale).clamp(0.0, window.w.into()).round() as i32);
        let [top, bottom] = [top, bottom]
            .map(|y| (y.max(0.0) * scale + above).clamp(0.0, window.h.into()).round() as i32);
        let area = Area {
            x: window.x + left,
            y: window.y + top,
            w: left.abs_diff(right),
            h: top.abs_diff(bottom),
        };
        (left < right && top < bottom).then_some(area)
    }
}

async fn shot(cx: Cx, Args { region, resize_max }: Args) -> Result<OfRegion> {
    let mut selectors =
        BTreeMap::from(SELECTORS.map(|(name, selector)| (name.to_owned(), selector.to_owned())));
    selectors.append(&mut cx.settings::<Settings>().await?.hd_regions);
    let known: Vec<_> = ["full", "titlebar"]
        .into_iter()
        .chain(selectors.keys().map(String::as_str))
        .collect();
    if !known.contains(&region.as_str()) {
        return Err(Error::invalid("Hydrogen has no such region.").with("knownRegions", known));
    }
    let AppWindow { hwnd, rect, .. } = main_window(&cx).await?;
    let area = match selectors.get(&region) {
        Some(selector) => Measured::of(selector)
            .await
            .and_then(|measured| measured.within(rect)),
        None if region == "titlebar" => {
            let scale = Measured::of("html")
                .await
                .map_or(1.0, |measured| f64::from(rect.w) / measured.page[0]);
            Some(Area { h: ((TITLEBAR_POINTS * scale) as u32).max(1).min(rect.h), ..rect })
        }
        None => Some(rect),
    };
    let clip = area.unwrap_or(rect);
    let shot = cx
        .capture_with(adom_bridge_sdk::desktop::ScreenshotWindow {
            hwnd,
            region: Some(clip),
            resize_max,
        })
        .await?;
    let build = control::build_info().await.unwrap_or_default();
    Ok(OfRegion {
        region,
        region_found: area.is_some(),
        hd_window_found: true,
        full_size: shot.full_size,
        safe_size: shot.safe_size,
        shot,
        // The daemon fills these in.
        safe_path: String::new(),
        full_path: String::new(),
        clip_rect: [(clip.x - rect.x).into(), (clip.y - rect.y).into(), clip.w.into(), clip.h.into()],
        window_outer: [rect.w, rect.h],
        captured_size: [rect.w, rect.h],
        captured_at_local: jiff::ZonedDateTime::now().strftime("%Y-%m-%d %H:%M:%S %:z").to_string(),
        running_build_sha: build.build_sha,
        running_build_local: build.build_local,
        hint: area.is_none().then_some(
            "That part is not showing, or `hd_regions` in the owner's config.json needs its selector.",
        ),
    })
}
