//! The few Win32 building blocks that both this crate and `adom-windows` need.
//!
//! COM is Windows's system of objects. Before a thread uses it, the thread must enter an apartment,
//! which decides what other threads may call its objects.

use std::marker::PhantomData;

use windows::Win32::Foundation::HANDLE;
use windows::Win32::System::Com::{
    COINIT, COINIT_APARTMENTTHREADED, COINIT_MULTITHREADED, CoInitializeEx, CoUninitialize,
};
use windows::Win32::System::Threading::{OpenProcess, PROCESS_ACCESS_RIGHTS};
use windows::core::{Owned, Result};

/// Returns the text in a buffer of UTF-16 units, up to the first NUL.
pub fn text_before_nul(buffer: &[u16]) -> String {
    let length = buffer.iter().position(|&unit| unit == 0).unwrap_or(buffer.len());
    String::from_utf16_lossy(&buffer[..length])
}

/// Opens a process with the given rights. The handle is closed when it is dropped.
pub fn open_process(pid: u32, rights: PROCESS_ACCESS_RIGHTS) -> Result<Owned<HANDLE>> {
    let is_inheritable = false;
    // SAFETY: the call takes only numbers.
    let handle = unsafe { OpenProcess(rights, is_inheritable, pid) }?;
    // SAFETY: the handle is new, so nothing else closes it.
    Ok(unsafe { Owned::new(handle) })
}

/// The current thread's membership of a COM apartment, which ends when this is dropped.
pub struct Apartment {
    /// The thread that entered must be the one to leave, so this is neither `Send` nor `Sync`.
    _thread_bound: PhantomData<*const ()>,
}

impl Apartment {
    /// Puts this thread in an apartment of its own, as the shell's objects require.
    ///
    /// # Safety
    ///
    /// Every COM object that the thread obtains must be dropped before the apartment is.
    pub unsafe fn enter_single_threaded() -> Result<Self> {
        Self::enter(COINIT_APARTMENTTHREADED)
    }

    /// Puts this thread in the apartment that the whole process shares.
    ///
    /// # Safety
    ///
    /// Every COM object that the thread obtains must be dropped before the apartment is, unless
    /// `CoIncrementMTAUsage` keeps the shared apartment alive.
    pub unsafe fn enter_multithreaded() -> Result<Self> {
        Self::enter(COINIT_MULTITHREADED)
    }

    fn enter(kind: COINIT) -> Result<Self> {
        // SAFETY: the call takes only a constant, and `drop` balances it.
        unsafe { CoInitializeEx(None, kind) }.ok()?;
        Ok(Self { _thread_bound: PhantomData })
    }
}

impl Drop for Apartment {
    fn drop(&mut self) {
        // SAFETY: this thread entered the apartment, and promised that no object outlives it.
        unsafe { CoUninitialize() };
    }
}
