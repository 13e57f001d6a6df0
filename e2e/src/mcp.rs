//! The official Python MCP client, connected to an agent's `adom-desktop mcp`.
//!
//! The client runs in `peers/mcp_client.py`, which takes commands and prints events as JSON lines.

use std::cell::Cell;
use std::fs::File;
use std::io::Write;
use std::path::PathBuf;
use std::process::Stdio;

use serde_json::{Value, json};

use crate::agent::Agent;
use crate::files::read;
use crate::isolation::{copy_environment, isolated_command};
use crate::process::Process;
use crate::programs::{crate_path, executable, python};
use crate::wait::wait_for;

/// One MCP session.
pub struct McpClient {
    process: Process,
    events_path: PathBuf,
    next_call_id: Cell<u64>,
}

impl McpClient {
    /// Starts the client, which starts `adom-desktop mcp` with `server_flags`.
    ///
    /// `mode` is `auto` for the newest protocol that client and server share, or `legacy` for the
    /// protocol that begins with a handshake.
    pub fn start(agent: &Agent, mode: &str, server_flags: &[&str]) -> Self {
        let events_path = agent.path(&format!("mcp-{}", fastrand::u64(..)));
        let events_file = File::create(&events_path).unwrap();

        let mut command = isolated_command(&python(), &agent.path(""));
        // The client passes its environment on to the server, which needs that of the agent's CLI.
        copy_environment(&agent.cli(&[]), &mut command);
        command
            .arg(crate_path("peers/mcp_client.py"))
            .arg(mode)
            .arg(executable("adom-desktop"))
            .arg("mcp")
            .args(server_flags)
            .stdin(Stdio::piped())
            .stdout(events_file);

        let process = Process::spawn(&mut command);
        Self { process, events_path, next_call_id: Cell::new(0) }
    }

    /// Waits for the result of `tools/list`, which the client requests as it starts.
    pub fn list_tools(&self) -> Value {
        let first_event = wait_for("the tools", || self.events().into_iter().next());
        first_event["listed"].clone()
    }

    /// Calls a tool, and waits for its result.
    #[track_caller]
    pub fn call(&self, tool: &str, args: Value) -> ToolResult {
        let id = self.begin(tool, args);
        self.finish(id)
    }

    /// Starts to call a tool, and returns the call's ID.
    pub fn begin(&self, tool: &str, args: Value) -> u64 {
        let id = self.next_call_id.get();
        self.next_call_id.set(id + 1);
        self.send(json!({ "id": id, "tool": tool, "args": args }));
        id
    }

    /// Cancels a call that is running.
    pub fn cancel(&self, id: u64) {
        self.send(json!({ "cancel": id }));
    }

    /// Returns the progress notifications that a call has had so far.
    pub fn progress(&self, id: u64) -> Vec<Value> {
        self.events()
            .into_iter()
            .filter(|event| event["id"] == id && event["progress"].is_number())
            .collect()
    }

    /// Waits for the result of a call.
    #[track_caller]
    pub fn finish(&self, id: u64) -> ToolResult {
        let mut event = wait_for("a tool's result", || {
            let mut events = self.events().into_iter();
            events.find(|event| event["id"] == id && event["result"].is_object())
        });

        let raw = event["result"].take();
        let reply = match raw["content"][0]["text"].as_str() {
            Some(text) => serde_json::from_str(text).unwrap(),
            None => Value::Null,
        };
        ToolResult { raw, reply }
    }

    /// Ends the session as a client does, by closing the server's input, and asserts a clean exit.
    pub fn close(mut self) {
        // The client closes the server's input once its own input is closed.
        self.process.child.stdin = None;
        let status = self.process.wait();
        assert!(status.success());
    }

    fn send(&self, command: Value) {
        let mut stdin = self.process.child.stdin.as_ref().unwrap();
        writeln!(stdin, "{command}").unwrap();
    }

    /// Returns the events so far, without a last line that is only partly written.
    fn events(&self) -> Vec<Value> {
        read(&self.events_path)
            .lines()
            .filter_map(|line| serde_json::from_str(line).ok())
            .collect()
    }
}

/// The result of one tool call.
#[derive(Debug)]
pub struct ToolResult {
    /// The whole result, as MCP defines it.
    pub raw: Value,
    /// The verb's reply, parsed from the first content block. It is null if that holds no text.
    pub reply: Value,
}

impl ToolResult {
    /// Asserts that the call succeeded, and returns the verb's reply.
    #[track_caller]
    pub fn ok(self) -> Value {
        assert_eq!(self.reply["success"], true, "{}", self.raw);
        assert_eq!(self.raw["isError"], false, "{}", self.raw);
        self.reply
    }

    /// Returns the base64 data of each PNG image in the result.
    pub fn images(&self) -> Vec<&str> {
        let blocks = self.raw["content"].as_array().unwrap();
        blocks
            .iter()
            .filter(|block| block["mimeType"] == "image/png")
            .map(|block| block["data"].as_str().unwrap())
            .collect()
    }
}
