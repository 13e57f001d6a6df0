//! The classes of permission that the owner grants.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::Error;
use crate::text::{clipped, is_slug};

const MAX_QUOTED_NAME_BYTES: usize = 80;

/// The kind of effect that a call has. The owner allows or refuses calls by their class.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub enum Class {
    /// Looking at the screen, the windows and the daemon's status. It is allowed by default.
    Observe,
    /// Using shared folders, recent downloads and temporary files. It is allowed by default.
    Files,
    /// Using any other file, the clipboard, a tunnel or a recording.
    Private,
    /// Seeing the screen of a desktop on which no application can be hidden.
    Screen,
    /// Using the verbs of the bridge with this name.
    App(String),
    /// Using the mouse, the keyboard and other applications' controls.
    Input,
    /// Running, installing and ending programs.
    Execute,
    /// Changing what agents may do. No agent is ever allowed this.
    Owner,
}

impl Class {
    /// Says whether a call of this class waits for the owner when no grant covers it.
    pub fn needs_approval(&self) -> bool {
        matches!(self, Self::Private | Self::Screen | Self::App(_) | Self::Input | Self::Execute)
    }

    /// Says what this class lets an agent do, in the words that a prompt shows the owner.
    pub fn meaning(&self) -> String {
        match self {
            Self::Observe => "see the screen and the list of windows".into(),
            Self::Files => "use recent downloads, shared folders and temporary files".into(),
            Self::Private => {
                "read and change any of your files, keys and passwords included".into()
            }
            Self::Screen => "see all of your screen, even a password manager on it".into(),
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
        match self {
            Self::Observe => f.write_str("observe"),
            Self::Files => f.write_str("files"),
            Self::Private => f.write_str("private"),
            Self::Screen => f.write_str("screen"),
            Self::App(name) => write!(f, "app:{name}"),
            Self::Input => f.write_str("input"),
            Self::Execute => f.write_str("execute"),
            Self::Owner => f.write_str("owner"),
        }
    }
}

impl FromStr for Class {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let name = text.trim().to_lowercase();
        if let Some(bridge) = name.strip_prefix("app:")
            && is_slug(bridge)
        {
            return Ok(Self::App(bridge.to_owned()));
        }
        match name.as_str() {
            "observe" => Ok(Self::Observe),
            "files" => Ok(Self::Files),
            "private" => Ok(Self::Private),
            "screen" => Ok(Self::Screen),
            "input" => Ok(Self::Input),
            "execute" => Ok(Self::Execute),
            "owner" => Ok(Self::Owner),
            _ => Err(unknown_class(text)),
        }
    }
}

fn unknown_class(text: &str) -> Error {
    Error::invalid(format!("{:?} is not a permission class.", clipped(text, MAX_QUOTED_NAME_BYTES)))
        .hint(
            "Those that can be granted are private, screen, input, execute, app:<bridge>, \
               run:<folder> and use:<application>.",
        )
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
