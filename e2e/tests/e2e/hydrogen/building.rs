//! Real git and Cargo, on a small application in a scratch repository. `pnpm` is a script.

use std::path::Path;

use adom_e2e::{Reply, Rig, free_port, is_alive, printed, wait_for, wait_until, write_script};
use serde_json::{Value, json};

const SOURCE: &str = include_str!("../../../src/bin/hydrogen-stand-in.rs");
const MANIFEST: &str =
    "[package]\nname = \"adom-hydrogen\"\nversion = \"1.0.0\"\nedition = \"2024\"\n[workspace]\n";
/// It misses a commit that leaves the source alone, as the real one can.
const BUILD_SCRIPT: &str = r#"fn main() {
    let head = std::process::Command::new("git").args(["rev-parse", "--short", "HEAD"]).output().unwrap().stdout;
    println!("cargo::rerun-if-changed=src\ncargo::rustc-env=BUILD_SHA={}", String::from_utf8(head).unwrap());
}"#;

struct Workshop(Rig);

impl Workshop {
    fn start(flags: &[&str]) -> Self {
        let this = Self(Rig::with(flags, |desktop| {
            let toolchain = Path::new(env!("CARGO")).parent().unwrap();
            desktop.env.push((
                "PATH",
                format!("{}:{}:/usr/bin:/bin", desktop.path("bin").display(), toolchain.display()),
            ));
            desktop.configure("hd_repo", json!("~/my clone"));
        }));
        let desktop = &this.0.desktop;
        desktop.owner(&["grant", "execute,app:hydrogen"]);
        desktop.point_hydrogen_at(free_port());
        desktop.write(".gitconfig", "[user]\nname = Test\nemail = test@example.com\n");
        this.git("", "init --quiet --initial-branch main origin");
        desktop.write("origin/.gitignore", "target\nCargo.lock\n");
        desktop.write("origin/src-tauri/Cargo.toml", MANIFEST);
        desktop.write("origin/src-tauri/build.rs", BUILD_SCRIPT);
        this.push("src-tauri/src/main.rs", SOURCE);
        printed(&mut desktop.program("git".into(), &["clone", "--quiet", "origin", "my clone"]));
        this
    }

    fn git(&self, folder: &str, words: &str) -> String {
        let mut git = self.0.desktop.program("git".into(), &["-C", folder]);
        printed(git.args(words.split(' '))).trim().to_owned()
    }

    fn push(&self, file: &str, content: &str) -> String {
        self.0.desktop.write(&format!("origin/{file}"), content);
        self.git("origin", "add --all");
        self.git("origin", "commit --quiet --message change");
        self.git("origin", "rev-parse HEAD")
    }

    fn hd(&self, verb: &str, args: Value) -> Reply {
        self.0.agent.call(&format!("hd_{verb}"), args)
    }

    fn ship(&self, sha: &str) -> Reply {
        self.hd("ship", json!({ "expectSha": sha }))
    }

    fn built(&self) -> Reply {
        wait_for("the build to end", || {
            Some(self.hd("build_status", json!({})).ok())
                .filter(|status| status["building"] == false)
        })
    }
}

impl Drop for Workshop {
    fn drop(&mut self) {
        let _ = self.0.agent.cli(&["hd_stop"]).output();
    }
}

