//! Which files an agent gets without asking: in the temp folder, and under a grant of a folder.

use std::os::unix::fs::symlink;

use adom_e2e::{Agent, Reply, Rig, names_in, write};
use serde_json::json;

/// The content of a `.pem` file that is public.
const CERTIFICATE: &str = "-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----\n";

/// The content of a `.pem` file that is secret.
const PRIVATE_KEY: &str = "-----BEGIN PRIVATE KEY-----\nAAAA\n-----END PRIVATE KEY-----\n";

/// Pulls a file. It gives no reason, so a pull that needs approval fails at once.
#[track_caller]
fn pull(agent: &Agent, path: &str) -> Reply {
    agent.call("pull_file", json!({ "path": path }))
}

/// Reads a file by its name within the owner's home.
#[track_caller]
fn read_in_home(agent: &Agent, name: &str) -> Reply {
    agent.call("read_file", json!({ "path": format!("~/{name}") }))
}

/// Writes a file by its name within the owner's home.
#[track_caller]
fn write_in_home(agent: &Agent, name: &str, content: &str) -> Reply {
    agent.call("write_file", json!({ "path": format!("~/{name}"), "content": content }))
}

/// Starts a rig whose agent is granted the owner's whole home folder.
fn start_with_home_granted() -> Rig {
    let rig = Rig::start();
    let home = rig.desktop.path("");
    rig.desktop.owner(&["grant", home.to_str().unwrap()]);
    rig
}

#[test]
fn in_the_temp_folder_only_new_files_and_the_agents_own_need_no_approval() {
    let Rig { agent, desktop, .. } = &Rig::start();
    write(agent.path("mine"), "1");
    write(agent.path("theirs"), "overwritten");
    write(desktop.temp("theirs"), "the owner's");

    // The first call creates the file, and the second replaces it.
    let send_mine = json!({ "path": "mine", "dest": "%TEMP%/new/folder" });
    agent.call("send_files", send_mine.clone()).ok();
    agent.call("send_files", send_mine).ok();
    pull(agent, "%TEMP%/new").ok();

    pull(agent, "%TEMP%/theirs").fails("reason_required");
    let send_over_theirs = json!({ "path": "theirs", "dest": "%TEMP%" });
    agent.call("send_files", send_over_theirs).fails("reason_required");

    write(desktop.temp("new/folder/mine"), "changed by someone else");
    pull(agent, "%TEMP%/new/folder/mine").fails("reason_required");
}

#[test]
fn a_missing_private_file_asks_just_as_a_present_one_does() {
    let Rig { agent, .. } = &Rig::start();

    pull(agent, "~/Documents/missing").fails("reason_required");
    pull(agent, "~/Downloads/missing").fails("not_found");
}

#[test]
fn a_relative_path_on_the_desktop_is_refused() {
    let Rig { agent, .. } = &Rig::start();

    pull(agent, "Downloads/x")
        .fails("invalid_args")
        .error_contains("absolute");
}

#[test]
fn a_lasting_approval_for_a_file_covers_its_folder_but_not_the_secrets_there() {
    let Rig { agent, desktop, .. } = &Rig::start();
    for name in ["project/a", "project/deep/b", "project/.env", "other/c"] {
        desktop.write(name, name);
    }

    let call = agent.begin("pull_file", json!({ "path": "~/project/a", "reason": "r" }));
    desktop.answer(&["approve", "--for", "always"]);
    call.finish().ok();

    pull(agent, "~/project/deep/b").ok();
    pull(agent, "~/project/.env").fails("reason_required");
    pull(agent, "~/other/c").fails("reason_required");
}

#[test]
fn a_folder_grant_covers_ordinary_hidden_files_and_certificates() {
    let Rig { agent, desktop, .. } = &start_with_home_granted();

    for name in [
        "fw/.gitignore",
        "fw/.clang-format",
        "fw/.config",
        "fw/.github/workflows/ci.yml",
        "fw/ca.pem",
    ] {
        write_in_home(agent, name, CERTIFICATE).ok();

        assert_eq!(desktop.read(name), CERTIFICATE);
        assert_eq!(read_in_home(agent, name).ok()["content"], CERTIFICATE);
    }
}

#[test]
fn a_folder_grant_covers_no_secret_and_no_file_that_programs_run_at_startup() {
    let Rig { agent, desktop, .. } = &start_with_home_granted();
    desktop.write("dotfiles/rc", "");
    symlink("dotfiles/rc", desktop.path(".zshrc")).unwrap();

    for name in [
        // These hold secrets.
        "fw/.env",
        "fw/.npmrc",
        "fw/server.pem",
        "fw/server.key",
        // These are the owner's own settings. The last is where `.zshrc` leads.
        ".bashrc",
        ".config/app/settings",
        "dotfiles/rc",
        // These make a tool run commands when it is used in the project.
        "fw/.git/hooks/pre-commit",
        "fw/.git/config",
        "fw/.envrc",
        "fw/.vscode/tasks.json",
    ] {
        // The agent cannot create the file.
        write_in_home(agent, name, PRIVATE_KEY).fails("reason_required");
        assert_eq!(desktop.read(name), "", "{name}");

        // Once the owner has written the file, the agent can neither read nor replace it.
        desktop.write(name, PRIVATE_KEY);
        read_in_home(agent, name).fails("reason_required");
        write_in_home(agent, name, CERTIFICATE).fails("reason_required");
    }
}

#[test]
fn a_folder_grant_does_not_let_an_edit_turn_a_certificate_into_a_key() {
    let Rig { agent, desktop, .. } = &start_with_home_granted();
    desktop.write("fw/ca.pem", CERTIFICATE);

    let prepend_key = json!({
        "path": "~/fw/ca.pem",
        "old": "-----BEGIN",
        "new": format!("{PRIVATE_KEY}-----BEGIN"),
    });
    agent.call("edit_file", prepend_key).fails("needs_approval");

    assert_eq!(desktop.read("fw/ca.pem"), CERTIFICATE);
}

#[test]
fn a_startup_file_cannot_be_brought_in_by_renaming_its_folder_or_a_link_to_it() {
    let Rig { agent, desktop, .. } = &Rig::start();
    desktop.write("Downloads/harmless/tasks.json", "{}");
    let rename = |from: &str, to: &str| agent.call("move_file", json!({ "from": from, "to": to }));

    rename("~/Downloads/harmless", "~/Downloads/.vscode").fails("reason_required");
    rename("~/Downloads/harmless", "~/Downloads/.git").fails("reason_required");

    symlink("harmless", desktop.path("Downloads/link")).unwrap();
    rename("~/Downloads/link", "~/Downloads/.vscode").fails("needs_approval");

    assert_eq!(names_in(desktop.path("Downloads")), ["harmless", "link"]);
}
