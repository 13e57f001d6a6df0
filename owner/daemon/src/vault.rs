//! The vault: the sign-ins that the owner has saved for agents to use, but not to see.
//!
//! Their passwords are in the system's keychain and nowhere else. A file in the state folder lists
//! the rest, so that listing them needs no keychain. An *origin* is a site's scheme, host and port.

use std::path::PathBuf;

use adom_log::LogError;
use adom_os::{Home, store};
use adom_owner_api::{CredentialView, NewCredential};
use adom_protocol::secret::{self, Password};
use adom_protocol::text::clipped;
use adom_protocol::{Code, Error, Result};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use url::Url;

const FILE_NAME: &str = "credentials.json";
const MAX_CREDENTIALS: usize = 500;
const MAX_ORIGINS: usize = 10;
const MAX_NAME_BYTES: usize = 64;
/// Windows' store takes no longer password.
const MAX_TEXT_BYTES: usize = 1280;

/// A saved sign-in, without its password.
#[derive(Clone, Serialize, Deserialize)]
pub struct Credential {
    #[serde(flatten)]
    pub view: CredentialView,
    /// The user's name, which may be empty.
    pub username: String,
    /// The name of the keychain's item that holds the password.
    item: String,
}

impl Credential {
    /// Reads the password from the keychain. It blocks.
    pub fn password(&self) -> Result<Password> {
        let Some(password) = adom_keychain::read(&self.item)? else {
            let message = format!("The keychain no longer has the password of {}.", self.view.name);
            return Err(Error::new(Code::CREDENTIAL_NOT_FOUND, message)
                .hint("The owner saves it again with `adom-bridge credential add`."));
        };
        Ok(Password(password))
    }
}

#[derive(Default, Serialize, Deserialize)]
struct Index {
    credentials: Vec<Credential>,
}

/// The saved sign-ins. Every method blocks.
pub struct Vault {
    path: PathBuf,
    /// This is held while the file is rewritten.
    edit_lock: Mutex<()>,
}

impl Vault {
    /// Makes the vault of a state folder. It reads nothing yet.
    pub fn new(home: &Home) -> Self {
        Self { path: home.join(FILE_NAME), edit_lock: Mutex::default() }
    }

    /// Lists the sign-ins in the order of their names.
    pub fn views(&self) -> Result<Vec<CredentialView>> {
        let index = self.load()?;
        Ok(index
            .credentials
            .into_iter()
            .map(|credential| credential.view)
            .collect())
    }

    /// Returns the sign-in with this name.
    pub fn find(&self, name: &str) -> Result<Credential> {
        let credentials = self.load()?.credentials;
        let found = credentials
            .into_iter()
            .find(|credential| credential.view.name == name);
        // The name is not repeated, since a caller may have sent a password in its place.
        found.ok_or_else(|| {
            Error::new(Code::CREDENTIAL_NOT_FOUND, "No saved sign-in has that name.")
                .hint("credential_list, or `adom-bridge credential list`, gives the names.")
        })
    }

    /// Saves a sign-in, in place of any with its name. If that fails, the old one is kept.
    pub fn add(&self, new: NewCredential) -> Result<CredentialView> {
        let view = check(&new)?;
        let _editing = self.edit_lock.lock();
        let mut index = self.load()?;
        let replaced = index.take(&view.name);
        if index.credentials.len() >= MAX_CREDENTIALS {
            return Err(Error::invalid(format!("At most {MAX_CREDENTIALS} sign-ins are kept.")));
        }

        // Each password gets a new item, so it can never be paired with an earlier one's origins.
        let item = format!("sign-in {} {}", view.name, secret::random_hex::<8>());
        adom_keychain::write(&item, &new.password.0)?;
        let credential =
            Credential { view: view.clone(), username: new.username, item: item.clone() };
        index.credentials.push(credential);
        index
            .credentials
            .sort_by_key(|credential| credential.view.name.to_lowercase());
        if let Err(cause) = store::save(&self.path, &index) {
            adom_keychain::delete(&item).or_warn("cannot remove an unused password");
            return Err(cause.into());
        }

        if let Some(replaced) = replaced {
            adom_keychain::delete(&replaced.item).or_warn("cannot remove a replaced password");
        }
        Ok(view)
    }

    /// Removes a sign-in. It stays listed unless its password has left the keychain too.
    pub fn remove(&self, name: &str) -> Result<()> {
        let _editing = self.edit_lock.lock();
        let credential = self.find(name)?;
        adom_keychain::delete(&credential.item)?;

        let mut index = self.load()?;
        index.take(name);
        Ok(store::save(&self.path, &index)?)
    }

    fn load(&self) -> Result<Index> {
        Ok(store::load(&self.path)?.unwrap_or_default())
    }
}

impl Index {
    fn take(&mut self, name: &str) -> Option<Credential> {
        let place = self
            .credentials
            .iter()
            .position(|credential| credential.view.name == name)?;
        Some(self.credentials.remove(place))
    }
}

/// Checks what the owner has typed, and returns the sign-in's name and origins.
fn check(new: &NewCredential) -> Result<CredentialView> {
    let name = new.name.trim();
    let is_allowed = |character: char| character.is_alphanumeric() || "-_.@ ".contains(character);
    if name.is_empty() || name.len() > MAX_NAME_BYTES || !name.chars().all(is_allowed) {
        let message =
            format!("A name has 1 to {MAX_NAME_BYTES} letters, digits, spaces or any of - _ . @");
        return Err(Error::invalid(message));
    }
    if new.password.0.is_empty() {
        return Err(Error::invalid("The password is empty."));
    }
    if new.password.0.len().max(new.username.len()) > MAX_TEXT_BYTES {
        let message = format!("A user name or a password has at most {MAX_TEXT_BYTES} bytes.");
        return Err(Error::invalid(message));
    }
    if !(1..=MAX_ORIGINS).contains(&new.sites.len()) {
        return Err(Error::invalid(format!("A sign-in is for 1 to {MAX_ORIGINS} sites.")));
    }

    let mut origins = Vec::new();
    for site in &new.sites {
        let origin = origin_of(site)?;
        if !origins.contains(&origin) {
            origins.push(origin);
        }
    }
    Ok(CredentialView { name: name.to_owned(), origins })
}

/// Returns the origin of a site's address. One that has no scheme is taken to be https.
fn origin_of(site: &str) -> Result<String> {
    let site = site.trim();
    let address = if site.contains("://") {
        site.to_owned()
    } else {
        format!("https://{site}")
    };
    match Url::parse(&address) {
        Ok(url) if matches!(url.scheme(), "http" | "https") && !site.contains('*') => {
            Ok(url.origin().ascii_serialization())
        }
        _ => {
            let quoted = clipped(site, MAX_NAME_BYTES);
            Err(Error::invalid(format!("{quoted:?} is not a site, such as example.com.")))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_site_becomes_the_origin_that_a_browser_would_give_it() {
        for (site, origin) in [
            (" Example.com/login?next=1", "https://example.com"),
            ("https://example.com:443", "https://example.com"),
            ("http://ada:secret@10.0.0.1:8080/", "http://10.0.0.1:8080"),
            ("bücher.example", "https://xn--bcher-kva.example"),
        ] {
            assert_eq!(origin_of(site).unwrap(), origin);
        }
        for site in ["", "*.example.com", "file:///login.html"] {
            assert!(origin_of(site).is_err(), "{site}");
        }
    }
}
