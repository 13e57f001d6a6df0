//! What the daemon and its windows say to each other, as one line of JSON each.

use adom_protocol::Reply;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::config::Preferences;
use crate::owner::{Overview, PromptView, Request};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Role {
    Main,
    Prompt,
    Recorder,
}

#[derive(Debug, Serialize, Deserialize)]
pub enum ToWindow {
    /// Comes first, and again after anything has happened.
    State(Box<State>),
    Reply {
        serial: u64,
        reply: Reply,
    },
    /// It is answered with [`FromWindow::Raised`] if the window comes into view.
    Raise,
    /// `None` shows every topic.
    Filter {
        topics: Option<Topics>,
        text: String,
    },
    /// It is answered with [`FromWindow::Scrolled`], or else [`FromWindow::NotDrawn`].
    Scroll {
        panel: Panel,
        by: f32,
    },
}

#[derive(Debug, Serialize, Deserialize)]
pub enum FromWindow {
    /// It has been drawn.
    Shown,
    Raised,
    Focused(bool),
    Ask {
        serial: u64,
        request: Request,
    },
    Review,
    Scrolled(ScrollState),
    /// It could not scroll, since the compositor lets no hidden window draw.
    NotDrawn,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct State {
    pub overview: Overview,
    /// Why `config.json` cannot be read.
    pub trouble: Option<String>,
    pub preferences: Preferences,
    /// The oldest, for the prompt's window alone.
    pub prompt: Option<PromptView>,
    pub recording: Option<Recording>,
    /// The version that the owner is offered.
    pub update: Option<String>,
    /// For the main window alone.
    pub bridges: Vec<crate::bridges::BridgeView>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Recording {
    pub caller: String,
    pub reason: String,
    /// `None` while it is only allowed to.
    pub since: Option<jiff::Timestamp>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Topics {
    pub label: String,
    pub names: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Panel {
    Activity,
    Connections,
    Bridges,
    Permissions,
    Settings,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ScrollState {
    pub scroll_top: u32,
    pub scroll_height: u32,
    pub client_height: u32,
    pub at_top: bool,
    pub at_bottom: bool,
    /// The panel is there, as it always is in a reply that succeeds.
    pub found: bool,
}
