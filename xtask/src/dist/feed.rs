//! `cargo xtask feed` signs a folder of release archives, as the daemon's updater wants them.
//!
//! The *feed* is the file `feed.json`, which lists each archive with its hash and a signature.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};
use serde::Serialize;
use serde_json::json;

use super::files::{names_in, sha256, write_checksums};
use crate::process::output_bytes;
use crate::workspace::target_folder;

/// In DER, an Ed25519 public key is a header of this length and then the key itself.
const DER_HEADER_BYTES: usize = 12;
const PUBLIC_KEY_BYTES: usize = 32;

#[derive(clap::Args)]
pub struct Options {
    /// The private key, from: openssl genpkey -algorithm ed25519
    #[arg(long, value_name = "PEM")]
    key: PathBuf,
    /// The folder of archives [default: target/dist]
    folder: Option<PathBuf>,
}

/// One entry of `feed.json`.
#[derive(Serialize)]
struct Release {
    target: String,
    version: String,
    /// The archive's address, relative to the feed's.
    url: String,
    sha256: String,
    signature: String,
}

/// What an archive's name says of it.
struct ArchiveName {
    version: String,
    /// The system that it is for, such as `linux-x86_64`.
    target: String,
}

impl ArchiveName {
    /// Reads a name such as `adom-bridge-1.2.0-linux-x86_64.tar.gz`.
    fn parse(file_name: &str) -> Option<Self> {
        let stem = file_name.strip_suffix(".tar.gz").or(file_name.strip_suffix(".zip"))?;
        let rest = stem.strip_prefix("adom-bridge-")?;
        // The version may have dashes of its own, so the name is read from its end.
        let (rest, architecture) = rest.rsplit_once('-')?;
        let (version, os) = rest.rsplit_once('-')?;
        Some(Self { version: version.to_owned(), target: format!("{os}-{architecture}") })
    }
}

/// Writes `feed.json` beside the archives, and prints the public key that owners configure.
pub fn sign(options: Options) -> Result<()> {
    let folder = options.folder.unwrap_or(target_folder().join("dist"));
    let public_key = public_key(&options.key)?;

    let mut releases = Vec::new();
    for name in names_in(&folder)? {
        let Some(ArchiveName { version, target }) = ArchiveName::parse(&name) else { continue };
        let sha256 = sha256(&folder.join(&name))?;
        // The signature covers the target and the version too, so that an archive cannot be passed
        // off as another release.
        let statement = format!("adom-bridge {target} {version} {sha256}");
        let signature = signature(&options.key, &statement, &folder)?;
        releases.push(Release { target, version, url: name, sha256, signature });
    }
    ensure!(!releases.is_empty(), "{} has no archive; run `cargo xtask dist`", folder.display());

    let feed = json!({ "releases": releases });
    std::fs::write(folder.join("feed.json"), format!("{feed:#}\n"))?;
    write_checksums(&folder, |_name| true)?;
    println!("{}", json!({ "update_public_key": public_key }));
    Ok(())
}

/// Returns the public half of a private key, as hexadecimal digits.
fn public_key(private_key: &Path) -> Result<String> {
    let mut openssl = Command::new("openssl");
    openssl
        .args(["pkey", "-pubout", "-outform", "DER", "-in"])
        .arg(private_key);
    let der = output_bytes(&mut openssl)?;
    ensure!(der.len() == DER_HEADER_BYTES + PUBLIC_KEY_BYTES, "the key is not an Ed25519 one");
    Ok(hex::encode(&der[DER_HEADER_BYTES..]))
}

/// Signs `statement`, and returns the signature as hexadecimal digits.
fn signature(private_key: &Path, statement: &str, scratch_folder: &Path) -> Result<String> {
    // Ed25519 reads its message twice, so openssl cannot take it from a pipe.
    let statement_file = scratch_folder.join(".statement");
    std::fs::write(&statement_file, statement)?;

    let mut openssl = Command::new("openssl");
    openssl
        .args(["pkeyutl", "-sign", "-rawin", "-inkey"])
        .arg(private_key);
    openssl.arg("-in").arg(&statement_file);
    let signed = output_bytes(&mut openssl);

    std::fs::remove_file(statement_file)?;
    Ok(hex::encode(signed?))
}
