//! `config.json`, which the owner may edit by hand while the daemon runs.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use adom_link::dial::Address;
use adom_os::store;
use adom_protocol::json::Fault;
use adom_protocol::{Code, Error, Fields, JoinToken, Result, check_name};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use tokio::sync::watch;

use crate::Principal;
use crate::principal::Origin;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Config {
    pub servers: Vec<Server>,
    pub shared_folders: Vec<String>,
    #[serde(flatten)]
    pub preferences: Preferences,
    #[serde(flatten)]
    pub unknown: Fields,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Preferences {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub client_name: Option<String>,
    pub shell_auto_approve_permanent: bool,
    pub require_caller_identity: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub approval_timeout_seconds: Option<u32>,
    pub always_show_window_on_launch: bool,
    pub theme: Theme,
    pub update_mode: crate::update::Mode,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub update_feed: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub update_public_key: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Theme {
    #[default]
    System,
    Light,
    Dark,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Server {
    pub name: String,
    pub url: String,
    pub auth_token: String,
    /// A command that reaches the relay's machine, used in place of dialling `url`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub via: Option<String>,
    #[serde(default = "yes")]
    pub auto_connect: bool,
    #[serde(default = "yes")]
    pub enabled: bool,
    #[serde(flatten)]
    pub unknown: Fields,
}

fn yes() -> bool {
    true
}

impl Server {
    pub fn new(name: String, url: String, auth_token: String) -> Self {
        Self {
            name,
            url,
            auth_token,
            via: None,
            auto_connect: true,
            enabled: true,
            unknown: Fields::new(),
        }
    }

    pub fn token(&self) -> Result<JoinToken> {
        self.auth_token.parse()
    }

    pub(crate) fn origin(&self) -> Result<Origin> {
        Ok(Origin {
            principal: Principal::Relay(self.token()?.relay),
            name: self.name.clone(),
        })
    }

    /// Short, and the same for as long as the relay keeps its key.
    pub fn id(&self) -> String {
        self.token()
            .map(|token| hex::encode(&token.relay.0[..6]))
            .unwrap_or_default()
    }

    pub fn check(&self) -> Result<()> {
        self.check_keys().map_err(|wrong| wrong.error)
    }

    fn check_keys(&self) -> Result<(), WrongKey> {
        check_name(&self.name).map_err(at("name"))?;
        self.url.parse::<Address>().map_err(at("url"))?;
        self.token().map_err(at("authToken"))?;
        Ok(())
    }
}

/// A value that failed a check, and its key, such as `servers[1].url`.
struct WrongKey {
    key: String,
    error: Error,
}

fn at(key: impl Into<String>) -> impl FnOnce(Error) -> WrongKey {
    |error| WrongKey { key: key.into(), error }
}

impl Config {
    pub fn prompt_lifetime(&self) -> Duration {
        Duration::from_secs(self.preferences.approval_timeout_seconds.unwrap_or(600).into())
    }

    pub fn server(&self, name: &str) -> Option<&Server> {
        self.servers
            .iter()
            .find(|server| server.name.to_lowercase() == name.to_lowercase())
    }

    /// Adds a server, or updates the one of its name. Says whether it is new.
    pub fn put_server(&mut self, mut server: Server) -> bool {
        let (name, id) = (server.name.to_lowercase(), server.id());
        // One relay under two names would have two links, each pushing the other out.
        let is_same = |old: &mut Server| old.name.to_lowercase() == name || old.id() == id;
        let replaced: Vec<_> = self.servers.extract_if(.., is_same).collect();
        server.unknown = replaced.iter().flat_map(|old| old.unknown.clone()).collect();
        self.servers.push(server);
        replaced.is_empty()
    }

    fn check(&self) -> Result<(), WrongKey> {
        if let Some(name) = &self.preferences.client_name {
            check_name(name).map_err(at("client_name"))?;
        }
        for index in 0..self.servers.len() {
            self.check_server(index).map_err(|WrongKey { key, error }| WrongKey {
                key: format!("servers[{index}].{key}"),
                error,
            })?;
        }
        for (index, folder) in self.shared_folders.iter().enumerate() {
            crate::files::expand(folder).map_err(at(format!("shared_folders[{index}]")))?;
        }
        Ok(())
    }

    fn check_server(&self, index: usize) -> Result<(), WrongKey> {
        let server = &self.servers[index];
        server.check_keys()?;
        for earlier in &self.servers[..index] {
            let repeats = Error::invalid(format!("it repeats the server {:?}.", earlier.name));
            if earlier.name.to_lowercase() == server.name.to_lowercase() {
                return Err(at("name")(repeats));
            }
            if earlier.id() == server.id() {
                return Err(at("authToken")(repeats));
            }
        }
        Ok(())
    }
}

type Stamp = Option<(SystemTime, u64)>;

pub(crate) struct ConfigFile {
    path: PathBuf,
    /// The file as it was when `good` was read. Also held through a rewrite.
    stamp: Mutex<Stamp>,
    good: watch::Sender<Arc<Config>>,
}

impl ConfigFile {
    pub fn open(path: PathBuf) -> Result<Self> {
        let stamp = Mutex::new(stamp_of(&path));
        Ok(Self { good: watch::Sender::new(Arc::new(read(&path, false)?)), stamp, path })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// What the file says now. While it is broken this is an error, so nothing is allowed on a guess.
    pub fn current(&self) -> Result<Arc<Config>> {
        let (mut known, now) = (self.stamp.lock(), stamp_of(&self.path));
        if *known != now {
            self.good.send_replace(Arc::new(read(&self.path, known.is_some())?));
            *known = now;
        }
        Ok(self.last_good())
    }

    /// The error for a setting that is found to be wrong only when it is used.
    pub fn invalid(&self, key: &str, cause: &str) -> Error {
        let text = store::read_json(&self.path).ok().flatten().unwrap_or_default();
        let fault = Fault::at(&text, key, cause);
        Error::new(Code::INVALID_CONFIG, format!("{}.", store::faulty(&self.path, fault)))
    }

    pub fn last_good(&self) -> Arc<Config> {
        self.good.borrow().clone()
    }

    pub fn subscribe(&self) -> watch::Receiver<Arc<Config>> {
        self.good.subscribe()
    }

    /// Applies a change on top of any edit by hand.
    pub fn edit<T>(&self, change: impl FnOnce(&mut Config) -> Result<T>) -> Result<T> {
        let mut known = self.stamp.lock();
        let before = read(&self.path, known.is_some())?;
        let mut config = before.clone();
        let outcome = change(&mut config)?;
        if config != before {
            config
                .check()
                .map_err(|wrong| Error::invalid(format!("`{}`: {}", wrong.key, wrong.error)))?;
            store::save(&self.path, &config)?;
            *known = stamp_of(&self.path);
            self.good.send_replace(Arc::new(config));
        }
        Ok(outcome)
    }
}

fn stamp_of(path: &Path) -> Stamp {
    let metadata = path.metadata().ok()?;
    Some((metadata.modified().ok()?, metadata.len()))
}

fn unreadable(why: String) -> Error {
    Error::new(Code::CONFIG_UNREADABLE, why)
        .hint("The owner must correct the file, which is left as it is.")
}

/// A missing file is an empty config only where there has never been one.
fn read(path: &Path, has_existed: bool) -> Result<Config> {
    match load(path).map_err(|cause| unreadable(format!("{cause}.")))? {
        // Editors move the file away for a moment as they save, which must not read as "no relays".
        None if has_existed => Err(unreadable(format!("{} has gone.", path.display()))),
        config => Ok(config.unwrap_or_default()),
    }
}

/// Reads and checks a config file. An error names the key and the line.
pub fn load(path: &Path) -> std::io::Result<Option<Config>> {
    let Some(text) = store::read_json(path)? else { return Ok(None) };
    parse(&text).map(Some).map_err(|fault| store::faulty(path, fault))
}

fn parse(text: &str) -> Result<Config, Fault> {
    // These are read alone first, since a fault in a flattened struct has no key.
    store::parse::<Preferences>(text)?;
    let config: Config = store::parse(text)?;
    config
        .check()
        .map_err(|wrong| Fault::at(text, &wrong.key, wrong.error))?;
    Ok(config)
}
