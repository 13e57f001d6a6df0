//! The verbs that the relay answers itself.

use std::sync::Arc;

use adom_protocol::args::Nothing;
use adom_protocol::catalog::unknown_verb;
use adom_protocol::conversation::protocol_violation;
use adom_protocol::tunnel::TunnelViews;
use adom_protocol::{Call, Error, Fields, Reply, Result, VerbSpec};
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::admission::Admission;
use crate::codes::CodeKind;
use crate::desktops::{Desktop, Desktops};
use crate::loopback::{LeaseRequest, Leases};
use crate::routing;
use crate::store::Store;
use crate::tunnels::Tunnels;

/// The verb that lists the desktops. It gives [`Targets`].
pub const TARGETS: &str = "targets";
const KICK_ALL: &str = "kick_all";
const TARGET_REVOKE: &str = "target_revoke";

/// The unlisted verb that `setup_desktop` calls. It takes a [`JoinRequest`], and gives
/// [`JoinDetails`].
pub const JOIN_TOKEN: &str = "relay_join_token";
/// The unlisted verb that `tunnel` calls for the relay's half of a tunnel. The desktop keeps the
/// other half. It takes a [`crate::tunnels::TunnelRequest`].
pub const TUNNEL_HALF: &str = "relay_tunnel";
/// The unlisted verb that the CLI calls for a browser session. It takes a [`LeaseRequest`].
pub const LOOPBACK_LEASE: &str = "relay_loopback";

/// Says whether a caller's verb is for the relay, rather than for a desktop. The CLI sends
/// [`TUNNEL_HALF`] and [`LOOPBACK_LEASE`] straight to the relay, so they are not among these.
pub fn is_relay_verb(name: &str) -> bool {
    [TARGETS, KICK_ALL, TARGET_REVOKE, JOIN_TOKEN].contains(&name)
}

/// Returns the descriptions of the relay's listed verbs.
pub fn specs() -> Vec<VerbSpec> {
    vec![targets_spec(), kick_all_spec(), target_revoke_spec()]
}

fn targets_spec() -> VerbSpec {
    VerbSpec::new("connectivity", TARGETS, "List the desktops connected to the relay.")
        .typed::<Nothing, Targets>()
}

fn kick_all_spec() -> VerbSpec {
    VerbSpec::new("connectivity", KICK_ALL, "Drop every desktop's link; each reconnects by itself.")
        .typed::<Nothing, Kicked>()
        .changes()
}

fn target_revoke_spec() -> VerbSpec {
    VerbSpec::new("connectivity", TARGET_REVOKE, "Unpair a desktop and free its name.")
        .typed::<RevokeArgs, Revoked>()
        .notes("Every earlier pairing code stops working. Other paired desktops are unaffected.")
        .example(r#"{"name":"old-laptop"}"#)
        .changes()
}

fn join_token_spec() -> VerbSpec {
    // Help never lists this verb, so it needs no summary.
    VerbSpec::new("setup", JOIN_TOKEN, "").typed::<JoinRequest, JoinDetails>()
}

/// The result of `targets`.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Targets {
    /// How many desktops are connected.
    pub count: usize,
    /// The connected desktops, sorted by name.
    pub targets: Vec<Target>,
    /// The names of the desktops that are paired but not connected.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub offline: Vec<String>,
}

/// A connected desktop.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Target {
    /// The name to give to --target.
    pub name: String,
    /// The computer's host name, which --target also accepts.
    pub hostname: String,
    /// The version of its adom-bridge.
    pub version: String,
    /// Its operating system.
    pub os: String,
    /// When its link was made, in UTC.
    pub connected_at: String,
    /// When the relay last heard from it, in UTC.
    pub last_pong: String,
}

impl Target {
    fn describe(desktop: &Desktop) -> Self {
        let last_heard = jiff::Timestamp::try_from(desktop.link.last_heard()).unwrap_or_default();
        Self {
            name: desktop.hello.name.clone(),
            hostname: desktop.hello.hostname.clone(),
            version: desktop.hello.version.clone(),
            os: desktop.hello.os.clone(),
            // `.0` leaves out the fraction of a second.
            connected_at: format!("{:.0}", desktop.connected_at),
            last_pong: format!("{last_heard:.0}"),
        }
    }
}

