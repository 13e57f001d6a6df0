//! Finding the process of the owner's browser, and connecting to its debugging port.

use std::net::Ipv4Addr;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use adom_log::LogError;
use serde::Deserialize;
use sysinfo::{Process, ProcessRefreshKind, ProcessStatus, ProcessesToUpdate, System, UpdateKind};
use tokio::net::TcpStream;
use tokio::time::timeout;
use url::Url;

use crate::browser::Browser;

const HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(40);
const MAX_VERSION_INFO_BYTES: u64 = 1 << 16;

/// One of the owner's browsers, which may or may not be running.
pub struct OwnersBrowser {
    pub program: PathBuf,
    /// The folder of the owner's profiles. The same program with another data folder counts as
    /// another browser.
    pub data_folder: PathBuf,
}

/// The main process of a running browser.
pub struct MainProcess {
    pub pid: u32,
    /// The debugging port that its command line names.
    fixed_port: Option<u16>,
}

/// Where a browser's debugging WebSocket is, on the loopback interface.
struct Endpoint {
    port: u16,
    path: String,
}

/// The answer of a debugging port at `/json/version`.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct VersionInfo {
    web_socket_debugger_url: String,
}

impl OwnersBrowser {
    /// Returns the browser's main process, if it is running.
    pub fn main_process(&self) -> Option<MainProcess> {
        let mut system = System::new().or_warn("cannot list the processes")?;
        let details = ProcessRefreshKind::nothing()
            .without_tasks()
            .with_cmd(UpdateKind::Always)
            .with_exe(UpdateKind::Always);
        let remove_dead_processes = true;
        system.refresh_processes_specifics(ProcessesToUpdate::All, remove_dead_processes, details);

        let lock_holder = lock_holder(&self.data_folder);
        let process = system
            .processes()
            .values()
            .filter(|process| process.status() != ProcessStatus::Zombie)
            .find(|process| self.is_main_process(process, lock_holder))?;
        let fixed_port = fixed_port_in(&command_line(process));
        Some(MainProcess { pid: process.pid().as_u32(), fixed_port })
    }

    fn is_main_process(&self, process: &Process, lock_holder: Option<u32>) -> bool {
        if lock_holder == Some(process.pid().as_u32()) {
            return true;
        }
        // On Windows no lock names the process, so it is recognized by its program and arguments.
        if !cfg!(windows) {
            return false;
        }
        if process.exe() != Some(&self.program) {
            return false;
        }
        let command_line = command_line(process);
        let is_child_process = command_line.contains("--type=");
        let has_other_data_folder = command_line.contains("--user-data-dir");
        !is_child_process && !has_other_data_folder
    }

    /// Connects to the browser, if it is running with a debugging port open.
    pub async fn connect(&self) -> Option<Arc<Browser>> {
        let Endpoint { port, path } = match self.main_process()?.fixed_port {
            Some(port) => ask_for_endpoint(port).await?,
            None => read_endpoint(&self.data_folder)?,
        };

        let stream = TcpStream::connect((Ipv4Addr::LOCALHOST, port)).await;
        let stream = stream.or_debug("cannot reach a debugging port")?;
        let handshake =
            tokio_tungstenite::client_async(format!("ws://127.0.0.1:{port}{path}"), stream);
        let outcome = timeout(HANDSHAKE_TIMEOUT, handshake).await;
        let outcome = outcome.or_debug("a debugging port did not answer")?;
        let (socket, _response) = outcome.or_debug("a debugging port refused the connection")?;
        Some(Browser::over_websocket(socket))
    }
}

/// Returns the id of the process that has locked a data folder. The lock is a symbolic link, whose
/// target is `<host name>-<process id>`.
fn lock_holder(data_folder: &Path) -> Option<u32> {
    let target = data_folder.join("SingletonLock").read_link().ok()?;
    let pid = target.to_str()?.rsplit('-').next()?;
    pid.parse().ok()
}

/// Returns a process's arguments as one string, because Chrome may itself have merged them.
fn command_line(process: &Process) -> String {
    let arguments: Vec<_> = process.cmd().iter().map(|word| word.to_string_lossy()).collect();
    arguments.join(" ")
}

/// Returns the debugging port in a command line. Port 0 lets the browser choose, and gives `None`.
fn fixed_port_in(command_line: &str) -> Option<u16> {
    let (_, rest) = command_line.split_once("--remote-debugging-port=")?;
    let port = rest.split(' ').next()?.parse().ok()?;
    if port == 0 { None } else { Some(port) }
}

/// Asks a known debugging port for the path of its WebSocket.
async fn ask_for_endpoint(port: u16) -> Option<Endpoint> {
    let url = Url::parse(&format!("http://127.0.0.1:{port}/json/version")).ok()?;
    let request =
        tokio::task::spawn_blocking(move || adom_fetch::get(&url, MAX_VERSION_INFO_BYTES));
    let response = request.await.or_warn("the request to a debugging port panicked")?;
    let json = response.or_debug("a debugging port did not answer")?;

    let info: VersionInfo = serde_json::from_slice(&json).or_debug("it is no debugging port")?;
    let socket_url = Url::parse(&info.web_socket_debugger_url).ok()?;
    Some(Endpoint { port, path: socket_url.path().to_owned() })
}

/// Reads the endpoint of a browser that chose its own port. Such a browser writes the port and the
/// WebSocket's path to a file, on one line each.
fn read_endpoint(data_folder: &Path) -> Option<Endpoint> {
    let text = std::fs::read_to_string(data_folder.join("DevToolsActivePort")).ok()?;
    let (port, path) = text.split_once('\n')?;
    Some(Endpoint { port: port.trim().parse().ok()?, path: path.trim().to_owned() })
}
