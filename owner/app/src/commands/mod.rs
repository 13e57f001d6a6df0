//! The owner's commands. They print words at a terminal, and JSON into a pipe.

// The doc comments here are also the text of `--help`, in which `<name>` is a placeholder.
#![allow(rustdoc::invalid_html_tags)]

mod connect;
mod credential;
mod output;
mod report;
mod scopes;

use std::path::{PathBuf, absolute};

use adom_os::Home;
use adom_owner_api::{ActivityLog, Approvals, GrantDuration, Granted, Overview, Request, Revoked};
use adom_protocol::args::Nothing;
use anyhow::{Result, ensure};

use self::output::print_answer;
use self::scopes::ScopeList;
use crate::client::Client;
use crate::options::DaemonOptions;
use crate::{bundled, describe, service, update};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Pair with an agent's relay
    Connect(connect::Args),
    #[command(flatten)]
    Owner(OwnerCommand),
    /// Save a sign-in that agents may use but never see, or list or remove those saved
    #[command(subcommand)]
    Credential(credential::Action),
    /// Write one file to attach to a bug report; it holds no secrets and nothing that was typed
    Report {
        /// The file to write, which must be new [default: adom-bridge-report-<time>.txt]
        file: Option<PathBuf>,
    },
    /// Check that windows, capture, input and accessibility work here, on a test window
    Selftest {
        /// Try the clipboard too, which replaces what is on it
        #[arg(long)]
        clipboard: bool,
    },
    /// Start the daemon at login, or no longer
    #[command(subcommand)]
    Service(service::Action),
    /// Show that this version starts; an update runs this
    #[command(hide = true)]
    Trial(DaemonOptions),
    /// Print the declarations of this daemon's verbs; `cargo xtask generate` runs this
    #[command(hide = true)]
    Catalog,
    /// Print the bundled bridges' manifests; the daemon runs this
    #[command(hide = true)]
    Bundled,
    /// Serve a bundled bridge; the daemon runs this
    #[command(hide = true)]
    Bridge {
        /// The bridge's name
        name: String,
        /// The port to listen on
        #[arg(long)]
        port: u16,
    },
}

/// The commands that are one request to the daemon each.
#[derive(clap::Subcommand)]
pub enum OwnerCommand {
    /// Forget a relay and its grants
    Disconnect {
        /// The relay's name, as `status` shows it
        name: String,
    },
    /// Show the relays, the grants and the shared folders
    Status,
    /// List the prompts that await you
    Approvals,
    /// Say yes to a prompt
    Approve {
        /// The prompt's id, as `approvals` shows it
        id: String,
        /// Also allow the like, without asking, for 1h, 24h or always
        #[arg(long = "for", value_name = "TIME")]
        duration: Option<GrantDuration>,
        /// Give full control of this computer, in place of the narrow grant that the prompt offers
        #[arg(long, requires = "duration")]
        full_control: bool,
    },
    /// Say no to a prompt
    Deny {
        /// The prompt's id, as `approvals` shows it
        id: String,
    },
    /// Let a relay's agents do something without asking
    Grant {
        /// A folder, run:<folder>, use:<app>, app:<bridge>, private, screen, input, execute or all
        #[arg(required = true, value_name = "WHAT", value_parser = ScopeList::parse)]
        scopes: Vec<ScopeList>,
        /// A relay's name, or `local` for programs on this computer [default: the only relay]
        #[arg(long, visible_alias = "relay", value_name = "NAME")]
        to: Option<String>,
        /// 1h, 24h or always
        #[arg(long = "for", value_name = "TIME", default_value = "1h")]
        duration: GrantDuration,
    },
    /// End grants: those named, or all of them
    Revoke {
        /// A folder, run:<folder>, use:<app>, app:<bridge>, private, screen, input, execute or all
        #[arg(value_name = "WHAT", value_parser = ScopeList::parse)]
        scopes: Vec<ScopeList>,
        /// Only this relay's, or `local`
        #[arg(long, visible_alias = "relay", value_name = "NAME")]
        from: Option<String>,
    },
    /// Let every agent use a folder, less its secrets and start-up files
    Share {
        /// The folder to share
        folder: PathBuf,
    },
    /// Stop sharing a folder
    Unshare {
        /// The folder that is shared
        folder: PathBuf,
    },
    /// Show what agents have done
    Log {
        /// Only calls that mention this
        text: Option<String>,
        /// How many of the latest calls to show
        #[arg(short = 'n', long, default_value_t = 50)]
        limit: u32,
    },
    /// Stop all agents at once, until you resume
    Pause,
    /// Let agents go on
    Resume,
}

