//! A firmware engineer's day, on one prompt.

use adom_e2e::{tree, write};
use serde_json::json;

use super::project::{FOLDER, Project};

const MAKEFILE: &str = "build/blink: main.c\n\tmkdir -p build\n\tcc -o $@ $<\n";
const MAIN: &str = "#include <stdio.h>\nint main(void) { puts(\"blink\"); }\n";

#[test]
fn sync_build_run_spoil_and_undo_take_one_prompt_as_a_user_who_is_not_root() {
    let project = Project::without_grant("", |_desktop| {});
    let agent = &project.rig.agent;
    let source = agent.path("firmware");
    write(source.join("Makefile"), MAKEFILE);
    write(source.join("main.c"), MAIN);
    write(source.join("docs/pins.txt"), "LED on PA5\n");
    write(source.join(".gitignore"), "build/\n");

    let request = json!({ "run": [FOLDER], "reason": "Build the firmware." });
    let asking = agent.begin("request_access", request);
    let prompt = project.rig.desktop.answer(&["approve"]);
    assert_eq!(prompt["lastingIsFullControl"], false);
    asking.finish().ok();

    // No later call gives a reason, so any that had to ask would fail.
    agent
        .call("sync_dir", json!({ "localPath": source, "path": FOLDER, "direction": "push" }))
        .ok();
    assert_ne!(project.run_unhindered("id -u"), "0\n");
    project.run_unhindered("git init -q && git add . && git commit -qm Start");
    project.run_unhindered("make");
    assert_eq!(project.run_unhindered("./build/blink"), "blink\n");
    let before = tree(project.path(""));

    let spoiling = project.run("echo broken > main.c && rm -rf docs .git Makefile").ok();
    assert_eq!(project.read("main.c"), "broken\n");
    assert!(!project.has(".git"));
    agent.call("file_undo", json!({ "id": spoiling["id"] })).ok();

    assert_eq!(tree(project.path("")), before);
    assert_eq!(project.as_owner("git status --short; git log --format=%an"), "The Owner\n");
}
