//! KiCad 10 for the tests, beside the system's own KiCad.
//!
//! It is unpacked from the packages of Debian 13 ("trixie") into `target/kicad-10`, which needs no
//! root. That folder is laid out as an installation is, and its `bin` holds launchers. Each
//! launcher mounts Debian 13's `/usr` over the system's. It does so in a namespace of its own, so
//! no other program sees the mount, and the mount ends with the launched program.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};

use crate::process::{output, run, write_script};
use crate::workspace::target_folder;

const MIRROR: &str = "http://deb.debian.org/debian";
const PACKAGES: &str = "kicad,kicad-demos,kicad-symbols,kicad-footprints,libgl1-mesa-dri,\
    base-files,libc-bin,coreutils,dash";
const PROGRAMS: [&str; 4] = ["kicad-cli", "kicad", "pcbnew", "eeschema"];

/// This script runs its arguments under Debian 13's `/usr`, as the same user and process.
/// `${0%/*}` is the script's own folder. The inner shell gets the folder to mount as its `$0`.
const ENTER: &str = r#"exec unshare --map-current-user --keep-caps --mount \
    sh -c 'mount --bind "$0" /usr && exec "$@"' "${0%/*}/../root/usr" "$@""#;

/// These commands make the caches that GTK needs, which an installation would have made.
const CONFIGURE: &str = "/usr/lib/*/glib-2.0/glib-compile-schemas /usr/share/glib-2.0/schemas
/usr/lib/*/gdk-pixbuf-2.0/gdk-pixbuf-query-loaders --update-cache
PKGSYSTEM_ENABLE_FSYNC=0 update-mime-database /usr/share/mime";

fn folder() -> PathBuf {
    target_folder().join("kicad-10")
}

/// This file holds the [`recipe`] and is written last, so a cut-off or outdated set-up is redone.
fn receipt() -> PathBuf {
    folder().join("receipt")
}

/// Returns all the settings that decide what is unpacked, as one text.
fn recipe() -> String {
    [PACKAGES, ENTER, CONFIGURE].join("\n")
}

pub fn is_unpacked() -> bool {
    std::fs::read_to_string(receipt()).is_ok_and(|written| written == recipe())
}

pub fn description() -> String {
    format!("Unpacked in {}: KiCad 10 from Debian 13, which takes 2 GB", folder().display())
}

pub fn unpack() -> Result<()> {
    let folder = folder();
    if folder.exists() {
        std::fs::remove_dir_all(&folder)?;
    }
    let bin = folder.join("bin");
    std::fs::create_dir_all(&bin)?;
    extract_packages(&folder.join("root"))?;
    run(Command::new("ln")
        .args(["-s", "root/usr/share"])
        .arg(folder.join("share")))?;

    write_script(&bin.join("enter"), ENTER)?;
    for program in PROGRAMS {
        let launcher = format!(r#"exec "${{0%/*}}/enter" /usr/bin/{program} "$@""#);
        write_script(&bin.join(program), &launcher)?;
    }
    output(Command::new(bin.join("enter")).args(["sh", "-ec", CONFIGURE]))?;

    check_version(&folder)?;
    std::fs::write(receipt(), recipe())?;
    Ok(())
}

fn extract_packages(root: &Path) -> Result<()> {
    let mut mmdebstrap = Command::new("mmdebstrap");
    // The skipped check guards against packages' scripts running outside a chroot. It is not
    // needed, because extracting runs no scripts.
    mmdebstrap.args(["--variant=extract", "--mode=chrootless", "--skip=check/chrootless"]);
    mmdebstrap.arg(r#"--aptopt=APT::Default-Release "trixie-backports""#);
    mmdebstrap.arg(format!("--include={PACKAGES}"));
    mmdebstrap.arg("trixie").arg(root);
    mmdebstrap.arg(format!("deb {MIRROR} trixie main"));
    mmdebstrap.arg(format!("deb {MIRROR} trixie-backports main"));
    run(&mut mmdebstrap)
}

fn check_version(folder: &Path) -> Result<()> {
    let mut cli = Command::new(folder.join("bin/kicad-cli"));
    cli.arg("version").env("KICAD_CONFIG_HOME", folder.join("settings"));
    let version = output(&mut cli)?;
    let version = version.trim();
    ensure!(version.starts_with("10."), "Debian 13's backports have KiCad {version}, not 10");
    Ok(())
}
