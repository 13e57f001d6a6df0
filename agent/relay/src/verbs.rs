//! The verbs that the relay answers itself.

use std::sync::Arc;

use adom_protocol::args::Nothing;
use adom_protocol::catalog::unknown_verb;
use adom_protocol::{Call, Error, Fields, Reply, Result, VerbSpec};
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::{Shared, tunnels};

/// Asked by `setup_desktop`, and listed nowhere.
pub const JOIN_TOKEN: &str = "relay_join_token";

/// Asked by `tunnel`, with a [`tunnels::Request`], and listed nowhere.
pub const TUNNEL_HALF: &str = "relay_tunnel";

/// Asked for a browser session, with a [`crate::loopback::Request`], and listed nowhere.
pub const LOOPBACK_LEASE: &str = "relay_loopback";

struct Verb {
    name: &'static str,
    spec: fn(&str) -> VerbSpec,
    run: fn(&Shared, &VerbSpec, Fields) -> Reply,
}

const VERBS: [Verb; 4] = [
    Verb {
        name: "targets",
        spec: |name| {
            VerbSpec::new("connectivity", name, "List the desktops connected to the relay.")
                .typed::<Nothing, Targets>()
        },
        run: |shared, spec, args| typed(shared, spec, args, targets),
    },
    Verb {
        name: "kick_all",
        spec: |name| {
            VerbSpec::new(
                "connectivity",
                name,
                "Drop every desktop's link; each reconnects by itself.",
            )
            .typed::<Nothing, Kicked>()
            .changes()
        },
        run: |shared, spec, args| typed(shared, spec, args, kick_all),
    },
    Verb {
        name: "target_revoke",
        spec: |name| {
            VerbSpec::new("connectivity", name, "Unpair a desktop and free its name.")
                .typed::<Revoke, Revoked>()
                .notes("Every earlier pairing code stops working. Other paired desktops are unaffected.")
                .example(r#"{"name":"old-laptop"}"#)
                .changes()
        },
        run: |shared, spec, args| typed(shared, spec, args, target_revoke),
    },
    Verb {
        name: JOIN_TOKEN,
        spec: |name| VerbSpec::new("setup", name, "").typed::<Nothing, Joining>(),
        run: |shared, spec, args| typed(shared, spec, args, join_token),
    },
];

pub fn is_ours(name: &str) -> bool {
    VERBS.iter().any(|verb| verb.name == name)
}

pub fn specs() -> Vec<VerbSpec> {
    VERBS
        .iter()
        .filter(|verb| verb.name != JOIN_TOKEN)
        .map(|verb| (verb.spec)(verb.name))
        .collect()
}

pub(crate) async fn answer(shared: &Arc<Shared>, call: Call) -> Reply {
    fn read<T: DeserializeOwned>(args: Fields) -> Result<T> {
        serde_json::from_value(args.into()).map_err(adom_protocol::conversation::broken)
    }
    if call.verb == TUNNEL_HALF {
        return async { tunnels::answer(shared, read(call.args)?).await }.await.into();
    } else if call.verb == LOOPBACK_LEASE {
        return async { crate::loopback::answer(shared, read(call.args)?).await }
            .await
            .into();
    }
    // A list taken while desktops are coming back would leave some out of a broadcast.
    shared.fleet.settled().await;
    let Some(verb) = VERBS.iter().find(|verb| verb.name == call.verb) else {
        return unknown_verb(&call.verb, &specs()).into();
    };
    let (shared, spec, run) = (shared.clone(), (verb.spec)(verb.name), verb.run);
    let ran = tokio::task::spawn_blocking(move || run(&shared, &spec, call.args)).await;
    ran.unwrap_or_else(|cause| Error::internal(cause).into())
}

fn typed<A: DeserializeOwned, O: Serialize>(
    shared: &Shared,
    spec: &VerbSpec,
    args: Fields,
    run: fn(&Shared, A) -> Result<O>,
) -> Reply {
    spec.parse(args).and_then(|args| run(shared, args)).into()
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Targets {
    pub count: usize,
    pub targets: Vec<Target>,
    /// Paired, and not connected now.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub offline: Vec<String>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Target {
    pub name: String,
    pub hostname: String,
    pub version: String,
    pub os: String,
    pub connected_at: String,
    pub last_pong: String,
}

fn targets(shared: &Shared, _: Nothing) -> Result<Targets> {
    let targets: Vec<_> = (shared.fleet.connected().iter())
        .map(|desktop| Target {
            name: desktop.hello.name.clone(),
            hostname: desktop.hello.hostname.clone(),
            version: desktop.hello.version.clone(),
            os: desktop.hello.os.clone(),
            connected_at: format!("{:.0}", desktop.connected_at),
            last_pong: format!(
                "{:.0}",
                jiff::Timestamp::try_from(desktop.link.last_heard()).unwrap_or_default()
            ),
        })
        .collect();
    Ok(Targets { count: targets.len(), targets, offline: shared.fleet.offline() })
}

#[derive(Serialize, JsonSchema)]
struct Kicked {
    kicked: usize,
}

fn kick_all(shared: &Shared, _: Nothing) -> Result<Kicked> {
    Ok(Kicked { kicked: shared.fleet.kick_all() })
}

#[derive(Deserialize, JsonSchema)]
struct Revoke {
    /// As `targets` lists it.
    #[schemars(extend("aliases" = ["target"]))]
    name: String,
}

#[derive(Serialize, JsonSchema)]
struct Revoked {
    revoked: String,
}

fn target_revoke(shared: &Shared, Revoke { name }: Revoke) -> Result<Revoked> {
    tunnels::forget_desktop(shared, shared.fleet.revoke(&name)?)?;
    Ok(Revoked { revoked: name })
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Joining {
    pub auth_token: String,
    pub link_port: u16,
}

fn join_token(shared: &Shared, _: Nothing) -> Result<Joining> {
    Ok(Joining {
        auth_token: shared.fleet.store.join_token()?.to_string(),
        link_port: shared.link.port(),
    })
}
