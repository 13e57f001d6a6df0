//! `adom-bridge credential`, with which the owner saves sign-ins for agents to use.

use std::io::{IsTerminal, stdin};

use adom_os::Home;
use adom_owner_api::{CredentialView, Credentials, NewCredential, Request};
use adom_protocol::args::Nothing;
use adom_protocol::secret::Password;
use anyhow::{Context, Result};

use super::output::print_answer;
use crate::client::Client;

#[derive(clap::Subcommand)]
pub enum Action {
    /// Save a sign-in in the system's keychain; its password is asked for, or read from a pipe
    Add {
        /// The name by which agents ask for it; a sign-in with the same name is replaced
        name: String,
        /// The site that it is for, such as github.com; repeat this if it spans several
        #[arg(long = "origin", visible_alias = "site", value_name = "SITE", required = true)]
        sites: Vec<String>,
        /// The user name, which agents can see once it is filled in
        #[arg(long, visible_alias = "user", value_name = "NAME")]
        username: Option<String>,
    },
    /// List the saved sign-ins
    List,
    /// Remove a saved sign-in, and its password from the keychain
    Remove {
        /// The sign-in's name, as `list` shows it
        name: String,
    },
}

pub fn run(home: &Home, action: Action) -> Result<()> {
    adom_log::to_stderr_on_request();
    match action {
        Action::Add { name, sites, username } => {
            // The password comes first, so that the state folder is not held while the owner types.
            let password = read_password().context("cannot read the password")?;
            let username = username.unwrap_or_default();
            let new = NewCredential { name, sites, username, password };
            let saved: CredentialView =
                Client::connect(home)?.request(Request::AddCredential(new))?;
            let message =
                format!("Saved {}. You are asked each time it is used.", describe(&saved));
            print_answer(&saved, &message)
        }
        Action::List => {
            let list: Credentials = Client::connect(home)?.request(Request::Credentials)?;
            let mut lines: Vec<_> = list.credentials.iter().map(describe).collect();
            if lines.is_empty() {
                lines.push("No sign-in is saved.".to_owned());
            }
            print_answer(&list, &lines.join("\n"))
        }
        Action::Remove { name } => {
            let answer: Nothing =
                Client::connect(home)?.request(Request::RemoveCredential { name })?;
            print_answer(&answer, "Removed.")
        }
    }
}

/// Asks at the terminal without showing what is typed, or else reads a line of standard input.
fn read_password() -> std::io::Result<Password> {
    if stdin().is_terminal() {
        return rpassword::prompt_password("Password: ").map(Password);
    }
    let first_line = stdin().lines().next().transpose()?;
    Ok(Password(first_line.unwrap_or_default()))
}

fn describe(credential: &CredentialView) -> String {
    format!("{}, for {}", credential.name, credential.origins.join(" and "))
}
