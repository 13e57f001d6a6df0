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

/// The text of a [`Scope::Run`] starts with this.
pub const RUN_PREFIX: &str = "run:";
/// The text of a [`Scope::Use`] starts with this.
pub const USE_PREFIX: &str = "use:";

/// A grant that is in force.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct GrantView {
    /// Who holds it: a relay's name, `local`, `bridges` or `everyone`.
    pub to: String,
    /// What it covers: a class, a path, `run:` and a folder, `use:` and an application, or `all`.
    pub scope: String,
    /// When it ends. Absent when it does not expire.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expires_at: Option<String>,
}

/// What a grant covers. As text it is `all`, the name of a class, an absolute path, `run:` and an
/// absolute path, or `use:` and an application's name.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub enum Scope {
    /// Every permission class that would otherwise ask.
    Everything,
    /// One permission class.
    Class(Class),
    /// One file, or one folder without the secrets and start-up files in it.
    Path(PathBuf),
    /// One folder's files, as with [`Self::Path`], and commands that the system confines to it.
    Run(PathBuf),
    /// The mouse, the keyboard and the controls in the windows of one application. The name is the
    /// `app` of the window list, in lower case.
    Use(String),
}

impl Scope {
    /// Makes the scope of input to the application that the window list calls `app`.
    pub fn of_application(app: &str) -> Result<Self> {
        let name = app.trim().to_lowercase();
        if name.is_empty() {
            return Err(Error::invalid("Put an `app` of the window list after `use:`."));
        }
        Ok(Self::Use(name))
    }

    /// Says whether the scope amounts to full control of the computer.
    pub fn is_full_control(&self) -> bool {
        matches!(self, Self::Everything | Self::Class(Class::Execute | Class::Input))
    }

    /// Describes what the scope allows, in words that complete "agents may …".
    pub fn meaning(&self) -> String {
        match self {
            Self::Everything => {
                "do anything without asking, which is full control of this computer".into()
            }
            Self::Class(class) => class.meaning(),
            Self::Path(path) => format!("read and change {}", visible(&path_text::to_text(path))),
            Self::Run(folder) => format!(
                "use the files in {} and run commands there, which cannot reach your other files, \
                 your screen or your local network",
                visible(&path_text::to_text(folder))
            ),
            Self::Use(app) => {
                format!("click and type in {}, and in no other application", visible(app))
            }
        }
    }
}

impl fmt::Display for Scope {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Everything => formatter.write_str("all"),
            Self::Class(class) => class.fmt(formatter),
            Self::Path(path) => path_text::to_text(path).fmt(formatter),
            Self::Run(folder) => write!(formatter, "{RUN_PREFIX}{}", path_text::to_text(folder)),
            Self::Use(app) => write!(formatter, "{USE_PREFIX}{app}"),
        }
    }
}

impl FromStr for Scope {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        if Path::new(text).is_absolute() {
            return Ok(Self::Path(path_text::to_path(text)));
        }
        if let Some(folder) = text.strip_prefix(RUN_PREFIX) {
            if !Path::new(folder).is_absolute() {
                return Err(Error::invalid("Put a folder's whole path after `run:`."));
            }
            return Ok(Self::Run(path_text::to_path(folder)));
        }
        if let Some(app) = text.strip_prefix(USE_PREFIX) {
            return Self::of_application(app);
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
        let scopes = [
            Scope::Everything,
            Scope::Class(Class::Input),
            Scope::Path(folder.clone()),
            Scope::Run(folder),
            Scope::Use("gimp".into()),
        ];
        for scope in scopes {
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
