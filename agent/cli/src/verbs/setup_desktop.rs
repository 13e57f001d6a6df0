//! `setup_desktop`, which starts the relay and gives the command that pairs a desktop with it.
//!
//! `register_container` is here too, because agents know it from Adom's published interface. It
//! would need an Adom account, so it prepares the same pairing and returns that inside an error.

use std::path::PathBuf;

use adom_link::dial::Address;
use adom_os::{Home, store};
use adom_protocol::{Code, Error, Reply, Result, ServerConfig, VerbSpec, check_name};
use adom_relay::verbs::{JOIN_TOKEN, JoinDetails, JoinRequest};
use adom_relay::{CodeKind, Store};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::local_verb::{LocalCall, LocalVerb};
use super::surroundings::{Environment, Surroundings};
use crate::client::call_relay;
use crate::request::Request;
use crate::{env, serve};

/// The command asks for the code, because other users of a computer can read a command line.
const COMMAND: &str = "adom-bridge connect --run";
const HINT: &str = "Ask the owner to run `command` on their computer and paste `pairing_code` \
    into it, then check with `adom-desktop ping`.";
const LOOPBACK_ADVICE: &str = "This URL works only on this machine or through a forwarded port. \
    Otherwise call again with {\"url\":\"wss://…\"}, or have them run: adom-bridge connect --via \
    \"ssh <this machine>\" --run";

pub const SETUP_DESKTOP: LocalVerb =
    LocalVerb { names: &["setup_desktop"], spec: setup_spec, run: setup };

pub const REGISTER_CONTAINER: LocalVerb =
    LocalVerb { names: &["register_container"], spec: register_spec, run: register };

