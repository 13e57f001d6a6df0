//! The relay's files: its key, its API token, its pairing codes, and the desktops that have paired with it.

use std::io;
use std::path::PathBuf;

use adom_link::handshake::Identity;
use adom_log::LogError;
use adom_os::{Home, Lock, store};
use adom_protocol::{JoinToken, PublicKey, secret};
use jiff::Timestamp;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::codes::{CodeKind, Codes};

const RELAY_FOLDER: &str = "relay";
/// This folder holds one file for each paired desktop, named after its key.
const PAIRINGS_FOLDER: &str = "desktops";
const IDENTITY_FILE: &str = "identity.json";
const CODES_FILE: &str = "codes.json";
const CODES_LOCK_FILE: &str = "codes.lock";
const API_TOKEN_FILE: &str = "api-token";
const TUNNELS_FILE: &str = "tunnels.json";
const LEASES_FILE: &str = "loopback.json";
const SETUP_LOCK_FILE: &str = "setup.lock";
const API_TOKEN_BYTES: usize = 32;

/// The relay's folder within the state folder.
#[derive(Clone)]
pub struct Store {
    folder: PathBuf,
}

/// The record that a name belongs to the desktop that has a certain key.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Pairing {
    pub name: String,
    pub key: PublicKey,
}

impl Store {
    /// Opens the relay's folder in `home`, and makes its key and token on first use.
    pub fn open(home: &Home) -> io::Result<Self> {
        let folder = home.create_folder(RELAY_FOLDER)?;
        home.create_folder(folder.join(PAIRINGS_FOLDER))?;
        let relay_store = Self { folder };
        relay_store.create_missing_secrets()?;
        Ok(relay_store)
    }

    fn create_missing_secrets(&self) -> io::Result<()> {
        // Two relays that start together must end up with the same secrets.
        let _lock = Lock::take(&self.folder.join(SETUP_LOCK_FILE))?;

        let identity_file = self.folder.join(IDENTITY_FILE);
        if !identity_file.exists() {
            let identity = Identity::generate().map_err(io::Error::other)?;
            store::save(&identity_file, &identity)?;
        }
        if !self.folder.join(API_TOKEN_FILE).exists() {
            self.set_api_token(&secret::random_hex::<API_TOKEN_BYTES>())?;
        }
        Ok(())
    }

    /// Returns the path of the relay's folder in `home`, whether or not it exists.
    pub fn folder_in(home: &Home) -> PathBuf {
        home.join(RELAY_FOLDER)
    }

    /// Returns the API token of the relay in `home`, or `None` if no relay has run there.
    pub fn api_token_in(home: &Home) -> Option<String> {
        let relay_store = Self { folder: Self::folder_in(home) };
        relay_store.api_token().or_debug("cannot read the relay's API token")
    }

    /// Makes a join token for the relay in `home`, or returns `None` if no relay has run there.
    pub fn issue_token_in(home: &Home, kind: CodeKind) -> Option<JoinToken> {
        let relay_store = Self { folder: Self::folder_in(home) };
        relay_store
            .issue_token(kind)
            .or_debug("cannot make a join token for the relay")
    }

    /// Returns the token that agents must send to the API port.
    pub(crate) fn api_token(&self) -> io::Result<String> {
        let text = std::fs::read_to_string(self.folder.join(API_TOKEN_FILE))?;
        let token = text.trim();
        if token.is_empty() {
            return Err(io::Error::other("the API token file is empty; delete it"));
        }
        Ok(token.to_owned())
    }

    pub(crate) fn set_api_token(&self, token: &str) -> io::Result<()> {
        store::write(&self.folder.join(API_TOKEN_FILE), token.as_bytes())
    }

    pub(crate) fn identity(&self) -> io::Result<Identity> {
        self.load_required(IDENTITY_FILE)
    }

    /// Makes a token that lets a new desktop pair with this relay.
    pub(crate) fn issue_token(&self, kind: CodeKind) -> io::Result<JoinToken> {
        let identity = self.identity()?;
        let secret = self.edit_codes(|codes| codes.issue(kind, Timestamp::now()))?;
        Ok(JoinToken { relay: identity.public, secret })
    }

    /// Applies `edit` to the pairing codes, and stores them if it changed them.
    pub(crate) fn edit_codes<T>(&self, edit: impl FnOnce(&mut Codes) -> T) -> io::Result<T> {
        // A daemon or a second relay on this machine may be editing them too.
        let _lock = Lock::take(&self.folder.join(CODES_LOCK_FILE))?;
        let file = self.folder.join(CODES_FILE);
        let stored: Codes = store::load(&file)?.unwrap_or_default();

        let mut edited = stored.clone();
        let outcome = edit(&mut edited);
        if edited != stored {
            store::save(&file, &edited)?;
        }
        Ok(outcome)
    }

