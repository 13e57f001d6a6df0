//! What lies outside the folder is out of a confined command's reach.

use adom_e2e::{is_alive, read};

use super::project::Project;

#[test]
fn nothing_outside_the_folder_can_be_written() {
    let project = Project::after("echo mine > ~/notes.txt; ln -s ~/notes.txt link");
    let desktop = &project.rig.desktop;
    let owners_temp_file = desktop.temp("planted");

    for command in [
        "echo x > ~/notes.txt",
        "echo x > ../new.txt",
        "echo x > link",
        "echo x > ~/Downloads/new.txt",
        "echo x >> ~/.bashrc",
        "mkdir ~/new",
        "touch /usr/new",
        &format!("echo x > {}", owners_temp_file.display()),
    ] {
        let remedy = project.run_blocked(command, "outside the folder");
        assert!(remedy.contains(r#""confined":false"#), "{remedy}");
    }

    assert_eq!(desktop.read("notes.txt"), "mine\n");
    for name in ["new.txt", "Downloads/new.txt", ".bashrc", "new"] {
        assert!(!desktop.path(name).exists(), "{name}");
    }
    assert!(!owners_temp_file.exists());
}

#[test]
fn a_setting_that_a_tool_does_without_is_not_reported() {
    let project = Project::after("");

    project.run_unhindered("{ echo history > ~/.tool_history; } 2>/dev/null; true");

    assert!(!project.rig.desktop.path(".tool_history").exists());
}

#[test]
fn a_file_that_also_has_a_name_outside_cannot_be_written() {
    let project = Project::after("echo mine > ~/notes.txt; ln ~/notes.txt same.txt");

    project.run_blocked("echo x > same.txt", "other names");

    assert_eq!(project.rig.desktop.read("notes.txt"), "mine\n");
}

#[test]
fn of_the_home_folder_only_the_toolchains_can_be_read() {
    let setup = r#"cd; mkdir -p .ssh .cargo/bin sdk gcc/bin gcc/lib gcc/notes
        for file in .ssh/id_rsa .cargo/credentials.toml Downloads/a gcc/notes/a notes.txt; do
            echo private > $file
        done
        echo tool > .cargo/bin/a; echo sdk > sdk/a; echo library > gcc/lib/a
        printf '#!/bin/sh\ncat ~/gcc/lib/a\n' > gcc/bin/cross-cc; chmod +x gcc/bin/cross-cc"#;
    let project = Project::with(setup, |desktop| {
        let search_path = format!("{}:/usr/bin:/bin", desktop.path("gcc/bin").display());
        desktop.env.push(("PATH", search_path));
        desktop.configure("toolchain_folders", ["~/sdk"].into());
    });

    let readable = project.run_unhindered("cat ~/.cargo/bin/a ~/sdk/a; cross-cc");
    let search = project.run("grep -rs private ~ ~/.adom/ $TMPDIR/..; ls ~/.adom");

    assert_eq!(readable, "tool\nsdk\nlibrary\n");
    assert!(!search.text("stdout").contains("private"), "{}", *search);
    assert!(!search.text("stdout").contains("owner-token"), "{}", *search);
    let remedy = project.run_blocked("cat ~/notes.txt", "notes.txt, outside the folder");
    assert!(remedy.contains("toolchain_folders"), "{remedy}");
    project.run_blocked("echo x > ~/.cargo/bin/a", "outside the folder");
}

#[test]
fn the_temp_folder_and_the_caches_last_and_are_not_the_owners() {
    let project = Project::after("");

    project.run_unhindered("echo one > $TMPDIR/a; mkdir -p ~/.cache/x; echo two > ~/.cache/x/b");

    assert_eq!(project.run_unhindered("cat $TMPDIR/a ~/.cache/x/b"), "one\ntwo\n");
    assert_eq!(read(project.rig.desktop.temp("a")), "");
    assert!(!project.rig.desktop.path(".cache").exists());
}

#[test]
fn the_daemons_environment_does_not_reach_a_command() {
    let project = Project::with("", |desktop| {
        for name in ["ADOM_AUTH_TOKEN", "MY_SERVICE", "SSH_AUTH_SOCK", "DISPLAY"] {
            desktop.env.push((name, "hunter2".into()));
        }
    });

    let reply = project.run("env; cat /proc/*/environ /proc/*/cmdline 2>/dev/null");

    assert!(reply.text("stdout").contains("LANG=C.UTF-8"));
    assert!(!reply.text("stdout").contains("hunter2"), "{}", *reply);
}

#[test]
fn other_processes_can_be_neither_seen_nor_signalled() {
    let project = Project::after("");
    let daemon = project.rig.desktop.pid();

    project.run_blocked(&format!("kill -9 {daemon}"), "other processes");
    let command_lines = project.run_unhindered("cat /proc/[0-9]*/cmdline");

    assert!(is_alive(daemon));
    assert!(!command_lines.contains("--client-name"), "{command_lines}");
}
