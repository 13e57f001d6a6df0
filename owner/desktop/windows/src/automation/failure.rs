//! The meaning of the many error codes that UI Automation and COM report.

use windows::Win32::Foundation::{
    CO_E_OBJNOTCONNECTED, E_NOINTERFACE, E_NOTIMPL, ERROR_INVALID_WINDOW_HANDLE, ERROR_TIMEOUT,
    RPC_E_DISCONNECTED, RPC_E_SERVER_DIED, RPC_E_SERVER_DIED_DNE,
};
use windows::Win32::UI::Accessibility::{
    UIA_E_ELEMENTNOTAVAILABLE, UIA_E_ELEMENTNOTENABLED, UIA_E_INVALIDOPERATION, UIA_E_NOTSUPPORTED,
    UIA_E_TIMEOUT,
};
use windows::core::{Error, HRESULT};

const RPC_SERVER_UNAVAILABLE: HRESULT = HRESULT::from_win32(1722);
/// The codes with which COM and Windows report that the other side no longer exists.
const DISCONNECTED: [HRESULT; 6] = [
    CO_E_OBJNOTCONNECTED,
    RPC_E_DISCONNECTED,
    RPC_E_SERVER_DIED,
    RPC_E_SERVER_DIED_DNE,
    RPC_SERVER_UNAVAILABLE,
    HRESULT::from_win32(ERROR_INVALID_WINDOW_HANDLE.0),
];

/// Why a call to an application failed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Failure {
    /// The element, its window or its application no longer exists.
    Gone,
    /// The application did not answer in time.
    TimedOut,
    /// The element is disabled.
    Disabled,
    /// The element cannot do that in its present state.
    Refused,
    /// The element cannot do that at all.
    Unsupported,
    /// The error has some other code.
    Other,
}

impl Failure {
    /// Classifies an error by its code.
    pub fn of(error: &Error) -> Self {
        let code = error.code();
        match code.0.cast_unsigned() {
            UIA_E_ELEMENTNOTAVAILABLE => Self::Gone,
            UIA_E_TIMEOUT => Self::TimedOut,
            UIA_E_ELEMENTNOTENABLED => Self::Disabled,
            UIA_E_INVALIDOPERATION => Self::Refused,
            UIA_E_NOTSUPPORTED => Self::Unsupported,
            // The bindings give an error with a code of success when a call returns no object. That
            // happens when a control is asked for an ability, or "pattern", that it lacks.
            _ if code.is_ok() => Self::Unsupported,
            _ if code == E_NOINTERFACE || code == E_NOTIMPL => Self::Unsupported,
            _ if DISCONNECTED.contains(&code) => Self::Gone,
            _ if code == ERROR_TIMEOUT.to_hresult() => Self::TimedOut,
            _ => Self::Other,
        }
    }
}
