use adom_e2e::{Picture, read, signal, wait_for, wait_until, write};

use super::fabrication::{gerbers, has_point};
use super::libraries::symbol_library;
use super::*;

on_both_kicads!(
    from_a_library_part_to_fabrication_files_on_one_grant_and_one_folder,
    an_edit_is_whole_is_one_undo_step_and_loses_nothing,
    what_the_api_drops_is_noticed_and_taken_back,
    each_editor_opens_once_and_a_dialog_in_the_way_is_told,
);

/// A desktop with a screen. KiCad outlasts the bridge that starts it, so it is ended here.
pub struct Bench(pub Desk);

impl Bench {
    /// KiCad has been run before, and asked its first questions.
    pub fn used(version: Version) -> Self {
        let desk = Desk::new(version, &["--virtual-display", "1280x900"]);
        desk.answer_first_questions();
        // The bridge is to switch the API on.
        let common = desk.setting("kicad_common.json");
        write(&common, read(&common).replace("\"enable_server\":true", "\"enable_server\":false"));
        Self(desk)
    }

    #[track_caller]
    pub fn call(&self, verb: &str, args: Value) -> Reply {
        self.0.agent.call(&format!("kicad_{verb}"), args)
    }

    #[track_caller]
    pub fn open(&self, what: &str, args: Value) -> Reply {
        let opened = self.call(&format!("open_{what}"), args).ok();
        assert_eq!(opened["ready"], true, "{opened:?}");
        opened
    }

    pub fn part(&self, reference: &str) -> Value {
        self.call("board_info", json!({ "part": reference })).ok()["parts"][0].clone()
    }
}

impl Drop for Bench {
    fn drop(&mut self) {
        let listed = self.call("window_info", json!({}));
        if std::thread::panicking() {
            eprintln!("KiCad's windows: {listed:?}");
        }
        self.0
            .windows()
            .iter()
            .filter_map(|window| window["pid"].as_u64())
            .for_each(|pid| signal(pid as u32, "KILL"));
    }
}

fn from_a_library_part_to_fabrication_files_on_one_grant_and_one_folder(version: Version) {
    let bench = Bench::used(version);
    let (rig, project) = (&bench.0, demo(&bench.0, "pic_programmer"));
    let symbols = adom_e2e::write(rig.agent.path("Mine.kicad_sym"), symbol_library("XR77", "Buck"));
    bench.call("install_symbol", json!({ "agentFiles": [symbols] })).ok();
    let editor = bench.open("symbol_editor", json!({ "path": project, "symbol": "xr77" }));
    assert!(editor.text("title").starts_with("Mine:XR77") && editor["apiEnabled"] == true);
    let shots = bench.call("screenshot_all", json!({})).ok();
    assert!(
        Picture::open(shots["screenshots"][0]["localSafePath"].as_str().unwrap())
            .middle_of([255, 255, 194])
            .is_some()
    );
    bench.call("close", json!({ "editor": "symbol" })).ok();

    let board = bench.open("board", json!({ "path": project }));
    assert_eq!(bench.open("board", json!({}))["hwnd"], board["hwnd"]);
    let (home, other) = (bench.part("R10"), bench.part("U2"));
    let put = |place: &Value, save: bool| {
        let args = json!({ "move": [{ "part": "R10", "x": place["x"], "y": place["y"], "rotation": place["rotation"] }], "refillZones": true, "save": save });
        assert_eq!(bench.call("edit_board", args).ok()["undoSteps"], 1);
    };
    put(&other, false);
    assert_eq!(bench.part("R10")["x"], other["x"]);
    let checked = bench.call("run_drc", json!({})).ok();
    assert_eq!(
        json!([checked["counts"]["errors"], checked["passed"], checked["unsavedChanges"]]),
        json!([0, false, true])
    );
    bench
        .call("export_fab", json!({ "allowViolations": true }))
        .fails("unsaved_changes");
    bench.call("close", json!({})).fails("unsaved_changes");
    bench.call("edit_board", json!({ "save": true })).ok();
    let checked = bench.call("run_drc", json!({ "kind": "courtyards_overlap" })).ok();
    assert!(
        findings(&checked)
            .iter()
            .any(|found| found["parts"] == json!(["R10", "U2"])),
        "{checked:?}"
    );
    bench.call("export_fab", json!({})).fails("drc_failed");

    put(&home, true);
    assert_eq!(bench.part("R10"), home);
    let out = rig.agent.path("fab");
    let made = bench.call("export_fab", json!({ "saveTo": out })).ok();
    let (found, placements) = (gerbers(&out), read(out.join("cpl.csv")));
    assert_eq!((&found["copperLayers"], made["placements"].as_u64() > Some(50)), (&json!(2), true));
    for row in placements
        .lines()
        .skip(1)
        .map(|row| row.split(',').collect::<Vec<_>>())
        .filter(|row| row[0].starts_with(['R', 'U', 'D']))
    {
        // These footprints have their origin on pad 1.
        let at = [1, 2].map(|column| row[column].parse().unwrap());
        assert!(has_point(&found["holes"], at) && has_point(&found["bottom"], at), "{row:?}");
    }
    assert_eq!(
        bench.call("close", json!({})).ok()["closed"]
            .as_array()
            .unwrap()
            .len(),
        2
    );
    assert_eq!(bench.call("window_info", json!({})).ok()["running"], false);
    assert_eq!(rig.desktop.prompts(), [] as [Value; 0]);
}

