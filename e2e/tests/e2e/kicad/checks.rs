use adom_e2e::{read, tree, write};

use super::*;

on_both_kicads!(
    drc_gives_kicads_own_counts_and_positions_and_leaves_the_design_alone,
    erc_places_a_finding_on_its_symbol,
    custom_rules_count_and_ones_that_kicad_would_drop_are_refused,
);

fn drc_gives_kicads_own_counts_and_positions_and_leaves_the_design_alone(version: Version) {
    let rig = Desk::new(version, &[]);
    for (name, file) in [("multichannel", "multichannel_mixer-unrouted"), ("interf_u", "interf_u")]
    {
        let project = demo(&rig, name);
        let (board, before) = (project.join(file).with_extension("kicad_pcb"), tree(&project));
        let ours = kicad(&rig, "run_drc", &board, json!({ "limit": 2000 })).ok();
        assert!(tree(&project) == before);
        let page = kicad(&rig, "run_drc", &board, json!({ "offset": 1, "limit": 2 })).ok();
        assert_eq!(
            (findings(&page), &page["nextOffset"]),
            (findings(&ours)[1..3].to_vec(), &json!(3))
        );

        let flag = if ours["counts"]["parity"].is_null() {
            ""
        } else {
            " --schematic-parity"
        };
        let refill = if version == Version::Ten { " --refill-zones" } else { "" };
        if version == Version::Nine {
            let script = "import pcbnew, sys; b = pcbnew.LoadBoard(sys.argv[1]); pcbnew.ZONE_FILLER(b).Fill(b.Zones()); b.Save(sys.argv[1])";
            printed(
                rig.desktop
                    .program("/usr/bin/python3".into(), &["-c", script])
                    .arg(&board),
            );
        }
        let theirs: Value = serde_json::from_str(&cli(
            &rig,
            &format!("pcb drc --format json{flag}{refill}"),
            &rig.desktop.temp("r"),
            &board,
        ))
        .unwrap();
        let lists = ["violations", "unconnected_items", "schematic_parity"]
            .map(|list| theirs[list].as_array().unwrap());
        assert_eq!(
            ["violations", "unconnected", "parity"]
                .map(|count| ours["counts"][count].as_u64().unwrap_or(0) as usize),
            lists.map(Vec::len)
        );
        // KiCad names either item first, and any two ends of an unrouted net.
        let known: Vec<_> = lists[0]
            .iter()
            .chain(lists[2])
            .flat_map(|found| found["items"].as_array().unwrap())
            .map(|item| &item["pos"])
            .collect();
        let placed = findings(&ours)
            .iter()
            .filter(|found| known.contains(&&json!({ "x": found["x"], "y": found["y"] })))
            .count();
        assert!(
            placed >= lists[0].len() && !lists[0].is_empty(),
            "{name}: {placed} of {}",
            lists[0].len()
        );
    }
}

fn erc_places_a_finding_on_its_symbol(version: Version) {
    let rig = Desk::new(version, &[]);
    let project = demo(&rig, "pic_programmer");
    let sheet = project.join("pic_programmer.kicad_sch");
    write(&sheet, read(&sheet).replacen("Connector_Dsub:", "Nowhere:", 9));
    let checked =
        kicad(&rig, "run_erc", &project, json!({ "part": "J1", "kind": "footprint*" })).ok();
    let (found, part) = (
        findings(&checked)[0].clone(),
        kicad(&rig, "schematic_info", &project, json!({ "part": "J1" })).ok()["parts"][0].clone(),
    );
    assert_eq!((&found["x"], &found["y"], &found["sheet"]), (&part["x"], &part["y"], &json!("/")));
    kicad(&rig, "render", &sheet, json!({ "violation": found["n"] })).ok();
}

fn custom_rules_count_and_ones_that_kicad_would_drop_are_refused(version: Version) {
    let rig = Desk::new(version, &[]);
    let track = r#"(segment (start 110 110) (end 120 110) (width 0.3) (layer "F.Cu") (net 1))"#;
    let board = rig.desktop.write("boards/a.kicad_pcb", small_board(track));
    assert!(
        kicad(&rig, "run_drc", &board, json!({})).ok()["warnings"][0]
            .as_str()
            .unwrap()
            .contains("default rules")
    );
    rig.desktop.write("boards/a.kicad_pro", "{}");
    let rules = |layer: &str| {
        rig.desktop.write("boards/a.kicad_dru", format!("(version 1)\r\n# Wide.\r\n(rule wide (layer \"{layer}\") (constraint track_width (min 0.5mm)))"))
    };
    rules("F.Cu");
    let checked = kicad(&rig, "run_drc", &board, json!({ "severity": "error" })).ok();
    assert_eq!(
        (&checked["passed"], &checked["kinds"][0]["kind"]),
        (&json!(false), &json!("track_width"))
    );
    rules("F.Copper");
    kicad(&rig, "run_drc", &board, json!({})).fails("invalid_rules");
    rules("F.Cu");
    rig.desktop.write("boards/a.kicad_pro", "{\n<<<<<<< HEAD\n}");
    kicad(&rig, "run_drc", &board, json!({}))
        .fails("invalid_rules")
        .says("line 2");
}
