//! The owner's commands. They print words at a terminal, and JSON into a pipe.

use std::io::IsTerminal;
use std::path::PathBuf;
use std::process::Stdio;

use adom_daemon::{files, via_command};
use adom_os::{Home, say};
use adom_owner_api::{
    ActivityLog, Approvals, Connected, GrantDuration, Granted, Overview, Request, Revoked, Scope,
    Server,
};
use adom_protocol::args::Nothing;
use adom_protocol::{Reply, ServerConfig};
use anyhow::{Context, bail};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::door::Door;
use crate::options::Options;
use crate::{run, show};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Pair with an agent's relay
    Connect(Connect),
    /// Forget a relay and its grants
    Disconnect { name: String },
    /// Show the relays, the grants and the shared folders
    Status,
    /// List the prompts that await you
    Approvals,
    /// Say yes to a prompt
    Approve {
        id: String,
        /// Also allow the like, without asking, for 1h, 24h or always
        #[arg(long = "for", value_name = "TIME")]
        lasting: Option<GrantDuration>,
    },
    /// Say no to a prompt
    Deny { id: String },
    /// Let a relay's agents do something without asking
    Grant {
        /// private, input, execute, app:<bridge>, all, or a folder
        #[arg(required = true, value_name = "WHAT", value_parser = scopes)]
        scopes: Vec<Scopes>,
        /// A relay's name, or `local` for programs on this computer [default: the only relay]
        #[arg(long, visible_alias = "relay", value_name = "NAME")]
        to: Option<String>,
        /// 1h, 24h or always
        #[arg(long = "for", value_name = "TIME", default_value = "1h")]
        lasting: GrantDuration,
    },
    /// End grants: those named, or all of them
    Revoke {
        #[arg(value_name = "WHAT", value_parser = scopes)]
        scopes: Vec<Scopes>,
        /// Only this relay's, or `local`
        #[arg(long, visible_alias = "relay", value_name = "NAME")]
        from: Option<String>,
    },
    /// Let every agent use a folder, less its secrets and start-up files
    Share { folder: PathBuf },
    /// Stop sharing a folder
    Unshare { folder: PathBuf },
    /// Show what agents have done
    Log {
        /// Only calls that mention this
        text: Option<String>,
        #[arg(short = 'n', long, default_value_t = 50)]
        limit: u32,
    },
    /// Stop all agents at once, until you resume
    Pause,
    /// Let agents go on
    Resume,
    /// Check that windows, capture, input and accessibility work here, on a test window
    Selftest {
        /// Try the clipboard too, which replaces what is on it
        #[arg(long)]
        clipboard: bool,
    },
    /// Start the daemon at login, or no longer
    #[command(subcommand)]
    Service(crate::service::Action),
    /// Show that this version comes up, as an update has it do
    #[command(hide = true)]
    Trial(Options),
    /// Print the declarations of this daemon's verbs
    #[command(hide = true)]
    Catalog,
    /// Print the bundled bridges, as the daemon has it do
    #[command(hide = true)]
    Bundled,
    /// Serve a bundled bridge, as the daemon has it do
    #[command(hide = true)]
    Bridge {
        name: String,
        #[arg(long)]
        port: u16,
    },
}

#[derive(clap::Args)]
pub struct Connect {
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
    #[arg(long, value_name = "WHAT", value_parser = scopes)]
    grant: Vec<Scopes>,
    /// Then run the daemon here, if it is not running
    #[arg(long)]
    run: bool,
    #[command(flatten, next_help_heading = "With --run")]
    daemon: Options,
}

/// One word of the command line: a folder, or classes with commas between them.
#[derive(Clone)]
pub struct Scopes(Vec<Scope>);

fn scopes(word: &str) -> adom_protocol::Result<Scopes> {
    if word.contains(['/', '\\']) || word.starts_with(['.', '~']) {
        let folder = files::expand(word).or_else(|_| std::path::absolute(word))?;
        return Ok(Scopes(vec![Scope::Path(files::resolve(&folder)?)]));
    }
    word.split(',').map(str::parse).collect::<Result<_, _>>().map(Scopes)
}

fn flat(words: Vec<Scopes>) -> Vec<Scope> {
    words.into_iter().flat_map(|Scopes(scopes)| scopes).collect()
}

