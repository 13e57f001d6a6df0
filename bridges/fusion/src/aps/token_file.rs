//! The file that holds the owner's OAuth tokens. All of it blocks.
//!
//! Where there is a keychain, the file is *sealed*: it is encrypted with a key that the keychain
//! holds. Elsewhere it is plain, and it is sealed the first time that a keychain is found.

use std::path::PathBuf;

use adom_bridge_sdk::{Error, Result};
use adom_keychain::{Sealed, SealingKey};
use adom_log::LogError;
use adom_os::{Home, Lock, store};
use serde::{Deserialize, Serialize};

const KEY_PURPOSE: &str = "Autodesk sign-in";

/// The owner's tokens. Times are in Unix seconds.
#[derive(Serialize, Deserialize)]
pub struct Tokens {
    pub client_id: String,
    pub access_token: String,
    pub refresh_token: String,
    pub issued_at: i64,
    /// When the access token expires.
    pub expires_at: i64,
}

#[derive(Serialize, Deserialize)]
#[serde(untagged)]
enum Content {
    Sealed { sealed: Sealed },
    Plain(Tokens),
}

/// The token file, which no other thread or process uses until this is dropped.
pub struct TokenFile {
    path: PathBuf,
    /// The key with which the file is saved. Without one, it is saved plain.
    key: Option<SealingKey>,
    _lock: Lock,
}

impl TokenFile {
    /// Waits until nobody else uses the file.
    pub fn lock() -> Result<Self> {
        let path = Home::locate()?.join("aps_tokens.json");
        let lock = Lock::take(&path.with_extension("lock"))?;
        Ok(Self { path, key: None, _lock: lock })
    }

    /// Returns the tokens, or `None` if there are none that can ever be read.
    ///
    /// It fails, and leaves the file alone, if their key is in a keychain that cannot be used now.
    pub fn load(&mut self) -> Result<Option<Tokens>> {
        let content = store::load(&self.path).or_warn("cannot read the Autodesk tokens");
        match content.flatten() {
            None => Ok(None),
            Some(Content::Sealed { sealed }) => self.unseal(&sealed),
            Some(Content::Plain(tokens)) => {
                self.try_to_seal(&tokens);
                Ok(Some(tokens))
            }
        }
    }

    fn try_to_seal(&mut self, tokens: &Tokens) {
        self.find_key();
        if self.key.is_none() {
            return;
        }
        let saved = self.save(tokens).or_warn("cannot seal the Autodesk tokens");
        // On a full disk, each attempt would otherwise leave another key behind.
        if saved.is_none()
            && let Some(key) = self.key.take()
        {
            key.delete().or_warn("cannot remove an unused key");
        }
    }

    fn unseal(&mut self, sealed: &Sealed) -> Result<Option<Tokens>> {
        self.key = SealingKey::fetch(&sealed.key_name)?;
        let Some(json) = self.key.as_ref().and_then(|key| key.open(sealed)) else {
            tracing::warn!("the keychain has no key that opens the Autodesk tokens");
            return Ok(None);
        };
        Ok(serde_json::from_slice(&json).or_warn("cannot parse the Autodesk tokens"))
    }

    /// Gets ready to save the tokens of a new sign-in, with the old ones' key if that can be had.
    ///
    /// It fails if the file is sealed and the keychain cannot be used, so that a sealed file never
    /// becomes a plain one.
    pub fn prepare_for_sign_in(&mut self) -> Result<()> {
        let content = store::load(&self.path).or_debug("cannot read the old Autodesk tokens");
        let Some(Content::Sealed { sealed }) = content.flatten() else {
            self.find_key();
            return Ok(());
        };
        let key = match SealingKey::fetch(&sealed.key_name)? {
            Some(key) => key,
            None => SealingKey::create(KEY_PURPOSE)?,
        };
        self.key = Some(key);
        Ok(())
    }

    fn find_key(&mut self) {
        if self.key.is_none() {
            self.key = SealingKey::create(KEY_PURPOSE).or_debug("cannot use the keychain");
        }
    }

    /// Replaces the tokens. It does not use the keychain, which may have been locked meanwhile.
    pub fn save(&self, tokens: &Tokens) -> Result<()> {
        let Some(key) = &self.key else {
            return Ok(store::save(&self.path, tokens)?);
        };
        let json = serde_json::to_vec(tokens).map_err(Error::internal)?;
        let sealed = key
            .seal(json)
            .ok_or_else(|| Error::internal("cannot seal the tokens"))?;
        Ok(store::save(&self.path, &Content::Sealed { sealed })?)
    }

    /// Removes the file, and its key from the keychain.
    pub fn remove(self) -> Result<()> {
        let content = store::load(&self.path)?;
        store::remove(&self.path)?;
        if let Some(Content::Sealed { sealed }) = content {
            adom_keychain::delete(&sealed.key_name).or_warn("cannot remove an unused key");
        }
        Ok(())
    }
}
