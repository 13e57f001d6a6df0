//! The protocol's events and objects, with only the fields that are read.

use serde::Deserialize;
use serde_json::Value;

#[derive(Deserialize)]
#[serde(tag = "method", content = "params", rename_all_fields = "camelCase")]
pub enum Event {
    #[serde(rename = "Target.attachedToTarget")]
    Attached { session_id: String, target_info: Target },
    #[serde(rename = "Target.detachedFromTarget")]
    Detached { session_id: String },
    #[serde(rename = "Target.targetCreated")]
    TargetCreated { target_info: Target },
    #[serde(rename = "Target.targetInfoChanged")]
    TargetChanged { target_info: Target },
    #[serde(rename = "Browser.downloadWillBegin")]
    DownloadBegins(DownloadStart),
    #[serde(rename = "Browser.downloadProgress")]
    DownloadProgress(DownloadProgress),
    #[serde(rename = "Fetch.requestPaused")]
    RequestPaused { request_id: String, request: HttpRequest },
    #[serde(rename = "Page.frameRequestedNavigation")]
    NavigationRequested { frame_id: String, disposition: String, url: String },
    #[serde(rename = "Page.frameStartedLoading")]
    StartedLoading { frame_id: String },
    #[serde(rename = "Page.frameStoppedLoading")]
    StoppedLoading { frame_id: String },
    #[serde(rename = "Page.navigatedWithinDocument")]
    NavigatedWithin { frame_id: String, url: String },
    #[serde(rename = "Page.frameNavigated")]
    Navigated { frame: Frame },
    #[serde(rename = "Page.javascriptDialogOpening")]
    DialogOpens { r#type: String, message: String },
    #[serde(rename = "Page.javascriptDialogClosed")]
    DialogClosed {},
    #[serde(rename = "Page.screencastFrame")]
    ScreencastFrame { session_id: i64, data: String },
    #[serde(rename = "Inspector.targetCrashed")]
    Crashed {},
    #[serde(rename = "Inspector.targetReloadedAfterCrash")]
    Recovered {},
    /// Its data is only handed back.
    #[serde(rename = "Input.dragIntercepted")]
    DragIntercepted { data: Value },
    #[serde(rename = "Runtime.consoleAPICalled")]
    Console { r#type: String, args: Vec<JsValue> },
    #[serde(rename = "Runtime.exceptionThrown")]
    Uncaught { exception_details: Exception },
    #[serde(rename = "Log.entryAdded")]
    Logged { entry: LogEntry },
    #[serde(
        rename = "Network.requestWillBeSent",
        alias = "Network.responseReceived",
        alias = "Network.loadingFailed"
    )]
    Traffic(Traffic),
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Target {
    pub target_id: String,
    pub r#type: String,
    pub subtype: Option<String>,
    pub url: String,
    pub title: String,
    pub opener_id: String,
    pub browser_context_id: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct DownloadStart {
    pub guid: String,
    pub frame_id: String,
    pub url: String,
    pub suggested_filename: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct DownloadProgress {
    pub guid: String,
    pub state: String,
    pub received_bytes: f64,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Frame {
    pub id: String,
    pub url: String,
    #[serde(default)]
    pub url_fragment: String,
    /// Set when the browser shows its own error page.
    pub unreachable_url: Option<String>,
}

#[derive(Deserialize)]
pub struct LogEntry {
    pub level: String,
    pub text: String,
    #[serde(default)]
    pub url: String,
}

/// A request's start, redirect, answer or failure.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Traffic {
    pub request_id: String,
    pub frame_id: String,
    pub r#type: String,
    pub request: Option<HttpRequest>,
    pub response: Option<HttpResponse>,
    pub redirect_response: Option<HttpResponse>,
    pub error_text: Option<String>,
}

#[derive(Deserialize)]
pub struct HttpRequest {
    pub method: String,
    pub url: String,
}

#[derive(Deserialize)]
pub struct HttpResponse {
    pub status: u64,
}

/// The answer to running a script.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Evaluation {
    pub result: JsValue,
    pub exception_details: Option<Exception>,
}

#[derive(Deserialize)]
pub struct Exception {
    text: String,
    exception: Option<JsValue>,
}

impl Exception {
    pub fn shown(&self) -> String {
        self.exception
            .as_ref()
            .map_or_else(|| self.text.clone(), JsValue::shown)
    }
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct JsValue {
    pub value: Value,
    /// Such as `NaN`, which JSON lacks.
    pub unserializable_value: Option<String>,
    pub object_id: Option<String>,
    r#type: String,
    subtype: Option<String>,
    description: Option<String>,
    preview: Option<Preview>,
}

#[derive(Deserialize)]
struct Preview {
    properties: Vec<Property>,
}

#[derive(Deserialize)]
struct Property {
    name: String,
    #[serde(default)]
    value: String,
}

impl JsValue {
    /// As the console would show it.
    pub fn shown(&self) -> String {
        match (&self.value, &self.preview) {
            (Value::String(text), _) => text.clone(),
            (Value::Null, Some(Preview { properties }))
                if self.subtype.as_deref() != Some("error") =>
            {
                let listed: Vec<_> = properties
                    .iter()
                    .map(|Property { name, value }| format!("{name}: {value}"))
                    .collect();
                format!("{{{}}}", listed.join(", "))
            }
            (Value::Null, _) => self
                .description
                .as_ref()
                .or(self.subtype.as_ref())
                .unwrap_or(&self.r#type)
                .clone(),
            (other, _) => other.to_string(),
        }
    }
}
