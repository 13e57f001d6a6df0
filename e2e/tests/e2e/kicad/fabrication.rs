use adom_e2e::{names_in, own_file, python, read};

use super::*;

on_both_kicads!(
    the_three_files_agree_on_origin_sides_angles_and_parts,
    unrouted_nets_stop_it_unless_they_are_allowed,
    a_panel_gets_names_and_lines_that_an_assembler_takes,
);

/// What an independent reader finds in the archive.
pub fn gerbers(folder: &Path) -> Value {
    serde_json::from_str(&printed(
        Command::new(python())
            .arg(own_file("peers/read_gerbers.py"))
            .arg(folder.join("gerbers.zip")),
    ))
    .unwrap()
}

pub fn has_point(points: &Value, [x, y]: [f64; 2]) -> bool {
    points
        .as_array()
        .unwrap()
        .iter()
        .any(|point| (point[0].as_f64().unwrap() - x).hypot(point[1].as_f64().unwrap() - y) < 0.002)
}

fn parts() -> String {
    let hole = |number, x| {
        format!(
            r#"(pad "{number}" thru_hole circle (at {x} 0) (size 1.7 1.7) (drill 1) (layers "*.Cu" "*.Mask"))"#
        )
    };
    let body = r#"(fp_line (start -3 -8) (end 20 -8) (stroke (width 0.12) (type solid)) (layer "F.SilkS"))"#;
    [
        chip("R1", "10kΩ", 'F', "110 105 30", &field("LCSC", "C25804")),
        chip("R2", "10kΩ", 'B', "120 105 10", &field("LCSC", "C25804")),
        chip("D1", "=LED", 'B', "130 105", ""),
        chip("D2", "1N4148", 'B', "140 105", &field("FT Rotation Offset", "90")),
        chip("D3", "1N4148", 'F', "150 105 90", &field("FT Position Offset", "1,0.5")),
        chip("R3", "0", 'F', "110 115", "(attr smd dnp)"),
        chip("R4", "DNP", 'F', "120 115", ""),
        chip("TP1", "test", 'F', "130 115", "(attr smd exclude_from_bom)"),
        format!(
            r#"(footprint "Lib:Jack" (layer "F.Cu") (at 120 130) {} {} {body} {} {} {})"#,
            field("Reference", "J1"),
            field("Value", "Jack"),
            hole(1, 0),
            hole(2, 3),
            hole(3, 10)
        ),
    ]
    .concat()
}

fn the_three_files_agree_on_origin_sides_angles_and_parts(version: Version) {
    let rig = Desk::new(version, &[]);
    let out = adom_e2e::scratch();
    let board = rig.desktop.write("boards/a.kicad_pcb", small_board(&parts()));
    let made = kicad(&rig, "export_fab", &board, json!({ "saveTo": out.path() })).ok();
    assert_eq!(made["leftOut"], json!({ "excluded": ["TP1"], "unfitted": ["R3", "R4"] }));
    assert_eq!(
        read(out.path().join("cpl.csv")).lines().collect::<Vec<_>>(),
        [
            "Designator,Mid X,Mid Y,Layer,Rotation",
            "D1,40.0000,45.0000,Bottom,180",
            "D2,50.0000,45.0000,Bottom,270",
            "D3,59.5000,46.0000,Top,90",
            "J1,30.0000,20.0000,Top,0",
            "R1,20.0000,45.0000,Top,30",
            "R2,30.0000,45.0000,Bottom,170",
        ]
    );
    assert_eq!(
        read(out.path().join("bom.csv")).lines().collect::<Vec<_>>(),
        [
            "\u{feff}Comment,Designator,Footprint,Quantity,LCSC Part #",
            "'=LED,D1,Chip,1,",
            "1N4148,\"D2,D3\",Chip,2,",
            "Jack,J1,Jack,1,",
            "10kΩ,\"R1,R2\",Chip,2,C25804"
        ]
    );
    let found = gerbers(out.path());
    assert!(has_point(&found["holes"], [30.0, 20.0]) && has_point(&found["top"], [30.0, 20.0]));
    assert!(
        has_point(&found["bottom"], [39.0, 45.0])
            && has_point(&found["bottom"], [41.0, 45.0])
            && !has_point(&found["top"], [41.0, 45.0])
    );
    assert!(has_point(&found["top"], [20.0 + 30f64.to_radians().cos(), 45.5]));

    let others = json!({ "outputDir": "~/boards/fab", "position": "padCenter", "bottomRotation": "asInKicad", "corrections": { "ch*": 90, "R2": 5 } });
    kicad(&rig, "export_fab", &board, others).ok();
    let placements = rig.desktop.read("boards/fab/cpl.csv");
    for row in [
        "J1,35.0000,20.0000,Top,0\r",
        "R2,30.0000,45.0000,Bottom,15\r",
        "D1,40.0000,45.0000,Bottom,90\r",
    ] {
        assert!(placements.contains(row), "{placements}");
    }
    rig.agent.call("file_undo", json!({ "path": "~/boards/fab" })).ok();
    assert!(names_in(rig.desktop.path("boards/fab")).is_empty());
}

