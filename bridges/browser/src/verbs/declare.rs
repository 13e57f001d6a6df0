//! What the declarations of the bridge's verbs have in common.

use adom_bridge_sdk::{Class, VerbSpec};

/// The bridge's name, which is also the topic of its verbs in `help`.
pub const BRIDGE_NAME: &str = "browser";

/// The note on the verbs that wait for their element.
pub const WAITS_FOR_ELEMENT: &str = "It waits up to 5 s for the element to be there, still, \
                                     enabled and uncovered, and otherwise says what is in the way.";

/// Starts the declaration of a verb of this bridge.
pub fn spec(name: &str, summary: &str) -> VerbSpec {
    VerbSpec::new(BRIDGE_NAME, name, summary)
}

/// Turns the declaration of a `browser_*` verb into that of its `nbrowser_*` twin.
///
/// The twin works in the owner's own browser, which has their sign-ins and can reach any address.
/// So it always needs the `execute` permission.
pub fn for_owners_browser(original: VerbSpec) -> VerbSpec {
    let twin = VerbSpec {
        name: format!("n{}", original.name),
        summary: format!("As {}, in a tab that the owner has allowed.", original.name),
        notes: None,
        aliases: Vec::new(),
        ..original
    };
    twin.class(Class::Execute).changes()
}
