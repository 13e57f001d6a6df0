//! The verbs for a parent application, Adom Hydrogen, that manages the daemon.
//!
//! While the daemon is *embedded* in this way, the parent stands in for its tray item and sees to
//! its updates.

use std::path::PathBuf;
use std::sync::Arc;

use adom_os::store;
use adom_protocol::args::Nothing;
use adom_protocol::{Code, Error, Result, VerbSpec};
use schemars::JsonSchema;
use serde::Serialize;

use super::declare::{PartsHandle, disruptive_spec};
use crate::embedding::{EmbedSignal, Embedding, EnteredVia};
use crate::principal::Principal;
use crate::verb::{Cx, Verb};

/// The parent application's id, which a status gives in its `owner` field.
const PARENT_ID: &str = "adom-hydrogen";

/// Declares the `desktop_embedded_*` verbs and `desktop_logout`.
pub fn verbs(parts: &PartsHandle) -> Vec<Verb> {
    let spec = |name, summary| VerbSpec::new("app", name, summary);
    let status_spec =
        spec("desktop_embedded_status", "Say whether Adom Hydrogen manages the daemon.");
    let enter_spec = spec(
        "desktop_embedded_enter",
        "Hand the daemon to Adom Hydrogen. It takes the owner's token.",
    )
    .changes();
    let release_spec =
        disruptive_spec("desktop_embedded_release", "Make the daemon stand alone again.");
    let logout_spec =
        disruptive_spec("desktop_logout", "Delete the session that Adom Hydrogen handed over.");
    vec![
        parts.verb(status_spec, status).quiet(),
        parts.verb(enter_spec, enter).works_paused(),
        parts.verb(release_spec, release),
        Verb::new(logout_spec, log_out),
    ]
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct EmbeddedStatus {
    /// Whether a parent application manages the daemon.
    embedded: bool,
    /// The parent's id, or null.
    owner: Option<&'static str>,
    /// What told this run that it is embedded.
    source: Option<EmbedSignal>,
    /// How the daemon first came to be embedded.
    entered_via: Option<EnteredVia>,
    /// Whether the parent's control port answered at the last look.
    parent_alive: bool,
    /// The address of a relay given at launch with no join token. server_add completes it.
    pending_relay_url: Option<String>,
    /// The name of that relay.
    pending_relay_name: Option<String>,
    /// Whether the daemon was told to open no window at launch.
    start_hidden: bool,
    /// The file that tells the next run that the daemon was embedded.
    marker_path: PathBuf,
    /// Whether that file exists.
    marker_exists: bool,
}

impl EmbeddedStatus {
    fn of(cx: &Cx, embedding: &Embedding) -> Self {
        let state = embedding.state();
        let config = cx.services().config.last_good();
        let launch = &embedding.launch;
        // A relay that was named at launch is pending only until it is in the config.
        let pending_relay = launch
            .pending_relay
            .as_ref()
            .filter(|relay| config.server(&relay.name).is_none());
        Self {
            embedded: state.is_some(),
            owner: if state.is_some() { Some(PARENT_ID) } else { None },
            source: state.map(|state| state.signal),
            entered_via: state.map(|state| state.entered_via),
            parent_alive: state.is_some_and(|state| state.is_parent_alive),
            pending_relay_url: pending_relay.map(|relay| relay.url.clone()),
            pending_relay_name: pending_relay.map(|relay| relay.name.clone()),
            start_hidden: launch.start_hidden,
            marker_path: embedding.marker_file.clone(),
            marker_exists: embedding.marker_file.exists(),
        }
    }
}

async fn status(cx: Cx, embedding: Arc<Embedding>, _: Nothing) -> Result<EmbeddedStatus> {
    Ok(EmbeddedStatus::of(&cx, &embedding))
}

async fn enter(cx: Cx, embedding: Arc<Embedding>, _: Nothing) -> Result<EmbeddedStatus> {
    // Only the owner may do this, because embedding removes the tray item, which shows the owner
    // when agents are at work.
    if cx.principal() != Principal::Owner {
        let message = "Only a holder of the owner's token can adopt the daemon.";
        return Err(Error::new(Code::HUMAN_ONLY, message));
    }
    cx.blocking(move |cx| {
        embedding.enter(EmbedSignal::Verb, EnteredVia::RuntimeAdopt);
        Ok(EmbeddedStatus::of(cx, &embedding))
    })
    .await
}

async fn release(cx: Cx, embedding: Arc<Embedding>, _: Nothing) -> Result<EmbeddedStatus> {
    cx.blocking(move |cx| {
        embedding.release()?;
        Ok(EmbeddedStatus::of(cx, &embedding))
    })
    .await
}

#[derive(Serialize, JsonSchema)]
struct LoggedOut {
    /// Whether there was a session to delete.
    cleared: bool,
}

async fn log_out(cx: Cx, _: Nothing) -> Result<LoggedOut> {
    let cleared = store::remove(&cx.services().home.session_file())?;
    Ok(LoggedOut { cleared })
}
