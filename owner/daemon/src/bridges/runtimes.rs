//! Node and Python for other people's bridges: the computer's own, or portable builds in the state folder.

use std::env::consts::{ARCH, OS};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use adom_fetch::Limits;
use adom_os::Home;
use adom_protocol::bridge::Kind;
use adom_protocol::{Code, Error, Result};
use schemars::JsonSchema;
use serde::Serialize;

const FOLDER: &str = "runtimes";
const LIMITS: Limits = Limits { bytes: 1 << 30, entries: 50_000, allows_links: true };

pub struct Runtime {
    pub name: &'static str,
    /// On the PATH.
    programs: &'static [&'static str],
    /// Within a portable build.
    portable: &'static str,
    /// The list of a release's files and their SHA-256, beside those files.
    checksums: &'static str,
    /// Names another such list.
    mirror_variable: &'static str,
    is_our_build: fn(&str) -> bool,
    install_with: &'static str,
}

pub const NODE: Runtime = Runtime {
    name: "node",
    programs: &["node"],
    portable: if cfg!(windows) { "node.exe" } else { "bin/node" },
    checksums: "https://nodejs.org/dist/latest-v24.x/SHASUMS256.txt",
    mirror_variable: "ADOM_NODE_CHECKSUMS",
    is_our_build: |file| file.starts_with("node-v") && file.ends_with(&node_ending(OS, ARCH)),
    install_with: "desktop_install_node",
};

pub const PYTHON: Runtime = Runtime {
    name: "python",
    programs: &["python3", "python"],
    portable: if cfg!(windows) { "python.exe" } else { "bin/python3" },
    checksums: "https://github.com/astral-sh/python-build-standalone/releases/latest/download/SHA256SUMS",
    mirror_variable: "ADOM_PYTHON_CHECKSUMS",
    is_our_build: |file| {
        file.starts_with("cpython-3.13.")
            && file.ends_with(&python_ending(OS, ARCH))
            && !file.contains("freethreaded")
    },
    install_with: r#"runtimes {"install":"python"}"#,
};

fn node_ending(os: &str, arch: &str) -> String {
    let arch = arch.replace("x86_64", "x64").replace("aarch64", "arm64");
    match os {
        "windows" => format!("-win-{arch}.zip"),
        os => format!("-{}-{arch}.tar.gz", os.replace("macos", "darwin")),
    }
}

fn python_ending(os: &str, arch: &str) -> String {
    let system = match os {
        "windows" => "pc-windows-msvc",
        "macos" => "apple-darwin",
        _ => "unknown-linux-gnu",
    };
    format!("-{arch}-{system}-install_only.tar.gz")
}

pub fn of(kind: Kind) -> &'static Runtime {
    if kind == Kind::Node { &NODE } else { &PYTHON }
}

#[derive(Serialize, JsonSchema)]
pub struct Found {
    pub path: PathBuf,
    version: String,
    /// It is a portable build that the daemon fetched.
    pub managed: bool,
}

/// `None` for what is not a working Node or Python 3, such as the stub that Windows ships.
fn version_of(program: &Path) -> Option<String> {
    let mut command = Command::new(program);
    adom_os::new_session(command.arg("--version").stdin(Stdio::null()));
    let output = command.output().ok().filter(|output| output.status.success())?;
    let said = String::from_utf8_lossy(&output.stdout);
    said.trim()
        .strip_prefix("Python ")
        .or(said.trim().strip_prefix('v'))
        .map(str::to_owned)
}

/// All of this blocks.
impl Runtime {
    pub fn find(&self, home: &Home) -> Option<Found> {
        let portable = home.join(FOLDER).join(self.name).join(self.portable);
        let on_path = self
            .programs
            .iter()
            .flat_map(|name| which::which_all(name).into_iter().flatten());
        std::iter::once(portable.clone()).chain(on_path).find_map(|path| {
            Some(Found { version: version_of(&path)?, managed: path == portable, path })
        })
    }

    pub fn require(&self, home: &Home) -> Result<Found> {
        let code = Code::new(if self.name == NODE.name {
            "node_not_found"
        } else {
            "python_not_found"
        });
        self.find(home).ok_or_else(|| {
            Error::new(code, format!("This bridge needs {}, which the desktop lacks.", self.name))
                .hint(format!("Call {}.", self.install_with))
        })
    }

    pub fn checksums(&self) -> String {
        std::env::var(self.mirror_variable).unwrap_or_else(|_| self.checksums.into())
    }

    pub fn install(&self, home: &Home) -> Result<Found> {
        let list = adom_fetch::address(&self.checksums(), None)?;
        let text = adom_os::store::decode(&adom_fetch::get(&list, 4 << 20)?)?;
        let mut listed = text
            .lines()
            .filter_map(|line| line.split_once(' '))
            .map(|(sha256, file)| (sha256, file.trim_start_matches([' ', '*'])));
        let (sha256, file) =
            listed.find(|(_, file)| (self.is_our_build)(file)).ok_or_else(|| {
                Error::new(Code::NOT_FOUND, format!("{list} lists no build for {OS} on {ARCH}."))
            })?;
        let archive = adom_fetch::download(
            &adom_fetch::address(file, Some(&list))?,
            Some(sha256),
            LIMITS.bytes,
        )?;

        let staging = tempfile::tempdir_in(home.folder(FOLDER)?)?;
        let unpack = if file.ends_with(".zip") {
            adom_fetch::unpack_zip
        } else {
            adom_fetch::unpack_tar_gz
        };
        unpack(archive, staging.path(), LIMITS)?;
        let works = |top: &PathBuf| version_of(&top.join(self.portable)).is_some();
        let top = staging
            .path()
            .read_dir()?
            .flatten()
            .map(|entry| entry.path())
            .find(works);
        let top = top.ok_or_else(|| {
            Error::new(Code::RUNTIME_UNUSABLE, format!("{file} does not run on this computer."))
        })?;
        let place = home.join(FOLDER).join(self.name);
        if place.exists() {
            std::fs::rename(&place, staging.path().join("replaced"))?;
        }
        std::fs::rename(top, place)?;
        self.require(home)
    }
}
