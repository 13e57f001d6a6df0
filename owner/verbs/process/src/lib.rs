//! Verbs for commands and processes.

mod browsers;
mod capture;
mod command;
mod executable;
mod jobs;
mod launch;
mod open;
mod other_tools;
mod popup_risk;
mod process_kill;
mod process_list;
mod run_script;
mod running;
mod shell_execute;
mod shell_kill_all;

use adom_daemon::Verb;

pub fn verbs() -> Vec<Verb> {
    vec![
        shell_execute::verb(),
        run_script::verb(),
        shell_kill_all::verb(),
        other_tools::wsl_exec(),
        other_tools::wiki_exec(),
        executable::find_exe(),
        launch::verb(),
        jobs::start::verb(),
        jobs::drive::process_read(),
        jobs::drive::process_write(),
        jobs::drive::process_wait(),
        process_list::verb(),
        process_kill::verb(),
        open::open_url(),
        open::open_folder(),
        browsers::verb(),
    ]
}
