//! `hd_api` calls any endpoint of Hydrogen's control API.

use adom_bridge_sdk::{Class, Cx, Error, PermissionRequest, Result, Verb};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use super::spec::spec;
use crate::control::{Method, Request, Response};

pub fn verb() -> Verb {
    let spec = spec("hd_api", "Call any endpoint of Hydrogen's control API.")
        .notes(
            "Any method but GET needs execute. Endpoints that destroy the workspace are refused.",
        )
        .example(r#"{"path":"/workspace/health"}"#)
        .changes();
    Verb::new(spec, run)
}

#[derive(Deserialize, JsonSchema)]
struct Args {
    /// The HTTP method. Default GET.
    #[serde(default)]
    method: Method,
    /// The endpoint's path, with any query.
    path: String,
    /// Any JSON, to send as the body.
    body: Option<Value>,
}

async fn run(cx: Cx, Args { method, path, body }: Args) -> Result<Response> {
    if method == Method::Get && body.is_some() {
        return Err(Error::invalid("A `body` needs a `method` such as POST."));
    }
    let shown_body = body.as_ref().unwrap_or(&Value::Null);
    let prompt = format!("Send Hydrogen \"{method}\" {path}\n{shown_body:#}");

    // This checks the path first, so that the owner is never asked about a forbidden one.
    let request = Request::new(method, &path, body)?;
    if method != Method::Get {
        cx.need(PermissionRequest::for_class(Class::Execute, prompt)).await?;
    }
    request.send().await
}
