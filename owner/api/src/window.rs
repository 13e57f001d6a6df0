//! The messages between the daemon and a window's process, each sent as one line of JSON.

use adom_protocol::Reply;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::bridges::BridgeView;
use crate::credentials::CredentialView;
use crate::preferences::Preferences;
use crate::prompts::PromptView;
use crate::request::Request;
use crate::responses::Overview;

/// One of the daemon's windows. At most one of each is open.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum WindowKind {
    /// The window with the activity log, the permissions and the settings.
    Main,
    /// The window that shows the oldest pending prompt.
    Prompt,
    /// The small window that tells the owner that an agent may be recording the screen.
    Recorder,
}

impl WindowKind {
    /// Returns the argument that makes the window program show this window.
    pub fn argument(self) -> &'static str {
        match self {
            Self::Main => "main",
            Self::Prompt => "prompt",
            Self::Recorder => "recorder",
        }
    }
}

/// A message from the daemon to a window.
#[derive(Debug, Serialize, Deserialize)]
pub enum ToWindow {
    /// Gives the state to show. It is the first message, and is sent again after any change.
    State(Box<WindowState>),
    /// Answers a [`FromWindow::Ask`].
    Reply {
        /// The number that the window gave its request.
        serial: u64,
        /// The daemon's answer.
        reply: Reply,
    },
    /// Asks the window to come to the front. If it does, it answers [`FromWindow::Raised`].
    Raise,
    /// Narrows the activity that the main window shows.
    Filter {
        /// The topics to show, or `None` for every topic.
        topics: Option<TopicFilter>,
        /// Text that each shown call must mention.
        text: String,
    },
    /// Turns the main window to a panel and scrolls it.
    ///
    /// The window answers [`FromWindow::Scrolled`] or [`FromWindow::NotDrawn`].
    Scroll {
        /// The panel to show.
        panel: Panel,
        /// How many pixels to scroll down. A negative number scrolls up.
        by: f32,
    },
}

/// A message from a window to the daemon.
#[derive(Debug, Serialize, Deserialize)]
pub enum FromWindow {
    /// The window has been drawn for the first time.
    Shown,
    /// The window has come into view after a [`ToWindow::Raise`].
    Raised,
    /// The window has gained or lost the keyboard focus.
    Focused(bool),
    /// The owner has asked for something in the window.
    Ask {
        /// A number of the window's choosing, which the reply repeats.
        serial: u64,
        /// What the owner asked for.
        request: Request,
    },
    /// The owner wants to see the pending prompts.
    Review,
    /// The window has carried out a [`ToWindow::Scroll`].
    Scrolled(ScrollState),
    /// The window could not scroll, because the compositor lets no hidden window draw.
    NotDrawn,
}

/// Everything that a window shows, apart from the activity log.
#[derive(Debug, Serialize, Deserialize)]
pub struct WindowState {
    /// The relays, grants and shared folders.
    pub overview: Overview,
    /// Why `config.json` cannot be read, or `None` if it can be.
    #[serde(rename = "trouble")]
    pub config_error: Option<String>,
    /// The owner's settings.
    pub preferences: Preferences,
    /// The oldest pending prompt. Only the prompt's window is given it.
    pub prompt: Option<PromptView>,
    /// The recording that an agent is making, or is allowed to make.
    pub recording: Option<Recording>,
    /// The version of the update that the owner is offered.
    pub update: Option<String>,
    /// The bridges. Only the main window is given them.
    pub bridges: Vec<BridgeView>,
    /// The saved sign-ins. Only the main window is given them.
    #[serde(default)]
    pub credentials: Vec<CredentialView>,
}

/// What the recorder's window tells the owner.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Recording {
    /// The name that the recording agent gave itself.
    pub caller: String,
    /// The reason that the agent gave.
    pub reason: String,
    /// When the recording began, or `None` if the agent may record but is not recording now.
    pub since: Option<jiff::Timestamp>,
}

/// A set of topics that the activity panel is narrowed to. A topic is the group that a verb is
/// listed under, such as `shell` or a bridge's name.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TopicFilter {
    /// What the panel calls the set.
    pub label: String,
    /// The topics in the set.
    pub names: Vec<String>,
}

/// A panel of the main window.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Panel {
    /// The log of calls.
    Activity,
    /// The paired relays.
    Connections,
    /// The bridges and their logs.
    Bridges,
    /// The grants and shared folders.
    Permissions,
    /// The owner's preferences.
    Settings,
}

/// How far a panel is scrolled.
#[derive(Clone, Copy, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ScrollState {
    /// How many pixels are above the view.
    pub scroll_top: u32,
    /// The height of the whole content, in pixels.
    pub scroll_height: u32,
    /// The height of the view, in pixels.
    pub client_height: u32,
    /// Whether the top is in view.
    pub at_top: bool,
    /// Whether the bottom is in view.
    pub at_bottom: bool,
    /// Whether the panel exists, which is always true.
    pub found: bool,
}
