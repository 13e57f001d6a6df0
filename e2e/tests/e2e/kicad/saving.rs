//! An editor and the disk can each have changes that the other lacks.
//!
//! The changes on neither side may be lost, and no check may pass while the two sides differ.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::UNIX_EPOCH;
use std::time::{Duration, Instant};

use adom_e2e::{Process, read, wait_until, write};
use adom_platform::VirtualDisplay;
use serde_json::{Value, json};

use super::support::sample_board::{Chip, board_of};
use super::support::{KicadGui, KicadRig, Version};

on_both_kicads!(
    no_save_overwrites_a_board_or_a_project_that_changed_on_the_disk,
    an_unsaved_schematic_stops_checks_and_exports_and_does_not_overwrite_a_newer_one,
    unsaved_changes_are_known_on_a_desktop_that_lists_no_windows,
);

fn no_save_overwrites_a_board_or_a_project_that_changed_on_the_disk(version: Version) {
    let kicad = KicadGui::start(version);
    let board = write_small_project(&kicad);
    kicad.open("kicad_open_board", json!({ "path": board }));
    kicad.edit_board(nudge_r1_and_save()).ok();

    // A save that the owner makes in the editor does not count as a change on the disk.
    kicad.edit_board(nudge_r1()).ok();
    save_as_the_owner(&kicad);
    kicad.edit_board(nudge_r1()).ok();

    let last_saved_text = read(&board);
    a_changed_board_stops_every_way_of_saving(&kicad, &board);

    // The three moves that succeeded took R1 from 110 to 113.
    assert_eq!(kicad.part("R1")["x"], 113.0);

    // Saving works again once the file is back to what the editor last saved.
    write(&board, last_saved_text);
    kicad.call("kicad_send_key", json!({ "key": "ctrl+s" })).ok();
    assert!(read(&board).contains("(at 113 110)"));

    a_changed_project_file_stops_edits_and_is_kept(&kicad, &board.with_extension("kicad_pro"));
}

/// Presses Ctrl+S in the board editor without the bridge's knowledge, and waits for the save.
fn save_as_the_owner(kicad: &KicadGui) {
    kicad.desktop.owner(&["grant", "input"]);
    kicad
        .call("desktop_press_key", json!({ "window": "PCB Editor", "keys": ["ctrl+s"] }))
        .ok();
    wait_until("the owner's save", || kicad.window_info()["windows"][0]["unsaved"].is_null());
}

