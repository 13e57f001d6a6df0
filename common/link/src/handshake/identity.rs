//! The key pair by which a desktop or a relay is known.

use adom_protocol::PublicKey;
use serde::{Deserialize, Serialize};
use snow::HandshakeState;

use crate::error::Error;

const NOISE_PATTERN: &str = "Noise_XX_25519_AESGCM_SHA256";
/// Both sides mix this into the handshake, so it cannot succeed with another Noise application.
const NOISE_PROLOGUE: &[u8] = b"adom-link";
const KEY_BYTES: usize = 32;

/// The lasting key pair of a desktop or a relay.
#[derive(Clone, Serialize, Deserialize)]
pub struct Identity {
    /// The key that the other side knows this one by.
    pub public: PublicKey,
    #[serde(with = "hex")]
    private: [u8; KEY_BYTES],
}

impl Identity {
    /// Makes a new, random key pair.
    pub fn generate() -> Result<Self, Error> {
        let builder = snow::Builder::new(NOISE_PATTERN.parse()?);
        let pair = builder.generate_keypair()?;
        let public = PublicKey(key_from_slice(&pair.public)?);
        let private = key_from_slice(&pair.private)?;
        Ok(Self { public, private })
    }

    /// Prepares a handshake that proves this identity.
    pub(super) fn handshake_builder(&self) -> Result<snow::Builder<'_>, Error> {
        let builder = snow::Builder::new(NOISE_PATTERN.parse()?)
            .prologue(NOISE_PROLOGUE)?
            .local_private_key(&self.private)?;
        Ok(builder)
    }
}

/// Returns the key that the other side has proved in a handshake.
pub(super) fn peer_key(handshake: &HandshakeState) -> Result<PublicKey, Error> {
    let bytes = handshake.get_remote_static().unwrap_or_default();
    key_from_slice(bytes).map(PublicKey)
}

fn key_from_slice(bytes: &[u8]) -> Result<[u8; KEY_BYTES], Error> {
    bytes
        .try_into()
        .map_err(|_| Error::Protocol("a key has the wrong length"))
}
