use std::fmt;
use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::text::{clipped, visible};
use crate::{Code, Error, Fields, secret};

/// Minted by the caller, so that a resent call is known for a repeat.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
pub struct CallId(String);

impl CallId {
    pub fn mint() -> Self {
        Self(secret::random_hex::<10>())
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl TryFrom<String> for CallId {
    type Error = Error;

    fn try_from(id: String) -> Result<Self, Error> {
        let plain = id.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c));
        if plain && (1..=64).contains(&id.len()) {
            return Ok(Self(id));
        }
        Err(Error::invalid("A call id is 1 to 64 letters, digits, dashes or underscores."))
    }
}

impl fmt::Display for CallId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// Who says that they are asking. It is shown to the owner and never authorizes anything.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Caller {
    /// The conversation's name.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub ai_thread: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub container_name: Option<String>,
    /// The bridge that acts for the thread.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub delegate: Option<String>,
}

impl Caller {
    /// The refusal that the daemon and every bridge give an unnamed caller, so that the remedy is learnt once.
    pub fn required_by(verb: &str) -> Error {
        let supply = serde_json::json!({
            "bestWay": "adom-desktop --ai-thread \"<your conversation name>\" <verb> '<json>'",
            "orInArgs": { "caller": { "aiThread": "<name>", "containerName": "<container>" } },
        });
        Error::new(Code::CALLER_IDENTITY_REQUIRED, format!("'{verb}' needs to know WHO is asking."))
            .with("supplyIdentity", supply)
    }

    /// Blank names dropped, and the rest made short and safe to show.
    #[must_use]
    pub fn tidied(self) -> Self {
        let tidy = |name: Option<String>| {
            name.map(|name| visible(&clipped(name.trim(), 120)))
                .filter(|name| !name.is_empty())
        };
        Self {
            ai_thread: tidy(self.ai_thread),
            container_name: tidy(self.container_name),
            delegate: tidy(self.delegate),
        }
    }
}

impl fmt::Display for Caller {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.ai_thread.as_deref().unwrap_or("unnamed"))?;
        self.delegate
            .iter()
            .try_for_each(|delegate| write!(f, " (via {delegate})"))
    }
}

/// A file or folder that the caller is ready to send.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Offered {
    pub name: String,
    pub bytes: u64,
    pub folder: bool,
    /// It is a `.pem` or `.key` file that holds a private key. The desktop checks this again when it has arrived.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub holds_key: bool,
    /// The step that it is for, in a batch.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub step: Option<usize>,
}

/// The arguments of `batch`, which both ends read.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct BatchArgs {
    /// At most 100 desktop verbs.
    #[schemars(extend("aliases" = ["steps", "commands"]))]
    pub calls: Vec<Step>,
    /// Go on after a step fails.
    pub continue_on_error: Option<bool>,
    /// The same, said the other way.
    pub stop_on_error: Option<bool>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Step {
    #[serde(alias = "command")]
    pub verb: String,
    #[serde(default)]
    pub args: Fields,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Call {
    pub id: CallId,
    pub verb: String,
    #[serde(default)]
    pub args: Fields,
    /// From a flag, the environment or headers. A `caller` in the arguments wins.
    #[serde(default)]
    pub caller: Caller,
    /// The caller can send and take files, and resume after a cut. A plain HTTP caller cannot.
    #[serde(default)]
    pub streams: bool,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub offered: Vec<Offered>,
}

impl Call {
    pub fn new(verb: impl Into<String>, args: Fields) -> Self {
        Self {
            id: CallId::mint(),
            verb: verb.into(),
            args,
            caller: Caller::default(),
            streams: false,
            offered: Vec::new(),
        }
    }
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
    /// Thirty days: longer than anyone means, and short enough for clock arithmetic.
    const LONGEST: f64 = 30.0 * 86_400.0;

    pub fn timeout(&self) -> Result<Option<Duration>, Error> {
        match Self::duration("timeoutSeconds", self.timeout_seconds)? {
            Some(Duration::ZERO) => Err(Error::invalid("timeoutSeconds must be more than 0.")),
            timeout => Ok(timeout),
        }
    }

    pub fn wait(&self) -> Result<Option<Duration>, Error> {
        Self::duration("waitSeconds", self.wait_seconds)
    }

    fn duration(name: &str, seconds: Option<f64>) -> Result<Option<Duration>, Error> {
        seconds
            .map(|seconds| Duration::try_from_secs_f64(seconds.min(Self::LONGEST)))
            .transpose()
            .map_err(|_| Error::invalid(format!("{name} cannot be negative.")))
    }
}
