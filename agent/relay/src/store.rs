//! The relay's folder in the state folder: its key, its two tokens and the desktops that have paired.

use std::io;
use std::path::PathBuf;

use adom_link::handshake::Identity;
use adom_os::{Home, Lock, store};
use adom_protocol::{JoinToken, PublicKey, secret};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::loopback::Lease;
use crate::tunnels::Record;

const FOLDER: &str = "relay";
const API_TOKEN: &str = "api-token";

#[derive(Clone)]
pub struct Store {
    folder: PathBuf,
}

#[derive(Serialize, Deserialize)]
struct Join {
    #[serde(with = "hex")]
    secret: [u8; 16],
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Pairing {
    pub name: String,
    pub key: PublicKey,
}

#[derive(Default, Serialize, Deserialize)]
struct Tunnels {
    tunnels: Vec<Record>,
}

#[derive(Default, Serialize, Deserialize)]
struct Leases {
    leases: Vec<Lease>,
}

impl Store {
    /// Makes the key and tokens if this is the first use.
    pub fn open(home: &Home) -> io::Result<Self> {
        let this = Self { folder: home.folder(FOLDER)? };
        home.folder(this.folder.join("desktops"))?;
        let _one_at_a_time = Lock::take(&this.folder.join("setup.lock"))?;
        if !this.folder.join("identity.json").exists() {
            store::save(
                &this.folder.join("identity.json"),
                &Identity::generate().map_err(io::Error::other)?,
            )?;
        }
        if !this.folder.join("join.json").exists() {
            this.rotate_join_secret()?;
        }
        if !this.folder.join(API_TOKEN).exists() {
            this.set_api_token(&secret::random_hex::<32>())?;
        }
        Ok(this)
    }

    /// Where the relay's files are, whether or not any have been made.
    pub fn folder_in(home: &Home) -> PathBuf {
        home.join(FOLDER)
    }

    /// The API token of the relay in `home`, if one has ever run there.
    pub fn api_token_in(home: &Home) -> Option<String> {
        Self { folder: Self::folder_in(home) }.api_token().ok()
    }

    /// Its join token, likewise.
    pub fn join_token_in(home: &Home) -> Option<JoinToken> {
        Self { folder: Self::folder_in(home) }.join_token().ok()
    }

    pub(crate) fn api_token(&self) -> io::Result<String> {
        let token = std::fs::read_to_string(self.folder.join(API_TOKEN))?
            .trim()
            .to_owned();
        if token.is_empty() {
            Err(io::Error::other("the API token file is empty; delete it"))
        } else {
            Ok(token)
        }
    }

    pub(crate) fn set_api_token(&self, token: &str) -> io::Result<()> {
        store::write(&self.folder.join(API_TOKEN), token.as_bytes())
    }

    pub(crate) fn identity(&self) -> io::Result<Identity> {
        self.require("identity.json")
    }

    pub(crate) fn join_token(&self) -> io::Result<JoinToken> {
        Ok(JoinToken {
            relay: self.identity()?.public,
            secret: self.require::<Join>("join.json")?.secret,
        })
    }

    pub(crate) fn rotate_join_secret(&self) -> io::Result<()> {
        store::save(&self.folder.join("join.json"), &Join { secret: secret::random() })
    }

    pub(crate) fn pairings(&self) -> io::Result<Vec<Pairing>> {
        let mut pairings = Vec::new();
        for entry in std::fs::read_dir(self.folder.join("desktops"))? {
            let path = entry?.path();
            if path.extension().is_some_and(|extension| extension == "json") {
                pairings.extend(store::load(&path)?);
            }
        }
        Ok(pairings)
    }

    pub(crate) fn pairing(&self, key: PublicKey) -> io::Result<Option<Pairing>> {
        store::load(&self.pairing_file(key))
    }

    pub(crate) fn pin(&self, pairing: &Pairing) -> io::Result<()> {
        store::save(&self.pairing_file(pairing.key), pairing)
    }

    pub(crate) fn unpin(&self, key: PublicKey) -> io::Result<()> {
        std::fs::remove_file(self.pairing_file(key))
    }

    pub(crate) fn tunnels(&self) -> io::Result<Vec<Record>> {
        Ok(store::load::<Tunnels>(&self.folder.join("tunnels.json"))?
            .unwrap_or_default()
            .tunnels)
    }

    pub(crate) fn save_tunnels(&self, tunnels: Vec<Record>) -> io::Result<()> {
        store::save(&self.folder.join("tunnels.json"), &Tunnels { tunnels })
    }

    pub(crate) fn leases(&self) -> io::Result<Vec<Lease>> {
        Ok(store::load::<Leases>(&self.folder.join("loopback.json"))?
            .unwrap_or_default()
            .leases)
    }

    pub(crate) fn save_leases(&self, leases: Vec<Lease>) -> io::Result<()> {
        store::save(&self.folder.join("loopback.json"), &Leases { leases })
    }

    fn pairing_file(&self, key: PublicKey) -> PathBuf {
        self.folder.join("desktops").join(format!("{key}.json"))
    }

    fn require<T: DeserializeOwned>(&self, name: &str) -> io::Result<T> {
        let path = self.folder.join(name);
        store::load(&path)?
            .ok_or_else(|| io::Error::other(format!("{} is missing", path.display())))
    }
}
