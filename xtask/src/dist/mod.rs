//! `cargo xtask dist` makes a release's files: the archive that `install.sh` and the daemon's
//! updater take, a Debian package, and their checksums.

mod debian;
pub mod feed;
mod files;
mod macos;

use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use files::{PROGRAMS, VERSION, copy, names_in, write_checksums};

use crate::process::run;
use crate::workspace::{Profile, root, target_folder};

#[derive(clap::Args)]
pub struct Options {
    /// Package the executables in this folder, and build none
    #[arg(long, value_name = "FOLDER")]
    from: Option<PathBuf>,
    /// The system that they are for, such as macos-aarch64 or windows-x86_64
    #[arg(long, requires = "from")]
    target: Option<String>,
    /// Where to put the release's files [default: target/dist]
    #[arg(long, value_name = "FOLDER")]
    to: Option<PathBuf>,
}

pub fn make(options: Options) -> Result<()> {
    if options.from.is_none() {
        Profile::Release.build()?;
    }
    let executables = options.from.unwrap_or(Profile::Release.folder());
    let destination = options.to.unwrap_or(target_folder().join("dist"));
    let target = options.target.unwrap_or_else(adom_os::release_target);
    let (os, architecture) = target.split_once('-').context("a target is like linux-x86_64")?;

    let scratch = destination.join(".stage");
    if scratch.exists() {
        std::fs::remove_dir_all(&scratch)?;
    }
    let content = scratch.join("archive");
    gather(os, &executables, &content)?;

    let name = format!("adom-bridge-{VERSION}-{target}");
    if os == "windows" {
        write_zip(&content, &destination.join(format!("{name}.zip")))?;
    } else {
        write_tarball(&content, &destination.join(format!("{name}.tar.gz")))?;
    }
    if os == "linux" {
        debian::package(&executables, &scratch.join("deb"), architecture, &destination)?;
    }
    std::fs::remove_dir_all(scratch)?;

    copy(&root().join("packaging/install.sh"), &destination.join("install.sh"))?;
    write_checksums(&destination, |file| file.contains(VERSION))?;
    println!("{}: {}", destination.display(), names_in(&destination)?.join(" "));
    Ok(())
}

/// Puts everything that the archive is to hold into the folder `content`.
fn gather(os: &str, executables: &Path, content: &Path) -> Result<()> {
    copy(&root().join("LICENSE"), &content.join("LICENSE"))?;
    if os == "macos" {
        return macos::bundle(executables, content);
    }
    let suffix = if os == "windows" { ".exe" } else { "" };
    for program in PROGRAMS {
        let file = format!("{program}{suffix}");
        copy(&executables.join(&file), &content.join(&file))?;
    }
    Ok(())
}

fn write_zip(content: &Path, archive: &Path) -> Result<()> {
    let mut zip = zip::ZipWriter::new(File::create(archive)?);
    for name in names_in(content)? {
        let mut file = File::open(content.join(&name))?;
        zip.start_file(&name, zip::write::SimpleFileOptions::default())?;
        std::io::copy(&mut file, &mut zip)?;
    }
    zip.finish()?;
    Ok(())
}

fn write_tarball(content: &Path, archive: &Path) -> Result<()> {
    let mut tar = Command::new("tar");
    // The builder's account does not belong in the archive.
    if cfg!(target_os = "macos") {
        tar.args(["--uid=0", "--gid=0"]);
    } else {
        tar.args(["--owner=0", "--group=0"]);
    }
    // This keeps a Mac's `._` files out of the archive.
    tar.env("COPYFILE_DISABLE", "1");
    tar.args(["--numeric-owner", "-czf"]).arg(archive);
    tar.arg("-C").arg(content).args(names_in(content)?);
    run(&mut tar)
}
