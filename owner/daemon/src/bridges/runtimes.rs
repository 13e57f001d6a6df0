//! Node and Python, which third-party bridges run on.
//!
//! The daemon uses a portable build that it has fetched into the state folder, or else the Node or
//! Python that is installed on the computer. Everything here blocks.

use std::env::consts::{ARCH, OS};
use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use adom_fetch::{Limits, Url};
use adom_log::LogError;
use adom_os::{Home, store};
use adom_protocol::{Code, Error, Result};
use schemars::JsonSchema;
use serde::Serialize;

const FOLDER: &str = "runtimes";
const LIMITS: Limits = Limits { bytes: 1 << 30, entries: 50_000, allows_links: true };
const MAX_CHECKSUM_LIST_BYTES: u64 = 4 << 20;

/// How to find and fetch one language's runtime.
pub struct Runtime {
    /// Its name in messages, which is also that of its portable build's folder.
    pub name: &'static str,
    /// The names that it may have on the `PATH`.
    program_names: &'static [&'static str],
    /// The path of its program within a portable build.
    portable_program: &'static str,
    /// The address of a list of builds and their SHA-256. The builds' names are relative to it.
    default_checksums_url: &'static str,
    /// The environment variable that can name a mirror of that list.
    mirror_variable: &'static str,
    /// Says whether a file in the list is the build for this computer.
    is_build_for_this_computer: fn(&str) -> bool,
    /// The error code for a bridge that needs it when it is missing.
    missing_code: Code,
    /// The call that fetches it, as a hint gives it.
    install_call: &'static str,
}

/// The Node.js runtime.
pub static NODE: Runtime = Runtime {
    name: "node",
    program_names: &["node"],
    portable_program: if cfg!(windows) { "node.exe" } else { "bin/node" },
    default_checksums_url: "https://nodejs.org/dist/latest-v24.x/SHASUMS256.txt",
    mirror_variable: "ADOM_NODE_CHECKSUMS",
    is_build_for_this_computer: is_node_build,
    missing_code: Code::NODE_NOT_FOUND,
    install_call: "desktop_install_node",
};

/// The Python 3 runtime.
pub static PYTHON: Runtime = Runtime {
    name: "python",
    program_names: &["python3", "python"],
    portable_program: if cfg!(windows) { "python.exe" } else { "bin/python3" },
    default_checksums_url: "https://github.com/astral-sh/python-build-standalone\
                            /releases/latest/download/SHA256SUMS",
    mirror_variable: "ADOM_PYTHON_CHECKSUMS",
    is_build_for_this_computer: is_python_build,
    missing_code: Code::PYTHON_NOT_FOUND,
    install_call: r#"runtimes {"install":"python"}"#,
};

fn is_node_build(file_name: &str) -> bool {
    let arch = match ARCH {
        "x86_64" => "x64",
        "aarch64" => "arm64",
        other => other,
    };
    let ending = match OS {
        "windows" => format!("-win-{arch}.zip"),
        "macos" => format!("-darwin-{arch}.tar.gz"),
        other => format!("-{other}-{arch}.tar.gz"),
    };
    file_name.starts_with("node-v") && file_name.ends_with(&ending)
}

fn is_python_build(file_name: &str) -> bool {
    let system = match OS {
        "windows" => "pc-windows-msvc",
        "macos" => "apple-darwin",
        _ => "unknown-linux-gnu",
    };
    file_name.starts_with("cpython-3.13.")
        && file_name.ends_with(&format!("-{ARCH}-{system}-install_only.tar.gz"))
        && !file_name.contains("freethreaded")
}

/// A runtime that is on this computer, and works.
#[derive(Serialize, JsonSchema)]
pub struct FoundRuntime {
    /// The path of its program.
    pub path: PathBuf,
    /// The version that it reports.
    version: String,
    /// Whether it is a portable build that the daemon fetched.
    pub managed: bool,
}

/// A line in a list of checksums.
struct Build {
    file_name: String,
    sha256: String,
}

