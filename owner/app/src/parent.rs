//! The flags with which a parent application, Adom Hydrogen, starts the daemon as a part of itself.

use std::io::{self, ErrorKind};

use adom_daemon::{EmbedSignal, LaunchOptions, PendingRelay, config};
use adom_os::{Home, store};
use adom_owner_api::{Connected, Request, Server};
use adom_relay::Store;

use crate::client::Client;

const DEFAULT_RELAY_NAME: &str = "adom-hydrogen";

#[derive(Default, clap::Args)]
#[command(next_help_heading = "For Adom Hydrogen")]
pub struct ParentOptions {
    /// Show no tray item, and leave updates to the parent, for as long as it runs [or ADOM_EMBEDDED=1]
    #[arg(long)]
    embedded: bool,
    /// End when the parent has gone, rather than stand alone
    #[arg(long)]
    exit_with_parent: bool,
    /// Add this relay, or move the one of its name here
    #[arg(long, value_name = "URL")]
    relay_url: Option<String>,
    /// That relay's name [default: adom-hydrogen]
    #[arg(long, value_name = "NAME", requires = "relay_url")]
    relay_name: Option<String>,
    /// That relay's join token [default: the one that it has, or that of this user's own relay]
    #[arg(long, value_name = "TOKEN", requires = "relay_url")]
    relay_token: Option<String>,
    /// Keep this in session.json, for bridges that use the owner's account
    #[arg(long, value_name = "TOKEN")]
    session_token: Option<String>,
}

impl ParentOptions {
    /// Stores the session and the relay that the parent gave, whether or not a daemon is running.
    ///
    /// Returns what a daemon has to know about its parent.
    pub fn apply(&self, home: &Home, client: &Client) -> anyhow::Result<LaunchOptions> {
        if let Some(token) = &self.session_token {
            save_session(home, token)?;
        }
        let pending_relay = self.add_relay(home, client)?;
        Ok(LaunchOptions {
            signal: self.embed_signal(),
            start_hidden: false,
            exit_with_parent: self.exit_with_parent,
            pending_relay,
        })
    }

    /// Says how the parent announced itself, if there is a parent.
    fn embed_signal(&self) -> Option<EmbedSignal> {
        if self.embedded {
            return Some(EmbedSignal::Flag);
        }
        match std::env::var("ADOM_EMBEDDED").as_deref() {
            Ok("1") => Some(EmbedSignal::Env),
            _ => None,
        }
    }

    /// Pairs with the relay that the parent named, if it named one.
    ///
    /// Returns a [`PendingRelay`] only if pairing has to wait, because no join token is known yet.
    fn add_relay(&self, home: &Home, client: &Client) -> anyhow::Result<Option<PendingRelay>> {
        let Some(url) = self.relay_url.clone() else { return Ok(None) };
        let name = self.relay_name.clone().unwrap_or(DEFAULT_RELAY_NAME.into());
        let Some(token) = self.join_token(home, &name, &url)? else {
            return Ok(Some(PendingRelay { name, url }));
        };
        let server = Server::new(name, url, token);
        client.request::<Connected>(Request::Connect { server, grant: Vec::new() })?;
        Ok(None)
    }

    /// Finds the relay's join token: on the command line, in the config, or in the state of a relay
    /// that this user runs on this computer.
    fn join_token(&self, home: &Home, name: &str, url: &str) -> anyhow::Result<Option<String>> {
        let config = config::load(&home.join("config.json"))?.unwrap_or_default();
        if let Some(token) = &self.relay_token {
            return Ok(Some(token.clone()));
        }
        if let Some(server) = config.server(name) {
            return Ok(Some(server.auth_token.clone()));
        }
        let is_local = url.starts_with("ws://127.0.0.1:") || url.starts_with("ws://localhost:");
        if !is_local {
            return Ok(None);
        }
        // Guessing that the relay is this user's own is safe. The token holds that relay's key, so
        // no other program at the address can pass for the relay.
        Ok(Store::join_token_in(home).map(|token| token.to_string()))
    }
}

/// Stores the account's token. If the disk is full, the token is not stored, but the daemon still
/// starts.
fn save_session(home: &Home, token: &str) -> io::Result<()> {
    let saved = store::save(&home.session_file(), &serde_json::json!({ "token": token }));
    match saved {
        Err(cause) if matches!(cause.kind(), ErrorKind::StorageFull | ErrorKind::QuotaExceeded) => {
            adom_os::print_error(&format!("The session token was not stored: {cause}"));
            Ok(())
        }
        other => other,
    }
}