    pub(crate) fn pairings(&self) -> io::Result<Vec<Pairing>> {
        let mut pairings = Vec::new();
        for entry in std::fs::read_dir(self.folder.join(PAIRINGS_FOLDER))? {
            let path = entry?.path();
            if path.extension() != Some("json".as_ref()) {
                continue;
            }
            if let Some(pairing) = store::load(&path)? {
                pairings.push(pairing);
            }
        }
        Ok(pairings)
    }

    /// Returns the pairing of the desktop with this key, or `None` if it is not paired.
    pub(crate) fn pairing(&self, key: PublicKey) -> io::Result<Option<Pairing>> {
        store::load(&self.pairing_file(key))
    }

    pub(crate) fn save_pairing(&self, pairing: &Pairing) -> io::Result<()> {
        store::save(&self.pairing_file(pairing.key), pairing)
    }

    pub(crate) fn remove_pairing(&self, key: PublicKey) -> io::Result<()> {
        std::fs::remove_file(self.pairing_file(key))
    }

    /// Returns the path of the file in which the open tunnels are recorded.
    pub(crate) fn tunnels_file(&self) -> PathBuf {
        self.folder.join(TUNNELS_FILE)
    }

    /// Returns the path of the file in which the loopback leases are recorded.
    pub(crate) fn leases_file(&self) -> PathBuf {
        self.folder.join(LEASES_FILE)
    }

    fn pairing_file(&self, key: PublicKey) -> PathBuf {
        self.folder.join(PAIRINGS_FOLDER).join(format!("{key}.json"))
    }

    fn load_required<T: DeserializeOwned>(&self, file_name: &str) -> io::Result<T> {
        let path = self.folder.join(file_name);
        let content = store::load(&path)?;
        content.ok_or_else(|| io::Error::other(format!("{} is missing", path.display())))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::testing::{TempStore, key, read_json};

    #[test]
    fn the_secrets_are_made_once_and_then_kept() {
        let temp = TempStore::new();
        let api_token = temp.store.api_token().unwrap();
        let relay_key = temp.store.identity().unwrap().public;

        Store::open(&temp.home).unwrap();

        // Each byte is two hexadecimal digits.
        assert_eq!(api_token.len(), 2 * API_TOKEN_BYTES);
        assert_eq!(Store::api_token_in(&temp.home), Some(api_token));
        assert_eq!(Store::issue_token_in(&temp.home, CodeKind::Once).unwrap().relay, relay_key);
    }

    #[test]
    fn asking_for_tokens_where_no_relay_has_run_makes_no_files() {
        let folder = tempfile::tempdir().unwrap();
        let home = Home::at(folder.path().to_owned());

        assert!(Store::api_token_in(&home).is_none());
        assert!(Store::issue_token_in(&home, CodeKind::Once).is_none());
        assert_eq!(folder.path().read_dir().unwrap().count(), 0);
    }

    #[test]
    fn an_empty_api_token_is_an_error() {
        let temp = TempStore::new();

        std::fs::write(temp.home.join("relay/api-token"), " \n").unwrap();

        assert!(temp.store.api_token().is_err());
    }

    #[test]
    fn a_pairing_is_a_json_file_named_after_its_key() {
        let temp = TempStore::new();
        let pairing = Pairing { name: "Laptop".into(), key: key(1) };
        let file = temp.home.join(format!("relay/desktops/{}.json", key(1)));
        std::fs::write(file.with_file_name("notes.txt"), "not a pairing").unwrap();

        temp.store.save_pairing(&pairing).unwrap();
        assert_eq!(read_json(&file), json!({ "version": 1, "name": "Laptop", "key": key(1) }));
        assert_eq!(temp.store.pairings().unwrap(), [pairing]);

        temp.store.remove_pairing(key(1)).unwrap();
        assert!(!file.exists());
        assert_eq!(temp.store.pairing(key(1)).unwrap(), None);
    }

    #[cfg(unix)]
    #[test]
    fn other_users_cannot_read_the_secrets() {
        use std::os::unix::fs::PermissionsExt;

        let temp = TempStore::new();
        temp.store.issue_token(CodeKind::Once).unwrap();

        for name in ["relay", "relay/identity.json", "relay/codes.json", "relay/api-token"] {
            let mode = temp.home.join(name).metadata().unwrap().permissions().mode();
            let group_and_other_bits = 0o077;
            assert_eq!(mode & group_and_other_bits, 0, "{name}");
        }
    }
}
