//! `fusion_mcp_enable` switches the MCP server on, which only Fusion's Preferences dialog can do.

use std::time::Duration;

use adom_bridge_sdk::controls::{
    ClickControl, ControlSelector, Role, SelectControl, ToggleControl, ToggleState, WaitForControl,
};
use adom_bridge_sdk::windows::{AppWindow, POLL_INTERVAL};
use adom_bridge_sdk::{Class, Code, Cx, Destination, Drive, Error, Result, Transfer, Verb};
use adom_log::LogError;
use schemars::JsonSchema;
use serde::Serialize;
use tokio::time::{sleep, timeout};

use crate::addin::Connection;
use crate::addin::operations::RunTextCommand;
use crate::application::{screenshots, windows};
use crate::mcp::McpClient;
use crate::verbs::spec::spec;

const CHECKBOX_LABEL: &str = "Fusion MCP Server";
const CHECKBOX_TIMEOUT_SECONDS: u64 = 5;
/// How long the dialog may take to open, and the server to start.
const STEP_TIMEOUT: Duration = Duration::from_secs(30);
/// The two clicks that open the API page. The first unfolds General in the dialog's tree of pages,
/// and the second selects API. Each is `[x, y]`, in fractions of the dialog's width and height.
const API_PAGE_CLICKS: [[f64; 2]; 2] = [[0.029, 0.092], [0.071, 0.135]];
/// The pause after each of those clicks, because the tree gives no sign of having unfolded.
const UNFOLD_TIME: Duration = Duration::from_secs(1);

pub fn verb() -> Verb {
    let summary = "Switch on the MCP server inside Fusion, through its Preferences.";
    let spec = spec("fusion_mcp_enable", summary)
        .notes(
            "That server runs code for any program on the desktop, with no password, so this \
             needs `execute`. It takes the foreground briefly.",
        )
        .class(Class::Execute)
        .changes()
        .drive(Drive::Foreground)
        .transfer(Transfer::Optional);
    Verb::new(spec, run)
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Enabled {
    /// Whether the server was on before the call.
    already_enabled: bool,
}

async fn run(cx: Cx, _: Destination) -> Result<Enabled> {
    if is_listening(&cx).await {
        return Ok(Enabled { already_enabled: true });
    }
    let connection = Connection::require(&cx).await?;
    let cause = match enable(&cx, connection).await {
        Ok(()) => return Ok(Enabled { already_enabled: false }),
        Err(cause) => cause,
    };

    let pictures = screenshots::capture_if_possible(&cx).await;
    Err(Error::new(Code::FUSION_MCP_NOT_ENABLED, cause.message)
        .with_all(pictures)
        .hint(
            "In Preferences > General > API, tick Fusion MCP Server, then Apply and OK: by \
         fusion_click_fusion, or by the owner.",
        ))
}

async fn enable(cx: &Cx, connection: Connection) -> Result<()> {
    let not_enabled = |message| Error::new(Code::FUSION_MCP_NOT_ENABLED, message);

    // The command may not return until the dialog is closed, so nothing waits for it.
    tokio::spawn(async move {
        let open = RunTextCommand { command: "Commands.Start PreferencesCommand".into() };
        connection
            .submit(&open, STEP_TIMEOUT)
            .await
            .or_warn("cannot open Fusion's Preferences");
    });
    let dialog = timeout(STEP_TIMEOUT, wait_for_preferences(cx))
        .await
        .map_err(|_| not_enabled("Preferences did not open."))?;

    open_api_page(cx, &dialog).await?;
    tick_checkbox(cx, dialog.hwnd).await?;
    timeout(STEP_TIMEOUT, wait_until_listening(cx))
        .await
        .map_err(|_| not_enabled("The switch is on, but nothing listens. It needs a subscription."))
}

async fn wait_for_preferences(cx: &Cx) -> AppWindow {
    loop {
        let mut dialogs = windows::dialogs_or_none(cx).await.into_iter();
        if let Some(dialog) = dialogs.find(|dialog| dialog.title.contains("Preferences")) {
            return dialog;
        }
        sleep(2 * POLL_INTERVAL).await;
    }
}

async fn open_api_page(cx: &Cx, dialog: &AppWindow) -> Result<()> {
    let page = ControlSelector { hwnd: dialog.hwnd, name: Some("API"), ..Default::default() };
    let selected = cx
        .send(SelectControl(page))
        .await
        .or_debug("cannot select the API page");
    if selected.is_some() {
        return Ok(());
    }

    // On Windows the dialog's tree hides its items from accessibility.
    for [x, y] in API_PAGE_CLICKS {
        windows::click_at_fraction(cx, dialog, x, y).await?;
        sleep(UNFOLD_TIME).await;
    }
    Ok(())
}

async fn tick_checkbox(cx: &Cx, hwnd: u64) -> Result<()> {
    let checkbox = ControlSelector {
        hwnd,
        role: Some(Role::CheckBox),
        contains: Some(CHECKBOX_LABEL),
        ..Default::default()
    };
    cx.send(WaitForControl { control: checkbox, timeout_seconds: CHECKBOX_TIMEOUT_SECONDS })
        .await?;
    cx.send(ToggleControl { control: checkbox, state: ToggleState::On })
        .await?;

    // Without Apply, Fusion forgets the change.
    cx.send(ClickControl(ControlSelector::button(hwnd, "Apply"))).await?;
    cx.send(ClickControl(ControlSelector::button(hwnd, "OK"))).await?;
    Ok(())
}

async fn wait_until_listening(cx: &Cx) {
    while !is_listening(cx).await {
        sleep(2 * POLL_INTERVAL).await;
    }
}

async fn is_listening(cx: &Cx) -> bool {
    let Some(client) = McpClient::new(cx).await.or_warn("cannot read the MCP server's port") else {
        return false;
    };
    client.list_tools().await.is_ok()
}
