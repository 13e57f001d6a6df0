//! The two machines, each on a small disk of its own, and the faults that can be brought on them.

use std::fs::File;
use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use adom_e2e::{Agent, Desktop, Process, http, names_in, printed, read, wait_until};
use serde_json::{Value, json};

/// The second disk of the desktop is mounted at this name in Downloads.
pub const USB: &str = "usb";
const POLL: Duration = Duration::from_micros(500);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    Desktop,
    Agent,
}

#[derive(Clone, Debug)]
pub enum Fault {
    None,
    /// The disk at this folder has only `room` bytes left.
    FullDisk {
        disk: PathBuf,
        room: u64,
    },
    /// The process that changes `side` is killed just before one of its threads makes this system call for the nth time.
    Kill {
        side: Side,
        system_call: &'static str,
        nth: u32,
    },
}

/// How a call ended.
#[derive(Debug)]
pub struct Ended {
    /// It is null if the CLI was killed.
    pub reply: Value,
    pub was_killed: bool,
}

pub struct Machines {
    agent: Agent,
    desktop: Desktop,
    api_token: String,
}

impl Machines {
    pub fn start() -> Self {
        let mut agent = Agent::idle();
        let mut desktop = Desktop::new("laptop");
        mount(&agent.path(""), "6m");
        mount(&desktop.path(""), "16m");
        mount(&desktop.path("Downloads").join(USB), "2m");
        std::fs::create_dir(agent.path("work")).unwrap();
        agent.start_relay();
        // A file with hard links is private.
        desktop.owner(&["connect", &agent.code(), "--grant", "private"]);
        desktop.start(&[]);
        agent.wait_for("laptop");
        Self { api_token: format!("Bearer {}", agent.api_token()), agent, desktop }
    }

    /// Gives the folder that a side's tree is in.
    pub fn root(&self, side: Side) -> PathBuf {
        match side {
            Side::Desktop => self.desktop.path("Downloads"),
            Side::Agent => self.agent.path("work"),
        }
    }

    /// Lists the folders at which the disks that a change to `side` needs are mounted.
    pub fn disks(&self, side: Side) -> Vec<PathBuf> {
        match side {
            Side::Desktop => vec![self.desktop.path(""), self.root(side).join(USB)],
            Side::Agent => vec![self.agent.path("")],
        }
    }

    /// Makes a call that changes `side`, under `fault`. Afterwards the disks have room and the daemon is running.
    pub fn call(&mut self, side: Side, verb: &str, args: &Value, fault: &Fault) -> Ended {
        let needs_cli = side == Side::Agent || verb == "sync_dir";
        let mut cli = self.agent.cli(&[verb, &args.to_string()]);
        match fault {
            Fault::None => {
                Ended { reply: self.send(needs_cli, &mut cli, verb, args), was_killed: false }
            }
            Fault::FullDisk { disk, room } => {
                let filler = fill(disk, *room);
                let reply = self.send(needs_cli, &mut cli, verb, args);
                // Removing it would free nothing while a child that another thread is starting still has it open.
                File::create(&filler).unwrap();
                std::fs::remove_file(filler).unwrap();
                Ended { reply, was_killed: false }
            }
            Fault::Kill { side: Side::Agent, system_call, nth } => {
                let mut traced = killer(system_call, *nth);
                traced
                    .arg("-qq")
                    .arg(cli.get_program())
                    .args(cli.get_args())
                    .current_dir(self.agent.path(""));
                traced.envs(cli.get_envs().filter_map(|(name, value)| Some((name, value?))));
                let reply = run(&mut traced);
                // Any later sync clears up after a CLI that was killed, and a dry run does nothing else.
                let dry_run = json!({ "direction": "push", "localPath": "work", "path": "~/Downloads", "dryRun": true });
                run(&mut self.agent.cli(&["sync_dir", &dry_run.to_string()]));
                Ended { was_killed: reply.is_null(), reply }
            }
            Fault::Kill { side: Side::Desktop, system_call, nth } => {
                let port = self.agent.api_port();
                let token = self.api_token.clone();
                let send = move || {
                    if needs_cli {
                        run(&mut cli)
                    } else {
                        post(port, &token, verb, args)
                    }
                };
                self.call_while_killing(killer(system_call, *nth), send)
            }
        }
    }

