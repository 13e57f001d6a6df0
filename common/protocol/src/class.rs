use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::Error;

/// The kind of effect that a call has, which is what the owner allows or refuses.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub enum Class {
    Observe,
    Files,
    Private,
    App(String),
    Input,
    Execute,
    Owner,
}

impl Class {
    /// Whether a call of this class waits for the owner when no grant covers it.
    pub fn asks(&self) -> bool {
        matches!(self, Self::Private | Self::App(_) | Self::Input | Self::Execute)
    }

    /// What allowing it means, in the owner's terms.
    pub fn meaning(&self) -> String {
        match self {
            Self::Observe => "see the screen and the list of windows".into(),
            Self::Files => "use Downloads, shared folders and temporary files".into(),
            Self::Private => {
                "read and change any of your files, keys and passwords included".into()
            }
            Self::App(name) => format!("drive {name}"),
            Self::Input => {
                "use the mouse and keyboard, which is full control of this computer".into()
            }
            Self::Execute => "run programs, which is full control of this computer".into(),
            Self::Owner => "change what agents may do".into(),
        }
    }
}

impl fmt::Display for Class {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Observe => "observe",
            Self::Files => "files",
            Self::Private => "private",
            Self::App(name) => return write!(f, "app:{name}"),
            Self::Input => "input",
            Self::Execute => "execute",
            Self::Owner => "owner",
        })
    }
}

impl FromStr for Class {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let is_slug = |name: &str| {
            (1..=64).contains(&name.len())
                && name.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c))
        };
        let lower = text.trim().to_lowercase();
        if let Some(name) = lower.strip_prefix("app:").filter(|name| is_slug(name)) {
            return Ok(Self::App(name.to_owned()));
        }
        [Self::Observe, Self::Files, Self::Private, Self::Input, Self::Execute, Self::Owner]
            .into_iter()
            .find(|class| class.to_string() == lower)
            .ok_or_else(|| {
                Error::invalid(format!(
                    "{:?} is not a permission class.",
                    crate::text::clipped(text, 80)
                ))
                .hint("Those that can be granted are private, input, execute and app:<bridge>.")
            })
    }
}

impl From<Class> for String {
    fn from(class: Class) -> Self {
        class.to_string()
    }
}

impl TryFrom<String> for Class {
    type Error = Error;

    fn try_from(text: String) -> Result<Self, Error> {
        text.parse()
    }
}
