//! Sending a command in the API's envelope, and turning the response's status into an error.

use std::path::Path;
use std::time::Duration;

use adom_bridge_sdk::{Code, Error, Result};
use prost::Message;
use tokio::time::{Instant, sleep};

use super::commands::Command;
use super::socket::Socket;
use super::types::{Any, RawText, decode, to_string};

/// How long a command is retried by default while KiCad is busy.
const BUSY_TIMEOUT: Duration = Duration::from_secs(5);
const BUSY_RETRY_DELAY: Duration = Duration::from_millis(100);

// The codes of a `ResponseStatus` that the bridge tells apart.
const OK: i32 = 1;
const NOT_READY: i32 = 4;
const BUSY: i32 = 7;

#[derive(Message)]
struct Request {
    #[prost(message, required, tag = "1")]
    header: RequestHeader,
    #[prost(message, required, tag = "2")]
    command: Any,
}

#[derive(Message)]
struct RequestHeader {
    #[prost(string, tag = "2")]
    client_name: String,
}

#[derive(Message)]
struct Response {
    #[prost(message, required, tag = "2")]
    status: ResponseStatus,
    #[prost(message, required, tag = "3")]
    payload: Any,
}

#[derive(Message)]
struct ResponseStatus {
    #[prost(int32, tag = "1")]
    code: i32,
    #[prost(bytes = "vec", tag = "2")]
    error_message: RawText,
}

/// A client of one running KiCad.
pub struct Connection {
    socket: Socket,
    /// The name by which KiCad knows this client. KiCad collects the changes of an unfinished undo
    /// step under this name, so each connection has a name of its own.
    client_name: String,
}

impl Connection {
    /// Connects to the KiCad that listens at `path`.
    pub async fn open(path: &Path) -> Result<Self> {
        let socket = Socket::connect(path).await?;
        let client_name = format!("adom-bridge-{}", adom_protocol::secret::random_hex::<4>());
        Ok(Self { socket, client_name })
    }

    /// Sends a command, and retries it for a few seconds while KiCad is busy.
    pub async fn send<C: Command>(&mut self, command: &C) -> Result<C::Response> {
        self.send_retrying_for(BUSY_TIMEOUT, command).await
    }

    /// Sends a command, and retries it until `timeout` while KiCad is busy. Retrying is safe,
    /// because a KiCad that answers "busy" has not carried out the command.
    pub async fn send_retrying_for<C: Command>(
        &mut self,
        timeout: Duration,
        command: &C,
    ) -> Result<C::Response> {
        let deadline = Instant::now() + timeout;
        loop {
            match self.send_once(command).await {
                Err(error) if error.code == Code::KICAD_BUSY && Instant::now() < deadline => {}
                result => return result,
            }
            sleep(BUSY_RETRY_DELAY).await;
        }
    }

    /// Sends a command, and fails if KiCad is busy.
    pub async fn send_once<C: Command>(&mut self, command: &C) -> Result<C::Response> {
        let request = Request {
            header: RequestHeader { client_name: self.client_name.clone() },
            command: Any::pack(C::NAME, command),
        };
        let bytes = self.socket.exchange(&request.encode_to_vec()).await?;
        let response: Response = decode(&bytes)?;

        match response.status.code {
            OK => decode(&response.payload.value),
            NOT_READY | BUSY => {
                let message = "KiCad is busy, with a dialog or a tool in use.";
                Err(Error::new(Code::KICAD_BUSY, message)
                    .hint("kicad_window_info shows its dialogs."))
            }
            _ => {
                let reason = to_string(&response.status.error_message);
                let message = format!("KiCad refused {}: {reason}", C::NAME);
                Err(Error::new(Code::KICAD_REFUSED, message))
            }
        }
    }
}
