//! The verbs, one in each file. `move_file` is the one to read first.

mod delete_file;
mod edit_file;
mod file_history;
mod file_undo;
mod list_dir;
mod list_files;
mod move_file;
mod project_changes;
mod pull_file;
mod pull_glob;
mod read_file;
mod search_files;
mod send_files;
mod sync_dir;
mod watch_files;
mod write_file;

use adom_daemon::Verb;

/// Returns every verb of this crate, in the order in which `help` lists them.
pub fn all() -> Vec<Verb> {
    vec![
        list_dir::verb(),
        read_file::verb(),
        search_files::verb(),
        write_file::verb(),
        edit_file::verb(),
        move_file::verb(),
        delete_file::verb(),
        file_history::verb(),
        file_undo::verb(),
        pull_file::verb(),
        send_files::verb(),
        sync_dir::verb(),
        list_files::verb(),
        watch_files::verb(),
        pull_glob::verb(),
        project_changes::verb(),
    ]
}
