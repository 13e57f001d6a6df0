//! A bridge's verb: planned and gated here, and then sent to the bridge.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use adom_protocol::bridge::{AGENT_FILES, CALL_HEADER, Command, Context};
use adom_protocol::text::clipped;
use adom_protocol::{Code, Error, Fields, Reply, Result, Status, Transfer, VerbSpec};
use futures_util::FutureExt;
use serde_json::Value;

use super::artifacts::{self, Scratch};
use super::http::{self, Failure};
use super::process::{Process, UNAVAILABLE};
use super::{Bridge, Served};
use crate::call::describe;
use crate::{Cx, Plan, Verb, files};

const MAX_PATHS: usize = 1000;
const STATUS_EVERY: Duration = Duration::from_secs(2);

struct Job {
    bridge: Arc<Bridge>,
    spec: VerbSpec,
    args: Fields,
    /// Resolved, and to be kept for undo.
    written: Vec<PathBuf>,
    takes_files: bool,
}

pub fn verb(spec: VerbSpec) -> Verb {
    Verb::untyped(
        spec,
        Box::new(|spec, args, planning| {
            let job = plan(spec, args, planning)?;
            Ok(Box::new(move |cx| {
                run(cx, job).map(|reply| reply.unwrap_or_else(Reply::from)).boxed()
            }))
        }),
    )
}

/// `read` or `write`, if the schema is of a path or a list of them.
fn path_use(schema: &Value) -> Option<&str> {
    let inner = schema["anyOf"]
        .as_array()
        .into_iter()
        .flatten()
        .chain(schema.get("items"));
    schema["path"]
        .as_str()
        .or_else(|| inner.into_iter().find_map(path_use))
}

fn plan(spec: &VerbSpec, mut args: Fields, plan: &mut Plan<'_>) -> Result<Job> {
    let bridge = plan.daemon.bridges.named(&spec.topic)?;
    if plan.daemon.bridges.records.get(bridge.name()).paused_by.is_some() {
        return Err(Error::new(
            Code::BRIDGE_PAUSED,
            format!("The {} bridge is paused.", bridge.name()),
        )
        .hint("bridge_resume lets its verbs run."));
    }
    if spec.takes_any_args {
        plan.show(&format!(
            "# The {} bridge does not declare this verb, so its effects are unknown.",
            bridge.name()
        ));
    }
    if !args.is_empty() {
        plan.show(&describe(&args));
    }
    let mut written = Vec::new();
    for (usage, given) in spec
        .args
        .iter()
        .filter_map(|param| Some((path_use(&param.schema)?, &param.name)))
    {
        let paths = match args.get_mut(given) {
            Some(Value::Array(paths)) if paths.len() <= MAX_PATHS => &mut paths[..],
            Some(path) => std::slice::from_mut(path),
            None => continue,
        };
        for path in paths {
            let text = path.as_str().ok_or_else(|| {
                Error::invalid(format!("`{given}` is a path, or a list of at most {MAX_PATHS}."))
            })?;
            let place = files::expand(text)?;
            let resolved = if usage == "read" {
                plan.read(&place)?
            } else {
                plan.write(&place)?
            };
            *path = resolved
                .to_str()
                .ok_or_else(|| Error::invalid("The path leads to a name that is not Unicode."))?
                .into();
            written.extend((usage != "read").then_some(resolved));
        }
    }
    let takes_files = !spec.takes_any_args && args.contains_key(AGENT_FILES);
    if takes_files {
        plan.moves_files();
    }
    Ok(Job { bridge, spec: spec.clone(), args, written, takes_files })
}

