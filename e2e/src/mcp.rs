//! The official Python MCP client, connected to an agent's `adom-desktop mcp`.

use std::cell::Cell;
use std::fs::File;
use std::io::Write;
use std::path::PathBuf;
use std::process::Stdio;

use serde_json::{Value, json};

use crate::process::isolated;
use crate::{Agent, Process, executable, read, wait_for};

pub struct McpClient {
    process: Process,
    output: PathBuf,
    calls: Cell<u64>,
}

/// What a tool gave.
#[derive(Debug)]
pub struct ToolResult {
    pub raw: Value,
    /// The JSON of its first block.
    pub reply: Value,
}

impl McpClient {
    /// `mode` is `auto` for the newest protocol that both speak, or `legacy` for the one with a handshake.
    pub fn start(agent: &Agent, mode: &str, flags: &[&str]) -> Self {
        let server = executable("adom-desktop");
        let python = crate::python();
        let output = agent.path(&format!("mcp-{}", fastrand::u64(..)));
        let mut command = isolated(&python, &agent.path(""));
        command.envs(
            agent
                .cli(&[])
                .get_envs()
                .filter_map(|(name, value)| Some((name, value?))),
        );
        command
            .arg(concat!(env!("CARGO_MANIFEST_DIR"), "/peers/mcp_client.py"))
            .arg(mode)
            .arg(server)
            .arg("mcp")
            .args(flags);
        let process =
            Process::spawn(command.stdin(Stdio::piped()).stdout(File::create(&output).unwrap()));
        Self { process, output, calls: Cell::new(0) }
    }

    fn lines(&self) -> Vec<Value> {
        read(&self.output)
            .lines()
            .filter_map(|line| serde_json::from_str(line).ok())
            .collect()
    }

    fn order(&self, order: Value) {
        writeln!(self.process.0.stdin.as_ref().unwrap(), "{order}").unwrap();
    }

    /// The result of `tools/list`.
    pub fn listed(&self) -> Value {
        wait_for("the tools", || self.lines().first().map(|line| line["listed"].clone()))
    }

    pub fn begin(&self, tool: &str, args: Value) -> u64 {
        let id = self.calls.replace(self.calls.get() + 1);
        self.order(json!({ "id": id, "tool": tool, "args": args }));
        id
    }

    pub fn cancel(&self, id: u64) {
        self.order(json!({ "cancel": id }));
    }

    /// The notifications so far.
    pub fn progress(&self, id: u64) -> Vec<Value> {
        self.lines()
            .into_iter()
            .filter(|line| line["id"] == id && line["progress"].is_number())
            .collect()
    }

    #[track_caller]
    pub fn finish(&self, id: u64) -> ToolResult {
        let is_result = |line: &Value| line["id"] == id && line["result"].is_object();
        let raw =
            wait_for("a tool's result", || self.lines().into_iter().find(is_result))["result"]
                .take();
        let reply =
            serde_json::from_str(raw["content"][0]["text"].as_str().unwrap_or("null")).unwrap();
        ToolResult { raw, reply }
    }

    #[track_caller]
    pub fn call(&self, tool: &str, args: Value) -> ToolResult {
        self.finish(self.begin(tool, args))
    }

    /// Ends the session as a client does, by closing the server's input.
    pub fn close(mut self) {
        self.process.0.stdin.take();
        assert!(self.process.wait().success());
    }
}

impl ToolResult {
    #[track_caller]
    pub fn ok(self) -> Value {
        assert!(self.reply["success"] == true && self.raw["isError"] == false, "{}", self.raw);
        self.reply
    }

    /// Each image's base64.
    pub fn images(&self) -> Vec<&str> {
        let blocks = self.raw["content"].as_array().unwrap().iter();
        blocks
            .filter(|block| block["mimeType"] == "image/png")
            .map(|block| block["data"].as_str().unwrap())
            .collect()
    }
}
