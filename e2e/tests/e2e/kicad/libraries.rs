use adom_e2e::{read, tree, write};

use super::*;

on_both_kicads!(
    a_vendors_zip_goes_into_a_project_with_other_bytes_unchanged_and_comes_out_again,
    a_first_global_library_keeps_kicads_own_and_bad_input_changes_nothing,
    no_install_leaves_a_library_that_kicad_cannot_load,
);

pub fn symbol_library(name: &str, description: &str) -> String {
    format!(
        r#"(kicad_symbol_lib (version 20211014) (generator vendor)
  (symbol "{name}" (in_bom yes) (on_board yes)
    (property "Reference" "U" (id 0) (at 0 5 0)) (property "Value" "{name}" (id 1) (at 0 -5 0))
    (property "Footprint" "QFN16" (id 2) (at 0 0 0) (effects (font (size 1 1)) hide))
    (property "ki_description" "{description}" (id 4) (at 0 0 0) (effects (font (size 1 1)) hide))
    (symbol "{name}_1_1" (rectangle (start -4 3) (end 4 -3) (stroke (width 0.2)) (fill (type background)))
      (pin input line (at -6.54 0 0) (length 2.54) (name "IN") (number "1")))))"#
    )
}

fn vendor_zip(rig: &Rig) -> PathBuf {
    let folder = rig.agent.path("vendor");
    write(
        folder.join("KiCad/XR77.KICAD_SYM"),
        format!("\u{feff}{}", symbol_library("XR77", "Búck converter").replace('\n', "\r\n")),
    );
    write(folder.join("KiCad/XR77.lib"), "EESchema-LIBRARY Version 2.3\n");
    write(
        folder.join("KiCad/QFN16.kicad_mod"),
        r#"(module QFN16 (layer F.Cu) (descr "Tiny quad") (pad 1 smd rect (at 0 0) (size 1 1) (layers F.Cu)))"#,
    );
    write(folder.join("3D/XR77.stp"), "ISO-10303-21;");
    write(folder.join("Altium/XR77.SchLib"), "");
    printed(
        Command::new("/usr/bin/python3")
            .args(["-m", "zipfile", "-c", "../LIB_XR77.zip", "KiCad", "3D", "Altium"])
            .current_dir(folder),
    );
    rig.agent.path("LIB_XR77.zip")
}

fn a_vendors_zip_goes_into_a_project_with_other_bytes_unchanged_and_comes_out_again(
    version: Version,
) {
    let rig = Desk::new(version, &[]);
    let project = demo(&rig, "pic_programmer");
    let table = project.join("sym-lib-table");
    write(&table, read(&table).replace('\n', "\r\n"));
    let (before, args) = (tree(&project), json!({ "agentFiles": [vendor_zip(&rig)] }));
    let installed = kicad(&rig, "install_library", &project, args.clone()).ok();
    assert_eq!(
        (&installed["symbols"], &installed["footprints"], &installed["models"]),
        (&json!(["XR77"]), &json!(["QFN16"]), &json!(["XR77.stp"]))
    );
    let row = "\r\n\t(lib (name \"LIB_XR77\")(type \"KiCad\")(uri \"${KIPRJMOD}/libs/LIB_XR77.kicad_sym\")(options \"\")(descr \"\"))";
    assert_eq!(read(&table).replacen(row, "", 1), before["sym-lib-table"]);
    assert!(
        read(project.join("libs/LIB_XR77.pretty/QFN16.kicad_mod"))
            .contains("${KIPRJMOD}/libs/LIB_XR77.3dshapes/XR77.stp")
    );
    cli(
        &rig,
        "fp upgrade",
        &rig.desktop.temp("loaded.pretty"),
        &project.join("libs/LIB_XR77.pretty"),
    );

    let found =
        kicad(&rig, "search_library", &project, json!({ "query": "BÚCK", "scope": "project" }))
            .ok();
    assert_eq!(
        found["results"],
        json!([{ "id": "LIB_XR77:XR77", "kind": "symbol", "description": "Búck converter", "footprint": "LIB_XR77:QFN16" }])
    );
    assert!(kicad(&rig, "install_library", &project, args).ok()["undoId"].is_null());
    rig.agent.call("file_undo", json!({ "id": installed["undoId"] })).ok();
    assert!(tree(&project) == before);

    let own = project.join("pic_programmer.kicad_sym");
    let add = |description: &str, overwrite: bool| {
        kicad(
            &rig,
            "install_symbol",
            &project,
            json!({ "library": "PIC_programmer", "content": symbol_library("NEW", description), "overwrite": overwrite }),
        )
    };
    add("one", false).ok();
    add("two", false).fails("already_exists");
    add("two", true).ok();
    let (old, new) = (
        before["pic_programmer.kicad_sym"]
            .trim_end()
            .strip_suffix(')')
            .unwrap()
            .trim_end(),
        read(&own),
    );
    assert!(new.starts_with(old) && new.contains("\"two\"") && !new.contains("\"one\""));
    cli(&rig, "sym upgrade --force", &rig.desktop.temp("loaded.kicad_sym"), &own);
}

