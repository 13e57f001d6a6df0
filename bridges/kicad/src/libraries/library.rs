//! One library, as KiCad lists it in a *table*, which is a file of libraries' names and paths.

use std::fmt;
use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize, Serializer};

use crate::formats::LibraryKind;

/// Which table lists a library.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Scope {
    /// The table that applies to every project.
    Global,
    /// One project's own table.
    Project,
}

/// A symbol or footprint library.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Library {
    /// Its name in KiCad.
    pub name: String,
    /// What it holds.
    pub kind: LibraryKind,
    /// Which table lists it.
    pub scope: Scope,
    /// Its file or folder. Left out for libraries that came with KiCad.
    #[serde(rename = "path", skip_serializing_if = "Option::is_none")]
    pub(super) path_unless_stock: Option<PathBuf>,
    /// Why it cannot be read: missing, disabled, private, or another format.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<String>")]
    pub problem: Option<Problem>,
    /// Its file or folder, with the table's variables expanded.
    #[serde(skip)]
    pub path: PathBuf,
}

impl Library {
    /// Returns whether the library came with KiCad.
    pub fn is_stock(&self) -> bool {
        self.path_unless_stock.is_none()
    }
}

/// Why a library that a table lists cannot be read.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Problem {
    /// The owner has switched it off in the table.
    Disabled,
    /// It is in the named format, which is not KiCad's current one.
    ForeignFormat(String),
    /// The caller has no permission to read its path.
    Private,
    /// Its path does not exist.
    Missing,
}

/// The text completes the sentence "The library is …".
impl fmt::Display for Problem {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Disabled => write!(formatter, "disabled"),
            Self::ForeignFormat(format) => write!(formatter, "in {format} format"),
            Self::Private => write!(formatter, "private"),
            Self::Missing => write!(formatter, "missing"),
        }
    }
}

impl Serialize for Problem {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}
