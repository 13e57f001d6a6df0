//! The real add-in, in a stand-in for Fusion.

use adom_e2e::{Picture, free_port, http, is_alive, names_in, signal, tree, wait_for, wait_until};

use super::*;

const RECOVERIES: &str = ".local/share/Autodesk/Autodesk Fusion 360/USER/CrashRecovery";

struct Studio(Rig);

impl Studio {
    fn closed() -> Self {
        Self(rig(&["--virtual-display", "1280x900"], |desktop| {
            desktop.configure("fusion_path", json!(fixture("fusion.py")))
        }))
    }

    fn started() -> Self {
        let this = Self::closed();
        assert_eq!(this.ok("start", json!({}))["addinReady"], true);
        this
    }

    #[track_caller]
    fn call(&self, verb: &str, args: Value) -> Reply {
        fusion(&self.0, verb, args)
    }

    #[track_caller]
    fn ok(&self, verb: &str, args: Value) -> Reply {
        self.call(verb, args).ok()
    }

    /// What a verb writes to a file of this name.
    #[track_caller]
    fn written(&self, verb: &str, name: &str, mut args: Value) -> String {
        args["outputPath"] = json!(self.0.desktop.path("Downloads/out here").join(name));
        read(self.ok(verb, args).text("outputPath"))
    }

    fn log(&self) -> String {
        self.0.desktop.read("fusion.log")
    }

    fn pids(&self) -> Vec<u32> {
        self.log()
            .lines()
            .filter_map(|line| line.strip_prefix("started ")?.parse().ok())
            .collect()
    }

    fn show_dialog(&self, title: &str) -> Value {
        self.0.desktop.write("fusion-dialog", title);
        let dialog = wait_for("the dialog", || {
            Some(self.ok("window_info", json!({}))["dialogs"][0].clone())
                .filter(|dialog| dialog["title"] == title)
        });
        assert!(
            dialog["className"].is_string() && dialog["rect"]["w"].as_u64() > Some(0),
            "{dialog}"
        );
        dialog
    }
}

impl Drop for Studio {
    fn drop(&mut self) {
        self.pids().into_iter().for_each(|pid| signal(pid, "KILL"));
        eprintln!("Fusion logged:\n{}", self.log());
    }
}

