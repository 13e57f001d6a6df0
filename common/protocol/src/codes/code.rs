//! A reply's `errorCode`, and the `status` that goes with it.

use std::borrow::Cow;
use std::fmt;

use serde::{Deserialize, Serialize};

/// How a call ended, in the broadest terms.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    /// The verb ran to its end. A command that it ran may still have failed.
    Ok,
    /// The wait ended first, and the call may yet have an effect.
    Timeout,
    /// The call did not start, and may work later.
    Busy,
    /// The call failed.
    Error,
}

/// The short name of a kind of failure, which programs can branch on.
///
/// The project's own codes are the constants of this type. The type is not an enum, because a newer
/// peer or somebody's bridge may send a code that this build has never heard of.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Code(Cow<'static, str>);

impl Code {
    /// Makes a code that is not in the catalog, for a bridge outside this project.
    pub const fn new(name: &'static str) -> Self {
        Self(Cow::Borrowed(name))
    }

    /// Returns the code as a reply spells it.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// Returns the status of a reply that fails with this code.
    pub fn status(&self) -> Status {
        let timeouts =
            [Self::TIMED_OUT, Self::APPROVAL_EXPIRED, Self::APPROVAL_PENDING, Self::LINK_LOST];
        let not_started = [Self::BUSY, Self::NO_DESKTOP, Self::PAUSED, Self::RELAY_UNREACHABLE];
        if timeouts.contains(self) {
            Status::Timeout
        } else if not_started.contains(self) {
            Status::Busy
        } else {
            Status::Error
        }
    }
}

impl fmt::Display for Code {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}
