//! The JSON documents that the two sides exchange during the handshake.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::error::Error;

/// The version of the link's protocol. It is raised only for a change that an older peer cannot
/// ignore.
pub const PROTOCOL: u32 = 1;

/// A desktop's description of itself.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Hello {
    /// The [`PROTOCOL`] that the desktop speaks.
    pub protocol: u32,
    /// The name by which agents address the desktop.
    pub name: String,
    /// The computer's host name.
    pub hostname: String,
    /// The computer's operating system.
    pub os: String,
    /// The version of the daemon.
    pub version: String,
    /// An id that differs each time that the daemon starts.
    pub instance: String,
}

/// All that a desktop sends once it trusts the relay.
#[derive(Serialize, Deserialize)]
pub(super) struct Greeting {
    pub hello: Hello,
    /// The secret from the join token, which admits a desktop that the relay does not know yet.
    #[serde(with = "hex")]
    pub secret: [u8; 16],
}

/// The relay's answer to a desktop that it admits.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Welcome {
    /// A message for the desktop's owner, such as why the relay restarted.
    pub notice: Option<String>,
}

/// The relay's decision on a desktop.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) enum Verdict {
    Welcome(Welcome),
    /// The desktop is not admitted, for the reason given.
    Refused(String),
}

pub(super) fn to_json(message: &impl Serialize) -> Result<Vec<u8>, Error> {
    serde_json::to_vec(message).map_err(|error| Error::Io(error.into()))
}

pub(super) fn from_json<T: DeserializeOwned>(json: &[u8]) -> Result<T, Error> {
    serde_json::from_slice(json).map_err(|_| Error::Protocol("its greeting is not understood"))
}