fn an_edit_is_whole_is_one_undo_step_and_loses_nothing(version: Version) {
    let bench = Bench::used(version);
    let file = demo(&bench.0, "stickhub").join("StickHub.kicad_pcb");
    kicad(&bench.0, "edit_board", &file, json!({ "save": true })).fails("board_not_open");
    bench.open("board", json!({ "path": file }));
    let edit = |args: Value| bench.call("edit_board", args);
    let copper = || {
        ["tracks", "vias"].map(|show| {
            bench.call("board_info", json!({ "show": show, "net": "GND" })).ok()["total"]
                .as_u64()
                .unwrap()
        })
    };
    edit(json!({ "save": true })).ok();
    let (saved, counts, part) = (read(&file), copper(), bench.part("U1"));

    let track = json!({ "net": "GND", "layer": "b.cu", "width": 0.3, "points": [[10, 10], [12, 10], [12, 14]] });
    let via = json!({ "net": "GND", "x": 12, "y": 14, "diameter": 0.6, "drill": 0.3 });
    edit(json!({ "addTracks": [track], "values": { "U99": "x" } })).fails("not_found");
    let made = edit(json!({ "addTracks": [track], "addVias": [via], "values": { "U1": "a \"b\"" }, "move": [{ "part": "U1", "dx": 1.5, "rotation": 17 }] })).ok();
    assert_eq!(
        (copper(), &bench.part("U1")["value"]),
        ([counts[0] + 2, counts[1] + 1], &json!("a \"b\""))
    );
    let vias = bench
        .call("board_info", json!({ "show": "vias", "net": "GND", "limit": 2000 }))
        .ok();
    assert!(vias["vias"].as_array().unwrap().contains(
        &json!({ "id": made["added"][2], "net": "GND", "x": 12.0, "y": 14.0, "diameter": 0.6, "drill": 0.3 })
    ));
    edit(json!({ "remove": made["added"], "move": [{ "part": "U1", "dx": -1.5, "rotation": part["rotation"] }], "values": { "U1": part["value"] } })).ok();
    assert_eq!((copper(), bench.part("U1")), (counts, part));

    bench.call("send_key", json!({ "key": ["ctrl+z", "ctrl+z"] })).ok();
    wait_until("both edits to be undone", || {
        edit(json!({ "save": true }))["success"] == true && read(&file) == saved
    });
    let grouped = saved.rsplit("(members \"").next().unwrap().split('"').next().unwrap();
    edit(json!({ "values": { grouped: "x" } })).fails("edit_would_lose_data");
    bench
        .call("send_key", json!({ "key": "ctrl+alt+t" }))
        .fails("input_not_approved");
}