fn a_first_global_library_keeps_kicads_own_and_bad_input_changes_nothing(version: Version) {
    let rig = Desk::new(version, &[]);
    let install = |args: Value| rig.agent.call("kicad_install_library", args);
    install(json!({ "library": "../Mine", "content": symbol_library("A", "") }))
        .fails("invalid_args");
    install(json!({ "library": "Device", "content": symbol_library("A", "") }))
        .fails("invalid_args")
        .says("KiCad's own");
    install(
        json!({ "library": "Mine", "content": "(kicad_symbol_lib (symbol \"A\" (nonsense)))" }),
    )
    .fails("invalid_file");
    install(json!({ "files": rig.desktop.write("Downloads/a.zip", "PK") }))
        .fails("invalid_archive");
    install(json!({ "files": rig.desktop.write("Downloads/a.txt", "") })).fails("not_found");
    install(json!({ "files": rig.desktop.write("private.kicad_sym", symbol_library("A", "")) }))
        .fails("reason_required");
    let namesakes = ["a", "b"].map(|name| {
        rig.desktop
            .write(&format!("Downloads/{name}.kicad_sym"), symbol_library("A", name))
    });
    install(json!({ "files": namesakes }))
        .fails("invalid_args")
        .says("two different");
    assert!(!rig.setting("").exists());

    let old_format = "EESchema-LIBRARY Version 2.4\nDEF OLD U 0 40 Y Y 1 F N\nF0 \"U\" 0 0 50 H V C CNN\nF1 \"OLD\" 0 0 50 H V C CNN\nDRAW\nENDDRAW\nENDDEF\n";
    assert_eq!(
        install(json!({ "files": rig.desktop.write("Downloads/Mine.lib", old_format) })).ok()["symbols"],
        json!(["OLD"])
    );
    let listed = rig
        .agent
        .call("kicad_list_libraries", json!({ "kind": "symbol", "library": ["Mine", "Device"] }))
        .ok();
    assert_eq!(listed.column("libraries", "name"), ["Mine", "Device"]);
    let found = rig
        .agent
        .call("kicad_search_library", json!({ "query": "resistor 0402", "library": "Resistor_*" }))
        .ok();
    assert_eq!(found["results"][0]["id"], "Resistor_SMD:R_0402_1005Metric");

    // As KiCad 10 writes it.
    write(
        rig.setting("fp-lib-table"),
        r#"(fp_lib_table (lib (name KiCad)(type Table)(uri "${KICAD10_TEMPLATE_DIR}/fp-lib-table")))"#,
    );
    assert_eq!(
        rig.agent
            .call("kicad_list_libraries", json!({ "library": "Resistor_SMD" }))
            .ok()["total"],
        1
    );
    let project = rig.desktop.write("boards/a.kicad_pro", "{}");
    rig.desktop.write(
        "boards/sym-lib-table",
        r#"(sym_lib_table (lib (name P)(type KiCad)(uri "${KIPRJMOD}/../private.kicad_sym")))"#,
    );
    assert_eq!(
        kicad(&rig, "search_library", &project, json!({ "library": "P" })).ok()["unread"],
        json!(["P: private"])
    );
}

fn no_install_leaves_a_library_that_kicad_cannot_load(version: Version) {
    let rig = Desk::new(version, &[]);
    let project = rig.desktop.write("boards/a.kicad_pro", "{}");
    let install = |files: &[(&str, &str)]| {
        let files = files.iter().map(|(name, text)| write(rig.agent.path(name), text));
        kicad(
            &rig,
            "install_library",
            &project,
            json!({ "library": "Mine", "agentFiles": Vec::from_iter(files) }),
        )
    };
    let commented = ("Good.kicad_mod", "# From a vendor.\r\n(module Good (layer F.Cu))\r\n");
    install(&[commented, ("Good.step", "ISO-10303-21;")]).ok();
    let library = rig.desktop.path("boards/libs/Mine.pretty");
    assert!(read(library.join("Good.kicad_mod")).contains("Good.step"));

    let before = tree(rig.desktop.path("boards"));
    let other = ("Other.kicad_mod", "(module Other (layer F.Cu))");
    let future = (
        "Future.kicad_mod",
        r#"(footprint "Future" (version 20990101) (layer "F.Cu") (novelty yes))"#,
    );
    install(&[other, future])
        .fails("invalid_file")
        .says("Future.kicad_mod");
    assert!(tree(rig.desktop.path("boards")) == before);
    cli(&rig, "fp upgrade", &rig.desktop.temp("loaded.pretty"), &library);
    write(library.join("Broken.kicad_mod"), "(footprint");
    install(&[other]).fails("invalid_file").says("Broken.kicad_mod");

    // A Windows editor has given the library a byte-order mark, which KiCad does not read.
    install(&[("a.kicad_sym", &symbol_library("A", ""))]).ok();
    let symbols = rig.desktop.path("boards/libs/Mine.kicad_sym");
    write(&symbols, format!("\u{feff}{}", read(&symbols)));
    install(&[("b.kicad_sym", &symbol_library("B", ""))]).ok();
    let loaded = cli(&rig, "sym upgrade --force", &rig.desktop.temp("loaded.kicad_sym"), &symbols);
    assert!(loaded.contains("(symbol \"A\"") && loaded.contains("(symbol \"B\""));
}
