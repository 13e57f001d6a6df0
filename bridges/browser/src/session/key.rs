//! The identity of a session: the agent that it belongs to, and its name.
//!
//! A *session* is one agent's set of tabs. A *thread* is the name that an agent gives its
//! conversation, and a *relay* is the server through which its calls come.

use adom_bridge_sdk::Cx;

/// The name of a session that was opened without one.
pub const DEFAULT_SESSION_ID: &str = "default";
/// The name of the session for the tabs that the owner allows through the browser extension. No
/// agent can choose this name, because an agent's `sessionId` may not be empty.
const EXTENSION_SESSION_ID: &str = "";

/// One agent, which is one thread behind one relay.
#[derive(Clone, PartialEq)]
pub struct Agent {
    /// The relay's authenticated identity.
    pub principal: String,
    /// The name that the thread gives itself, if any.
    pub thread: Option<String>,
}

impl Agent {
    /// Returns the agent that made a call.
    pub fn of(cx: &Cx) -> Self {
        Self {
            principal: cx.principal().to_owned(),
            thread: cx.caller.ai_thread.clone(),
        }
    }
}

/// What tells one session from every other.
#[derive(Clone, PartialEq)]
pub struct SessionKey {
    pub agent: Agent,
    /// The name that the agent passes as `sessionId`.
    pub id: String,
}

impl SessionKey {
    /// Returns the key of the caller's session with this name, or with the default name.
    pub fn of(cx: &Cx, id: Option<&str>) -> Self {
        Self { agent: Agent::of(cx), id: id.unwrap_or(DEFAULT_SESSION_ID).to_owned() }
    }

    /// Returns the key of the caller's session on the tabs that the owner allows.
    pub fn for_extension(cx: &Cx) -> Self {
        Self::of(cx, Some(EXTENSION_SESSION_ID))
    }

    /// Says whether this key is from [`Self::for_extension`]. Only `nbrowser_*` verbs see its
    /// session.
    pub fn is_for_extension(&self) -> bool {
        self.id == EXTENSION_SESSION_ID
    }
}
