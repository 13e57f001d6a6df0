//! The application bundle for macOS.
//!
//! When the owner gives a permission, macOS ties it to the bundle's identifier and its signer. So
//! the permissions outlast an update that keeps both the same.

use std::path::Path;
use std::process::Command;

use anyhow::Result;

use super::files::{CLI, DAEMON, VERSION, WINDOW, copy};
use crate::process::run;
use crate::workspace::root;

/// The CLI's file name inside the bundle.
const BUNDLED_CLI: &str = "adom-desktop-cli";
/// codesign takes this in place of an identity to make an ad hoc signature.
const AD_HOC: &str = "-";

/// Makes `Adom Bridge.app` in `folder` and, on a Mac, signs it.
pub fn bundle(executables: &Path, folder: &Path) -> Result<()> {
    let bundle = folder.join("Adom Bridge.app");
    let programs = bundle.join("Contents/MacOS");
    copy(&executables.join(DAEMON), &programs.join(DAEMON))?;
    copy(&executables.join(WINDOW), &programs.join(WINDOW))?;
    copy(&executables.join(CLI), &programs.join(BUNDLED_CLI))?;

    let template = std::fs::read_to_string(root().join("packaging/Info.plist"))?;
    std::fs::write(bundle.join("Contents/Info.plist"), template.replace("@VERSION@", VERSION))?;

    if !cfg!(target_os = "macos") {
        eprintln!("The bundle is unsigned, since only a Mac can sign it.");
        return Ok(());
    }
    // Code is signed from the inside out. Signing the bundle signs its main executable.
    let identity = signing_identity();
    sign(&programs.join(WINDOW), &identity)?;
    sign(&programs.join(BUNDLED_CLI), &identity)?;
    sign(&bundle, &identity)
}

fn signing_identity() -> String {
    let identity = std::env::var("ADOM_SIGN_IDENTITY").unwrap_or_default();
    if !identity.is_empty() {
        return identity;
    }
    eprintln!(
        "Without ADOM_SIGN_IDENTITY the signature is ad hoc, \
         and macOS asks for its permissions again after an update."
    );
    AD_HOC.to_owned()
}

fn sign(code: &Path, identity: &str) -> Result<()> {
    let mut codesign = Command::new("codesign");
    codesign.args(["--force", "--options", "runtime", "--sign", identity]);
    if identity != AD_HOC {
        codesign.arg("--timestamp");
    }
    run(codesign.arg(code))
}
