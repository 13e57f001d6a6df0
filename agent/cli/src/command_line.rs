//! The program's flags and subcommands. The doc comments on them are what `--help` prints.

use std::path::PathBuf;

use clap::{ArgAction, Args, Parser, Subcommand, ValueEnum};
use serde::{Deserialize, Serialize};

const VERSION: &str = concat!(env!("CARGO_PKG_VERSION"), " (", env!("ADOM_BUILD"), ")");

const USAGE: &str = "adom-desktop [OPTIONS] <VERB> ['<json>' | @file | -]
       adom-desktop serve [--supervise | --stop]
       adom-desktop mcp [--topics TOPICS]";

const EXAMPLES: &str = r#"Start here:
  adom-desktop setup_desktop          pair a desktop
  adom-desktop install                set up skills, MCP and completions for your agent
  adom-desktop doctor                 find what is wrong, and the fix
  adom-desktop commands               every verb, one line each
  adom-desktop help <verb or words>   arguments, result and an example
  adom-desktop --ai-thread "my task" shell_execute '{"command":"ls","reason":"Look around."}'"#;

const SERVE_PORTS: &str = "Desktops connect to ADOM_WS_HOST:ADOM_WS_PORT (0.0.0.0:8765), and \
    agents to 127.0.0.1:ADOM_HTTP_PORT (8766).";

const SECONDS_PER_DAY: u64 = 86_400;

/// Use your owner's computer: its files, shell, screen, mouse and keyboard.
#[derive(Parser)]
#[command(
    name = "adom-desktop",
    version = VERSION,
    override_usage = USAGE,
    after_help = EXAMPLES,
    disable_help_subcommand = true,
    disable_help_flag = true
)]
pub struct CommandLine {
    #[command(flatten)]
    pub flags: CallFlags,
    /// Print this, or a verb's help
    #[arg(short, long)]
    pub help: bool,
    /// The verb and its arguments
    #[arg(hide = true)]
    pub words: Vec<String>,
    #[command(subcommand)]
    pub command: Option<Command>,
}

// These flags say where a call goes and who makes it.
#[derive(Args)]
pub struct CallFlags {
    /// The desktop to use, or `all`; needed when several are connected
    #[arg(long, env = "ADOM_TARGET", value_name = "NAME")]
    pub target: Option<String>,
    /// Your conversation's name, which the owner sees
    #[arg(long, env = "ADOM_AI_THREAD", value_name = "NAME")]
    pub ai_thread: Option<String>,
}

#[derive(Subcommand)]
pub enum Command {
    /// Run the relay that desktops connect to
    Serve(ServeOptions),
    /// Offer the verbs to an MCP client, on standard input and output
    Mcp(McpOptions),
    /// Join standard input and output to the relay, for `adom-bridge connect --via`
    #[command(hide = true)]
    Link,
    /// Keep one folder mirrored, for `set_project_watch`
    #[command(hide = true)]
    Mirror { record: PathBuf },
}

#[derive(Default, Args)]
#[command(disable_help_flag = true, after_help = SERVE_PORTS)]
pub struct ServeOptions {
    /// Run it detached, and restart it whenever it ends
    #[arg(long)]
    pub supervise: bool,
    /// Stop the relay and its watchdog
    #[arg(long, conflicts_with_all = ["supervise", "force_bind"])]
    pub stop: bool,
    /// Tell only this desktop when the relay has been restarted
    #[arg(long, value_name = "NAME")]
    pub owner: Option<String>,
    /// Start even though another relay answers, on other ports
    #[arg(long)]
    pub force_bind: bool,
    /// Which of the two processes of `--supervise` this is
    #[arg(long, hide = true)]
    pub role: Option<ServeRole>,
    /// What to tell the desktops about why the relay was restarted
    #[arg(long, hide = true)]
    pub notice: Option<String>,
    /// Print help
    #[arg(short, long, action = ArgAction::Help)]
    help: Option<bool>,
}

/// One of the two processes that `serve --supervise` leaves running.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum ServeRole {
    Watchdog,
    Relay,
}

#[derive(Args)]
pub struct McpOptions {
    /// Also offer every verb of these topics as a tool; `all` offers every topic
    #[arg(long, value_delimiter = ',', value_name = "TOPICS")]
    pub topics: Vec<String>,
    /// The desktop for calls that name none
    #[arg(long, value_name = "NAME")]
    pub target: Option<String>,
    /// The name that the owner sees, in place of the client's
    #[arg(long, value_name = "NAME")]
    pub ai_thread: Option<String>,
    /// Answer with a callId after this long; many clients give up at 60
    #[arg(
        long,
        default_value_t = 50,
        value_name = "SECONDS",
        value_parser = clap::value_parser!(u64).range(1..=SECONDS_PER_DAY)
    )]
    pub wait_seconds: u64,
    /// Print this
    #[arg(short, long, action = ArgAction::Help)]
    help: Option<bool>,
}
