//! A call, who makes it, and the arguments that every verb takes.

use std::fmt;
use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::text::{clipped, is_slug, visible};
use crate::{Code, Error, Fields, Result, secret};

const MAX_CALLER_NAME_BYTES: usize = 120;
const CALL_ID_BYTES: usize = 10;

/// A request to run one verb.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Call {
    /// The id by which the daemon recognizes this call if it is sent again.
    pub id: CallId,
    /// The verb's name, or one of its aliases.
    pub verb: String,
    /// The verb's own arguments together with the common ones, not yet checked.
    #[serde(default)]
    pub args: Fields,
    /// Who is asking, according to a flag, the environment or HTTP headers. If `args` has a
    /// `caller` too, that one is used.
    #[serde(default)]
    pub caller: Caller,
    /// Whether the caller can send and receive files, and resume after the link has dropped. The
    /// CLI can, and a plain HTTP client cannot.
    #[serde(default)]
    pub streams: bool,
    /// The files that the caller will send once the call is approved.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub offered: Vec<OfferedFile>,
}

impl Call {
    /// Makes a call with a new id, from an unnamed caller that cannot stream.
    pub fn new(verb: impl Into<String>, args: Fields) -> Self {
        Self {
            id: CallId::random(),
            verb: verb.into(),
            args,
            caller: Caller::default(),
            streams: false,
            offered: Vec::new(),
        }
    }
}

/// A call's id. The caller chooses it, so that a resent call is recognized and does not run twice.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
pub struct CallId(String);

impl CallId {
    /// Makes a new random id.
    pub fn random() -> Self {
        Self(secret::random_hex::<CALL_ID_BYTES>())
    }

    /// Returns the id as text.
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl TryFrom<String> for CallId {
    type Error = Error;

    fn try_from(id: String) -> Result<Self> {
        if !is_slug(&id) {
            let message = "A call id is 1 to 64 letters, digits, dashes or underscores.";
            return Err(Error::invalid(message));
        }
        Ok(Self(id))
    }
}

impl fmt::Display for CallId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// The name that a caller gives for itself. It is shown to the owner, and authorizes nothing.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Caller {
    /// The name of the agent's conversation.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub ai_thread: Option<String>,
    /// The name of the agent's machine.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub container_name: Option<String>,
    /// The bridge that acts for the agent.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub delegate: Option<String>,
}

impl Caller {
    /// Makes the refusal of an unnamed caller. The daemon and every bridge give this same one, so
    /// that an agent has to learn the remedy only once.
    pub fn required_by(verb: &str) -> Error {
        let remedies = serde_json::json!({
            "bestWay": "adom-desktop --ai-thread \"<your conversation name>\" <verb> '<json>'",
            "orInArgs": { "caller": { "aiThread": "<name>", "containerName": "<container>" } },
        });
        let message = format!("'{verb}' needs to know WHO is asking.");
        Error::new(Code::CALLER_IDENTITY_REQUIRED, message).with("supplyIdentity", remedies)
    }

    /// Drops blank names, and makes the others short and safe to show.
    #[must_use]
    pub fn sanitized(self) -> Self {
        Self {
            ai_thread: displayable_name(self.ai_thread),
            container_name: displayable_name(self.container_name),
            delegate: displayable_name(self.delegate),
        }
    }
}

fn displayable_name(name: Option<String>) -> Option<String> {
    let name = clipped(name?.trim(), MAX_CALLER_NAME_BYTES);
    if name.is_empty() {
        return None;
    }
    Some(visible(&name))
}

impl fmt::Display for Caller {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let thread = self.ai_thread.as_deref().unwrap_or("unnamed");
        match &self.delegate {
            Some(delegate) => write!(f, "{thread} (via {delegate})"),
            None => f.write_str(thread),
        }
    }
}

/// A file or folder that the caller is ready to send.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct OfferedFile {
    /// The name that it will have at the destination.
    pub name: String,
    /// Its size. The CLI does not measure a folder, and gives 0 for one.
    pub bytes: u64,
    /// Whether it is a folder.
    pub folder: bool,
    /// Whether it is a `.pem` or `.key` file that holds a private key. The desktop checks this
    /// again when the file has arrived.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub holds_key: bool,
    /// The index of the step that it is for, if the call is a batch.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub step: Option<usize>,
}

/// The arguments of `batch`. The daemon runs the steps, and the CLI looks in them for files.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct BatchArgs {
    /// The desktop verbs to run in order, at most 100.
    #[schemars(extend("aliases" = ["steps", "commands"]))]
    pub calls: Vec<Step>,
    /// Go on after a step fails.
    pub continue_on_error: Option<bool>,
    /// The opposite of continueOnError.
    pub stop_on_error: Option<bool>,
}

/// One call of a batch.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Step {
    /// The verb to run.
    #[serde(alias = "command")]
    pub verb: String,
    /// Its arguments.
    #[serde(default)]
    pub args: Fields,
}

/// The arguments that every verb takes.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Options {
    /// One sentence for the owner. Needed when the call must ask.
    pub reason: Option<String>,
    /// Who is asking. Wins over --ai-thread and ADOM_AI_THREAD.
    pub caller: Option<Caller>,
    /// How long the verb may run, counted from its approval.
    #[schemars(extend("aliases" = ["timeout", "timeoutSec"]))]
    pub timeout_seconds: Option<f64>,
    /// Answer after this long with a callId for get_deferred_result, and let the call go on.
    pub wait_seconds: Option<f64>,
}

impl Options {
    /// Returns how long the verb may run, if the caller set that.
    pub fn timeout(&self) -> Result<Option<Duration>> {
        let timeout = duration("timeoutSeconds", self.timeout_seconds)?;
        if timeout == Some(Duration::ZERO) {
            return Err(Error::invalid("timeoutSeconds must be more than 0."));
        }
        Ok(timeout)
    }

    /// Returns how long the caller waits for the result, if it set that.
    pub fn wait(&self) -> Result<Option<Duration>> {
        duration("waitSeconds", self.wait_seconds)
    }
}

/// Thirty days is longer than anyone means, and short enough not to overflow a clock.
const MAX_SECONDS: f64 = 30.0 * 86_400.0;

/// Converts the argument `name` to a duration of at most [`MAX_SECONDS`].
fn duration(name: &str, seconds: Option<f64>) -> Result<Option<Duration>> {
    let Some(seconds) = seconds else { return Ok(None) };
    match Duration::try_from_secs_f64(seconds.min(MAX_SECONDS)) {
        Ok(duration) => Ok(Some(duration)),
        Err(_) => Err(Error::invalid(format!("{name} cannot be negative."))),
    }
}
