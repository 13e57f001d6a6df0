//! COM's failures, as portable ones.

use windows::Win32::Foundation::{
    CO_E_OBJNOTCONNECTED, E_NOINTERFACE, E_NOTIMPL, ERROR_INVALID_WINDOW_HANDLE, ERROR_TIMEOUT,
    RPC_E_DISCONNECTED, RPC_E_SERVER_DIED, RPC_E_SERVER_DIED_DNE,
};
use windows::Win32::UI::Accessibility::{
    UIA_E_ELEMENTNOTAVAILABLE, UIA_E_ELEMENTNOTENABLED, UIA_E_INVALIDOPERATION, UIA_E_NOTSUPPORTED,
    UIA_E_TIMEOUT,
};
use windows::core::HRESULT;

use crate::os::windows_rules::control::unsupported;
use crate::{Error, ErrorKind, Result};

const RPC_SERVER_UNAVAILABLE: HRESULT = HRESULT::from_win32(1722);

pub fn gone() -> Error {
    Error::new(ErrorKind::Gone, "the control no longer exists")
}

pub fn hung() -> Error {
    Error::new(ErrorKind::Hung, "the application did not answer in time")
}

/// A call that succeeds with no object, as for the child of a leaf, comes as an error whose code is success.
pub fn optional<T>(answer: windows::core::Result<T>) -> Result<Option<T>> {
    match answer {
        Err(error) if error.code().is_ok() => Ok(None),
        answer => Ok(Some(answer?)),
    }
}

impl From<windows::core::Error> for Error {
    fn from(cause: windows::core::Error) -> Self {
        let code = cause.code();
        let lost = [
            CO_E_OBJNOTCONNECTED,
            RPC_E_DISCONNECTED,
            RPC_E_SERVER_DIED,
            RPC_E_SERVER_DIED_DNE,
            RPC_SERVER_UNAVAILABLE,
        ];
        match code.0.cast_unsigned() {
            UIA_E_ELEMENTNOTAVAILABLE => gone(),
            UIA_E_TIMEOUT => hung(),
            UIA_E_ELEMENTNOTENABLED => unsupported("the control is disabled"),
            UIA_E_INVALIDOPERATION => unsupported("the control refused that"),
            UIA_E_NOTSUPPORTED => unsupported("the control cannot do that"),
            _ if code.is_ok() || [E_NOINTERFACE, E_NOTIMPL].contains(&code) => {
                unsupported("the control cannot do that")
            }
            _ if lost.contains(&code) || code == ERROR_INVALID_WINDOW_HANDLE.to_hresult() => gone(),
            _ if code == ERROR_TIMEOUT.to_hresult() => hung(),
            _ => Self::new(ErrorKind::Failed, format!("UI Automation failed: {cause}")),
        }
    }
}
