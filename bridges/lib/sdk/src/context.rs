//! What a running verb is given, and its way back to the daemon.

use std::any::{Any, TypeId};
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use adom_protocol::bridge::{
    API_VARIABLE, CALL_HEADER, Cleared, Context, DATA_VARIABLE, DELIVER, Placement, TOKEN_HEADER,
    TOKEN_VARIABLE, Wants, Writes, Written,
};
use adom_protocol::conversation::MAX_MESSAGE;
use adom_protocol::{Caller, Code, Error, Reply, Result};
use parking_lot::Mutex;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::json;

/// What lasts as long as the bridge's process.
#[derive(Clone)]
pub struct Host(Arc<Shared>);

struct Shared {
    api: String,
    token: String,
    data: PathBuf,
    state: Mutex<HashMap<TypeId, Arc<dyn Any + Send + Sync>>>,
}

impl Host {
    pub(crate) fn from_env() -> Result<Self> {
        let variable = |name| {
            std::env::var(name).map_err(|_| {
                Error::invalid(format!("{name} is not set; only the daemon starts a bridge."))
            })
        };
        Ok(Self(Arc::new(Shared {
            api: variable(API_VARIABLE)?,
            token: variable(TOKEN_VARIABLE)?,
            data: variable(DATA_VARIABLE)?.into(),
            state: Mutex::default(),
        })))
    }

    pub(crate) fn token(&self) -> &str {
        &self.0.token
    }

    /// State that verbs keep between calls, one of each type.
    pub fn state<T: Default + Send + Sync + 'static>(&self) -> Arc<T> {
        let mut state = self.0.state.lock();
        state
            .entry(TypeId::of::<T>())
            .or_insert_with(|| Arc::new(T::default()))
            .clone()
            .downcast()
            .unwrap_or_default()
    }

    /// The bridge's own, closed to agents, and kept across updates.
    pub fn data_folder(&self) -> &Path {
        &self.0.data
    }

    /// Calls a verb on the bridge's own behalf, with no agent's permissions.
    pub async fn call<T: DeserializeOwned>(&self, verb: &str, args: impl Serialize) -> Result<T> {
        self.post(verb, json!(args), None).await?.into_result()
    }

    async fn post(
        &self,
        verb: &str,
        args: serde_json::Value,
        call_token: Option<&str>,
    ) -> Result<Reply> {
        let agent = ureq::config::Config::builder()
            .proxy(None)
            .http_status_as_error(false)
            .build()
            .new_agent();
        let request = agent
            .post(format!("{}/command", self.0.api))
            .header(TOKEN_HEADER, &self.0.token)
            .header(CALL_HEADER, call_token.unwrap_or_default());
        let body = json!({ "command": verb, "args": args });
        let send = move || {
            request
                .send_json(body)?
                .body_mut()
                .with_config()
                .limit(MAX_MESSAGE as u64)
                .read_json()
        };
        let answer = tokio::task::spawn_blocking(send).await.map_err(Error::internal)?;
        answer.map_err(|cause: ureq::Error| {
            Error::new(Code::PROTOCOL, format!("The daemon did not answer its bridge: {cause}."))
        })
    }
}

/// One call.
#[derive(Clone)]
pub struct Cx {
    pub host: Host,
    /// Its main name.
    pub verb: String,
    /// For display, and for keeping threads apart. It proves nothing.
    pub caller: Caller,
    pub(crate) context: Context,
    pub(crate) token: String,
    /// Fields for the reply, whatever the verb's result.
    pub(crate) attached: Arc<Mutex<adom_protocol::Fields>>,
    pub(crate) waited_for: std::sync::Weak<()>,
}

impl Cx {
    /// The same for all calls through one relay, and for no others.
    pub fn principal(&self) -> &str {
        &self.context.principal
    }

    /// A folder that is removed when the call ends.
    ///
    /// A verb with a `transfer` may put the name of a PNG in it in `localFullPath` and `localSafePath`, at the top
    /// of its result or in `screenshots`, and the caller gets it as a screenshot.
    pub fn scratch(&self) -> &Path {
        &self.context.scratch
    }

    /// Hands a file in the scratch folder to the caller: into `saveTo`, or else kept on the desktop for a while.
    /// The reply lists them in `files`. The verb must declare a `transfer` and take `saveTo`.
    pub fn deliver(&self, name: impl Into<String>) {
        if let Some(list) = self
            .attached
            .lock()
            .entry(DELIVER)
            .or_insert(json!([]))
            .as_array_mut()
        {
            list.push(name.into().into());
        }
    }

    /// Puts a field in the reply, whether the verb succeeds or fails.
    pub fn note(&self, field: &str, value: impl Serialize) {
        self.attached.lock().insert(field.into(), json!(value));
    }

    /// Calls any verb with this call's authority. The owner is asked for anything more.
    pub async fn call<T: DeserializeOwned>(&self, verb: &str, args: impl Serialize) -> Result<T> {
        self.host
            .post(verb, json!(args), Some(&self.token))
            .await?
            .into_result()
    }

    /// Clears what could not be declared, such as a path that was found and not given.
    pub async fn need(&self, wants: Wants) -> Result<Cleared> {
        self.call("bridge_need", wants).await
    }

    /// [`Self::need`], for one path to read. Gives it with its links resolved.
    pub async fn need_to_read(&self, path: &Path) -> Result<PathBuf> {
        let wants = Wants { read: vec![path.to_string_lossy().into()], ..Wants::default() };
        self.need(wants)
            .await?
            .read
            .pop()
            .ok_or_else(|| Error::internal("the daemon cleared no path"))
    }

    /// The keys of the owner's config that start with one of the bridge's prefixes.
    pub async fn settings<T: DeserializeOwned>(&self) -> Result<T> {
        let mut given: adom_protocol::Fields = self.call("bridge_settings", json!({})).await?;
        let wrong = match serde_path_to_error::deserialize(
            given.shift_remove("settings").unwrap_or_default(),
        ) {
            Ok(settings) => return Ok(settings),
            Err(error) => {
                json!({ "key": error.path().to_string(), "cause": error.inner().to_string() })
            }
        };
        // The daemon answers this with an error that gives the line in the file.
        self.call("bridge_wrong_setting", wrong).await
    }

    /// Puts files from the scratch folder in place, each whole or not at all. Gives their `id` for `file_undo`.
    pub async fn write(&self, files: Vec<Placement>) -> Result<i64> {
        self.call("bridge_write", Writes { files })
            .await
            .map(|Written { id }| id)
    }

    /// Tells `watch` and MCP clients how it is going. `message`, `progress` and `total` are understood.
    pub async fn progress(&self, report: impl Serialize) {
        let _ = self
            .call::<adom_protocol::Fields>("bridge_progress", json!({ "report": report }))
            .await;
    }

    /// Fails once the call has ended, for blocking work that should not go on for nobody.
    pub fn check_wanted(&self) -> Result<()> {
        match self.waited_for.strong_count() {
            0 => Err(Error::new(Code::CANCELLED, "The call has ended.")),
            _ => Ok(()),
        }
    }

    /// Runs blocking work off the threads that serve calls.
    pub async fn blocking<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Self) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let cx = self.clone();
        tokio::task::spawn_blocking(move || work(&cx))
            .await
            .map_err(Error::internal)?
    }
}