fn unrouted_nets_stop_it_unless_they_are_allowed(version: Version) {
    let rig = Desk::new(version, &[]);
    let export = |items: &str, allow: bool| {
        let board = rig.desktop.write("boards/a.kicad_pcb", small_board(items));
        kicad(
            &rig,
            "export_fab",
            &board,
            json!({ "outputDir": "~/boards/fab", "allowViolations": allow }),
        )
    };
    let unrouted = parts().replace("(drill 1)", r#"(drill 1) (net 1 "SIG")"#);
    assert_eq!(export(&unrouted, false).fails("drc_failed")["counts"]["unconnected"], 2);
    assert!(!rig.desktop.path("boards/fab").exists());
    assert!(
        export(&unrouted, true).ok()["warnings"][0]
            .as_str()
            .unwrap()
            .contains("unrouted")
    );
    assert_eq!(names_in(rig.desktop.path("boards/fab")), ["bom.csv", "cpl.csv", "gerbers.zip"]);
}

fn a_panel_gets_names_and_lines_that_an_assembler_takes(version: Version) {
    let rig = Desk::new(version, &[]);
    let mut references = Vec::from_iter((1..=400).map(|number| format!("LED{number}")));
    references.extend(["LED1", "led1", "LED1_2"].map(str::to_owned));
    let place = |index: usize| {
        format!("{} {}", 103.0 + (index % 17) as f64 * 3.3, 102.0 + (index / 17) as f64 * 1.3)
    };
    let mut items = chip("LED1_3", "DNP", 'B', "110 110", "");
    for (index, reference) in references.iter().enumerate() {
        items += &chip(reference, "Red", 'F', &place(index), "");
    }
    let board = rig.desktop.write("boards/a.kicad_pcb", small_board(&items));
    let out = rig.agent.path("out");
    let export = |corrections: Value| {
        kicad(&rig, "export_fab", &board, json!({ "saveTo": out, "corrections": corrections }))
    };
    assert_eq!(
        export(json!({ "Chip": 90, "Chop": 90 })).fails("invalid_args")["nearest"][0],
        "Chip"
    );
    export(json!({ "lib:chip": 90 })).ok();

    let placements = table(out.join("cpl.csv"));
    let placed = Vec::from_iter(placements.iter().map(|row| row["Designator"].as_str()));
    assert!(placed.len() == 403 && placements.iter().all(|row| row["Rotation"] == "90"));
    assert_eq!(placed[..5], ["LED1", "LED1_2", "LED1_4", "led1_5", "LED2"]);
    let lines = table(out.join("bom.csv"));
    assert_eq!(Vec::from_iter(lines.iter().flat_map(|line| line["Designator"].split(','))), placed);
    assert!(read(out.join("bom.csv")).lines().all(|line| line.len() <= 2048));
}
