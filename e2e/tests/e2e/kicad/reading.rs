use adom_e2e::{Picture, names_in, read};

use super::*;

on_both_kicads!(
    every_demo_reads_whole,
    a_sheet_that_is_used_twice_has_the_references_and_nets_that_kicad_gives_it,
    pictures_show_the_right_place_and_exports_take_only_what_this_kicad_has,
    a_3d_export_names_the_parts_that_it_lacks,
);

fn demos_ending(version: Version, ending: &str) -> Vec<PathBuf> {
    printed(
        Command::new("find")
            .arg(version.demos())
            .args(["-name", &format!("*.{ending}")]),
    )
    .lines()
    .map(PathBuf::from)
    .collect()
}

fn every_demo_reads_whole(version: Version) {
    let rig = Desk::new(version, &[]);
    rig.desktop.owner(&["share", version.demos().to_str().unwrap()]);
    let boards = demos_ending(version, "kicad_pcb");
    assert!(boards.len() >= 15);
    for board in boards {
        let (text, summary) = (read(&board), kicad(&rig, "board_info", &board, json!({})).ok());
        let count = |heads: &[&str]| {
            text.lines()
                .filter(|line| {
                    heads
                        .iter()
                        .any(|head| line.trim_start().split(' ').next() == Some(head))
                })
                .count()
        };
        assert_eq!(summary["counts"]["parts"], count(&["(footprint"]), "{board:?}");
        assert_eq!(
            (&summary["counts"]["pads"], &summary["counts"]["vias"]),
            (&count(&["(pad"]).into(), &count(&["(via"]).into()),
            "{board:?}"
        );
        assert!(
            summary["outline"]["width"].as_f64().unwrap() > 1.0 && summary.to_string().len() < 4000,
            "{board:?}"
        );
    }
    let schematics = demos_ending(version, "kicad_pro")
        .into_iter()
        .filter(|project| project.with_extension("kicad_sch").exists());
    for project in schematics {
        assert!(
            kicad(&rig, "schematic_info", &project, json!({})).ok()["partCount"].as_u64() > Some(0),
            "{project:?}"
        );
    }
}

fn a_sheet_that_is_used_twice_has_the_references_and_nets_that_kicad_gives_it(version: Version) {
    let rig = Desk::new(version, &[]);
    let project = demo(&rig, "complex_hierarchy");
    let netlist = cli(
        &rig,
        "sch export netlist",
        &rig.desktop.temp("n"),
        &project.join("complex_hierarchy.kicad_sch"),
    );
    let mut theirs: Vec<_> = netlist
        .replace(char::is_whitespace, "")
        .split("(comp(ref\"")
        .skip(1)
        .map(|rest| rest.split('"').next().unwrap().to_owned())
        .collect();
    let mut ours =
        kicad(&rig, "schematic_info", &project, json!({ "show": "parts", "limit": 1000 }))
            .ok()
            .column("parts", "ref");
    theirs.sort();
    ours.sort();
    assert_eq!(ours, theirs);
    assert_eq!(kicad(&rig, "schematic_info", &project, json!({})).ok()["total"], 3);

    let on_sheet = kicad(
        &rig,
        "schematic_info",
        &project,
        json!({ "sheet": "AMPLI_HT_VERTICAL", "part": "Q*" }),
    )
    .ok()
    .column("parts", "ref");
    let [drawn, placed] = ["schematic_info", "board_info"].map(|verb| {
        kicad(&rig, verb, &project, json!({ "part": on_sheet[0] })).ok()["parts"][0].clone()
    });
    let nets = |contacts: &Value| {
        std::collections::BTreeSet::from_iter(
            contacts
                .as_array()
                .unwrap()
                .iter()
                .map(|contact| contact["net"].to_string()),
        )
    };
    assert_eq!(nets(&drawn["pins"]), nets(&placed["pads"]));
    assert_eq!(nets(&drawn["pins"]).len(), 3);
    let ground = kicad(&rig, "board_info", &project, json!({ "net": "gnd" })).ok();
    assert_eq!(
        ground["nets"][0]["padCount"],
        kicad(&rig, "schematic_info", &project, json!({ "net": "GND" })).ok()["nets"][0]["padCount"]
    );
}

