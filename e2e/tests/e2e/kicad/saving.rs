//! An editor and the disk can each have what the other lacks. Neither is lost, and no check passes meanwhile.

use adom_e2e::{Process, read, wait_until, write};
use adom_platform::VirtualDisplay;

use super::editor::Bench;
use super::*;

on_both_kicads!(
    no_save_overwrites_a_board_or_a_project_that_changed_on_the_disk,
    an_unsaved_schematic_stops_checks_and_orders_and_does_not_overwrite_a_newer_one,
    unsaved_changes_are_known_on_a_desktop_that_lists_no_windows,
);

fn small_project(desk: &Desk) -> PathBuf {
    desk.desktop.write("boards/a.kicad_pro", "{}");
    desk.desktop
        .write("boards/a.kicad_pcb", small_board(&chip("R1", "1k", 'F', "110 110", "")))
}

fn nudge(is_saved: bool) -> Value {
    json!({ "move": [{ "part": "R1", "dx": 1 }], "save": is_saved })
}

fn no_save_overwrites_a_board_or_a_project_that_changed_on_the_disk(version: Version) {
    let bench = Bench::used(version);
    let board = small_project(&bench.0);
    let project = board.with_extension("kicad_pro");
    bench.open("board", json!({ "path": board }));
    bench.call("edit_board", nudge(true)).ok();

    // The owner's own save is no change on the disk.
    bench.call("edit_board", nudge(false)).ok();
    bench.0.desktop.owner(&["grant", "input"]);
    bench
        .0
        .agent
        .call("desktop_press_key", json!({ "window": "PCB Editor", "keys": ["ctrl+s"] }))
        .ok();
    wait_until("the owner's save", || {
        bench.call("window_info", json!({})).ok()["windows"][0]["unsaved"].is_null()
    });
    bench.call("edit_board", nudge(false)).ok();

    // Another version arrives with an old date, and the bridge is restarted.
    let own = read(&board);
    let theirs = own.replace("\"1k\"", "\"2k\"");
    write(&board, &theirs);
    std::fs::File::options()
        .write(true)
        .open(&board)
        .unwrap()
        .set_modified(std::time::UNIX_EPOCH)
        .unwrap();
    bench.0.desktop.owner(&["grant", "execute"]);
    bench.0.agent.call("bridge_kill", json!({ "name": "kicad" })).ok();
    assert_eq!(
        bench.call("edit_board", nudge(true)).fails("changed_on_disk")["changed"],
        json!([board])
    );
    bench.call("close", json!({ "save": true })).fails("changed_on_disk");
    bench
        .call("send_key", json!({ "key": "Ctrl+S" }))
        .fails("changed_on_disk");
    assert_eq!((read(&board), &bench.part("R1")["x"]), (theirs, &json!(113.0)));

    write(&board, own);
    bench.call("send_key", json!({ "key": "ctrl+s" })).ok();
    assert!(read(&board).contains("(at 113 110)"));

    let variables = r#"{"text_variables":{"REV":"B"}}"#;
    write(&project, variables);
    assert_eq!(
        bench.call("edit_board", nudge(false)).fails("changed_on_disk")["changed"],
        json!([project])
    );
    bench.call("close", json!({})).ok();
    assert_eq!(read(&project), variables);
}

fn an_unsaved_schematic_stops_checks_and_orders_and_does_not_overwrite_a_newer_one(
    version: Version,
) {
    let bench = Bench::used(version);
    let project = demo(&bench.0, "pic_programmer");
    bench.open("schematic", json!({ "path": project }));
    bench.call("send_key", json!({ "key": ["ctrl+a", "r"] })).ok();
    wait_until("the change", || {
        bench.call("window_info", json!({})).ok()["windows"][0]["unsaved"] == true
    });

    let checked = kicad(&bench.0, "run_drc", &project, json!({})).ok();
    assert_eq!(
        json!([checked["counts"]["errors"], checked["passed"], checked["unsavedChanges"]]),
        json!([0, false, true])
    );
    kicad(&bench.0, "export_fab", &project, json!({ "allowViolations": true }))
        .fails("unsaved_changes");

    let sheet = project.join("pic_sockets.kicad_sch");
    let own = read(&sheet);
    write(&sheet, format!("{own}\n"));
    assert_eq!(
        bench.call("close", json!({ "save": true })).fails("changed_on_disk")["changed"],
        json!([sheet])
    );
    write(&sheet, own);
    let root = project.join("pic_programmer.kicad_sch");
    let before = read(&root);
    bench.call("close", json!({ "save": true })).ok();
    assert_ne!(read(&root), before);
}

fn unsaved_changes_are_known_on_a_desktop_that_lists_no_windows(version: Version) {
    let desk = Desk::new(version, &[]);
    desk.answer_first_questions();
    let board = small_project(&desk);
    let display = VirtualDisplay::start(1280, 900).unwrap();
    let mut command = desk.desktop.program("pcbnew".into(), &[board.to_str().unwrap()]);
    let _editor = Process::spawn(command.envs(display.env()).stderr(std::process::Stdio::null()));
    let passes = || kicad(&desk, "run_drc", &board, json!({})).ok()["passed"] == true;

    wait_until("the editor", || {
        kicad(&desk, "edit_board", &board, json!({ "save": true }))["success"] == true
    });
    kicad(&desk, "edit_board", &board, nudge(false)).ok();
    assert!(!passes());
    kicad(&desk, "edit_board", &board, json!({ "save": true })).ok();
    assert!(passes());
}
