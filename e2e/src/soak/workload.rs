//! What the soak test's agents do, and what must hold of each outcome.

use std::collections::BTreeMap;
use std::io::{self, ErrorKind, Read, Write};
use std::net::{Shutdown, SocketAddr, TcpListener, TcpStream};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use adom_log::LogError;
use fastrand::Rng;
use serde_json::{Value, json};

use crate::agent::{Agent, cli_in_home};
use crate::call::PendingCall;
use crate::files::{read, write};
use crate::loopback::free_port;
use crate::rig::Rig;
use crate::wait::{WAIT_TIMEOUT, wait_until};

/// The outcome of an operation that succeeded. Any other call's outcome is its error code.
const OK: &str = "ok";
/// The outcome of a tunnel connection that broke.
const RESET: &str = "reset";
/// The error code which says that a call may or may not have run.
const OUTCOME_UNKNOWN: &str = "outcome_unknown";
/// The error codes which promise that a call did not run.
const NOT_RUN: [&str; 4] = ["no_desktop", "relay_unreachable", "busy", "bridge_unavailable"];

/// The name of the file that each transfer copies.
const TRANSFERRED_FILE: &str = "file";

/// One kind of work that an agent does.
#[derive(Clone, Copy)]
enum Operation {
    Command,
    BridgeCall,
    Pull,
    Send,
    Tunnel,
}

impl Operation {
    const ALL: [Self; 5] = [Self::Command, Self::BridgeCall, Self::Pull, Self::Send, Self::Tunnel];

    fn choose(random: &mut Rng) -> Self {
        // A command is twice as likely as each of the others.
        match random.u8(..6) {
            0 | 1 => Self::Command,
            2 => Self::BridgeCall,
            3 => Self::Pull,
            4 => Self::Send,
            _ => Self::Tunnel,
        }
    }

    /// Returns the label under which the report counts this operation with this outcome.
    fn label(self, outcome: &str) -> String {
        let name = match self {
            Self::Command => "command",
            Self::BridgeCall => "bridge call",
            Self::Pull => "pull",
            Self::Send => "send",
            Self::Tunnel => "tunnel",
        };
        format!("{name}: {outcome}")
    }
}

/// A call that appends its name to a file on the desktop, the *run log*, each time that it runs.
struct LoggedCall {
    name: String,
    outcome: String,
}

/// The operations that all the agents run, and the record of how they ended.
pub struct Workload {
    agent_home: PathBuf,
    downloads: PathBuf,
    /// The file on the desktop that shows how many times each command and bridge call ran.
    run_log: PathBuf,
    echo_address: SocketAddr,
    tunnel_port: u16,
    logged_calls: Mutex<Vec<LoggedCall>>,
    outcome_counts: Mutex<BTreeMap<String, usize>>,
}

impl Workload {
    /// Starts an echo server, and opens a tunnel to it.
    pub fn new(rig: &Rig) -> Self {
        let workload = Self {
            agent_home: rig.agent.path(""),
            downloads: rig.desktop.path("Downloads"),
            run_log: rig.desktop.path("Downloads/runs"),
            echo_address: start_echo_server(),
            tunnel_port: free_port(),
            logged_calls: Mutex::default(),
            outcome_counts: Mutex::default(),
        };
        workload.open_tunnel(&rig.agent);
        workload
    }

    /// Opens the tunnel to the echo server, and retries until the desktop is there to do it.
    pub fn open_tunnel(&self, agent: &Agent) {
        let args = json!({ "to": self.echo_address.to_string(), "local": self.tunnel_port });
        wait_until("the tunnel", || agent.call("tunnel", args.clone())["success"] == true);
    }

    /// Runs one random operation, and checks and records its outcome. `name` must be unique.
    pub fn run_operation(&self, name: &str, random: &mut Rng) {
        let operation = Operation::choose(random);
        let outcome = match operation {
            Operation::Command => self.run_command(name, random),
            Operation::BridgeCall => self.call_bridge(name),
            Operation::Pull => self.pull_file(name, &random_content(random)),
            Operation::Send => self.send_file(name, &random_content(random)),
            Operation::Tunnel => self.echo_through_tunnel(&random_content(random)).to_owned(),
        };

        let mut counts = self.outcome_counts.lock().unwrap();
        *counts.entry(operation.label(&outcome)).or_default() += 1;
    }

    /// Checks what ran against what each caller was told, and returns the count of each outcome.
    pub fn audit(self) -> BTreeMap<String, usize> {
        let run_log = read(&self.run_log);
        let mut run_counts = BTreeMap::<&str, usize>::new();
        for name in run_log.lines() {
            *run_counts.entry(name).or_default() += 1;
        }

        for LoggedCall { name, outcome } in self.logged_calls.into_inner().unwrap() {
            let run_count = run_counts.remove(name.as_str()).unwrap_or(0);
            let is_allowed = match outcome.as_str() {
                OK => run_count == 1,
                OUTCOME_UNKNOWN => run_count <= 1,
                _ => run_count == 0,
            };
            assert!(is_allowed, "{name} ended as {outcome}, and ran {run_count} times");
        }

        let outcome_counts = self.outcome_counts.into_inner().unwrap();
        for operation in Operation::ALL {
            let success = operation.label(OK);
            assert!(outcome_counts.contains_key(&success), "no {success:?} in {outcome_counts:?}");
        }
        outcome_counts
    }