    /// Gives the id of the last call that changed files on `side`.
    pub fn last_episode(&self, side: Side) -> Option<i64> {
        if side == Side::Agent {
            let records = self.agent.path(".adom/pulled");
            let has_changes =
                |name: &String| read(records.join(name).join("log")).contains(r#"{"changed""#);
            return names_in(&records).into_iter().rfind(has_changes)?.parse().ok();
        }
        let history =
            post(self.agent.api_port(), &self.api_token, "file_history", &json!({ "limit": 1 }));
        assert_eq!(history["success"], true, "{history}");
        history["changes"][0]["id"].as_i64()
    }

    fn send(&self, needs_cli: bool, cli: &mut Command, verb: &str, args: &Value) -> Value {
        if needs_cli {
            run(cli)
        } else {
            post(self.agent.api_port(), &self.api_token, verb, args)
        }
    }

    fn call_while_killing(
        &mut self,
        mut killer: Command,
        send: impl FnOnce() -> Value + Send,
    ) -> Ended {
        killer
            .args(["-p", &self.desktop.pid().to_string()])
            .stderr(Stdio::piped());
        let mut tracer = Process::spawn(&mut killer);
        let mut said = BufReader::new(tracer.0.stderr.take().unwrap());
        let mut first_line = String::new();
        said.read_line(&mut first_line).unwrap();
        assert!(first_line.contains("attached"), "strace: {first_line}");

        std::thread::scope(|scope| {
            let call = scope.spawn(send);
            while !call.is_finished() && tracer.is_running() {
                std::thread::sleep(POLL);
            }
            // Asked to end, strace can wait for ever on a daemon that is dying.
            tracer.kill();
            let was_killed = !self.is_daemon_answering();
            if was_killed {
                self.desktop.kill();
                self.desktop.start(&[]);
                wait_until("the desktop to return", || {
                    post(self.agent.api_port(), &self.api_token, "ping", &json!({}))["success"]
                        == true
                });
            }
            Ended { reply: call.join().unwrap(), was_killed }
        })
    }

    fn is_daemon_answering(&self) -> bool {
        let agent = ureq::config::Config::builder().proxy(None).build().new_agent();
        agent
            .get(format!("http://127.0.0.1:{}/health", self.desktop.direct_port()))
            .call()
            .is_ok()
    }
}

impl Drop for Machines {
    fn drop(&mut self) {
        // Dropping each process ends it, after which its disk can go.
        self.desktop.daemon = None;
        self.agent.relay = None;
        for disk in [self.desktop.path(""), self.agent.path("")] {
            let _ = Command::new("umount").arg("--lazy").arg(disk).status();
        }
    }
}

fn mount(folder: &Path, size: &str) {
    std::fs::create_dir_all(folder).unwrap();
    printed(
        Command::new("mount")
            .args(["-t", "tmpfs", "-o", &format!("size={size},mode=755"), "small"])
            .arg(folder),
    );
}

/// Fills a disk until only `room` bytes are left, and gives the file that does it.
fn fill(disk: &Path, room: u64) -> PathBuf {
    let path = disk.join("filler");
    let mut filler = File::create(&path).unwrap();
    let block = vec![1; 256 << 10];
    while filler.write_all(&block).is_ok() {}
    filler
        .set_len(filler.metadata().unwrap().len().saturating_sub(room))
        .unwrap();
    path
}

fn killer(system_call: &str, nth: u32) -> Command {
    let mut strace = Command::new("strace");
    strace.args(["-f", "-o", "/dev/null", "-e", &format!("trace={system_call}")]);
    strace.args(["-e", &format!("inject={system_call}:signal=KILL:when={nth}")]);
    strace
}

/// Runs the CLI, and gives its reply, or null if it printed none.
fn run(cli: &mut Command) -> Value {
    let output = cli.stdin(Stdio::null()).output().unwrap();
    serde_json::from_slice(&output.stdout).unwrap_or_default()
}

fn post(port: u16, token: &str, verb: &str, args: &Value) -> Value {
    let body = json!({ "command": verb, "args": args }).to_string();
    http(port, "/command", &[("Authorization", token)], Some(&body)).1
}
