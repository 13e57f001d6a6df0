//! Web servers on free loopback ports.

use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::files::{names_in, read, scratch, sha256, write};
use crate::process::Process;
use crate::programs::{SYSTEM_PYTHON, crate_path, run_to_success};
use crate::wait::wait_for;

const LOG_FILE: &str = ".log";
const BYTE_ORDER_MARK: char = '\u{feff}';

/// A web server that runs in a scratch folder. It stops when this is dropped.
pub struct Site {
    /// The port that the server listens on.
    pub port: u16,
    _server: Process,
    folder: TempDir,
}

impl Site {
    /// Starts a server of static files. Write them to [`Self::path`].
    pub fn start() -> Self {
        // `-u` makes Python print at once, so that the port that it picks reaches the log.
        let args = ["-um", "http.server", "--bind", "127.0.0.1", "0"];
        Self::serve(Command::new(SYSTEM_PYTHON), &args)
    }

    /// Starts a site whose pages have a sign-in form, frames, a download and a WebSocket.
    pub fn shop() -> Self {
        Self::shop_with_python(Command::new(SYSTEM_PYTHON))
    }

    /// Starts [`Self::shop`] with the caller's command for Python, such as one in another network.
    pub fn shop_with_python(mut python: Command) -> Self {
        python.arg(crate_path("fixtures/shop.py"));
        Self::serve(python, &[])
    }

    /// Starts a site with sign-in forms, which logs "received PATH VALUES" for each that is sent.
    pub fn sign_in() -> Self {
        let mut python = Command::new(SYSTEM_PYTHON);
        python.arg(crate_path("fixtures/sign_in.py"));
        Self::serve(python, &[])
    }

    /// Starts a stand-in for Adom Hydrogen's control API.
    pub fn hydrogen() -> Self {
        let mut python = Command::new(SYSTEM_PYTHON);
        python.arg(crate_path("fixtures/hydrogen.py"));
        Self::serve(python, &[])
    }

    /// Starts any server that announces itself by printing " port N ", and waits for that.
    pub fn serve(mut command: Command, args: &[&str]) -> Self {
        let folder = scratch();
        let log_path = folder.path().join(LOG_FILE);
        command.args(args).current_dir(&folder);
        let server = Process::spawn_with_log(&mut command, &log_path);

        let port = wait_for("the web server", || announced_port(&read(&log_path)));
        Self { port, _server: server, folder }
    }

    /// Returns a path in the server's working folder.
    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// Returns the URL of a page or file. `name` has no leading slash.
    pub fn url(&self, name: &str) -> String {
        format!("http://127.0.0.1:{}/{name}", self.port)
    }

    /// Returns everything that the server has printed.
    pub fn log(&self) -> String {
        read(self.path(LOG_FILE))
    }

    /// Serves a bridge's folder as a release, and returns the URL of the release's manifest.
    pub fn publish_bridge(&self, folder: &Path) -> String {
        let archive = self.path("bridge.zip");
        let mut zip = Command::new(SYSTEM_PYTHON);
        zip.args(["-m", "zipfile", "-c"])
            .arg(&archive)
            .args(names_in(folder))
            .current_dir(folder);
        run_to_success(&mut zip);

        let manifest_text = read(folder.join("bridge.json"));
        let manifest_json = manifest_text.trim_start_matches(BYTE_ORDER_MARK);
        let manifest: Value = serde_json::from_str(manifest_json).unwrap();
        let release = json!({
            "name": manifest["name"],
            "version": manifest["version"],
            "url": "bridge.zip",
            "sha256": sha256(&archive),
        });
        write(self.path("release.json"), release.to_string());
        self.url("release.json")
    }
}

/// Finds " port N " in a server's log. The space after the number shows that all of it is there.
fn announced_port(log: &str) -> Option<u16> {
    let (_before, rest) = log.split_once(" port ")?;
    let (number, _after) = rest.split_once(' ')?;
    number.parse().ok()
}
