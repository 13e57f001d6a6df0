//! Signing a folder of archives, as the daemon's updater wants them.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde_json::json;

use super::{names_in, sha256, write_checksums};
use crate::{output_bytes, target_folder};

#[derive(clap::Args)]
pub struct Options {
    /// From: openssl genpkey -algorithm ed25519
    #[arg(long, value_name = "PEM")]
    key: PathBuf,
    /// [default: target/dist]
    folder: Option<PathBuf>,
}

fn signature(key: &Path, statement: &str, folder: &Path) -> Result<String> {
    // Ed25519 takes its message twice, so openssl cannot read it from a pipe.
    let file = folder.join(".statement");
    std::fs::write(&file, statement)?;
    let signed = output_bytes(
        Command::new("openssl")
            .args(["pkeyutl", "-sign", "-rawin", "-inkey"])
            .arg(key)
            .arg("-in")
            .arg(&file),
    );
    std::fs::remove_file(file)?;
    signed.map(hex::encode)
}

pub fn sign(Options { key, folder }: Options) -> Result<()> {
    let folder = folder.unwrap_or(target_folder().join("dist"));
    let public = output_bytes(
        Command::new("openssl")
            .args(["pkey", "-pubout", "-outform", "DER", "-in"])
            .arg(&key),
    )?;
    let public = public
        .get(12..)
        .filter(|key| key.len() == 32)
        .context("the key is not an Ed25519 one")?;
    let mut releases = Vec::new();
    for name in names_in(&folder)? {
        let stem = name.strip_suffix(".tar.gz").or(name.strip_suffix(".zip"));
        let parts = stem
            .and_then(|stem| stem.strip_prefix("adom-bridge-"))
            .map(|rest| Vec::from_iter(rest.rsplitn(3, '-')));
        let Some([architecture, os, version]) = parts.as_deref() else { continue };
        let (target, sha256) = (format!("{os}-{architecture}"), sha256(&folder.join(&name))?);
        let signature =
            signature(&key, &format!("adom-bridge {target} {version} {sha256}"), &folder)?;
        releases.push(json!({ "target": target, "version": version, "url": name, "sha256": sha256, "signature": signature }));
    }
    ensure!(!releases.is_empty(), "{} has no archive; run `cargo xtask dist`", folder.display());
    std::fs::write(folder.join("feed.json"), format!("{:#}\n", json!({ "releases": releases })))?;
    write_checksums(&folder, |_| true)?;
    println!("{}", json!({ "update_public_key": hex::encode(public) }));
    Ok(())
}
