//! sway's control socket.

use std::io::{self, Read, Write};
use std::os::unix::net::UnixStream;
use std::path::PathBuf;

use rustix::net::sockopt::socket_peercred;
use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::super::client::{PATIENCE, open_socket, runtime_folder};
use super::super::{failed, pipe};
use super::tree::Node;
use crate::{Error, ErrorKind, Result, WindowId};

const MAGIC: &[u8] = b"i3-ipc";
const RUN_COMMAND: u32 = 0;
const GET_TREE: u32 = 4;

pub struct Ipc(UnixStream);

impl Ipc {
    pub fn connect() -> Result<Self> {
        // SWAYSOCK comes second, because it goes stale when sway restarts and a service often lacks it.
        let by_process = socket_peercred(open_socket()?).ok().map(|compositor| {
            runtime_folder().join(format!(
                "sway-ipc.{}.{}.sock",
                compositor.uid.as_raw(),
                compositor.pid.as_raw_pid()
            ))
        });
        let mut paths = by_process
            .into_iter()
            .chain(std::env::var_os("SWAYSOCK").map(PathBuf::from));
        let socket = paths.find_map(|path| pipe::connect(&path, PATIENCE).ok());
        socket
            .map(Self)
            .ok_or_else(|| Error::unsupported("list windows or aim at one"))
    }

    pub fn tree(&mut self) -> Result<Node> {
        self.ask(GET_TREE, "").map_err(failed("ask sway for its windows"))
    }

    pub fn command(&mut self, window: WindowId, command: &str) -> Result<()> {
        #[derive(Deserialize)]
        struct Outcome {
            error: Option<String>,
        }
        let outcomes: Vec<Outcome> = self
            .ask(RUN_COMMAND, &format!("[con_id={window}] {command}"))
            .map_err(failed("command sway"))?;
        outcomes
            .into_iter()
            .find_map(|outcome| outcome.error)
            .map_or(Ok(()), |reason| {
                Err(Error::new(
                    ErrorKind::Failed,
                    format!("sway refused `{command}` for window {window}: {reason}"),
                ))
            })
    }

    fn ask<T: DeserializeOwned>(&mut self, kind: u32, payload: &str) -> io::Result<T> {
        let length = payload.len() as u32;
        self.0.write_all(
            &[MAGIC, &length.to_ne_bytes(), &kind.to_ne_bytes(), payload.as_bytes()].concat(),
        )?;
        let mut header = [0; 14];
        self.0.read_exact(&mut header)?;
        let [.., a, b, c, d, _, _, _, _] = header;
        let mut reply = Vec::new();
        (&self.0)
            .take(u32::from_ne_bytes([a, b, c, d]).into())
            .read_to_end(&mut reply)?;
        // Titles are passed on as applications set them, valid or not.
        Ok(serde_json::from_str(&String::from_utf8_lossy(&reply))?)
    }
}