#[test]
fn files_as_people_save_them_read_alike_and_broken_ones_say_why() {
    let rig = Desk::new(Version::Nine, &[]);
    let text = small_board(&chip("R1", "10kΩ", 'F', "110 110 90", ""));
    let parts = |name: &str, content: &[u8]| {
        kicad(
            &rig,
            "board_info",
            &rig.desktop.write(&format!("boards/{name}"), content),
            json!({ "part": "r1" }),
        )
    };
    let clean = parts("a.kicad_pcb", text.as_bytes()).ok();
    assert_eq!(
        clean["parts"][0]["pads"][0],
        json!({ "pad": "1", "x": 110.0, "y": 111.0, "size": [0.8, 0.8] })
    );
    assert_eq!(
        parts("Révision 2.KICAD_PCB", format!("\u{feff}{}", text.replace('\n', "\r\n")).as_bytes())
            .ok()["parts"],
        clean["parts"]
    );
    parts("b.kicad_pcb", &text.as_bytes()[..400])
        .fails("invalid_file")
        .says("cut off");
    parts("c.kicad_pcb", b"(kicad_pcb \xb5)")
        .fails("invalid_file")
        .says("UTF-8");
    parts("d.brd", b"").fails("invalid_args").says("fusion_board_info");
    kicad(&rig, "board_info", &rig.desktop.path("boards"), json!({}))
        .fails("invalid_args")
        .says("several");
    rig.agent.run(&["kicad_board_info"]).fails("no_open_design");

    let sheet = |file: &str| {
        format!(
            r#"(kicad_sch (uuid "r") (sheet (uuid "s") (property "Sheetname" "x") (property "Sheetfile" "{file}")))"#
        )
    };
    rig.desktop.write("secret.kicad_sch", "(kicad_sch)");
    kicad(
        &rig,
        "schematic_info",
        &rig.desktop
            .write("boards/out.kicad_sch", sheet("../secret.kicad_sch")),
        json!({}),
    )
    .fails("reason_required");
    kicad(
        &rig,
        "schematic_info",
        &rig.desktop.write("boards/loop.kicad_sch", sheet("loop.kicad_sch")),
        json!({}),
    )
    .fails("too_large");
}

