//! Subscribes to applications' signals, and delivers them as events from a thread of its own.
//!
//! The registry is the service on the accessibility bus that lists the applications, and tells them
//! which events somebody wants.

use std::collections::HashSet;
use std::fmt::Display;
use std::sync::Arc;

use adom_log::LogError;
use futures_util::StreamExt;
use futures_util::future::join_all;
use futures_util::stream::{AbortHandle, Abortable, abortable};
use zbus::connection::Builder;
use zbus::{Connection, MessageStream};

use super::bus::Bus;
use super::protocol::{DBUS, DBUS_PATH, REGISTRY};
use super::signals::{OBJECT_SIGNALS, Translator, WINDOW_SIGNALS};
use super::timeout::{REPLY_TIMEOUT, SHORT_REPLY_TIMEOUT, within};
use super::top_levels;
use crate::{Error, ErrorKind, Listener, NodeId, Result};

const REGISTRY_PATH: &str = "/org/a11y/atspi/registry";
/// The events to register for. Applications send only those that somebody has registered for.
const WANTED_EVENTS: [&str; 7] = [
    "window:",
    "object:state-changed",
    "object:children-changed",
    "object:property-change",
    "object:text-changed",
    "object:selection-changed",
    "object:value-changed",
];
const MAX_QUEUED_SIGNALS: usize = 4096;

/// A running subscription.
///
/// Dropping it ends its thread and its connection, and the registry then forgets its registrations.
pub struct Watch(AbortHandle);

impl Drop for Watch {
    fn drop(&mut self) {
        self.0.abort();
    }
}

/// Starts reporting the changes in the process `pid`, or in every application, to `listener`.
pub async fn watch(bus: Arc<Bus>, pid: Option<u32>, listener: Listener) -> Result<Watch> {
    let Some(subscribed) = within(REPLY_TIMEOUT, subscribe(&bus.address)).await else {
        return Err(cannot_listen("the registry does not answer"));
    };
    let signals = subscribed.map_err(cannot_listen)?;

    // Listing the windows also waits for the registrations to take effect: they were sent first, so
    // any application that answers the listing has already seen them.
    let open_windows = list_open_windows(&bus, pid).await?;
    let translator = Translator::new(bus, pid, open_windows);

    let (signals, abort_handle) = abortable(signals);
    std::thread::Builder::new()
        .name("accessibility events".into())
        .spawn(move || async_io::block_on(deliver(signals, translator, listener)))
        .map_err(cannot_listen)?;
    Ok(Watch(abort_handle))
}

fn cannot_listen(reason: impl Display) -> Error {
    Error::new(ErrorKind::Failed, format!("cannot listen for changes: {reason}"))
}

/// Opens a connection for the signals alone, so that a flood or a slow listener delays no call.
async fn subscribe(address: &str) -> zbus::Result<MessageStream> {
    let connection = Builder::address(address)?
        .max_queued(MAX_QUEUED_SIGNALS)
        .build()
        .await?;
    for event in WANTED_EVENTS {
        register(&connection, event).await?;
    }

    let signals = MessageStream::from(&connection);
    for interface in [OBJECT_SIGNALS, WINDOW_SIGNALS] {
        let rule = format!("type='signal',interface='{interface}'");
        connection
            .call_method(Some(DBUS), DBUS_PATH, Some(DBUS), "AddMatch", &rule)
            .await?;
    }
    Ok(signals)
}

async fn register(connection: &Connection, event: &str) -> zbus::Result<()> {
    let registry = Some(REGISTRY);
    let no_properties: Vec<&str> = Vec::new();
    let any_application = "";
    let arguments = (event, no_properties, any_application);
    let reply = connection
        .call_method(registry, REGISTRY_PATH, registry, "RegisterEvent", &arguments)
        .await;
    if reply.is_err() {
        // Older registries take the event's name alone.
        connection
            .call_method(registry, REGISTRY_PATH, registry, "RegisterEvent", &event)
            .await?;
    }
    Ok(())
}

async fn list_open_windows(bus: &Bus, pid: Option<u32>) -> Result<HashSet<NodeId>> {
    let apps = top_levels::applications(bus, pid).await?;
    let requests = apps
        .iter()
        .map(|app| top_levels::windows_of(bus, app, SHORT_REPLY_TIMEOUT));

    let mut ids = HashSet::new();
    for outcome in join_all(requests).await {
        if let Some(windows) = outcome.or_debug("cannot list a watched application's windows") {
            ids.extend(windows.into_iter().map(|window| window.id));
        }
    }
    Ok(ids)
}

/// Passes events to `listener`, until the watch is dropped or the connection is lost.
async fn deliver(
    mut signals: Abortable<MessageStream>,
    mut translator: Translator,
    listener: Listener,
) {
    while let Some(received) = signals.next().await {
        let Some(signal) = received.or_warn("lost the connection for accessibility events") else {
            return;
        };
        let Some(event) = translator.translate(&signal).await else {
            continue;
        };
        // The watch may have been dropped during the translation.
        if !signals.is_aborted() {
            listener(event);
        }
    }
}
