use std::borrow::Cow;
use std::{fmt, io};

use serde::{Deserialize, Serialize};

use crate::Fields;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// The one field that says how a call ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Ok,
    Timeout,
    Busy,
    Error,
}

/// An `errorCode`. Codes that one verb alone gives are declared beside that verb.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Code(Cow<'static, str>);

impl Code {
    pub const AMBIGUOUS_TARGET: Self = Self::new("ambiguous_target");
    pub const APPROVAL_EXPIRED: Self = Self::new("approval_expired");
    pub const APPROVAL_PENDING: Self = Self::new("approval_pending");
    pub const BUSY: Self = Self::new("busy");
    pub const CANCELLED: Self = Self::new("cancelled");
    pub const CLI_REQUIRED: Self = Self::new("cli_required");
    pub const CONFLICT: Self = Self::new("conflict");
    pub const DENIED: Self = Self::new("denied");
    pub const DISK_FULL: Self = Self::new("disk_full");
    pub const FILE_CHANGED: Self = Self::new("file_changed");
    pub const FORBIDDEN: Self = Self::new("forbidden");
    pub const HUMAN_ONLY: Self = Self::new("human_only");
    pub const INTERNAL: Self = Self::new("internal_error");
    pub const INVALID_ARGS: Self = Self::new("invalid_args");
    pub const IO: Self = Self::new("io_error");
    pub const LINK_LOST: Self = Self::new("link_lost");
    pub const NEEDS_APPROVAL: Self = Self::new("needs_approval");
    pub const NO_DESKTOP: Self = Self::new("no_desktop");
    pub const NOT_FOUND: Self = Self::new("not_found");
    pub const NOTHING_TO_UNDO: Self = Self::new("nothing_to_undo");
    pub const OUTCOME_UNKNOWN: Self = Self::new("outcome_unknown");
    pub const PAUSED: Self = Self::new("paused");
    pub const PERMISSION_DENIED: Self = Self::new("permission_denied");
    pub const PROTOCOL: Self = Self::new("protocol_error");
    pub const RELAY_UNREACHABLE: Self = Self::new("relay_unreachable");
    pub const TARGET_NOT_FOUND: Self = Self::new("target_not_found");
    pub const TIMED_OUT: Self = Self::new("timed_out");
    pub const TOO_LARGE: Self = Self::new("too_large");
    pub const UNAUTHORIZED: Self = Self::new("unauthorized");
    pub const UNKNOWN_VERB: Self = Self::new("unknown_verb");
    pub const WINDOW_NOT_FOUND: Self = Self::new("window_not_found");

    pub const fn new(name: &'static str) -> Self {
        Self(Cow::Borrowed(name))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn status(&self) -> Status {
        if [Self::TIMED_OUT, Self::APPROVAL_EXPIRED, Self::APPROVAL_PENDING, Self::LINK_LOST].contains(self) {
            Status::Timeout
        } else if [Self::BUSY, Self::NO_DESKTOP, Self::PAUSED, Self::RELAY_UNREACHABLE].contains(self) {
            Status::Busy
        } else {
            Status::Error
        }
    }
}

/// Why a call failed, and what to do next.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Error {
    pub code: Code,
    pub message: String,
    pub hint: Option<String>,
    /// Stands beside the envelope in the reply.
    pub fields: Box<Fields>,
}

impl Error {
    pub fn new(code: Code, message: impl Into<String>) -> Self {
        Self { code, message: message.into(), hint: None, fields: Box::default() }
    }

    pub fn invalid(message: impl Into<String>) -> Self {
        Self::new(Code::INVALID_ARGS, message)
    }

    pub fn internal(cause: impl fmt::Display) -> Self {
        Self::new(Code::INTERNAL, cause.to_string())
    }

    pub fn no_desktop() -> Self {
        Self::new(Code::NO_DESKTOP, "No desktop client connected.").hint(
            "Ask the owner to start adom-bridge. To pair a new desktop, run `adom-desktop setup_desktop`.",
        )
    }

    /// A failure of the operating system on `subject`, usually a path.
    pub fn io(subject: impl fmt::Display, cause: io::Error) -> Self {
        let error = Self::from(cause);
        Self { message: format!("{subject}: {}", error.message), ..error }
    }

    #[must_use]
    pub fn hint(mut self, hint: impl Into<String>) -> Self {
        self.hint = Some(hint.into());
        self
    }

    #[must_use]
    pub fn with(mut self, name: &str, value: impl Serialize) -> Self {
        self.fields.insert(name.to_owned(), serde_json::to_value(value).unwrap_or_default());
        self
    }

    /// Adds every field of a struct.
    #[must_use]
    pub fn with_all(mut self, details: impl Serialize) -> Self {
        if let Ok(serde_json::Value::Object(fields)) = serde_json::to_value(details) {
            self.fields.extend(fields);
        }
        self
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)?;
        self.hint.iter().try_for_each(|hint| write!(f, " {hint}"))
    }
}

impl std::error::Error for Error {}

impl From<io::Error> for Error {
    fn from(cause: io::Error) -> Self {
        cause.downcast::<Self>().unwrap_or_else(|cause| {
            let code = match cause.kind() {
                io::ErrorKind::NotFound => Code::NOT_FOUND,
                io::ErrorKind::PermissionDenied => Code::PERMISSION_DENIED,
                io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded => Code::DISK_FULL,
                _ => Code::IO,
            };
            Self::new(code, cause.to_string())
        })
    }
}

/// Lets an error cross `Read` and `Write` and come out whole.
impl From<Error> for io::Error {
    fn from(error: Error) -> Self {
        Self::other(error)
    }
}