#[test]
fn a_push_is_built_launched_and_verified_and_never_over_the_owners_work() {
    let shop = Workshop::start(&[]);
    let desktop = &shop.0.desktop;
    for args in [json!({}), json!({ "expectSha": "--hard" })] {
        assert_eq!(shop.hd("ship", args).fails("invalid_args")["failedAt"], "args");
    }
    assert_eq!(shop.hd("launch", json!({})).fails("binary_missing")["launched"], false);
    let first = shop.push("README", "one");
    let shipped = shop.ship(&first[..8].to_uppercase()).ok();
    assert_eq!((shipped.text("builtSha"), &shipped["compiled"]), (first.clone(), &json!(true)));
    assert!(first.starts_with(&shipped.text("runningSha")));
    assert_eq!(shop.hd("log", json!({})).ok()["lines"], json!(["The stand-in is up."]));
    let pids = shop.hd("status", json!({})).ok()["pids"].clone();

    let second = shop.push("README", "two");
    assert_eq!(shop.ship(&first).fails("sha_mismatch")["failedAt"], "git");
    desktop.write("my clone/README", "mine");
    assert_eq!(shop.ship(&second).fails("local_work").says("uncommitted")["failedAt"], "git");
    shop.git("my clone", "commit --quiet --all --message mine");
    shop.ship(&second).fails("local_work").says("origin/main lacks");
    assert_eq!(
        (desktop.read("my clone/README"), &shop.hd("status", json!({}))["pids"]),
        ("mine".into(), &pids)
    );
    shop.git("my clone", "reset --quiet --hard HEAD~");

    shop.git("my clone", "checkout --quiet --detach");
    shop.ship(&second).fails("local_work").says("other than main");
    shop.git("my clone", "checkout --quiet main");

    let stale = shop.ship(&second).fails("sha_mismatch").says("clean");
    assert_eq!((&stale["failedAt"], &stale["compiled"]), (&json!("verify"), &json!(false)));
    shop.hd("ship", json!({ "expectSha": second, "clean": true })).ok();
    assert!(!is_alive(pids[0].as_u64().unwrap() as u32));

    desktop.write(".config/adom-hydrogen/crash", "");
    let crashed = shop.ship(&second).fails("launch_failed");
    assert!(
        crashed["failedAt"] == "launch"
            && crashed["lastLines"].to_string().contains("told to crash")
    );
    let broken = shop
        .ship(&shop.push("src-tauri/src/main.rs", "fn main() { nothing }"))
        .fails("build_failed");
    assert!(
        broken["failedAt"] == "build"
            && broken["lastLines"].to_string().contains("cannot find value")
    );
    shop.hd("restart", json!({})).fails("build_failed");
    let unreadable = shop.push("src-tauri/Cargo.toml", "[");
    assert_eq!(
        shop.hd("ship", json!({ "expectSha": unreadable, "clean": true }))["failedAt"],
        "clean"
    );
}

#[test]
fn a_build_outlasts_its_call_is_followed_and_shown_and_ends_with_a_pause() {
    let shop = Workshop::start(&["--virtual-display"]);
    let desktop = &shop.0.desktop;
    write_script(
        desktop.path("bin/pnpm"),
        &format!("echo $$ > ~/pid; printf 'bundling\\nhalf'; {}; echo", crate::support::UNTIL_GO),
    );
    shop.hd("build_status", json!({})).fails("no_build");
    shop.hd("build_frontend", json!({})).ok();
    let pnpm = crate::support::pid_in(desktop, "pid");
    let start = wait_for("its output", || {
        Some(shop.hd("build_tail", json!({}))).filter(|tail| tail["lines"][1] == "bundling")
    });
    assert_eq!((start["lines"].as_array().unwrap().len(), &start["done"]), (2, &json!(false)));
    assert_eq!(
        shop.hd("launch", json!({})).fails("build_in_progress")["reason"],
        "build_in_progress"
    );
    desktop.owner(&["pause"]);
    wait_until("the build to be killed", || !is_alive(pnpm));
    desktop.owner(&["resume"]);
    assert_eq!(shop.built()["failed"], true);

    let head = shop.push("README", "one");
    assert_eq!(shop.hd("build", json!({ "show": true, "lingerSecs": 0 })).ok()["lingerSecs"], 0);
    wait_until("the terminal", || !shop.0.windows().is_empty());
    desktop.write("go", "");
    let built = shop.built();
    assert_eq!(
        (&built["compiledCrates"], &built["exeChanged"]),
        (&json!(["adom-hydrogen"]), &json!(true))
    );
    wait_until("the terminal to close", || shop.0.windows().is_empty());
    assert_eq!(shop.hd("build_tail", json!({ "offset": start["newOffset"] }))["done"], true);
    assert!(shop.hd("build_log", json!({})).text("log").ends_with("BUILD_OK"));

    assert_eq!(shop.hd("launch", json!({})).ok()["builtSha"], head);
    shop.hd("launch", json!({})).fails("already_running");
    assert_eq!(shop.hd("restart", json!({})).ok()["killedFirst"], true);
    shop.hd("build_rust", json!({})).ok();
    assert_eq!(shop.built()["relinkOnly"], true);
    assert_eq!(
        [(); 2].map(|()| shop.hd("stop", json!({})).ok()["wasRunning"].clone()),
        [true, false]
    );
}