async fn run(cx: Cx, Job { bridge, spec, mut args, written, takes_files }: Job) -> Result<Reply> {
    // It may have been updated while the owner thought.
    let bridge = cx.daemon().bridges.named(bridge.name())?;
    let scratch = (!spec.takes_any_args)
        .then(|| Scratch::new(cx.daemon()))
        .transpose()?
        .map(Arc::new);
    if let Some(scratch) = scratch.clone().filter(|_| takes_files) {
        args.insert(
            AGENT_FILES.into(),
            cx.blocking(move |cx| artifacts::receive(cx, &scratch)).await?.into(),
        );
    }
    let served = Served::enter(&cx, &bridge, scratch.clone())?;
    let process = tokio::select! {
        process = bridge.running(cx.daemon()) => process?,
        why = cx.stopped() => return Err(why),
    };
    let watched = if written.is_empty() {
        None
    } else {
        Some(cx.blocking(move |cx| cx.files()?.watch_all(&written)).await?)
    };

    let wants_files = args.contains_key("saveTo");
    let context = scratch.as_ref().map(|scratch| Context {
        scratch: scratch.path().into(),
        principal: cx.principal().to_string(),
    });
    let (asking, command) = (
        (cx.clone(), process.clone(), served.token.clone()),
        Command { command: spec.name.clone(), args, context },
    );
    let mut answering =
        Box::pin(async move { send(&asking.0, &asking.1, &asking.2, command).await });
    let answer = tokio::select! {
        answer = &mut answering => answer,
        never = relay_status(&cx, &bridge, &process, &spec) => never,
        why = cx.stopped() => Err(abandon(&cx, &bridge, &process, why).await),
    };
    drop(served);
    let unfinished = answer
        .as_ref()
        .is_err_and(|why| why.fields.contains_key("stillRunning"))
        .then_some(answering);
    if let Some(watched) = watched {
        let cx = cx.clone();
        let record = async move { cx.blocking(move |cx| watched.record(cx)).await };
        match unfinished {
            // It may write them yet, so their copies are kept until it has answered or gone.
            Some(answering) => drop(tokio::spawn(answering.then(|_| record))),
            None => record.await?,
        }
    }
    let answer = answer
        .map_err(|error| explain(error, &bridge, &spec))
        .inspect_err(|_| process.check_now.notify_one())?;
    match scratch.filter(|_| spec.transfer != Transfer::None) {
        Some(scratch) => {
            cx.blocking(move |cx| artifacts::deliver(cx, &scratch, answer, wants_files))
                .await
        }
        None => Ok(answer),
    }
}

/// A verb that changes things may have done so before its bridge broke off.
fn explain(error: Error, bridge: &Bridge, spec: &VerbSpec) -> Error {
    if error.code != Code::OUTCOME_UNKNOWN {
        return error;
    }
    let message = format!("The {} bridge broke off: {}.", bridge.name(), error.message);
    match spec.changes {
        true => Error::new(error.code, message)
            .hint("Check for the call's effect before you repeat it. bridge_log_read may say why."),
        false => Error::new(UNAVAILABLE, message).hint("Try again. bridge_log_read may say why."),
    }
}

/// Only a cooperative bridge stops work when it is hung up on.
async fn abandon(cx: &Cx, bridge: &Bridge, process: &Process, why: Error) -> Error {
    if bridge.manifest.spawn.cooperative {
        return why;
    }
    if cx.daemon().gate.is_paused() && !process.gone.initialized() {
        bridge.stop_until_used().await;
        return why;
    }
    let status_verb = bridge.manifest.status_verb.as_deref().unwrap_or("bridge_info");
    let message = format!("The wait ended, but the {} bridge may still be at it.", bridge.name());
    Error { message, ..why }
        .with("stillRunning", true)
        .with("statusVerb", status_verb)
        .hint(format!("Do not repeat it; ask {status_verb}."))
}

/// Passes on what the bridge's status verb says while a call goes on, for a bridge that reports no progress itself.
async fn relay_status<T>(cx: &Cx, bridge: &Bridge, process: &Process, spec: &VerbSpec) -> T {
    let status_verb = bridge
        .manifest
        .status_verb
        .as_ref()
        .filter(|verb| spec.takes_any_args && **verb != spec.name && cx.can_stream());
    while let Some(command) = status_verb {
        tokio::time::sleep(STATUS_EVERY).await;
        let Ok(status) = send(
            cx,
            process,
            "",
            Command { command: command.clone(), args: Fields::new(), context: None },
        )
        .await
        else {
            break;
        };
        let report = status
            .fields
            .into_iter()
            .find(|(name, report)| name.to_lowercase().ends_with("progress") && report.is_object());
        report
            .into_iter()
            .filter_map(|(_, report)| serde_json::from_value(report).ok())
            .for_each(|report| cx.progress(report));
    }
    std::future::pending().await
}

