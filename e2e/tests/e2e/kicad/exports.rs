//! `kicad_render`, which draws a design, and `kicad_export`, which runs KiCad's own exporters.

use std::path::{Path, PathBuf};
use std::process::Command;

use adom_e2e::{Picture, names_in, read, stdout_of};
use serde_json::{Value, json};

use super::support::sample_board::{Chip, board_of};
use super::support::{KicadRig, Version};

on_both_kicads!(
    a_picture_shows_the_right_side_and_place,
    an_export_takes_only_the_formats_and_options_that_this_kicad_has,
    a_3d_export_names_the_parts_whose_models_it_lacks,
);

/// The colours in which KiCad draws copper.
const FRONT_COPPER: [u8; 3] = [200, 52, 52];
const BACK_COPPER: [u8; 3] = [77, 127, 196];

fn a_picture_shows_the_right_side_and_place(version: Version) {
    let rig = KicadRig::start(version);
    let board = write_two_sided_board(&rig);

    // The board spans (100, 100) to (160, 140), so R1 at (110, 110) is near its upper left corner.
    let top = render(&rig, &board, json!({}));
    assert_eq!(position_in_percent(&top, FRONT_COPPER), [20, 25]);

    // Seen from below, R2 at the lower right of the board appears at the lower left.
    let bottom = render(&rig, &board, json!({ "side": "bottom" }));
    assert_eq!(position_in_percent(&bottom, BACK_COPPER), [20, 75]);

    let close_up = render(&rig, &board, json!({ "part": "R2" }));
    assert_eq!(position_in_percent(&close_up, BACK_COPPER), [50, 50]);

    rig.call_on("kicad_render", &board, json!({ "layers": "F.Cuu" }))
        .fails("invalid_args");

    let [width, _] = render(&rig, &board, json!({ "view": "3d", "size": 300 })).size;
    assert!(width > 200);
    assert_eq!(names_in(board.parent().unwrap()), ["a.kicad_pcb"]);

    a_schematics_picture_shows_the_part_legibly(&rig);
}

fn a_schematics_picture_shows_the_part_legibly(rig: &KicadRig) {
    let project = rig.copy_demo("pic_programmer");

    let args = json!({ "view": "schematic", "part": "U5", "size": 900 });
    let picture = rig.call_on("kicad_render", &project, args).ok().text("localSafePath");

    // Page segmentation mode 11 looks for scattered text.
    let recognized = stdout_of(Command::new("tesseract").args([&picture, "-", "--psm", "11"]));
    assert!(recognized.contains("PINS"), "{recognized}");
}

#[track_caller]
fn render(rig: &KicadRig, design: &Path, args: Value) -> Picture {
    let rendered = rig.call_on("kicad_render", design, args).ok();
    Picture::open(&rendered.text("localSafePath"))
}

/// Returns how far across and down the picture a colour is centered, to the nearest 5 percent.
fn position_in_percent(picture: &Picture, colour: [u8; 3]) -> [u32; 2] {
    let [x, y] = picture.center_of(colour).unwrap();
    let [width, height] = picture.size;
    let percent = |position: usize, length: u32| {
        let fraction = position as f64 / f64::from(length);
        let steps_of_5_percent = (fraction * 20.0).round() as u32;
        steps_of_5_percent * 5
    };
    [percent(x, width), percent(y, height)]
}

fn an_export_takes_only_the_formats_and_options_that_this_kicad_has(version: Version) {
    let rig = KicadRig::start(version);
    let board = write_two_sided_board(&rig);
    let export = |args| rig.call_on("kicad_export", &board, args);

    let folder = rig.agent.path("out");
    for format in ["step", "pdf", "dxf", "pos", "drill", "odb"] {
        export(json!({ "format": format, "saveTo": folder })).ok();
    }
    assert_eq!(names_in(&folder), ["a.drl", "a.dxf", "a.pdf", "a.pos", "a.step", "a.zip"]);
    assert!(read(folder.join("a.pos")).contains("Unit = mm"));

    // The bridge offers none of these options for this export. It sets `output` itself.
    for option in ["refill-zones", "drawing-sheet", "output"] {
        export(json!({ "format": "gerbers", "options": { option: "x" } }))
            .fails("kicad_unsupported");
    }
    export(json!({ "format": "sketch" })).fails("kicad_unsupported");
    assert_eq!(names_in(board.parent().unwrap()), ["a.kicad_pcb"]);

    an_export_is_written_on_the_desktop_when_asked(&rig);
    an_export_reaches_no_private_file(&rig);
}