fn a_changed_board_stops_every_way_of_saving(kicad: &KicadGui, board: &Path) {
    // The change is noticed even though its file has an old date and the bridge is restarted.
    let other_version = read(board).replace(r#""1k""#, r#""2k""#);
    write(board, &other_version);
    let file = File::options().write(true).open(board).unwrap();
    file.set_modified(UNIX_EPOCH).unwrap();
    kicad.desktop.owner(&["grant", "execute"]);
    kicad.call("bridge_kill", json!({ "name": "kicad" })).ok();

    let refused = kicad.edit_board(nudge_r1_and_save()).fails("changed_on_disk");
    assert_eq!(refused["changed"], json!([board]));
    kicad
        .call("kicad_close", json!({ "save": true }))
        .fails("changed_on_disk");
    kicad
        .call("kicad_send_key", json!({ "key": "Ctrl+S" }))
        .fails("changed_on_disk");

    assert_eq!(read(board), other_version);
}

fn a_changed_project_file_stops_edits_and_is_kept(kicad: &KicadGui, project: &Path) {
    let changed_project = r#"{"text_variables":{"REV":"B"}}"#;
    write(project, changed_project);

    let refused = kicad.edit_board(nudge_r1()).fails("changed_on_disk");
    assert_eq!(refused["changed"], json!([project]));

    kicad.call("kicad_close", json!({})).ok();
    assert_eq!(read(project), changed_project);
}

fn an_unsaved_schematic_stops_checks_and_exports_and_does_not_overwrite_a_newer_one(
    version: Version,
) {
    let kicad = KicadGui::start(version);
    let project = kicad.copy_demo("pic_programmer");
    kicad.open("kicad_open_schematic", json!({ "path": project }));
    rotate_the_whole_schematic(&kicad);

    // The check finds no error, and still does not pass, because of the unsaved change.
    let checked = kicad.call_on("kicad_run_drc", &project, json!({})).ok();
    assert_eq!(checked["counts"]["errors"], 0);
    assert_eq!(checked["passed"], false);
    assert_eq!(checked["unsavedChanges"], true);
    let exported = kicad.call_on("kicad_export_fab", &project, json!({ "allowViolations": true }));
    exported.fails("unsaved_changes");

    // A save writes every sheet, so a change to any of them on the disk stops it.
    let sub_sheet = project.join("pic_sockets.kicad_sch");
    let editors_version = read(&sub_sheet);
    write(&sub_sheet, format!("{editors_version}\n"));
    let refused = kicad
        .call("kicad_close", json!({ "save": true }))
        .fails("changed_on_disk");
    assert_eq!(refused["changed"], json!([sub_sheet]));

    write(&sub_sheet, editors_version);
    let root_sheet = project.join("pic_programmer.kicad_sch");
    let text_before_save = read(&root_sheet);
    kicad.call("kicad_close", json!({ "save": true })).ok();
    assert_ne!(read(&root_sheet), text_before_save);
}

/// The editor runs on a display that the daemon does not know of, so only KiCad's API can reach it.
fn unsaved_changes_are_known_on_a_desktop_that_lists_no_windows(version: Version) {
    let rig = KicadRig::start(version);
    rig.write_first_run_settings();
    let board = write_small_project(&rig);
    let edit = |args| rig.call_on("kicad_edit_board", &board, args);
    let run_drc = || rig.call_on("kicad_run_drc", &board, json!({})).ok();

    let display = VirtualDisplay::start(1280, 900).unwrap();
    let mut pcbnew = rig.desktop.program("pcbnew".into(), &[board.to_str().unwrap()]);
    pcbnew.envs(display.env()).stderr(Stdio::null());
    let _editor = Process::spawn(&mut pcbnew);
    wait_until("the editor to answer", || edit(json!({ "save": true }))["success"] == true);

    edit(nudge_r1()).ok();
    assert_eq!(run_drc()["passed"], false);

    edit(json!({ "save": true })).ok();
    assert_eq!(run_drc()["passed"], true);
}

/// Writes a project whose one part is R1, at (110, 110), and returns the path of its board.
fn write_small_project(rig: &KicadRig) -> PathBuf {
    let r1 = Chip::new("R1", "1k", [110.0, 110.0]);
    rig.desktop.write("boards/a.kicad_pro", "{}");
    rig.desktop.write("boards/a.kicad_pcb", board_of(&[r1]))
}

/// Makes the edit that moves R1 1 mm to the right, and leaves the board unsaved.
fn nudge_r1() -> Value {
    json!({ "move": [{ "part": "R1", "dx": 1 }], "save": false })
}

fn nudge_r1_and_save() -> Value {
    let mut edit = nudge_r1();
    edit["save"] = true.into();
    edit
}

/// Gives the open schematic an unsaved change.
///
/// On a busy machine, an editor that has only just opened may ignore keys. So they are sent again
/// if nothing has come of them.
fn rotate_the_whole_schematic(kicad: &KicadGui) {
    const RESEND_AFTER: Duration = Duration::from_secs(10);
    let mut next_attempt = Instant::now();
    wait_until("the change", || {
        if Instant::now() >= next_attempt {
            let select_all_and_rotate = json!({ "key": ["ctrl+a", "r"] });
            kicad.call("kicad_send_key", select_all_and_rotate).ok();
            next_attempt = Instant::now() + RESEND_AFTER;
        }
        kicad.window_info()["windows"][0]["unsaved"] == true
    });
}
