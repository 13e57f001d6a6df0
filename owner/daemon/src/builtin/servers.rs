//! The verbs that add, remove and list the relays which this desktop dials.
//!
//! The verbs and the config call a relay a *server*.

use std::sync::Arc;

use adom_owner_api::{Server, ServerView};
use adom_protocol::args::Nothing;
use adom_protocol::{Class, Error, Result, VerbSpec};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::declare::PartsHandle;
use crate::config::check_server;
use crate::connections::Connections;
use crate::verb::{Cx, Plan, Verb};

const ADD_EXAMPLE: &str = concat!(
    r#"{"name":"build-box","url":"ws://localhost:8765","#,
    r#""authToken":"<from setup_desktop>","reason":"Pair the build box."}"#,
);

/// Declares the verbs of the `server` topic.
pub fn verbs(parts: &PartsHandle) -> Vec<Verb> {
    let spec = |name, summary| VerbSpec::new("server", name, summary);
    let add_spec =
        spec("server_add", "Add a relay to the desktop, or update the one of that name.")
            .notes(
                "The new relay's agents start with no grants. Give the arguments as `-` or \
                 `@file`, to keep the token off the command line.",
            )
            .example(ADD_EXAMPLE)
            .class(Class::Execute)
            .changes();
    let remove_spec =
        spec("server_remove", "Disconnect a relay from the desktop, and forget it and its grants.")
            .example(r#"{"name":"build-box","reason":"The build box is retired."}"#)
            .class(Class::Execute)
            .changes();
    let list_spec = spec("server_list", "List the desktop's relays and the state of each link.");
    vec![
        parts.planned(add_spec, plan_add, server_add),
        parts
            .planned(remove_spec, plan_remove, server_remove)
            .plans_its_class(),
        parts.verb(list_spec, server_list).quiet(),
    ]
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct AddArgs {
    /// The desktop's name for the relay.
    name: String,
    /// The relay's ws:// or wss:// address.
    url: String,
    /// The token from setup_desktop. May be left out when updating.
    #[schemars(extend("secret" = "value"))]
    auth_token: Option<String>,
    /// Whether the desktop dials it unasked. Default true.
    auto_connect: Option<bool>,
}

#[derive(Serialize, JsonSchema)]
struct Added {
    /// The relay's name.
    name: String,
    /// The relay's address.
    url: String,
    /// The start of the relay's key.
    id: String,
    /// Whether the link came up.
    connected: bool,
    /// False when it updated a relay that the desktop had.
    created: bool,
    /// Why the link is not up.
    #[serde(rename = "_hint", skip_serializing_if = "Option::is_none")]
    hint: Option<String>,
}

fn plan_add(args: AddArgs, _: &Connections, plan: &mut Plan<'_>) -> Result<Server> {
    let old = plan.config()?.server(&args.name).cloned();
    let server = server_from(args, old.as_ref())?;
    check_server(&server)?;

    // The owner is shown this text in place of the arguments, which hold the secret token.
    let Server { name, url, .. } = &server;
    plan.show(&format!("let the relay {name} at {url} (key {}) use this computer", server.id()));
    if let Some(old) = old
        && old.id() != server.id()
    {
        let url = &old.url;
        let id = old.id();
        plan.show(&format!("in place of the one at {url} (key {id}), which loses its grants"));
    }
    Ok(server)
}

/// Makes the config's entry for a relay, taking what is not given from its `old` entry.
fn server_from(args: AddArgs, old: Option<&Server>) -> Result<Server> {
    let old_token = old.map(|old| old.auth_token.clone());
    let Some(auth_token) = args.auth_token.or(old_token) else {
        return Err(Error::invalid("A new relay needs its `authToken`.")
            .hint("`adom-desktop setup_desktop` on the relay's machine prints it."));
    };
    // `via` is a command that reaches the relay's machine. It is kept unless the address changes.
    let via = match old {
        Some(old) if old.url == args.url => old.via.clone(),
        _ => None,
    };
    let auto_connect = args.auto_connect.unwrap_or(true);
    Ok(Server { via, auto_connect, ..Server::new(args.name, args.url, auth_token) })
}

async fn server_add(_: Cx, connections: Arc<Connections>, server: Server) -> Result<Added> {
    let added = connections.add_server(server).await?;
    let ServerView { name, url, id, connected, last_error, .. } = added.view;
    let hint = last_error.map(|cause| format!("Saved, and still trying: {cause}."));
    Ok(Added { name, url, id, connected, created: added.is_new, hint })
}

#[derive(Deserialize, JsonSchema)]
struct RemoveArgs {
    /// The relay's name, from server_list.
    name: String,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Removed {
    /// False when the desktop had no relay of that name.
    removed: bool,
    /// Whether its link was up.
    was_connected: bool,
}

/// Returns the name of the relay to remove. If there is no such relay, nothing is asked.
fn plan_remove(args: RemoveArgs, _: &Connections, plan: &mut Plan<'_>) -> Result<Option<String>> {
    if plan.config()?.server(&args.name).is_none() {
        return Ok(None);
    }
    plan.need(Class::Execute)?;
    Ok(Some(args.name))
}

async fn server_remove(
    _: Cx,
    connections: Arc<Connections>,
    name: Option<String>,
) -> Result<Removed> {
    let server = match name {
        Some(name) => connections.remove_server(&name).await?,
        None => None,
    };
    Ok(Removed {
        removed: server.is_some(),
        was_connected: server.is_some_and(|server| server.connected),
    })
}

#[derive(Serialize, JsonSchema)]
struct Servers {
    /// The relays that the desktop is paired with.
    servers: Vec<ServerView>,
}

async fn server_list(_: Cx, connections: Arc<Connections>, _: Nothing) -> Result<Servers> {
    Ok(Servers { servers: connections.views() })
}
