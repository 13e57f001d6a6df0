//! A bridge's verb as the daemon sees it: planned and gated here, and then sent to the bridge.
//!
//! A verb is *declared* if the bridge's manifest describes its arguments. Any other verb has
//! `takes_any_args` set. A verb's `topic` is the name of its bridge.

use std::path::PathBuf;
use std::sync::{Arc, Weak};

use adom_log::LogError;
use adom_owner_api::expand_path;
use adom_protocol::bridge::{AGENT_FILES, Command, Context};
use adom_protocol::{Code, Error, Fields, Reply, Result, Transfer, VerbSpec};
use futures_util::FutureExt;
use serde_json::Value;

use super::artifacts::{self, Destination};
use super::bridge::Bridge;
use super::exchange::{Exchange, PendingReply};
use super::feasibility::check_could_work;
use super::records::Records;
use super::served::ServedCalls;
use super::table::BridgeTable;
use crate::files::WatchedFiles;
use crate::scratch::Scratch;
use crate::verb::{Cx, Job, Plan, Verb, describe_arguments};

const MAX_PATHS_PER_ARGUMENT: usize = 1000;

/// Makes the verbs that stand for bridges' verbs in the daemon.
pub struct Forwarder {
    /// This is weak to avoid a cycle: the table holds the verbs, and each verb holds the forwarder.
    table: Weak<BridgeTable>,
    records: Arc<Records>,
    served: Arc<ServedCalls>,
}

/// A call of a bridge's verb that has been planned.
struct BridgeCall {
    spec: VerbSpec,
    /// The arguments, with each path in them resolved.
    args: Fields,
    /// The files that the bridge will write, whose old content is to be kept for an undo.
    written_paths: Vec<PathBuf>,
    /// Whether the caller will send files for the bridge.
    takes_agent_files: bool,
}

impl Forwarder {
    /// Makes a forwarder to the bridges in `table`.
    pub fn new(table: &Arc<BridgeTable>, records: Arc<Records>, served: Arc<ServedCalls>) -> Self {
        Self { table: Arc::downgrade(table), records, served }
    }

    /// Makes the verb that forwards its calls to the bridge which is named as its topic.
    pub fn verb(self: &Arc<Self>, spec: VerbSpec) -> Verb {
        let forwarder = self.clone();
        Verb::untyped(spec, move |spec, args, plan| {
            let call = forwarder.plan(spec, args, plan)?;
            Ok(forwarder.clone().job(call))
        })
    }

    fn job(self: Arc<Self>, call: BridgeCall) -> Job {
        Box::new(move |cx| {
            async move { self.run(cx, call).await.unwrap_or_else(Reply::from) }.boxed()
        })
    }

    fn bridge_of(&self, spec: &VerbSpec) -> Result<Arc<Bridge>> {
        let table = self
            .table
            .upgrade()
            .ok_or_else(|| Error::internal("the daemon has ended"))?;
        table.require(&spec.topic)
    }

    fn plan(&self, spec: &VerbSpec, mut args: Fields, plan: &mut Plan<'_>) -> Result<BridgeCall> {
        let bridge = self.bridge_of(spec)?;
        let name = bridge.name();
        if self.records.get(name).paused_by.is_some() {
            return Err(Error::new(Code::BRIDGE_PAUSED, format!("The {name} bridge is paused."))
                .hint("bridge_resume lets its verbs run."));
        }

        let is_declared = !spec.takes_any_args;
        if !is_declared {
            plan.show(&format!(
                "# The {name} bridge does not declare this verb, so its effects are unknown."
            ));
        }
        if !args.is_empty() {
            plan.show(&describe_arguments(&args));
        }
        let PathArguments { read_paths, written_paths } =
            plan_path_arguments(spec, &mut args, plan)?;
        if plan.will_ask() {
            check_could_work(&bridge, spec, &args, plan)?;
            for path in &read_paths {
                plan.refuse_if_missing(path)?;
            }
        }
        let takes_agent_files = is_declared && args.contains_key(AGENT_FILES);
        if takes_agent_files {
            plan.moves_files();
        }
        Ok(BridgeCall { spec: spec.clone(), args, written_paths, takes_agent_files })
    }

