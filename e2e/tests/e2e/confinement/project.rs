//! The owner's project, in which these tests run their commands.

use std::path::PathBuf;

use adom_e2e::{Desktop, Reply, Rig, read};
use serde_json::{Value, json};

/// The project's folder, as an agent names it.
pub const FOLDER: &str = "~/firmware";

/// A rig whose owner is not root, and has granted `run` on [`FOLDER`].
pub struct Project {
    pub rig: Rig,
}

impl Project {
    /// Starts a rig. `setup` is a script that the owner has run in the folder beforehand.
    pub fn after(setup: &str) -> Self {
        Self::with(setup, |_desktop| {})
    }

    /// Does what [`Self::after`] does. `prepare` runs just before the daemon starts.
    pub fn with(setup: &str, prepare: impl FnOnce(&mut Desktop)) -> Self {
        let project = Self::without_grant(setup, prepare);
        project.rig.desktop.owner(&["grant", &format!("run:{FOLDER}")]);
        project
    }

    /// Does what [`Self::with`] does, but the owner grants nothing.
    pub fn without_grant(setup: &str, prepare: impl FnOnce(&mut Desktop)) -> Self {
        let no_daemon_flags = &[];
        let rig = Rig::with(no_daemon_flags, |desktop| {
            let identity = "[user]\nname = The \"Owner\"\nemail = owner@example.com\n";
            desktop.write(".gitconfig", identity);
            std::fs::create_dir(desktop.path("firmware")).unwrap();
            prepare(desktop);
            desktop.become_ordinary_user();
        });
        let project = Self { rig };
        project.as_owner(setup);
        project
    }

    /// Runs a script in the folder as the owner, with nothing confined, and returns its output.
    #[track_caller]
    pub fn as_owner(&self, script: &str) -> String {
        let mut shell = self.rig.desktop.program("sh".into(), &["-ec", script]);
        adom_e2e::stdout_of(shell.current_dir(self.path("")))
    }

    /// Runs a command in the folder as the agent, and asserts that it was confined.
    #[track_caller]
    pub fn run(&self, command: &str) -> Reply {
        let args = json!({ "command": command, "cwd": FOLDER, "timeoutSeconds": 300 });
        let reply = self.rig.agent.call("shell_execute", args);
        assert_eq!(reply["confined"], true, "{command}: {}", *reply);
        reply
    }

    /// Runs a command that must succeed without meeting any obstacle, and returns its output.
    #[track_caller]
    pub fn run_unhindered(&self, command: &str) -> String {
        let reply = self.run(command).ok();
        assert_eq!(reply["blocked"], Value::Null, "{command}: {}", *reply);
        reply.text("stdout")
    }

    /// Runs a command that must fail, with `what` among the things that its reply says were stopped.
    /// Returns the remedy for that.
    #[track_caller]
    pub fn run_blocked(&self, command: &str, what: &str) -> String {
        let reply = self.run(command);
        assert_eq!(reply["success"], false, "{command}: {}", *reply);
        let blocked = reply["blocked"].as_array().cloned().unwrap_or_default();
        let found = blocked.iter().find(|it| it["what"].as_str().unwrap().contains(what));
        let Some(found) = found else { panic!("{command} is not blocked by {what}: {}", *reply) };
        found["remedy"].as_str().unwrap().to_owned()
    }

    /// Returns a path in the folder.
    pub fn path(&self, relative: &str) -> PathBuf {
        self.rig.desktop.path("firmware").join(relative)
    }

    /// Returns the text of a file in the folder. It is empty if there is no such file.
    pub fn read(&self, relative: &str) -> String {
        read(self.path(relative))
    }

    /// Says whether there is a file, a folder or a link at this path in the folder.
    pub fn has(&self, relative: &str) -> bool {
        self.path(relative).symlink_metadata().is_ok()
    }

    /// Lists everything in the folder with its kind, its mode, and its hash or its link's target.
    pub fn state(&self) -> String {
        self.as_owner(
            "find . -printf '%p %y %m %l\\n' | sort; find . -type f -exec sha256sum {} + | sort",
        )
    }
}