#[test]
fn sources_are_exported_and_a_library_makes_the_round_trip() {
    let studio = Studio::started();
    let opened = studio.ok(
        "open_cloud_file",
        json!({ "projectName": "main", "fileName": "amp", "folderPath": "boards" }),
    );
    let shot = &opened["postOpenScreenshot"]["screenshots"][0];
    assert_eq!(
        (&opened["activeWorkspace"], &shot["type"]),
        (&json!("Electronics Design"), &json!("main_window"))
    );
    assert_eq!(Picture::open(shot["savedTo"].as_str().unwrap()).size, [900, 600]);
    assert_eq!(
        shot["sizeKB"],
        std::fs::metadata(shot["savedTo"].as_str().unwrap())
            .unwrap()
            .len()
            .div_ceil(1024)
    );
    assert_eq!(studio.ok("open_electronics", json!({}))["isElectronics"], true);
    studio
        .call("export_source", json!({ "outputPath": "~/Downloads/a.fbrd" }))
        .fails("wrong_workspace");
    studio.ok("show_2d_board", json!({}));
    assert!(studio.written("export_source", "a.fbrd", json!({})).starts_with("PK"));
    assert_eq!(
        studio.written("export_eagle_source", "a.brd", json!({})),
        read(fixture("small.brd"))
    );
    assert!(
        studio
            .written("export_bom", "lite.csv", json!({ "variant": "Lite" }))
            .contains("22kΩ")
    );
    let ran = studio.ok("electron_run", json!({ "command": "WINDOW FIT\nEDIT .s1" }));
    assert_eq!(
        (&ran["activeWorkspace"], &ran["fusionOperations"]),
        (&json!("Schematic Editor"), &json!(["Command WINDOW", "Command EDIT"]))
    );
    assert!(
        studio
            .written("export_source", "a.fsch", json!({}))
            .contains("<schematic>")
    );
    studio
        .call("electron_run", json!({ "command": "RATSNEST; wri" }))
        .fails("blocking_command");
    studio
        .call("electron_run", json!({ "command": "RUN evil.ulp" }))
        .fails("reason_required");
    assert!(!studio.log().contains("RATSNEST") && !studio.log().contains("evil"));
    assert_eq!(
        studio.ok("activate_document", json!({ "name": "AM", "documentType": "PCB" }))["activeWorkspace"],
        "PCB Editor"
    );

    studio.ok("open_cloud_file", json!({ "fileName": "Parts" }));
    studio.written("save_lbr", "my library.flbr", json!({}));
    let script = studio.written("export_lbr", "a.scr", json!({}));
    studio.ok("close_document", json!({}));
    studio.ok("import_electronics", json!({ "filePath": "~/Downloads/out here/my library.flbr" }));
    assert_eq!(
        (studio.written("export_lbr", "b.scr", json!({})), script.as_str()),
        (script.clone(), "Edit 'R.sym';")
    );
    assert_eq!(studio.ok("save_to_cloud", json!({ "name": "Library-copy" }))["versionNumber"], 1);
    studio.ok(
        "open_schematic",
        json!({ "filePath": studio.0.desktop.write("Downloads/b.sch", read(fixture("small.sch"))) }),
    );
    assert_eq!(studio.ok("document_info", json!({}))["activeWorkspace"], "Schematic Editor");
    studio.ok("open_lbr", json!({ "filePath": studio.0.desktop.write("Downloads/b.lbr", "<eagle><drawing><library/></drawing></eagle>") }));
    assert_eq!(studio.ok("document_info", json!({}))["activeWorkspace"], "Electronics Library");
    studio
        .call("open_lbr", json!({ "filePath": "~/Downloads/b.sch" }))
        .fails("invalid_args");
}

#[test]
fn a_model_makes_the_round_trip_through_the_cloud_in_every_format() {
    let studio = Studio::started();
    let import = |name: &str, content: &str| {
        studio.call(
            "import_step",
            json!({ "filePath": studio.0.desktop.write(&format!("Downloads/{name}"), content) }),
        )
    };
    import("bad.step", "?").fails("fusion_error");
    import("knob.STL", "solid knob").ok();
    assert_eq!(
        import("it's \"a\" case.step", "ISO-10303-21;").ok()["activeDocument"],
        "it's \"a\" case"
    );
    assert_eq!(
        [(); 2].map(|()| {
            studio.ok("create_cloud_folder", json!({ "folderName": "New", "parentPath": "Boards" }))
                ["created"]
                .clone()
        }),
        [true, false]
    );
    let (place, file) = (
        json!({ "name": "my-case", "folderPath": "Boards/New" }),
        json!({ "fileName": "my-case", "folderPath": "Boards/New" }),
    );
    assert_eq!(
        [(); 2].map(|()| studio.ok("save_to_cloud", place.clone())["versionNumber"].clone()),
        [1, 2]
    );
    assert_eq!(studio.ok("document_info", json!({}))["cloud"]["folder"], "New");
    studio.call("delete_cloud_file", file.clone()).fails("fusion_error");
    import("other.step", "ISO-10303-21;").ok();
    studio.call("save_to_cloud", place).fails("already_exists");
    assert_eq!(studio.ok("get_app_state", json!({}))["activeDocument"], "other");
    studio.ok("close_all_documents", json!({}));
    assert_eq!(studio.ok("get_app_state", json!({}))["openDocuments"], 0);
    assert_eq!(
        studio
            .ok("walk_cloud_tree", json!({ "nameContains": "MY-", "extensions": ["f3d"] }))
            .column("files", "folder"),
        ["Boards/New"]
    );
    studio.ok("open_cloud_file", file.clone());

    assert_eq!(studio.written("export_cloud_file", "a.smt", json!({ "format": "smt" })), "SMT ");
    for (format, made) in [
        ("step", "STEP "),
        ("iges", "IGES "),
        ("sat", "SAT "),
        ("f3d", "FusionArchive "),
        ("usdz", "USD "),
        ("stl", "STL 0"),
        ("3mf", "C3MF 0"),
        ("obj", "OBJ 0"),
    ] {
        assert_eq!(
            studio.written(
                &format!("export_{format}"),
                &format!("a.{format}"),
                json!({ "refinement": "high" })
            ),
            made
        );
    }
    studio
        .call("export_cloud_file", json!({ "format": "fbx" }))
        .fails("unsupported");
    studio.written("take_screenshot", "a.png", json!({ "orientation": "left", "width": 640 }));
    assert!(
        studio.log().contains("drew Left 640 1080") && studio.log().contains("mesh solid knob")
    );
    studio.0.desktop.write("fusion-exports-nothing", "");
    studio
        .call("export_step", json!({ "outputPath": "~/Downloads/out here/a.step" }))
        .fails("export_failed");
    assert_eq!(studio.0.desktop.read("Downloads/out here/a.step"), "STEP ");

    studio.ok("close_document", json!({ "name": "my-case" }));
    studio.ok("delete_cloud_file", file);
    assert_eq!(studio.ok("list_cloud_files", json!({ "folderPath": "Boards/New" }))["total"], 0);
    assert_eq!(studio.ok("list_cloud_projects", json!({})).column("projects", "name"), ["Main"]);
    studio
        .call("delete_cloud_file", json!({ "fileName": "Amp", "folderPath": "Boards" }))
        .fails("ambiguous_name");
}