    async fn run(&self, cx: Cx, call: BridgeCall) -> Result<Reply> {
        let BridgeCall { spec, mut args, written_paths, takes_agent_files } = call;
        // The bridge is looked up again, because it may have been updated while the call waited for
        // the owner's approval.
        let bridge = self.bridge_of(&spec)?;
        let scratch = scratch_for(&cx, &spec)?;
        if takes_agent_files && let Some(scratch) = scratch.clone() {
            let paths = cx.blocking(move |cx| artifacts::receive(cx, &scratch)).await?;
            args.insert(AGENT_FILES.into(), paths.into());
        }

        // Until `served` is dropped, the bridge may call back with this call's permissions.
        let served = self.served.begin(&cx, &bridge, scratch.clone())?;
        let process = tokio::select! {
            process = bridge.supervisor.ensure_running() => process?,
            reason = cx.stopped() => return Err(reason),
        };
        let watched_files = watch_files(&cx, written_paths).await?;

        let destination = Destination::asked_for_in(&args);
        let context = scratch.as_ref().map(|scratch| Context {
            scratch: scratch.path().into(),
            principal: cx.principal().to_string(),
        });
        let command = Command { command: spec.name.clone(), args, context };
        let exchange = Exchange { cx: &cx, bridge: &bridge, process: &process, spec: &spec };
        let outcome = exchange.run(served.token(), command).await;
        drop(served);

        if let Some(watched_files) = watched_files {
            record_writes(&cx, watched_files, outcome.still_running).await?;
        }
        // With no reply at all, the process may have died or hung, so it is checked at once.
        if outcome.reply.is_err() {
            process.check_now.notify_one();
        }
        let reply = outcome.reply?;
        match scratch {
            Some(scratch) if spec.transfer != Transfer::None => {
                cx.blocking(move |cx| artifacts::deliver(cx, &scratch, reply, destination))
                    .await
            }
            _ => Ok(reply),
        }
    }
}

/// Makes the temporary folder through which the call's files pass. Only a declared verb has one.
fn scratch_for(cx: &Cx, spec: &VerbSpec) -> Result<Option<Arc<Scratch>>> {
    if spec.takes_any_args {
        return Ok(None);
    }
    let scratch = Scratch::new(&cx.services().home)?;
    Ok(Some(Arc::new(scratch)))
}

/// Keeps a copy of each file that the bridge is about to write.
async fn watch_files(cx: &Cx, paths: Vec<PathBuf>) -> Result<Option<WatchedFiles>> {
    if paths.is_empty() {
        return Ok(None);
    }
    let watched = cx.blocking(move |cx| cx.files()?.watch_all(&paths)).await?;
    Ok(Some(watched))
}

/// Records what the bridge did to the watched files, so that it can be undone.
async fn record_writes(
    cx: &Cx,
    watched: WatchedFiles,
    still_running: Option<PendingReply>,
) -> Result<()> {
    let record = move |cx: &Cx| watched.record(cx.file_guard()?);
    let Some(pending_reply) = still_running else { return cx.blocking(record).await };

    // The bridge may still write the files, so their copies are kept until the bridge has answered
    // or gone.
    let cx = cx.clone();
    tokio::spawn(async move {
        pending_reply
            .await
            .or_debug("a bridge never answered an abandoned call");
        cx.blocking(record)
            .await
            .or_warn("cannot record a bridge's late writes");
    });
    Ok(())
}

/// The resolved paths in a call's arguments.
#[derive(Default)]
struct PathArguments {
    read_paths: Vec<PathBuf>,
    written_paths: Vec<PathBuf>,
}

/// Adds to the plan each argument that the verb's schema marks as a path, and replaces it with the
/// resolved path.
fn plan_path_arguments(
    spec: &VerbSpec,
    args: &mut Fields,
    plan: &mut Plan<'_>,
) -> Result<PathArguments> {
    let mut paths = PathArguments::default();
    for param in &spec.args {
        let Some(usage) = path_usage(&param.schema) else { continue };
        let values = match args.get_mut(&param.name) {
            // A list that is too long takes the next arm. The loop below then refuses it, because
            // it is not a string.
            Some(Value::Array(values)) if values.len() <= MAX_PATHS_PER_ARGUMENT => &mut values[..],
            Some(value) => std::slice::from_mut(value),
            None => continue,
        };
        for value in values {
            let text = value.as_str().ok_or_else(|| not_a_path_error(&param.name))?;
            let path = expand_path(text)?;
            let is_written = usage != "read";
            let resolved = if is_written {
                plan.write(&path)?
            } else {
                plan.read_unchecked(&path)?
            };

            let Some(resolved_text) = resolved.to_str() else {
                return Err(Error::invalid("The path leads to a name that is not Unicode."));
            };
            *value = resolved_text.into();
            if is_written {
                paths.written_paths.push(resolved);
            } else {
                paths.read_paths.push(resolved);
            }
        }
    }
    Ok(paths)
}

/// Returns `read` or `write`, if the JSON Schema is that of a path or of a list of paths.
fn path_usage(schema: &Value) -> Option<&str> {
    if let Some(usage) = schema["path"].as_str() {
        return Some(usage);
    }
    if let Some(alternatives) = schema["anyOf"].as_array()
        && let Some(usage) = alternatives.iter().find_map(path_usage)
    {
        return Some(usage);
    }
    path_usage(schema.get("items")?)
}

fn not_a_path_error(argument: &str) -> Error {
    Error::invalid(format!(
        "`{argument}` is a path, or a list of at most {MAX_PATHS_PER_ARGUMENT}."
    ))
}
