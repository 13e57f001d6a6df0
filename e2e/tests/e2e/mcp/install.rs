//! Setting up an agent's machine.

use std::fs::Permissions;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::process::Command;

use adom_e2e::{Agent, Pending, Reply, executable, read, tree, write};
use serde_json::{Value, json};

/// With bash as the only program on the PATH, so that this machine's own clients are not found.
fn install(agent: &Agent) -> Reply {
    write(agent.path("bin/bash"), "");
    std::fs::set_permissions(agent.path("bin/bash"), Permissions::from_mode(0o755)).unwrap();
    Pending::start(agent.cli(&["install"]).env("PATH", agent.path("bin"))).finish()
}

#[test]
fn the_clients_that_are_here_get_an_entry_and_a_second_run_changes_nothing() {
    let agent = Agent::idle();
    let claude = write(
        agent.path("dotfiles/claude.json"),
        r#"{"theme":"dark","mcpServers":{"other":{"command":"x"}}}"#,
    );
    std::fs::set_permissions(&claude, Permissions::from_mode(0o640)).unwrap();
    symlink(&claude, agent.path(".claude.json")).unwrap();
    let codex = write(agent.path(".codex/config.toml"), "# mine\r\nmodel = 'o'\r\n");
    let code = write(agent.path(".config/Code/User/mcp.json"), "\u{feff}{\n  // mine\n}\n");
    std::fs::create_dir(agent.path(".cursor")).unwrap();
    install(&agent).ok();

    let parsed = |path| serde_json::from_str::<Value>(&read(path)).unwrap();
    let entry = json!({ "type": "stdio", "command": executable("adom-desktop"), "args": ["mcp"], "env": { "ADOM_HOME": agent.path(".adom") } });
    assert_eq!(
        parsed(claude.clone()),
        json!({ "theme": "dark", "mcpServers": { "other": { "command": "x" }, "adom-desktop": entry } })
    );
    assert_eq!(claude.metadata().unwrap().permissions().mode() & 0o777, 0o640);
    assert_eq!(
        parsed(agent.path(".cursor/mcp.json"))["mcpServers"]["adom-desktop"]["args"],
        json!(["mcp"])
    );
    assert!(
        read(codex)
            .starts_with("# mine\r\nmodel = 'o'\r\n\r\n[mcp_servers.adom-desktop]\r\ncommand = ")
    );
    assert!(read(code).starts_with("\u{feff}{\n  // mine\n  \"servers\": {"));
    assert!(!agent.path(".gemini").exists());
    for folder in [".claude", ".agents"] {
        assert!(
            read(agent.path(folder).join("skills/adom-desktop/SKILL.md"))
                .contains("name: adom-desktop")
        );
    }

    let before = tree(agent.path(""));
    assert!(
        install(&agent)
            .ok()
            .column("files", "result")
            .iter()
            .all(|result| result == "unchanged")
    );
    assert_eq!(tree(agent.path("")), before);
}

#[test]
fn a_config_that_cannot_be_read_is_left_and_the_rest_is_done() {
    let agent = Agent::idle();
    let wide: Vec<_> = "\u{feff}{}".encode_utf16().flat_map(u16::to_le_bytes).collect();
    let files = [
        (".cursor/mcp.json", &wide[..], "not UTF-8"),
        (".gemini/settings.json", b"{\n\"a\": [}", "line 2"),
    ];
    files
        .iter()
        .for_each(|(name, content, _)| drop(write(agent.path(name), content)));
    let reply = install(&agent);
    assert_eq!(reply["success"], false);
    for (name, content, cause) in files {
        assert_eq!(std::fs::read(agent.path(name)).unwrap(), content);
        assert!(reply.column("files", "note").iter().any(|note| note.contains(cause)), "{reply:?}");
    }
    assert!(agent.path(".claude/skills/adom-desktop/SKILL.md").exists());
}

#[test]
fn bash_completes_verbs_and_flags() {
    let agent = Agent::idle();
    install(&agent).ok();
    let script = r#". "$0"; COMP_WORDS=(adom-desktop "$@"); COMP_CWORD=$#
        $(complete -p adom-desktop | sed 's/.*-F //') "${!#}" "${COMP_WORDS[-2]}"; echo "${COMPREPLY[*]}""#;
    for (words, completed) in [
        ("shell_e", "shell_execute"),
        ("--tar", "--target"),
        ("--target laptop pull_f", "pull_file"),
        ("mcp --top", "--topics"),
    ] {
        let mut bash = Command::new("bash");
        bash.args(["-c", script])
            .arg(agent.path(".local/share/bash-completion/completions/adom-desktop"));
        assert_eq!(
            String::from_utf8(bash.args(words.split(' ')).output().unwrap().stdout)
                .unwrap()
                .trim(),
            completed
        );
    }
}
