//! Keeping an install from starting or enabling services.
//!
//! The tests run servers such as sshd and nginx themselves, on loopback and only while they need
//! them. But their packages would also start them for good, listening on every address.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Command;

use adom_os::wildcard::matching_paths;
use anyhow::Result;

use crate::process::run;

/// This script runs its arguments while a temporary `policy-rc.d` is in place. That file exits with
/// 101, which is Debian's way to forbid packages to start their services. A policy that the machine
/// already has is left in force.
const WITHOUT_STARTING: &str = r#"policy=/usr/sbin/policy-rc.d
if [ ! -e $policy ]; then
    trap 'rm -f $policy' EXIT
    trap 'exit 1' HUP INT TERM
    printf '#!/bin/sh\nexit 101\n' >$policy
    chmod +x $policy
fi
"$@""#;

/// A symbolic link that matches this pattern or the next starts a service at boot or at login.
const SYSTEMD_LINKS: &str = "/etc/systemd/*/*.wants/*";
const SYSV_LINKS: &str = "/etc/rc?.d/S??*";
/// This folder exists while systemd runs the machine.
const SYSTEMD_RUNTIME: &str = "/run/systemd/system";

/// Starts a command line that runs as root. Its first arguments may be `NAME=value`.
pub fn as_root() -> Command {
    if adom_os::is_root() {
        return Command::new("env");
    }
    let mut sudo = Command::new("sudo");
    sudo.arg("env");
    sudo
}

/// Runs a package manager's command line as root, and leaves no new service running or enabled.
pub fn install_without_services(command_line: &[String]) -> Result<()> {
    let systemd_before = links(SYSTEMD_LINKS);
    let sysv_before = links(SYSV_LINKS);

    let mut install = as_root();
    install.arg("DEBIAN_FRONTEND=noninteractive");
    // The second `sh` becomes the script's `$0`, so that the command line is its `$@`.
    install.args(["sh", "-c", WITHOUT_STARTING, "sh"]).args(command_line);
    // A failure is returned only after the cleanup below, because an install that failed half-way
    // may have enabled a service too.
    let outcome = run(&mut install);

    for link in links(SYSTEMD_LINKS).difference(&systemd_before) {
        disable_systemd_unit(link)?;
    }
    let sysv_after = links(SYSV_LINKS);
    let new_links = sysv_after.difference(&sysv_before);
    let sysv_names: BTreeSet<_> = new_links.map(|link| sysv_name(link)).collect();
    for name in sysv_names {
        run(as_root().args(["/usr/sbin/update-rc.d", &name, "disable"]))?;
    }
    outcome
}

fn links(pattern: &str) -> BTreeSet<PathBuf> {
    matching_paths(pattern).collect()
}

/// Removes the link that enables a unit, and stops the unit if the machine's policy let it start.
fn disable_systemd_unit(link: &Path) -> Result<()> {
    let unit = file_name(link);
    println!("Disabling {unit}, which its package had enabled");
    run(as_root().args(["rm", "--"]).arg(link))?;

    let is_system_unit = link.starts_with("/etc/systemd/system");
    if is_system_unit && Path::new(SYSTEMD_RUNTIME).exists() {
        run(as_root().args(["systemctl", "stop", &unit]))?;
    }
    Ok(())
}

/// Returns `ssh` for the link `/etc/rc2.d/S01ssh`.
fn sysv_name(link: &Path) -> String {
    file_name(link).chars().skip("S01".len()).collect()
}

fn file_name(link: &Path) -> String {
    link.file_name().unwrap_or_default().to_string_lossy().into_owned()
}
