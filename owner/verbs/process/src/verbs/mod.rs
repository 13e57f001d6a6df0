//! The verbs, one in each file.

mod find_exe;
mod launch;
mod launch_process;
mod list_browsers;
mod open_folder;
mod open_url;
mod process_kill;
mod process_list;
mod process_read;
mod process_wait;
mod process_write;
mod run_script;
mod shell_execute;
mod shell_kill_all;
mod wiki_exec;
mod wsl_exec;

use adom_daemon::Verb;

/// Returns every verb of this crate, in the order in which `help` lists them.
pub fn all() -> Vec<Verb> {
    vec![
        shell_execute::verb(),
        run_script::verb(),
        shell_kill_all::verb(),
        wsl_exec::verb(),
        wiki_exec::verb(),
        find_exe::verb(),
        launch::verb(),
        launch_process::verb(),
        process_read::verb(),
        process_write::verb(),
        process_wait::verb(),
        process_list::verb(),
        process_kill::verb(),
        open_url::verb(),
        open_folder::verb(),
        list_browsers::verb(),
    ]
}
