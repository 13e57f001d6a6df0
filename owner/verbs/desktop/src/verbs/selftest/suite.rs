//! Runs the checks in order, and reports on each.

use adom_daemon::{Cx, Plan, Verb};
use adom_protocol::{Class, Code, Error, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::test_window::{PadColour, TestWindow};
use super::{control_checks, input_checks, window_checks};
use crate::{aim, spec};

type Check = fn(&TestWindow<'_>) -> Result<()>;

/// The one check that has to be asked for, because it replaces what the owner has copied.
const CLIPBOARD_CHECK: &str = "clipboard";

/// The checks and their names. They share one window, so the one that closes it comes last.
const CHECKS: &[(&str, Check)] = &[
    ("window list", window_checks::is_listed),
    ("move and resize", window_checks::move_and_resize),
    ("screenshot", window_checks::screenshot),
    ("covered window capture", window_checks::capture_while_covered),
    ("click", input_checks::click),
    ("drag", input_checks::drag),
    ("wheel", input_checks::wheel),
    ("typing", input_checks::typing),
    ("chords", input_checks::chords),
    (CLIPBOARD_CHECK, input_checks::clipboard),
    ("control positions", control_checks::positions),
    ("control actions", control_checks::actions),
    ("passwords stay unread", control_checks::password),
    ("events", control_checks::events),
    ("minimize and restore", window_checks::minimize_and_restore),
    ("close", window_checks::close),
];

/// Declares the verb that this file implements.
pub fn verbs() -> Vec<Verb> {
    let summary = "Try windows, capture, input and accessibility on a test window.";
    let spec = spec::foreground_input("ui", "desktop_ui_selftest", summary)
        .notes("It takes the mouse and keyboard for a few seconds, and aims at no other window.")
        .example(r#"{"reason":"Check that this desktop can be driven."}"#)
        .timeout(240);
    vec![Verb::planned(spec, plan, selftest)]
}

#[derive(Deserialize, JsonSchema)]
struct Args {
    /// Try the clipboard too, which replaces what is on it.
    #[serde(default)]
    clipboard: bool,
}

#[derive(Default, Serialize, JsonSchema)]
struct Report {
    /// Whether some checks passed and none failed.
    success: bool,
    /// The names of the checks that passed.
    passed: Vec<&'static str>,
    /// The checks that failed.
    failed: Vec<Finding>,
    /// The checks of what this desktop does not offer.
    unsupported: Vec<Finding>,
}

#[derive(Serialize, JsonSchema)]
struct Finding {
    /// The check's name.
    check: &'static str,
    /// Why it did not pass.
    #[serde(rename = "why")]
    reason: String,
}

fn plan(args: Args, plan: &mut Plan<'_>) -> Result<Args> {
    aim::require_display(plan)?;
    if args.clipboard {
        plan.need(Class::Private)?;
    }
    Ok(args)
}

async fn selftest(cx: Cx, args: Args) -> Result<Report> {
    cx.blocking(move |cx| run_checks(cx, &args)).await
}

fn run_checks(cx: &Cx, args: &Args) -> Result<Report> {
    let window = TestWindow::open(cx, PadColour::MAGENTA)?;
    let mut report = Report::default();
    for &(name, check) in CHECKS {
        if name == CLIPBOARD_CHECK && !args.clipboard {
            continue;
        }
        cx.check_stopped()?;
        match check(&window) {
            Ok(()) => report.passed.push(name),
            Err(error) if is_unsupported(&error) => {
                let finding = Finding { check: name, reason: error.message };
                report.unsupported.push(finding);
            }
            Err(error) => {
                let finding = Finding { check: name, reason: message_and_hint(&error) };
                report.failed.push(finding);
            }
        }
    }
    report.success = report.failed.is_empty() && !report.passed.is_empty();
    Ok(report)
}

fn is_unsupported(error: &Error) -> bool {
    error.code == Code::UNSUPPORTED || error.code == Code::AX_UNAVAILABLE
}

fn message_and_hint(error: &Error) -> String {
    let message = error.message.trim_end_matches('.');
    match &error.hint {
        Some(hint) => format!("{message}. {hint}"),
        None => message.to_owned(),
    }
}