fn an_export_is_written_on_the_desktop_when_asked(rig: &KicadRig) {
    let project = rig.copy_demo("pic_programmer");

    let args =
        json!({ "format": "bom", "options": { "fields": "Reference" }, "outputDir": project });
    let exported = rig.call_on("kicad_export", &project, args).ok();

    let bom = read(exported["written"][0].as_str().unwrap());
    assert!(bom.contains(r#""U4""#));
}

fn an_export_reaches_no_private_file(rig: &KicadRig) {
    rig.desktop.write("private.step", "ISO-10303-21;");
    // `KIPRJMOD` is the board's folder, so this model is the private file.
    let part =
        Chip::new("R1", "1k", [110.0, 110.0]).with(r#"(model "${KIPRJMOD}/../private.step")"#);
    let text = board_of(&[part]);

    let board = rig.desktop.write("boards/b.kicad_pcb", &text);
    rig.call_on("kicad_export", &board, json!({ "format": "step" }))
        .fails("reason_required");

    // KiCad would expand a variable in a file's name, and so use some other path.
    let board = rig.desktop.write("boards/${D}.kicad_pcb", &text);
    rig.call_on("kicad_export", &board, json!({ "format": "pdf" }))
        .fails("invalid_args");
}

/// Writes a board, alone in its folder, with R1 on the front and R2 on the back.
fn write_two_sided_board(rig: &KicadRig) -> PathBuf {
    let parts =
        [Chip::new("R1", "1k", [110.0, 110.0]), Chip::new("R2", "1k", [150.0, 130.0]).on_back()];
    rig.desktop.write("boards/small/a.kicad_pcb", board_of(&parts))
}

/// A STEP export can use only solid models (`.step`), and a VRML export also meshes (`.wrl`).
fn a_3d_export_names_the_parts_whose_models_it_lacks(version: Version) {
    let rig = KicadRig::start(version);
    let desktop = &rig.desktop;
    let solid = read(version.demos().join("stickhub/3dmodels/Crystal_SMD_4P_2520.step"));
    let mesh = "#VRML V2.0 utf8\nShape { geometry Box { size 1 1 1 } }\n";
    desktop.write("boards/both.step", solid);
    desktop.write("boards/both.wrl", mesh);
    desktop.write("boards/mesh.wrl", mesh);
    desktop.write("boards/junk.step", "junk");
    let parts = [
        Chip::new("R1", "1k", [110.0, 110.0]).with(r#"(model "both.wrl")"#),
        Chip::new("R2", "1k", [120.0, 110.0]).with(r#"(model "mesh.wrl")"#),
        Chip::new("R3", "1k", [130.0, 110.0]).with(r#"(model "junk.step")"#),
        Chip::new("R4", "1k", [140.0, 110.0]).with(r#"(model "gone.step")"#),
        Chip::new("R5", "1k", [110.0, 120.0]).with(r#"(attr smd dnp) (model "gone.step")"#),
        Chip::new("R6", "1k", [120.0, 120.0]).with(r#"(model "gone.step" (hide yes))"#),
    ];
    desktop.write("boards/a.kicad_pro", "{}");
    let board = desktop.write("boards/a.kicad_pcb", board_of(&parts));
    let folder = rig.agent.path("out");

    let args = json!({ "format": "step", "options": { "no-dnp": true }, "saveTo": folder });
    let as_step = rig.call_on("kicad_export", &board, args).ok();
    // R1 uses the solid beside its mesh. `no-dnp` leaves out R5, which is marked "do not populate",
    // and R6's model is hidden.
    let missing = json!({ "gone.step": ["R4"], "junk.step": ["R3"], "mesh.wrl": ["R2"] });
    assert_eq!(as_step["missingModels"], missing);
    let step = read(folder.join("a.step"));
    assert!(step.contains("'R1'"));
    assert!(!step.contains("'R3'"));
    assert!(!step.contains("'R4'"));

    let as_vrml = rig.call_on("kicad_export", &board, json!({ "format": "vrml" })).ok();
    assert_eq!(as_vrml["missingModels"], json!({ "gone.step": ["R4", "R5"] }));
}
