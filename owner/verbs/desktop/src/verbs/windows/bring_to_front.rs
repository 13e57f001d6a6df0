//! `desktop_bring_to_front`, which raises and focuses a window.

use adom_daemon::{Cx, Verb};
use adom_platform::Window;
use adom_protocol::Result;

use super::target::{ChangeDetails, WindowTarget};
use crate::aim;
use crate::errors::Explain;
use crate::spec;

/// Declares the verb that this file implements.
pub fn verbs() -> Vec<Verb> {
    let summary = "Raise a window and give it the focus.";
    let spec = spec::foreground_input("windows", "desktop_bring_to_front", summary)
        .example(r#"{"window":"KiCad"}"#);
    vec![aim::verb(spec, |cx, target: WindowTarget| target.change(cx, bring_to_front))]
}

fn bring_to_front(cx: &Cx, window: &Window) -> Result<ChangeDetails> {
    cx.desktop().focus(window.id).explained()?;
    Ok(ChangeDetails::default())
}
