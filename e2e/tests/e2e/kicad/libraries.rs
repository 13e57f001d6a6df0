//! Installing, listing and searching libraries of symbols and footprints.

use std::path::{Path, PathBuf};
use std::process::Command;

use adom_e2e::{Agent, Reply, read, stdout_of, tree, write};
use serde_json::{Value, json};

use super::support::sample_symbols::symbol_library;
use super::support::{KicadRig, Version};

on_both_kicads!(
    a_vendors_zip_is_installed_in_a_project_and_can_be_undone,
    a_symbol_is_added_to_a_library_whose_other_bytes_stay_unchanged,
    bad_input_changes_nothing_and_a_first_global_library_keeps_kicads_own,
    no_install_leaves_a_library_that_kicad_cannot_load,
);

/// A library with the one symbol "OLD", in the format of KiCad 5 and earlier.
const LEGACY_LIBRARY: &str = r#"EESchema-LIBRARY Version 2.4
DEF OLD U 0 40 Y Y 1 F N
F0 "U" 0 0 50 H V C CNN
F1 "OLD" 0 0 50 H V C CNN
DRAW
ENDDRAW
ENDDEF
"#;

fn a_vendors_zip_is_installed_in_a_project_and_can_be_undone(version: Version) {
    let rig = KicadRig::start(version);
    let project = rig.copy_demo("pic_programmer");
    let table = project.join("sym-lib-table");
    write(&table, read(&table).replace('\n', "\r\n"));
    let files_before = tree(&project);
    let args = json!({ "agentFiles": [write_vendors_zip(&rig.agent)] });

    let installed = rig.call_on("kicad_install_library", &project, args.clone()).ok();

    assert_eq!(installed["symbols"], json!(["XR77"]));
    assert_eq!(installed["footprints"], json!(["QFN16"]));
    assert_eq!(installed["models"], json!(["XR77.stp"]));

    // The table gains one row, which uses the table's CRLF line endings. Nothing else changes.
    let new_row = concat!(
        "\r\n\t",
        r#"(lib (name "LIB_XR77")(type "KiCad")"#,
        r#"(uri "${KIPRJMOD}/libs/LIB_XR77.kicad_sym")(options "")(descr ""))"#,
    );
    let table_without_new_row = read(&table).replacen(new_row, "", 1);
    assert_eq!(table_without_new_row, files_before["sym-lib-table"]);

    the_footprint_is_linked_to_its_model(&rig, &project);
    the_symbol_is_found_and_linked_to_its_footprint(&rig, &project);

    let repeated = rig.call_on("kicad_install_library", &project, args).ok();
    assert!(repeated["undoId"].is_null(), "a second install changes nothing");

    rig.call("file_undo", json!({ "id": installed["undoId"] })).ok();
    assert!(tree(&project) == files_before, "the undo left a change");
}

/// Writes a zip as a vendor supplies it, with files for several programs, and returns its path.
fn write_vendors_zip(agent: &Agent) -> PathBuf {
    let folder = agent.path("vendor");
    let symbols = symbol_library("XR77", "Búck converter").replace('\n', "\r\n");
    let footprint = r#"(module QFN16 (layer F.Cu) (descr "Tiny quad")
        (pad 1 smd rect (at 0 0) (size 1 1) (layers F.Cu)))"#;
    write(folder.join("KiCad/XR77.KICAD_SYM"), format!("\u{feff}{symbols}"));
    write(folder.join("KiCad/XR77.lib"), "EESchema-LIBRARY Version 2.3\n");
    write(folder.join("KiCad/QFN16.kicad_mod"), footprint);
    write(folder.join("3D/XR77.stp"), "ISO-10303-21;");
    write(folder.join("Altium/XR77.SchLib"), "");

    let mut zip = Command::new("/usr/bin/python3");
    zip.args(["-m", "zipfile", "-c", "../LIB_XR77.zip", "KiCad", "3D", "Altium"]);
    stdout_of(zip.current_dir(folder));
    agent.path("LIB_XR77.zip")
}

fn the_footprint_is_linked_to_its_model(rig: &KicadRig, project: &Path) {
    let library = project.join("libs/LIB_XR77.pretty");

    let footprint = read(library.join("QFN16.kicad_mod"));

    assert!(footprint.contains("${KIPRJMOD}/libs/LIB_XR77.3dshapes/XR77.stp"));
    load_footprints_in_kicad(rig, &library);
}

