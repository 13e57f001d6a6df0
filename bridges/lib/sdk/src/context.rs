//! The context of one call: who made it, its scratch folder, and its callbacks to the daemon.
//!
//! A *callback* is a call that the bridge makes to the daemon, with the permissions of the call
//! that it is serving.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Weak};

use adom_log::LogError;
use adom_protocol::bridge::{
    Callback, Context, DELIVER, GetSettings, PermissionRequest, PermittedPaths, Placement,
    ReportProgress, ReportWrongSetting, WriteFiles,
};
use adom_protocol::{Caller, Code, Error, Fields, Result};
use parking_lot::Mutex;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::Host;

/// The context of one call, which every handler is given. It is cheap to clone.
#[derive(Clone)]
pub struct Cx {
    /// The running bridge, which outlives the call.
    pub host: Host,
    /// The verb's main name, even if the caller used an alias.
    pub verb: String,
    /// The names that the caller gives itself. They tell threads apart, but prove nothing.
    pub caller: Caller,
    /// What the daemon provides for the call, such as its scratch folder.
    pub(crate) context: Context,
    /// The token that gives a callback this call's permissions.
    pub(crate) call_token: String,
    /// The fields to add to the reply, whether the verb succeeds or fails.
    pub(crate) extra_fields: Arc<Mutex<Fields>>,
    /// A weak reference to a value that lives only while the daemon waits for the reply.
    pub(crate) pending_request: Weak<()>,
}

/// A progress report in the form that MCP clients understand, for [`Cx::progress`].
#[derive(Debug, Default, Serialize)]
pub struct Progress {
    /// What the verb is doing.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub message: Option<String>,
    /// How many steps are done.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub progress: Option<u64>,
    /// How many steps there are in all.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub total: Option<u64>,
}

impl Progress {
    /// Makes a report that says what the verb is doing.
    pub fn message(message: impl Into<String>) -> Self {
        Self { message: Some(message.into()), ..Self::default() }
    }

    /// Makes a report that `done` of `total` steps are done.
    pub fn steps(done: u64, total: u64) -> Self {
        Self { message: None, progress: Some(done), total: Some(total) }
    }
}

impl Cx {
    /// Returns the caller's authenticated identity, which all calls through one relay share.
    pub fn principal(&self) -> &str {
        &self.context.principal
    }

    /// Returns the call's scratch folder, which is removed when the call ends.
    ///
    /// A verb that declares a `transfer` can return a PNG from this folder as a screenshot. It
    /// puts the file's name in `localFullPath` and `localSafePath`, either at the top of its result
    /// or in an item of `screenshots`.
    pub fn scratch(&self) -> &Path {
        &self.context.scratch
    }

    /// Hands a file in the scratch folder to the caller. The reply lists such files in `files`.
    ///
    /// The file goes into the caller's `saveTo`, or else is kept on the desktop for a while. The
    /// verb must declare a `transfer` and take `saveTo`.
    pub fn deliver(&self, name: impl Into<String>) {
        let mut extra_fields = self.extra_fields.lock();
        let delivered = extra_fields.entry(DELIVER).or_insert(Value::Array(Vec::new()));
        if let Value::Array(names) = delivered {
            names.push(Value::String(name.into()));
        }
    }

    /// Adds a field to the reply, whether the verb succeeds or fails.
    pub fn add_reply_field(&self, name: &str, value: impl Serialize) {
        let value = serde_json::to_value(value).or_warn("cannot serialize a reply's field");
        if let Some(value) = value {
            self.extra_fields.lock().insert(name.to_owned(), value);
        }
    }

    /// Sends a typed request to the daemon with this call's permissions.
    ///
    /// If the request needs more permissions, the daemon asks the owner.
    ///
    /// ```
    /// use adom_bridge_sdk::desktop::ListWindows;
    /// use adom_bridge_sdk::{Cx, Result};
    ///
    /// async fn window_titles(cx: &Cx) -> Result<Vec<String>> {
    ///     let list = cx.send(ListWindows {}).await?;
    ///     Ok(list.windows.into_iter().map(|window| window.title).collect())
    /// }
    /// ```
    pub async fn send<C: Callback>(&self, request: C) -> Result<C::Output> {
        self.call(C::VERB, request).await
    }

