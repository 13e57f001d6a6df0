//! Small helpers that the tests of several areas share.

use std::collections::BTreeMap;
use std::fs::{File, Permissions};
use std::net::TcpStream;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::time::{Duration, SystemTime};

use adom_e2e::{Agent, Desktop, Reply, wait_for, wait_until};
use serde_json::{Value, json};
use tungstenite::{ClientRequestBuilder, HandshakeError};

/// The number of bytes in a mebibyte.
pub const MIB: u64 = 1 << 20;

/// The most memory, in megabytes, that a process may use to stream any amount of data.
pub const STREAMING_MEMORY_LIMIT_MB: u64 = 64;

/// The address that a web page would send as its `Origin` header. Nothing connects to it.
pub const WEB_PAGE_ORIGIN: &str = "https://site.example";

/// A line of shell that waits until the test makes the file `go` in the owner's home.
pub const UNTIL_GO: &str = "until [ -e ~/go ]; do sleep 0.05; done";

/// Makes the arguments of `shell_execute`, with the reason that a prompt needs.
pub fn command(line: &str) -> Value {
    json!({ "command": line, "reason": "Needed for a test." })
}

/// Makes the arguments of `shell_execute` for a command that must not time out during the test.
pub fn long_command(line: &str) -> Value {
    json!({ "command": line, "timeoutSeconds": 300 })
}

/// Makes one entry for the `calls` argument of `batch`.
pub fn batch_step(verb: &str, args: Value) -> Value {
    json!({ "verb": verb, "args": args })
}

/// Returns the JSON object `base` with the fields of the object `extra` added.
pub fn with_fields(mut base: Value, extra: Value) -> Value {
    for (name, value) in extra.as_object().unwrap() {
        base[name] = value.clone();
    }
    base
}

/// Runs a command that does nothing, to learn from the reply whether the agent may run commands.
///
/// The call gives no reason, so without a grant it fails with `reason_required` at once.
#[track_caller]
pub fn try_a_command(agent: &Agent) -> Reply {
    agent.call("shell_execute", json!({ "command": "true" }))
}

/// Asks the relay for a new pairing, and returns it as an entry for `servers` in `config.json`.
#[track_caller]
pub fn server_config(agent: &Agent) -> Value {
    agent.run(&["setup_desktop"])["server_config"].clone()
}

/// Waits until the agent's desktop answers a call.
#[track_caller]
pub fn wait_until_reachable(agent: &Agent) {
    wait_until("the desktop to answer", || agent.run(&["ping"])["success"] == true);
}

/// Kills the daemon as a crash would, starts it again, and waits until it answers the agent.
#[track_caller]
pub fn crash_and_restart(desktop: &mut Desktop, agent: &Agent) {
    desktop.kill();
    desktop.start(&[]);
    wait_until_reachable(agent);
}

/// Waits for a command to write its process id into `file`, in the owner's home, and returns it.
#[track_caller]
pub fn pid_in(desktop: &Desktop, file: &str) -> u32 {
    wait_for("a process id", || {
        let line = desktop.read(file);
        line.strip_suffix('\n')?.parse().ok()
    })
}

/// Converts a number in a reply to a process id.
#[track_caller]
pub fn as_pid(number: &Value) -> u32 {
    number.as_u64().unwrap().try_into().unwrap()
}

/// Converts a number in a reply to a TCP port.
#[track_caller]
pub fn as_port(number: &Value) -> u16 {
    number.as_u64().unwrap().try_into().unwrap()
}

/// Asserts that `part` occurs in `text`, and shows both if it does not.
#[track_caller]
pub fn assert_contains(text: &str, part: &str) {
    assert!(text.contains(part), "{part:?} is not in {text:?}");
}

/// Makes the value that [`adom_e2e::tree`] returns for a folder of these names and contents.
pub fn tree_of(entries: &[(&str, &str)]) -> BTreeMap<String, String> {
    entries
        .iter()
        .map(|(name, content)| (name.to_string(), content.to_string()))
        .collect()
}

/// Returns the read, write and execute bits of a file or folder.
#[track_caller]
pub fn mode_of(path: impl AsRef<Path>) -> u32 {
    let metadata = path.as_ref().metadata().unwrap();
    metadata.permissions().mode() & 0o777
}

/// Sets the permission bits of a file or folder.
#[track_caller]
pub fn set_mode(path: impl AsRef<Path>, mode: u32) {
    std::fs::set_permissions(path, Permissions::from_mode(mode)).unwrap();
}

/// Sets the time at which a file was last modified.
#[track_caller]
pub fn set_modified(path: impl AsRef<Path>, time: SystemTime) {
    let file = File::open(path).unwrap();
    file.set_modified(time).unwrap();
}

/// Returns the time that lies `seconds` after the start of 1970.
pub fn unix_time(seconds: u64) -> SystemTime {
    SystemTime::UNIX_EPOCH + Duration::from_secs(seconds)
}

/// Encodes text as little-endian UTF-16, without adding a byte-order mark.
pub fn utf16le(text: &str) -> Vec<u8> {
    text.encode_utf16().flat_map(u16::to_le_bytes).collect()
}

/// Opens a WebSocket to a loopback port as a web page would, and returns the HTTP status.
pub fn websocket_status_from_a_web_page(port: u16, path: &str, authorization: &str) -> u16 {
    let url = format!("ws://127.0.0.1:{port}{path}").parse().unwrap();
    let request = ClientRequestBuilder::new(url)
        .with_header("Origin", WEB_PAGE_ORIGIN)
        .with_header("Authorization", authorization);
    let connection = TcpStream::connect(("127.0.0.1", port)).unwrap();

    let status = match tungstenite::client(request, connection) {
        Ok((_socket, response)) => response.status(),
        Err(HandshakeError::Failure(tungstenite::Error::Http(response))) => response.status(),
        Err(error) => panic!("{error}"),
    };
    status.as_u16()
}

/// Makes the daemon believe that all that is now in Downloads arrived years ago. No test can set a
/// file's time of creation, so this rewrites the daemon's own record. It restarts the daemon.
pub fn age_downloads(rig: &mut adom_e2e::Rig) {
    let file = rig.desktop.path(".adom/downloads.json");
    rig.desktop.kill();
    adom_os::store::remove(&file).unwrap();
    rig.restart_daemon();
    adom_e2e::wait_until("the inventory of Downloads", || file.exists());
    rig.desktop.kill();

    let mut inventory: Value = serde_json::from_str(&adom_e2e::read(&file)).unwrap();
    for entry in inventory["entries"].as_array_mut().unwrap() {
        entry["arrivedAt"] = json!(1_000_000_000);
    }
    adom_e2e::write(file, inventory.to_string());
    rig.restart_daemon();
}
