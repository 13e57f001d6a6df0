//! Every check and every file that copper is made from has fresh fills, and the owner's board keeps its own.

use adom_e2e::{names_in, read, tree};

use super::*;

on_both_kicads!(a_stale_fill_reaches_no_check_and_no_gerber);

/// A zone up to x = 130 that joins R1 and R2. Its saved fill stops at 110, short of R2, and runs over R3.
fn stale_board() -> String {
    let joined = |part: String| part.replace("(size 0.8 0.8)", r#"(size 0.8 0.8) (net 1 "SIG")"#);
    let zone = r#"(zone (net 1) (net_name "SIG") (layer "F.Cu") (connect_pads yes (clearance 0.3)) (min_thickness 0.2)
        (filled_areas_thickness no) (fill yes) (polygon (pts (xy 101 101) (xy 130 101) (xy 130 130) (xy 101 130)))
        (filled_polygon (layer "F.Cu") (pts (xy 101 101) (xy 110 101) (xy 110 130) (xy 101 130))))"#;
    let items = [
        joined(chip("R1", "1k", 'F', "106 110", "")),
        joined(chip("R2", "1k", 'F', "120 110", "")),
        chip("R3", "1k", 'F', "106 120", ""),
        zone.into(),
    ];
    small_board(&items.concat())
}

/// From where to where a Gerber file draws, across the board, in whole millimetres.
fn span(gerber: &str) -> [i64; 2] {
    let x_of = |line: &str| line.strip_prefix('X')?.split('Y').next()?.parse::<f64>().ok();
    let all = Vec::from_iter(gerber.lines().filter_map(x_of).map(|x| (x / 1e6).round() as i64));
    [*all.iter().min().unwrap(), *all.iter().max().unwrap()]
}

fn top_copper_in(folder: &Path) -> String {
    read(folder.join(names_in(folder).iter().find(|name| name.ends_with(".gtl")).unwrap()))
}

fn a_stale_fill_reaches_no_check_and_no_gerber(version: Version) {
    let desk = Desk::new(version, &[]);
    let board = desk.desktop.write("boards/Rév B/Rév B.kicad_pcb", stale_board());
    desk.desktop.write("boards/Rév B/Rév B.kicad_pro", "{}");
    // The fresh fill obeys the project's rules, and so starts at x = 103.
    let rules = "(version 1) (rule margin (constraint edge_clearance (min 3mm)))";
    desk.desktop.write("boards/Rév B/Rév B.kicad_dru", rules);
    let before = tree(desk.desktop.path("boards"));

    let checked = kicad(&desk, "run_drc", &board, json!({})).ok();
    assert_eq!(checked["passed"], true, "{checked:?}");

    let out = desk.agent.path("fab");
    kicad(&desk, "export_fab", &board, json!({ "saveTo": out })).ok();
    printed(
        Command::new("/usr/bin/python3")
            .args(["-m", "zipfile", "-e", "gerbers.zip", "."])
            .current_dir(&out),
    );
    assert_eq!(span(&top_copper_in(&out)), [13, 40]);

    let out = desk.agent.path("plain");
    kicad(
        &desk,
        "export",
        &board,
        json!({ "format": "gerbers", "options": { "layers": "F.Cu" }, "saveTo": out }),
    )
    .ok();
    assert_eq!(span(&top_copper_in(&out)), [103, 130]);
    kicad(&desk, "export", &board, json!({ "format": "ipc2581", "saveTo": out })).ok();
    assert!(read(out.join("Rév B.xml")).contains(r#"x="130.0"#));
    assert!(tree(desk.desktop.path("boards")) == before);
}
