//! Bringing an owner's request to the daemon, whether or not it is running.

use std::net::SocketAddr;
use std::time::{Duration, Instant};

use adom_daemon::{Daemon, Settings, StateLock};
use adom_os::Home;
use adom_owner_api::{Request, token_file};
use adom_protocol::Reply;
use anyhow::{Context, bail};
use serde::de::DeserializeOwned;

/// How long another process may hold the state folder without serving: it is starting, or is a command like this.
const HANDOVER: Duration = Duration::from_secs(20);

const PATIENCE: Duration = Duration::from_secs(300);

pub enum Door {
    Running {
        address: SocketAddr,
        token: String,
    },
    /// No daemon runs, so this process has the state folder.
    Stopped(StateLock),
}

fn agent(patience: Duration) -> ureq::Agent {
    let config = ureq::config::Config::builder()
        .proxy(None)
        .http_status_as_error(false);
    config.timeout_global(Some(patience)).build().new_agent()
}

impl Door {
    pub fn open(home: &Home) -> anyhow::Result<Self> {
        let since = Instant::now();
        while since.elapsed() < HANDOVER {
            if let Some(state_lock) = StateLock::try_take(home)? {
                return Ok(Self::Stopped(state_lock));
            }
            // The token is written before the address, so it is read after.
            if let Some(address) = home.direct_api() {
                let token = adom_os::published::read(&token_file(home))?;
                // A killed daemon's lock and address last a moment longer in a child that it was starting.
                let probe = agent(HANDOVER).get(format!("http://{address}/health"));
                if probe
                    .header("Authorization", format!("Bearer {token}"))
                    .call()
                    .is_ok()
                {
                    return Ok(Self::Running { address, token });
                }
            }
            std::thread::sleep(Duration::from_millis(20));
        }
        bail!("another adom-bridge holds {} and does not answer", home.root().display())
    }

    pub fn is_running(&self) -> bool {
        matches!(self, Self::Running { .. })
    }

    /// Calls a verb as the owner, who needs no grant.
    pub fn call(&self, verb: &str, args: serde_json::Value) -> anyhow::Result<Reply> {
        self.post("command", &serde_json::json!({ "command": verb, "args": args }))
    }

    fn post(&self, path: &str, body: &impl serde::Serialize) -> anyhow::Result<Reply> {
        let Self::Running { address, token } = self else {
            bail!("the daemon is not running; start `adom-bridge` first")
        };
        let sending = agent(PATIENCE)
            .post(format!("http://{address}/{path}"))
            .header("Authorization", format!("Bearer {token}"));
        let mut response = sending.send_json(body).context("the daemon does not answer")?;
        Ok(response.body_mut().with_config().limit(1 << 30).read_json()?)
    }

    pub fn ask<T: DeserializeOwned>(&self, request: Request) -> anyhow::Result<T> {
        let reply: Reply = match self {
            Self::Running { .. } => self.post("owner", &request)?,
            Self::Stopped(state_lock) => {
                let daemon = Daemon::open(
                    state_lock,
                    Settings::default(),
                    Vec::new(),
                    adom_platform::Desktop::detect(),
                )?;
                tokio::runtime::Builder::new_current_thread()
                    .enable_all()
                    .build()?
                    .block_on(daemon.owner(request))
            }
        };
        Ok(reply.into_result()?)
    }
}
