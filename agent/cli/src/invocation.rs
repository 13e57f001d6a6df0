//! From a command line to a request.

use std::io::Read;

use adom_os::Home;
use adom_protocol::{Call, Caller, Error, Fields, Result, args};
use clap::{Args, CommandFactory, Parser, Subcommand};

use crate::observer::Observer;
use crate::{catalog, mcp, serve};

const EXAMPLES: &str = r#"Start here:
  adom-desktop setup_desktop          pair a desktop
  adom-desktop install                set up skills, MCP and completions for your agent
  adom-desktop doctor                 find what is wrong, and the fix
  adom-desktop commands               every verb, one line each
  adom-desktop help <verb or words>   arguments, result and an example
  adom-desktop --ai-thread "my task" shell_execute '{"command":"ls","reason":"Look around."}'"#;

/// Use your owner's computer: its files, shell, screen, mouse and keyboard.
#[derive(Parser)]
#[command(
    name = "adom-desktop",
    version = concat!(env!("CARGO_PKG_VERSION"), " (", env!("ADOM_BUILD"), ")"),
    override_usage = "adom-desktop [OPTIONS] <VERB> ['<json>' | @file | -]\n       adom-desktop serve [--supervise | --stop]\n       adom-desktop mcp [--topics TOPICS]",
    after_help = EXAMPLES,
    disable_help_subcommand = true,
    disable_help_flag = true
)]
pub struct CommandLine {
    #[command(flatten)]
    pub aim: Aim,
    /// Print this, or a verb's help
    #[arg(short, long)]
    help: bool,
    #[arg(hide = true)]
    words: Vec<String>,
    #[command(subcommand)]
    pub command: Option<Command>,
}

#[derive(Args)]
pub struct Aim {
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
    Serve(serve::Options),
    /// Offer the verbs to an MCP client, on standard input and output
    Mcp(mcp::Options),
    /// Join standard input and output to the relay, for `adom-bridge connect --via`
    #[command(hide = true)]
    Link,
    /// Keep one folder mirrored, for `set_project_watch`
    #[command(hide = true)]
    Mirror { record: std::path::PathBuf },
}

#[derive(Clone)]
pub struct Request {
    pub home: Home,
    pub target: Option<String>,
    pub call: Call,
    /// Other desktops are getting the same call.
    pub is_one_of_many: bool,
    /// A mirror is calling, so a sync removes only what it brought itself.
    pub is_mirror: bool,
    pub observer: Observer,
}

impl Request {
    pub fn new(home: Home, target: Option<String>, call: Call) -> Self {
        Self {
            home,
            target,
            call,
            is_one_of_many: false,
            is_mirror: false,
            observer: Observer::default(),
        }
    }

    /// A call from an agent on this machine.
    pub fn from_agent(home: Home, aim: Aim, verb: &str, args: Fields) -> Self {
        let container_name = Some(gethostname::gethostname().to_string_lossy().into_owned());
        let caller = Caller { ai_thread: aim.ai_thread, container_name, delegate: None };
        let call = Call { caller, streams: true, ..Call::new(verb, args) };
        Self::new(home, aim.target.filter(|target| !target.is_empty()), call)
    }

    /// Another verb, from the same caller to the same desktop.
    pub fn asking(&self, verb: &str, args: Fields) -> Self {
        Self {
            call: Call {
                caller: self.call.caller.clone(),
                streams: true,
                ..Call::new(verb, args)
            },
            ..self.clone()
        }
    }

    pub fn is_broadcast(&self) -> bool {
        self.target
            .as_ref()
            .is_some_and(|target| target.eq_ignore_ascii_case("all"))
    }
}

impl CommandLine {
    /// `None` when there was no verb, and the usage has been printed.
    pub fn into_request(self, home: Home) -> Result<Option<Request>> {
        let about =
            |words: &[String]| Fields::from_iter([("topic".to_owned(), words.join(" ").into())]);
        let (verb, args) = match &self.words[..] {
            [] => return Ok(Self::command().print_help().map(|()| None)?),
            [verb, ..] if self.help => ("help", about(std::slice::from_ref(verb))),
            [topic, help] if help == "help" => ("help", about(std::slice::from_ref(topic))),
            [help, words @ ..]
                if help == "help" && words.first().is_some_and(|word| !is_json(word)) =>
            {
                ("help", about(words))
            }
            [verb, rest @ ..] => (verb.as_str(), arguments(verb, rest)?),
        };
        Ok(Some(Request::from_agent(home, self.aim, verb, args)))
    }
}

fn is_json(word: &str) -> bool {
    word == "-" || word.trim_start().starts_with(['{', '[', '@'])
}

fn arguments(verb: &str, words: &[String]) -> Result<Fields> {
    let is_grouped =
        || catalog::find(verb).is_none_or(|spec| spec.args.iter().any(|arg| arg.name == "sub"));
    let (sub, json) = match words {
        [] => (None, None),
        [json] if is_json(json) => (None, Some(json)),
        [sub] if is_grouped() => (Some(sub), None),
        [sub, json] if !is_json(sub) && is_grouped() => (Some(sub), Some(json)),
        _ => {
            return Err(with_example(
                verb,
                Error::invalid(
                    "The arguments are one JSON object in single quotes, or @file, or - for standard input.",
                ),
            ));
        }
    };
    let text = json.map(|json| text_of(json)).transpose()?;
    let mut args: Fields = text
        .map_or(Ok(Fields::new()), |text| args::parse_json(&text))
        .map_err(|error| with_example(verb, error))?;
    args.extend(sub.map(|sub| ("sub".to_owned(), sub.as_str().into())));
    Ok(args)
}

fn with_example(verb: &str, error: Error) -> Error {
    match catalog::find(verb).filter(|_| error.hint.is_none()) {
        Some(spec) => error.hint(format!("Example: {}", spec.usage())),
        None => error,
    }
}

fn text_of(word: &str) -> Result<String> {
    let (name, source): (_, Box<dyn Read>) = match word.strip_prefix('@') {
        Some(path) => {
            (path, Box::new(std::fs::File::open(path).map_err(|cause| Error::io(path, cause))?))
        }
        None if word == "-" => ("standard input", Box::new(std::io::stdin())),
        None => return Ok(word.to_owned()),
    };
    let mut bytes = Vec::new();
    source
        .take(args::MAX_BYTES as u64 + 1)
        .read_to_end(&mut bytes)
        .map_err(|cause| Error::io(name, cause))?;
    if bytes.len() > args::MAX_BYTES {
        return Err(args::too_large());
    }
    adom_os::store::decode(&bytes).map_err(|cause| Error::invalid(format!("{name}: {cause}.")))
}
