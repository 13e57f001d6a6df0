//! Recognising where the agent's machine is, and so how a desktop can reach it.

use std::path::Path;

use schemars::JsonSchema;
use serde::Serialize;

use crate::client::endpoint::variable;

#[derive(Clone, Copy, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Environment {
    Codespaces,
    CodeServer,
    Ssh,
    Docker,
}

pub struct Surroundings {
    pub environment: Environment,
    /// The link port's address from outside.
    pub url: Option<String>,
    /// A command of the desktop's that leads here.
    pub via: Option<String>,
    pub advice: String,
}

/// These go into commands for the owner to paste into any shell.
fn is_plain(word: &str) -> bool {
    !word.starts_with('-') && word.chars().all(|c| c.is_ascii_alphanumeric() || ".-_:".contains(c))
}

fn word(name: &str) -> Option<String> {
    variable(name).filter(|word| is_plain(word))
}

fn codespaces(port: u16) -> Option<Surroundings> {
    let (name, domain) =
        (word("CODESPACE_NAME")?, word("GITHUB_CODESPACES_PORT_FORWARDING_DOMAIN")?);
    Some(Surroundings {
        environment: Environment::Codespaces,
        url: Some(format!("wss://{name}-{port}.{domain}/")),
        via: Some(format!("gh codespace ssh -c {name} --")),
        advice: format!(
            "First open the link port, which admits only paired desktops: gh codespace ports visibility {port}:public -c {name}"
        ),
    })
}

fn code_server(port: u16) -> Option<Surroundings> {
    let pattern = variable("VSCODE_PROXY_URI").filter(|pattern| pattern.contains("{{port}}"))?;
    Some(Surroundings {
        environment: Environment::CodeServer,
        url: Some(format!(
            "wss://{}",
            pattern
                .strip_prefix("https://")?
                .replace("{{port}}", &port.to_string())
        )),
        via: None,
        advice:
            "The URL is the editor's proxy, which must let that path through without a sign-in."
                .into(),
    })
}

fn through(environment: Environment, via: String, what: &str) -> Surroundings {
    let advice = format!(
        "`command` works only through a forwarded port. `via_command` needs none, if the desktop can {what}."
    );
    Surroundings { environment, url: None, via: Some(via), advice }
}

fn ssh() -> Option<Surroundings> {
    let connection = variable("SSH_CONNECTION")?;
    let [_, _, host, port] = connection
        .split(' ')
        .filter(|word| is_plain(word))
        .collect::<Vec<_>>()[..]
    else {
        return None;
    };
    Some(through(
        Environment::Ssh,
        format!("ssh -p {port} {}@{host}", word("USER")?),
        "ssh here with a key",
    ))
}

fn docker() -> Option<Surroundings> {
    let name = word("HOSTNAME").filter(|_| Path::new("/.dockerenv").exists())?;
    Some(through(
        Environment::Docker,
        format!("docker exec -i {name}"),
        "reach this container's Docker",
    ))
}

pub fn recognise(link_port: u16) -> Option<Surroundings> {
    codespaces(link_port)
        .or_else(|| code_server(link_port))
        .or_else(ssh)
        .or_else(docker)
}
