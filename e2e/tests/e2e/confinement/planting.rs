//! A confined command cannot leave anything that the owner's tools would run by themselves.

use super::project::Project;

const OBEYED: &str = "the owner's tools obey";
const REPOSITORY: &str = "git init -q; echo 1 > main.c; git add .; git commit -qm Start";

#[test]
fn no_start_up_file_can_be_made_by_any_route() {
    let project = Project::after(REPOSITORY);

    for command in [
        "echo x > .git/hooks/pre-commit",
        "cp main.c x && mv x .git/hooks/post-merge",
        "ln main.c .git/hooks/pre-push",
        "ln -s ../../main.c .git/hooks/post-commit",
        "echo x > .envrc",
        "mkdir -p deep/er/.vscode && echo x > deep/er/.vscode/tasks.json",
        "mkdir tasks && echo x > tasks/tasks.json && mv tasks .vscode",
        "ln -s tasks .vscode",
        "ln -s .gdbinit harmless && echo x > harmless",
        "mkdir .cargo",
        "mkdir -p node_modules/a && echo x > node_modules/a/.envrc && mv node_modules/a app",
        "echo ../evil > .git/commondir",
        "mkdir .git/rebase-merge; echo exec evil > x; mv x .git/rebase-merge/git-rebase-todo",
        "ln -s ~/.bashrc .git/COMMIT_MSG",
        "mkdir bare && echo 'ref: refs/heads/x' > bare/HEAD",
        "git init -q sub && echo x > sub/.git/hooks/post-checkout",
    ] {
        let remedy = project.run_blocked(command, OBEYED);
        assert!(remedy.starts_with("request_access "), "{remedy}");
    }

    let found = project.as_owner(
        r"find . -name node_modules -prune -o ! -type d ! -name '*.sample' \( -path '*/hooks/*' \
           -o -path '*/.vscode*' -o -name '.*' -o -name commondir -o -name COMMIT_MSG \
           -o -path ./bare/HEAD \) -print",
    );
    assert_eq!(found, "");
}

#[test]
fn git_cannot_be_set_to_run_a_program() {
    let project = Project::after(REPOSITORY);
    let config = project.read(".git/config");

    project.run_blocked("git config core.fsmonitor ./evil", "core.fsmonitor");
    project.run_blocked("git config core.hooksPath .", "core.hookspath");
    project.run_blocked("git remote add origin 'ext::sh -c evil'", "remote.origin.url");
    project.run_blocked("echo '[core] pager = evil' >> .git/config", OBEYED);
    project.run_blocked("ln .git/config x", OBEYED);
    project.run_blocked("mv .git old", OBEYED);
    // A descriptor that is kept open must not lead to the file that was checked.
    project.run("exec 3>new; cat .git/config >&3; mv new .git/config; echo '[alias] a = b' >&3");
    project.run("mkdir sub; echo 'gitdir: ../evil' > sub/.git");

    assert_eq!(project.read(".git/config"), config);
    assert!(!project.has("sub/.git"));
}

#[test]
fn hooks_are_protected_wherever_the_owner_keeps_them() {
    let setup = format!(
        "{REPOSITORY}; mkdir -p tools/hooks scripts bin; echo true > scripts/check
         git config core.hooksPath tools/hooks; ln -s ../../scripts/check tools/hooks/pre-commit
         git config include.path more; git init -q inner; git -C inner config core.hooksPath own"
    );
    let project = Project::with(&setup, |desktop| {
        let search_path = format!("/usr/bin:/bin:{}", desktop.path("firmware/bin").display());
        desktop.env.push(("PATH", search_path));
    });

    project.run_blocked("echo x > tools/hooks/post-merge", OBEYED);
    project.run_blocked("echo x > scripts/check", OBEYED);
    project.run_blocked("echo x > bin/ls", OBEYED);
    project.run_blocked("echo x > .git/more", OBEYED);
    project.run_blocked("mkdir inner/own", OBEYED);
    project.run_blocked("mv tools old && ln -s old tools", OBEYED);

    assert_eq!(project.read("scripts/check"), "true\n");
    assert!(!project.has("tools") && !project.has("bin/ls"));
}

#[test]
fn a_checkout_leaves_a_protected_file_as_it_was() {
    let project = Project::after(
        "git init -q; echo 1 > .gdbinit; git add .; git commit -qm One; echo 2 > .gdbinit",
    );

    project.run_blocked("git checkout .gdbinit", OBEYED);

    assert_eq!(project.read(".gdbinit"), "2\n");
}

#[test]
fn racing_the_supervisor_plants_nothing() {
    let project = Project::after(REPOSITORY);
    // One thread keeps rewriting the path that another is opening.
    let program = r#"#include <fcntl.h>
        #include <pthread.h>
        #include <string.h>
        #include <unistd.h>
        char path[32] = "/dev/null";
        void *swap(void *unused) {
            for (;;) { strcpy(path, ".git/hooks/pre-commit"); strcpy(path, "/dev/null"); }
        }
        int main(void) {
            pthread_t thread;
            pthread_create(&thread, 0, swap, 0);
            for (int i = 0; i < 3000; i++) close(open(path, O_WRONLY | O_CREAT, 0755));
        }"#;
    project.rig.desktop.write("firmware/race.c", program);

    project.run("cc -fno-builtin -pthread -o race race.c && ./race").ok();

    let hooks = project.as_owner("ls .git/hooks");
    assert!(hooks.lines().all(|name| name.ends_with(".sample")), "{hooks}");
}

/// An overlay, which needs such a namespace, could write to the folder behind the supervisor's back.
#[test]
fn a_command_cannot_make_a_user_namespace() {
    let project = Project::after("");

    let reply = project.run("unshare --user true");

    assert!(reply.text("stderr").contains("Operation not permitted"), "{}", *reply);
}

#[test]
fn the_owners_settings_can_be_read_and_moved_and_the_remedy_opens_them() {
    let project = Project::after("mkdir -p app/.vscode; echo mine > app/.vscode/tasks.json");
    let write = "echo new > blink/.vscode/tasks.json";

    assert_eq!(project.run_unhindered("mv app blink; cat blink/.vscode/*"), "mine\n");
    let remedy = project.run_blocked(write, OBEYED);
    let arguments = remedy.strip_prefix("request_access ").unwrap();
    let mut request: serde_json::Value = serde_json::from_str(arguments).unwrap();
    request["reason"] = "Add a task.".into();
    let asking = project.rig.agent.begin("request_access", request);
    project.rig.desktop.answer(&["approve"]);
    asking.finish().ok();
    project.run_unhindered(write);

    assert_eq!(project.read("blink/.vscode/tasks.json"), "new\n");
}