#[test]
fn a_board_is_made_ready_for_manufacturing_and_its_changes_are_never_dropped_unasked() {
    let studio = Studio::started();
    studio.ok(
        "open_board",
        json!({ "filePath": studio.0.desktop.write("Downloads/Rév B.brd", read(fixture("small.brd"))) }),
    );
    assert_eq!(studio.ok("detect_layers", json!({}))["layerCount"], 4);
    studio
        .call("apply_instapcb_rules", json!({ "layers": "2" }))
        .fails("layer_count_mismatch");
    let applied = studio.ok("set_design_rules", json!({ "action": "apply" }));
    let rules = read(applied.text("edruFile"));
    assert!(rules.matches("0.08mm").count() == 3 && rules.contains("power"), "{rules}");
    studio.ok("electron_run", json!({ "command": "DRC" }));
    studio
        .call(
            "mcp_call",
            json!({ "tool": "fusion_mcp_read", "arguments": { "queryType": "screenshot" } }),
        )
        .fails("wrong_workspace");
    studio
        .call("send_key", json!({ "key": ["p", "y"] }))
        .fails("input_not_approved");
    let out = studio.0.agent.path("fab");
    assert_eq!(
        studio
            .ok("export_gerbers", json!({ "outputDir": "~/Downloads/fab", "boardName": "../b" }))
            .column("files", "name")
            .len(),
        12
    );
    for verb in ["export_gerbers", "export_bom", "export_cpl", "export_board_image"] {
        studio.ok(verb, json!({ "saveTo": out }));
    }
    assert_eq!(
        names_in(&out),
        ["R_v_B_gerbers.zip", "adom-board.png", "adom-bom.csv", "adom-cpl.csv"]
    );
    studio.0.desktop.write("fusion-exports-nothing", "");
    studio
        .call("export_gerbers", json!({}))
        .fails("export_failed")
        .says("GTL");

    studio.ok("load_design_rules", json!({ "filePath": applied["previousRules"] }));
    assert!(
        read(
            studio
                .ok("set_design_rules", json!({ "action": "export" }))
                .text("edruFile")
        )
        .contains("6mil")
    );
    studio
        .call(
            "load_design_rules",
            json!({ "filePath": studio.0.desktop.write("Downloads/a.dru", "msWidth = 1mm") }),
        )
        .fails("rules_not_loaded");
    studio.call("take_screenshot", json!({})).fails("wrong_workspace");
    assert_eq!(studio.ok("show_3d_board", json!({}))["activeWorkspace"], "3D PCB");

    for (verb, args) in [
        ("close_document", json!({ "documentType": "PCB" })),
        ("close_all_documents", json!({})),
        ("close", json!({})),
        ("close", json!({ "saveChanges": true })),
    ] {
        studio.call(verb, args).fails("unsaved_changes");
    }
    assert!(!studio.log().contains("closed") && !studio.log().contains("discarded"));
    studio.ok("close", json!({ "saveChanges": false }));
    assert!(studio.log().contains("discarded R_v_B") && !is_alive(studio.pids()[0]));
    studio.call("document_info", json!({})).fails("fusion_not_running");
}

