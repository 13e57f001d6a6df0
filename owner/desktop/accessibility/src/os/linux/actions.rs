//! Finds and runs the named actions that a toolkit gives a control, such as "click".

use futures_util::future::join_all;

use super::client::Client;
use super::protocol::interface::ACTION;
use super::summary::Summary;
use crate::Result;

/// The toolkits' names for the action that presses or activates a control, best first.
pub const INVOKE_NAMES: &[&str] = &[
    "click",
    "press",
    "toggle",
    "activate",
    "jump",
    "open",
    "check",
    "uncheck",
    "select",
    "showmenu",
    "dodefault",
];
/// Only this many of a control's actions are considered.
const MAX_ACTIONS: i32 = 16;

/// One of a control's actions.
#[derive(Clone)]
pub struct NamedAction {
    index: i32,
    /// The toolkit's own spelling. GTK uses lower case and Qt a capital, which tells them apart.
    pub name: String,
}

impl NamedAction {
    /// Tries `wanted_names` in order, and returns the control's first action with such a name.
    /// Letter case is ignored.
    pub async fn find(
        client: &Client<'_>,
        control: &Summary,
        wanted_names: &[&str],
    ) -> Option<Self> {
        if !control.offers(ACTION) {
            return None;
        }
        let count: i32 = client.property(&control.object, ACTION, "NActions").await.ok()?;
        // `GetActions` would take one request, but it gives the names in the user's language.
        let requests = (0..count.min(MAX_ACTIONS)).map(|index| Self::read(client, control, index));
        let actions: Vec<Self> =
            join_all(requests).await.into_iter().filter_map(Result::ok).collect();

        for wanted in wanted_names {
            let found = actions.iter().find(|action| action.name.eq_ignore_ascii_case(wanted));
            if found.is_some() {
                return found.cloned();
            }
        }
        None
    }

    async fn read(client: &Client<'_>, control: &Summary, index: i32) -> Result<Self> {
        let name = client.call(&control.object, ACTION, "GetName", &index).await?;
        Ok(Self { index, name })
    }

    /// Runs the action on the control that it was found on.
    pub async fn run(&self, client: &Client<'_>, control: &Summary) -> Result<()> {
        client.command(&control.object, ACTION, "DoAction", &self.index).await
    }
}
