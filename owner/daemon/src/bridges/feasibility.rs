//! Finding out whether a call of a bridge's verb could work, before the owner is asked about it.

use std::time::Duration;

use adom_log::LogError;
use adom_protocol::args::Nothing;
use adom_protocol::bridge::{CheckRequest, Kind};
use adom_protocol::{Error, Fields, Reply, Result, VerbSpec};

use super::bridge::Bridge;
use super::envelope::parse_reply;
use super::http;
use super::launcher::check_platform;
use super::process::Process;
use super::runtimes::{NODE, PYTHON};
use crate::support::wait::wait_at_most;
use crate::verb::Plan;

/// If a bridge has not answered a check in this time, the owner is asked all the same.
const CHECK_TIMEOUT: Duration = Duration::from_secs(10);

/// Fails if the call is known to be hopeless. It blocks, and may start the bridge.
pub fn check_could_work(
    bridge: &Bridge,
    spec: &VerbSpec,
    args: &Fields,
    plan: &Plan<'_>,
) -> Result<()> {
    if !bridge.manifest.spawn.checks_calls {
        check_could_start(bridge, plan)?;
        return check_choices(spec, args);
    }

    let mut settings = plan.config()?.unknown.clone();
    settings.retain(|key, _| bridge.manifest.claims(key));
    let request = CheckRequest {
        command: spec.name.clone(),
        args: args.clone(),
        principal: plan.principal().to_string(),
        thread: plan.caller().ai_thread.clone(),
        settings,
    };
    tokio::runtime::Handle::current().block_on(async {
        let process = bridge.supervisor.ensure_running().await?;
        let answer = wait_at_most(CHECK_TIMEOUT, post_check(&process, &request)).await;
        if let Some(reply) = answer.flatten() {
            reply.into_result::<Nothing>()?;
        }
        Ok(())
    })
}

/// Returns the bridge's answer, or `None` if it gave none that can be read.
async fn post_check(process: &Process, request: &CheckRequest) -> Option<Reply> {
    let body = serde_json::to_vec(request).or_warn("cannot write a check for a bridge")?;
    let no_headers = [];
    let Ok(response) = http::post_json(process.endpoint(), "/check", &no_headers, body).await
    else {
        tracing::debug!("a bridge did not answer a check");
        return None;
    };
    parse_reply(response.status, &response.body).or_debug("a bridge's check cannot be read")
}

fn check_could_start(bridge: &Bridge, plan: &Plan<'_>) -> Result<()> {
    if bridge.supervisor.process().is_some() {
        return Ok(());
    }
    check_platform(&bridge.manifest)?;
    let runtime = match bridge.manifest.spawn.kind {
        Kind::Exe => return Ok(()),
        Kind::Node => &NODE,
        Kind::Python => &PYTHON,
    };
    runtime.require(&plan.services().home)?;
    Ok(())
}

/// Refuses an argument that is none of the values that its declaration lists.
fn check_choices(spec: &VerbSpec, args: &Fields) -> Result<()> {
    for param in &spec.args {
        if args.get(&param.name).is_some_and(|value| param.rules_out(value)) {
            return Err(Error::invalid(format!("`{}` must be {}.", param.name, param.shape())));
        }
    }
    Ok(())
}
