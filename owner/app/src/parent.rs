//! The flags with which a parent application, Adom Hydrogen, starts the daemon as a part of itself.

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::process::Command;

use adom_daemon::{EmbedSignal, LaunchOptions, PendingRelay, config};
use adom_os::{Home, store};
use adom_owner_api::{Connected, Request, Server};
use adom_relay::{CodeKind, Store};
use anyhow::Context;

use crate::client::Client;

const DEFAULT_RELAY_NAME: &str = "adom-hydrogen";
const SESSION_TOKEN_FLAG: &str = "--session-token";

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
    /// A file with that relay's join token [default: the one that it has, or one from this user's own relay]
    #[arg(long, value_name = "FILE", requires = "relay_url")]
    relay_token_file: Option<PathBuf>,
    /// A file with a token to keep in session.json, for bridges that use the owner's account
    #[arg(long, value_name = "FILE")]
    session_token_file: Option<PathBuf>,
    /// That token itself, as Hydrogen's published interface passes it
    #[arg(long, hide = true, conflicts_with = "session_token_file")]
    session_token: Option<String>,
}

impl ParentOptions {
    /// Stores a session token that is on the command line, where every user can read it, and
    /// replaces this process with one that has the other arguments alone.
    ///
    /// On Windows the process stays, because other users cannot read its command line.
    pub fn take_token_off_command_line(&self, home: &Home) -> anyhow::Result<()> {
        let Some(token) = &self.session_token else { return Ok(()) };
        home.create_folder("")?;
        save_session(home, token)?;
        if !cfg!(unix) {
            return Ok(());
        }

        let mut daemon = Command::new(adom_os::current_executable()?);
        let mut arguments = std::env::args_os().skip(1);
        let flag_with_value = format!("{SESSION_TOKEN_FLAG}=");
        while let Some(argument) = arguments.next() {
            if argument == SESSION_TOKEN_FLAG {
                let _token = arguments.next();
            } else if !argument.to_string_lossy().starts_with(&flag_with_value) {
                daemon.arg(argument);
            }
        }
        Ok(adom_os::replace_process(&mut daemon)?)
    }

    /// Stores the session and the relay that the parent gave, whether or not a daemon is running.
    ///
    /// Returns what a daemon has to know about its parent.
    pub fn apply(&self, home: &Home, client: &Client) -> anyhow::Result<LaunchOptions> {
        if let Some(file) = &self.session_token_file {
            save_session(home, &read_token(file)?)?;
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

    /// Finds the relay's join token: in the file that was named, in the config, or from a relay
    /// that this user runs on this computer.
    fn join_token(&self, home: &Home, name: &str, url: &str) -> anyhow::Result<Option<String>> {
        let config = config::load(&home.join("config.json"))?.unwrap_or_default();
        if let Some(file) = &self.relay_token_file {
            return Ok(Some(read_token(file)?));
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
        let token = Store::issue_token_in(home, CodeKind::OnceWithoutExpiry);
        Ok(token.map(|token| token.to_string()))
    }
}

fn read_token(file: &Path) -> anyhow::Result<String> {
    let bytes = std::fs::read(file).with_context(|| format!("cannot read {}", file.display()))?;
    Ok(store::decode(&bytes)?.trim().to_owned())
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
