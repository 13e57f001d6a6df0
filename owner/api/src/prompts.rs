//! A prompt, which asks the owner to allow something that an agent has no grant for.

use serde::{Deserialize, Serialize};

use crate::grants::GrantDuration;

/// A prompt as the owner sees it. All of its text is safe to put on a screen.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct PromptView {
    /// The short id by which the prompt is approved or denied.
    pub id: String,
    /// The verb that the agent called.
    pub verb: String,
    /// The name that the agent gave itself, which nothing proves.
    pub caller: String,
    /// The name of the relay that the call came through.
    pub relay: String,
    /// The reason that the agent gave.
    pub reason: Option<String>,
    /// What the call will do, such as its command line or its paths.
    pub detail: String,
    /// The permissions that the call lacks.
    pub needs: Vec<String>,
    /// What the relay's agents may go on doing if the owner answers with a lasting grant.
    pub lasting_allows: Vec<String>,
    /// Whether those things amount to full control of the computer.
    pub lasting_is_full_control: bool,
    /// What the agents may do if the owner gives full control in place of the narrow grant that
    /// the prompt offers. It is empty when the prompt has no such second choice.
    pub full_control_allows: Vec<String>,
    /// For a prompt that asks for a grant, how long that lasts unless the owner chooses a time.
    /// It is `None` for a prompt that asks to run one call.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub grant_for: Option<GrantDuration>,
    /// Whether the call would destroy content that is too large to keep for an undo.
    pub irreversible: bool,
    /// When the prompt lapses unanswered.
    pub expires_at: String,
}
