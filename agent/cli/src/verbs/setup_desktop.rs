use adom_link::dial::Address;
use adom_os::store;
use adom_protocol::{Code, Error, Fields, Result, ServerConfig, VerbSpec, check_name};
use adom_relay::Store;
use adom_relay::verbs::{JOIN_TOKEN, Joining};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::surroundings::{self, Environment};
use super::{Local, typed};
use crate::client::call_relay;
use crate::client::endpoint::variable;
use crate::invocation::Request;
use crate::serve;

pub(super) const VERB: Local = Local {
    names: &["setup_desktop"],
    spec: || {
        VerbSpec::new("setup", "setup_desktop", "Start the relay if need be, and give the command that pairs a desktop with it.")
            .typed::<Args, Pairing>()
            .notes("The code is a secret: it lets a desktop join until target_revoke changes it. `url` and `name` are remembered.")
            .example(r#"{"url":"wss://box.example.com/proxy/8765/"}"#)
    },
    run: |request, spec| typed(request, spec, run),
};

pub(super) const REGISTER: Local = Local {
    names: &["register_container"],
    spec: || {
        VerbSpec::new(
            "setup",
            "register_container",
            "Adom's accounts are private, so this fails, with the pairing to use instead.",
        )
        .typed::<Args, Pairing>()
    },
    run: |request, spec| typed(request, spec, register),
};

fn register(request: &Request, given: Args) -> Result<Pairing> {
    let mut pairing = run(request, given)?;
    Err(Error::new(Code::NOT_ADOM_CLOUD, "This relay cannot be registered with an Adom account.")
        .hint(std::mem::take(&mut pairing.hint))
        .with_all(pairing))
}

#[derive(Default, PartialEq, Serialize, Deserialize, JsonSchema)]
struct Args {
    /// Where the desktop can reach the relay's link port. Default: a recognised proxy's, or this machine's loopback.
    #[schemars(extend("aliases" = ["publicUrl"]))]
    url: Option<String>,
    /// What the owner sees this relay as. Default: the host name.
    name: Option<String>,
}

#[derive(Serialize, JsonSchema)]
struct Pairing {
    /// For the owner to run on the desktop.
    command: String,
    pairing_code: String,
    server_config: ServerConfig,
    /// What this machine was recognised as, when no `url` is given.
    #[serde(skip_serializing_if = "Option::is_none")]
    environment: Option<Environment>,
    /// In place of `command`, with no port to open.
    #[serde(skip_serializing_if = "Option::is_none")]
    via_command: Option<String>,
    #[serde(rename = "_hint", skip_serializing_if = "String::is_empty")]
    hint: String,
}

const HINT: &str =
    "Ask the owner to run `command` on their computer, then check with `adom-desktop ping`.";
const LOOPBACK_ADVICE: &str = "This URL works only on this machine or through a forwarded port. Otherwise call again with {\"url\":\"wss://…\"}, \
    or have them run: adom-bridge connect --via \"ssh <this machine>\" --run";

fn run(request: &Request, given: Args) -> Result<Pairing> {
    let remembered_file = Store::folder_in(&request.home).join("public.json");
    let remembered: Args = store::load(&remembered_file)?.unwrap_or_default();
    let chosen = Args {
        url: given
            .url
            .map(|url| url.parse::<Address>().map(|address| address.url))
            .transpose()?
            .or(remembered.url.clone()),
        name: given
            .name
            .map(|name| check_name(&name).map(|()| name))
            .transpose()?
            .or(remembered.name.clone()),
    };
    if variable("ADOM_API").is_none() {
        serve::ensure_supervised(&request.home)?;
    }
    let Joining { auth_token, link_port } =
        call_relay(&request.asking(JOIN_TOKEN, Fields::new()))?.into_result()?;
    if chosen != remembered {
        request.home.folder(Store::folder_in(&request.home))?;
        store::save(&remembered_file, &chosen)?;
    }

    let hostname = request
        .call
        .caller
        .container_name
        .clone()
        .filter(|name| check_name(name).is_ok());
    let found = surroundings::recognise(link_port).filter(|_| chosen.url.is_none());
    let url = chosen
        .url
        .clone()
        .or(found.as_ref().and_then(|found| found.url.clone()));
    let server_config = ServerConfig {
        name: chosen.name.or(hostname).unwrap_or_else(|| "relay".into()),
        url: url.unwrap_or_else(|| format!("ws://127.0.0.1:{link_port}/")),
        auth_token,
    };
    let pairing_code = server_config.pairing_code();
    let hint = match (&found, &chosen.url) {
        (Some(found), _) => format!("{HINT} {}", found.advice),
        (None, None) => format!("{HINT} {LOOPBACK_ADVICE}"),
        (None, Some(_)) => HINT.into(),
    };
    Ok(Pairing {
        command: format!("adom-bridge connect {pairing_code} --run"),
        pairing_code,
        server_config,
        environment: found.as_ref().map(|found| found.environment),
        via_command: found
            .and_then(|found| found.via)
            .map(|via| format!("adom-bridge connect --via \"{via}\" --run")),
        hint,
    })
}
