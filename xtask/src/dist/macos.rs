use std::path::Path;
use std::process::Command;

use anyhow::Result;

use super::{PROGRAMS, VERSION, copy};
use crate::{root, run};

/// macOS ties its permissions to the bundle's identifier and its signer, so they outlast an update that keeps both.
pub fn bundle(from: &Path, folder: &Path) -> Result<()> {
    let bundle = folder.join("Adom Bridge.app");
    let inside = |name: &str| {
        bundle
            .join("Contents/MacOS")
            .join(name.replace("desktop", "desktop-cli"))
    };
    PROGRAMS
        .iter()
        .try_for_each(|name| copy(&from.join(name), &inside(name)))?;
    let info = std::fs::read_to_string(root().join("packaging/Info.plist"))?;
    std::fs::write(bundle.join("Contents/Info.plist"), info.replace("@VERSION@", VERSION))?;
    if !cfg!(target_os = "macos") {
        eprintln!("The bundle is unsigned, since only a Mac can sign it.");
        return Ok(());
    }
    let identity = std::env::var("ADOM_SIGN_IDENTITY")
        .ok()
        .filter(|name| !name.is_empty());
    if identity.is_none() {
        eprintln!(
            "Without ADOM_SIGN_IDENTITY the signature is ad hoc, and macOS asks for its permissions again after an update."
        );
    }
    // From the inside out. Signing the bundle signs its main executable.
    [inside(PROGRAMS[1]), inside(PROGRAMS[2]), bundle.clone()]
        .iter()
        .try_for_each(|code| {
            let mut sign = Command::new("codesign");
            sign.args([
                "--force",
                "--options",
                "runtime",
                "--sign",
                identity.as_deref().unwrap_or("-"),
            ]);
            run(sign.args(identity.as_ref().map(|_| "--timestamp")).arg(code))
        })
}
