//! Verbs for the owner's files.

mod arrivals;
mod delete_file;
mod edit_file;
mod history;
mod list_dir;
mod move_file;
mod project_changes;
mod pull_file;
mod read_file;
mod search_files;
mod selection;
mod send_files;
mod sync_dir;
mod text;
mod times;
mod watcher;
mod write_file;

use adom_daemon::Verb;
use adom_protocol::{Class, Error, Result, VerbSpec};

/// A transfer fails only after this long with no progress, which outlasts a caller's attempts to resume.
const STALL_SECONDS: u64 = 180;
/// Paths in one call. A folder counts as one.
const MAX_PATHS: usize = 10_000;

pub fn verbs() -> Vec<Verb> {
    vec![
        list_dir::verb(),
        read_file::verb(),
        search_files::verb(),
        write_file::verb(),
        edit_file::verb(),
        move_file::verb(),
        delete_file::verb(),
        history::file_history(),
        history::file_undo(),
        pull_file::verb(),
        send_files::verb(),
        sync_dir::verb(),
        arrivals::list_files(),
        arrivals::watch_files(),
        arrivals::pull_glob(),
        project_changes::verb(),
    ]
}

fn spec(name: &str, summary: &str) -> VerbSpec {
    VerbSpec::new("files", name, summary).class(Class::Files)
}

fn check_count(count: usize) -> Result<()> {
    if (1..=MAX_PATHS).contains(&count) {
        return Ok(());
    }
    Err(Error::invalid(format!("Name 1 to {MAX_PATHS} files or folders.")))
}
