//! The conformance suite: what every platform must do, tried on a window of our own.

mod checks;
mod subject;

use adom_daemon::{Cx, Plan, Verb};
use adom_protocol::{Class, Drive, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use self::subject::Subject;
use crate::acting;

pub fn verb() -> Verb {
    let spec = acting(
        "ui",
        "desktop_ui_selftest",
        "Try windows, capture, input and accessibility on a test window.",
        Drive::Foreground,
    )
    .notes("It takes the mouse and keyboard for a few seconds, and aims at no other window.")
    .example(r#"{"reason":"Check that this desktop can be driven."}"#)
    .timeout(240);
    Verb::planned(spec, plan, run)
}

#[derive(Deserialize, JsonSchema)]
struct Args {
    /// Try the clipboard too, which replaces what is on it.
    #[serde(default)]
    clipboard: bool,
}

#[derive(Default, Serialize, JsonSchema)]
struct Report {
    success: bool,
    passed: Vec<&'static str>,
    failed: Vec<Finding>,
    /// What this desktop does not offer.
    unsupported: Vec<Finding>,
}

#[derive(Serialize, JsonSchema)]
struct Finding {
    check: &'static str,
    why: String,
}

fn plan(args: Args, plan: &mut Plan<'_>) -> Result<Args> {
    if args.clipboard {
        plan.need(Class::Private)?;
    }
    Ok(args)
}

async fn run(cx: Cx, Args { clipboard }: Args) -> Result<Report> {
    cx.blocking(move |cx| {
        let (subject, mut report) = (Subject::open(cx, 0)?, Report::default());
        for &(check, attempt) in checks::ALL
            .iter()
            .filter(|(name, _)| clipboard || *name != "clipboard")
        {
            cx.check_stopped()?;
            match attempt(&subject) {
                Ok(()) => report.passed.push(check),
                Err(error)
                    if [crate::UNSUPPORTED, crate::ui::UNAVAILABLE].contains(&error.code) =>
                {
                    report.unsupported.push(Finding { check, why: error.message })
                }
                Err(error) => report.failed.push(Finding {
                    check,
                    why: [Some(error.message.trim_end_matches('.')), error.hint.as_deref()]
                        .into_iter()
                        .flatten()
                        .collect::<Vec<_>>()
                        .join(". "),
                }),
            }
        }
        Ok(Report {
            success: report.failed.is_empty() && !report.passed.is_empty(),
            ..report
        })
    })
    .await
}