fn setup_spec() -> VerbSpec {
    let summary = "Start the relay if need be, and give the command that pairs a desktop with it.";
    VerbSpec::new("setup", "setup_desktop", summary)
        .typed::<Args, Pairing>()
        .notes(
            "The code is a secret: it lets one desktop join, within an hour. `url` and `name` are \
             remembered.",
        )
        .example(r#"{"url":"wss://box.example.com/proxy/8765/"}"#)
}

fn register_spec() -> VerbSpec {
    let summary =
        "Always fails, as this relay has no Adom account; the error holds a pairing code.";
    VerbSpec::new("setup", "register_container", summary).typed::<Args, Pairing>()
}

#[derive(Deserialize, JsonSchema)]
struct Args {
    #[serde(flatten)]
    settings: PublicSettings,
    /// Give a code for any number of desktops, which works until a target_revoke.
    #[serde(default)]
    reusable: bool,
    /// With false, a code for one desktop has no time limit.
    expires: Option<bool>,
}

impl Args {
    fn code_kind(&self) -> Result<CodeKind> {
        match (self.reusable, self.expires) {
            (true, Some(true)) => Err(Error::invalid("A reusable code does not expire.")),
            (true, _) => Ok(CodeKind::Reusable),
            (false, Some(false)) => Ok(CodeKind::OnceWithoutExpiry),
            (false, _) => Ok(CodeKind::Once),
        }
    }
}

/// How the relay appears to desktops. These are among the verb's arguments, and are also stored.
#[derive(Default, PartialEq, Serialize, Deserialize, JsonSchema)]
struct PublicSettings {
    /// Where the desktop can reach the relay's link port. Default: the URL of the proxy in front of
    /// this machine, if one is detected, or else loopback.
    #[schemars(extend("aliases" = ["publicUrl"]))]
    url: Option<String>,
    /// The name that the owner sees for this relay. Default: the host name.
    name: Option<String>,
}

impl PublicSettings {
    /// Checks the settings that were given, and takes the others from `remembered`.
    fn merged_with(self, remembered: &Self) -> Result<Self> {
        let url = match self.url {
            Some(url) => Some(url.parse::<Address>()?.url),
            None => remembered.url.clone(),
        };
        if let Some(name) = &self.name {
            check_name(name)?;
        }
        let name = self.name.or_else(|| remembered.name.clone());
        Ok(Self { url, name })
    }
}

#[derive(Serialize, JsonSchema)]
struct Pairing {
    /// The command for the owner to run on the desktop.
    command: String,
    /// The secret code to paste into that command, or into adom-bridge's window.
    pairing_code: String,
    /// What the code contains: the relay's name, its URL and its join token.
    server_config: ServerConfig,
    /// What this machine was recognised as, when no `url` is given.
    #[serde(skip_serializing_if = "Option::is_none")]
    environment: Option<Environment>,
    /// A command to use in place of `command`, which needs no open port.
    #[serde(skip_serializing_if = "Option::is_none")]
    via_command: Option<String>,
    /// What to do next.
    #[serde(rename = "_hint", skip_serializing_if = "String::is_empty")]
    hint: String,
}

fn setup(call: &LocalCall<'_>) -> Result<Reply> {
    let pairing = prepare_pairing(call.request, call.args()?)?;
    Ok(Reply::of(pairing))
}

fn register(call: &LocalCall<'_>) -> Result<Reply> {
    let mut pairing = prepare_pairing(call.request, call.args()?)?;
    // The hint moves from the pairing to the error, so that the reply has it only once.
    let hint = std::mem::take(&mut pairing.hint);
    Err(Error::new(Code::NOT_ADOM_CLOUD, "This relay cannot be registered with an Adom account.")
        .hint(hint)
        .with_all(pairing))
}

fn prepare_pairing(request: &Request, args: Args) -> Result<Pairing> {
    let join_request = JoinRequest { kind: args.code_kind()? };
    let home = &request.home;
    let remembered: PublicSettings = store::load(&settings_file(home))?.unwrap_or_default();
    let settings = args.settings.merged_with(&remembered)?;

    let uses_own_relay = env::text("ADOM_API").is_none();
    if uses_own_relay {
        serve::ensure_supervised(home)?;
    }
    let join_args = Reply::of(join_request).fields;
    let join_details = call_relay(&request.for_verb(JOIN_TOKEN, join_args))?.into_result()?;

    if settings != remembered {
        home.create_folder(Store::folder_in(home))?;
        store::save(&settings_file(home), &settings)?;
    }
    let name = settings.name.unwrap_or_else(|| default_relay_name(request));
    Ok(describe_pairing(name, settings.url, join_details))
}

fn settings_file(home: &Home) -> PathBuf {
    Store::folder_in(home).join("public.json")
}

fn default_relay_name(request: &Request) -> String {
    match &request.call.caller.container_name {
        Some(hostname) if check_name(hostname).is_ok() => hostname.clone(),
        _ => "relay".into(),
    }
}

fn describe_pairing(name: String, chosen_url: Option<String>, details: JoinDetails) -> Pairing {
    let JoinDetails { auth_token, link_port } = details;
    let loopback_url = format!("ws://127.0.0.1:{link_port}/");

    if let Some(url) = chosen_url {
        return Pairing::new(ServerConfig { name, url, auth_token }, HINT.into());
    }
    let Some(surroundings) = Surroundings::detect(link_port) else {
        let config = ServerConfig { name, url: loopback_url, auth_token };
        return Pairing::new(config, format!("{HINT} {LOOPBACK_ADVICE}"));
    };

    let Surroundings { environment, public_url, via, advice } = surroundings;
    let config = ServerConfig { name, url: public_url.unwrap_or(loopback_url), auth_token };
    Pairing {
        environment: Some(environment),
        via_command: via.map(|via| format!("adom-bridge connect --via \"{via}\" --run")),
        ..Pairing::new(config, format!("{HINT} {advice}"))
    }
}

impl Pairing {
    fn new(server_config: ServerConfig, hint: String) -> Self {
        let pairing_code = server_config.pairing_code();
        Self {
            command: COMMAND.into(),
            pairing_code,
            server_config,
            environment: None,
            via_command: None,
            hint,
        }
    }
}
