//! The agent clients that this program knows, and where each keeps its skills and MCP servers.

use std::path::{Path, PathBuf};

use adom_protocol::Result;

use super::mcp_entry::{ConfigFormat, JsonLayout, ServerEntry};
use super::report::FileReport;
use crate::env;

const JSON: ConfigFormat =
    ConfigFormat::Json(JsonLayout { servers_key: "mcpServers", names_transport: false });
const JSON_WITH_TRANSPORT: ConfigFormat =
    ConfigFormat::Json(JsonLayout { servers_key: "mcpServers", names_transport: true });
const VS_CODE_JSON: ConfigFormat =
    ConfigFormat::Json(JsonLayout { servers_key: "servers", names_transport: true });

/// A program that runs agents, such as Claude Code.
struct Client {
    name: &'static str,
    /// The client is installed if this path exists, or if `program` is on the PATH.
    marker: PathBuf,
    program: Option<&'static str>,
    mcp_config: PathBuf,
    format: ConfigFormat,
    /// The folder that the client reads skills from. It is `None` if the client reads no skills, or
    /// reads them from Claude Code's folder.
    skills: Option<PathBuf>,
}

impl Client {
    /// Describes a client that keeps its settings in `folder`.
    fn new(name: &'static str, folder: PathBuf, config_file: &str, format: ConfigFormat) -> Self {
        let mcp_config = folder.join(config_file);
        Self { name, marker: folder, program: None, mcp_config, format, skills: None }
    }

    fn with_program(self, program: &'static str) -> Self {
        Self { program: Some(program), ..self }
    }

    fn with_skills(self, folder: &Path) -> Self {
        Self { skills: Some(folder.to_owned()), ..self }
    }

    fn is_installed(&self) -> bool {
        if self.marker.exists() {
            return true;
        }
        self.program.is_some_and(|program| which::which(program).is_ok())
    }
}

/// The agent clients that are installed on this machine.
pub struct Clients {
    installed: Vec<Client>,
    /// Claude Code's folder of skills, which is always written because several clients read it.
    claude_skills: PathBuf,
}

impl Clients {
    pub fn find() -> Result<Self> {
        let user_home = adom_os::user_home_dir()?;
        let mut installed = known_clients(&user_home);
        installed.retain(Client::is_installed);

        let claude_folder = env::path_or("CLAUDE_CONFIG_DIR", user_home.join(".claude"));
        Ok(Self { installed, claude_skills: claude_folder.join("skills") })
    }

    /// Returns the folders that skills have to be written to.
    pub fn skill_folders(&self) -> Vec<PathBuf> {
        let mut folders = vec![self.claude_skills.clone()];
        folders.extend(self.installed.iter().filter_map(|client| client.skills.clone()));
        // `dedup` removes only adjacent repeats. That is enough, because `known_clients` lists the
        // clients that share a folder next to each other.
        folders.dedup();
        folders
    }

    /// Adds `entry` to the list of MCP servers of each client.
    pub fn register_mcp_server(&self, entry: &ServerEntry) -> Vec<FileReport> {
        let mut reports = Vec::new();
        for client in &self.installed {
            let outcome = entry.add_to_file(&client.mcp_config, client.format);
            let what = format!("MCP entry for {}", client.name);
            reports.push(FileReport::new(what, &client.mcp_config, outcome));
        }
        reports
    }
}

fn known_clients(user_home: &Path) -> Vec<Client> {
    let settings = dirs::config_dir().unwrap_or_else(|| user_home.join(".config"));
    let shared_skills = user_home.join(".agents").join("skills");
    let codex = env::path_or("CODEX_HOME", user_home.join(".codex"));
    let copilot = env::path_or("COPILOT_HOME", user_home.join(".copilot"));
    let windsurf = user_home.join(".codeium").join("windsurf");
    let windsurf_skills = windsurf.join("skills");

    vec![
        claude_code(user_home),
        Client::new("Claude Desktop", settings.join("Claude"), "claude_desktop_config.json", JSON),
        Client::new("Codex", codex, "config.toml", ConfigFormat::Toml)
            .with_program("codex")
            .with_skills(&shared_skills),
        Client::new("Cursor", user_home.join(".cursor"), "mcp.json", JSON)
            .with_program("cursor-agent")
            .with_skills(&shared_skills),
        Client::new("Gemini CLI", user_home.join(".gemini"), "settings.json", JSON)
            .with_program("gemini")
            .with_skills(&shared_skills),
        Client::new("GitHub Copilot", copilot, "mcp-config.json", JSON_WITH_TRANSPORT)
            .with_skills(&shared_skills),
        Client::new("VS Code", settings.join("Code").join("User"), "mcp.json", VS_CODE_JSON)
            .with_skills(&shared_skills),
        Client::new("Windsurf", windsurf, "mcp_config.json", JSON).with_skills(&windsurf_skills),
    ]
}

fn claude_code(user_home: &Path) -> Client {
    let folder = env::path_or("CLAUDE_CONFIG_DIR", user_home.to_owned());
    let mut client = Client::new("Claude Code", folder, ".claude.json", JSON_WITH_TRANSPORT);
    // `folder` is normally the user's home, which exists even without Claude Code. So the config
    // file is the sign that Claude Code is installed.
    client.marker = client.mcp_config.clone();
    client.with_program("claude")
}
