//! What lasts as long as a bridge's process: its state, and its connection to the daemon.
//!
//! A *callback* is a call that the bridge makes to the daemon.

use std::any::{Any, TypeId};
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use adom_protocol::bridge::{
    API_VARIABLE, CALL_HEADER, Callback, DATA_VARIABLE, TOKEN_HEADER, TOKEN_VARIABLE,
};
use adom_protocol::conversation::MAX_MESSAGE;
use adom_protocol::{Code, Error, Reply, Result};
use parking_lot::Mutex;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

/// The call token of a callback that serves no call.
const NO_CALL: &str = "";

/// A handle on the running bridge, which outlives any one call. It is cheap to clone.
#[derive(Clone)]
pub struct Host {
    inner: Arc<HostInner>,
}

struct HostInner {
    client: ureq::Agent,
    command_url: String,
    token: String,
    data_folder: PathBuf,
    state_by_type: Mutex<HashMap<TypeId, Arc<dyn Any + Send + Sync>>>,
}

/// The body of a callback.
#[derive(Serialize)]
struct CallbackBody {
    command: String,
    args: Value,
}

impl Host {
    /// Reads the environment variables that the daemon sets for a bridge.
    pub(crate) fn from_env() -> Result<Self> {
        let api_url = required_variable(API_VARIABLE)?;
        // A callback may wait for the owner's approval.
        let no_timeout = None;
        let inner = HostInner {
            client: adom_http::loopback_client(no_timeout),
            command_url: format!("{api_url}/command"),
            token: required_variable(TOKEN_VARIABLE)?,
            data_folder: required_variable(DATA_VARIABLE)?.into(),
            state_by_type: Mutex::default(),
        };
        Ok(Self { inner: Arc::new(inner) })
    }

    /// Returns the secret that the bridge shares with the daemon.
    pub(crate) fn token(&self) -> &str {
        &self.inner.token
    }

    /// Returns the bridge's one value of type `T`, which is made on first use.
    ///
    /// This is where verbs keep state between calls. Calls run at the same time, so what changes
    /// needs a lock or an atomic.
    ///
    /// ```
    /// use std::sync::atomic::{AtomicU64, Ordering};
    ///
    /// use adom_bridge_sdk::Cx;
    ///
    /// #[derive(Default)]
    /// struct ExportCount(AtomicU64);
    ///
    /// fn next_export_number(cx: &Cx) -> u64 {
    ///     let count = cx.host.state::<ExportCount>();
    ///     count.0.fetch_add(1, Ordering::Relaxed)
    /// }
    /// ```
    pub fn state<T: Default + Send + Sync + 'static>(&self) -> Arc<T> {
        let mut state_by_type = self.inner.state_by_type.lock();
        let entry = state_by_type.entry(TypeId::of::<T>());
        let state = entry.or_insert_with(|| Arc::new(T::default()));
        // The value is filed under its own type, so the downcast cannot fail.
        Arc::clone(state).downcast().unwrap_or_default()
    }

    /// Returns the bridge's own folder, which agents cannot reach and which outlasts updates.
    pub fn data_folder(&self) -> &Path {
        &self.inner.data_folder
    }

    /// Sends a typed request to the daemon on the bridge's own behalf, with no agent's permissions.
    pub async fn send<C: Callback>(&self, request: C) -> Result<C::Output> {
        self.call(C::VERB, request).await
    }

    /// Calls any verb by name on the bridge's own behalf, with no agent's permissions.
    pub async fn call<T: DeserializeOwned>(&self, verb: &str, args: impl Serialize) -> Result<T> {
        self.post(verb, args, NO_CALL).await?.into_result()
    }

    /// Posts a callback that has the permissions of the call that `call_token` identifies.
    pub(crate) async fn post(
        &self,
        verb: &str,
        args: impl Serialize,
        call_token: &str,
    ) -> Result<Reply> {
        let args = serde_json::to_value(args).map_err(Error::internal)?;
        let body = CallbackBody { command: verb.to_owned(), args };
        let request = self
            .inner
            .client
            .post(&self.inner.command_url)
            .header(TOKEN_HEADER, &self.inner.token)
            .header(CALL_HEADER, call_token);

        let exchange = tokio::task::spawn_blocking(move || {
            let mut response = request.send_json(body)?;
            let reader = response.body_mut().with_config().limit(MAX_MESSAGE as u64);
            reader.read_json()
        });
        let answer = exchange.await.map_err(Error::internal)?;
        answer.map_err(|cause: ureq::Error| {
            Error::new(Code::PROTOCOL, format!("The daemon did not answer its bridge: {cause}."))
        })
    }
}

fn required_variable(name: &str) -> Result<String> {
    std::env::var(name)
        .map_err(|_| Error::invalid(format!("{name} is not set; only the daemon starts a bridge.")))
}
