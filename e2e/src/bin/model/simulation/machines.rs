//! The real product on two machines with small disks, and calls to it under a fault.

use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use adom_e2e::{
    Agent, Desktop, Process, copy_environment, http, names_in, read, stdout_of, wait_until,
};
use adom_log::LogError;
use serde_json::{Value, json};

use super::faults::{Fault, Filler, KillPoint};

/// The folder in the desktop's Downloads at which its second disk is mounted.
pub const SECOND_DISK: &str = "usb";

const DESKTOP_NAME: &str = "laptop";
const POLL_INTERVAL: Duration = Duration::from_micros(500);

/// One of the two machines.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    Desktop,
    Agent,
}

impl Side {
    pub fn opposite(self) -> Self {
        match self {
            Self::Desktop => Self::Agent,
            Self::Agent => Self::Desktop,
        }
    }
}

/// A call of a verb.
pub struct Call {
    /// The machine whose files the call changes.
    pub side: Side,
    pub verb: &'static str,
    pub args: Value,
}

impl Call {
    pub fn is_sync(&self) -> bool {
        self.verb == "sync_dir"
    }

    /// Returns whether the call has work to do on the agent's machine, which only the CLI can do.
    fn needs_cli(&self) -> bool {
        self.side == Side::Agent || self.is_sync()
    }
}

/// How a call ended.
#[derive(Debug)]
pub struct Outcome {
    /// The reply, which is null if the CLI was killed.
    pub reply: Value,
    /// Whether a fault killed the CLI or the daemon. The call may have succeeded first.
    pub was_killed: bool,
}

impl Outcome {
    pub fn succeeded(&self) -> bool {
        self.reply["success"] == true
    }

    pub fn failed_with(&self, code: &str) -> bool {
        self.reply["errorCode"] == code
    }
}

/// An agent's machine and a desktop, connected.
pub struct Machines {
    agent: Agent,
    desktop: Desktop,
    api: RelayApi,
}

impl Machines {
    /// Mounts the disks, starts both sides, and waits until they are connected.
    pub fn start() -> Self {
        let mut agent = Agent::without_relay();
        let mut desktop = Desktop::new(DESKTOP_NAME);
        mount_disk(&agent.path(""), "6m");
        mount_disk(&desktop.path(""), "16m");
        mount_disk(&desktop.path("Downloads").join(SECOND_DISK), "2m");
        std::fs::create_dir(agent.path("work")).unwrap();

        agent.start_relay();
        // The test gives some files hard links, and the daemon treats such a file as private.
        desktop.owner(&["connect", &agent.code(), "--grant", "private"]);
        desktop.start(&[]);
        agent.wait_for(DESKTOP_NAME);

        let api = RelayApi {
            port: agent.api_port(),
            authorization: format!("Bearer {}", agent.api_token()),
        };
        Self { agent, desktop, api }
    }

    /// Returns the real folder that holds a side's tree.
    pub fn root(&self, side: Side) -> PathBuf {
        match side {
            Side::Desktop => self.desktop.path("Downloads"),
            Side::Agent => self.agent.path("work"),
        }
    }

    /// Returns the mount points of a side's disks.
    pub fn disks(&self, side: Side) -> Vec<PathBuf> {
        match side {
            Side::Desktop => vec![self.desktop.path(""), self.root(side).join(SECOND_DISK)],
            Side::Agent => vec![self.agent.path("")],
        }
    }

    /// Makes a call under a fault. Afterwards the disks have room and the daemon is running.
    pub fn call(&mut self, call: &Call, fault: &Fault) -> Outcome {
        let mut cli = self.agent.cli(&[call.verb, &call.args.to_string()]);
        match fault {
            Fault::None => {
                let reply = send(call, &mut cli, &self.api);
                Outcome { reply, was_killed: false }
            }
            Fault::FullDisk { disk, free_bytes } => {
                let filler = Filler::create(disk, *free_bytes);
                let reply = send(call, &mut cli, &self.api);
                filler.remove();
                Outcome { reply, was_killed: false }
            }
            Fault::Kill(kill_point) => match call.side {
                Side::Agent => self.call_and_kill_cli(&cli, kill_point),
                Side::Desktop => self.call_and_kill_daemon(call, &mut cli, kill_point),
            },
        }
    }

    /// Returns the ID, as `file_undo` takes it, of the last call that changed a side's files.
    pub fn last_change_id(&self, side: Side) -> Option<i64> {
        match side {
            Side::Agent => self.last_agent_change_id(),
            Side::Desktop => self.last_desktop_change_id(),
        }
    }

    /// Reads the ID from the CLI's own records, which have a folder for each pull.
    fn last_agent_change_id(&self) -> Option<i64> {
        let records = self.agent.path(".adom/pulled");
        for id in names_in(&records).iter().rev() {
            let log = read(records.join(id).join("log"));
            // A pull that changed nothing has no `changed` entry in its log.
            if log.contains(r#"{"changed""#) {
                return id.parse().ok();
            }
        }
        None
    }

