//! The declaration of `doctor`, and its checks of the relay and of Fusion.

use adom_protocol::{Reply, Result, VerbSpec};
use adom_relay::verbs::Targets;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::check::{Check, Verdict};
use super::desktop::check_desktop;
use crate::call::call_desktop;
use crate::client::{Endpoint, list_targets};
use crate::request::{Request, one_arg};
use crate::verbs::local_verb::{LocalCall, LocalVerb};

pub const DOCTOR: LocalVerb = LocalVerb { names: &["doctor"], spec, run };

fn spec() -> VerbSpec {
    let summary = "Check the relay, the link, versions, the system's permissions and the bridges, \
                   and give a fix for each problem.";
    VerbSpec::new("setup", "doctor", summary)
        .typed::<Args, Report>()
        .notes(
            "Without --target it checks every connected desktop. It changes nothing, and a warning \
             does not fail it.",
        )
}

#[derive(Deserialize, JsonSchema)]
struct Args {
    /// Also try the add-in in one desktop's running Fusion, by reading only. It needs `app:fusion`.
    #[serde(default)]
    fusion: bool,
}

#[derive(Serialize, JsonSchema)]
struct Report {
    /// Whether no check failed.
    success: bool,
    /// Each thing that was checked, with a fix if it has a problem.
    checks: Vec<Check>,
}

fn run(call: &LocalCall<'_>) -> Result<Reply> {
    let args: Args = call.args()?;

    let mut checks = match check_relay_and_desktops(call.request) {
        Ok(checks) => checks,
        Err(error) => vec![Check::from_error("relay", error)],
    };
    if args.fusion {
        let outcome = check_fusion(call.request);
        checks.push(outcome.unwrap_or_else(|error| Check::from_error("fusion", error)));
    }

    let success = checks.iter().all(|check| check.result != Verdict::Failed);
    Ok(Reply::of(Report { success, checks }))
}

fn check_relay_and_desktops(request: &Request) -> Result<Vec<Check>> {
    let mut checks = Vec::new();
    let endpoint = Endpoint::for_request(request)?;
    if !endpoint.is_relay() {
        checks.push(Check::ok("relay", "None is needed: the daemon runs on this computer."));
        checks.extend(check_desktop(request));
        return Ok(checks);
    }

    let Targets { count, targets: connected, offline } = list_targets(request)?;
    checks.push(Check::ok("relay", format!("It answers. Desktops connected: {count}.")));
    let names_one_desktop = request.target.is_some() && !request.is_broadcast();
    if names_one_desktop {
        checks.extend(check_desktop(request));
        return Ok(checks);
    }

    if connected.is_empty() && offline.is_empty() {
        let fix = "Run `adom-desktop setup_desktop`, and give the owner its pairing code.";
        checks.push(Check::failed("link", "No desktop is paired.", fix));
    }
    // A desktop that is offline is only a failure if no other is there to use.
    let offline_verdict = if connected.is_empty() {
        Verdict::Failed
    } else {
        Verdict::Warning
    };
    for name in offline {
        checks.push(offline_desktop(name).with_result(offline_verdict));
    }
    for desktop in connected {
        let to_this_desktop = request.clone().with_target(Some(desktop.name));
        checks.extend(check_desktop(&to_this_desktop));
    }
    Ok(checks)
}

fn offline_desktop(name: String) -> Check {
    let fix = "Ask its owner to start adom-bridge. If it is running, it cannot reach this relay's \
               link port.";
    Check::failed("link", "It is paired, but not connected.", fix).on_desktop(Some(name))
}

/// The result of `fusion_self_check`.
#[derive(Deserialize)]
struct FusionSelfCheck {
    version: String,
    problems: Vec<String>,
}

fn check_fusion(request: &Request) -> Result<Check> {
    let args = one_arg("reason", "Check that the Fusion add-in works.");
    let reply = call_desktop(&request.for_verb("fusion_self_check", args))?;
    let FusionSelfCheck { version, problems } = reply.into_result()?;

    if problems.is_empty() {
        let detail = format!("Fusion {version} answers, and has all that the add-in uses.");
        return Ok(Check::ok("fusion", detail));
    }
    let detail = format!("Fusion {version}: {}.", problems.join("; "));
    let fix = "Verbs that need those will fail. Report it with this version.";
    Ok(Check::failed("fusion", detail, fix))
}
