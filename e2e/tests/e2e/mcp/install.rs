//! `adom-desktop install`, which sets up an agent's MCP clients, skill and shell completion.

use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;
use std::process::Command;

use adom_e2e::{Agent, PendingCall, Reply, executable, read, tree, write};
use serde_json::{Value, json};

/// Runs `install` with a PATH of its own, so that it finds none of this machine's real clients.
///
/// The only program on that PATH is an empty `bash`, which makes `install` set up completion.
fn install(agent: &Agent) -> Reply {
    let bash = write(agent.path("bin/bash"), "");
    fs::set_permissions(bash, Permissions::from_mode(0o755)).unwrap();

    let mut cli = agent.cli(&["install"]);
    cli.env("PATH", agent.path("bin"));
    PendingCall::start(&mut cli).finish()
}

/// Reads and parses a JSON file.
fn read_json(path: &Path) -> Value {
    serde_json::from_str(&read(path)).unwrap()
}

#[test]
fn the_clients_that_are_here_get_an_entry_and_a_second_run_changes_nothing() {
    let agent = Agent::without_relay();
    // Claude's config is a symbolic link.
    let claude_config = write(
        agent.path("dotfiles/claude.json"),
        r#"{"theme":"dark","mcpServers":{"other":{"command":"x"}}}"#,
    );
    fs::set_permissions(&claude_config, Permissions::from_mode(0o640)).unwrap();
    symlink(&claude_config, agent.path(".claude.json")).unwrap();
    // Codex's has CRLF line ends.
    let codex_config = write(agent.path(".codex/config.toml"), "# mine\r\nmodel = 'o'\r\n");
    // VS Code's has a byte order mark and a comment.
    let vscode_config =
        write(agent.path(".config/Code/User/mcp.json"), "\u{feff}{\n  // mine\n}\n");
    // Cursor has only its folder, and Gemini is absent.
    fs::create_dir(agent.path(".cursor")).unwrap();

    install(&agent).ok();

    let expected_claude_config = json!({
        "theme": "dark",
        "mcpServers": {
            "other": { "command": "x" },
            "adom-desktop": {
                "type": "stdio",
                "command": executable("adom-desktop"),
                "args": ["mcp"],
                "env": { "ADOM_HOME": agent.path(".adom") },
            },
        },
    });
    assert_eq!(read_json(&claude_config), expected_claude_config);
    let claude_mode = claude_config.metadata().unwrap().permissions().mode();
    assert_eq!(claude_mode & 0o777, 0o640);

    let cursor_config = read_json(&agent.path(".cursor/mcp.json"));
    assert_eq!(cursor_config["mcpServers"]["adom-desktop"]["args"], json!(["mcp"]));
    let codex_start = "# mine\r\nmodel = 'o'\r\n\r\n[mcp_servers.adom-desktop]\r\ncommand = ";
    assert!(read(codex_config).starts_with(codex_start));
    assert!(read(vscode_config).starts_with("\u{feff}{\n  // mine\n  \"servers\": {"));
    assert!(!agent.path(".gemini").exists());
    for folder in [".claude", ".agents"] {
        let skill = read(agent.path(folder).join("skills/adom-desktop/SKILL.md"));
        assert!(skill.contains("name: adom-desktop"));
    }

    let files_before = tree(agent.path(""));
    let second_run = install(&agent).ok();
    for result in second_run.column("files", "result") {
        assert_eq!(result, "unchanged");
    }
    assert_eq!(tree(agent.path("")), files_before);
}

/// A client's config file that `install` cannot parse.
struct UnreadableConfig {
    path: &'static str,
    content: Vec<u8>,
    /// Part of the note that the reply must have about the file.
    expected_note: &'static str,
}

#[test]
fn a_config_that_cannot_be_read_is_left_and_the_rest_is_done() {
    let agent = Agent::without_relay();
    let utf16 = "\u{feff}{}".encode_utf16().flat_map(u16::to_le_bytes);
    let configs = [
        UnreadableConfig {
            path: ".cursor/mcp.json",
            content: utf16.collect(),
            expected_note: "not UTF-8",
        },
        UnreadableConfig {
            path: ".gemini/settings.json",
            content: b"{\n\"a\": [}".to_vec(),
            expected_note: "line 2",
        },
    ];
    for config in &configs {
        write(agent.path(config.path), &config.content);
    }

    let reply = install(&agent);

    assert_eq!(reply["success"], false);
    let notes = reply.column("files", "note");
    for config in configs {
        assert_eq!(fs::read(agent.path(config.path)).unwrap(), config.content);
        assert!(notes.iter().any(|note| note.contains(config.expected_note)), "{reply:?}");
    }
    assert!(agent.path(".claude/skills/adom-desktop/SKILL.md").exists());
}

/// A bash script that does what a press of Tab does, and prints the completions. `$0` is the
/// completion file, and the arguments are the words typed after `adom-desktop`.
///
/// The `complete -p` line finds the name of the completion function, and calls that function.
const PRESS_TAB_SCRIPT: &str = r#"
. "$0"
COMP_WORDS=(adom-desktop "$@")
COMP_CWORD=$#
$(complete -p adom-desktop | sed 's/.*-F //') "${!#}" "${COMP_WORDS[-2]}"
echo "${COMPREPLY[*]}"
"#;

/// Returns what bash offers for the last word of `adom-desktop <typed>`.
fn complete(agent: &Agent, typed: &str) -> String {
    let completion_file = agent.path(".local/share/bash-completion/completions/adom-desktop");
    let mut bash = Command::new("bash");
    bash.args(["-c", PRESS_TAB_SCRIPT]).arg(completion_file);
    bash.args(typed.split(' '));

    let output = bash.output().unwrap();
    String::from_utf8(output.stdout).unwrap().trim().to_owned()
}

#[test]
fn bash_completes_verbs_and_flags() {
    let agent = Agent::without_relay();

    install(&agent).ok();

    assert_eq!(complete(&agent, "shell_e"), "shell_execute");
    assert_eq!(complete(&agent, "--tar"), "--target");
    assert_eq!(complete(&agent, "--target laptop pull_f"), "pull_file");
    assert_eq!(complete(&agent, "mcp --top"), "--topics");
}
