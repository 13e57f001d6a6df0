use adom_e2e::Picture;

use super::*;

fn small(rig: &Rig) -> PathBuf {
    rig.desktop.write("Downloads/Rév B.SCH", read(fixture("small.sch")));
    rig.desktop.write("Downloads/Rév B.brd", read(fixture("small.brd")))
}

fn zipped(rig: &Rig, name: &str, members: &[(&str, &Path)]) -> PathBuf {
    let script = "import sys, zipfile\nwith zipfile.ZipFile(sys.argv[1], 'w', 8) as z:\n for n, p in zip(sys.argv[2::2], sys.argv[3::2]): z.write(p, n)";
    let archive = rig.desktop.path("Downloads").join(name);
    printed(
        Command::new("/usr/bin/python3")
            .args(["-c", script])
            .arg(&archive)
            .args(members.iter().flat_map(|(name, path)| [Path::new(name), path])),
    );
    archive
}

/// The same board as a current Fusion stores it.
fn extended(rig: &Rig) -> PathBuf {
    let changes = [
        ("alwaysvectorfont=\"no\"", "extendedlayers=\"yes\""),
        ("(1+2*15+16)", "(1+2*63+64)"),
        ("number=\"15\"", "number=\"303\""),
        ("number=\"16\"", "number=\"304\""),
        ("layer=\"16\"", "layer=\"304\""),
        ("1-16", "1-64"),
        (
            "<polygon width=\"0.2\" layer=\"304\">",
            "<teardrop layer=\"1\"/><polygonpour width=\"0.2\" layer=\"304\"><polygonoutlineobjects>",
        ),
        ("</polygon>", "</polygonoutlineobjects></polygonpour>"),
    ];
    let xml = changes
        .iter()
        .fold(read(fixture("small.brd")), |xml, (old, new)| xml.replace(old, new));
    zipped(
        rig,
        "new.fbrd",
        &[("PCB[Active]/electron.BlobParts/ExtFile.1.brd", &rig.desktop.write("x", xml))],
    )
}

fn rows(rig: &Rig, verb: &str, file: &Path, args: Value) -> Vec<String> {
    read(export(rig, verb, file, args).1)
        .lines()
        .skip(1)
        .map(str::to_owned)
        .collect()
}

#[test]
fn a_board_reads_the_same_in_every_form() {
    let rig = rig(&[], |_| {});
    let (classic, newer) = (small(&rig), extended(&rig));
    let info = on_file(&rig, "board_info", &classic, json!({})).ok();
    assert_eq!(info["outline"], json!({ "x": 0.0, "y": 0.0, "width": 40.0, "height": 20.0 }));
    assert_eq!(
        (&info["thickness"], &info["thicknessSource"]),
        (&json!(1.648), &json!("designRules"))
    );
    assert_eq!(
        info["counts"],
        json!({ "bottom": 2, "components": 9, "errors": 1, "nets": 2, "padless": 1, "traces": 2, "unrouted": 1, "vias": 1 })
    );
    let jack = on_file(&rig, "board_info", &classic, json!({ "part": "j?" })).ok();
    assert_eq!(
        jack["components"][0]["pads"],
        json!([{ "pad": "J1.1", "x": 25.0, "y": 12.0, "net": "GND" }, { "pad": "J1.2", "x": 27.0, "y": 16.0 }])
    );

    let (converted, source) = export(&rig, "export_eagle_source", &newer, json!({}));
    assert_eq!(converted["dropped"], json!({ "teardrop": 1 }));
    assert!(
        !["304", "64", "polygonpour"]
            .iter()
            .any(|newer| read(&source).contains(newer))
    );
    assert_eq!(read(export(&rig, "export_eagle_source", &classic, json!({})).1), read(&classic));
    let saved_on_windows = rig
        .desktop
        .write("Downloads/W.BRD", format!("\u{feff}{}", read(&classic).replace('\n', "\r\n")));
    let whole = zipped(
        &rig,
        "all.f3z",
        &[("1.fbrd", &newer), ("2.fsch", &zipped(&rig, "s", &[("a.sch", &fixture("small.sch"))]))],
    );
    for file in
        [&newer, &saved_on_windows, &whole, &rig.desktop.write("Downloads/back.brd", read(source))]
    {
        for show in ["components", "nets", "traces", "vias", "unrouted", "errors"] {
            let [theirs, ours] = [&classic, file].map(|file| {
                on_file(&rig, "board_info", file, json!({ "show": show })).ok()[show].clone()
            });
            assert!(theirs == ours && ours[0].is_object(), "{file:?}: {ours}");
        }
    }
    let layers = on_file(&rig, "detect_layers", &newer, json!({})).ok();
    assert_eq!(
        (&layers["copperLayers"], &layers["storedLayers"]),
        (&json!([1, 2, 15, 16]), &json!([1, 2, 303, 304]))
    );
    assert_eq!(rows(&rig, "export_cpl", &whole, json!({ "variant": "Lite" })).len(), 3);
}

