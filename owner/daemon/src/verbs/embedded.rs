//! What an application that embeds the daemon calls.

use std::path::PathBuf;

use adom_protocol::args::Nothing;
use adom_protocol::{Class, Code, Error, Result, VerbSpec};
use schemars::JsonSchema;
use serde::Serialize;

use crate::embedded::{Entry, Signal};
use crate::{Cx, Principal, Verb};

pub fn verbs() -> Vec<Verb> {
    let spec = |name, summary| VerbSpec::new("app", name, summary);
    let drastic = |name, summary| {
        spec(name, summary)
            .class(Class::Execute)
            .changes()
            .example(r#"{"reason":"You asked me to."}"#)
    };
    vec![
        Verb::new(
            spec("desktop_embedded_status", "Say whether Adom Hydrogen manages the daemon."),
            status,
        )
        .quiet(),
        Verb::new(
            spec(
                "desktop_embedded_enter",
                "Hand the daemon to Adom Hydrogen. It takes the owner's token.",
            )
            .changes(),
            enter,
        )
        .works_paused(),
        Verb::new(
            drastic("desktop_embedded_release", "Make the daemon stand alone again."),
            release,
        ),
        Verb::new(
            drastic("desktop_logout", "Delete the session that Adom Hydrogen handed over."),
            log_out,
        ),
    ]
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Status {
    embedded: bool,
    owner: Option<&'static str>,
    source: Option<Signal>,
    entered_via: Option<Entry>,
    /// Whether its control port answered at the last look.
    parent_alive: bool,
    /// Given at launch with no join token. server_add completes it.
    pending_relay_url: Option<String>,
    pending_relay_name: Option<String>,
    start_hidden: bool,
    marker_path: PathBuf,
    marker_exists: bool,
}

async fn status(cx: Cx, _: Nothing) -> Result<Status> {
    let daemon = cx.daemon();
    let (embedding, launch, config) =
        (daemon.embedding(), &daemon.settings.launch, daemon.config.last_good());
    let (pending_relay_name, pending_relay_url) = launch
        .pending_relay
        .clone()
        .filter(|(name, _)| config.server(name).is_none())
        .unzip();
    Ok(Status {
        embedded: embedding.is_some(),
        owner: embedding.map(|_| "adom-hydrogen"),
        source: embedding.map(|embedding| embedding.signal),
        entered_via: embedding.map(|embedding| embedding.entry),
        parent_alive: embedding.is_some_and(|embedding| embedding.parent_answers),
        pending_relay_url,
        pending_relay_name,
        start_hidden: launch.start_hidden,
        marker_exists: daemon.marker_file().exists(),
        marker_path: daemon.marker_file(),
    })
}

async fn enter(cx: Cx, _: Nothing) -> Result<Status> {
    // It takes the tray item away, and with it the owner's sight of agents at work.
    if cx.principal() != Principal::Owner {
        return Err(Error::new(
            Code::HUMAN_ONLY,
            "Only a holder of the owner's token can adopt the daemon.",
        ));
    }
    cx.blocking(|cx| cx.daemon().embed(Signal::Verb, Entry::RuntimeAdopt))
        .await?;
    status(cx, Nothing {}).await
}

async fn release(cx: Cx, _: Nothing) -> Result<Status> {
    cx.blocking(|cx| cx.daemon().release()).await?;
    status(cx, Nothing {}).await
}

#[derive(Serialize, JsonSchema)]
struct LoggedOut {
    /// Whether there was one.
    cleared: bool,
}

async fn log_out(cx: Cx, _: Nothing) -> Result<LoggedOut> {
    Ok(LoggedOut { cleared: adom_os::store::remove(&cx.daemon().home.session_file())? })
}
