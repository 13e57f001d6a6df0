//! `kicad_edit_board`, which changes the open board through KiCad's API and must lose nothing.

use std::path::Path;

use adom_e2e::{Reply, read, wait_until};
use serde_json::{Value, json};

use super::support::sample_board::{Chip, board_with};
use super::support::{KicadGui, Version};

on_both_kicads!(
    an_edit_is_all_or_nothing_and_is_one_undo_step,
    an_edit_that_would_lose_data_is_undone_unless_the_loss_is_allowed,
);

/// A zone whose saved fill is a plain square, with no clearance around any pad.
const STALE_ZONE: &str = r#"
  (zone (net 1) (net_name "SIG") (layer "F.Cu") (min_thickness 0.2) (filled_areas_thickness no)
    (fill yes (island_removal_mode 1))
    (polygon (pts (xy 101 101) (xy 130 101) (xy 130 130) (xy 101 130)))
    (filled_polygon (layer "F.Cu") (pts (xy 101 101) (xy 130 101) (xy 130 130) (xy 101 130))))"#;

fn an_edit_is_all_or_nothing_and_is_one_undo_step(version: Version) {
    let kicad = KicadGui::start(version);
    let board = kicad.copy_demo("stickhub").join("StickHub.kicad_pcb");
    kicad
        .call_on("kicad_edit_board", &board, json!({ "save": true }))
        .fails("board_not_open");
    kicad.open("kicad_open_board", json!({ "path": board }));
    // This puts the file in this KiCad's own layout, so that later saves can be compared with it.
    kicad.edit_board(json!({ "save": true })).ok();
    let original_text = read(&board);
    let original_copper = count_ground_copper(&kicad);
    let original_u1 = kicad.part("U1");

    // There is no U99, so the track is not added either.
    let half_valid = json!({ "addTracks": [ground_track()], "values": { "U99": "x" } });
    kicad.edit_board(half_valid).fails("not_found");

    let added_ids = add_copper_and_change_u1(&kicad);
    let copper = count_ground_copper(&kicad);
    assert_eq!(copper.tracks, original_copper.tracks + 2);
    assert_eq!(copper.vias, original_copper.vias + 1);

    let reverse_edit = json!({
        "remove": added_ids,
        "move": [{ "part": "U1", "dx": -1.5, "rotation": original_u1["rotation"] }],
        "values": { "U1": original_u1["value"] },
    });
    kicad.edit_board(reverse_edit).ok();
    assert_eq!(count_ground_copper(&kicad), original_copper);
    assert_eq!(kicad.part("U1"), original_u1);

    two_undo_steps_restore_the_file(&kicad, &board, &original_text);
    a_member_of_a_group_is_not_edited(&kicad, &original_text);
    a_shortcut_of_the_desktop_is_not_sent(&kicad);
}

/// The rig grants `app:kicad`, which covers KiCad's own shortcuts. Ctrl+Alt+T is not one of them.
fn a_shortcut_of_the_desktop_is_not_sent(kicad: &KicadGui) {
    kicad
        .call("kicad_send_key", json!({ "key": "ctrl+alt+t" }))
        .fails("input_not_approved");
}

/// Makes one edit with four kinds of change, and returns the ids of the two segments and the via.
fn add_copper_and_change_u1(kicad: &KicadGui) -> Value {
    let edit = json!({
        "addTracks": [ground_track()],
        "addVias": [{ "net": "GND", "x": 12, "y": 14, "diameter": 0.6, "drill": 0.3 }],
        "values": { "U1": "a \"b\"" },
        "move": [{ "part": "U1", "dx": 1.5, "rotation": 17 }],
    });

    let edited = kicad.edit_board(edit).ok();

    assert_eq!(kicad.part("U1")["value"], "a \"b\"");
    let filter = json!({ "show": "vias", "net": "GND", "limit": 2000 });
    let listed = kicad.call("kicad_board_info", filter).ok();
    // The via's id comes after those of the track's two segments.
    let via_id = &edited["added"][2];
    let expected_via = json!({
        "id": via_id,
        "net": "GND",
        "x": 12.0,
        "y": 14.0,
        "diameter": 0.6,
        "drill": 0.3,
    });
    assert!(listed["vias"].as_array().unwrap().contains(&expected_via));
    edited["added"].clone()
}