#[test]
fn the_lists_leave_out_what_is_not_fitted_and_follow_variants() {
    let rig = rig(&[], |_| {});
    let board = small(&rig);
    let (made, bom) = export(&rig, "export_bom", &board, json!({ "partNumbers": false }));
    assert_eq!(
        read(bom),
        "\u{feff}Comment,Designator,Footprint,Quantity,Library\r\n'+5V,J1,JACK,1,parts\r\n10kΩ,\"R1,R2\",CHIP,2,parts\r\n"
    );
    assert_eq!(
        made["leftOut"],
        json!({ "padless": ["LOGO"], "unfitted": ["R3", "R4", "R5", "R6", "R7"] })
    );
    assert_eq!(
        rows(&rig, "export_bom", &board, json!({ "includeUnpopulated": true, "grouped": false }))
            .len(),
        8
    );
    assert_eq!(rows(&rig, "export_bom", &board, json!({}))[1], "10kΩ,R1,CHIP,1,parts,C1");
    assert_eq!(
        rows(&rig, "export_cpl", &board, json!({})),
        ["J1,25.0000,12.0000,Bottom,90", "R1,5.0000,5.0000,Top,0", "R2,10.0000,5.0000,Bottom,270"]
    );
    assert_eq!(
        rows(&rig, "export_cpl", &board, json!({ "position": "padCenter", "side": "bottom" }))[0],
        "J1,26.0000,14.0000,Bottom,90"
    );

    assert_eq!(
        rows(&rig, "export_bom", &board, json!({ "variant": "lite" }))[1..],
        ["22kΩ,R1,CHIP,1,parts,C1", "0,R3,CHIP,1,parts,"]
    );
    assert_eq!(
        rows(&rig, "export_cpl", &board, json!({ "variant": "" }))[2],
        "R2,10.0000,5.0000,Bottom,270"
    );
    on_file(&rig, "export_bom", &board, json!({ "variant": "Pro" })).fails("not_found");
    let module = r#"<modules><module name="FILTER"><parts><part name="R1" library="parts" deviceset="R" device="" value="47"/></parts></module></modules><sheets>"#;
    let uses = r#"<moduleinsts><moduleinst name="LEFT" module="FILTER"/><moduleinst name="RIGHT" module="FILTER" offset="100"/></moduleinsts><nets>"#;
    let modular = read(fixture("small.sch"))
        .replace("<sheets>", module)
        .replace("<nets>", uses);
    let modular = rig.desktop.write("Downloads/modular.sch", modular);
    assert_eq!(
        rows(&rig, "export_bom", &modular, json!({}))[1],
        "47,\"LEFT:R1,R101\",CHIP,2,parts"
    );

    let kept = rig.desktop.write("Downloads/cpl.csv", "mine");
    on_file(&rig, "export_cpl", &board, json!({ "outputPath": kept })).ok();
    assert!(read(&kept).starts_with("Designator"));
    rig.agent.call("file_undo", json!({ "path": kept })).ok();
    assert_eq!(read(&kept), "mine");
    assert_eq!(
        on_file(&rig, "export_bom", &board, json!({})).ok()["outputPath"],
        json!(rig.desktop.temp("adom-bom.csv"))
    );
}

#[test]
fn the_schematic_gives_numbers_and_marks_and_a_board_that_disagrees_is_refused() {
    let rig = rig(&[], |_| {});
    let board = small(&rig);
    let redraw = |changes: &[(&str, &str)]| {
        let text = changes
            .iter()
            .fold(read(fixture("small.sch")), |text, (old, new)| text.replace(old, new));
        rig.desktop.write("Downloads/Rév B.SCH", text);
    };
    redraw(&[
        (
            r#"<variant name="Lite" value="22kΩ"/>"#,
            r#"<attribute name="LCSC" value="C2"/><attribute name="OC_FARNELL" value="9"/>"#,
        ),
        (
            r#"<variant name="Lite" populate="no"/>"#,
            r#"<attribute name="Note" value="Do not fit."/>"#,
        ),
    ]);
    let (made, bom) = export(&rig, "export_bom", &board, json!({}));
    assert_eq!(made["leftOut"]["unfitted"][0], "R2");
    assert_eq!(
        Vec::from_iter(read(bom).lines()),
        [
            "\u{feff}Comment,Designator,Footprint,Quantity,Library,LCSC Part #,Farnell Part #",
            "'+5V,J1,JACK,1,parts,,",
            "10kΩ,R1,CHIP,1,parts,C2,9"
        ]
    );

    redraw(&[
        ("+5V", "+12V"),
        ("package=\"JACK\"", "package=\"PLUG\""),
        ("name=\"R2\"", "name=\"R9\""),
    ]);
    for verb in ["export_bom", "export_cpl"] {
        let refused = on_file(&rig, verb, &board, json!({})).fails("schematic_mismatch");
        assert_eq!(refused.column("mismatches", "ref"), ["J1", "J1", "R2", "R9"]);
        assert_eq!(
            refused.column("mismatches", "differsIn"),
            ["footprint", "value", "count", "count"]
        );
    }
}

