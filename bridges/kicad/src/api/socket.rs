//! Sending one request and receiving its response, in the framing of the NNG library.
//!
//! After a greeting from each side, every message is one byte for its type, a 64-bit length, a
//! 32-bit request id, and the payload. The length counts the id and the payload.

use std::io;
use std::path::{Path, PathBuf};

use tokio::io::{AsyncReadExt, AsyncWriteExt};

use crate::formats::files::{file_name, files_in};
use crate::installation::Kicad;

/// Announces the requesting side of NNG's request/reply protocol, version 0.
const GREETING: [u8; 8] = *b"\0SP\0\0\x30\0\0";
const MESSAGE_TYPE: u8 = 1;
/// Only one request is under way at a time, so all have this id. NNG wants its top bit set.
const REQUEST_ID: [u8; 4] = 0x8000_0001_u32.to_be_bytes();
const MAX_RESPONSE_BYTES: u64 = 1 << 30;
/// On Windows, NNG makes a named pipe whose name is this followed by the socket's path.
const PIPE_PREFIX: &str = r"\\.\pipe\";

#[cfg(unix)]
type Stream = tokio::net::UnixStream;
#[cfg(windows)]
type Stream = tokio::net::windows::named_pipe::NamedPipeClient;

#[cfg(unix)]
async fn open_stream(path: &Path) -> io::Result<Stream> {
    Stream::connect(path).await
}

#[cfg(windows)]
async fn open_stream(path: &Path) -> io::Result<Stream> {
    let pipe = format!("{PIPE_PREFIX}{}", path.display());
    tokio::net::windows::named_pipe::ClientOptions::new().open(pipe)
}

/// Returns the paths at which a running KiCad may be listening.
///
/// The first KiCad to start takes `api.sock`, and each later one `api-<pid>.sock`.
pub fn socket_paths(kicad: &Kicad) -> Vec<PathBuf> {
    let folder = kicad.socket_folder();
    // On Windows the sockets are named pipes, which are listed in a place of their own.
    let listed_folder = if cfg!(windows) { Path::new(PIPE_PREFIX) } else { &folder };

    let mut paths = vec![folder.join("api.sock")];
    for entry in files_in(listed_folder) {
        let name = file_name(&entry);
        if name.starts_with("api-") && name.ends_with(".sock") {
            paths.push(folder.join(name));
        }
    }
    paths
}

/// A connection to one running KiCad.
pub struct Socket {
    stream: Stream,
}

impl Socket {
    /// Connects and exchanges greetings.
    pub async fn connect(path: &Path) -> io::Result<Self> {
        let mut stream = open_stream(path).await?;
        stream.write_all(&GREETING).await?;
        let mut their_greeting = [0; GREETING.len()];
        stream.read_exact(&mut their_greeting).await?;
        Ok(Self { stream })
    }

    /// Sends a request's payload, and returns the payload of its response.
    pub async fn exchange(&mut self, request: &[u8]) -> io::Result<Vec<u8>> {
        let request_length = (REQUEST_ID.len() + request.len()) as u64;
        let mut message = vec![MESSAGE_TYPE];
        message.extend(request_length.to_be_bytes());
        message.extend(REQUEST_ID);
        message.extend(request);
        self.stream.write_all(&message).await?;

        let _message_type = self.stream.read_u8().await?;
        let response_length = self.stream.read_u64().await?;
        let mut body = (&mut self.stream).take(response_length.min(MAX_RESPONSE_BYTES));
        let mut response = Vec::new();
        body.read_to_end(&mut response).await?;

        // The response starts with the request's id, which is not part of the payload.
        let id_length = REQUEST_ID.len().min(response.len());
        response.drain(..id_length);
        Ok(response)
    }
}
