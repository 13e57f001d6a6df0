//! Making a [`Browser`] from the pipes or the socket that carry its messages.
//!
//! An *isolated* browser is one that the bridge launched, as opposed to the owner's everyday one.

use std::io::{self, PipeReader, PipeWriter};
use std::sync::Arc;
use std::thread;

use adom_log::LogError;

use super::instance::Browser;
use super::isolation::Isolation;
use crate::cdp::websocket::{self, Socket};
use crate::cdp::{Client, pipe};

impl Browser {
    /// Connects to an isolated browser that has just been started, with a thread for each pipe.
    pub fn over_pipes(
        to_browser: PipeWriter,
        from_browser: PipeReader,
        isolation: Isolation,
    ) -> io::Result<Arc<Self>> {
        let (client, outgoing) = Client::new();
        thread::Builder::new().spawn(move || {
            pipe::write_messages(outgoing, to_browser).or_debug("cannot write to a browser");
        })?;

        let browser = Self::new(client, Some(isolation));
        let receiver = browser.clone();
        let runtime = tokio::runtime::Handle::current();
        thread::Builder::new().spawn(move || {
            // Handling an event may spawn a task.
            let _runtime_context = runtime.enter();
            let outcome = pipe::read_messages(from_browser, |json| receiver.handle_message(json));
            outcome.or_warn("cannot read from a browser");
            receiver.on_disconnected();
        })?;
        Ok(browser)
    }

    /// Connects to the owner's browser, through its debugging port or through the extension.
    pub fn over_websocket(socket: Socket) -> Arc<Self> {
        tracing::info!("connected to the owner's browser");
        let (client, outgoing) = Client::new();
        let isolation = None;
        let browser = Self::new(client, isolation);

        let receiver = browser.clone();
        tokio::spawn(async move {
            let on_message = |json: &str| receiver.handle_message(json);
            let exchange = websocket::exchange_messages(socket, outgoing, on_message);
            let outcome = tokio::select! {
                outcome = exchange => outcome,
                () = receiver.client.wait_until_closed() => Ok(()),
            };
            outcome.or_debug("the socket to the owner's browser failed");
            tracing::info!("disconnected from the owner's browser");
            receiver.on_disconnected();
        });
        browser
    }
}