impl Runtime {
    /// Finds a working copy of the runtime, preferring a portable build.
    pub fn find(&self, home: &Home) -> Option<FoundRuntime> {
        let portable = self.portable_folder(home).join(self.portable_program);
        if let Some(version) = version_of(&portable) {
            return Some(FoundRuntime { path: portable, version, managed: true });
        }
        for name in self.program_names {
            let Ok(candidates) = which::which_all(name) else { continue };
            for path in candidates {
                if let Some(version) = version_of(&path) {
                    return Some(FoundRuntime { path, version, managed: false });
                }
            }
        }
        None
    }

    /// Does what [`Self::find`] does, but fails with advice on how to get the runtime.
    pub fn require(&self, home: &Home) -> Result<FoundRuntime> {
        self.find(home).ok_or_else(|| {
            let message = format!("This bridge needs {}, which the desktop lacks.", self.name);
            Error::new(self.missing_code.clone(), message)
                .hint(format!("Call {}.", self.install_call))
        })
    }

    /// Returns the address of the list from which a portable build is chosen.
    pub fn checksums_url(&self) -> String {
        std::env::var(self.mirror_variable).unwrap_or_else(|_| self.default_checksums_url.into())
    }

    /// Fetches a portable build, and puts it in place of any earlier one once it is seen to run.
    pub fn install(&self, home: &Home) -> Result<FoundRuntime> {
        let no_base_url = None;
        let list_url = adom_fetch::address(&self.checksums_url(), no_base_url)?;
        let build = self.choose_build(&list_url)?;
        let build_url = adom_fetch::address(&build.file_name, Some(&list_url))?;
        let archive = adom_fetch::download(&build_url, Some(&build.sha256), LIMITS.bytes)?;

        let staging = tempfile::tempdir_in(home.create_folder(FOLDER)?)?;
        let unpacked = self.unpack(archive, &build.file_name, staging.path())?;
        let destination = self.portable_folder(home);
        if destination.exists() {
            // The old build is removed along with the staging folder.
            std::fs::rename(&destination, staging.path().join("replaced"))?;
        }
        std::fs::rename(unpacked, destination)?;
        tracing::info!(runtime = self.name, build = build.file_name, "runtime installed");
        self.require(home)
    }

    fn choose_build(&self, list_url: &Url) -> Result<Build> {
        let list = store::decode(&adom_fetch::get(list_url, MAX_CHECKSUM_LIST_BYTES)?)?;
        for line in list.lines() {
            let Some((sha256, rest)) = line.split_once(' ') else { continue };
            // `sha256sum` puts a space or a `*` before each name.
            let file_name = rest.trim_start_matches([' ', '*']);
            if (self.is_build_for_this_computer)(file_name) {
                return Ok(Build { file_name: file_name.into(), sha256: sha256.into() });
            }
        }
        Err(Error::new(Code::NOT_FOUND, format!("{list_url} lists no build for {OS} on {ARCH}.")))
    }

    /// Unpacks a build into `staging`, and returns the folder in there whose program runs.
    fn unpack(&self, archive: File, file_name: &str, staging: &Path) -> Result<PathBuf> {
        if file_name.ends_with(".zip") {
            adom_fetch::unpack_zip(archive, staging, LIMITS)?;
        } else {
            adom_fetch::unpack_tar_gz(archive, staging, LIMITS)?;
        }
        for entry in staging.read_dir()?.flatten() {
            let version = version_of(&entry.path().join(self.portable_program));
            if version.is_some() {
                return Ok(entry.path());
            }
        }
        let message = format!("{file_name} does not run on this computer.");
        Err(Error::new(Code::RUNTIME_UNUSABLE, message))
    }

    fn portable_folder(&self, home: &Home) -> PathBuf {
        home.join(FOLDER).join(self.name)
    }
}

/// Runs a program to ask for its version.
///
/// Only a working Node or Python 3 gives one. Windows' stub for Python, for example, does not.
fn version_of(program: &Path) -> Option<String> {
    let mut command = Command::new(program);
    command.arg("--version").stdin(Stdio::null());
    adom_os::new_session(&mut command);
    let output = command.output().or_debug("a runtime cannot be run")?;
    if !output.status.success() {
        return None;
    }

    let printed = String::from_utf8_lossy(&output.stdout);
    let printed = printed.trim();
    // Python prints `Python 3.13.1`, and Node prints `v24.1.0`.
    let version = printed.strip_prefix("Python ").or(printed.strip_prefix('v'))?;
    Some(version.to_owned())
}