pub fn run(home: &Home, command: Command) -> Result<()> {
    match command {
        Command::Connect(args) => connect::run(home, args),
        Command::Owner(command) => {
            adom_log::to_stderr_on_request();
            let client = Client::connect(home)?;
            run_owner_command(&client, command)
        }
        Command::Credential(action) => credential::run(home, action),
        Command::Report { file } => report::run(home, file),
        Command::Selftest { clipboard } => selftest(home, clipboard),
        Command::Service(action) => service::run(home, action),
        Command::Trial(options) => update::trial(home, options),
        Command::Catalog => print_catalog(),
        Command::Bundled => {
            let manifests = bundled::manifests()?;
            adom_os::print_line(&serde_json::to_string(&manifests)?);
            Ok(())
        }
        Command::Bridge { name, port } => bundled::serve(&name, port),
    }
}

fn run_owner_command(client: &Client, command: OwnerCommand) -> Result<()> {
    // Sends a request whose answer has no fields. At a terminal, `message` confirms the success.
    let perform = |request: Request, message: &str| {
        let answer: Nothing = client.request(request)?;
        print_answer(&answer, message)
    };
    match command {
        OwnerCommand::Disconnect { name } => {
            perform(Request::Disconnect { name }, "Disconnected, and its grants are gone.")
        }
        OwnerCommand::Status => {
            let overview: Overview = client.request(Request::Status)?;
            print_answer(&overview, &describe::overview(&overview, client.is_running()))
        }
        OwnerCommand::Approvals => {
            let approvals: Approvals = client.request(Request::Approvals)?;
            print_answer(&approvals, &describe::approvals(&approvals.pending))
        }
        OwnerCommand::Approve { id, duration: Some(duration), full_control: true } => {
            perform(Request::GiveFullControl { id, duration }, "Approved, with full control.")
        }
        OwnerCommand::Approve { id, duration, .. } => {
            perform(Request::Approve { id, duration }, "Approved.")
        }
        OwnerCommand::Deny { id } => perform(Request::Deny { id }, "Denied."),
        OwnerCommand::Grant { scopes, to, duration } => {
            let scopes = ScopeList::join(scopes);
            let request = Request::Grant { scopes: scopes.clone(), to, duration };
            let granted: Granted = client.request(request)?;
            print_answer(&granted, &describe::new_grant(&granted.to, &scopes, duration))
        }
        OwnerCommand::Revoke { scopes, from } => {
            let scopes = ScopeList::join(scopes);
            let answer: Revoked = client.request(Request::Revoke { scopes, from })?;
            print_answer(&answer, &format!("Grants ended: {}.", answer.revoked))
        }
        OwnerCommand::Share { folder } => {
            let message = "Shared. Its secrets and start-up files, such as git hooks, still ask.";
            perform(Request::Share { folder: absolute(folder)? }, message)
        }
        OwnerCommand::Unshare { folder } => {
            perform(Request::Unshare { folder: absolute(folder)? }, "No longer shared.")
        }
        OwnerCommand::Log { text, limit } => {
            let log: ActivityLog = client.request(Request::Log { limit, text })?;
            print_answer(&log, &describe::activity(&log.activity))
        }
        OwnerCommand::Pause => {
            perform(Request::Pause, "All agents are paused. `adom-bridge resume` lets them go on.")
        }
        OwnerCommand::Resume => perform(Request::Resume, "Agents may go on."),
    }
}

fn selftest(home: &Home, clipboard: bool) -> Result<()> {
    let client = Client::connect(home)?;
    let args = serde_json::json!({ "clipboard": clipboard });
    let reply = client.call_verb("desktop_ui_selftest", args)?;
    adom_os::print_line(&serde_json::to_string_pretty(&reply)?);
    ensure!(reply.succeeded(), "the self-test failed");
    Ok(())
}

/// Prints a JSON array with one verb on each line, so that a change to it makes a small diff.
fn print_catalog() -> Result<()> {
    let specs = adom_daemon::catalog(bundled::verbs(), &bundled::manifests()?)?;
    let mut lines = Vec::new();
    for spec in &specs {
        lines.push(serde_json::to_string(spec)?);
    }
    adom_os::print_line(&format!("[\n{}\n]", lines.join(",\n")));
    Ok(())
}
