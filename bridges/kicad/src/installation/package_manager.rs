//! Installing KiCad with the desktop's package manager.

use std::process::Stdio;

use adom_bridge_sdk::text::clipped;
use adom_bridge_sdk::{Class, Code, Cx, Error, PermissionRequest, Progress, Result};

use super::discovery::preferred;
use super::kicad::Kicad;
use super::process::MAX_QUOTED_OUTPUT;

/// A package manager, and how it installs KiCad.
pub(super) struct PackageManager {
    program: &'static str,
    /// The arguments, separated by spaces.
    args: &'static str,
    needs_root: bool,
}

/// The package managers, in order of preference.
static PACKAGE_MANAGERS: [PackageManager; 7] = [
    PackageManager::as_user(
        "winget",
        "install --id KiCad.KiCad --exact --silent --accept-package-agreements \
         --accept-source-agreements",
    ),
    PackageManager::as_user("brew", "install --cask kicad"),
    PackageManager::as_user("flatpak", "install --noninteractive flathub org.kicad.KiCad"),
    PackageManager::as_root("apt-get", "install -y kicad"),
    PackageManager::as_root("dnf", "install -y kicad"),
    PackageManager::as_root("pacman", "-S --noconfirm kicad kicad-library"),
    PackageManager::as_root("zypper", "--non-interactive install kicad"),
];

impl PackageManager {
    const fn as_user(program: &'static str, args: &'static str) -> Self {
        Self { program, args, needs_root: false }
    }

    const fn as_root(program: &'static str, args: &'static str) -> Self {
        Self { program, args, needs_root: true }
    }

    fn is_available(&self) -> bool {
        // Homebrew runs on Linux too, but has casks only for macOS.
        if self.program == "brew" && !cfg!(target_os = "macos") {
            return false;
        }
        which::which(self.program).is_ok()
    }

    fn command_line(&self) -> Vec<&'static str> {
        let mut command_line = Vec::new();
        if self.needs_root && !adom_os::is_root() {
            // `pkexec` asks the owner for their password.
            command_line.push("pkexec");
        }
        command_line.push(self.program);
        command_line.extend(self.args.split(' '));
        command_line
    }
}

/// Returns the package manager to install KiCad with.
pub(super) fn find_package_manager() -> Result<&'static PackageManager> {
    let found = PACKAGE_MANAGERS.iter().find(|manager| manager.is_available());
    found.ok_or_else(|| install_failed("The desktop has no package manager that has KiCad.".into()))
}

/// Installs KiCad once the owner has approved the command, and returns what was installed.
pub async fn install_kicad(cx: &Cx) -> Result<Kicad> {
    let manager = find_package_manager()?;
    let command_line = manager.command_line();
    let shown = command_line.join(" ");
    cx.need(PermissionRequest::for_class(Class::Execute, &shown)).await?;
    cx.progress(Progress::message(&shown)).await;

    // The command is not killed with the call, because interrupting a package manager can break the
    // system.
    tracing::info!(manager = manager.program, "installing KiCad");
    let program = command_line[0];
    let mut command = tokio::process::Command::new(program);
    let output = command.args(&command_line[1..]).stdin(Stdio::null()).output().await;
    let output =
        output.map_err(|error| install_failed(format!("{program} did not start: {error}.")))?;
    if !output.status.success() {
        let printed = if output.stderr.is_empty() {
            &output.stdout
        } else {
            &output.stderr
        };
        let quoted = clipped(String::from_utf8_lossy(printed).trim(), MAX_QUOTED_OUTPUT);
        return Err(install_failed(format!("`{shown}` failed ({}): {quoted}", output.status)));
    }

    preferred(cx).await.map_err(|error| {
        install_failed(format!("{} finished, but: {}", manager.program, error.message))
    })
}

fn install_failed(message: String) -> Error {
    Error::new(Code::INSTALL_FAILED, message).hint("Ask the owner to install it from kicad.org.")
}
