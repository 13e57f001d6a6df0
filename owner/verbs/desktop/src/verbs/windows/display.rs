//! `desktop_display`, which describes the monitors.

use adom_daemon::{Cx, Verb};
use adom_protocol::Result;
use adom_protocol::args::Nothing;

use crate::monitors::Display;
use crate::spec;

/// Declares the verb that this file implements.
pub fn verbs() -> Vec<Verb> {
    let summary = "Describe the monitors: bounds, scale and which is primary.";
    let spec = spec::passive("windows", "desktop_display", summary).alias("display");
    vec![Verb::new(spec, describe_monitors)]
}

async fn describe_monitors(cx: Cx, _: Nothing) -> Result<Display> {
    let no_window = None;
    cx.blocking(move |cx| Display::read(cx, no_window)).await
}
