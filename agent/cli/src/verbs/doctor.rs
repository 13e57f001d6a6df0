//! `doctor`: each thing between this CLI and a working desktop, and the fix for what is wrong.

use adom_protocol::bridge::{Health, Kind, Led, Version};
use adom_protocol::{Error, Fields, Result, VERSION, VerbSpec};
use adom_relay::verbs::Targets;
use schemars::JsonSchema;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde::{Deserialize, Serialize};

use super::{Local, typed};
use crate::client::endpoint::Endpoint;
use crate::client::{call_desktop, call_relay};
use crate::invocation::Request;

pub(super) const VERB: Local = Local {
    names: &["doctor"],
    spec: || {
        VerbSpec::new("setup", "doctor", "Check the relay, the link, versions, the system's permissions and the bridges, and give a fix for each problem.")
            .typed::<Args, Report>()
            .notes("Without --target it checks every connected desktop. It changes nothing, and a warning does not fail it.")
    },
    run: |request, spec| typed(request, spec, run),
};

#[derive(Deserialize, JsonSchema)]
struct Args {
    /// Also try the add-in in one desktop's running Fusion, by reading only. It needs `app:fusion`.
    #[serde(default)]
    fusion: bool,
}

#[derive(Serialize, JsonSchema)]
struct Report {
    success: bool,
    checks: Vec<Check>,
}

#[derive(Serialize, JsonSchema)]
struct Check {
    check: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    desktop: Option<String>,
    result: Verdict,
    detail: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    fix: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Verdict {
    Ok,
    Warning,
    Failed,
}

impl Check {
    fn ok(check: &str, detail: impl Into<String>) -> Self {
        Self {
            check: check.into(),
            desktop: None,
            result: Verdict::Ok,
            detail: detail.into(),
            fix: None,
        }
    }

    fn problem(
        result: Verdict,
        check: &str,
        detail: impl Into<String>,
        fix: impl Into<String>,
    ) -> Self {
        Self { result, fix: Some(fix.into()), ..Self::ok(check, detail) }
    }

