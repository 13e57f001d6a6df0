//! The Debian package.

use std::path::Path;
use std::process::Command;

use anyhow::Result;

use super::files::{PROGRAMS, VERSION, copy};
use crate::process::{output, run};
use crate::setup::{self, Need, packages};
use crate::workspace::root;

/// Lays the package out in the scratch folder `stage`, and builds it into the folder `destination`.
pub fn package(
    executables: &Path,
    stage: &Path,
    architecture: &str,
    destination: &Path,
) -> Result<()> {
    setup::ensure(&[Need::Packages(&[packages::DPKG])])?;

    for program in PROGRAMS {
        copy(&executables.join(program), &stage.join("usr/bin").join(program))?;
    }
    copy(&root().join("LICENSE"), &stage.join("usr/share/doc/adom-bridge/copyright"))?;
    let launcher = root().join("packaging/adom-bridge.desktop");
    copy(&launcher, &stage.join("usr/share/applications/adom-bridge.desktop"))?;
    std::fs::create_dir(stage.join("DEBIAN"))?;
    std::fs::write(stage.join("DEBIAN/control"), control_file(architecture)?)?;
    run(Command::new("chmod").args(["-R", "u=rwX,go=rX"]).arg(stage))?;

    let mut dpkg = Command::new("dpkg-deb");
    dpkg.args(["--root-owner-group", "-Zgzip", "--build"])
        .arg(stage)
        .arg(destination);
    output(&mut dpkg)?;
    Ok(())
}

fn control_file(architecture: &str) -> Result<String> {
    let debian_architecture = match architecture {
        "x86_64" => "amd64",
        "aarch64" => "arm64",
        same => same,
    };
    // The executables need a C library as new as the one that they were linked with.
    let libc = output(Command::new("getconf").arg("GNU_LIBC_VERSION"))?;
    let libc_version = libc.trim().trim_start_matches("glibc ");

    let template = std::fs::read_to_string(root().join("packaging/control"))?;
    Ok(template
        .replace("@VERSION@", VERSION)
        .replace("@ARCHITECTURE@", debian_architecture)
        .replace("@LIBC@", libc_version))
}
