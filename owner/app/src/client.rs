//! Carrying the owner's requests to the daemon, whether or not it is running.

use std::net::SocketAddr;
use std::time::{Duration, Instant};

use adom_daemon::{Daemon, Settings, StateLock};
use adom_log::LogError;
use adom_os::Home;
use adom_owner_api::{Request, token_file};
use adom_platform::Desktop;
use adom_protocol::Reply;
use anyhow::{Context, Result, bail};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::json;

/// How long another process may hold the state folder without answering. It may be a daemon that
/// is still starting, or another of the owner's commands.
const CONNECT_TIMEOUT: Duration = Duration::from_secs(20);
const RETRY_INTERVAL: Duration = Duration::from_millis(20);
const REQUEST_TIMEOUT: Duration = Duration::from_secs(300);
const MAX_REPLY_BYTES: u64 = 1 << 30;

/// The owner's way to the daemon.
pub enum Client {
    /// A daemon is running, and requests go to it over HTTP.
    Running(RunningDaemon),
    /// No daemon is running. This process holds the state folder, and handles requests itself.
    Stopped(StateLock),
}

impl Client {
    /// Finds the running daemon, or takes the state folder if there is none.
    pub fn connect(home: &Home) -> Result<Self> {
        let deadline = Instant::now() + CONNECT_TIMEOUT;
        while Instant::now() < deadline {
            if let Some(state_lock) = StateLock::try_take(home)? {
                return Ok(Self::Stopped(state_lock));
            }
            if let Some(daemon) = RunningDaemon::find(home)? {
                return Ok(Self::Running(daemon));
            }
            std::thread::sleep(RETRY_INTERVAL);
        }
        bail!("another adom-bridge holds {} and does not answer", home.root().display())
    }

    pub fn is_running(&self) -> bool {
        matches!(self, Self::Running(_))
    }

    /// Carries out one of the owner's requests, and reads its answer as a `T`.
    pub fn request<T: DeserializeOwned>(&self, request: Request) -> Result<T> {
        let reply = match self {
            Self::Running(daemon) => daemon.post("owner", &request)?,
            Self::Stopped(state_lock) => handle_here(state_lock, request)?,
        };
        Ok(reply.into_result()?)
    }

    /// Calls a verb as the owner, who needs no grant. This needs a running daemon.
    pub fn call_verb(&self, verb: &str, args: impl Serialize) -> Result<Reply> {
        let Self::Running(daemon) = self else {
            bail!("the daemon is not running; start `adom-bridge` first")
        };
        daemon.post("command", &json!({ "command": verb, "args": args }))
    }
}

/// Opens the daemon's state in this process, for just one request.
fn handle_here(state_lock: &StateLock, request: Request) -> Result<Reply> {
    let no_verbs = Vec::new();
    let daemon = Daemon::open(state_lock, Settings::default(), no_verbs, Desktop::detect())?;
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    Ok(runtime.block_on(daemon.owner(request)))
}

/// The address of a daemon that answers, and the owner's token for it.
pub struct RunningDaemon {
    address: SocketAddr,
    authorization: String,
}

impl RunningDaemon {
    fn find(home: &Home) -> Result<Option<Self>> {
        // The daemon writes its token before its address, so the token is there once the address
        // is.
        let Some(address) = home.direct_api() else { return Ok(None) };
        let token = adom_os::published::read(&token_file(home))?;
        let authorization = format!("Bearer {token}");

        // The lock and the address do not prove that a daemon runs: if a daemon is killed while it
        // starts a child process, that child holds the lock a moment longer. So the daemon has to
        // answer.
        let health = adom_http::loopback_client(Some(CONNECT_TIMEOUT))
            .get(format!("http://{address}/health"))
            .header("Authorization", &authorization)
            .call();
        match health.or_debug("the daemon does not answer yet") {
            Some(_response) => Ok(Some(Self { address, authorization })),
            None => Ok(None),
        }
    }

    /// Posts to a path of the direct API: `owner` for a request, or `command` for a verb.
    fn post(&self, path: &str, body: &impl Serialize) -> Result<Reply> {
        let mut response = adom_http::loopback_client(Some(REQUEST_TIMEOUT))
            .post(format!("http://{}/{path}", self.address))
            .header("Authorization", &self.authorization)
            .send_json(body)
            .context("the daemon does not answer")?;
        let body = response.body_mut().with_config().limit(MAX_REPLY_BYTES);
        Ok(body.read_json()?)
    }
}
