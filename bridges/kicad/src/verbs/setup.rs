//! Finding KiCad, and installing it.

use adom_bridge_sdk::text::clipped;
use adom_bridge_sdk::{Class, Code, Cx, Error, Nothing, PermissionRequest, Result, Verb};
use schemars::JsonSchema;
use serde::Serialize;

use super::spec;
use crate::installed::{self, Kicad};

/// In order of preference, each with whether it needs root.
const MANAGERS: [(&str, &str, bool); 7] = [
    (
        "winget",
        "install --id KiCad.KiCad --exact --silent --accept-package-agreements --accept-source-agreements",
        false,
    ),
    ("brew", "install --cask kicad", false),
    ("flatpak", "install --noninteractive flathub org.kicad.KiCad", false),
    ("apt-get", "install -y kicad", true),
    ("dnf", "install -y kicad", true),
    ("pacman", "-S --noconfirm kicad kicad-library", true),
    ("zypper", "--non-interactive install kicad", true),
];

pub fn verbs() -> Vec<Verb> {
    let installing = adom_bridge_sdk::spec(
        crate::NAME,
        "desktop_install_kicad",
        "Install KiCad with the desktop's package manager.",
    );
    vec![
        Verb::new(
            spec("list_versions", "List the installed KiCads. The first is the one in use.")
                .class(Class::Observe),
            list,
        ),
        Verb::new(
            installing
                .notes("It takes minutes. Give waitSeconds, and collect the result with get_deferred_result.")
                .class(Class::Execute)
                .changes()
                .timeout(3600),
            install,
        ),
    ]
}

#[derive(Serialize, JsonSchema)]
struct Versions {
    versions: Vec<Kicad>,
}

async fn list(cx: Cx, _: Nothing) -> Result<Versions> {
    installed::best(&cx).await?;
    Ok(Versions { versions: installed::all(&cx).await? })
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Installed {
    version: String,
    already_installed: bool,
}

async fn install(cx: Cx, _: Nothing) -> Result<Installed> {
    if let Ok(Kicad { version, .. }) = installed::best(&cx).await {
        return Ok(Installed { version, already_installed: true });
    }
    let failed = |why: String| {
        Error::new(Code::INSTALL_FAILED, why).hint("Ask the owner to install it from kicad.org.")
    };
    let is_usable =
        |name: &str| (name != "brew" || cfg!(target_os = "macos")) && which::which(name).is_ok();
    let manager = MANAGERS.iter().find(|(name, ..)| is_usable(name));
    let (manager, words, needs_root) = manager
        .ok_or_else(|| failed("The desktop has no package manager that has KiCad.".into()))?;
    // pkexec asks the owner for their password.
    let elevation = (*needs_root && !adom_os::is_root()).then_some("pkexec");
    let line: Vec<_> = elevation
        .into_iter()
        .chain([*manager])
        .chain(words.split(' '))
        .collect();
    cx.need(PermissionRequest {
        classes: vec![Class::Execute],
        show: Some(line.join(" ")),
        ..PermissionRequest::default()
    })
    .await?;
    cx.progress(serde_json::json!({ "message": line.join(" ") })).await;
    // Not killed with the call: a package manager that is cut short leaves a broken system.
    let ran = tokio::process::Command::new(line[0])
        .args(&line[1..])
        .stdin(std::process::Stdio::null())
        .output()
        .await;
    let ran = ran.map_err(|cause| failed(format!("{} did not start: {cause}.", line[0])))?;
    if !ran.status.success() {
        let said = String::from_utf8_lossy(if ran.stderr.is_empty() {
            &ran.stdout
        } else {
            &ran.stderr
        });
        return Err(failed(format!(
            "`{}` failed ({}): {}",
            line.join(" "),
            ran.status,
            clipped(said.trim(), 600)
        )));
    }
    let kicad = installed::best(&cx)
        .await
        .map_err(|why| failed(format!("{manager} finished, but: {}", why.message)))?;
    Ok(Installed { version: kicad.version, already_installed: false })
}
