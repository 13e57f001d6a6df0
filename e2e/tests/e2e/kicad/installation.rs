//! Finding the versions of KiCad that a computer has, and installing one where it has none.

use adom_e2e::{Agent, Rig, scratch, write_script};
use serde_json::json;

/// A stand-in for `flatpak`. To "install" KiCad, it links the system's own KiCad into the one
/// folder on its PATH.
const FAKE_FLATPAK: &str = r#"
[ "$*" = 'install --noninteractive flathub org.kicad.KiCad' ] || exit 1
/bin/ln -s /usr/bin/kicad-cli $PATH"#;

#[test]
fn a_newer_kicad_is_found_beside_the_systems_and_preferred() {
    let rig = Rig::with(&[], |desktop| {
        write_script(desktop.path("bin/kicad-cli"), "echo 10.0.1");
        desktop.env.push(("PATH", desktop.path("bin").display().to_string()));
    });

    let versions = installed_versions(&rig.agent);

    assert_eq!(versions[0], "10.0.1");
    assert!(versions[1].starts_with("9."), "{versions:?}");
}

#[test]
fn a_missing_kicad_is_installed_with_consent_and_found_at_once() {
    let programs = scratch();
    let rig = Rig::with(&[], |desktop| {
        desktop.env.push(("PATH", programs.path().display().to_string()));
        // This file does not exist yet, so the bridge finds no KiCad.
        desktop.configure("kicad_cli", json!(programs.path().join("kicad-cli")));
    });
    let Rig { agent, desktop, .. } = &rig;

    agent
        .run(&["kicad_list_versions"])
        .fails("kicad_not_installed")
        .error_contains("desktop_install_kicad");
    // With no package manager, the owner is not even asked.
    agent.run(&["desktop_install_kicad"]).fails("install_failed");

    write_script(programs.path().join("flatpak"), FAKE_FLATPAK);
    agent.run(&["desktop_install_kicad"]).fails("reason_required");
    desktop.owner(&["grant", "execute"]);
    let installed = agent.run(&["desktop_install_kicad"]).ok();
    assert_eq!(installed["alreadyInstalled"], false);

    assert!(installed_versions(agent)[0].starts_with("9."));
    let status = agent.run(&["status"]).ok();
    assert_eq!(status["desktop"]["apps"]["kicad"]["bridgeRunning"], true);
    assert!(!desktop.path(".config/kicad").exists(), "asking about KiCad makes no settings");
}

/// Returns the versions that the bridge finds, the preferred one first.
#[track_caller]
fn installed_versions(agent: &Agent) -> Vec<String> {
    agent.run(&["kicad_list_versions"]).ok().column("versions", "version")
}
