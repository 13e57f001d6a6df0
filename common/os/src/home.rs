use std::io;
use std::net::{Ipv4Addr, SocketAddr};
use std::path::{Path, PathBuf};

use crate::{native, published};

/// The state folder: `ADOM_HOME`, or `~/.adom`.
#[derive(Clone, Debug)]
pub struct Home {
    root: PathBuf,
    is_default: bool,
}

impl Home {
    pub fn locate() -> io::Result<Self> {
        match std::env::var_os("ADOM_HOME").filter(|root| !root.is_empty()) {
            Some(root) => Ok(Self::at(std::path::absolute(root)?)),
            None => Ok(Self { root: Self::of_user()?.join(".adom"), is_default: true }),
        }
    }

    pub fn at(root: PathBuf) -> Self {
        Self { root, is_default: false }
    }

    /// The user's own home folder.
    pub fn of_user() -> io::Result<PathBuf> {
        dirs::home_dir().ok_or_else(|| io::Error::other("this user has no home folder; set HOME"))
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn is_default(&self) -> bool {
        self.is_default
    }

    pub fn join(&self, name: impl AsRef<Path>) -> PathBuf {
        self.root.join(name)
    }

    /// Makes a folder in it, and the state folder itself, closed to other users.
    pub fn folder(&self, name: impl AsRef<Path>) -> io::Result<PathBuf> {
        let folder = self.root.join(name);
        native::make_private_folder(&self.root)?;
        native::make_private_folder(&folder)?;
        Ok(folder)
    }

    /// Holds the account token that an embedding application handed over.
    pub fn session_file(&self) -> PathBuf {
        self.join("session.json")
    }

    /// Where a running daemon publishes the address of its direct API.
    pub fn direct_api_file(&self) -> PathBuf {
        self.join("direct-api-port")
    }

    /// The address in that file, written as `host:port` or as a bare port.
    pub fn direct_api(&self) -> Option<SocketAddr> {
        let text = published::read(&self.direct_api_file()).ok()?;
        let port = text.trim().rsplit(':').next()?.parse().ok()?;
        Some((Ipv4Addr::LOCALHOST, port).into())
    }
}
