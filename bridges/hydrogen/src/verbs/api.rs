//! Asking a running Hydrogen, and reading its log.

use std::path::PathBuf;
use std::time::Duration;

use adom_bridge_sdk::{Class, Code, Cx, Error, Nothing, PermissionRequest, Result, Verb};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{executing, spec};
use crate::build::Stamp;
use crate::checkout::Checkout;
use crate::control::{self, Answer, Method, Request};
use crate::{PROGRAM, Settings, application, from_home, logs};

/// The call's own timeout is what the caller waits for. This only frees the thread.
const LONGEST: Duration = Duration::from_secs(1800);

pub fn verbs() -> Vec<Verb> {
    vec![
        Verb::new(spec("status", "Say whether Hydrogen runs, which build it is, and how its workspace is."), status),
        Verb::new(
            spec("api", "Call any endpoint of Hydrogen's control API.")
                .notes("Any method but GET needs execute. Endpoints that destroy the workspace are refused.")
                .example(r#"{"path":"/workspace/health"}"#)
                .changes(),
            api,
        ),
        Verb::new(spec("log", "Read the end of Hydrogen's log, even while it is down.").example(r#"{"tail":30}"#), log),
        Verb::new(spec("browser_profiles", "List the browsers and profiles that Hydrogen knows."), |_, _: Nothing| async {
            Request::new(Method::Get, "/browser-profiles", None)?.send(LONGEST).await
        }),
        Verb::new(
            executing("open_url", "Have Hydrogen open a URL in one of the owner's browser profiles.")
                .example(r#"{"url":"https://example.com","browser":"chrome","profileDir":"Default","reason":"Sign in."}"#),
            |_, args: Opening| post("/open-in-profile", args),
        ),
        Verb::new(
            executing("eval", "Run JavaScript in Hydrogen's main view.").example(r#"{"js":"document.title","reason":"Check the view."}"#),
            |_, args: Script| post("/eval", args),
        ),
        Verb::new(
            executing("iframe_eval", "Run JavaScript in the editor's frame.").example(r#"{"js":"document.title","reason":"Check the editor."}"#),
            |_, args: FrameScript| post("/iframe-eval", args),
        ),
        Verb::new(executing("reload_vscode", "Reload the editor."), |_, _: Nothing| post("/reload-vscode", json!({}))),
        Verb::new(
            executing("container_exec", "Run a command in Hydrogen's container.").example(r#"{"command":"uptime","reason":"See its load."}"#),
            |_, args: Line| post("/container-exec", args),
        ),
    ]
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Opening {
    url: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    browser: Option<String>,
    /// From hd_browser_profiles.
    #[serde(skip_serializing_if = "Option::is_none")]
    profile_dir: Option<String>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct Script {
    js: String,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct FrameScript {
    js: String,
    #[serde(default)]
    context_index: u32,
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct Line {
    command: String,
}

async fn post(path: &str, body: impl Serialize) -> Result<Answer> {
    Request::new(Method::Post, path, Some(json!(body)))?
        .send(LONGEST)
        .await
}

#[derive(Deserialize, JsonSchema)]
struct Call {
    /// Default GET.
    #[serde(default)]
    method: Method,
    path: String,
    /// Any JSON.
    body: Option<Value>,
}

async fn api(cx: Cx, Call { method, path, body }: Call) -> Result<Answer> {
    if method == Method::Get && body.is_some() {
        return Err(Error::invalid("A `body` needs a `method` such as POST."));
    }
    let show = format!("Send Hydrogen {} {path}\n{:#}", json!(method), json!(body));
    let request = Request::new(method, &path, body)?;
    if method != Method::Get {
        cx.need(PermissionRequest {
            classes: vec![Class::Execute],
            show: Some(show),
            ..PermissionRequest::default()
        })
        .await?;
    }
    request.send(LONGEST).await
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Status {
    running: bool,
    pids: Vec<u32>,
    port: u16,
    /// What the owner's clone has checked out.
    repo_sha: Option<String>,
    /// Hydrogen's own answers, or null.
    buildinfo: Option<Value>,
    workspace_health: Option<Value>,
}

async fn status(cx: Cx, _: Nothing) -> Result<Status> {
    let (port, pids) = (adom_os::hydrogen::control_port()?, application::running()?);
    let (buildinfo, workspace_health, repo_sha) = tokio::join!(
        control::ask(Method::Get, "/buildinfo", None),
        control::ask(Method::Get, "/workspace/health", None),
        async { Checkout::find(&cx).await.ok()?.head().await.ok() },
    );
    let running = !pids.is_empty() || buildinfo.is_some() || workspace_health.is_some();
    Ok(Status { running, pids, port, repo_sha, buildinfo, workspace_health })
}

#[derive(Deserialize, JsonSchema)]
struct Tail {
    /// How many lines, from its last 256 KiB. Default 30.
    tail: Option<usize>,
}

#[derive(Serialize, JsonSchema)]
struct Log {
    path: PathBuf,
    lines: Vec<String>,
}

async fn log(cx: Cx, Tail { tail }: Tail) -> Result<Log> {
    let folder = from_home(".config".as_ref()).join(PROGRAM);
    let entries = [folder.join("logs"), folder]
        .into_iter()
        .flat_map(std::fs::read_dir)
        .flatten()
        .flatten();
    let candidates = entries
        .map(|entry| entry.path())
        .chain([application::output_file(&cx.host)]);
    let newest = candidates
        .filter(|path| {
            path.extension()
                .is_some_and(|ending| ending.eq_ignore_ascii_case("log"))
        })
        .filter(|path| Stamp::of(path).size > 0)
        .max_by_key(|path| Stamp::of(path).modified);
    let path = cx
        .settings::<Settings>()
        .await?
        .hd_log_file
        .map(|file| from_home(&file))
        .or(newest)
        .ok_or_else(|| {
            Error::new(Code::NOT_FOUND, "Hydrogen has no log here.")
                .hint("The owner can name it with `hd_log_file` in config.json.")
        })?;
    Ok(Log { lines: logs::last_lines(&path, tail.unwrap_or(30))?, path })
}