#[test]
fn a_slow_walk_shows_as_busy_can_be_cancelled_and_a_search_admits_its_gaps() {
    let studio = Studio::started();
    let search = |args: Value| {
        let found = studio.ok("search_cloud_files", args);
        (found["totalFound"].as_u64().unwrap(), found["searchComplete"] == true)
    };
    assert_eq!(search(json!({ "query": "aMp", "recursive": true })), (5, true));
    for limit in ["maxDepth", "maxFolders", "maxResults"] {
        assert!(!search(json!({ "query": "amp", "recursive": true, limit: 1 })).1, "{limit}");
    }

    let gate = studio.0.desktop.write("fusion-is-slow", "");
    let id = studio.call("walk_cloud_tree", json!({ "waitSeconds": 0.1 }))["callId"].clone();
    wait_until("the slow folder", || {
        studio.ok("addin_status", json!({}))["walkProgress"]["currentFolder"] == "Slow"
    });
    let refused = wait_for("Fusion to be busy", || {
        Some(studio.call("document_info", json!({})))
            .filter(|reply| reply["errorCode"] == "main_thread_busy")
    });
    assert_eq!(
        (&refused["busyCommand"], &refused["walkProgress"]["foldersVisited"]),
        (&json!("walk_cloud_tree"), &json!(2))
    );
    assert_eq!(
        Picture::open(&studio.ok("screenshot_fusion", json!({})).text("localSafePath")).size,
        [900, 600]
    );
    studio.0.agent.call("call_cancel", json!({ "callId": id })).ok();
    wait_until("the walk to end", || {
        studio.ok("addin_status", json!({}))["busyCommand"] == "list_folder"
    });
    std::fs::remove_file(&gate).unwrap();
    wait_until("Fusion to be free", || studio.ok("addin_status", json!({}))["busy"] == false);

    write(&gate, "");
    let cut = studio
        .ok("search_cloud_files", json!({ "query": "amp", "recursive": true, "searchTimeout": 5 }));
    assert!(
        cut["searchTimedOut"] == true
            && cut["searchComplete"] == false
            && cut["costAnalysis"]["elapsedSeconds"].as_f64() >= Some(5.0),
        "{cut:?}"
    );
    std::fs::remove_file(&gate).unwrap();
    let lines = printed(
        &mut studio
            .0
            .agent
            .cli(&["watch", r#"{"command":"fusion_walk_cloud_tree"}"#]),
    );
    assert!(
        lines.contains("\"currentFolder\"")
            && lines.lines().last().unwrap().contains("\"foldersVisited\":4"),
        "{lines}"
    );
}

#[test]
fn only_harmless_dialogs_are_dismissed_and_nothing_runs_twice() {
    let studio = Studio::started();
    studio.0.desktop.owner(&["grant", "execute"]);
    let text = |command: &str| studio.call("execute_text_command", json!({ "command": command }));
    studio.show_dialog("What do you want to design?");
    assert_eq!(
        text("First").ok()["_autoRecovery"]["dismissed"],
        json!(["What do you want to design?"])
    );

    studio.show_dialog("What do you want to design?");
    studio.ok("dismiss_blocking_dialogs", json!({}));
    assert!(studio.ok("window_info", json!({}))["dialogs"][0].is_null());
    let dialog = studio.show_dialog("Save before closing?");
    assert_eq!(studio.ok("addin_status", json!({}))["mainThreadStalled"], true);
    assert_eq!(
        text("Never").fails("fusion_addin_not_responding")["dialogs"][0]["buttons"],
        json!(["OK"])
    );
    assert_eq!(
        studio
            .ok("dismiss_blocking_dialogs", json!({}))
            .column("remaining", "title"),
        ["Save before closing?"]
    );
    assert_eq!(
        studio.ok("screenshot_all", json!({})).column("screenshots", "type"),
        ["main_window", "dialog"]
    );
    studio.ok("close_window", json!({ "hwnd": dialog["hwnd"] }));

    text("Test.Ask").fails("fusion_dialog_open");
    studio.ok("send_key", json!({ "key": "escape" }));
    wait_until("Fusion to be ready", || studio.ok("readiness", json!({}))["ready"] == true);
    studio.ok("click_fusion", json!({ "x": 0.5, "y": 0.25 }));
    wait_until("the click", || studio.log().contains("clicked 450 150"));
    let announced: Value = serde_json::from_str(
        &tree(studio.0.desktop.path(".adom"))
            .into_iter()
            .find(|(name, _)| name.ends_with("addin.json"))
            .unwrap()
            .1,
    )
    .unwrap();
    assert_eq!(http(announced["port"].as_u64().unwrap() as u16, "/run", &[], Some("")).0, 401);

    text("Test.Crash").fails("outcome_unknown");
    wait_until("it to have gone", || studio.ok("get_app_state", json!({}))["running"] == false);
    assert_eq!(
        ["First", "Never", "Test.Ask", "Test.Crash"]
            .map(|command| studio.log().matches(command).count()),
        [1, 0, 1, 1]
    );
    assert_eq!(
        [(); 2].map(|()| studio.ok("start", json!({}))["alreadyRunning"].clone()),
        [false, true]
    );
    assert_eq!(
        studio
            .0
            .agent
            .call("doctor", json!({ "fusion": true }))
            .ok()
            .column("checks", "check")
            .last()
            .unwrap(),
        "fusion"
    );
}

#[test]
fn recovery_files_are_moved_and_never_lost() {
    let studio = Studio::closed();
    let crash = |content: &str| studio.0.desktop.write(&format!("{RECOVERIES}/Parts.f3d"), content);
    crash("first");
    assert_eq!(studio.ok("start", json!({}))["relocated"], 1);
    crash("second");
    assert_eq!(studio.ok("check_recovery", json!({ "fileName": "Parts" }))["hasRecovery"], true);
    studio
        .call("open_cloud_file", json!({ "fileName": "Parts" }))
        .fails("recovery_exists");
    studio.ok("open_cloud_file", json!({ "fileName": "Parts", "recovery": "open" }));
    assert!(studio.log().contains("Fusion: Yes"));
    studio.ok("open_cloud_file", json!({ "fileName": "Parts", "recovery": "discard" }));
    crash("third");
    studio.show_dialog("Recovered Documents");
    assert_eq!(
        studio.ok("dismiss_recovery", json!({}))["dismissed"],
        json!(["Recovered Documents"])
    );
    crash("fourth");
    studio.ok("relocate_recovery", json!({}));
    assert_eq!(
        Vec::from_iter(tree(studio.0.desktop.path(".adom/recovery/fusion")).into_values()),
        ["first", "second", "third", "fourth"]
    );
}

#[test]
fn the_mcp_server_is_switched_on_through_preferences() {
    let (studio, port) = (Studio::started(), free_port());
    studio.0.desktop.configure("fusion_mcp_port", port.into());
    studio.call("mcp_enable", json!({})).fails("reason_required");
    studio.0.desktop.owner(&["grant", "execute"]);
    let enabling = studio.0.agent.begin("fusion_mcp_enable", json!({}));
    wait_until("the switch to be applied", || {
        studio.log().contains("applied True\nPreferences: OK")
    });
    let _server = mcp_server(port, &["json"]);
    assert_eq!(enabling.finish().ok()["alreadyEnabled"], false);
    assert_eq!(studio.ok("mcp_enable", json!({}))["alreadyEnabled"], true);
}