fn what_the_api_drops_is_noticed_and_taken_back(version: Version) {
    let bench = Bench::used(version);
    let teardrops = "(size 0.8 0.8) (teardrops (best_length_ratio 0.7) (enabled yes))";
    let zone = r#"(zone (net 1) (net_name "SIG") (layer "F.Cu") (min_thickness 0.2) (filled_areas_thickness no) (fill yes (island_removal_mode 1)) (polygon (pts (xy 101 101) (xy 130 101) (xy 130 130) (xy 101 130)))
        (filled_polygon (layer "F.Cu") (pts (xy 101 101) (xy 130 101) (xy 130 130) (xy 101 130))))"#;
    let parts = [
        chip("R1", "1k", 'F', "110 110", "").replace("(size 0.8 0.8)", teardrops),
        chip("R2", "1k", 'F', "140 110", "(locked yes)"),
        zone.into(),
    ];
    let file = bench
        .0
        .desktop
        .write("boards/a.kicad_pcb", small_board(&parts.concat()));
    bench.open("board", json!({ "path": file }));
    bench.call("edit_board", json!({ "save": true })).ok();
    let corners = || read(&file).matches("(xy ").count();
    let stale_corners = corners();
    let nudge = |part: &str, allow: bool| {
        bench.call(
            "edit_board",
            json!({ "move": [{ "part": part, "dx": 1 }], "allowLoss": allow, "refillZones": true }),
        )
    };
    nudge("R2", false).fails("part_locked");
    // KiCad 10's API carries teardrop settings.
    if version == Version::Nine {
        assert_eq!(
            nudge("R1", false).fails("edit_would_lose_data")["lost"],
            json!(["R1: pad teardrops"])
        );
        assert_eq!(bench.part("R1")["x"], 110.0);
    }
    nudge("R1", true).ok();
    bench.call("close", json!({ "save": true })).ok();
    // The fill now goes round the part's pads.
    assert!(read(&file).contains("(at 111 110)") && corners() > stale_corners);
    assert_eq!(read(&file).contains("(best_length_ratio 0.7)"), version == Version::Ten);
}

fn each_editor_opens_once_and_a_dialog_in_the_way_is_told(version: Version) {
    let bench = Bench::used(version);
    let project = demo(&bench.0, "ecc83").join("ecc83-pp.kicad_pro");
    let table = read(bench.0.setting("fp-lib-table"));
    std::fs::remove_file(bench.0.setting("fp-lib-table")).unwrap();
    let blocked = bench.call("open_board", json!({ "path": project })).ok();
    let question = blocked["dialogs"][0]["text"].as_str().unwrap_or_default();
    assert!(blocked["ready"] == false && question.contains("library table"), "{blocked:?}");
    assert!(
        Picture::open(blocked["screenshots"][0]["localSafePath"].as_str().unwrap()).size[0] > 200
    );
    let mut answered = blocked;
    let board = wait_for("the board", || {
        // KiCad 10 asks over several pages.
        let key = match answered["dialogs"][0]["buttons"][0].as_str() {
            Some("Next >") => "alt+n",
            Some("Finish") => "alt+f",
            _ => "enter",
        };
        bench.call("send_key", json!({ "editor": "dialog", "key": key }));
        answered = bench.call("open_board", json!({ "path": project })).ok();
        (answered["ready"] == true).then(|| answered["hwnd"].clone())
    });
    assert_eq!(
        bench.call("window_info", json!({})).ok().column("windows", "hwnd"),
        [board.to_string()]
    );

    write(bench.0.setting("fp-lib-table"), table);
    bench.open("3d_viewer", json!({}));
    assert!(
        bench
            .call("window_info", json!({}))
            .ok()
            .column("windows", "editor")
            .contains(&"3d".into())
    );
    bench.call("close", json!({})).ok();
    bench.open("project", json!({ "path": project }));
    // An editor that the manager opens has the project file as the manager read it.
    let variables = r#"{"text_variables":{"REV":"B"}}"#;
    write(&project, variables);
    bench.open("schematic", json!({}));
    bench
        .call("send_key", json!({ "editor": "schematic", "key": "ctrl+s" }))
        .fails("changed_on_disk");
    assert!(
        bench
            .open("footprint_editor", json!({ "footprint": "R:R_0402_1005Metric" }))
            .text("title")
            .starts_with("R:R_0402_1005Metric")
    );
    bench
        .call("open_footprint_editor", json!({ "library": "Nowhere" }))
        .fails("not_found");
    assert_eq!(
        bench.call("window_info", json!({})).ok().column("windows", "editor"),
        ["footprint", "project", "schematic"]
    );
    bench.call("close", json!({})).ok();
    assert_eq!(read(&project), variables);
}
