//! The verbs that show, hide and steer the daemon's main window.

use std::sync::Arc;

use adom_owner_api::window::{Panel, ScrollState, ToWindow, TopicFilter, WindowKind};
use adom_protocol::args::Nothing;
use adom_protocol::text::{clipped, visible};
use adom_protocol::{Code, Error, Result, VerbSpec};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::declare::PartsHandle;
use crate::catalog::VerbCatalog;
use crate::gui::Window;
use crate::verb::{Cx, Verb};

const MAX_FILTER_BYTES: usize = 200;
const DEFAULT_SCROLL_PIXELS: i32 = 400;

/// Declares the verbs about the main window.
pub fn verbs(parts: &PartsHandle) -> Vec<Verb> {
    let spec = |name, summary| VerbSpec::new("app", name, summary);
    let show_spec = spec("desktop_window_show", "Show the owner Adom Bridge's window.");
    let hide_spec =
        spec("desktop_window_hide", "Close that window. The daemon, and any prompt, stay.");
    let filter_spec = spec(
        "desktop_activity_filter",
        "Narrow the activity that the open window shows the owner.",
    )
    .example(r#"{"bridge":"kicad"}"#);
    let scroll_spec = spec("desktop_ad_scroll", "Turn the open window to a panel, and scroll it.")
        .example(r#"{"panel":"activity","to":"top"}"#);
    vec![
        Verb::new(show_spec, show),
        Verb::new(hide_spec, hide),
        parts.verb(filter_spec, filter_activity),
        Verb::new(scroll_spec, scroll),
    ]
}

#[derive(Serialize, JsonSchema)]
struct Visibility {
    /// Whether the window is open now.
    visible: bool,
}

async fn show(cx: Cx, _: Nothing) -> Result<Visibility> {
    let windows = &cx.services().gui.windows;
    let was_open = windows.get(WindowKind::Main).is_some();
    let window = windows.show(WindowKind::Main)?;
    window.shown().await?;

    // A window that has just opened is in view already.
    let is_in_view = if was_open { window.raise().await } else { true };
    if !is_in_view {
        // Some desktops do not let a window bring itself to the front. All of them show a new
        // window, so the window is closed and opened again.
        window.close();
        window.gone().await;
        windows.show(WindowKind::Main)?.shown().await?;
    }
    Ok(Visibility { visible: true })
}

async fn hide(cx: Cx, _: Nothing) -> Result<Visibility> {
    if let Some(window) = cx.services().window(WindowKind::Main) {
        window.close();
        window.gone().await;
    }
    Ok(Visibility { visible: false })
}

fn require_main_window(cx: &Cx) -> Result<Window> {
    cx.services().window(WindowKind::Main).ok_or_else(|| {
        Error::new(Code::WINDOW_HIDDEN, "Adom Bridge's window is not open.")
            .hint("desktop_window_show opens it.")
    })
}

#[derive(Default, Deserialize, JsonSchema)]
struct FilterArgs {
    /// A bridge or another topic of verbs; none, for all but bridges; or all.
    bridge: Option<String>,
    /// Show only the calls that mention this.
    text: Option<String>,
    /// Show everything again.
    #[serde(default)]
    clear: bool,
}

#[derive(Serialize, JsonSchema)]
struct AppliedFilter {
    /// The bridge or topic that is shown now.
    bridge: String,
    /// The text that the shown calls mention.
    text: String,
}

async fn filter_activity(
    cx: Cx,
    catalog: Arc<VerbCatalog>,
    args: FilterArgs,
) -> Result<AppliedFilter> {
    let args = if args.clear { FilterArgs::default() } else { args };
    let bridge = printable_or_empty(args.bridge);
    let text = printable_or_empty(args.text);

    let topics = match bridge.to_lowercase().as_str() {
        "" | "all" => None,
        // A bridge's name is the topic of its verbs, and the registry has all the other topics.
        "none" => {
            Some(TopicFilter { label: "No bridges".into(), names: catalog.registry.topics() })
        }
        topic => Some(TopicFilter { label: topic.into(), names: vec![topic.into()] }),
    };
    let shown_bridge = if topics.is_some() { bridge } else { "all".into() };
    require_main_window(&cx)?.send(ToWindow::Filter { topics, text: text.clone() });
    Ok(AppliedFilter { bridge: shown_bridge, text })
}

fn printable_or_empty(text: Option<String>) -> String {
    visible(&clipped(&text.unwrap_or_default(), MAX_FILTER_BYTES))
}

#[derive(Deserialize, JsonSchema)]
struct ScrollArgs {
    /// The panel to show. Default activity.
    panel: Option<Panel>,
    /// The end to scroll to, in place of dy.
    to: Option<PanelEnd>,
    /// How many pixels to scroll down. Default 400.
    dy: Option<i32>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum PanelEnd {
    Top,
    Bottom,
}

#[derive(Serialize, JsonSchema)]
struct Scrolled {
    /// The panel that is shown.
    panel: Panel,
    /// False when the whole panel fits in the window.
    scrolled: bool,
    /// Where the panel is scrolled to now.
    state: ScrollState,
}

async fn scroll(cx: Cx, args: ScrollArgs) -> Result<Scrolled> {
    let panel = args.panel.unwrap_or(Panel::Activity);
    let pixels = match args.to {
        Some(PanelEnd::Top) => i32::MIN,
        Some(PanelEnd::Bottom) => i32::MAX,
        None => args.dy.unwrap_or(DEFAULT_SCROLL_PIXELS),
    };
    let state = require_main_window(&cx)?.scroll(panel, pixels as f32).await?;
    let fits_in_window = state.at_top && state.at_bottom;
    Ok(Scrolled { panel, scrolled: !fits_in_window, state })
}
