//! Which processes have windows, and which can be asked about them.

use std::collections::BTreeSet;
use std::ops::Range;

use adom_macos::process;
use adom_macos::window_list::{self, Scope, WindowInfo};

const MAX_APPLICATIONS: usize = 128;
/// Ordinary windows, palettes and modal panels lie below the Dock, which is in layer 20.
const WINDOW_LAYERS: Range<i64> = 0..20;

/// Lists the processes that have a window, apart from this process. It is left out because it would
/// wait for its own answer.
pub fn with_windows() -> Vec<i32> {
    let entries = window_list::list(Scope::All).unwrap_or_default();
    let mut pids: BTreeSet<_> = entries.iter().filter_map(owner_if_window).collect();
    pids.remove(&process::own_pid());
    pids.into_iter().take(MAX_APPLICATIONS).collect()
}

fn owner_if_window(entry: &WindowInfo) -> Option<i32> {
    if WINDOW_LAYERS.contains(&entry.layer()?) {
        entry.owner_pid()
    } else {
        None
    }
}

/// Says whether a process id from a caller may be sent accessibility requests.
///
/// The process must be running, because the bindings panic if macOS makes no handle for an id. It
/// must also be another process than this one. A request to this process would be served on the
/// asking thread, which AppKit does not allow.
pub fn can_be_asked(pid: i32) -> bool {
    process::is_running(pid) && pid != process::own_pid()
}