pub fn run(home: &Home, command: Command) -> anyhow::Result<()> {
    let done = |request, words: &str| {
        ask(&Door::open(home)?, request, |_: &Nothing| words.to_owned()).map(drop)
    };
    let door = || Door::open(home);
    match command {
        Command::Connect(connect) => self::connect(home, connect),
        Command::Disconnect { name } => {
            done(Request::Disconnect { name }, "Disconnected, and its grants are gone.")
        }
        Command::Status => {
            let door = door()?;
            ask(&door, Request::Status, |overview: &Overview| {
                show::overview(overview, door.is_running())
            })
            .map(drop)
        }
        Command::Approvals => ask(&door()?, Request::Approvals, |approvals: &Approvals| {
            show::approvals(&approvals.pending)
        })
        .map(drop),
        Command::Approve { id, lasting } => {
            done(Request::Approve { id, duration: lasting }, "Approved.")
        }
        Command::Deny { id } => done(Request::Deny { id }, "Denied."),
        Command::Grant { scopes, to, lasting } => {
            let scopes = flat(scopes);
            let request = Request::Grant { scopes: scopes.clone(), to, duration: lasting };
            ask(&door()?, request, |granted: &Granted| show::grant(&granted.to, &scopes, lasting))
                .map(drop)
        }
        Command::Revoke { scopes, from } => {
            let request = Request::Revoke { scopes: flat(scopes), from };
            ask(&door()?, request, |revoked: &Revoked| {
                format!("Grants ended: {}.", revoked.revoked)
            })
            .map(drop)
        }
        Command::Share { folder } => done(
            Request::Share { folder: std::path::absolute(folder)? },
            "Shared. Its secrets and start-up files, such as git hooks, still ask.",
        ),
        Command::Unshare { folder } => {
            done(Request::Unshare { folder: std::path::absolute(folder)? }, "No longer shared.")
        }
        Command::Log { text, limit } => {
            ask(&door()?, Request::Log { limit, text }, |log: &ActivityLog| {
                show::activity(&log.activity)
            })
            .map(drop)
        }
        Command::Pause => {
            done(Request::Pause, "All agents are paused. `adom-bridge resume` lets them go on.")
        }
        Command::Resume => done(Request::Resume, "Agents may go on."),
        Command::Selftest { clipboard } => {
            let report = door()?
                .call("desktop_ui_selftest", serde_json::json!({ "clipboard": clipboard }))?;
            adom_os::print(&serde_json::to_string_pretty(&report)?);
            if report.succeeded() {
                Ok(())
            } else {
                bail!("the self-test failed")
            }
        }
        Command::Service(action) => crate::service::run(home, action),
        Command::Trial(options) => crate::relaunch::trial(home, options),
        Command::Bridge { name, port } => crate::bundled::serve(&name, port),
        Command::Bundled => {
            adom_os::print(&serde_json::to_string(&crate::bundled::all()?)?);
            Ok(())
        }
        Command::Catalog => {
            let lines: Result<Vec<_>, _> =
                adom_daemon::catalog(crate::verbs(), &crate::bundled::all()?)?
                    .iter()
                    .map(serde_json::to_string)
                    .collect();
            adom_os::print(&format!("[\n{}\n]", lines?.join(",\n")));
            Ok(())
        }
    }
}

fn ask<T: Serialize + DeserializeOwned>(
    door: &Door,
    request: Request,
    in_words: impl FnOnce(&T) -> String,
) -> anyhow::Result<T> {
    let answer = door.ask(request)?;
    adom_os::print(&if std::io::stdout().is_terminal() {
        in_words(&answer)
    } else {
        serde_json::to_string(&answer)?
    });
    Ok(answer)
}

fn connect(home: &Home, connect: Connect) -> anyhow::Result<()> {
    anyhow::ensure!(
        connect.run || connect.daemon == Options::default(),
        "the daemon's flags need --run"
    );
    let ServerConfig { name, url, auth_token } = match (connect.code.as_deref(), &connect.via) {
        (Some("-"), _) => std::io::read_to_string(std::io::stdin())?.parse()?,
        (Some(code), _) => code.parse()?,
        (None, via) => pairing_through(via.as_deref().unwrap_or_default())?,
    };
    let server = Server {
        via: connect.via,
        ..Server::new(connect.name.unwrap_or(name), url, auth_token)
    };
    let (door, grant) = (Door::open(home)?, flat(connect.grant));
    let request = Request::Connect { server, grant: grant.clone() };
    let Connected { server } = ask(&door, request, |connected: &Connected| {
        format!("Paired with {}.", connected.server.name)
    })?;
    say(show::WHAT_PAIRING_ALLOWS);
    say(&if grant.is_empty() {
        show::WHAT_ASKS.into()
    } else {
        show::grant(&server.name, &grant, GrantDuration::Always)
    });
    match (door.is_running(), server.last_error) {
        (true, Some(why)) => bail!("saved, but not connected: {why}"),
        (true, None) => Ok(()),
        (false, _) if connect.run => {
            drop(door);
            run::daemon(home, connect.daemon, Default::default())
        }
        (false, _) => {
            say("Run `adom-bridge` to connect.");
            Ok(())
        }
    }
}

/// Whoever can run commands on the relay's machine can fetch its pairing there.
fn pairing_through(via: &str) -> anyhow::Result<ServerConfig> {
    #[derive(Deserialize)]
    struct Setup {
        server_config: ServerConfig,
    }
    let output = via_command(via, &["setup_desktop"])?
        .stderr(Stdio::inherit())
        .output()
        .with_context(|| format!("cannot run {via:?}"))?;
    let reply: Reply = serde_json::from_slice(&output.stdout).with_context(|| {
        format!("{via:?} did not reach adom-desktop ({}); if it is not on the PATH there, end --via with its path", output.status)
    })?;
    Ok(reply.into_result::<Setup>()?.server_config)
}
