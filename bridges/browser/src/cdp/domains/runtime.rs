//! The `Runtime` domain: running JavaScript in a page.

use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::cdp::command::Command;

/// Starts the reports of console messages and uncaught exceptions.
#[derive(Serialize)]
pub struct Enable {}

impl Command for Enable {
    const METHOD: &'static str = "Runtime.enable";
    type Reply = IgnoredAny;
}

/// Resumes a new tab, frame or worker. Each starts paused, so that the bridge can set it up.
#[derive(Serialize)]
pub struct RunIfWaitingForDebugger {}

impl Command for RunIfWaitingForDebugger {
    const METHOD: &'static str = "Runtime.runIfWaitingForDebugger";
    type Reply = IgnoredAny;
}

/// Stops the script that is running.
#[derive(Serialize)]
pub struct TerminateExecution {}

impl Command for TerminateExecution {
    const METHOD: &'static str = "Runtime.terminateExecution";
    type Reply = IgnoredAny;
}

/// Evaluates an expression in a page.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Evaluate<'a> {
    pub expression: &'a str,
    /// Whether an object is returned as JSON, in place of a reference to it.
    pub return_by_value: bool,
    /// Whether it runs as in the console, where `await` works and `let` can be repeated.
    pub repl_mode: bool,
    pub await_promise: bool,
    /// The name of the group that a returned reference joins.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub object_group: Option<&'a str>,
}

impl Command for Evaluate<'_> {
    const METHOD: &'static str = "Runtime.evaluate";
    type Reply = Evaluation;
}

impl<'a> Evaluate<'a> {
    /// An evaluation that only shows that the page answers.
    pub const PING: Self = Self::new("0");

    /// Evaluates `expression` with every option off.
    pub const fn new(expression: &'a str) -> Self {
        Self {
            expression,
            return_by_value: false,
            repl_mode: false,
            await_promise: false,
            object_group: None,
        }
    }
}

/// Calls a function with an object of the page as `this`.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct CallFunctionOn<'a> {
    pub object_id: &'a str,
    /// The function's source code.
    pub function_declaration: &'a str,
    pub arguments: Vec<CallArgument>,
    /// Whether an object is returned as JSON, in place of a reference to it.
    pub return_by_value: bool,
    pub await_promise: bool,
}

impl Command for CallFunctionOn<'_> {
    const METHOD: &'static str = "Runtime.callFunctionOn";
    type Reply = Evaluation;
}

/// One argument of a [`CallFunctionOn`].
#[derive(Serialize)]
pub struct CallArgument {
    pub value: Value,
}

/// Drops a reference to an object, so that the page can free it.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ReleaseObject<'a> {
    pub object_id: &'a str,
}

impl Command for ReleaseObject<'_> {
    const METHOD: &'static str = "Runtime.releaseObject";
    type Reply = IgnoredAny;
}

/// The outcome of running JavaScript.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Evaluation {
    pub result: RemoteObject,
    /// What the script threw, if it did.
    pub exception_details: Option<ExceptionDetails>,
}

/// An exception that a script threw.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct ExceptionDetails {
    text: String,
    exception: Option<RemoteObject>,
}

impl ExceptionDetails {
    /// Describes the exception as the console would.
    pub fn describe(&self) -> String {
        match &self.exception {
            Some(exception) => exception.describe(),
            None => self.text.clone(),
        }
    }
}

/// A JavaScript value, or a reference to an object that stays in the page.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct RemoteObject {
    /// The value as JSON. It is null for a reference, and for a value that JSON cannot represent.
    pub value: Value,
    /// The text of a value that JSON cannot represent, such as `NaN`.
    pub unserializable_value: Option<String>,
    /// The reference, if this is one.
    pub object_id: Option<String>,
    /// The JavaScript type, such as `object` or `undefined`.
    #[serde(rename = "type")]
    kind: String,
    /// The kind of object, such as `array`, `error` or `null`.
    subtype: Option<String>,
    description: Option<String>,
    preview: Option<ObjectPreview>,
}

impl RemoteObject {
    /// Describes the value as the console would.
    pub fn describe(&self) -> String {
        match &self.value {
            Value::String(text) => text.clone(),
            Value::Null => self.describe_without_value(),
            other => other.to_string(),
        }
    }

    fn describe_without_value(&self) -> String {
        // An error's description has its message and stack, which say more than its properties.
        let is_error = self.subtype.as_deref() == Some("error");
        if !is_error && let Some(preview) = &self.preview {
            return preview.describe();
        }
        let type_name = self.subtype.as_ref().unwrap_or(&self.kind);
        self.description.as_ref().unwrap_or(type_name).clone()
    }
}

/// The first few properties of an object.
#[derive(Default, Deserialize)]
#[serde(default)]
struct ObjectPreview {
    properties: Vec<PropertyPreview>,
}

impl ObjectPreview {
    /// Writes the properties like `{a: 1, b: 2}`.
    fn describe(&self) -> String {
        let properties: Vec<String> = self
            .properties
            .iter()
            .map(|property| format!("{}: {}", property.name, property.value))
            .collect();
        format!("{{{}}}", properties.join(", "))
    }
}

/// One property of an object, with its value in short.
#[derive(Default, Deserialize)]
#[serde(default)]
struct PropertyPreview {
    name: String,
    value: String,
}
