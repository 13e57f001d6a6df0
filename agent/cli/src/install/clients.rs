//! The agent clients that are known, and where each keeps its skills and its MCP servers.

use std::path::PathBuf;

use adom_os::Home;
use adom_protocol::Result;

use super::Change;
use super::entry::{Format, Server};
use crate::client::endpoint::variable;

struct Client {
    name: &'static str,
    /// The client is here if this exists, or if `program` is on the PATH.
    sign: PathBuf,
    program: Option<&'static str>,
    config: PathBuf,
    format: Format,
    skills: Option<PathBuf>,
}

/// Those that are on this machine.
pub struct Clients {
    found: Vec<Client>,
    /// Always written, since several clients read it.
    claude_skills: PathBuf,
}

impl Clients {
    pub fn find() -> Result<Self> {
        const PLAIN: Format = Format::Json { key: "mcpServers", is_typed: false };
        const TYPED: Format = Format::Json { key: "mcpServers", is_typed: true };
        const VS_CODE: Format = Format::Json { key: "servers", is_typed: true };
        let home = Home::of_user()?;
        let settings = dirs::config_dir().unwrap_or_else(|| home.join(".config"));
        let chosen =
            |name, default: &str| variable(name).map_or_else(|| home.join(default), PathBuf::from);
        let client = |name, folder: PathBuf, program, file, format| Client {
            name,
            config: folder.join(file),
            sign: folder,
            program,
            format,
            skills: Some(home.join(".agents").join("skills")),
        };
        let claude = client(
            "Claude Code",
            chosen("CLAUDE_CONFIG_DIR", ""),
            Some("claude"),
            ".claude.json",
            TYPED,
        );
        let windsurf = client(
            "Windsurf",
            home.join(".codeium").join("windsurf"),
            None,
            "mcp_config.json",
            PLAIN,
        );
        let known = [
            Client { sign: claude.config.clone(), skills: None, ..claude },
            Client {
                skills: None,
                ..client(
                    "Claude Desktop",
                    settings.join("Claude"),
                    None,
                    "claude_desktop_config.json",
                    PLAIN,
                )
            },
            client(
                "Codex",
                chosen("CODEX_HOME", ".codex"),
                Some("codex"),
                "config.toml",
                Format::Toml,
            ),
            client("Cursor", home.join(".cursor"), Some("cursor-agent"), "mcp.json", PLAIN),
            client("Gemini CLI", home.join(".gemini"), Some("gemini"), "settings.json", PLAIN),
            client(
                "GitHub Copilot",
                chosen("COPILOT_HOME", ".copilot"),
                None,
                "mcp-config.json",
                TYPED,
            ),
            client("VS Code", settings.join("Code").join("User"), None, "mcp.json", VS_CODE),
            Client { skills: Some(windsurf.sign.join("skills")), ..windsurf },
        ];
        let is_here = |client: &Client| {
            client.sign.exists()
                || client.program.is_some_and(|program| which::which(program).is_ok())
        };
        Ok(Self {
            found: known.into_iter().filter(is_here).collect(),
            claude_skills: chosen("CLAUDE_CONFIG_DIR", ".claude").join("skills"),
        })
    }

    pub fn skill_folders(&self) -> Vec<PathBuf> {
        let mut folders = vec![self.claude_skills.clone()];
        folders.extend(self.found.iter().filter_map(|client| client.skills.clone()));
        folders.dedup();
        folders
    }

    pub fn register(&self, server: &Server) -> Vec<Change> {
        let register = |client: &Client| {
            Change::new(
                format!("MCP entry for {}", client.name),
                &client.config,
                server.register(&client.config, client.format),
            )
        };
        self.found.iter().map(register).collect()
    }
}
