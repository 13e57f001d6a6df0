//! The state and resource use of any process, read from Linux's `/proc`.

use std::time::Duration;

use crate::files::read;

/// Returns whether a process is running. A zombie counts as dead.
pub fn is_alive(pid: u32) -> bool {
    // The state follows the program's name, which is in parentheses.
    let stat = read(format!("/proc/{pid}/stat"));
    match stat.rsplit_once(") ") {
        Some((_name, state)) => !state.starts_with('Z'),
        None => false,
    }
}

/// Returns how many file descriptors a process has open.
pub fn count_descriptors(pid: u32) -> usize {
    std::fs::read_dir(format!("/proc/{pid}/fd")).unwrap().count()
}

/// Returns the peak resident memory of a process, or `None` if it has exited.
pub fn peak_memory_mb(pid: u32) -> Option<u64> {
    // HWM stands for "high-water mark".
    let peak_kb = memory_kb(pid, "VmHWM:")?;
    Some(peak_kb / 1000)
}

/// Returns [`peak_memory_mb`] minus the process's code, of which a debug build has a great deal.
pub fn peak_data_mb(pid: u32) -> Option<u64> {
    let peak_mb = peak_memory_mb(pid)?;
    // Code is resident memory that is mapped from files.
    let code_mb = memory_kb(pid, "RssFile:")? / 1000;
    Some(peak_mb.saturating_sub(code_mb))
}

/// Returns the resident memory that a process holds at present, not counting its code.
pub fn data_kb(pid: u32) -> u64 {
    // Anonymous memory is that which is not mapped from a file.
    memory_kb(pid, "RssAnon:").unwrap()
}

/// Returns the processor time that the main thread of a process has used.
pub fn cpu_seconds(pid: u32) -> f64 {
    let statistics = read(format!("/proc/{pid}/schedstat"));
    let first_field = statistics.split(' ').next().unwrap();
    let nanoseconds = first_field.parse().unwrap();
    Duration::from_nanos(nanoseconds).as_secs_f64()
}

/// Reads one line of a process's `status` file, and converts it to units of 1,000 bytes.
fn memory_kb(pid: u32, label: &str) -> Option<u64> {
    let status = read(format!("/proc/{pid}/status"));
    let value = status.lines().find_map(|line| line.strip_prefix(label))?;
    let number = value.split_whitespace().next()?;
    let kibibytes: u64 = number.parse().ok()?;
    Some(kibibytes * 1024 / 1000)
}
