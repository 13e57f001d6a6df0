//! The state folder, in which Adom Bridge keeps its settings, keys and records.

use std::io;
use std::net::{Ipv4Addr, SocketAddr};
use std::path::{Path, PathBuf};

use crate::{native, published};

/// Returns the user's own home folder, which is not the state folder.
pub fn user_home_dir() -> io::Result<PathBuf> {
    dirs::home_dir().ok_or_else(|| io::Error::other("this user has no home folder; set HOME"))
}

/// The location of the state folder.
#[derive(Clone, Debug)]
pub struct Home {
    root: PathBuf,
    is_default: bool,
}

impl Home {
    /// Finds the state folder: the one that `ADOM_HOME` names, or else `~/.adom`.
    pub fn locate() -> io::Result<Self> {
        let chosen = std::env::var_os("ADOM_HOME").unwrap_or_default();
        if !chosen.is_empty() {
            let root = std::path::absolute(chosen)?;
            return Ok(Self::at(root));
        }
        let root = user_home_dir()?.join(".adom");
        Ok(Self { root, is_default: true })
    }

    /// Uses `root` as the state folder. It need not exist yet.
    pub fn at(root: PathBuf) -> Self {
        Self { root, is_default: false }
    }

    /// Returns the path of the state folder itself.
    pub fn root(&self) -> &Path {
        &self.root
    }

    /// Says whether this is `~/.adom` because nothing chose another folder.
    pub fn is_default(&self) -> bool {
        self.is_default
    }

    /// Returns the path of `name` inside the state folder, without creating anything.
    pub fn join(&self, name: impl AsRef<Path>) -> PathBuf {
        self.root.join(name)
    }

    /// Creates the state folder and its subfolder `name`, both closed to other users, and returns
    /// the subfolder's path.
    pub fn create_folder(&self, name: impl AsRef<Path>) -> io::Result<PathBuf> {
        let folder = self.root.join(name);
        native::make_private_folder(&self.root)?;
        native::make_private_folder(&folder)?;
        Ok(folder)
    }

    /// Returns the file that holds the account token. An application that embeds the daemon
    /// supplies that token.
    pub fn session_file(&self) -> PathBuf {
        self.join("session.json")
    }

    /// Returns the file in which a running daemon publishes the address of its direct API.
    pub fn direct_api_file(&self) -> PathBuf {
        self.join("direct-api-port")
    }

    /// Reads the address of the daemon's direct API, or returns `None` if none is published.
    pub fn direct_api(&self) -> Option<SocketAddr> {
        let text = published::read(&self.direct_api_file()).ok()?;
        // The text is `host:port` or a bare port.
        let port_text = text.trim().rsplit(':').next()?;
        let port = port_text.parse().ok()?;
        Some(SocketAddr::new(Ipv4Addr::LOCALHOST.into(), port))
    }
}
