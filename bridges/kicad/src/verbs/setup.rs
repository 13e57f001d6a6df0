//! The verbs `kicad_list_versions` and `desktop_install_kicad`.

use adom_bridge_sdk::{Class, Cx, Nothing, Result, Verb};
use schemars::JsonSchema;
use serde::Serialize;

use super::spec::{BRIDGE_NAME, spec};
use crate::installation::{self, Kicad};

const INSTALL_TIMEOUT_SECONDS: u64 = 3600;

/// Declares both verbs.
pub fn verbs() -> Vec<Verb> {
    let list_spec =
        spec("list_versions", "List the installed KiCads. The first is the one in use.")
            .class(Class::Observe);

    // `spec` is not used here, because it would put `kicad_` before the name.
    let summary = "Install KiCad with the desktop's package manager.";
    let install_spec = adom_bridge_sdk::spec(BRIDGE_NAME, "desktop_install_kicad", summary)
        .notes(
            "It takes minutes. Give waitSeconds, and collect the result with get_deferred_result.",
        )
        .class(Class::Execute)
        .changes()
        .timeout(INSTALL_TIMEOUT_SECONDS);

    vec![Verb::new(list_spec, list_versions), Verb::new(install_spec, install)]
}

#[derive(Serialize, JsonSchema)]
struct VersionsResult {
    /// The installed KiCads, newest release first.
    versions: Vec<Kicad>,
}

async fn list_versions(cx: Cx, _: Nothing) -> Result<VersionsResult> {
    // With no usable KiCad, this gives the error that says how to get one.
    installation::preferred(&cx).await?;
    let versions = installation::all(&cx).await?;
    Ok(VersionsResult { versions })
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct InstallResult {
    /// The version that is installed.
    version: String,
    /// Whether it was there already, so that nothing was done.
    already_installed: bool,
}

async fn install(cx: Cx, _: Nothing) -> Result<InstallResult> {
    match installation::preferred(&cx).await {
        Ok(kicad) => Ok(InstallResult { version: kicad.version, already_installed: true }),
        Err(_not_installed) => {
            let kicad = installation::install_kicad(&cx).await?;
            Ok(InstallResult { version: kicad.version, already_installed: false })
        }
    }
}