#[test]
fn every_preset_is_drawn_and_a_pour_keeps_its_distance() {
    let rig = rig(&[], |_| {});
    let board = small(&rig);
    let presets = fusion(&rig, "export_board_image", json!({ "listPresets": true })).ok();
    assert_eq!(presets["presets"].as_object().unwrap().len(), 14);
    for preset in presets["presets"].as_object().unwrap().keys() {
        let picture = Picture::open(
            &export(
                &rig,
                "export_board_image",
                &board,
                json!({ "preset": preset, "dpi": 127, "monochrome": true }),
            )
            .1,
        );
        assert_eq!(picture.middle_of([0; 3]).is_some(), preset != "bottom_silkscreen", "{preset}");
    }
    for file in [&board, &extended(&rig)] {
        let copper = Picture::open(
            &export(
                &rig,
                "export_board_image",
                file,
                json!({ "preset": "bottom_copper", "dpi": 254, "monochrome": true }),
            )
            .1,
        );
        let is_copper = |[x, y]: [f64; 2]| {
            copper.at(((x + 1.5) * 10.0) as u32, ((21.5 - y) * 10.0) as u32) == [0; 3]
        };
        // The pour, in the arc too; a track; a pad's ring.
        assert_eq!(
            [[15.0, 15.0], [38.0, 10.0], [9.0, 3.0], [27.75, 16.0]].map(is_copper),
            [true; 4]
        );
        // Near the edge; beyond the arc; beside the track; a hole; around another net's pad.
        assert_eq!(
            [[0.5, 10.0], [39.0, 19.0], [9.3, 2.7], [27.0, 16.0], [28.25, 16.0]].map(is_copper),
            [false; 5]
        );
    }
    let lettering = export(
        &rig,
        "export_board_image",
        &board,
        json!({ "layers": [21], "monochrome": true, "dpi": 100 }),
    )
    .1;
    assert!(
        printed(Command::new("tesseract").args([&lettering, "-", "--psm", "11"])).contains("REV")
    );
}

#[test]
fn a_file_that_cannot_be_read_says_why() {
    let rig = rig(&[], |_| {});
    let (text, archive) = (read(fixture("small.brd")), std::fs::read(extended(&rig)).unwrap());
    let deep = format!("<eagle>{}{}</eagle>", "<a>/>".repeat(100_000), "</a>".repeat(100_000));
    for (content, cause) in [
        (&[0x10, 0x80, 1, 0][..], "binary format"),
        (&[3, 0, 0x14, 0], "another program"),
        (b"PCBNEW-BOARD Version 1", "KiCad"),
        (b"", "empty"),
        (&text.as_bytes()[..900], "cut off"),
        (&archive[..200], "damaged archive"),
        (deep.as_bytes(), "nested"),
        (text.replace("package=\"JACK\"", "package=\"X\"").as_bytes(), "lacks"),
    ] {
        on_file(&rig, "board_info", &rig.desktop.write("Downloads/a.brd", content), json!({}))
            .fails("invalid_file")
            .says(cause);
    }
    let zeros = rig.desktop.write("zeros", "");
    std::fs::File::options()
        .write(true)
        .open(&zeros)
        .unwrap()
        .set_len(129 << 20)
        .unwrap();
    on_file(&rig, "board_info", &zipped(&rig, "bomb.fbrd", &[("a.brd", &zeros)]), json!({}))
        .fails("too_large")
        .says("128 MiB");
    on_file(&rig, "export_cpl", &small(&rig).with_extension("SCH"), json!({}))
        .fails("invalid_args");
    fusion(&rig, "board_info", json!({})).fails("fusion_not_installed");
}
