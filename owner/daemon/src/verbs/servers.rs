//! The relays that this desktop dials.

use adom_protocol::args::Nothing;
use adom_protocol::{Class, Error, Result, VerbSpec};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::config::Server;
use crate::connections::ServerView;
use crate::{Cx, Plan, Verb};

pub fn verbs() -> Vec<Verb> {
    let spec = |name, summary| VerbSpec::new("server", name, summary);
    vec![
        Verb::planned(
            spec("server_add", "Add a relay to the desktop, or update the one of that name.")
                .notes("The new relay's agents start with no grants.")
                .example(r#"{"name":"build-box","url":"ws://localhost:8765","authToken":"<from setup_desktop>","reason":"Pair the build box."}"#)
                .class(Class::Execute)
                .changes(),
            plan_add,
            server_add,
        ),
        Verb::new(
            spec("server_remove", "Disconnect a relay from the desktop, and forget it and its grants.")
                .example(r#"{"name":"build-box","reason":"The build box is retired."}"#)
                .class(Class::Execute)
                .changes(),
            server_remove,
        ),
        Verb::new(spec("server_list", "List the desktop's relays and the state of each link."), server_list).quiet(),
    ]
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Add {
    name: String,
    /// The relay's ws:// or wss:// address.
    url: String,
    /// From setup_desktop. May be left out when updating.
    auth_token: Option<String>,
    /// Default true.
    auto_connect: Option<bool>,
}

#[derive(Serialize, JsonSchema)]
struct Added {
    name: String,
    url: String,
    id: String,
    connected: bool,
    created: bool,
    #[serde(rename = "_hint", skip_serializing_if = "Option::is_none")]
    hint: Option<String>,
}

fn plan_add(add: Add, plan: &mut Plan<'_>) -> Result<Server> {
    let config = plan.config()?;
    let old = config.server(&add.name).cloned();
    let token = add
        .auth_token
        .or_else(|| old.as_ref().map(|old| old.auth_token.clone()));
    let token = token.ok_or_else(|| {
        Error::invalid("A new relay needs its `authToken`.")
            .hint("`adom-desktop setup_desktop` on the relay's machine prints it.")
    })?;
    let via = old
        .as_ref()
        .filter(|old| old.url == add.url)
        .and_then(|old| old.via.clone());
    let server = Server {
        via,
        auto_connect: add.auto_connect.unwrap_or(true),
        ..Server::new(add.name, add.url, token)
    };
    server.check()?;
    // The token stays out of the prompt and the log.
    plan.show(&format!(
        "let the relay {} at {} (key {}) use this computer",
        server.name,
        server.url,
        server.id()
    ));
    if let Some(old) = old.filter(|old| old.id() != server.id()) {
        plan.show(&format!(
            "in place of the one at {} (key {}), which loses its grants",
            old.url,
            old.id()
        ));
    }
    Ok(server)
}

async fn server_add(cx: Cx, server: Server) -> Result<Added> {
    let (view, created) = cx.daemon().add_server(server).await?;
    let hint = view.last_error.map(|why| format!("Saved, and still trying: {why}."));
    Ok(Added {
        name: view.name,
        url: view.url,
        id: view.id,
        connected: view.connected,
        created,
        hint,
    })
}

#[derive(Deserialize, JsonSchema)]
struct Remove {
    name: String,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Removed {
    removed: bool,
    was_connected: bool,
}

async fn server_remove(cx: Cx, Remove { name }: Remove) -> Result<Removed> {
    let removed = cx.daemon().remove_server(name).await?;
    Ok(Removed {
        removed: removed.is_some(),
        was_connected: removed.is_some_and(|server| server.connected),
    })
}

#[derive(Serialize, JsonSchema)]
struct Servers {
    servers: Vec<ServerView>,
}

async fn server_list(cx: Cx, _: Nothing) -> Result<Servers> {
    Ok(Servers { servers: cx.daemon().server_views() })
}
