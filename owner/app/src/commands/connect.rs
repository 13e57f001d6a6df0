//! `adom-bridge connect` pairs this computer with an agent's relay.

use std::io::{self, IsTerminal, Write};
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
use crate::{daemon, describe, update};

const WHAT_PAIRING_ALLOWS: &str = "\
Without asking, its agents can see your screen and your list of windows, and use the last day's downloads,
the folders that you share and new temporary files. `adom-bridge pause` stops all agents at once.";
const WHAT_ASKS: &str = "Commands, the mouse and keyboard, and any other file ask you first.";

/// In place of a code, this says to read the code from standard input.
const FROM_INPUT: &str = "-";

#[derive(clap::Args)]
pub struct Args {
    /// The pairing code or server JSON from `adom-desktop setup_desktop`. Leave it out to paste or pipe it in, where other users cannot read it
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
    let has_code_in_arguments = args.code.is_some_and(|code| code != FROM_INPUT);
    if has_code_in_arguments && cfg!(unix) {
        // Every user could read the code in the list of processes for as long as the daemon ran.
        return update::restart(&args.daemon);
    }
    daemon::run(home, args.daemon, ParentOptions::default())
}

/// Reads the relay's name, address and token from the pairing code, or else through `--via`.
fn server_config(args: &Args) -> Result<ServerConfig> {
    match (args.code.as_deref(), args.via.as_deref()) {
        (Some(FROM_INPUT), _) | (None, None) => read_code(),
        (Some(code), _) => Ok(code.parse()?),
        (None, Some(via)) => fetch_server_config(via),
    }
}

/// Reads a pairing code from standard input, and asks for it if that is a terminal.
fn read_code() -> Result<ServerConfig> {
    let input = io::stdin();
    if !input.is_terminal() {
        return Ok(io::read_to_string(input)?.parse()?);
    }

    print_error("Paste the pairing code that the agent gave you, and press Enter:");
    let mut pasted = String::new();
    // A code that a chat window has wrapped comes as several lines.
    for line in input.lines() {
        let line = line?;
        if line.trim().is_empty() {
            break;
        }
        pasted.push_str(&line);
        if let Ok(config) = pasted.parse() {
            return Ok(config);
        }
        print_error("That is not a whole code yet. Paste the rest, or press Enter to give up:");
    }
    Ok(pasted.parse()?)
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
    // The daemon may not be started for hours, so the code must not expire. The arguments have no
    // form that survives both `ssh`, which passes them to a shell, and `docker exec`, which does
    // not. So they go on standard input.
    let (input, mut input_writer) = io::pipe()?;
    input_writer.write_all(br#"{"expires":false}"#)?;
    drop(input_writer);

    let mut command = via_command(via, &["setup_desktop", "-"])?;
    command.stdin(input).stderr(Stdio::inherit());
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
