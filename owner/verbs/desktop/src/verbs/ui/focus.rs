//! `desktop_ui_focus`, which gives a control the keyboard focus.

use adom_daemon::Verb;

use super::target::ControlTarget;
use crate::aim;
use crate::controls::operate;
use crate::spec;

/// Declares the verb that this file implements.
pub fn verbs() -> Vec<Verb> {
    let summary = "Give a control the keyboard, raising its window.";
    let spec = spec::foreground_input("ui", "desktop_ui_focus", summary)
        .example(r#"{"window":"Save","name":"Name"}"#);
    vec![aim::verb(spec, |cx, target: ControlTarget| target.operate(cx, operate::focus))]
}
