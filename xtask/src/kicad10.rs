//! KiCad 10 for the tests, beside the system's own KiCad.
//!
//! It is unpacked from Debian 13's packages into `target/kicad-10`, which needs no root. That folder is laid out as an
//! installation is, and its `bin` holds launchers. Each mounts Debian 13's `/usr` over the system's in a namespace of
//! its own, so no mount is seen outside it or outlasts it.

use std::path::Path;
use std::process::Command;

use anyhow::{Result, ensure};

use crate::{output, packages, run, target_folder};

const MIRROR: &str = "http://deb.debian.org/debian";
const PACKAGES: &str = "kicad,kicad-demos,kicad-symbols,kicad-footprints,libgl1-mesa-dri,base-files,libc-bin,coreutils,dash";
const PROGRAMS: [&str; 4] = ["kicad-cli", "kicad", "pcbnew", "eeschema"];

/// Runs the command line that it is given, as the same user and with the same process id.
const ENTER: &str = r#"exec unshare --map-current-user --keep-caps --mount \
    sh -c 'mount --bind "$0" /usr && exec "$@"' "${0%/*}/../root/usr" "$@""#;

/// What GTK needs of the scripts that an installation would have run.
const CONFIGURE: &str = "/usr/lib/*/glib-2.0/glib-compile-schemas /usr/share/glib-2.0/schemas
/usr/lib/*/gdk-pixbuf-2.0/gdk-pixbuf-query-loaders --update-cache
PKGSYSTEM_ENABLE_FSYNC=0 update-mime-database /usr/share/mime";

pub fn ensure() -> Result<()> {
    let home = target_folder().join("kicad-10");
    // It is written last, and holds the recipe, so that a cut-off or outdated set-up is made again.
    let receipt = home.join("receipt");
    let recipe = [PACKAGES, ENTER, CONFIGURE].join("\n");
    if std::fs::read_to_string(&receipt).is_ok_and(|written| written == recipe) {
        return Ok(());
    }
    packages::ensure(packages::UNPACKING_DEBIAN)?;
    println!("Unpacking KiCad 10 from Debian 13, in {}", home.display());
    if home.exists() {
        std::fs::remove_dir_all(&home)?;
    }
    let bin = home.join("bin");
    std::fs::create_dir_all(&bin)?;
    unpack(&home.join("root"))?;
    run(Command::new("ln")
        .args(["-s", "root/usr/share"])
        .arg(home.join("share")))?;

    write_script(&bin.join("enter"), ENTER)?;
    for program in PROGRAMS {
        write_script(
            &bin.join(program),
            &format!(r#"exec "${{0%/*}}/enter" /usr/bin/{program} "$@""#),
        )?;
    }
    output(Command::new(bin.join("enter")).args(["sh", "-ec", CONFIGURE]))?;

    let settings = home.join("settings");
    let version = output(
        Command::new(bin.join("kicad-cli"))
            .arg("version")
            .env("KICAD_CONFIG_HOME", settings),
    )?;
    ensure!(
        version.starts_with("10."),
        "Debian 13's backports now have KiCad {}, not 10",
        version.trim()
    );
    Ok(std::fs::write(receipt, recipe)?)
}

fn unpack(root: &Path) -> Result<()> {
    let sources = ["trixie", "trixie-backports"].map(|suite| format!("deb {MIRROR} {suite} main"));
    // The check guards against packages' scripts running outside a chroot, and extracting runs none.
    run(Command::new("mmdebstrap")
        .args(["--variant=extract", "--mode=chrootless", "--skip=check/chrootless"])
        .arg(r#"--aptopt=APT::Default-Release "trixie-backports""#)
        .arg(format!("--include={PACKAGES}"))
        .arg("trixie")
        .arg(root)
        .args(sources))
}

fn write_script(path: &Path, body: &str) -> Result<()> {
    std::fs::write(path, format!("#!/bin/sh\n{body}\n"))?;
    run(Command::new("chmod").arg("+x").arg(path))
}
