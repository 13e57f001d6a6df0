//! `desktop_ui_capabilities`, which says whether controls can be read on this desktop.

use adom_daemon::{Cx, Verb};
use adom_platform::Capability;
use adom_protocol::{Class, Result, VerbSpec};
use schemars::JsonSchema;
use serde::Serialize;

use crate::controls::accessibility;

/// Declares the verb, whose handler is [`report`].
pub fn spec() -> VerbSpec {
    let summary = "Say whether controls can be read here, and list the verbs for it.";
    crate::spec::passive("ui", "desktop_ui_capabilities", summary)
}

/// What this desktop offers for reading and operating controls.
#[derive(Serialize, JsonSchema)]
pub struct Capabilities {
    /// Whether the accessibility service can be reached.
    available: bool,
    /// Whether controls come with their place on the screen.
    rects: bool,
    /// The verbs that need no permission.
    read: Vec<String>,
    /// The verbs that need `use:` or `input`.
    actions: Vec<String>,
}

/// Probes the desktop, and sorts the verbs that `list_verbs` returns by the permission they need.
pub async fn report(cx: Cx, list_verbs: fn() -> Vec<Verb>) -> Result<Capabilities> {
    cx.blocking(move |cx| {
        let verbs = list_verbs();
        let available = accessibility(cx).is_available();
        // A control's place on the screen is worked out from its window's bounds, which are known
        // only if the window system lists its windows.
        let lists_windows = cx.desktop().capabilities().contains(&Capability::Windows);
        Ok(Capabilities {
            available,
            rects: available && lists_windows,
            read: names_in_class(&verbs, Class::Observe),
            actions: names_in_class(&verbs, Class::Input),
        })
    })
    .await
}

fn names_in_class(verbs: &[Verb], class: Class) -> Vec<String> {
    let specs = verbs.iter().map(Verb::spec);
    specs
        .filter(|spec| spec.class == class)
        .map(|spec| spec.name.clone())
        .collect()
}
