use std::path::Path;
use std::process::Command;

use anyhow::Result;

use super::{PROGRAMS, VERSION, copy};
use crate::{output, packages, root, run};

pub fn package(from: &Path, stage: &Path, architecture: &str, to: &Path) -> Result<()> {
    packages::ensure(&[packages::DPKG])?;
    let architecture = architecture.replace("x86_64", "amd64").replace("aarch64", "arm64");
    PROGRAMS
        .iter()
        .try_for_each(|name| copy(&from.join(name), &stage.join("usr/bin").join(name)))?;
    copy(&root().join("LICENSE"), &stage.join("usr/share/doc/adom-bridge/copyright"))?;
    copy(
        &root().join("packaging/adom-bridge.desktop"),
        &stage.join("usr/share/applications/adom-bridge.desktop"),
    )?;

    // The executables need a C library as new as the one that they were linked with.
    let libc = output(Command::new("getconf").arg("GNU_LIBC_VERSION"))?;
    let control = std::fs::read_to_string(root().join("packaging/control"))?
        .replace("@VERSION@", VERSION)
        .replace("@ARCHITECTURE@", &architecture)
        .replace("@LIBC@", libc.trim().trim_start_matches("glibc "));
    std::fs::create_dir(stage.join("DEBIAN"))?;
    std::fs::write(stage.join("DEBIAN/control"), control)?;
    run(Command::new("chmod").args(["-R", "u=rwX,go=rX"]).arg(stage))?;
    output(
        Command::new("dpkg-deb")
            .args(["--root-owner-group", "-Zgzip", "--build"])
            .args([stage, to]),
    )
    .map(drop)
}