async fn send(cx: &Cx, process: &Process, call_token: &str, command: Command) -> Result<Reply> {
    let headers = [
        ("x-adom-caller-thread", cx.caller().ai_thread.as_deref()),
        ("x-adom-caller-container", cx.caller().container_name.as_deref()),
        ("x-adom-caller-reason", cx.reason()),
        (CALL_HEADER, Some(call_token)),
    ];
    let headers: Vec<_> = headers
        .into_iter()
        .filter_map(|(name, value)| Some((name, value?)))
        .collect();
    let body = serde_json::to_vec(&command).map_err(Error::internal)?;
    match http::exchange(process.address(), "/command", &headers, Some(body)).await {
        Ok((status, body)) => enveloped(status.is_success(), &body),
        Err(Failure::NotSent(cause)) => {
            Err(Error::new(UNAVAILABLE, format!("The bridge did not take the call: {cause}."))
                .hint("Try again."))
        }
        Err(Failure::Broken(cause)) => Err(Error::new(Code::OUTCOME_UNKNOWN, cause)),
    }
}

/// The bridge's own JSON, in the envelope that every reply has.
fn enveloped(was_accepted: bool, body: &[u8]) -> Result<Reply> {
    let mut fields = serde_json::from_slice::<Fields>(body).map_err(|cause| {
        // A reply that states no length ends with its connection, so only its JSON shows that it was cut.
        if cause.is_eof() && was_accepted {
            return Error::new(Code::OUTCOME_UNKNOWN, "its reply stops short");
        }
        let start = clipped(&String::from_utf8_lossy(body), 200);
        Error::new(Code::PROTOCOL, format!("The bridge's reply is not a JSON object: {start}"))
    })?;
    let [status, success, ok, code, message, hint, _, _] =
        ["status", "success", "ok", "errorCode", "error", "_hint", "durationMs", "timeoutSeconds"]
            .map(|name| {
                fields
                    .shift_remove(name)
                    .filter(|value| !value.is_null() && *value != "")
            });
    let text = |value: Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    let verdict = status.clone().map(serde_json::from_value::<Status>);
    fields.extend(
        status
            .filter(|_| matches!(verdict, Some(Err(_))))
            .map(|status| ("bridgeStatus".to_owned(), status)),
    );
    let is_error = !was_accepted
        || matches!(verdict, Some(Ok(Status::Error | Status::Timeout | Status::Busy)));
    let succeeded = !is_error
        && success
            .or(ok)
            .map_or(code.is_none() && message.is_none(), |success| success != false);
    fields.insert("success".into(), succeeded.into());
    let mut reply = Reply::of(fields);
    if !succeeded && (is_error || code.is_some() || message.is_some()) {
        let code = code
            .and_then(|code| serde_json::from_value(text(code).into()).ok())
            .unwrap_or(Code::BRIDGE_ERROR);
        reply.fail(Error::new(code, message.map_or("The bridge gave no cause.".into(), text)));
        reply.status = verdict
            .and_then(Result::ok)
            .filter(|status| *status != Status::Ok)
            .unwrap_or(reply.status);
    } else if let Some(message) = message {
        reply.set("warning", message);
    }
    reply.hint = hint.map(text);
    Ok(reply)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn every_way_that_bridges_answer_fits_the_envelope() {
        for (was_accepted, body, expected) in [
            (true, r#"{"output":"x"}"#, json!(["ok", true, null])),
            (
                true,
                r#"{"status":"running","success":true,"durationMs":1.5,"error":""}"#,
                json!(["ok", true, null]),
            ),
            (true, r#"{"success":false,"exitCode":3}"#, json!(["ok", false, null])),
            (
                true,
                r#"{"success":false,"error":{"why":1}}"#,
                json!(["error", false, "bridge_error"]),
            ),
            (true, r#"{"error":"no"}"#, json!(["error", false, "bridge_error"])),
            (
                true,
                r#"{"status":"busy","errorCode":"main_thread_busy"}"#,
                json!(["busy", false, "main_thread_busy"]),
            ),
            (false, r#"{"errorCode":7}"#, json!(["error", false, "7"])),
            (true, "<html>", json!(["error", false, "protocol_error"])),
        ] {
            let reply = json!(enveloped(was_accepted, body.as_bytes()).unwrap_or_else(Reply::from));
            assert_eq!(
                json!([reply["status"], reply["success"], reply["errorCode"]]),
                expected,
                "{body}"
            );
        }
    }

    #[test]
    fn a_reply_that_is_cut_anywhere_has_an_unknown_outcome() {
        let whole = r#"{"success":true,"output":"é\u00e9\n","sizes":[-1.5e3,null]}"#.as_bytes();
        for length in 0..whole.len() {
            assert_eq!(
                enveloped(true, &whole[..length]).unwrap_err().code,
                Code::OUTCOME_UNKNOWN,
                "{length}"
            );
        }
    }
}
