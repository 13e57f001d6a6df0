//! Grants, which let agents do something without asking: what one covers, and for how long.
//!
//! A *class* is a kind of permission, such as `input` or `execute`. See [`Class`].

use std::fmt;
use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::time::{Duration, SystemTime};

use adom_os::path_text;
use adom_protocol::text::visible;
use adom_protocol::{Class, Code, Error, Result};
use jiff::SignedDuration;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Ten years. A longer grant is cut to this, which keeps its expiry within the clock's range.
const MAX_DURATION: Duration = Duration::from_secs(3650 * 86_400);

/// A grant that is in force.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct GrantView {
    /// Who holds it: a relay's name, `local`, `bridges` or `everyone`.
    pub to: String,
    /// What it covers: a class, a path or `all`.
    pub scope: String,
    /// When it ends. Absent when it does not expire.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expires_at: Option<String>,
}

/// What a grant covers. As text it is `all`, the name of a class, or an absolute path.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub enum Scope {
    /// Every permission class that would otherwise ask.
    Everything,
    /// One permission class.
    Class(Class),
    /// One file, or one folder without the secrets and start-up files in it.
    Path(PathBuf),
}

impl Scope {
    /// Describes what the scope allows, in words that complete "agents may …".
    pub fn meaning(&self) -> String {
        match self {
            Self::Everything => {
                "do anything without asking, which is full control of this computer".into()
            }
            Self::Class(class) => class.meaning(),
            Self::Path(path) => format!("read and change {}", visible(&path_text::to_text(path))),
        }
    }
}

impl fmt::Display for Scope {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Everything => formatter.write_str("all"),
            Self::Class(class) => class.fmt(formatter),
            Self::Path(path) => path_text::to_text(path).fmt(formatter),
        }
    }
}

impl FromStr for Scope {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        if Path::new(text).is_absolute() {
            return Ok(Self::Path(path_text::to_path(text)));
        }
        if text.trim().eq_ignore_ascii_case("all") {
            return Ok(Self::Everything);
        }

        let class: Class = text.parse()?;
        if class.needs_approval() {
            return Ok(Self::Class(class));
        }
        if class == Class::Owner {
            return Err(Error::new(Code::HUMAN_ONLY, "The owner's powers are never granted."));
        }
        Err(Error::invalid(format!("`{class}` is always allowed, and needs no grant.")))
    }
}

impl From<Scope> for String {
    fn from(scope: Scope) -> Self {
        scope.to_string()
    }
}

impl TryFrom<String> for Scope {
    type Error = Error;

    fn try_from(text: String) -> Result<Self> {
        text.parse()
    }
}

/// How long a grant lasts. As text it is `always`, or a time such as `1h`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub enum GrantDuration {
    /// The grant ends this long after it is given.
    For(Duration),
    /// The grant lasts until it is revoked.
    Always,
}

impl GrantDuration {
    /// One hour, which is the default wherever a duration is optional.
    pub const HOUR: Self = Self::For(Duration::from_secs(3600));
    /// Twenty-four hours, the longest time that a prompt offers, apart from `Always`.
    pub const DAY: Self = Self::For(Duration::from_secs(86_400));

    /// Returns when a grant that is given now would end, or `None` if it never would.
    ///
    /// This uses the wall clock, which keeps running while a laptop sleeps.
    pub fn expiry(self) -> Option<SystemTime> {
        match self {
            Self::For(duration) => Some(SystemTime::now() + duration.min(MAX_DURATION)),
            Self::Always => None,
        }
    }
}

impl FromStr for GrantDuration {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        if matches!(text.to_lowercase().as_str(), "always" | "permanent") {
            return Ok(Self::Always);
        }
        let invalid = |_| Error::invalid("A grant lasts for a time such as 1h or 24h, or always.");
        let signed: SignedDuration = text.parse().map_err(invalid)?;
        let duration = Duration::try_from(signed).map_err(invalid)?;
        Ok(Self::For(duration))
    }
}

impl fmt::Display for GrantDuration {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::For(duration) => {
                let signed = SignedDuration::try_from(duration).unwrap_or_default();
                // The `#` chooses the short form, such as `24h`, over that of ISO 8601.
                write!(formatter, "{signed:#}")
            }
            Self::Always => formatter.write_str("always"),
        }
    }
}

impl From<GrantDuration> for String {
    fn from(duration: GrantDuration) -> Self {
        duration.to_string()
    }
}

impl TryFrom<String> for GrantDuration {
    type Error = Error;

    fn try_from(text: String) -> Result<Self> {
        text.parse()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_scope_is_read_back_from_its_text() {
        let folder = std::env::temp_dir().join("boards");
        for scope in [Scope::Everything, Scope::Class(Class::Input), Scope::Path(folder)] {
            assert_eq!(scope.to_string().parse(), Ok(scope));
        }
    }

    #[test]
    fn a_class_that_never_asks_cannot_be_granted() {
        assert_eq!("owner".parse::<Scope>().unwrap_err().code, Code::HUMAN_ONLY);
        assert_eq!("observe".parse::<Scope>().unwrap_err().code, Code::INVALID_ARGS);
    }

    #[test]
    fn a_duration_is_either_always_or_a_time_of_zero_or_more() {
        assert_eq!("1h".parse(), Ok(GrantDuration::HOUR));
        assert_eq!("Permanent".parse(), Ok(GrantDuration::Always));
        assert_eq!(GrantDuration::DAY.to_string(), "24h");
        assert!("-1h".parse::<GrantDuration>().is_err());
        assert!("soon".parse::<GrantDuration>().is_err());
    }
}
