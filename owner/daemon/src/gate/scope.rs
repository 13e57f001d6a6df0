//! What a call needs, what a grant covers, and whether the one meets the other.

use std::fmt;
use std::path::PathBuf;
use std::str::FromStr;
use std::time::{Duration, SystemTime};

use adom_os::path_text;
use adom_protocol::text::visible;
use adom_protocol::{Class, Error, PublicKey, Result};
use serde::{Deserialize, Serialize};

use crate::Principal;

/// What a grant covers.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub enum Scope {
    /// Every class that asks.
    Everything,
    Class(Class),
    /// This file, or this folder less the secrets and start-up files in it.
    Path(PathBuf),
}

/// Something that a call may not do without the owner's leave.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Need {
    Everything,
    Class(Class),
    Path {
        path: PathBuf,
        /// The nearest secret or start-up file on the way to it. A grant above this does not reach it.
        fence: Option<PathBuf>,
        /// What a lasting yes would grant.
        offer: PathBuf,
    },
    /// Destroying content that is too large to keep.
    Irreversible(PathBuf),
}

impl Scope {
    pub fn covers(&self, need: &Need) -> bool {
        match (self, need) {
            (Self::Everything, _) | (Self::Class(Class::Private), Need::Path { .. }) => true,
            (Self::Class(granted), Need::Class(needed)) => granted == needed,
            (Self::Path(granted), Need::Path { path, fence, .. }) => {
                path.starts_with(granted)
                    && fence.as_ref().is_none_or(|fence| granted.starts_with(fence))
            }
            _ => false,
        }
    }

    /// In the owner's terms.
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

impl Need {
    /// What a yes covers during the call that asked, besides the need itself.
    pub fn for_one_call(&self) -> Option<Scope> {
        match self {
            Self::Path { path, .. } => Some(Scope::Path(path.clone())),
            Self::Class(Class::Private) => Some(Scope::Class(Class::Private)),
            _ => None,
        }
    }

    /// What a lasting yes grants. An irreversible change is asked about each time.
    pub fn lasting(&self) -> Option<Scope> {
        match self {
            Self::Everything => Some(Scope::Everything),
            Self::Class(class) => Some(Scope::Class(class.clone())),
            Self::Path { offer, .. } => Some(Scope::Path(offer.clone())),
            Self::Irreversible(_) => None,
        }
    }
}

impl fmt::Display for Need {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Everything => f.write_str("all"),
            Self::Class(class) => class.fmt(f),
            Self::Path { path, .. } => write!(f, "private: {}", visible(&path_text::to_text(path))),
            Self::Irreversible(path) => {
                write!(f, "irreversible: {}", visible(&path_text::to_text(path)))
            }
        }
    }
}

impl fmt::Display for Scope {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Everything => f.write_str("all"),
            Self::Class(class) => class.fmt(f),
            Self::Path(path) => path_text::to_text(path).fmt(f),
        }
    }
}

impl FromStr for Scope {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        if std::path::Path::new(text).is_absolute() {
            return Ok(Self::Path(path_text::to_path(text)));
        }
        if text.trim().eq_ignore_ascii_case("all") {
            return Ok(Self::Everything);
        }
        match text.parse::<Class>()? {
            class if class.asks() => Ok(Self::Class(class)),
            Class::Owner => Err(Error::new(
                adom_protocol::Code::HUMAN_ONLY,
                "The owner's powers are never granted.",
            )),
            class => {
                Err(Error::invalid(format!("`{class}` is always allowed, and needs no grant.")))
            }
        }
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

/// How long a grant lasts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub enum Lasting {
    For(Duration),
    Always,
}

impl Lasting {
    pub const HOUR: Self = Self::For(Duration::from_secs(3600));
    pub const DAY: Self = Self::For(Duration::from_secs(86_400));

    /// By the wall clock, which goes on while a laptop sleeps.
    pub fn expiry(self) -> Option<SystemTime> {
        match self {
            Self::For(duration) => {
                Some(SystemTime::now() + duration.min(Duration::from_secs(3650 * 86_400)))
            }
            Self::Always => None,
        }
    }
}

impl FromStr for Lasting {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        if ["always", "permanent"].contains(&text.to_lowercase().as_str()) {
            return Ok(Self::Always);
        }
        let duration = text
            .parse::<jiff::SignedDuration>()
            .ok()
            .and_then(|duration| duration.try_into().ok());
        duration
            .map(Self::For)
            .ok_or_else(|| Error::invalid("A grant lasts for a time such as 1h or 24h, or always."))
    }
}

impl fmt::Display for Lasting {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::For(duration) => {
                write!(f, "{:#}", jiff::SignedDuration::try_from(duration).unwrap_or_default())
            }
            Self::Always => f.write_str("always"),
        }
    }
}

impl From<Lasting> for String {
    fn from(lasting: Lasting) -> Self {
        lasting.to_string()
    }
}

impl TryFrom<String> for Lasting {
    type Error = Error;

    fn try_from(text: String) -> Result<Self> {
        text.parse()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Holder {
    Everyone,
    One(Principal),
}

impl Holder {
    pub fn includes(self, principal: Principal) -> bool {
        self == Self::Everyone || self == Self::One(principal)
    }
}

impl fmt::Display for Holder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Everyone => f.write_str("everyone"),
            Self::One(principal) => principal.fmt(f),
        }
    }
}

impl FromStr for Holder {
    type Err = hex::FromHexError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        Ok(match text {
            "everyone" => Self::Everyone,
            "local" => Self::One(Principal::Local),
            "bridges" => Self::One(Principal::Bridges),
            key => Self::One(Principal::Relay(PublicKey::try_from(key.to_owned())?)),
        })
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Grant {
    pub holder: Holder,
    pub scope: Scope,
    pub expires: Option<SystemTime>,
}

impl Grant {
    pub fn is_live(&self, now: SystemTime) -> bool {
        self.expires.is_none_or(|expires| now < expires)
    }
}
