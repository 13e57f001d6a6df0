//! What `config.json` holds, and the rules that its content must meet.

use std::time::Duration;

use adom_link::dial::Address;
use adom_owner_api::{Preferences, Server, expand_path};
use adom_platform::Applications;
use adom_protocol::{Error, Fields, Result, check_name};
use serde::{Deserialize, Serialize};

use crate::principal::Origin;
use crate::support::system::downloads;

const DEFAULT_PROMPT_LIFETIME_SECONDS: u32 = 600;

/// The content of `config.json`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Config {
    /// The paired relays.
    pub servers: Vec<Server>,
    /// The folders that every agent may use without a grant, as the owner wrote them.
    pub shared_folders: Vec<String>,
    /// More folders that confined commands may read, as the owner wrote them.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub toolchain_folders: Vec<String>,
    /// The owner's settings.
    #[serde(flatten)]
    pub preferences: Preferences,
    /// The keys that the daemon does not know. The bridges' settings are among them.
    #[serde(flatten)]
    pub unknown: Fields,
}

/// A value that failed a check.
pub(super) struct InvalidValue {
    /// The way to the value, such as `servers[1].url`.
    pub key: String,
    /// What is wrong with it.
    pub error: Error,
}

impl InvalidValue {
    fn at(key: &str, error: Error) -> Self {
        Self { key: key.to_owned(), error }
    }
}

impl Config {
    /// Returns how long a prompt waits for the owner's answer.
    pub fn prompt_lifetime(&self) -> Duration {
        let configured = self.preferences.approval_timeout_seconds;
        Duration::from_secs(configured.unwrap_or(DEFAULT_PROMPT_LIFETIME_SECONDS).into())
    }

    /// Returns what is known of applications, with those that the owner has hidden.
    pub fn applications(&self) -> Applications {
        Applications::hiding(&self.preferences.hidden_applications)
    }

    /// Fails if input to the application with this name takes full control.
    pub fn check_usable_alone(&self, app: &str) -> Result<()> {
        let Some(restriction) = self.applications().restriction(app) else { return Ok(()) };
        let message = format!("{app:?} {}, so it cannot be granted alone.", restriction.reason());
        Err(Error::invalid(message).hint("Input to it needs `input`, which is full control."))
    }

    /// Finds a relay by its name, in any letter case.
    pub fn server(&self, name: &str) -> Option<&Server> {
        self.servers.iter().find(|server| is_same_name(&server.name, name))
    }

    /// Adds a relay in place of any with the same name or key, and says whether it is new.
    pub fn put_server(&mut self, mut server: Server) -> bool {
        let id = server.id();
        // A relay that was stored under two names would be dialled twice, and each new link would
        // replace the other.
        let is_same = |old: &mut Server| is_same_name(&old.name, &server.name) || old.id() == id;
        let replaced: Vec<_> = self.servers.extract_if(.., is_same).collect();
        let is_new = replaced.is_empty();

        // The settings that this release does not know are carried over from the replaced entries.
        server.unknown = replaced.into_iter().flat_map(|old| old.unknown).collect();
        self.servers.push(server);
        is_new
    }

    /// Lists the [`Origin`] of each paired relay, which holds the relay's key and its name.
    pub(crate) fn relay_origins(&self) -> impl Iterator<Item = Origin> {
        self.servers.iter().filter_map(|server| Origin::of_relay(server).ok())
    }

    /// Lists the folders that need no grant: Downloads, and then the shared ones.
    pub(crate) fn open_folders(&self) -> Vec<String> {
        let mut folders = vec![downloads()];
        folders.extend(
            self.shared_folders
                .iter()
                .filter_map(|folder| expand_path(folder).ok()),
        );
        folders.iter().map(|folder| folder.display().to_string()).collect()
    }

    /// Finds the first value that is not allowed.
    pub(super) fn check(&self) -> Result<(), InvalidValue> {
        if let Some(name) = &self.preferences.client_name {
            check_name(name).map_err(|error| InvalidValue::at("client_name", error))?;
        }
        for (index, server) in self.servers.iter().enumerate() {
            let with_full_key = |InvalidValue { key, error }| InvalidValue {
                key: format!("servers[{index}].{key}"),
                error,
            };
            check_server_values(server).map_err(with_full_key)?;
            check_server_is_unique(server, &self.servers[..index]).map_err(with_full_key)?;
        }
        check_folders("shared_folders", &self.shared_folders)?;
        check_folders("toolchain_folders", &self.toolchain_folders)
    }
}

fn check_folders(key: &str, folders: &[String]) -> Result<(), InvalidValue> {
    for (index, folder) in folders.iter().enumerate() {
        if let Err(error) = expand_path(folder) {
            return Err(InvalidValue { key: format!("{key}[{index}]"), error });
        }
    }
    Ok(())
}

/// Checks a relay's name, address and token.
pub fn check_server(server: &Server) -> Result<()> {
    check_server_values(server).map_err(|invalid| invalid.error)
}

fn check_server_values(server: &Server) -> Result<(), InvalidValue> {
    check_name(&server.name).map_err(|error| InvalidValue::at("name", error))?;
    let address = server.url.parse::<Address>();
    address.map_err(|error| InvalidValue::at("url", error))?;
    server.token().map_err(|error| InvalidValue::at("authToken", error))?;
    Ok(())
}

fn check_server_is_unique(server: &Server, earlier: &[Server]) -> Result<(), InvalidValue> {
    for other in earlier {
        let repeated_key = if is_same_name(&other.name, &server.name) {
            "name"
        } else if other.id() == server.id() {
            // The id comes from the relay's public key, which the token holds.
            "authToken"
        } else {
            continue;
        };
        let error = Error::invalid(format!("it repeats the server {:?}.", other.name));
        return Err(InvalidValue::at(repeated_key, error));
    }
    Ok(())
}

fn is_same_name(left: &str, right: &str) -> bool {
    left.to_lowercase() == right.to_lowercase()
}
