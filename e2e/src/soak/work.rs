//! What the soak's agents do, and what must hold of each outcome.

use std::collections::BTreeMap;
use std::io::{Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use serde_json::{Value, json};

use crate::agent::cli_in;
use crate::{Agent, PATIENCE, Pending, Rig, free_port, read, wait_until, write};

/// These say that the call did not run.
const NOT_RUN: [&str; 4] = ["no_desktop", "relay_unreachable", "busy", "bridge_unavailable"];
const UNKNOWN: &str = "outcome_unknown";

pub struct Workplace {
    agent_home: PathBuf,
    downloads: PathBuf,
    echo_server: String,
    tunnel_port: u16,
    /// Each call that appends its name to `runs`, with how it ended.
    calls: Mutex<Vec<(String, String)>>,
    outcomes: Mutex<BTreeMap<String, usize>>,
}

fn content(random: &mut fastrand::Rng) -> Vec<u8> {
    let size = 1 << random.u32(4..22);
    let mut content = vec![0; random.usize(..size)];
    random.fill(&mut content);
    content
}

/// It answers only once it has all of a request, and with all of it.
fn echo_server() -> String {
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = server.local_addr().unwrap().to_string();
    std::thread::spawn(move || {
        for mut connection in server.incoming().flatten() {
            std::thread::spawn(move || {
                let mut request = Vec::new();
                connection
                    .read_to_end(&mut request)
                    .and_then(|_| connection.write_all(&request))
            });
        }
    });
    address
}

impl Workplace {
    pub fn new(Rig { agent, desktop, .. }: &Rig) -> Self {
        let this = Self {
            agent_home: agent.path(""),
            downloads: desktop.path("Downloads"),
            echo_server: echo_server(),
            tunnel_port: free_port(),
            calls: Mutex::default(),
            outcomes: Mutex::default(),
        };
        this.open_tunnel(agent);
        this
    }

    /// A daemon that restarts has none.
    pub fn open_tunnel(&self, agent: &Agent) {
        let tunnel = json!({ "to": self.echo_server, "local": self.tunnel_port });
        wait_until("the tunnel", || agent.call("tunnel", tunnel.clone())["success"] == true);
    }

    pub fn act(&self, name: &str, random: &mut fastrand::Rng) {
        let (runs, here, there) =
            (self.downloads.join("runs"), self.agent_home.join(name), self.downloads.join(name));
        let (kind, outcome) = match random.u8(..6) {
            0 | 1 => {
                let command =
                    format!("echo {name} >> '{}'; sleep 0.{}", runs.display(), random.u8(..3));
                ("command", self.append(name, "shell_execute", json!({ "command": command })))
            }
            2 => {
                ("bridge call", self.append(name, "un_append", json!({ "to": runs, "line": name })))
            }
            3 => ("pull", self.transfer("pull_file", "saveTo", [&there, &here], &content(random))),
            4 => ("send", self.transfer("send_files", "dest", [&here, &there], &content(random))),
            _ => ("tunnel", self.echo(&content(random)).into()),
        };
        *self
            .outcomes
            .lock()
            .unwrap()
            .entry(format!("{kind}: {outcome}"))
            .or_default() += 1;
    }

    /// Gives `ok`, or the error's code.
    fn call(&self, verb: &str, args: Value) -> String {
        let reply =
            Pending::start(&mut cli_in(&self.agent_home, &[verb, &args.to_string()])).finish();
        let code = reply["errorCode"].as_str().unwrap_or("ok");
        assert!(
            reply["success"] == true || code == UNKNOWN || NOT_RUN.contains(&code),
            "{verb}: {}",
            *reply
        );
        code.to_owned()
    }

    fn append(&self, name: &str, verb: &str, args: Value) -> String {
        let outcome = self.call(verb, args);
        self.calls.lock().unwrap().push((name.to_owned(), outcome.clone()));
        outcome
    }

    fn transfer(
        &self,
        verb: &str,
        destination: &str,
        [from, to]: [&Path; 2],
        content: &[u8],
    ) -> String {
        let outcome =
            self.call(verb, json!({ "path": write(from.join("file"), content), destination: to }));
        match std::fs::read(to.join("file")) {
            Ok(arrived) => {
                assert!(
                    arrived == content,
                    "{verb} ended as {outcome}, and {} is corrupt",
                    to.display()
                )
            }
            Err(_) => assert_ne!(outcome, "ok", "{verb} left nothing in {}", to.display()),
        }
        [from, to]
            .iter()
            .for_each(|folder| drop(std::fs::remove_dir_all(folder)));
        outcome
    }

    /// A connection may be reset, but must never end as if it were whole.
    fn echo(&self, content: &[u8]) -> &'static str {
        let exchange = || {
            let (mut connection, mut answer) =
                (TcpStream::connect(("127.0.0.1", self.tunnel_port))?, Vec::new());
            connection.set_read_timeout(Some(PATIENCE))?;
            connection.write_all(content)?;
            connection.shutdown(Shutdown::Write)?;
            connection.read_to_end(&mut answer).map(|_| answer)
        };
        match exchange() {
            Ok(answer) => assert!(
                answer == content,
                "a tunnel gave {} bytes of {} as the whole",
                answer.len(),
                content.len()
            ),
            Err(cause) if cause.kind() == std::io::ErrorKind::WouldBlock => panic!("a tunnel hung"),
            Err(_) => return "reset",
        }
        "ok"
    }

    /// Holds what ran against what each caller was told, and gives the count of each outcome.
    pub fn audit(self) -> BTreeMap<String, usize> {
        let (runs, mut counts) = (read(self.downloads.join("runs")), BTreeMap::<_, usize>::new());
        runs.lines().for_each(|name| *counts.entry(name).or_default() += 1);
        for (name, outcome) in self.calls.into_inner().unwrap() {
            let count = counts.remove(name.as_str()).unwrap_or(0);
            let is_right = if outcome == UNKNOWN {
                count <= 1
            } else {
                count == usize::from(outcome == "ok")
            };
            assert!(is_right, "{name} ended as {outcome}, and ran {count} times");
        }
        let outcomes = self.outcomes.into_inner().unwrap();
        for kind in ["command", "bridge call", "pull", "send", "tunnel"] {
            assert!(
                outcomes.contains_key(&format!("{kind}: ok")),
                "no {kind} succeeded: {outcomes:?}"
            );
        }
        outcomes
    }
}
