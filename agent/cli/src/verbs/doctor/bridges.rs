//! `doctor`'s checks of a desktop's bridges.
//!
//! A bridge is a program on the desktop that adds verbs for one application. Its health is a
//! coloured light, `led`, which is gray while the bridge is not running.

use adom_protocol::Result;
use adom_protocol::bridge::{Health, Kind, Led};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::json;

use super::check::Check;
use crate::call::ask_desktop;
use crate::request::Request;

/// The result of `bridge_list`.
#[derive(Deserialize)]
struct BridgeList {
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

/// How a bridge's process is started.
#[derive(Deserialize)]
struct Spawn {
    kind: Kind,
}

/// The result of `runtimes`, in which a runtime that is not installed is absent.
#[derive(Deserialize)]
struct Runtimes {
    node: Option<IgnoredAny>,
    python: Option<IgnoredAny>,
}

/// Checks each bridge of the desktop that `request` is for.
pub fn check_bridges(request: &Request) -> Result<Vec<Check>> {
    let BridgeList { bridges } = ask_desktop(request, "bridge_list")?;
    let any_needs_runtime = bridges.iter().any(|bridge| bridge.spawn.kind != Kind::Exe);
    let runtimes = if any_needs_runtime {
        Some(ask_desktop(request, "runtimes")?)
    } else {
        None
    };
    Ok(bridges.iter().map(|bridge| bridge.check(runtimes.as_ref())).collect())
}

impl Bridge {
    fn check(&self, runtimes: Option<&Runtimes>) -> Check {
        let subject = format!("bridge {}", self.name);
        if let Some(runtime) = self.missing_runtime(runtimes) {
            let fix = self.command_line("runtimes", "install", runtime);
            return Check::failed(&subject, format!("It needs {runtime}, which is missing."), fix);
        }
        if self.paused {
            let fix = self.command_line("bridge_resume", "name", &self.name);
            return Check::warning(&subject, "It is paused.", fix);
        }

        let detail = self.health_text();
        match self.health.led {
            Led::Green => Check::ok(&subject, detail),
            Led::Yellow => Check::warning(&subject, detail, self.fix_for_bad_health()),
            // A stopped bridge has a tooltip only if it failed. Without one, it is merely not
            // running.
            Led::Gray if self.health.tooltip.is_empty() => {
                Check::ok(&subject, "It starts on first use.")
            }
            Led::Gray | Led::Red => Check::failed(&subject, detail, self.fix_for_bad_health()),
        }
    }

    /// Names the runtime that the bridge needs and the desktop lacks. `runtimes` is `None` if no
    /// bridge needs one.
    fn missing_runtime(&self, runtimes: Option<&Runtimes>) -> Option<&'static str> {
        let runtimes = runtimes?;
        match self.spawn.kind {
            Kind::Node if runtimes.node.is_none() => Some("node"),
            Kind::Python if runtimes.python.is_none() => Some("python"),
            _ => None,
        }
    }

    /// Joins the bridge's summary and tooltip, either of which may be empty.
    fn health_text(&self) -> String {
        let joined = format!("{}: {}", self.health.summary, self.health.tooltip);
        joined.trim_matches([':', ' ']).to_owned()
    }

    fn fix_for_bad_health(&self) -> String {
        let read_log = self.command_line("bridge_log_read", "name", &self.name);
        format!("Do as it says, or reinstall it with bridge_install. For its log: {read_log}")
    }

    /// Returns the command line for a verb with one argument, and with a reason for the owner.
    fn command_line(&self, verb: &str, arg_name: &str, arg_value: &str) -> String {
        let reason = format!("Get the {} bridge working.", self.name);
        let args = json!({ arg_name: arg_value, "reason": reason });
        format!("adom-desktop {verb} '{args}'")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Returns the fix for a stopped bridge, on a desktop that has Python but not Node.
    fn fix_for_stopped_bridge(kind: &str, tooltip: &str) -> Option<String> {
        let listed = json!({
            "name": "cad",
            "paused": false,
            "led": "gray",
            "tooltip": tooltip,
            "spawn": { "kind": kind },
        });
        let bridge = Bridge::deserialize(listed).unwrap();
        let runtimes = Runtimes { node: None, python: Some(IgnoredAny) };
        bridge.check(Some(&runtimes)).fix
    }

    #[test]
    fn a_missing_runtime_is_fixed_by_installing_it() {
        let fix = fix_for_stopped_bridge("node", "").unwrap();

        assert!(fix.contains(r#"runtimes '{"install":"node""#), "{fix}");
    }

    #[test]
    fn a_stopped_bridge_needs_a_fix_only_if_it_failed() {
        let fix = fix_for_stopped_bridge("python", "It exited.").unwrap();

        assert!(fix.contains("bridge_log_read"), "{fix}");
        assert_eq!(fix_for_stopped_bridge("python", ""), None);
    }
}
