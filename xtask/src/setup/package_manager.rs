//! Installing the system's packages with apt, dnf or pacman.

use std::process::Command;

use anyhow::{Result, bail};

use super::packages::{Package, has_program};
use super::services::{as_root, install_without_services};
use crate::process::{run, succeeds};
use crate::workspace::target_folder;

/// Another install, such as an automatic update, may hold apt's lock for a while.
const APT_WAITS_FOR_LOCK: [&str; 2] = ["-o", "DPkg::Lock::Timeout=600"];

const BACKPORTS_SUITE: &str = "bookworm-backports";
const BACKPORTS_SOURCE: &str = "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] \
    http://deb.debian.org/debian bookworm-backports main";

#[derive(Clone, Copy, PartialEq)]
enum Manager {
    Apt,
    Dnf,
    Pacman,
}

impl Manager {
    fn find() -> Option<Self> {
        let all = [Self::Apt, Self::Dnf, Self::Pacman];
        all.into_iter().find(|manager| has_program(manager.program()))
    }

    fn program(self) -> &'static str {
        match self {
            Self::Apt => "apt-get",
            Self::Dnf => "dnf",
            Self::Pacman => "pacman",
        }
    }

    fn install_args(self) -> &'static [&'static str] {
        match self {
            Self::Apt => &["install", "-y", "--no-install-recommends"],
            Self::Dnf => &["install", "-y"],
            Self::Pacman => &["-S", "--needed", "--noconfirm"],
        }
    }

    fn name_of(self, package: &Package) -> &'static str {
        match self {
            Self::Apt => package.debian,
            Self::Dnf => package.fedora,
            Self::Pacman => package.arch,
        }
    }
}

/// One run of the package manager.
pub struct PackageInstall {
    manager: Manager,
    names: Vec<&'static str>,
    /// Whether the packages come from Debian 12's backports.
    uses_backports: bool,
}

impl PackageInstall {
    /// Plans the install of those `packages` that are missing, if any are.
    pub fn of_missing(packages: &[Package]) -> Result<Option<Self>> {
        let mut missing: Vec<&Package> = Vec::new();
        for package in packages {
            if !missing.contains(&package) && !package.is_installed() {
                missing.push(package);
            }
        }
        if missing.is_empty() {
            return Ok(None);
        }
        let Some(manager) = Manager::find() else {
            let names: Vec<_> = missing.iter().map(|package| package.debian).collect();
            bail!("install these packages, as Debian names them, first: {}", names.join(", "));
        };
        let names = missing.iter().map(|package| manager.name_of(package)).collect();
        Ok(Some(Self { manager, names, uses_backports: false }))
    }

    /// On Debian 12, takes the packages from its backports, which have newer versions.
    pub fn preferring_backports(mut self) -> Self {
        let mut grep = Command::new("grep");
        grep.args(["-x", "VERSION_CODENAME=bookworm", "/etc/os-release"]);
        self.uses_backports = succeeds(&mut grep);
        self
    }

    pub fn description(&self) -> String {
        format!("With {}, as root: {}", self.manager.program(), self.package_arguments().join(" "))
    }

    pub fn perform(&self) -> Result<()> {
        let mut program_and_options = vec![self.manager.program().to_owned()];
        if self.manager == Manager::Apt {
            program_and_options.extend(APT_WAITS_FOR_LOCK.map(String::from));
            if self.uses_backports {
                program_and_options.extend(backports_options()?);
            }
            run(as_root().args(&program_and_options).arg("update"))?;
        }
        let mut command_line = program_and_options;
        command_line.extend(self.manager.install_args().iter().map(ToString::to_string));
        command_line.extend(self.package_arguments());
        install_without_services(&command_line)
    }

    /// Returns the packages as the manager's command line names them.
    fn package_arguments(&self) -> Vec<String> {
        let suffix = if self.uses_backports {
            format!("/{BACKPORTS_SUITE}")
        } else {
            String::new()
        };
        self.names.iter().map(|name| format!("{name}{suffix}")).collect()
    }
}

/// Returns the options that let apt use the backports for one install, without adding them to the
/// system's sources.
fn backports_options() -> Result<Vec<String>> {
    let uncommented_mention = format!("^[^#]*{BACKPORTS_SUITE}");
    let mut grep = Command::new("grep");
    grep.args(["-rqs", &uncommented_mention]);
    grep.args(["/etc/apt/sources.list", "/etc/apt/sources.list.d"]);
    let system_has_backports = succeeds(&mut grep);
    if system_has_backports {
        return Ok(Vec::new());
    }
    // A system that lists all its sources in `sources.list.d` has no `sources.list`.
    let system_sources = std::fs::read_to_string("/etc/apt/sources.list").unwrap_or_default();
    let list = target_folder().join("backports.list");
    std::fs::write(&list, format!("{system_sources}\n{BACKPORTS_SOURCE}\n"))?;
    Ok(vec!["-o".to_owned(), format!("Dir::Etc::SourceList={}", list.display())])
}
