//! What an `AXError` means.

use crate::{Error, ErrorKind};

pub const SUCCESS: i32 = 0;
pub const INVALID_ELEMENT: i32 = -25202;
pub const CANNOT_COMPLETE: i32 = -25204;
const API_DISABLED: i32 = -25211;

/// One code stands for a timeout, a process that has ended, and one that is not listening yet.
#[derive(Clone, Copy)]
pub struct Circumstances {
    pub has_waited: bool,
    pub is_running: bool,
}

/// Applications have many ways to say that they lack something, and only these codes mean more.
pub fn is_fault(code: i32) -> bool {
    matches!(code, INVALID_ELEMENT | CANNOT_COMPLETE | API_DISABLED)
}

/// An action that opens a menu or a modal dialog, or quits, is carried out and never answered.
pub fn is_accepted(code: i32, circumstances: Circumstances) -> bool {
    code == SUCCESS
        || code == CANNOT_COMPLETE && (circumstances.has_waited || !circumstances.is_running)
}

pub fn explain(code: i32, Circumstances { has_waited, is_running }: Circumstances) -> Error {
    match code {
        INVALID_ELEMENT => gone(),
        CANNOT_COMPLETE if !is_running => gone(),
        CANNOT_COMPLETE if has_waited => {
            Error::new(ErrorKind::Hung, "the application did not answer in time")
        }
        // Trust is checked before each call, so a disabled API here is the application's own.
        CANNOT_COMPLETE | API_DISABLED => {
            Error::new(ErrorKind::Failed, "the application is not taking accessibility requests")
        }
        _ => unsupported(format!("the control refused (accessibility error {code})")),
    }
}

pub fn not_trusted() -> Error {
    Error::new(
        ErrorKind::NotTrusted,
        "macOS has not given the Accessibility permission. In System Settings > Privacy & Security > Accessibility \
         the owner turns on adom-bridge, or the terminal if it was started from one",
    )
}

pub fn gone() -> Error {
    Error::new(ErrorKind::Gone, "the control no longer exists")
}

pub fn unsupported(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::Unsupported, message)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_incomplete_request_is_judged_by_its_circumstances() {
        let judge = |(has_waited, is_running)| {
            let circumstances = Circumstances { has_waited, is_running };
            (
                explain(CANNOT_COMPLETE, circumstances).kind,
                is_accepted(CANNOT_COMPLETE, circumstances),
            )
        };
        assert_eq!(
            [(true, true), (false, false), (false, true)].map(judge),
            [(ErrorKind::Hung, true), (ErrorKind::Gone, true), (ErrorKind::Failed, false)]
        );
    }
}
