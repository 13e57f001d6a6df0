//! A web server, on a free loopback port.

use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::{Process, read, scratch, sha256, wait_for, write};

const PYTHON: &str = "/usr/bin/python3";

pub struct Site {
    pub port: u16,
    _server: Process,
    root: TempDir,
}

impl Site {
    /// Of the files in its folder.
    pub fn start() -> Self {
        Self::serve(Command::new(PYTHON), &["-um", "http.server", "--bind", "127.0.0.1", "0"])
    }

    /// Of pages with a sign-in, frames, a download and a WebSocket.
    pub fn shop() -> Self {
        Self::shop_by(Command::new(PYTHON))
    }

    pub fn shop_by(python: Command) -> Self {
        Self::serve(python, &[concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures/shop.py")])
    }

    /// A stand-in for Adom Hydrogen's control API.
    pub fn hydrogen() -> Self {
        Self::serve(
            Command::new(PYTHON),
            &[concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures/hydrogen.py")],
        )
    }

    /// Any server that prints "port N " as it starts. Its folder is its working one.
    pub fn serve(mut serve: Command, args: &[&str]) -> Self {
        let root = scratch();
        let log = std::fs::File::create(root.path().join(".log")).unwrap();
        serve.args(args).current_dir(&root);
        let server = Process::spawn(serve.stdout(log.try_clone().unwrap()).stderr(log));
        let port = wait_for("the web server", || {
            read(root.path().join(".log"))
                .split_once(" port ")?
                .1
                .split_once(' ')?
                .0
                .parse()
                .ok()
        });
        Self { port, _server: server, root }
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.root.path().join(name)
    }

    pub fn url(&self, name: &str) -> String {
        format!("http://127.0.0.1:{}/{name}", self.port)
    }

    pub fn log(&self) -> String {
        read(self.path(".log"))
    }

    /// Zips a bridge's folder, and gives the address of its release manifest.
    pub fn publish_bridge(&self, folder: &Path) -> String {
        let mut zip = Command::new(PYTHON);
        zip.args(["-m", "zipfile", "-c"])
            .arg(self.path("bridge.zip"))
            .args(crate::names_in(folder));
        assert!(zip.current_dir(folder).status().unwrap().success());
        let bridge: Value =
            serde_json::from_str(read(folder.join("bridge.json")).trim_start_matches('\u{feff}'))
                .unwrap();
        let release = json!({ "name": bridge["name"], "version": bridge["version"], "url": "bridge.zip", "sha256": sha256(&self.path("bridge.zip")) });
        write(self.path("release.json"), release.to_string());
        self.url("release.json")
    }
}

/// The source of one of the project's bridges.
pub fn bridge_folder(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .with_file_name("bridges")
        .join(name)
}
