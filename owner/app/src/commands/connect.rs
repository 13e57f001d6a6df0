//! `adom-bridge connect` pairs this computer with an agent's relay.

use std::process::Stdio;

use adom_daemon::via_command;
use adom_os::{Home, print_error};
use adom_owner_api::{Connected, GrantDuration, Request, Server};
use adom_protocol::{Reply, ServerConfig};
use anyhow::{Context, Result, bail, ensure};
use serde::Deserialize;

use super::output::print_answer;
use super::scopes::ScopeList;
use crate::client::Client;
use crate::options::DaemonOptions;
use crate::parent::ParentOptions;
use crate::{daemon, describe};

const WHAT_PAIRING_ALLOWS: &str = "\
Without asking, its agents can see your screen and your list of windows, and use Downloads, the folders
that you share and new temporary files. `adom-bridge pause` stops all agents at once.";
const WHAT_ASKS: &str = "Commands, the mouse and keyboard, and any other file ask you first.";

#[derive(clap::Args)]
pub struct Args {
    /// The pairing code or server JSON from `adom-desktop setup_desktop`; `-` reads it from standard input
    #[arg(required_unless_present = "via")]
    code: Option<String>,
    /// Reach the relay through a command, such as "ssh vm" or "docker exec -i box"
    #[arg(long, value_name = "COMMAND")]
    via: Option<String>,
    /// Your own name for the relay
    #[arg(long)]
    name: Option<String>,
    /// Allow these for always, on an unattended machine: for example input,execute
    #[arg(long, value_name = "WHAT", value_parser = ScopeList::parse)]
    grant: Vec<ScopeList>,
    /// Then run the daemon here, if it is not running
    #[arg(long)]
    run: bool,
    #[command(flatten, next_help_heading = "With --run")]
    daemon: DaemonOptions,
}

pub fn run(home: &Home, args: Args) -> Result<()> {
    let has_daemon_flags = args.daemon != DaemonOptions::default();
    if has_daemon_flags {
        ensure!(args.run, "the daemon's flags need --run");
    }

    let config = server_config(&args)?;
    let mut server = Server::new(args.name.unwrap_or(config.name), config.url, config.auth_token);
    server.via = args.via;
    let grant = ScopeList::join(args.grant);

    let client = Client::connect(home)?;
    let connected: Connected = client.request(Request::Connect { server, grant: grant.clone() })?;
    let relay = &connected.server;
    print_answer(&connected, &format!("Paired with {}.", relay.name))?;
    print_error(WHAT_PAIRING_ALLOWS);
    if grant.is_empty() {
        print_error(WHAT_ASKS);
    } else {
        print_error(&describe::new_grant(&relay.name, &grant, GrantDuration::Always));
    }

    if client.is_running() {
        if let Some(error) = &relay.last_error {
            bail!("saved, but not connected: {error}");
        }
        return Ok(());
    }
    if !args.run {
        print_error("Run `adom-bridge` to connect.");
        return Ok(());
    }
    // The client holds the state folder, which the daemon is about to take.
    drop(client);
    daemon::run(home, args.daemon, ParentOptions::default())
}

/// Reads the relay's name, address and token from the pairing code, or else through `--via`.
fn server_config(args: &Args) -> Result<ServerConfig> {
    match args.code.as_deref() {
        Some("-") => {
            let code = std::io::read_to_string(std::io::stdin())?;
            Ok(code.parse()?)
        }
        Some(code) => Ok(code.parse()?),
        // clap requires `--via` when there is no code.
        None => fetch_server_config(args.via.as_deref().unwrap_or_default()),
    }
}

/// The part of `setup_desktop`'s reply that pairs a desktop.
#[derive(Deserialize)]
struct SetupReply {
    server_config: ServerConfig,
}

/// Runs `setup_desktop` on the relay's machine, through the command `via`.
///
/// Whoever can run commands there needs no pairing code.
fn fetch_server_config(via: &str) -> Result<ServerConfig> {
    let mut command = via_command(via, &["setup_desktop"])?;
    command.stderr(Stdio::inherit());
    let output = command.output().with_context(|| format!("cannot run {via:?}"))?;

    let reply: Reply = serde_json::from_slice(&output.stdout).with_context(|| {
        format!(
            "{via:?} did not reach adom-desktop ({}); \
             if it is not on the PATH there, end --via with its path",
            output.status
        )
    })?;
    let setup: SetupReply = reply.into_result()?;
    Ok(setup.server_config)
}
