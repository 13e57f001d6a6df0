//! The files in which Fusion keeps unsaved work after a crash.
//!
//! Fusion asks about them in a dialog, so the bridge moves them aside. It must never lose one.

use adom_e2e::tree;
use serde_json::json;

use super::stand_in::Fusion;

const RECOVERY_FOLDER: &str = ".local/share/Autodesk/Autodesk Fusion 360/USER/CrashRecovery";

#[test]
fn recovery_files_are_moved_and_never_lost() {
    let fusion = Fusion::installed();

    write_recovery_file(&fusion, "first");
    let started = fusion.call_ok("fusion_start", json!({}));
    assert_eq!(started["relocated"], 1);

    write_recovery_file(&fusion, "second");
    opening_the_design_needs_a_choice(&fusion);

    write_recovery_file(&fusion, "third");
    fusion.show_dialog("Recovered Documents");
    let dismissal = fusion.call_ok("fusion_dismiss_recovery", json!({}));
    assert_eq!(dismissal["dismissed"], json!(["Recovered Documents"]));

    write_recovery_file(&fusion, "fourth");
    fusion.call_ok("fusion_relocate_recovery", json!({}));

    let kept_files = tree(fusion.rig.desktop.path(".adom/recovery/fusion"));
    let contents: Vec<_> = kept_files.into_values().collect();
    assert_eq!(contents, ["first", "second", "third", "fourth"]);
}

fn opening_the_design_needs_a_choice(fusion: &Fusion) {
    let open = |args| fusion.call("fusion_open_cloud_file", args);
    let checked = fusion.call_ok("fusion_check_recovery", json!({ "fileName": "Parts" }));
    assert_eq!(checked["hasRecovery"], true);

    open(json!({ "fileName": "Parts" })).fails("recovery_exists");

    open(json!({ "fileName": "Parts", "recovery": "open" })).ok();
    assert!(fusion.log().contains("Fusion: Yes"), "Fusion's question is answered");

    // Even this choice only moves the file aside.
    open(json!({ "fileName": "Parts", "recovery": "discard" })).ok();
}

/// Writes the file that Fusion would leave after a crash with the design "Parts" open.
fn write_recovery_file(fusion: &Fusion, content: &str) {
    fusion
        .rig
        .desktop
        .write(&format!("{RECOVERY_FOLDER}/Parts.f3d"), content);
}
