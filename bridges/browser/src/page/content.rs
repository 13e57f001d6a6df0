//! Getting content out of a page: its text, the value of a script, and the browser's streams.

use std::fs::File;
use std::io::Write;
use std::path::Path;

use adom_bridge_sdk::text::clipped;
use adom_bridge_sdk::{Code, Error, Result};
use adom_log::LogError;
use serde_json::Value;

use super::frame::NodeHandle;
use super::operations::ReadText;
use super::tab::Tab;
use crate::cdp::io;
use crate::cdp::runtime::{CallFunctionOn, Evaluate, Evaluation, ReleaseObject, RemoteObject};

const MAX_ERROR_LENGTH: usize = 1000;
const MAX_STREAM_BYTES: u64 = 1 << 30;
const STREAM_CHUNK_BYTES: usize = 4 << 20;

/// A function that turns the object `this` into something that JSON can hold.
const TO_JSON: &str = "async function () {
  const value = await this;
  const isCollection = value instanceof Map || value instanceof Set;
  return value?.outerHTML ?? value?.toJSON?.() ?? (isCollection ? [...value] : value);
}";

impl Tab {
    /// Reads the visible text of each frame in turn. A frame that has just gone is left out.
    pub async fn text(&self) -> Result<String> {
        let tree = self.read_tree().await?;
        let mut frame_texts = Vec::new();
        for document in &tree.documents {
            let text = self.text_of(document).await.or_debug("cannot read a frame's text");
            if let Some(text) = text
                && !text.is_empty()
            {
                frame_texts.push(text);
            }
        }

        // If the tab itself has failed meanwhile, the text is incomplete.
        self.check_usable()?;
        Ok(frame_texts.join("\n\n"))
    }

    async fn text_of(&self, document: &NodeHandle) -> Result<String> {
        let document = self.resolve(document).await?;
        document.run(ReadText {}).await
    }

    /// Runs an agent's JavaScript in the main frame, and returns its value as JSON.
    ///
    /// A number that JSON cannot represent, such as `NaN`, is returned as a string.
    pub async fn evaluate(&self, expression: &str) -> Result<Value> {
        let result = self.run_expression(expression).await?;
        match result.unserializable_value {
            Some(text) => Ok(Value::String(text)),
            None => Ok(result.value),
        }
    }

    /// Runs an agent's JavaScript, and says whether JavaScript would treat its value as true.
    pub async fn is_truthy(&self, expression: &str) -> Result<bool> {
        let result = self.run_expression(expression).await?;
        if let Some(number) = result.unserializable_value {
            // JSON cannot represent these numbers, so they come as text. `0n` is a BigInt's zero.
            let is_falsy = matches!(number.as_str(), "NaN" | "-0" | "0n");
            return Ok(!is_falsy);
        }
        Ok(match result.value {
            Value::Null => false,
            Value::Bool(flag) => flag,
            Value::Number(number) => number.as_u64() != Some(0),
            Value::String(text) => !text.is_empty(),
            Value::Array(_) | Value::Object(_) => true,
        })
    }

    /// Runs an agent's JavaScript in the main frame, and fails if the script throws.
    ///
    /// The script is not marked as started by a user gesture, such as a click, because a gesture
    /// would let it write to the owner's clipboard.
    async fn run_expression(&self, expression: &str) -> Result<RemoteObject> {
        let _pending = PendingScript::begin(self);
        let command = Evaluate {
            repl_mode: true,
            await_promise: true,
            // The group's name is only a label. Nothing else refers to it.
            object_group: Some("eval"),
            ..Evaluate::new(expression)
        };
        let mut evaluation = self.send(command).await?;
        // An object comes back as a reference, so a second command fetches its value.
        if evaluation.exception_details.is_none()
            && let Some(object_id) = &evaluation.result.object_id
        {
            evaluation = self.object_to_json(object_id).await?;
        }

        if let Some(exception) = evaluation.exception_details {
            let message = clipped(&exception.describe(), MAX_ERROR_LENGTH);
            return Err(Error::new(Code::SCRIPT_ERROR, message));
        }
        Ok(evaluation.result)
    }

    /// Fetches an object of the page by value, and releases the reference to it.
    async fn object_to_json(&self, object_id: &str) -> Result<Evaluation> {
        let command = CallFunctionOn {
            object_id,
            function_declaration: TO_JSON,
            arguments: Vec::new(),
            return_by_value: true,
            await_promise: true,
        };
        let evaluation = self.send(command).await?;
        self.send_and_forget(ReleaseObject { object_id });
        Ok(evaluation)
    }

    /// Saves one of the browser's streams to a new file, and closes the stream. Returns the file's
    /// size in bytes.
    pub async fn save_stream(&self, handle: &str, path: &Path) -> Result<u64> {
        let file = File::create(path)?;
        let copied = self.copy_stream(handle, file).await;
        self.send_and_forget(io::Close { handle });
        copied
    }

    async fn copy_stream(&self, handle: &str, mut file: File) -> Result<u64> {
        let mut size = 0;
        loop {
            let chunk = self.send(io::Read { handle, size: STREAM_CHUNK_BYTES }).await?;
            let is_last = chunk.eof;
            let bytes = chunk.into_bytes()?;
            file.write_all(&bytes)?;
            size += bytes.len() as u64;

            if size > MAX_STREAM_BYTES {
                return Err(Error::new(Code::TOO_LARGE, "It is over 1 GiB.")
                    .hint("Navigate to it, and wait with browser_downloads."));
            }
            if is_last {
                return Ok(size);
            }
        }
    }
}

/// A script that the browser may hold back for the page that it is loading.
struct PendingScript<'tab> {
    tab: &'tab Tab,
}

impl<'tab> PendingScript<'tab> {
    fn begin(tab: &'tab Tab) -> Self {
        tab.family.lock().on_script_pending();
        Self { tab }
    }
}

impl Drop for PendingScript<'_> {
    fn drop(&mut self) {
        // The call may have been cancelled. Commands run in order, so once a later one has been
        // answered, the script has started.
        let ping = self.tab.client.send(&self.tab.cdp_session, Evaluate::PING);
        let family = self.tab.family.clone();
        tokio::spawn(async move {
            ping.await.or_debug("a page did not answer after a script");
            family.lock().on_script_started();
        });
    }
}
