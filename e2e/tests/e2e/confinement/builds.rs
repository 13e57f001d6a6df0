//! The usual tools work as usual.

use std::path::Path;
use std::process::Command;

use adom_e2e::{Rig, stdout_of};
use serde_json::json;

use super::project::{FOLDER, Project};

#[test]
fn a_python_environment_is_made_and_used() {
    let project = Project::after("echo .venv > .gitignore");

    project.run_unhindered("python3 -m venv .venv");
    let prefix = project.run_unhindered(
        ".venv/bin/pip --version >/dev/null && .venv/bin/python -c 'import sys; print(sys.prefix)'",
    );

    assert_eq!(Path::new(prefix.trim()), project.path(".venv"));
}

#[test]
fn npm_installs_a_package_that_brings_settings_and_a_script_of_its_own() {
    let project = Project::after(
        r#"mkdir -p package/.vscode; cd package
        echo '{}' > .vscode/tasks.json; echo 1 > .eslintrc.js
        printf '#!/usr/bin/env node\nconsole.log("flashed")\n' > cli.js
        echo '{"name":"flash","version":"1.0.0","bin":"cli.js",
               "scripts":{"postinstall":"touch built"}}' > package.json
        cd ..; tar czf flash.tgz package; rm -r package; echo '{}' > package.json"#,
    );

    project.run_unhindered("npm install --offline --no-audit --no-update-notifier ./flash.tgz");

    assert!(project.has("node_modules/flash/built"));
    assert!(project.has("node_modules/flash/.vscode/tasks.json"));
    assert_eq!(project.run_unhindered("node_modules/.bin/flash"), "flashed\n");
}

/// This runs as whoever runs the tests, since only they can read their Rust toolchain.
#[test]
fn cargo_builds_and_builds_again_with_the_owners_toolchain() {
    let sysroot = stdout_of(Command::new("rustc").args(["--print", "sysroot"]));
    let search_path = format!("{}/bin:/usr/bin:/bin", sysroot.trim());
    let rig = Rig::with(&[], |desktop| desktop.env.push(("PATH", search_path)));
    rig.desktop
        .write("firmware/src/main.rs", "fn main() { println!(\"one\"); }");
    rig.desktop.owner(&["grant", &format!("run:{FOLDER}")]);
    let project = Project { rig };

    let first = project.run_unhindered("cargo init -q && cargo run -q --offline");
    let second = project.run_unhindered("sed -i s/one/two/ src/main.rs && cargo run -q --offline");

    assert_eq!([first, second], ["one\n", "two\n"]);
}

#[test]
fn git_clones_branches_and_adds_submodules() {
    let project = Project::after(
        "git init -q hal; cd hal; echo 1 > gpio.c; git add .; git commit -qm Start; cd ..
         git init -q; git config alias.own '!echo the owner set this'",
    );

    project.run_unhindered(
        "git remote add origin https://example.com/firmware.git && git config user.name Agent &&
         git clone -q hal copy && rm -rf copy &&
         git -c protocol.file.allow=always submodule add -q $PWD/hal lib/hal &&
         git commit -qm 'Add the HAL' && git switch -qc fix/config && git gc -q &&
         echo 1 > a && git add a && git commit -qm A && git rebase -q --force-rebase HEAD~1",
    );

    assert_eq!(project.as_owner("git -C lib/hal log --format=%s"), "Start\n");
    assert_eq!(project.as_owner("git log -1 --format=%an"), "Agent\n");
    assert_eq!(project.as_owner("git own"), "the owner set this\n");
}

#[test]
fn a_script_works_with_its_streams_its_umask_and_its_own_temp_folder() {
    let project = Project::after("mkdir src");
    let script = "set -e; umask 077; echo secret > own
        { echo one >/dev/stdout; echo two >>/dev/stderr; } >log 2>&1
        ln -s ../log src/link; echo three >> src/link
        temp=$(mktemp -d); echo four > $temp/a; mv $temp/a src/; mkdir -p $PWD/src/x/y/
        cd ~/firmware/src; truncate -s 4 a; mv x/ z/; diff <(echo a) <(echo a)";

    let args = json!({ "script": script, "cwd": FOLDER });
    let reply = project.rig.agent.call("run_script", args).ok();

    assert_eq!(reply["confined"], true);
    assert!(reply.get("blocked").is_none(), "{}", *reply);
    assert_eq!(project.read("log"), "one\ntwo\nthree\n");
    assert_eq!(project.read("src/a"), "four");
    assert_eq!(project.as_owner("stat -c %a own src/z/y"), "600\n700\n");
}
