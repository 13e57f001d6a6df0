//! The errors that several stages of the dispatcher can give.

use std::time::Duration;

use adom_protocol::{Code, Error};

/// Makes the error for a call that ran past its timeout.
pub fn timed_out_error(timeout: Duration) -> Error {
    Error::new(Code::TIMED_OUT, format!("Stopped after {} s.", timeout.as_secs_f64()))
        .hint("Raise timeoutSeconds if it needs longer.")
}

/// Makes the error for a call that has the id of an earlier, different call.
pub fn id_reused_error() -> Error {
    Error::new(Code::CALL_ID_REUSED, "That callId belongs to a different call.")
        .hint("Use a new id for each call.")
}

/// Makes the error for a repeat of a call that may have run, and whose reply is not known.
pub fn outcome_unknown_error() -> Error {
    let message = "This call may have run, wholly or in part, but its result was lost. \
                   It was not run again.";
    Error::new(Code::OUTCOME_UNKNOWN, message).hint("Check for its effect before you repeat it.")
}
