//! What an application that embeds the daemon says as it starts it.

use std::io::ErrorKind;

use adom_daemon::{EmbedSignal, LaunchOptions, PendingRelay, config};
use adom_os::{Home, store};
use adom_owner_api::{Connected, Request, Server};
use adom_relay::Store;

use crate::door::Door;

#[derive(Default, clap::Args)]
#[command(next_help_heading = "For Adom Hydrogen")]
pub struct Parent {
    /// Show no tray item, and leave updates to the parent, for as long as it runs [or ADOM_EMBEDDED=1]
    #[arg(long)]
    embedded: bool,
    /// End when the parent has gone, rather than stand alone
    #[arg(long)]
    exit_with_parent: bool,
    /// Add this relay, or move the one of its name here
    #[arg(long, value_name = "URL")]
    relay_url: Option<String>,
    /// [default: adom-hydrogen]
    #[arg(long, value_name = "NAME", requires = "relay_url")]
    relay_name: Option<String>,
    /// That relay's join token [default: the one that it has, or that of this user's own relay]
    #[arg(long, value_name = "TOKEN", requires = "relay_url")]
    relay_token: Option<String>,
    /// Keep this in session.json, for bridges that use the owner's account
    #[arg(long, value_name = "TOKEN")]
    session_token: Option<String>,
}

impl Parent {
    /// Stores what the parent handed over, whether or not a daemon runs.
    pub fn hand_over(
        self,
        home: &Home,
        door: &Door,
        start_hidden: bool,
    ) -> anyhow::Result<LaunchOptions> {
        if let Some(token) = &self.session_token {
            keep_session(home, token)?;
        }
        let by_env = std::env::var_os("ADOM_EMBEDDED").is_some_and(|value| value == "1");
        let mut launch = LaunchOptions {
            signal: self
                .embedded
                .then_some(EmbedSignal::Flag)
                .or(by_env.then_some(EmbedSignal::Env)),
            start_hidden,
            exit_with_parent: self.exit_with_parent,
            pending_relay: None,
        };
        let Some(url) = self.relay_url else { return Ok(launch) };
        let name = self.relay_name.unwrap_or("adom-hydrogen".into());
        let config = config::load(&home.join("config.json"))?.unwrap_or_default();
        let known = config.server(&name).map(|server| server.auth_token.clone());
        match self.relay_token.or(known).or_else(|| own_relays_token(home, &url)) {
            Some(token) => {
                let server = Server::new(name, url, token);
                door.ask::<Connected>(Request::Connect { server, grant: Vec::new() })?;
            }
            None => launch.pending_relay = Some(PendingRelay { name, url }),
        }
        Ok(launch)
    }
}

/// A full disk costs the session, but does not keep the daemon from starting.
fn keep_session(home: &Home, token: &str) -> std::io::Result<()> {
    match store::save(&home.session_file(), &serde_json::json!({ "token": token })) {
        Err(cause) if matches!(cause.kind(), ErrorKind::StorageFull | ErrorKind::QuotaExceeded) => {
            adom_os::say(&format!("The session token was not stored: {cause}"));
            Ok(())
        }
        outcome => outcome,
    }
}

/// The token names its relay's key, so nothing else at that address can pass for it.
fn own_relays_token(home: &Home, url: &str) -> Option<String> {
    let is_here = ["ws://127.0.0.1:", "ws://localhost:"]
        .iter()
        .any(|start| url.starts_with(start));
    Store::join_token_in(home)
        .filter(|_| is_here)
        .map(|token| token.to_string())
}
