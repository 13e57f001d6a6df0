//! Switching on Fusion's MCP server, which only its Preferences dialog can do.

use std::time::Duration;

use adom_bridge_sdk::windows::{AppWindow, POLL_INTERVAL};
use adom_bridge_sdk::{Class, Code, Cx, Destination, Drive, Error, Fields, Result, Transfer, Verb};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Value, json};
use tokio::time::{sleep, timeout};

use super::spec;
use crate::addin::{Link, Operation};
use crate::dialogs;
use crate::mcp::Mcp;

const SWITCH: &str = "Fusion MCP Server";
const PATIENCE: Duration = Duration::from_secs(30);
/// Where General's arrow and then API are, as fractions of the dialog, since its tree hides them from Windows.
const WAY_TO_API: [[f64; 2]; 2] = [[0.029, 0.092], [0.071, 0.135]];

pub fn verb() -> Verb {
    let spec = spec("mcp_enable", "Switch on the MCP server inside Fusion, through its Preferences.")
        .notes("That server runs code for any program on the desktop, with no password, so this needs `execute`. It takes the foreground briefly.")
        .class(Class::Execute)
        .changes()
        .drive(Drive::Foreground)
        .transfer(Transfer::Optional);
    Verb::new(spec, run)
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Enabled {
    already_enabled: bool,
}

async fn is_listening(cx: &Cx) -> bool {
    let Ok(mcp) = Mcp::of(cx).await else { return false };
    cx.blocking(move |_| mcp.list("tools")).await.is_ok()
}

/// `None` if `look` finds nothing in time.
async fn until<T>(mut look: impl AsyncFnMut() -> Option<T>, patience: Duration) -> Option<T> {
    let looking = async {
        loop {
            match look().await {
                Some(found) => return found,
                None => sleep(2 * POLL_INTERVAL).await,
            }
        }
    };
    timeout(patience, looking).await.ok()
}

async fn tick(cx: &Cx, dialog: &AppWindow) -> Result<()> {
    let on = async |verb: &str, mut control: Value| {
        control["hwnd"] = dialog.hwnd.into();
        cx.call::<Fields>(verb, control).await.map(drop)
    };
    if on("desktop_ui_select", json!({ "name": "API" })).await.is_err() {
        for [x, y] in WAY_TO_API {
            super::windows::click_in(
                cx,
                dialog,
                [x * f64::from(dialog.rect.w), y * f64::from(dialog.rect.h)],
            )
            .await?;
            // The tree gives no sign of having unfolded.
            sleep(Duration::from_secs(1)).await;
        }
    }
    on("desktop_wait_for", json!({ "contains": SWITCH, "role": "checkbox", "timeoutSeconds": 5 }))
        .await?;
    on("desktop_ui_toggle", json!({ "contains": SWITCH, "role": "checkbox", "state": "on" }))
        .await?;
    // Without Apply, Fusion forgets it.
    on("desktop_ui_click", json!({ "name": "Apply", "role": "button" })).await?;
    on("desktop_ui_click", json!({ "name": "OK", "role": "button" })).await
}

async fn run(cx: Cx, _: Destination) -> Result<Enabled> {
    if is_listening(&cx).await {
        return Ok(Enabled { already_enabled: true });
    }
    let link = Link::require(&cx).await?;
    // The command may not return until the dialog is closed.
    tokio::spawn(async move {
        link.submit(
            &Operation::Text { command: "Commands.Start PreferencesCommand".into() },
            PATIENCE,
        )
        .await
        .map(drop)
    });
    let (looking, asking) = (cx.clone(), cx.clone());
    let dialog = until(
        async move || {
            dialogs::open(&looking)
                .await
                .ok()?
                .into_iter()
                .find(|window| window.title.contains("Preferences"))
        },
        PATIENCE,
    )
    .await;
    let why = match dialog {
        None => "Preferences did not open.".into(),
        Some(dialog) => match tick(&cx, &dialog).await {
            Ok(())
                if until(async move || is_listening(&asking).await.then_some(()), PATIENCE)
                    .await
                    .is_some() =>
            {
                return Ok(Enabled { already_enabled: false });
            }
            Ok(()) => "The switch is on, but nothing listens. It needs a subscription.".into(),
            Err(why) => why.message,
        },
    };
    Err(Error::new(Code::FUSION_MCP_NOT_ENABLED, why)
        .with_all(dialogs::survey_if_possible(&cx).await)
        .hint("In Preferences > General > API, tick Fusion MCP Server, then Apply and OK: by fusion_click_fusion, or by the owner."))
}