fn pictures_show_the_right_place_and_exports_take_only_what_this_kicad_has(version: Version) {
    let rig = Desk::new(version, &[]);
    let board = rig.desktop.write(
        "boards/small/a.kicad_pcb",
        small_board(
            &[chip("R1", "1k", 'F', "110 110", ""), chip("R2", "1k", 'B', "150 130", "")].concat(),
        ),
    );
    let (front, back) = ([200, 52, 52], [77, 127, 196]);
    let place_of = |colour, args: Value| {
        let picture =
            Picture::open(&kicad(&rig, "render", &board, args).ok().text("localSafePath"));
        let found = picture.middle_of(colour).unwrap();
        [0, 1]
            .map(|axis| (found[axis] as f64 / f64::from(picture.size[axis]) * 20.0).round() as u32)
    };
    assert_eq!(place_of(front, json!({})), [4, 5]);
    assert_eq!(place_of(back, json!({ "side": "bottom" })), [4, 15]);
    assert_eq!(place_of(back, json!({ "part": "R2" })), [10, 10]);
    kicad(&rig, "render", &board, json!({ "layers": "F.Cuu" })).fails("invalid_args");
    assert!(
        Picture::open(
            &kicad(&rig, "render", &board, json!({ "view": "3d", "size": 300 }))
                .ok()
                .text("localSafePath")
        )
        .size[0]
            > 200
    );

    let (project, out) = (demo(&rig, "pic_programmer"), rig.agent.path("out"));
    let sheet =
        kicad(&rig, "render", &project, json!({ "view": "schematic", "part": "U5", "size": 900 }))
            .ok()
            .text("localSafePath");
    assert!(printed(Command::new("tesseract").args([&sheet, "-", "--psm", "11"])).contains("PINS"));
    for format in ["step", "pdf", "dxf", "pos", "drill", "odb"] {
        kicad(&rig, "export", &board, json!({ "format": format, "saveTo": out })).ok();
    }
    assert_eq!(names_in(&out), ["a.drl", "a.dxf", "a.pdf", "a.pos", "a.step", "a.zip"]);
    assert!(read(out.join("a.pos")).contains("Unit = mm"));
    let bom = kicad(
        &rig,
        "export",
        &project,
        json!({ "format": "bom", "options": { "fields": "Reference" }, "outputDir": project }),
    )
    .ok();
    assert!(read(bom["written"][0].as_str().unwrap()).contains("\"U4\""));
    for option in ["refill-zones", "drawing-sheet", "output"] {
        kicad(&rig, "export", &board, json!({ "format": "gerbers", "options": { option: "x" } }))
            .fails("kicad_unsupported");
    }
    kicad(&rig, "export", &board, json!({ "format": "sketch" })).fails("kicad_unsupported");
    assert_eq!(names_in(board.parent().unwrap()), ["a.kicad_pcb"]);

    rig.desktop.write("private.step", "ISO-10303-21;");
    let prying =
        small_board(&chip("R1", "1k", 'F', "110 110", r#"(model "${KIPRJMOD}/../private.step")"#));
    kicad(
        &rig,
        "export",
        &rig.desktop.write("boards/b.kicad_pcb", &prying),
        json!({ "format": "step" }),
    )
    .fails("reason_required");
    kicad(
        &rig,
        "export",
        &rig.desktop.write("boards/${D}.kicad_pcb", prying),
        json!({ "format": "pdf" }),
    )
    .fails("invalid_args");
}

fn a_3d_export_names_the_parts_that_it_lacks(version: Version) {
    let rig = Desk::new(version, &[]);
    let solid = version.demos().join("stickhub/3dmodels/Crystal_SMD_4P_2520.step");
    rig.desktop.write("boards/both.step", read(solid));
    rig.desktop.write("boards/a.kicad_pro", "{}");
    rig.desktop.write("boards/junk.step", "junk");
    for mesh in ["boards/both.wrl", "boards/mesh.wrl"] {
        rig.desktop
            .write(mesh, "#VRML V2.0 utf8\nShape { geometry Box { size 1 1 1 } }\n");
    }
    let parts = [
        chip("R1", "1k", 'F', "110 110", r#"(model "both.wrl")"#),
        chip("R2", "1k", 'F', "120 110", r#"(model "mesh.wrl")"#),
        chip("R3", "1k", 'F', "130 110", r#"(model "junk.step")"#),
        chip("R4", "1k", 'F', "140 110", r#"(model "gone.step")"#),
        chip("R5", "1k", 'F', "110 120", r#"(attr smd dnp) (model "gone.step")"#),
        chip("R6", "1k", 'F', "120 120", r#"(model "gone.step" (hide yes))"#),
    ];
    let board = rig.desktop.write("boards/a.kicad_pcb", small_board(&parts.concat()));
    let out = rig.agent.path("out");
    let made = kicad(
        &rig,
        "export",
        &board,
        json!({ "format": "step", "options": { "no-dnp": true }, "saveTo": out }),
    );
    assert_eq!(
        made.ok()["missingModels"],
        json!({ "gone.step": ["R4"], "junk.step": ["R3"], "mesh.wrl": ["R2"] })
    );
    let step = read(out.join("a.step"));
    assert_eq!(["'R1'", "'R3'", "'R4'"].map(|name| step.contains(name)), [true, false, false]);
    let made = kicad(&rig, "export", &board, json!({ "format": "vrml" })).ok();
    assert_eq!(made["missingModels"], json!({ "gone.step": ["R4", "R5"] }));
}

#[test]
fn a_newer_kicad_is_found_beside_the_systems_and_preferred() {
    let rig = Rig::with(&[], |desktop| {
        adom_e2e::write_script(desktop.path("bin/kicad-cli"), "echo 10.0.1");
        desktop.env.push(("PATH", desktop.path("bin").display().to_string()));
    });
    let versions = rig
        .agent
        .run(&["kicad_list_versions"])
        .ok()
        .column("versions", "version");
    assert!(versions[0] == "10.0.1" && versions[1].starts_with("9."), "{versions:?}");
}

#[test]
fn a_missing_kicad_is_installed_with_consent_and_found_at_once() {
    let programs = adom_e2e::scratch();
    let rig = Rig::with(&[], |desktop| {
        desktop.env.push(("PATH", programs.path().display().to_string()));
        desktop.configure("kicad_cli", json!(programs.path().join("kicad-cli")));
    });
    rig.agent
        .run(&["kicad_list_versions"])
        .fails("kicad_not_installed")
        .says("desktop_install_kicad");
    rig.agent.run(&["desktop_install_kicad"]).fails("reason_required");
    rig.desktop.owner(&["grant", "execute"]);
    rig.agent.run(&["desktop_install_kicad"]).fails("install_failed");

    let script = "[ \"$*\" = 'install --noninteractive flathub org.kicad.KiCad' ] && /bin/ln -s /usr/bin/kicad-cli $PATH\n";
    adom_e2e::write_script(programs.path().join("flatpak"), script);
    assert_eq!(rig.agent.run(&["desktop_install_kicad"]).ok()["alreadyInstalled"], false);
    assert!(
        rig.agent
            .run(&["kicad_list_versions"])
            .ok()
            .column("versions", "version")[0]
            .starts_with("9.")
    );
    assert_eq!(rig.agent.run(&["status"]).ok()["desktop"]["apps"]["kicad"]["bridgeRunning"], true);
    assert!(!rig.desktop.path(".config/kicad").exists());
}
