//! The verbs that make or drop the links to all relays, and the verb that ends the daemon.

use std::sync::Arc;

use adom_protocol::Result;
use adom_protocol::args::Nothing;
use schemars::JsonSchema;
use serde::Serialize;

use super::declare::{PartsHandle, disruptive_spec};
use crate::connections::{AutoConnect, Connections};
use crate::verb::{Cx, Verb};

/// Declares `desktop_connect_all`, `desktop_disconnect_all` and `desktop_shutdown`.
pub fn verbs(parts: &PartsHandle) -> Vec<Verb> {
    let connect_spec = disruptive_spec(
        "desktop_connect_all",
        "Dial every enabled relay, even one that does not connect by itself.",
    );
    let disconnect_spec = disruptive_spec(
        "desktop_disconnect_all",
        "Drop every link, yours too. The relays stay paired.",
    )
    .notes("They come back with desktop_connect_all on the desktop, its window, or a restart.");
    let shutdown_spec =
        disruptive_spec("desktop_shutdown", "End the daemon. Only the owner can start it again.");
    vec![
        parts.verb(connect_spec, connect_all),
        parts.verb(disconnect_spec, disconnect_all),
        Verb::new(shutdown_spec, shut_down),
    ]
}

#[derive(Serialize, JsonSchema)]
struct AffectedRelays {
    /// The names of the relays that it applies to.
    servers: Vec<String>,
}

async fn connect_all(_: Cx, connections: Arc<Connections>, _: Nothing) -> Result<AffectedRelays> {
    set_auto_connect(&connections, AutoConnect::All).await
}

async fn disconnect_all(
    _: Cx,
    connections: Arc<Connections>,
    _: Nothing,
) -> Result<AffectedRelays> {
    set_auto_connect(&connections, AutoConnect::Off).await
}

async fn set_auto_connect(
    connections: &Arc<Connections>,
    choice: AutoConnect,
) -> Result<AffectedRelays> {
    connections.set_auto_connect(choice).await?;
    let enabled = connections.views().into_iter().filter(|server| server.enabled);
    Ok(AffectedRelays { servers: enabled.map(|server| server.name).collect() })
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct ShuttingDown {
    /// Always true. The daemon ends after this reply.
    shutting_down: bool,
}

async fn shut_down(cx: Cx, _: Nothing) -> Result<ShuttingDown> {
    quit_after_reply(cx);
    Ok(ShuttingDown { shutting_down: true })
}

/// Asks the daemon to end once this call has its reply, so that the end does not cancel the call.
pub fn quit_after_reply(cx: Cx) {
    tokio::spawn(async move {
        cx.call().finished().await;
        cx.services().quit.request();
    });
}