    /// Calls any verb by name with this call's permissions, for a verb that has no typed request.
    ///
    /// ```
    /// use adom_bridge_sdk::{Cx, Nothing, Result};
    /// use serde_json::json;
    ///
    /// async fn open_manual(cx: &Cx) -> Result<Nothing> {
    ///     cx.call("desktop_open_url", json!({ "url": "https://example.com/manual" })).await
    /// }
    /// ```
    pub async fn call<T: DeserializeOwned>(&self, verb: &str, args: impl Serialize) -> Result<T> {
        let reply = self.host.post(verb, args, &self.call_token).await?;
        reply.into_result()
    }

    /// Gets permissions that the verb could not declare, such as for a path that it has found.
    pub async fn need(&self, request: PermissionRequest) -> Result<PermittedPaths> {
        self.send(request).await
    }

    /// Gets permission to read one path, and returns that path with its links resolved.
    pub async fn need_to_read(&self, path: &Path) -> Result<PathBuf> {
        let mut permitted = self.need(PermissionRequest::to_read(path)).await?;
        let resolved = permitted.read.pop();
        resolved.ok_or_else(|| Error::internal("the daemon cleared no path"))
    }

    /// Reads the keys of the owner's config that start with one of the bridge's prefixes.
    pub async fn settings<T: DeserializeOwned>(&self) -> Result<T> {
        let settings = self.send(GetSettings {}).await?.settings;
        let error = match serde_path_to_error::deserialize(Value::Object(settings)) {
            Ok(parsed) => return Ok(parsed),
            Err(error) => error,
        };

        // The daemon answers this report with an error that names the line of the config.
        let report =
            ReportWrongSetting { key: error.path().to_string(), cause: error.inner().to_string() };
        self.send(report).await?;
        Err(Error::internal("the daemon accepted a wrong setting"))
    }

    /// Puts files from the scratch folder in place, each whole or not at all.
    ///
    /// Returns the id with which `file_undo` restores what they replaced.
    ///
    /// ```
    /// use std::path::Path;
    ///
    /// use adom_bridge_sdk::{Cx, Placement, Result};
    ///
    /// async fn save_report(cx: &Cx, folder: &Path) -> Result<i64> {
    ///     tokio::fs::write(cx.scratch().join("report.txt"), "No errors.").await?;
    ///     let report = Placement {
    ///         from: "report.txt".to_owned(),
    ///         to: folder.join("report.txt"),
    ///         is_setting: false,
    ///     };
    ///     cx.write(vec![report]).await
    /// }
    /// ```
    pub async fn write(&self, files: Vec<Placement>) -> Result<i64> {
        let written = self.send(WriteFiles { files }).await?;
        Ok(written.id)
    }

    /// Reports the call's progress to `watch` and to MCP clients. A lost report fails nothing.
    ///
    /// The report is a [`Progress`], or any struct of your own.
    ///
    /// ```
    /// use adom_bridge_sdk::{Cx, Progress};
    ///
    /// async fn export_layers(cx: &Cx, layer_count: u64) {
    ///     for layer in 0..layer_count {
    ///         cx.progress(Progress::steps(layer, layer_count)).await;
    ///         // Export the layer here.
    ///     }
    /// }
    /// ```
    pub async fn progress(&self, report: impl Serialize) {
        let Ok(Value::Object(report)) = serde_json::to_value(report) else {
            tracing::warn!(verb = self.verb, "a progress report is not a JSON object");
            return;
        };
        let sent = self.send(ReportProgress { report }).await;
        sent.or_debug("cannot report progress");
    }

    /// Fails if the call has ended, so that blocking work can stop when nobody waits for it.
    pub fn check_cancelled(&self) -> Result<()> {
        let has_ended = self.pending_request.strong_count() == 0;
        if has_ended {
            return Err(Error::new(Code::CANCELLED, "The call has ended."));
        }
        Ok(())
    }

    /// Runs blocking work off the threads that serve calls.
    pub async fn blocking<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Self) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let cx = self.clone();
        let task = tokio::task::spawn_blocking(move || work(&cx));
        task.await.map_err(Error::internal)?
    }
}
