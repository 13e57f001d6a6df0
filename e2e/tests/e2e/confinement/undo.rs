//! What a confined command did to its folder can be taken back.

use adom_e2e::{Reply, wait_until};
use serde_json::json;

use super::project::{FOLDER, Project};

const FILES: &str = "mkdir -p src/lib docs empty build; echo build/ > .gitignore
    for file in src/main.c src/lib/a.c docs/pins 'docs/é x' flash; do echo $file > \"$file\"; done
    chmod 755 flash; chmod 700 docs; ln -s src/main.c link; echo old > build/blink";

fn undo(project: &Project, command: &Reply) -> Reply {
    project.rig.agent.call("file_undo", json!({ "id": command["id"] }))
}

#[test]
fn every_kind_of_change_is_taken_back_exactly() {
    let project = Project::after(FILES);
    let before = project.state();

    for command in [
        "echo more >> src/main.c; : > flash; sed -i s/pins/x/ docs/pins",
        "rm -r src docs empty link flash",
        "mv src source; mv docs/pins flash; mkdir -p new/er; ln -s new other; echo 1 > new/er/a",
        "rm -r src link; echo file > src; mkdir link; rm flash; ln -s docs flash",
        "chmod -R go-rx src; chmod 644 flash; chmod 555 docs",
        "cp -p flash $TMPDIR/f; echo FLASH 1<> flash; touch -r $TMPDIR/f flash",
        "echo '*' > .gitignore; rm -r src docs",
        "mv src build/; rm -r build/src",
        "mv build/blink .; mv build dist",
        "truncate -s 100G flash huge",
        "git init -q; git add .; git commit -qm Start",
    ] {
        let reply = project.run(command).ok();
        assert!(reply["changed"].as_u64() > Some(0), "{command}");
        undo(&project, &reply).ok();
        assert_eq!(project.state(), before, "{command}");
    }
}

#[test]
fn random_commands_are_taken_back_exactly() {
    let project = Project::after(FILES);
    let before = project.state();
    let names = ["src", "src/lib", "src/main.c", "docs", "docs/pins", "link", "new", "new/a"];
    let steps =
        ["mv A B", "rm -rf A", "mkdir A", "echo x >> A", "ln -s A B", "cp -r A B", "chmod 750 A"];
    let mut random = fastrand::Rng::with_seed(1);

    for _ in 0..15 {
        let mut script = "echo first > first".to_owned();
        for _ in 0..8 {
            let step = random.choice(steps).unwrap();
            let step = step.replace('A', random.choice(names).unwrap());
            script += &format!("; {}", step.replace('B', random.choice(names).unwrap()));
        }

        let reply = project.run(&script);
        assert_eq!(undo(&project, &reply)["success"], true, "{script}");
        assert_eq!(project.state(), before, "{script}");
    }
}

#[test]
fn ignored_files_and_a_look_at_git_leave_nothing_to_undo() {
    let project = Project::after(&format!("{FILES}; git init -q; git add .; git commit -qm Start"));
    project.as_owner("touch -d yesterday flash");

    let reply = project.run("echo new > build/blink; git status; touch a; rm a").ok();

    assert!(reply.get("id").is_none(), "{}", *reply);
    assert_eq!(project.read("build/blink"), "new\n");
}

#[test]
fn what_is_ignored_inside_a_moved_folder_survives_the_undo() {
    let project = Project::after("mkdir app; cd app; echo local > .gitignore; echo mine > local");

    let reply = project.run("mv app blink").ok();
    undo(&project, &reply).ok();

    assert_eq!(project.read("app/.gitignore"), "local\n");
    assert_eq!(project.read("blink/local"), "mine\n");
}

#[test]
fn a_commit_is_taken_back_without_leaving_gits_temporary_files() {
    let project = Project::after("git init -q; echo 1 > a; git add .; git commit -qm One");

    let reply = project.run("echo 2 > a; git commit -qam Two").ok();
    undo(&project, &reply).ok();

    assert_eq!(project.as_owner("git log --format=%s; git status --short"), "One\n");
    assert_eq!(project.as_owner("find .git -name 'tmp_*' -o -name '*.lock'"), "");
}

#[test]
fn a_hard_reset_is_taken_back_even_after_git_has_been_used_again() {
    let project = Project::after(
        "git init -q; echo 1 > a; git add .; git commit -qm One; echo 2 > a; git commit -qam Two
         echo unsaved > a",
    );

    let reset = project.run("git reset -q --hard HEAD~1").ok();
    project.as_owner("echo 1 > b; git add b");
    undo(&project, &reset).ok();

    assert_eq!(project.read("a"), "unsaved\n");
    assert_eq!(project.as_owner("git log --format=%s"), "Two\nOne\n");
}

#[test]
fn the_owners_own_edits_during_a_job_are_not_the_jobs_to_undo() {
    let project = Project::after(FILES);
    let agent = &project.rig.agent;
    let launch = json!({ "command": "rm flash; read line", "cwd": FOLDER });
    let job = agent.call("launch_process", launch).ok()["jobId"].clone();
    wait_until("the job's change", || !project.has("flash"));

    project.as_owner("echo edited > src/main.c; mkdir .vscode; echo mine > .vscode/tasks.json");
    agent
        .call("process_write", json!({ "jobId": job, "text": "\n" }))
        .ok();
    let ended = agent.call("process_wait", json!({ "jobId": job })).ok();
    undo(&project, &ended).ok();

    assert_eq!(ended["changed"], 1);
    assert_eq!(project.read("flash"), "flash\n");
    assert_eq!(project.read("src/main.c"), "edited\n");
    assert_eq!(project.read(".vscode/tasks.json"), "mine\n");
}

#[test]
fn a_command_that_was_cancelled_or_cut_off_by_a_crash_is_taken_back_too() {
    let mut project = Project::after(FILES);
    let before = project.state();
    let args = json!({ "command": "rm -r src; echo x > flash; sleep 1000", "cwd": FOLDER });

    let call = project.rig.agent.begin("shell_execute", args.clone());
    wait_until("the change", || project.read("flash") == "x\n");
    project.rig.agent.run(&["shell_kill_all"]).ok();
    undo(&project, &call.finish().fails("cancelled")).ok();
    assert_eq!(project.state(), before);

    let job = project.rig.agent.call("launch_process", args).ok();
    wait_until("the change", || project.read("flash") == "x\n");
    project.rig.desktop.kill();
    project.rig.desktop.start(&[]);
    project
        .rig
        .agent
        .call("file_undo", json!({ "id": job["jobId"] }))
        .ok();
    assert_eq!(project.state(), before);
}
