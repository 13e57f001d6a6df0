//! What the error codes of macOS's accessibility API mean.

use crate::os::failures::{gone, hung, unsupported};
use crate::{Error, ErrorKind};

const INVALID_ELEMENT: i32 = -25202;
/// This one code stands for a timeout, a process that has ended, and one that is not listening yet.
const CANNOT_COMPLETE: i32 = -25204;
const API_DISABLED: i32 = -25211;

/// The situation in which a request failed. It decides which meaning [`CANNOT_COMPLETE`] has.
#[derive(Clone, Copy)]
pub struct Circumstances {
    /// Whether the request took long enough to have timed out.
    pub has_waited: bool,
    /// Whether the application's process is still running.
    pub is_running: bool,
}

/// Says whether a code is a real failure. The others only say that the element lacks something.
pub fn is_fault(code: i32) -> bool {
    matches!(code, INVALID_ELEMENT | CANNOT_COMPLETE | API_DISABLED)
}

/// Says whether an action took place in spite of its error code.
///
/// An action that opens a menu or a modal dialog, or quits, is carried out and never answered.
pub fn was_action_carried_out(code: i32, circumstances: Circumstances) -> bool {
    let timed_out_or_quit = circumstances.has_waited || !circumstances.is_running;
    code == CANNOT_COMPLETE && timed_out_or_quit
}

pub fn explain(code: i32, circumstances: Circumstances) -> Error {
    match code {
        INVALID_ELEMENT => gone(),
        CANNOT_COMPLETE if !circumstances.is_running => gone(),
        CANNOT_COMPLETE if circumstances.has_waited => hung(),
        // Our permission is checked before each call, so `API_DISABLED` means that the application
        // has turned the API off.
        CANNOT_COMPLETE | API_DISABLED => {
            Error::new(ErrorKind::Failed, "the application is not taking accessibility requests")
        }
        _ => unsupported(format!("the control refused (accessibility error {code})")),
    }
}

pub fn not_trusted() -> Error {
    Error::new(
        ErrorKind::NotTrusted,
        "macOS has not given the Accessibility permission. In System Settings > \
         Privacy & Security > Accessibility the owner turns on adom-bridge, or the terminal if it \
         was started from one",
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    const TIMED_OUT: Circumstances = Circumstances { has_waited: true, is_running: true };
    const ENDED: Circumstances = Circumstances { has_waited: false, is_running: false };
    const NOT_LISTENING: Circumstances = Circumstances { has_waited: false, is_running: true };

    #[test]
    fn an_incomplete_request_is_explained_by_its_circumstances() {
        assert_eq!(explain(CANNOT_COMPLETE, TIMED_OUT).kind, ErrorKind::Hung);
        assert_eq!(explain(CANNOT_COMPLETE, ENDED).kind, ErrorKind::Gone);
        assert_eq!(explain(CANNOT_COMPLETE, NOT_LISTENING).kind, ErrorKind::Failed);
    }

    #[test]
    fn an_unanswered_action_counts_unless_the_application_was_not_listening() {
        assert!(was_action_carried_out(CANNOT_COMPLETE, TIMED_OUT));
        assert!(was_action_carried_out(CANNOT_COMPLETE, ENDED));
        assert!(!was_action_carried_out(CANNOT_COMPLETE, NOT_LISTENING));
    }
}