fn the_symbol_is_found_and_linked_to_its_footprint(rig: &KicadRig, project: &Path) {
    let search = json!({ "query": "BÚCK", "scope": "project" });

    let found = rig.call_on("kicad_search_library", project, search).ok();

    let expected = json!({
        "id": "LIB_XR77:XR77",
        "kind": "symbol",
        "description": "Búck converter",
        "footprint": "LIB_XR77:QFN16",
    });
    assert_eq!(found["results"], json!([expected]));
}

fn a_symbol_is_added_to_a_library_whose_other_bytes_stay_unchanged(version: Version) {
    let rig = KicadRig::start(version);
    let project = rig.copy_demo("pic_programmer");
    let library = project.join("pic_programmer.kicad_sym");
    let original = read(&library);
    let install = |mut args: Value| {
        args["library"] = "PIC_programmer".into();
        rig.call_on("kicad_install_symbol", &project, args)
    };
    let first_version = symbol_library("NEW", "one");
    let second_version = symbol_library("NEW", "two");

    install(json!({ "content": first_version, "overwrite": false })).ok();
    install(json!({ "content": second_version, "overwrite": false })).fails("already_exists");
    install(json!({ "content": second_version, "overwrite": true })).ok();

    let changed = read(&library);
    // The new symbol goes in at the end, so all before the library's last bracket is unchanged.
    let before_closing_bracket = original.trim_end().strip_suffix(')').unwrap();
    assert!(changed.starts_with(before_closing_bracket.trim_end()));
    assert!(changed.contains(r#""two""#));
    assert!(!changed.contains(r#""one""#));
    load_symbols_in_kicad(&rig, &library);
}

fn bad_input_changes_nothing_and_a_first_global_library_keeps_kicads_own(version: Version) {
    let rig = KicadRig::start(version);

    bad_names_and_content_are_refused(&rig);
    bad_files_are_refused(&rig);
    // The refused installs have not even created KiCad's settings folder.
    assert!(!rig.settings_file("").exists());

    let legacy_file = rig.desktop.write("Downloads/Mine.lib", LEGACY_LIBRARY);
    let installed = rig
        .call("kicad_install_library", json!({ "files": legacy_file }))
        .ok();
    assert_eq!(installed["symbols"], json!(["OLD"]));

    kicads_own_libraries_are_still_listed_and_searched(&rig);
    a_table_that_includes_another_is_followed(&rig);
    a_table_does_not_give_access_to_a_private_library(&rig);
}

fn bad_names_and_content_are_refused(rig: &KicadRig) {
    let install = |library: &str, content: &str| {
        rig.call("kicad_install_library", json!({ "library": library, "content": content }))
    };
    let valid_content = symbol_library("A", "");

    install("../Mine", &valid_content).fails("invalid_args");
    install("Device", &valid_content)
        .fails("invalid_args")
        .error_contains("KiCad's own");
    install("Mine", r#"(kicad_symbol_lib (symbol "A" (nonsense)))"#).fails("invalid_file");
}

fn bad_files_are_refused(rig: &KicadRig) {
    let desktop = &rig.desktop;
    let install = |args| rig.call("kicad_install_library", args);

    let broken_zip = desktop.write("Downloads/a.zip", "PK");
    install(json!({ "files": broken_zip })).fails("invalid_archive");

    let not_a_library = desktop.write("Downloads/a.txt", "");
    install(json!({ "files": not_a_library })).fails("not_found");

    let private_library = desktop.write("private.kicad_sym", symbol_library("A", ""));
    install(json!({ "files": private_library })).fails("reason_required");

    let same_name_twice = [
        desktop.write("Downloads/a.kicad_sym", symbol_library("A", "a")),
        desktop.write("Downloads/b.kicad_sym", symbol_library("A", "b")),
    ];
    install(json!({ "files": same_name_twice }))
        .fails("invalid_args")
        .error_contains("two different");
}

fn kicads_own_libraries_are_still_listed_and_searched(rig: &KicadRig) {
    let filter = json!({ "kind": "symbol", "library": ["Mine", "Device"] });
    let listed = rig.call("kicad_list_libraries", filter).ok();
    assert_eq!(listed.column("libraries", "name"), ["Mine", "Device"]);

    let search = json!({ "query": "resistor 0402", "library": "Resistor_*" });
    let found = rig.call("kicad_search_library", search).ok();
    assert_eq!(found["results"][0]["id"], "Resistor_SMD:R_0402_1005Metric");
}

/// Uses the kind of table that KiCad 10 writes.
fn a_table_that_includes_another_is_followed(rig: &KicadRig) {
    let table = r#"(fp_lib_table
        (lib (name KiCad)(type Table)(uri "${KICAD10_TEMPLATE_DIR}/fp-lib-table")))"#;
    write(rig.settings_file("fp-lib-table"), table);

    let listed = rig
        .call("kicad_list_libraries", json!({ "library": "Resistor_SMD" }))
        .ok();

    assert_eq!(listed["total"], 1);
}

fn a_table_does_not_give_access_to_a_private_library(rig: &KicadRig) {
    let table = r#"(sym_lib_table
        (lib (name P)(type KiCad)(uri "${KIPRJMOD}/../private.kicad_sym")))"#;
    rig.desktop.write("private.kicad_sym", symbol_library("A", ""));
    rig.desktop.write("boards/sym-lib-table", table);
    let project = rig.desktop.write("boards/a.kicad_pro", "{}");

    let found = rig
        .call_on("kicad_search_library", &project, json!({ "library": "P" }))
        .ok();

    assert_eq!(found["unread"], json!(["P: private"]));
}

fn no_install_leaves_a_library_that_kicad_cannot_load(version: Version) {
    let rig = KicadRig::start(version);
    rig.desktop.write("boards/a.kicad_pro", "{}");
    let library = rig.desktop.path("boards/libs/Mine.pretty");

    let with_comment = "# From a vendor.\r\n(module Good (layer F.Cu))\r\n";
    install_files(&rig, &[("Good.kicad_mod", with_comment), ("Good.step", "ISO-10303-21;")]).ok();
    assert!(read(library.join("Good.kicad_mod")).contains("Good.step"));

    // One footprint from a later KiCad would make the whole library unreadable.
    let files_before = tree(rig.desktop.path("boards"));
    let valid = ("Other.kicad_mod", "(module Other (layer F.Cu))");
    let too_new = r#"(footprint "Future" (version 20990101) (layer "F.Cu") (novelty yes))"#;
    let refused = install_files(&rig, &[valid, ("Future.kicad_mod", too_new)]);
    refused.fails("invalid_file").error_contains("Future.kicad_mod");
    assert!(tree(rig.desktop.path("boards")) == files_before, "a refused install changed a file");
    load_footprints_in_kicad(&rig, &library);

    // A broken footprint that is already in the library makes it unreadable too.
    write(library.join("Broken.kicad_mod"), "(footprint");
    install_files(&rig, &[valid])
        .fails("invalid_file")
        .error_contains("Broken.kicad_mod");

    an_install_removes_a_byte_order_mark(&rig);
}

/// An editor on Windows can give a library a byte-order mark, which KiCad does not read.
fn an_install_removes_a_byte_order_mark(rig: &KicadRig) {
    install_files(rig, &[("a.kicad_sym", &symbol_library("A", ""))]).ok();
    let library = rig.desktop.path("boards/libs/Mine.kicad_sym");
    write(&library, format!("\u{feff}{}", read(&library)));

    install_files(rig, &[("b.kicad_sym", &symbol_library("B", ""))]).ok();

    let loaded = load_symbols_in_kicad(rig, &library);
    assert!(loaded.contains(r#"(symbol "A""#));
    assert!(loaded.contains(r#"(symbol "B""#));
}

/// Installs the agent's `(name, content)` files as the library "Mine" of `~/boards/a.kicad_pro`.
#[track_caller]
fn install_files(rig: &KicadRig, files: &[(&str, &str)]) -> Reply {
    let mut paths = Vec::new();
    for (name, content) in files {
        paths.push(write(rig.agent.path(name), content));
    }
    let project = rig.desktop.path("boards/a.kicad_pro");
    let args = json!({ "library": "Mine", "agentFiles": paths });
    rig.call_on("kicad_install_library", &project, args)
}

/// Has KiCad itself read a library of footprints, and panics if it cannot.
#[track_caller]
fn load_footprints_in_kicad(rig: &KicadRig, library: &Path) {
    rig.kicad_cli("fp upgrade", library, &rig.desktop.temp("loaded.pretty"));
}

/// Has KiCad itself read a library of symbols, and returns the text that KiCad writes back.
#[track_caller]
fn load_symbols_in_kicad(rig: &KicadRig, library: &Path) -> String {
    rig.kicad_cli("sym upgrade --force", library, &rig.desktop.temp("loaded.kicad_sym"))
}