    fn last_desktop_change_id(&self) -> Option<i64> {
        let history = self.api.call("file_history", &json!({ "limit": 1 }));
        assert_eq!(history["success"], true, "{history}");
        history["changes"][0]["id"].as_i64()
    }

    /// Runs a CLI command under `strace`, which kills it if it reaches `kill_point`.
    fn call_and_kill_cli(&self, cli: &Command, kill_point: &KillPoint) -> Outcome {
        let mut traced_cli = kill_point.strace_command();
        traced_cli
            .arg("-qq")
            .arg(cli.get_program())
            .args(cli.get_args())
            .current_dir(self.agent.path(""));
        copy_environment(cli, &mut traced_cli);
        let reply = run_cli(&mut traced_cli);

        // The next sync cleans up after a CLI that was killed. A dry run does that cleanup, and
        // changes nothing else.
        let dry_run = json!({
            "direction": "push",
            "localPath": "work",
            "path": "~/Downloads",
            "dryRun": true,
        });
        run_cli(&mut self.agent.cli(&["sync_dir", &dry_run.to_string()]));

        Outcome { was_killed: reply.is_null(), reply }
    }

    /// Makes a call with `strace` attached to the daemon, and restarts the daemon if it is killed.
    fn call_and_kill_daemon(
        &mut self,
        call: &Call,
        cli: &mut Command,
        kill_point: &KillPoint,
    ) -> Outcome {
        let mut strace = kill_point.strace_command();
        strace
            .args(["-p", &self.desktop.pid().to_string()])
            .stderr(Stdio::piped());
        let mut tracer = Process::spawn(&mut strace);

        // strace's first line says that it has attached. The pipe then stays open until this
        // function returns, because writing to a closed pipe would kill strace.
        let mut tracer_output = BufReader::new(tracer.child.stderr.take().unwrap());
        let mut first_line = String::new();
        tracer_output.read_line(&mut first_line).unwrap();
        assert!(first_line.contains("attached"), "strace: {first_line}");

        let api = self.api.clone();
        std::thread::scope(|scope| {
            let caller = scope.spawn(|| send(call, cli, &api));
            while !caller.is_finished() && tracer.is_running() {
                std::thread::sleep(POLL_INTERVAL);
            }
            // strace must be killed. If it were only asked to stop, it could wait for ever on a
            // daemon that is dying.
            tracer.kill();

            let was_killed = !self.is_daemon_answering();
            if was_killed {
                self.restart_daemon();
            }
            Outcome { reply: caller.join().unwrap(), was_killed }
        })
    }

    fn is_daemon_answering(&self) -> bool {
        let url = format!("http://127.0.0.1:{}/health", self.desktop.direct_port());
        let no_timeout = None;
        let response = adom_http::loopback_client(no_timeout).get(url).call();
        response.is_ok_and(|response| response.status().is_success())
    }

    fn restart_daemon(&mut self) {
        self.desktop.kill();
        self.desktop.start(&[]);
        wait_until("the desktop to return", || {
            self.api.call("ping", &json!({}))["success"] == true
        });
    }
}

impl Drop for Machines {
    fn drop(&mut self) {
        // Dropping each process stops it, after which its disk can go.
        self.desktop.daemon = None;
        self.agent.relay = None;
        for disk in [self.desktop.path(""), self.agent.path("")] {
            let status = Command::new("umount").arg("--lazy").arg(disk).status();
            status.or_warn("cannot run umount");
        }
    }
}

/// A client of the relay's HTTP API, which is quicker to call than the CLI.
#[derive(Clone)]
struct RelayApi {
    port: u16,
    authorization: String,
}

impl RelayApi {
    fn call(&self, verb: &str, args: &Value) -> Value {
        let headers = [("Authorization", self.authorization.as_str())];
        let body = json!({ "command": verb, "args": args }).to_string();
        http(self.port, "/command", &headers, Some(&body)).json
    }
}

/// Makes a call through the CLI if it needs that, and otherwise through the API.
fn send(call: &Call, cli: &mut Command, api: &RelayApi) -> Value {
    if call.needs_cli() {
        run_cli(cli)
    } else {
        api.call(call.verb, &call.args)
    }
}

/// Runs the CLI, and returns its reply, or null if it printed none.
fn run_cli(cli: &mut Command) -> Value {
    let output = cli.stdin(Stdio::null()).output().unwrap();
    serde_json::from_slice(&output.stdout).unwrap_or_default()
}

/// Mounts an empty disk in memory at `folder`. `size` is like `16m`.
fn mount_disk(folder: &Path, size: &str) {
    std::fs::create_dir_all(folder).unwrap();
    let device_name = "small";
    let options = format!("size={size},mode=755");
    let mut mount = Command::new("mount");
    mount.args(["-t", "tmpfs", "-o", &options, device_name]).arg(folder);
    stdout_of(&mut mount);
}
