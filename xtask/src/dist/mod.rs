//! A release's files: the archive that `install.sh` and the daemon's updater take, a Debian package, and checksums.

mod debian;
pub mod feed;
mod macos;

use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use crate::{build_release, output, root, run, target_folder};

const VERSION: &str = env!("CARGO_PKG_VERSION");
const PROGRAMS: [&str; 3] = ["adom-bridge", "adom-bridge-window", "adom-desktop"];

#[derive(clap::Args)]
pub struct Options {
    /// Package the executables in this folder, and build none
    #[arg(long, value_name = "FOLDER")]
    from: Option<PathBuf>,
    /// What they are for, such as macos-aarch64 or windows-x86_64
    #[arg(long, requires = "from")]
    target: Option<String>,
    /// [default: target/dist]
    #[arg(long, value_name = "FOLDER")]
    to: Option<PathBuf>,
}

pub fn make(Options { from, target, to }: Options) -> Result<()> {
    let from =
        from.map_or_else(|| build_release().map(|()| target_folder().join("release")), Ok)?;
    let (target, to) =
        (target.unwrap_or_else(adom_os::target), to.unwrap_or(target_folder().join("dist")));
    let (name, stage) = (format!("adom-bridge-{VERSION}-{target}"), to.join(".stage"));
    let _ = std::fs::remove_dir_all(&stage);
    let content = stage.join("archive");
    copy(&root().join("LICENSE"), &content.join("LICENSE"))?;
    let (os, architecture) = target.split_once('-').context("a target is like linux-x86_64")?;
    if os == "macos" {
        macos::bundle(&from, &content)?;
    } else {
        let files = PROGRAMS
            .map(|program| format!("{program}{}", if os == "windows" { ".exe" } else { "" }));
        files
            .iter()
            .try_for_each(|file| copy(&from.join(file), &content.join(file)))?;
    }
    if os == "windows" {
        zip(&content, &to.join(format!("{name}.zip")))?;
    } else {
        let mut tar = Command::new("tar");
        // Neither the builder's account nor a Mac's ._ files belong in it.
        let owner = if cfg!(target_os = "macos") {
            ["--uid=0", "--gid=0"]
        } else {
            ["--owner=0", "--group=0"]
        };
        tar.env("COPYFILE_DISABLE", "1")
            .args(owner)
            .args(["--numeric-owner", "-czf"]);
        run(tar
            .arg(to.join(format!("{name}.tar.gz")))
            .arg("-C")
            .arg(&content)
            .args(names_in(&content)?))?;
    }
    if os == "linux" {
        debian::package(&from, &stage.join("deb"), architecture, &to)?;
    }
    std::fs::remove_dir_all(stage)?;
    copy(&root().join("packaging/install.sh"), &to.join("install.sh"))?;
    write_checksums(&to, |file| file.contains(VERSION))?;
    println!("{}: {}", to.display(), names_in(&to)?.join(" "));
    Ok(())
}

fn copy(from: &Path, to: &Path) -> Result<()> {
    std::fs::create_dir_all(to.with_file_name(""))?;
    std::fs::copy(from, to)
        .map(drop)
        .with_context(|| format!("cannot copy {}", from.display()))
}

fn names_in(folder: &Path) -> Result<Vec<String>> {
    let name = |entry: std::fs::DirEntry| entry.file_name().to_string_lossy().into_owned();
    let mut names = folder
        .read_dir()?
        .map(|entry| entry.map(name))
        .collect::<Result<Vec<_>, _>>()?;
    names.sort();
    Ok(names)
}

fn zip(folder: &Path, archive: &Path) -> Result<()> {
    let mut zip = zip::ZipWriter::new(File::create(archive)?);
    for name in names_in(folder)? {
        zip.start_file(&name, zip::write::SimpleFileOptions::default())?;
        std::io::copy(&mut File::open(folder.join(name))?, &mut zip)?;
    }
    Ok(zip.finish().map(drop)?)
}

fn sha256(file: &Path) -> Result<String> {
    let line = output(
        Command::new("openssl")
            .args(["dgst", "-sha256", "-r"])
            .stdin(File::open(file)?),
    )?;
    line.split(' ')
        .next()
        .map(str::to_owned)
        .context("openssl printed no digest")
}

fn write_checksums(folder: &Path, is_wanted: impl Fn(&str) -> bool) -> Result<()> {
    let files = names_in(folder)?
        .into_iter()
        .filter(|name| name.starts_with("adom-bridge") && is_wanted(name));
    let lines: Result<String> = files
        .map(|name| Ok(format!("{}  {name}\n", sha256(&folder.join(&name))?)))
        .collect();
    Ok(std::fs::write(folder.join("SHA256SUMS"), lines?)?)
}
