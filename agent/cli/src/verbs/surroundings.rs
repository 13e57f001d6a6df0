//! Recognising what kind of machine the agent runs on, and so how a desktop can reach it.

use std::path::Path;

use schemars::JsonSchema;
use serde::Serialize;

use crate::env;

/// code-server replaces this in `VSCODE_PROXY_URI` with the port to reach.
const PORT_PLACEHOLDER: &str = "{{port}}";

#[derive(Clone, Copy, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Environment {
    Codespaces,
    CodeServer,
    Ssh,
    Docker,
}

/// The ways in which a desktop can reach this machine.
pub struct Surroundings {
    pub environment: Environment,
    /// The URL of the relay's link port from outside.
    pub public_url: Option<String>,
    /// A command that a desktop can run in order to start a program on this machine.
    pub via: Option<String>,
    /// What the agent should know about using the URL or the command.
    pub advice: String,
}

impl Surroundings {
    /// Recognises the machine by its environment variables, or returns `None` if it cannot.
    pub fn detect(link_port: u16) -> Option<Self> {
        codespaces(link_port)
            .or_else(|| code_server(link_port))
            .or_else(ssh)
            .or_else(docker)
    }

    /// Describes a machine that a desktop can reach only by the command `via`. `requirement` is
    /// what the desktop must be able to do for that command to work.
    fn without_open_port(environment: Environment, via: String, requirement: &str) -> Self {
        let advice = format!(
            "`command` works only through a forwarded port. `via_command` needs none, if the \
             desktop can {requirement}."
        );
        Self { environment, public_url: None, via: Some(via), advice }
    }
}

fn codespaces(port: u16) -> Option<Surroundings> {
    let name = shell_safe_variable("CODESPACE_NAME")?;
    let domain = shell_safe_variable("GITHUB_CODESPACES_PORT_FORWARDING_DOMAIN")?;
    Some(Surroundings {
        environment: Environment::Codespaces,
        public_url: Some(format!("wss://{name}-{port}.{domain}/")),
        via: Some(format!("gh codespace ssh -c {name} --")),
        advice: format!(
            "First open the link port, which admits only paired desktops: gh codespace ports \
             visibility {port}:public -c {name}"
        ),
    })
}

fn code_server(port: u16) -> Option<Surroundings> {
    let pattern = env::text("VSCODE_PROXY_URI")?;
    if !pattern.contains(PORT_PLACEHOLDER) {
        return None;
    }
    let address = pattern
        .strip_prefix("https://")?
        .replace(PORT_PLACEHOLDER, &port.to_string());
    let advice =
        "The URL is the editor's proxy, which must let that path through without a sign-in.";
    Some(Surroundings {
        environment: Environment::CodeServer,
        public_url: Some(format!("wss://{address}")),
        via: None,
        advice: advice.into(),
    })
}

fn ssh() -> Option<Surroundings> {
    let connection = env::text("SSH_CONNECTION")?;
    // Dropping an unsafe word leaves too few words, so the machine is then not recognised.
    let words: Vec<_> = connection.split(' ').filter(|word| is_shell_safe(word)).collect();
    let [_client_host, _client_port, host, port] = words.as_slice() else { return None };
    let user = shell_safe_variable("USER")?;

    let via = format!("ssh -p {port} {user}@{host}");
    Some(Surroundings::without_open_port(Environment::Ssh, via, "ssh here with a key"))
}

fn docker() -> Option<Surroundings> {
    let container = shell_safe_variable("HOSTNAME")?;
    if !Path::new("/.dockerenv").exists() {
        return None;
    }
    let via = format!("docker exec -i {container}");
    Some(Surroundings::without_open_port(Environment::Docker, via, "reach this container's Docker"))
}

fn shell_safe_variable(name: &str) -> Option<String> {
    env::text(name).filter(|value| is_shell_safe(value))
}

/// Says whether a word can go into a command that the owner will paste into any shell.
fn is_shell_safe(word: &str) -> bool {
    let looks_like_flag = word.starts_with('-');
    !looks_like_flag && word.chars().all(|c| c.is_ascii_alphanumeric() || ".-_:".contains(c))
}
