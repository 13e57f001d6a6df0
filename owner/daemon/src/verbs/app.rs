//! The daemon itself: its window, its links and its end.

use adom_protocol::args::Nothing;
use adom_protocol::text::{clipped, visible};
use adom_protocol::{Class, Code, Error, Result, VerbSpec};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::front::Window;
use crate::front::wire::{Panel, Role, ScrollState, ToWindow, Topics};
use crate::{Cx, Verb};

pub fn verbs() -> Vec<Verb> {
    let spec = |name, summary| VerbSpec::new("app", name, summary);
    let drastic = |name, summary| {
        spec(name, summary)
            .class(Class::Execute)
            .changes()
            .example(r#"{"reason":"You asked me to."}"#)
    };
    vec![
        Verb::new(spec("desktop_window_show", "Show the owner Adom Bridge's window."), show),
        Verb::new(
            spec("desktop_window_hide", "Close that window. The daemon, and any prompt, stay."),
            hide,
        ),
        Verb::new(
            spec(
                "desktop_activity_filter",
                "Narrow the activity that the open window shows the owner.",
            )
            .example(r#"{"bridge":"kicad"}"#),
            filter,
        ),
        Verb::new(
            spec("desktop_ad_scroll", "Turn the open window to a panel, and scroll it.")
                .example(r#"{"panel":"activity","to":"top"}"#),
            scroll,
        ),
        Verb::new(
            drastic(
                "desktop_connect_all",
                "Dial every enabled relay, even one that does not connect by itself.",
            ),
            |cx, _: Nothing| set_links(cx, true),
        ),
        Verb::new(
            drastic(
                "desktop_disconnect_all",
                "Drop every link, yours too. The relays stay paired.",
            )
            .notes(
                "They come back with desktop_connect_all on the desktop, its window, or a restart.",
            ),
            |cx, _: Nothing| set_links(cx, false),
        ),
        Verb::new(
            drastic("desktop_shutdown", "End the daemon. Only the owner can start it again."),
            shut_down,
        ),
    ]
}

#[derive(Serialize, JsonSchema)]
struct Visibility {
    visible: bool,
}

async fn show(cx: Cx, _: Nothing) -> Result<Visibility> {
    let was_open = cx.daemon().window(Role::Main).is_some();
    let window = cx.daemon().summon(Role::Main)?;
    window.shown().await?;
    if was_open && !window.raise().await {
        // Some desktops let no window bring itself back, but all show a new one.
        window.close();
        window.gone().await;
        cx.daemon().summon(Role::Main)?.shown().await?;
    }
    Ok(Visibility { visible: true })
}

async fn hide(cx: Cx, _: Nothing) -> Result<Visibility> {
    if let Some(window) = cx.daemon().window(Role::Main).inspect(Window::close) {
        window.gone().await;
    }
    Ok(Visibility { visible: false })
}

fn open_window(cx: &Cx) -> Result<Window> {
    cx.daemon().window(Role::Main).ok_or_else(|| {
        Error::new(Code::WINDOW_HIDDEN, "Adom Bridge's window is not open.")
            .hint("desktop_window_show opens it.")
    })
}

#[derive(Deserialize, JsonSchema)]
struct Filtering {
    /// A bridge or another topic of verbs; none, for all but bridges; or all.
    bridge: Option<String>,
    text: Option<String>,
    /// Show everything again.
    #[serde(default)]
    clear: bool,
}

#[derive(Serialize, JsonSchema)]
struct Filtered {
    bridge: String,
    text: String,
}

async fn filter(cx: Cx, Filtering { bridge, text, clear }: Filtering) -> Result<Filtered> {
    let [bridge, text] = [bridge, text].map(|given| {
        visible(&clipped(given.as_deref().filter(|_| !clear).unwrap_or_default(), 200))
    });
    let topics = match bridge.to_lowercase() {
        name if ["", "all"].contains(&name.as_str()) => None,
        name if name == "none" => {
            Some(Topics { label: "No bridges".into(), names: cx.daemon().registry.own_topics() })
        }
        name => Some(Topics { label: name.clone(), names: vec![name] }),
    };
    let bridge = if topics.is_some() { bridge } else { "all".into() };
    open_window(&cx)?.tell(ToWindow::Filter { topics, text: text.clone() });
    Ok(Filtered { bridge, text })
}

#[derive(Deserialize, JsonSchema)]
struct Scrolling {
    /// Default activity.
    panel: Option<Panel>,
    to: Option<End>,
    /// Pixels down. Default 400.
    dy: Option<i32>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum End {
    Top,
    Bottom,
}

#[derive(Serialize, JsonSchema)]
struct Scrolled {
    panel: Panel,
    scrolled: bool,
    state: ScrollState,
}

async fn scroll(cx: Cx, Scrolling { panel, to, dy }: Scrolling) -> Result<Scrolled> {
    let by = to
        .map_or(dy.unwrap_or(400), |end| if matches!(end, End::Top) { i32::MIN } else { i32::MAX })
        as f32;
    let panel = panel.unwrap_or(Panel::Activity);
    let state = open_window(&cx)?.scroll(ToWindow::Scroll { panel, by }).await?;
    Ok(Scrolled { panel, scrolled: !(state.at_top && state.at_bottom), state })
}

#[derive(Serialize, JsonSchema)]
struct Links {
    /// The relays that it applies to.
    servers: Vec<String>,
}

async fn set_links(cx: Cx, are_wanted: bool) -> Result<Links> {
    cx.daemon().set_links(are_wanted);
    Ok(Links {
        servers: cx
            .daemon()
            .server_views()
            .into_iter()
            .filter(|server| server.enabled)
            .map(|server| server.name)
            .collect(),
    })
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct ShuttingDown {
    shutting_down: bool,
}

pub fn quit_after_reply(cx: Cx) {
    tokio::spawn(async move {
        cx.live().reply().await;
        cx.daemon().quit();
    });
}

async fn shut_down(cx: Cx, _: Nothing) -> Result<ShuttingDown> {
    quit_after_reply(cx);
    Ok(ShuttingDown { shutting_down: true })
}