#[derive(Serialize, JsonSchema)]
struct Kicked {
    /// How many links were dropped.
    kicked: usize,
}

#[derive(Deserialize, JsonSchema)]
struct RevokeArgs {
    /// The desktop's name, as `targets` lists it.
    #[schemars(extend("aliases" = ["target"]))]
    name: String,
}

#[derive(Serialize, JsonSchema)]
struct Revoked {
    /// The name of the desktop that was unpaired.
    revoked: String,
}

/// A request for a pairing code.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct JoinRequest {
    /// How many desktops the code admits, and for how long.
    pub kind: CodeKind,
}

/// What a new desktop needs in order to pair with this relay.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct JoinDetails {
    /// The join token, which is a secret.
    pub auth_token: String,
    /// The port that desktops connect to.
    pub link_port: u16,
}

/// The parts of the relay that its verbs act on.
pub(crate) struct Verbs {
    pub store: Store,
    pub admission: Arc<Admission>,
    pub desktops: Arc<Desktops>,
    pub tunnels: Arc<Tunnels>,
    pub leases: Arc<Leases>,
    pub link_port: u16,
}

impl Verbs {
    pub async fn answer(self: &Arc<Self>, call: Call) -> Reply {
        match call.verb.as_str() {
            TUNNEL_HALF => return self.tunnel_half(call.args).await.into(),
            LOOPBACK_LEASE => return self.loopback_lease(call.args).await.into(),
            _ => {}
        }

        // This wait matters to `targets`, whose list the CLI uses in order to call every desktop.
        // A list taken while desktops are reconnecting would leave some out.
        self.desktops.wait_for_reconnects().await;
        let verbs = self.clone();
        match tokio::task::spawn_blocking(move || verbs.answer_blocking(call)).await {
            Ok(reply) => reply,
            Err(error) => Error::internal(error).into(),
        }
    }

    /// Answers the verbs that may block on the disk.
    fn answer_blocking(&self, call: Call) -> Reply {
        match call.verb.as_str() {
            TARGETS => self.targets(call.args).into(),
            KICK_ALL => self.kick_all(call.args).into(),
            TARGET_REVOKE => self.target_revoke(call.args).into(),
            JOIN_TOKEN => self.join_token(call.args).into(),
            other => unknown_verb(other, &specs()).into(),
        }
    }

    fn targets(&self, args: Fields) -> Result<Targets> {
        let Nothing {} = targets_spec().parse(args)?;
        let connected = self.desktops.connected_by_name();
        Ok(Targets {
            count: connected.len(),
            targets: connected.iter().map(|desktop| Target::describe(desktop)).collect(),
            offline: self.desktops.offline_names(),
        })
    }

    fn kick_all(&self, args: Fields) -> Result<Kicked> {
        let Nothing {} = kick_all_spec().parse(args)?;
        let kicked = self.desktops.disconnect_all();
        Ok(Kicked { kicked })
    }

    fn target_revoke(&self, args: Fields) -> Result<Revoked> {
        let RevokeArgs { name } = target_revoke_spec().parse(args)?;
        let key = self.admission.revoke(&name)?;
        self.tunnels.close_all_of(key)?;
        Ok(Revoked { revoked: name })
    }

    fn join_token(&self, args: Fields) -> Result<JoinDetails> {
        let JoinRequest { kind } = join_token_spec().parse(args)?;
        let token = self.store.issue_token(kind)?;
        Ok(JoinDetails { auth_token: token.to_string(), link_port: self.link_port })
    }

    async fn tunnel_half(&self, args: Fields) -> Result<TunnelViews> {
        let request = decode_from_cli(args)?;
        self.tunnels.answer(request).await
    }

    async fn loopback_lease(&self, args: Fields) -> Result<()> {
        let request: LeaseRequest = decode_from_cli(args)?;
        let desktop = routing::find(&self.desktops, request.target.as_deref()).await?;
        self.leases.update(desktop.key, request)
    }
}

/// Decodes arguments that the CLI wrote, so a mistake in them is a protocol error.
fn decode_from_cli<T: DeserializeOwned>(args: Fields) -> Result<T> {
    serde_json::from_value(args.into()).map_err(protocol_violation)
}
