//! Helpers that the Fusion bridge's tests share.

use std::path::{Path, PathBuf};
use std::process::Command;

use adom_e2e::{Desktop, Reply, Rig, Site, crate_path, free_port, python, read, stdout_of};
use serde_json::{Value, json};

/// Starts a rig whose only grant is `app:fusion`.
pub fn start_rig() -> Rig {
    start_rig_with(&[], |_| {})
}

/// Does as [`start_rig`] does. `prepare` may change the desktop before its daemon starts.
pub fn start_rig_with(daemon_flags: &[&str], prepare: impl FnOnce(&mut Desktop)) -> Rig {
    let rig = Rig::with(daemon_flags, |desktop| {
        // The default port may belong to a real Fusion on this machine.
        desktop.configure("fusion_mcp_port", free_port().into());
        prepare(desktop);
    });
    rig.desktop.owner(&["grant", "app:fusion"]);
    rig
}

/// Returns the path of a file in `fixtures/fusion`.
pub fn fixture(name: &str) -> PathBuf {
    crate_path("fixtures/fusion").join(name)
}

/// Calls a verb on a file that is on the desktop. Such a call needs no running Fusion.
#[track_caller]
pub fn call_on_file(rig: &Rig, verb: &str, file: &Path, mut args: Value) -> Reply {
    args["filePath"] = json!(file);
    rig.agent.call(verb, args)
}

/// Calls `fusion_board_info` on a board, schematic or library, which must succeed.
#[track_caller]
pub fn board_info(rig: &Rig, file: &Path, args: Value) -> Reply {
    call_on_file(rig, "fusion_board_info", file, args).ok()
}

/// The outcome of a verb that makes one file.
pub struct Export {
    pub reply: Reply,
    /// Where the file is on the agent's machine.
    pub path: String,
}

impl Export {
    /// Returns the content of the file.
    pub fn text(&self) -> String {
        read(&self.path)
    }
}

/// Calls a verb that makes a file from `source`, and saves it in a new folder of the agent's.
#[track_caller]
pub fn export(rig: &Rig, verb: &str, source: &Path, mut args: Value) -> Export {
    let folder_name = fastrand::u64(..).to_string();
    args["saveTo"] = json!(rig.agent.path(&folder_name));

    let reply = call_on_file(rig, verb, source, args).ok();
    let path = reply["files"][0]["path"].as_str().unwrap().to_owned();
    Export { reply, path }
}

/// Runs a Python script that needs only the standard library, and returns what it prints.
#[track_caller]
pub fn run_python(script: &str, args: &[impl AsRef<Path>]) -> String {
    let mut command = Command::new("/usr/bin/python3");
    command.args(["-c", script]);
    for argument in args {
        command.arg(argument.as_ref());
    }
    stdout_of(&mut command)
}

/// How the stand-in for Fusion's MCP server sends its responses. The protocol allows both.
#[derive(Clone, Copy)]
pub enum ResponseFormat {
    Json,
    EventStream,
}

/// Starts a stand-in for the MCP server inside Fusion. Port 0 asks for any free port.
pub fn start_mcp_server(port: u16, format: ResponseFormat) -> Site {
    start_mcp_server_named("MCP Server Adapter", port, format)
}

/// Does as [`start_mcp_server`] does, with a server that introduces itself by `name`.
pub fn start_mcp_server_named(name: &str, port: u16, format: ResponseFormat) -> Site {
    let format = match format {
        ResponseFormat::Json => "json",
        ResponseFormat::EventStream => "stream",
    };
    let script = fixture("mcp_server.py");
    let args = [script.to_str().unwrap(), &port.to_string(), format, name];
    Site::serve(Command::new(python()), &args)
}
