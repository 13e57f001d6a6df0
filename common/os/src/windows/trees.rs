//! A job object for each command, which holds all that the command starts.

use std::collections::BTreeMap;
use std::os::windows::io::{AsRawHandle, FromRawHandle, OwnedHandle};
use std::sync::{Mutex, PoisonError};

use sysinfo::{Pid, Process};
use windows::Win32::Foundation::HANDLE;
use windows::Win32::System::JobObjects::{
    AssignProcessToJobObject, CreateJobObjectW, JOBOBJECT_BASIC_ACCOUNTING_INFORMATION,
    JOBOBJECTINFOCLASS, JobObjectBasicAccountingInformation, QueryInformationJobObject,
    TerminateJobObject,
};
use windows::Win32::System::Threading::{OpenProcess, PROCESS_SET_QUOTA, PROCESS_TERMINATE};
use windows::core::Owned;

/// By mark. A job is kept for as long as anything runs in it.
static JOBS: Mutex<BTreeMap<String, OwnedHandle>> = Mutex::new(BTreeMap::new());

/// Puts a process that has just been started, and not yet waited for, in a job.
///
/// Whatever it has started by now, or should this fail, is still found by its mark.
pub fn enclose(mark: &str, pid: u32) {
    // SAFETY: both handles are new, and each has one owner that closes it.
    let make = || unsafe {
        let job = OwnedHandle::from_raw_handle(CreateJobObjectW(None, None)?.0);
        let process = Owned::new(OpenProcess(PROCESS_SET_QUOTA | PROCESS_TERMINATE, false, pid)?);
        AssignProcessToJobObject(handle(&job), *process).map(|()| job)
    };
    let mut jobs = JOBS.lock().unwrap_or_else(PoisonError::into_inner);
    jobs.retain(|_, job| is_in_use(job));
    jobs.extend(make().ok().map(|job| (mark.to_owned(), job)));
}

/// Says whether anything was running in it.
pub(crate) fn kill_enclosed(mark: &str) -> bool {
    let job = JOBS.lock().unwrap_or_else(PoisonError::into_inner).remove(mark);
    // SAFETY: the handle is open.
    job.filter(is_in_use)
        .is_some_and(|job| unsafe { TerminateJobObject(handle(&job), 1) }.is_ok())
}

/// None, since a process goes on naming a parent that has ended, whose number may by now be another's.
pub(crate) fn relatives(_process: &Process) -> [Option<Pid>; 2] {
    [None; 2]
}

fn handle(job: &OwnedHandle) -> HANDLE {
    HANDLE(job.as_raw_handle())
}

fn is_in_use(job: &OwnedHandle) -> bool {
    ask_job::<JOBOBJECT_BASIC_ACCOUNTING_INFORMATION>(
        Some(handle(job)),
        JobObjectBasicAccountingInformation,
    )
    .is_none_or(|counts| counts.ActiveProcesses > 0)
}

/// Of this process's own job when given `None`. `T` is the plain structure of that class.
pub(super) fn ask_job<T: Default>(job: Option<HANDLE>, class: JOBOBJECTINFOCLASS) -> Option<T> {
    let mut answer = T::default();
    // SAFETY: the buffer comes with its size.
    unsafe {
        QueryInformationJobObject(job, class, (&raw mut answer).cast(), size_of::<T>() as u32, None)
    }
    .ok()?;
    Some(answer)
}
