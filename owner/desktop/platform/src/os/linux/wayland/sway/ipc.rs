//! A connection to sway's control socket.
//!
//! The messages and their types come from `swayipc-types`. The connection of the `swayipc` crate is
//! not used, because it refuses a reply that is not valid UTF-8. sway passes titles on as
//! applications set them, so one bad title would hide every window.

use std::io::{self, Read, Write};
use std::os::unix::net::UnixStream;
use std::path::PathBuf;

use adom_log::LogError;
use rustix::net::sockopt::socket_peercred;
use serde::de::DeserializeOwned;
use swayipc_types::{CommandOutcome, CommandType, MAGIC, Node};

use super::tree::{self, View};
use crate::os::linux::errors::could_not;
use crate::os::linux::wayland::client::{REQUEST_TIMEOUT, open_socket, runtime_folder};
use crate::os::linux::wayland::timed_io;
use crate::{Error, ErrorKind, Result, WindowId};

/// The payload of a request that needs none.
const NO_PAYLOAD: &str = "";

/// An open connection to sway.
pub struct Ipc(UnixStream);

impl Ipc {
    /// Connects to the compositor's control socket, or fails if the compositor is not sway.
    pub fn connect() -> Result<Self> {
        for path in socket_paths()? {
            if let Ok(socket) = timed_io::connect(&path, REQUEST_TIMEOUT) {
                return Ok(Self(socket));
            }
        }
        Err(Error::unsupported("list windows or aim at one"))
    }

    /// Returns all windows, which sway calls views, topmost first.
    pub fn views(&mut self) -> Result<Vec<View>> {
        let root: Node = self
            .request(CommandType::GetTree, NO_PAYLOAD)
            .map_err(could_not("ask sway for its windows"))?;
        Ok(tree::views(&root))
    }

    /// Returns one window, or fails if there is none with this id.
    pub fn view(&mut self, id: WindowId) -> Result<View> {
        let views = self.views()?;
        views
            .into_iter()
            .find(|view| view.id == id)
            .ok_or_else(|| tree::window_gone(id))
    }

    /// Returns the id of the window that has the focus, if any has.
    pub fn focused(&mut self) -> Result<Option<WindowId>> {
        let views = self.views()?;
        Ok(views.iter().find(|view| view.is_focused).map(|view| view.id))
    }

    /// Runs a command of sway's configuration language on one window.
    pub fn command(&mut self, window: WindowId, command: &str) -> Result<()> {
        let outcomes: Vec<CommandOutcome> = self
            .request(CommandType::RunCommand, &format!("[con_id={window}] {command}"))
            .map_err(could_not("command sway"))?;

        let Some(error) = outcomes.into_iter().find_map(|outcome| outcome.error) else {
            return Ok(());
        };
        let message = format!("sway refused `{command}` for window {window}: {}", error.message);
        Err(Error::new(ErrorKind::Failed, message))
    }

    fn request<T: DeserializeOwned>(&mut self, kind: CommandType, payload: &str) -> io::Result<T> {
        self.0.write_all(&kind.encode_with(payload))?;
        read_reply(&mut self.0)
    }
}

/// Returns the paths at which sway's control socket may be, likeliest first.
fn socket_paths() -> Result<Vec<PathBuf>> {
    let mut paths = Vec::new();

    // sway names the socket after its own user and process.
    let compositor = socket_peercred(open_socket()?).or_debug("cannot identify the compositor");
    if let Some(compositor) = compositor {
        let uid = compositor.uid.as_raw();
        let pid = compositor.pid.as_raw_pid();
        paths.push(runtime_folder().join(format!("sway-ipc.{uid}.{pid}.sock")));
    }
    // `SWAYSOCK` comes second, because it goes stale when sway restarts. A service often lacks the
    // variable, too.
    if let Some(path) = std::env::var_os("SWAYSOCK") {
        paths.push(path.into());
    }
    Ok(paths)
}

/// Reads one reply: the magic string, the payload's length, the reply's type, and JSON.
fn read_reply<T: DeserializeOwned>(socket: &mut impl Read) -> io::Result<T> {
    let mut header = [0; MAGIC.len() + 2 * size_of::<u32>()];
    socket.read_exact(&mut header)?;
    let (length_and_type, _) = header[MAGIC.len()..].as_chunks();
    let payload_length = u32::from_ne_bytes(length_and_type[0]);

    let mut payload = Vec::new();
    socket.take(payload_length.into()).read_to_end(&mut payload)?;
    let json = String::from_utf8_lossy(&payload);
    Ok(serde_json::from_str(&json)?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reply_that_is_not_valid_utf8_is_still_read() {
        // A reply is framed as a request is. The byte 0xe9 is `é` in Latin-1, and invalid UTF-8.
        let message = CommandType::GetTree.encode_with(b"[\"caf\xe9\"]");

        let titles: Vec<String> = read_reply(&mut message.as_slice()).unwrap();
        assert_eq!(titles, ["caf\u{fffd}"]);
    }
}
