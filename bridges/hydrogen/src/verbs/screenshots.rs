//! `hd_screenshot` and `hd_shot` capture Hydrogen's window, or a named part of it.

use adom_bridge_sdk::desktop::ScreenshotWindow;
use adom_bridge_sdk::windows::{AppWindow, Area, Screenshot};
use adom_bridge_sdk::{Class, Code, Cx, Error, Nothing, Result, Transfer, Verb, VerbSpec};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::spec::spec;
use crate::control;
use crate::regions::Region;

const REGION_NOT_FOUND_HINT: &str =
    "That part is not showing, or `hd_regions` in the owner's config.json needs its selector.";

pub fn window_verb() -> Verb {
    let summary = "Capture Hydrogen's window, without raising it.";
    Verb::new(capture_spec("hd_screenshot", summary), capture_window)
}

async fn capture_window(cx: Cx, _: Nothing) -> Result<Screenshot> {
    let window = main_window(&cx).await?;
    cx.capture(window.hwnd).await
}

pub fn region_verb() -> Verb {
    let summary = "Capture a named part of Hydrogen's window, with the build that it shows.";
    let spec = capture_spec("hd_shot", summary).example(r#"{"region":"titlebar"}"#);
    Verb::new(spec, capture_region)
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct RegionArgs {
    /// The part to capture: full, titlebar, vscode, setup-panel, wiki or claude.
    region: String,
    /// The longest side of the reduced picture. Default 1400.
    resize_max: Option<u32>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct RegionShot {
    /// The part that was asked for.
    region: String,
    /// Whether that part was found. If not, the picture is of the whole window.
    region_found: bool,
    /// Whether Hydrogen has a window.
    hd_window_found: bool,
    #[serde(flatten)]
    screenshot: Screenshot,
    /// The reduced picture on the desktop, for pull_file.
    safe_path: String,
    /// The full-size picture on the desktop.
    full_path: String,
    /// The full-size picture's width and height.
    full_size: [u32; 2],
    /// The reduced picture's width and height.
    safe_size: [u32; 2],
    /// The part's x, y, width and height within the window.
    clip_rect: [i64; 4],
    /// The window's width and height.
    window_outer: [u32; 2],
    /// The same as windowOuter.
    captured_size: [u32; 2],
    /// The desktop's local time at the capture.
    captured_at_local: String,
    /// The commit that the running Hydrogen was built from.
    running_build_sha: Option<String>,
    /// The build_local field of Hydrogen's /buildinfo.
    running_build_local: Option<String>,
    /// Advice, when the part was not found.
    #[serde(rename = "_hint", skip_serializing_if = "Option::is_none")]
    hint: Option<&'static str>,
}

async fn capture_region(cx: Cx, args: RegionArgs) -> Result<RegionShot> {
    let region = Region::named(&cx, &args.region).await?;
    let AppWindow { hwnd, rect: window_area, .. } = main_window(&cx).await?;
    let region_area = region.locate(window_area).await;
    let region_found = region_area.is_some();
    let captured_area = region_area.unwrap_or(window_area);

    let request =
        ScreenshotWindow { hwnd, region: Some(captured_area), resize_max: args.resize_max };
    let screenshot = cx.capture_with(request).await?;
    let build = control::build_info().await.unwrap_or_default();
    Ok(RegionShot {
        region: args.region,
        region_found,
        hd_window_found: true,
        full_size: screenshot.full_size,
        safe_size: screenshot.safe_size,
        screenshot,
        // The daemon fills these two in.
        safe_path: String::new(),
        full_path: String::new(),
        clip_rect: relative_to(window_area, captured_area),
        window_outer: [window_area.w, window_area.h],
        captured_size: [window_area.w, window_area.h],
        captured_at_local: jiff::ZonedDateTime::now()
            .strftime("%Y-%m-%d %H:%M:%S %:z")
            .to_string(),
        running_build_sha: build.build_sha,
        running_build_local: build.build_local,
        hint: if region_found {
            None
        } else {
            Some(REGION_NOT_FOUND_HINT)
        },
    })
}

/// Returns the x, y, width and height of `area`, measured from the corner of `window`.
fn relative_to(window: Area, area: Area) -> [i64; 4] {
    let x = area.x - window.x;
    let y = area.y - window.y;
    [x.into(), y.into(), area.w.into(), area.h.into()]
}

/// Returns Hydrogen's largest window.
async fn main_window(cx: &Cx) -> Result<AppWindow> {
    let windows = cx.windows().await?.into_iter();
    let largest = windows.max_by_key(|window| u64::from(window.rect.w) * u64::from(window.rect.h));
    largest.ok_or_else(|| {
        Error::new(Code::WINDOW_NOT_FOUND, "Hydrogen has no window.")
            .with("hdWindowFound", false)
            .hint("Start it with hd_launch.")
    })
}

fn capture_spec(name: &str, summary: &str) -> VerbSpec {
    spec(name, summary).class(Class::Observe).transfer(Transfer::Optional)
}
