//! Encrypting a file's content with AES-256-GCM, under a key that the keychain holds.
//!
//! This suits a secret that is too large for Windows' store, or that must be replaced without fail.
//! Once the key has been read, saving needs nothing more from the keychain.

use adom_protocol::secret;
use ring::aead::{AES_256_GCM, Aad, LessSafeKey, NONCE_LEN, Nonce, UnboundKey};
use serde::{Deserialize, Serialize};

use crate::error::KeychainError;
use crate::items::{self, IfLocked};

const KEY_BYTES: usize = 32;

/// Encrypted content, as it is stored in a JSON file.
#[derive(Serialize, Deserialize)]
pub struct Sealed {
    /// The name of the keychain's item that holds the key.
    pub key_name: String,
    /// The nonce and then the ciphertext, in hexadecimal.
    data: String,
}

/// A key that the keychain holds.
pub struct SealingKey {
    name: String,
    key: LessSafeKey,
}

impl SealingKey {
    /// Makes a new key, if the keychain is unlocked. `purpose` is the start of its item's name.
    pub fn create(purpose: &str) -> Result<Self, KeychainError> {
        items::check(IfLocked::Fail)?;
        // The random ending keeps apart the keys of several state folders.
        let name = format!("{purpose} {}", secret::random_hex::<8>());
        items::write(&name, &secret::random_hex::<KEY_BYTES>())?;
        // Nothing is entrusted to a key until the keychain has shown that it gives the key back.
        Self::fetch(&name)?.ok_or(KeychainError::Refused)
    }

    /// Reads the key with this name, or returns `None` if the keychain no longer has it.
    pub fn fetch(name: &str) -> Result<Option<Self>, KeychainError> {
        let Some(digits) = items::read(name)? else { return Ok(None) };
        Ok(Self::parse(name, &digits))
    }

    /// Removes the key from the keychain.
    pub fn delete(self) -> Result<(), KeychainError> {
        items::delete(&self.name)
    }

    fn parse(name: &str, digits: &str) -> Option<Self> {
        let bytes = hex::decode(digits).ok()?;
        let key = UnboundKey::new(&AES_256_GCM, &bytes).ok()?;
        Some(Self { name: name.to_owned(), key: LessSafeKey::new(key) })
    }

    /// Encrypts `content`. This fails only for content of many gigabytes.
    pub fn seal(&self, mut content: Vec<u8>) -> Option<Sealed> {
        let nonce_bytes = secret::random::<NONCE_LEN>();
        let nonce = Nonce::assume_unique_for_key(nonce_bytes);
        self.key
            .seal_in_place_append_tag(nonce, Aad::empty(), &mut content)
            .ok()?;
        let data = hex::encode([&nonce_bytes[..], &content].concat());
        Some(Sealed { key_name: self.name.clone(), data })
    }

    /// Decrypts content, or returns `None` if it is damaged or is for another key.
    pub fn open(&self, sealed: &Sealed) -> Option<Vec<u8>> {
        let mut data = hex::decode(&sealed.data).ok()?;
        let (nonce_bytes, ciphertext) = data.split_first_chunk_mut::<NONCE_LEN>()?;
        let nonce = Nonce::assume_unique_for_key(*nonce_bytes);
        let content = self.key.open_in_place(nonce, Aad::empty(), ciphertext).ok()?;
        Some(content.to_vec())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn new_key() -> SealingKey {
        SealingKey::parse("test", &secret::random_hex::<KEY_BYTES>()).unwrap()
    }

    #[test]
    fn content_opens_only_whole_and_with_its_own_key() {
        let key = new_key();
        let mut sealed = key.seal(b"token".to_vec()).unwrap();

        assert_eq!(key.open(&sealed).unwrap(), b"token");
        assert_eq!(new_key().open(&sealed), None);
        sealed.data.truncate(8);
        assert_eq!(key.open(&sealed), None);
    }
}
