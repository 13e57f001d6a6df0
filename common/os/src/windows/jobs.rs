//! A job object for each command, which holds every process that the command starts.
//!
//! In this file, *job* always means Windows's job object, and not a job of `launch_process`.
//!
//! A command is known here by its mark, which is the random value of
//! [`JOB_VARIABLE`](crate::processes::JOB_VARIABLE) that all its processes inherit.

use std::collections::BTreeMap;
use std::os::windows::io::{AsRawHandle, FromRawHandle, OwnedHandle};
use std::sync::{Mutex, MutexGuard, PoisonError};

use adom_log::LogError;
use sysinfo::{Pid, Process};
use windows::Win32::Foundation::HANDLE;
use windows::Win32::System::JobObjects::{
    AssignProcessToJobObject, CreateJobObjectW, JOB_OBJECT_LIMIT_BREAKAWAY_OK,
    JOBOBJECT_BASIC_ACCOUNTING_INFORMATION, JOBOBJECT_BASIC_LIMIT_INFORMATION, JOBOBJECTINFOCLASS,
    JobObjectBasicAccountingInformation, JobObjectBasicLimitInformation, QueryInformationJobObject,
    TerminateJobObject,
};
use windows::Win32::System::Threading::{PROCESS_SET_QUOTA, PROCESS_TERMINATE};

use super::win32::open_process;

/// The exit code of a process that this crate kills.
pub const KILLED_EXIT_CODE: u32 = 1;

/// Each command's job, by the command's mark. A job is kept for as long as anything runs in it.
static JOBS: Mutex<BTreeMap<String, Job>> = Mutex::new(BTreeMap::new());

/// Puts a process that has just been started, and not yet waited for, in a job of its own.
///
/// Children that the process has already started stay outside the job. If this fails, the process
/// itself stays outside too. Any process outside the job can still be found by its mark.
pub fn put_in_job(mark: &str, pid: u32) {
    let mut jobs = lock_jobs();
    jobs.retain(|_, job| job.is_in_use());

    if let Some(job) = Job::around(pid).or_debug("cannot put a process in a job object") {
        jobs.insert(mark.to_owned(), job);
    }
}

/// Kills the processes in the job of `mark`, and says whether there were any.
pub(crate) fn kill_job(mark: &str) -> bool {
    let Some(job) = lock_jobs().remove(mark) else { return false };
    if !job.is_in_use() {
        return false;
    }
    let killed = job.terminate().or_warn("cannot end a job object");
    killed.is_some()
}

/// Returns `None`, since Windows's record of a parent cannot be trusted. The record keeps the
/// parent's id after the parent has ended, and by then another process may have that id.
pub(crate) fn trusted_parent_of(_process: &Process) -> Option<Pid> {
    None
}

/// Returns `None`, since Windows has nothing like Unix's sessions.
pub(crate) fn session_of(_process: &Process) -> Option<Pid> {
    None
}

/// Says whether this process is in a job that lets its children leave.
pub fn own_job_allows_breakaway() -> bool {
    let own_job = None;
    // SAFETY: the structure is the one that this class of information fills.
    let limits: Option<JOBOBJECT_BASIC_LIMIT_INFORMATION> =
        unsafe { query(own_job, JobObjectBasicLimitInformation) };
    limits.is_some_and(|limits| limits.LimitFlags.contains(JOB_OBJECT_LIMIT_BREAKAWAY_OK))
}

fn lock_jobs() -> MutexGuard<'static, BTreeMap<String, Job>> {
    JOBS.lock().unwrap_or_else(PoisonError::into_inner)
}

struct Job(OwnedHandle);

impl Job {
    /// Makes a job that holds the process `pid`.
    fn around(pid: u32) -> windows::core::Result<Self> {
        // SAFETY: no security attributes and no name are passed.
        let handle = unsafe { CreateJobObjectW(None, None) }?;
        // SAFETY: the handle is new, so nothing else closes it.
        let job = Self(unsafe { OwnedHandle::from_raw_handle(handle.0) });

        let process = open_process(pid, PROCESS_SET_QUOTA | PROCESS_TERMINATE)?;
        // SAFETY: both handles are open.
        unsafe { AssignProcessToJobObject(job.handle(), *process) }?;
        Ok(job)
    }

    fn handle(&self) -> HANDLE {
        HANDLE(self.0.as_raw_handle())
    }

    /// Says whether anything runs in the job. A job that cannot be asked is taken to be in use.
    fn is_in_use(&self) -> bool {
        // SAFETY: the structure is the one that this class of information fills.
        let counts: Option<JOBOBJECT_BASIC_ACCOUNTING_INFORMATION> =
            unsafe { query(Some(self), JobObjectBasicAccountingInformation) };
        match counts {
            Some(counts) => counts.ActiveProcesses > 0,
            None => true,
        }
    }

    fn terminate(&self) -> windows::core::Result<()> {
        // SAFETY: the handle is open.
        unsafe { TerminateJobObject(self.handle(), KILLED_EXIT_CODE) }
    }
}

/// Reads one class of information about a job, or with `None` about this process's own job.
///
/// # Safety
///
/// `T` must be the structure that `class` fills.
unsafe fn query<T: Default>(job: Option<&Job>, class: JOBOBJECTINFOCLASS) -> Option<T> {
    let handle = job.map(Job::handle);
    let mut answer = T::default();
    let size = size_of::<T>() as u32;
    // SAFETY: the buffer comes with its size, and the caller vouches for its type.
    unsafe { QueryInformationJobObject(handle, class, (&raw mut answer).cast(), size, None) }
        .ok()?;
    Some(answer)
}