fn two_undo_steps_restore_the_file(kicad: &KicadGui, board: &Path, original_text: &str) {
    kicad
        .call("kicad_send_key", json!({ "key": ["ctrl+z", "ctrl+z"] }))
        .ok();

    wait_until("both edits to be undone", || {
        let saved = kicad.edit_board(json!({ "save": true }));
        saved["success"] == true && read(board) == original_text
    });
}

fn a_member_of_a_group_is_not_edited(kicad: &KicadGui, board_text: &str) {
    // The file lists each group's members as `(members "ID" …)`. Take one from the last group.
    let (_, last_groups_members) = board_text.rsplit_once("(members \"").unwrap();
    let (member_id, _) = last_groups_members.split_once('"').unwrap();

    let refused = kicad.edit_board(json!({ "values": { member_id: "x" } }));

    refused.fails("edit_would_lose_data");
}

/// Makes the description of a track with two segments.
fn ground_track() -> Value {
    json!({ "net": "GND", "layer": "b.cu", "width": 0.3, "points": [[10, 10], [12, 10], [12, 14]] })
}

/// How many items of copper a net has.
#[derive(Debug, PartialEq)]
struct CopperCounts {
    tracks: u64,
    vias: u64,
}

fn count_ground_copper(kicad: &KicadGui) -> CopperCounts {
    let count = |list: &str| {
        let listed = kicad
            .call("kicad_board_info", json!({ "show": list, "net": "GND" }))
            .ok();
        listed["total"].as_u64().unwrap()
    };
    CopperCounts { tracks: count("tracks"), vias: count("vias") }
}

/// KiCad 9's API drops a pad's teardrop settings when its part is changed. KiCad 10's keeps them.
fn an_edit_that_would_lose_data_is_undone_unless_the_loss_is_allowed(version: Version) {
    let kicad = KicadGui::start(version);
    let teardrops = "(teardrops (best_length_ratio 0.7) (enabled yes))";
    let parts = [
        Chip::new("R1", "1k", [110.0, 110.0]).with_pad_items(teardrops),
        Chip::new("R2", "1k", [140.0, 110.0]).with("(locked yes)"),
    ];
    let board = kicad
        .desktop
        .write("boards/a.kicad_pcb", board_with(&parts, STALE_ZONE));
    kicad.open("kicad_open_board", json!({ "path": board }));
    kicad.edit_board(json!({ "save": true })).ok();
    // Each `(xy` in the file is one corner of the zone's outline or fill.
    let corners_before = read(&board).matches("(xy ").count();

    nudge_and_refill(&kicad, "R2", json!({ "allowLoss": false })).fails("part_locked");

    if version == Version::Nine {
        let refused = nudge_and_refill(&kicad, "R1", json!({ "allowLoss": false }))
            .fails("edit_would_lose_data");
        assert_eq!(refused["lost"], json!(["R1: pad teardrops"]));
        assert_eq!(kicad.part("R1")["x"], 110.0);
    }

    nudge_and_refill(&kicad, "R1", json!({ "allowLoss": true })).ok();
    kicad.call("kicad_close", json!({ "save": true })).ok();

    let saved = read(&board);
    assert!(saved.contains("(at 111 110)"));
    assert!(saved.matches("(xy ").count() > corners_before, "the new fill goes round R1's pads");
    let has_teardrops = saved.contains("(best_length_ratio 0.7)");
    let should_keep_teardrops = version == Version::Ten;
    assert_eq!(has_teardrops, should_keep_teardrops);
}

/// Moves a part 1 mm to the right and refills the zones, with the other arguments in `args`.
#[track_caller]
fn nudge_and_refill(kicad: &KicadGui, part: &str, mut args: Value) -> Reply {
    args["move"] = json!([{ "part": part, "dx": 1 }]);
    args["refillZones"] = true.into();
    kicad.edit_board(args)
}