    fn run_command(&self, name: &str, random: &mut Rng) -> String {
        let run_log = self.run_log.display();
        let tenths_of_a_second = random.u8(..3);
        let command = format!("echo {name} >> '{run_log}'; sleep 0.{tenths_of_a_second}");
        self.call_and_record(name, "shell_execute", json!({ "command": command }))
    }

    fn call_bridge(&self, name: &str) -> String {
        self.call_and_record(name, "un_append", json!({ "to": self.run_log, "line": name }))
    }

    fn pull_file(&self, name: &str, content: &[u8]) -> String {
        let source = self.downloads.join(name);
        let destination = self.agent_home.join(name);
        let path = write(source.join(TRANSFERRED_FILE), content);

        let outcome = self.call("pull_file", json!({ "path": path, "saveTo": destination }));
        assert_intact_or_absent(&destination, content, &outcome);

        remove_folder(&source);
        remove_folder(&destination);
        outcome
    }

    fn send_file(&self, name: &str, content: &[u8]) -> String {
        let source = self.agent_home.join(name);
        let destination = self.downloads.join(name);
        let path = write(source.join(TRANSFERRED_FILE), content);

        let outcome = self.call("send_files", json!({ "path": path, "dest": destination }));
        assert_intact_or_absent(&destination, content, &outcome);

        remove_folder(&source);
        remove_folder(&destination);
        outcome
    }

    /// Checks that the echo is whole, or else that the connection is reset. The connection must
    /// never end cleanly with only part of the data.
    fn echo_through_tunnel(&self, content: &[u8]) -> &'static str {
        match request_echo(self.tunnel_port, content) {
            Ok(echo) if echo == content => OK,
            Ok(echo) => {
                panic!("a tunnel gave {} bytes of {} as the whole", echo.len(), content.len())
            }
            // A read that times out fails with `WouldBlock`.
            Err(error) if error.kind() == ErrorKind::WouldBlock => panic!("a tunnel hung"),
            Err(_) => RESET,
        }
    }

    /// Makes a call that writes to the run log, and keeps its outcome for [`Self::audit`].
    fn call_and_record(&self, name: &str, verb: &str, args: Value) -> String {
        let outcome = self.call(verb, args);
        let record = LoggedCall { name: name.to_owned(), outcome: outcome.clone() };
        self.logged_calls.lock().unwrap().push(record);
        outcome
    }

    /// Calls a verb, asserts that a fault explains any failure, and returns the outcome.
    fn call(&self, verb: &str, args: Value) -> String {
        let mut cli = cli_in_home(&self.agent_home, &[verb, &args.to_string()]);
        let reply = PendingCall::start(&mut cli).finish();

        let outcome = reply["errorCode"].as_str().unwrap_or(OK);
        let is_expected_failure = outcome == OUTCOME_UNKNOWN || NOT_RUN.contains(&outcome);
        assert!(reply["success"] == true || is_expected_failure, "{verb}: {}", *reply);
        outcome.to_owned()
    }
}

/// Returns up to 2 MiB of random bytes. Every order of magnitude of size is about equally likely.
fn random_content(random: &mut Rng) -> Vec<u8> {
    // The limit is a power of two, from 16 bytes to 2 MiB.
    let size_limit = 1 << random.u32(4..22);
    let size = random.usize(..size_limit);
    let mut content = vec![0; size];
    random.fill(&mut content);
    content
}

/// Asserts that a transferred file arrived whole, or else that it is absent and the call failed.
fn assert_intact_or_absent(destination: &Path, content: &[u8], outcome: &str) {
    let path = destination.join(TRANSFERRED_FILE);
    match std::fs::read(&path) {
        Ok(arrived) => assert!(arrived == content, "{path:?} is corrupt, after {outcome}"),
        Err(error) => assert_ne!(outcome, OK, "{path:?} did not arrive: {error}"),
    }
}

fn remove_folder(folder: &Path) {
    // A transfer that failed may never have created its destination.
    std::fs::remove_dir_all(folder).or_debug("cannot remove a transfer's folder");
}

/// Starts a server that reads each request to its end, and only then sends all of it back.
fn start_echo_server() -> SocketAddr {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap();
    std::thread::spawn(move || {
        for connection in listener.incoming().flatten() {
            std::thread::spawn(move || serve_echo(connection).or_debug("an echo was cut short"));
        }
    });
    address
}

fn serve_echo(mut connection: TcpStream) -> io::Result<()> {
    let mut request = Vec::new();
    connection.read_to_end(&mut request)?;
    connection.write_all(&request)
}

/// Sends `content` to a port, and returns all that comes back.
fn request_echo(port: u16, content: &[u8]) -> io::Result<Vec<u8>> {
    let mut connection = TcpStream::connect(("127.0.0.1", port))?;
    connection.set_read_timeout(Some(WAIT_TIMEOUT))?;
    connection.write_all(content)?;
    connection.shutdown(Shutdown::Write)?;

    let mut echo = Vec::new();
    connection.read_to_end(&mut echo)?;
    Ok(echo)
}