    fn of_error(check: &str, error: Error) -> Self {
        let fix = error
            .hint
            .unwrap_or_else(|| "Put that right, and run `adom-desktop doctor` again.".into());
        Self::problem(Verdict::Failed, check, error.message, fix)
    }
}

fn run(request: &Request, args: Args) -> Result<Report> {
    let mut checks =
        through_relay(request).unwrap_or_else(|error| vec![Check::of_error("relay", error)]);
    checks.extend(
        args.fusion
            .then(|| fusion(request).unwrap_or_else(|error| Check::of_error("fusion", error))),
    );
    Ok(Report {
        success: checks.iter().all(|check| check.result != Verdict::Failed),
        checks,
    })
}

fn through_relay(request: &Request) -> Result<Vec<Check>> {
    if !Endpoint::choose(&request.home, request.target.is_some())?.is_relay {
        let direct = Check::ok("relay", "None is needed: the daemon runs on this computer.");
        return Ok([direct].into_iter().chain(desktop(request)).collect());
    }
    let Targets { count, targets, offline } =
        call_relay(&request.asking("targets", Fields::new()))?.into_result()?;
    let mut checks = vec![Check::ok("relay", format!("It answers. Desktops connected: {count}."))];
    if request.target.is_some() && !request.is_broadcast() {
        checks.extend(desktop(request));
        return Ok(checks);
    }
    if targets.is_empty() && offline.is_empty() {
        let fix = "Run `adom-desktop setup_desktop`, and give the owner its pairing code.";
        checks.push(Check::problem(Verdict::Failed, "link", "No desktop is paired.", fix));
    }
    let verdict = if targets.is_empty() {
        Verdict::Failed
    } else {
        Verdict::Warning
    };
    for name in offline {
        let fix = "Ask its owner to start adom-bridge. If it is running, it cannot reach this relay's link port.";
        checks.push(Check {
            desktop: Some(name),
            ..Check::problem(verdict, "link", "It is paired, but not connected.", fix)
        });
    }
    for target in targets {
        checks.extend(desktop(&Request { target: Some(target.name), ..request.clone() }));
    }
    Ok(checks)
}

fn fusion(request: &Request) -> Result<Check> {
    #[derive(Deserialize)]
    struct Tried {
        version: String,
        problems: Vec<String>,
    }
    let reason =
        Fields::from_iter([("reason".into(), "Check that the Fusion add-in works.".into())]);
    let Tried { version, problems } =
        call_desktop(&request.asking("fusion_self_check", reason))?.into_result()?;
    Ok(match problems.is_empty() {
        true => Check::ok(
            "fusion",
            format!("Fusion {version} answers, and has all that the add-in uses."),
        ),
        false => Check::problem(
            Verdict::Failed,
            "fusion",
            format!("Fusion {version}: {}.", problems.join("; ")),
            "Verbs that need those will fail. Report it with this version.",
        ),
    })
}

fn ask<T: DeserializeOwned>(request: &Request, verb: &str) -> Result<T> {
    call_desktop(&request.asking(verb, Fields::new()))?.into_result()
}

#[derive(Deserialize)]
struct Status {
    desktop: Desktop,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Desktop {
    name: String,
    os: String,
    version: String,
    session: String,
    capabilities: Vec<String>,
    paused: bool,
}

fn desktop(request: &Request) -> Vec<Check> {
    let desktop = match ask(request, "status") {
        Ok(Status { desktop }) => desktop,
        Err(error) => {
            return vec![Check {
                desktop: request.target.clone(),
                ..Check::of_error("link", error)
            }];
        }
    };
    let mut checks = vec![
        Check::ok("link", format!("It answers, and runs {}.", desktop.os)),
        version(&desktop.version),
    ];
    if desktop.paused {
        checks.push(Check::problem(
            Verdict::Failed,
            "pause",
            "The owner has paused all agents.",
            "Ask them to run `adom-bridge resume`.",
        ));
    } else {
        checks.extend(capabilities(&desktop, || {
            ask::<IgnoredAny>(request, "desktop_list_windows").err()
        }));
        checks.extend(
            bridges(request).unwrap_or_else(|error| vec![Check::of_error("bridges", error)]),
        );
    }
    checks
        .into_iter()
        .map(|check| Check { desktop: Some(desktop.name.clone()), ..check })
        .collect()
}

fn version(theirs: &str) -> Check {
    if theirs == VERSION {
        return Check::ok("version", format!("Both ends are {VERSION}."));
    }
    let fix = match [theirs, VERSION].map(|text| Version::try_from(text.to_owned())) {
        [Ok(theirs), Ok(ours)] if theirs.is_newer_than(&ours) => {
            "Update adom-desktop here, and restart the relay."
        }
        _ => "Ask the owner to update adom-bridge.",
    };
    Check::problem(
        Verdict::Warning,
        "version",
        format!("adom-desktop is {VERSION}, and adom-bridge is {theirs}."),
        fix,
    )
}

/// `refusal` is what the desktop says when it is asked for its windows.
fn capabilities(desktop: &Desktop, refusal: impl FnOnce() -> Option<Error>) -> Vec<Check> {
    let has = |name: &str| desktop.capabilities.iter().any(|each| each == name);
    let mut checks = vec![Check::ok("capabilities", desktop.capabilities.join(", "))];
    // A server has no display, and only some Wayland desktops list their windows, so neither is a fault.
    let is_by_design = ["none", "wayland"].contains(&desktop.session.as_str());
    let verdict = if is_by_design {
        Verdict::Warning
    } else {
        Verdict::Failed
    };
    if let Some(error) = (!has("windows")).then(refusal).flatten() {
        checks.push(Check { result: verdict, ..Check::of_error("windows", error) });
    }
    if desktop.session == "none" {
        return checks;
    }
    for name in ["screenshot", "input", "accessibility"]
        .into_iter()
        .filter(|name| !has(name))
    {
        let fix = match (desktop.session.as_str(), name) {
            ("macos", "screenshot") => {
                "Ask the owner to unlock the screen, and to turn on Adom Bridge in System Settings > Privacy & Security > Screen Recording."
            }
            ("macos", _) => {
                "Ask the owner to unlock the screen, and to turn on Adom Bridge in System Settings > Privacy & Security > Accessibility."
            }
            ("windows", _) => {
                "Ask the owner to unlock the screen, and to answer any elevation prompt."
            }
            (_, "accessibility") => {
                "Ask the owner to install at-spi2-core, and to start adom-bridge inside their desktop session."
            }
            ("wayland", _) => {
                "Ask the owner to install their desktop's xdg-desktop-portal, or to use an X11 session."
            }
            _ => {
                "Ask the owner to restart adom-bridge in their desktop session, or with --virtual-display."
            }
        };
        checks.push(Check::problem(verdict, name, "The system does not allow it now.", fix));
    }
    for (name, program) in [("ocr", "tesseract"), ("recording", "ffmpeg")] {
        if has("screenshot") && !has(name) {
            checks.push(Check::problem(
                Verdict::Warning,
                name,
                format!("{program} is missing."),
                format!("If you need it, ask the owner to install {program}."),
            ));
        }
    }
    checks
}

#[derive(Deserialize)]
struct Bridges {
    bridges: Vec<Bridge>,
}

#[derive(Deserialize)]
struct Bridge {
    name: String,
    paused: bool,
    #[serde(flatten)]
    health: Health,
    spawn: Spawn,
}

#[derive(Deserialize)]
struct Spawn {
    kind: Kind,
}

#[derive(Deserialize)]
struct Runtimes {
    node: Option<IgnoredAny>,
    python: Option<IgnoredAny>,
}

fn bridges(request: &Request) -> Result<Vec<Check>> {
    let Bridges { bridges } = ask(request, "bridge_list")?;
    let needs_runtime = bridges.iter().any(|bridge| bridge.spawn.kind != Kind::Exe);
    let runtimes: Option<Runtimes> = needs_runtime.then(|| ask(request, "runtimes")).transpose()?;
    Ok(bridges.iter().map(|each| bridge(each, runtimes.as_ref())).collect())
}

fn bridge(Bridge { name, paused, health, spawn }: &Bridge, runtimes: Option<&Runtimes>) -> Check {
    let check = format!("bridge {name}");
    let call = |verb: &str, key: &str, value: &str| {
        format!(
            "adom-desktop {verb} '{}'",
            serde_json::json!({ key: value, "reason": format!("Get the {name} bridge working.") })
        )
    };
    let missing = match (spawn.kind, runtimes) {
        (Kind::Node, Some(Runtimes { node: None, .. })) => Some("node"),
        (Kind::Python, Some(Runtimes { python: None, .. })) => Some("python"),
        _ => None,
    };
    let said = [health.summary.as_str(), health.tooltip.as_str()].join(": ");
    let said = said.trim_matches([':', ' ']);
    let read_log = || {
        format!(
            "Do as it says, or reinstall it with bridge_install. For its log: {}",
            call("bridge_log_read", "name", name)
        )
    };
    match (missing, health.led) {
        (Some(runtime), _) => Check::problem(
            Verdict::Failed,
            &check,
            format!("It needs {runtime}, which is missing."),
            call("runtimes", "install", runtime),
        ),
        _ if *paused => Check::problem(
            Verdict::Warning,
            &check,
            "It is paused.",
            call("bridge_resume", "name", name),
        ),
        (_, Led::Red) => Check::problem(Verdict::Failed, &check, said, read_log()),
        // A stopped bridge has a tooltip only to say why it failed.
        (_, Led::Gray) if !health.tooltip.is_empty() => {
            Check::problem(Verdict::Failed, &check, said, read_log())
        }
        (_, Led::Gray) => Check::ok(&check, "It starts on first use."),
        (_, Led::Yellow) => Check::problem(Verdict::Warning, &check, said, read_log()),
        (_, Led::Green) => Check::ok(&check, said),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_mac_that_lacks_a_permission_is_told_which_pane() {
        let capabilities_now = ["windows", "input", "accessibility"].map(String::from).into();
        let mac = Desktop {
            session: "macos".into(),
            capabilities: capabilities_now,
            ..Desktop::default()
        };
        let checks = capabilities(&mac, || None);
        assert_eq!((checks.len(), checks[1].result), (2, Verdict::Failed));
        assert!(checks[1].fix.as_ref().unwrap().contains("Screen Recording"));
    }

    #[test]
    fn the_older_end_is_the_one_to_update() {
        assert!(version("9999.0").fix.unwrap().contains("adom-desktop"));
        assert!(version("0.0.1").fix.unwrap().contains("adom-bridge"));
    }

    #[test]
    fn a_missing_runtime_and_a_failed_start_each_have_their_fix() {
        let fix = |kind, tooltip| {
            let listed = json!({ "name": "cad", "paused": false, "led": "gray", "tooltip": tooltip, "spawn": { "kind": kind } });
            bridge(
                &serde_json::from_value(listed).unwrap(),
                Some(&Runtimes { node: None, python: Some(IgnoredAny) }),
            )
            .fix
        };
        assert!(fix("node", "").unwrap().contains(r#"runtimes '{"install":"node""#));
        assert!(fix("python", "It exited.").unwrap().contains("bridge_log_read"));
        assert_eq!(fix("python", ""), None);
    }
}
