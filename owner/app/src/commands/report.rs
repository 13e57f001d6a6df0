//! `adom-bridge report` writes one file that an owner can attach to a bug report.
//!
//! Strangers will read that file. So each fact in it is picked here by name, and only the
//! diagnostic log is copied whole. The file holds no token, address, path, reason or argument.

use std::fs::File;
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use adom_log::LogError;
use adom_os::Home;
use adom_owner_api::{Activity, ActivityLog, GrantView, Overview, Request, Scope, ServerView};
use adom_platform::Desktop;
use adom_protocol::VERSION;
use anyhow::{Context, Result};
use jiff::Timestamp;
use serde::Serialize;

use super::output::print_answer;
use crate::client::Client;
use crate::{daemon, describe};

/// How many of the latest calls the report lists.
const CALL_COUNT: u32 = 100;

#[derive(Serialize)]
struct Written {
    path: PathBuf,
}

pub fn run(home: &Home, file: Option<PathBuf>) -> Result<()> {
    let now = Timestamp::now();
    let default_name = format!("adom-bridge-report-{}.txt", now.strftime("%Y%m%d-%H%M%S"));
    let path = std::path::absolute(file.unwrap_or(default_name.into()))?;

    let current_log = daemon::log_file(home);
    let previous_log = adom_log::previous_path(&current_log);
    let sections = [
        format!("Adom Bridge report, written at {now:.0}"),
        describe_system(),
        describe_daemon(home),
        format!("Diagnostic log:\n{}{}", read_log(&previous_log), read_log(&current_log)),
    ];
    write_new(&path, &sections.join("\n\n"))
        .with_context(|| format!("cannot write {}", path.display()))?;

    let message = format!("Wrote {}. It is plain text, so you can read it first.", path.display());
    print_answer(&Written { path }, &message)
}

fn write_new(path: &Path, text: &str) -> std::io::Result<()> {
    let mut file = File::create_new(path)?;
    file.write_all(text.as_bytes())
}

fn describe_system() -> String {
    let os = sysinfo::System::long_os_version().unwrap_or("unknown".into());
    let facts = [
        format!("Version: {VERSION}, for {}", adom_os::release_target()),
        format!("Operating system: {os}"),
        format!("Window system of this session: {}", Desktop::detect().window_system()),
    ];
    describe::list("System", &facts)
}

/// Describes the daemon's state. A report is most needed when the state cannot be read, so that
/// failure is written into the report and does not stop it.
fn describe_daemon(home: &Home) -> String {
    let description = query_daemon(home).or_debug("cannot read the daemon's state");
    // The cause is left out, because it may quote a value from `config.json`.
    description
        .unwrap_or("The daemon's state cannot be read. `adom-bridge status` says why.".into())
}

fn query_daemon(home: &Home) -> Result<String> {
    let client = Client::connect(home)?;
    let overview: Overview = client.request(Request::Status)?;
    let log: ActivityLog = client.request(Request::Log { limit: CALL_COUNT, text: None })?;

    let state = [
        format!("It {}.", describe::state(&overview, client.is_running())),
        format!("Managed by: {}", overview.managed_by.as_deref().unwrap_or("its owner")),
        format!("Prompts waiting: {}", overview.pending),
        format!("Folders open to agents: {}", overview.open_folders.len()),
        format!("Tunnels: {}", overview.tunnels.len()),
    ];
    let relays: Vec<_> = overview.servers.iter().map(describe_relay).collect();
    let grants: Vec<_> = overview.grants.iter().map(describe_grant).collect();
    let calls: Vec<_> = log.activity.iter().rev().map(describe_call).collect();
    let sections = [
        describe::list("Daemon", &state),
        describe::list("Relays", &relays),
        describe::list("Grants", &grants),
        describe::list("Latest calls", &calls),
    ];
    Ok(sections.join("\n\n"))
}

fn describe_relay(relay: &ServerView) -> String {
    // Only the scheme is shown. The rest of the address can hold a proxy's token, and so can the
    // last error, which may quote the address.
    let scheme = relay.url.split_once("://").map(|(scheme, _rest)| scheme);
    let state = if relay.connected {
        "connected"
    } else if relay.last_error.is_some() {
        "failing to connect; `adom-bridge status` says why"
    } else {
        "not connected"
    };
    format!("{} ({}): {state}", relay.name, scheme.unwrap_or("no address"))
}

fn describe_grant(grant: &GrantView) -> String {
    // A path is not shown, and neither is an unknown scope, which might be a path.
    let scope = match grant.scope.parse() {
        Ok(Scope::Path(_)) | Err(_) => "a file or folder",
        Ok(Scope::Run(_)) => "commands in a folder",
        Ok(_) => &grant.scope,
    };
    let end = grant.expires_at.as_deref().unwrap_or("it is revoked");
    format!("{}: {scope}, until {end}", grant.to)
}

fn describe_call(call: &Activity) -> String {
    format!("{}  {}", call.at, describe::outcome(call))
}

fn read_log(path: &Path) -> String {
    match std::fs::read(path) {
        Ok(bytes) => String::from_utf8_lossy(&bytes).into_owned(),
        Err(cause) if cause.kind() == ErrorKind::NotFound => String::new(),
        Err(cause) => format!("A part of the log cannot be read: {cause}\n"),
    }
}
