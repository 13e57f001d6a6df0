//! The verbs that each stand for one endpoint of Hydrogen's control API.
//!
//! Their arguments are passed on unchanged, as the request's body.

use adom_bridge_sdk::{Cx, Fields, Nothing, Result, Verb};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::spec::{execute_spec, spec};
use crate::control::{Request, Response};

pub fn browser_profiles_verb() -> Verb {
    let summary = "List the browsers and profiles that Hydrogen knows.";
    Verb::new(spec("hd_browser_profiles", summary), browser_profiles)
}

async fn browser_profiles(_: Cx, _: Nothing) -> Result<Response> {
    Request::get("/browser-profiles")?.send().await
}

pub fn open_url_verb() -> Verb {
    let summary = "Have Hydrogen open a URL in one of the owner's browser profiles.";
    let spec = execute_spec("hd_open_url", summary).example(concat!(
        r#"{"url":"https://example.com","browser":"chrome","profileDir":"Default","#,
        r#""reason":"Sign in."}"#
    ));
    Verb::new(spec, open_url)
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct OpenUrlArgs {
    /// The address to open.
    url: String,
    /// The browser, from hd_browser_profiles.
    #[serde(skip_serializing_if = "Option::is_none")]
    browser: Option<String>,
    /// The profile's folder, from hd_browser_profiles.
    #[serde(skip_serializing_if = "Option::is_none")]
    profile_dir: Option<String>,
}

async fn open_url(_: Cx, args: OpenUrlArgs) -> Result<Response> {
    Request::post("/open-in-profile", args)?.send().await
}

pub fn eval_verb() -> Verb {
    let spec = execute_spec("hd_eval", "Run JavaScript in Hydrogen's main view.")
        .example(r#"{"js":"document.title","reason":"Check the view."}"#);
    Verb::new(spec, eval)
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct EvalArgs {
    /// The JavaScript to run.
    js: String,
}

async fn eval(_: Cx, args: EvalArgs) -> Result<Response> {
    Request::post("/eval", args)?.send().await
}

pub fn iframe_eval_verb() -> Verb {
    let spec = execute_spec("hd_iframe_eval", "Run JavaScript in the editor's frame.")
        .example(r#"{"js":"document.title","reason":"Check the editor."}"#);
    Verb::new(spec, iframe_eval)
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct IframeEvalArgs {
    /// The JavaScript to run.
    js: String,
    /// Which of the frame's script contexts to run it in, from 0.
    #[serde(default)]
    context_index: u32,
}

async fn iframe_eval(_: Cx, args: IframeEvalArgs) -> Result<Response> {
    Request::post("/iframe-eval", args)?.send().await
}

pub fn reload_editor_verb() -> Verb {
    Verb::new(execute_spec("hd_reload_vscode", "Reload the editor."), reload_editor)
}

async fn reload_editor(_: Cx, _: Nothing) -> Result<Response> {
    Request::post("/reload-vscode", Fields::new())?.send().await
}

pub fn container_exec_verb() -> Verb {
    let spec = execute_spec("hd_container_exec", "Run a command in Hydrogen's container.")
        .example(r#"{"command":"uptime","reason":"See its load."}"#);
    Verb::new(spec, container_exec)
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct ContainerExecArgs {
    /// The command line to run.
    command: String,
}

async fn container_exec(_: Cx, args: ContainerExecArgs) -> Result<Response> {
    Request::post("/container-exec", args)?.send().await
}
