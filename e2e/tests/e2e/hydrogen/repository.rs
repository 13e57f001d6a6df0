//! A small stand-in for Hydrogen's source repository, which real git and Cargo work on.

use std::path::Path;

use adom_e2e::{Reply, Rig, free_port, stdout_of};
use serde_json::{Value, json};

/// The owner's home itself, as a folder for [`Repository::git`].
const HOME: &str = "";

/// The folder of the repository that others push to, in the owner's home.
const ORIGIN: &str = "origin";

/// The folder of the owner's clone, which the bridge builds.
pub const CLONE: &str = "my clone";

/// The source of the stand-in application.
const MAIN_RS: &str = include_str!("../../../src/bin/hydrogen-stand-in.rs");

const CARGO_TOML: &str = r#"
[package]
name = "adom-hydrogen"
version = "1.0.0"
edition = "2024"

[workspace]
"#;

/// A build script that embeds the commit's hash. Like Hydrogen's own script, it is not run again
/// for a commit that changes no source file. The executable then reports an older commit.
const BUILD_RS: &str = r#"
use std::process::Command;

fn main() {
    let git = Command::new("git").args(["rev-parse", "--short", "HEAD"]).output().unwrap();
    let head = String::from_utf8(git.stdout).unwrap();
    println!("cargo::rerun-if-changed=src");
    println!("cargo::rustc-env=BUILD_SHA={head}");
}
"#;

/// A rig whose owner has a clone of the repository, and lets the agent build and run it.
pub struct Repository {
    pub rig: Rig,
}

impl Repository {
    /// Starts the rig with `daemon_flags`, makes the origin with one commit, and clones it.
    pub fn start(daemon_flags: &[&str]) -> Self {
        let rig = Rig::with(daemon_flags, |desktop| {
            let scripts = desktop.path("bin");
            let toolchain = Path::new(env!("CARGO")).parent().unwrap();
            let path = format!("{}:{}:/usr/bin:/bin", scripts.display(), toolchain.display());
            desktop.env.push(("PATH", path));
            desktop.configure("hd_repo", json!(format!("~/{CLONE}")));
        });
        rig.desktop.owner(&["grant", "execute,app:hydrogen"]);
        rig.desktop.write_hydrogen_port(free_port());

        let repository = Self { rig };
        repository.create_origin();
        repository.git(HOME, &["clone", "--quiet", ORIGIN, CLONE]);
        repository
    }

    fn create_origin(&self) {
        let desktop = &self.rig.desktop;
        desktop.write(".gitconfig", "[user]\nname = Test\nemail = test@example.com\n");
        self.git(HOME, &["init", "--quiet", "--initial-branch", "main", ORIGIN]);

        desktop.write("origin/.gitignore", "target\nCargo.lock\n");
        desktop.write("origin/src-tauri/Cargo.toml", CARGO_TOML);
        desktop.write("origin/src-tauri/build.rs", BUILD_RS);
        self.push("src-tauri/src/main.rs", MAIN_RS);
    }

    /// Runs git as the owner, in a folder of their home, and returns what it prints.
    pub fn git(&self, folder: &str, args: &[&str]) -> String {
        let mut git = self.rig.desktop.program("git".into(), &["-C", folder]);
        let output = stdout_of(git.args(args));
        output.trim().to_owned()
    }

    /// Commits a file to the origin, as a push would, and returns the commit's hash.
    pub fn push(&self, file: &str, content: &str) -> String {
        self.rig.desktop.write(&format!("{ORIGIN}/{file}"), content);
        self.git(ORIGIN, &["add", "--all"]);
        self.git(ORIGIN, &["commit", "--quiet", "--message", "change"]);
        self.git(ORIGIN, &["rev-parse", "HEAD"])
    }

    /// Calls a verb as the agent.
    #[track_caller]
    pub fn call(&self, verb: &str, args: Value) -> Reply {
        self.rig.agent.call(verb, args)
    }
}

impl Drop for Repository {
    /// Stops the application, which would outlast the daemon that launched it.
    fn drop(&mut self) {
        if let Err(error) = self.rig.agent.cli(&["hd_stop"]).output() {
            eprintln!("cannot stop the Hydrogen stand-in: {error}");
        }
    }
}
