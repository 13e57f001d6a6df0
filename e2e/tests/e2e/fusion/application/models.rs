//! Importing a 3D model, keeping it in the cloud, and exporting it.

use adom_e2e::Reply;
use serde_json::{Value, json};

use super::stand_in::{EXPORT_FOLDER, Fusion};

/// The first line of a STEP file, which is all that the stand-in reads.
const STEP_HEADER: &str = "ISO-10303-21;";

/// The cloud folder and name under which the test saves its model.
const FOLDER: &str = "Boards/New";
const NAME: &str = "my-case";

#[test]
fn a_model_is_imported_saved_to_the_cloud_and_exported_in_every_format() {
    let fusion = Fusion::running();

    solids_and_meshes_are_imported(&fusion);
    a_cloud_folder_is_created_once(&fusion);
    each_save_makes_a_version(&fusion);
    an_open_file_is_not_deleted(&fusion);
    another_document_cannot_take_the_name(&fusion);
    the_file_is_closed_found_and_reopened(&fusion);

    every_format_is_exported(&fusion);
    the_viewport_is_captured(&fusion);
    a_failed_export_keeps_the_previous_file(&fusion);

    a_closed_file_is_deleted(&fusion);
    an_ambiguous_name_deletes_nothing(&fusion);
}

fn solids_and_meshes_are_imported(fusion: &Fusion) {
    import(fusion, "bad.step", "?").fails("fusion_error");

    import(fusion, "knob.STL", "solid knob").ok();
    assert!(fusion.log().contains("mesh solid knob"));

    let imported = import(fusion, r#"it's "a" case.step"#, STEP_HEADER).ok();
    assert_eq!(imported["activeDocument"], r#"it's "a" case"#);
}

fn a_cloud_folder_is_created_once(fusion: &Fusion) {
    let args = json!({ "folderName": "New", "parentPath": "Boards" });

    let first = fusion.call_ok("fusion_create_cloud_folder", args.clone());
    let second = fusion.call_ok("fusion_create_cloud_folder", args);

    assert_eq!(first["created"], true);
    assert_eq!(second["created"], false);
}

fn each_save_makes_a_version(fusion: &Fusion) {
    let first = save_active_document(fusion).ok();
    let second = save_active_document(fusion).ok();

    assert_eq!(first["versionNumber"], 1);
    assert_eq!(second["versionNumber"], 2);
    let document = fusion.call_ok("fusion_document_info", json!({}));
    assert_eq!(document["cloud"]["folder"], "New");
}

fn an_open_file_is_not_deleted(fusion: &Fusion) {
    fusion
        .call("fusion_delete_cloud_file", saved_file())
        .fails("fusion_error");
}

fn another_document_cannot_take_the_name(fusion: &Fusion) {
    import(fusion, "other.step", STEP_HEADER).ok();

    save_active_document(fusion).fails("already_exists");

    let state = fusion.call_ok("fusion_get_app_state", json!({}));
    assert_eq!(state["activeDocument"], "other");
}

fn the_file_is_closed_found_and_reopened(fusion: &Fusion) {
    fusion.call_ok("fusion_close_all_documents", json!({}));
    let state = fusion.call_ok("fusion_get_app_state", json!({}));
    assert_eq!(state["openDocuments"], 0);

    let filter = json!({ "nameContains": "MY-", "extensions": ["f3d"] });
    let found = fusion.call_ok("fusion_walk_cloud_tree", filter);
    assert_eq!(found.column("files", "folder"), [FOLDER]);

    fusion.call_ok("fusion_open_cloud_file", saved_file());
}

/// The stand-in exports a file that holds the exporter's name and, for a mesh, its refinement.
fn every_format_is_exported(fusion: &Fusion) {
    let smt = fusion.export("fusion_export_cloud_file", "a.smt", json!({ "format": "smt" }));
    assert_eq!(smt, "SMT ");

    // The 0 is the number that Fusion's API gives to the "high" refinement.
    let contents_by_format = [
        ("step", "STEP "),
        ("iges", "IGES "),
        ("sat", "SAT "),
        ("f3d", "FusionArchive "),
        ("usdz", "USD "),
        ("stl", "STL 0"),
        ("3mf", "C3MF 0"),
        ("obj", "OBJ 0"),
    ];
    for (format, expected_content) in contents_by_format {
        let verb = format!("fusion_export_{format}");
        let content = fusion.export(&verb, &format!("a.{format}"), json!({ "refinement": "high" }));
        assert_eq!(content, expected_content);
    }

    fusion
        .call("fusion_export_cloud_file", json!({ "format": "fbx" }))
        .fails("unsupported");
}

fn the_viewport_is_captured(fusion: &Fusion) {
    let view = json!({ "orientation": "left", "width": 640 });

    fusion.export("fusion_take_screenshot", "a.png", view);

    // The call gave no height, and 1080 is the default.
    assert!(fusion.log().contains("drew Left 640 1080"));
}

fn a_failed_export_keeps_the_previous_file(fusion: &Fusion) {
    let earlier_export = format!("{EXPORT_FOLDER}/a.step");
    fusion.break_exports();

    let args = json!({ "outputPath": format!("~/{earlier_export}") });
    fusion.call("fusion_export_step", args).fails("export_failed");

    assert_eq!(fusion.rig.desktop.read(&earlier_export), "STEP ");
}

fn a_closed_file_is_deleted(fusion: &Fusion) {
    fusion.call_ok("fusion_close_document", json!({ "name": NAME }));

    fusion.call_ok("fusion_delete_cloud_file", saved_file());

    let files = fusion.call_ok("fusion_list_cloud_files", json!({ "folderPath": FOLDER }));
    assert_eq!(files["total"], 0);
    let projects = fusion.call_ok("fusion_list_cloud_projects", json!({}));
    assert_eq!(projects.column("projects", "name"), ["Main"]);
}

fn an_ambiguous_name_deletes_nothing(fusion: &Fusion) {
    // A board, a schematic and their project all have this name.
    let file = json!({ "fileName": "Amp", "folderPath": "Boards" });

    fusion.call("fusion_delete_cloud_file", file).fails("ambiguous_name");
}

/// Writes a model file on the desktop, and imports it as a new document.
#[track_caller]
fn import(fusion: &Fusion, file_name: &str, content: &str) -> Reply {
    let file = fusion.write_download(file_name, content);
    fusion.call("fusion_import_step", json!({ "filePath": file }))
}

#[track_caller]
fn save_active_document(fusion: &Fusion) -> Reply {
    fusion.call("fusion_save_to_cloud", json!({ "name": NAME, "folderPath": FOLDER }))
}

/// Makes the arguments that name the saved model in the cloud.
fn saved_file() -> Value {
    json!({ "fileName": NAME, "folderPath": FOLDER })
}
