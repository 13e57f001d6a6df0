//! Pictures of a board, which the bridge draws itself.

use std::path::Path;
use std::process::Command;

use adom_e2e::{Picture, Rig, stdout_of};
use serde_json::json;

use super::samples::{write_eagle_board, write_fusion_board};
use crate::fusion::support::{export, start_rig};

const BLACK: [u8; 3] = [0, 0, 0];

#[test]
fn every_preset_is_drawn() {
    let rig = start_rig();
    let board = write_eagle_board(&rig.desktop);
    let listed = rig
        .agent
        .call("fusion_export_board_image", json!({ "listPresets": true }))
        .ok();
    let presets = listed["presets"].as_object().unwrap();
    assert_eq!(presets.len(), 14);

    for preset in presets.keys() {
        let args = json!({ "preset": preset, "dpi": 127, "monochrome": true });
        let image = export(&rig, "fusion_export_board_image", &board, args);

        let is_blank = Picture::open(&image.path).center_of(BLACK).is_none();
        // The board has nothing on its bottom silkscreen.
        let should_be_blank = preset == "bottom_silkscreen";
        assert_eq!(is_blank, should_be_blank, "{preset}");
    }
}

/// A pour is copper that fills the free area of a layer.
#[test]
fn a_pour_keeps_its_distance_from_the_edge_and_from_other_nets() {
    let rig = start_rig();

    for board in [write_eagle_board(&rig.desktop), write_fusion_board(&rig.desktop)] {
        let copper = BottomCopper::draw(&rig, &board);

        assert!(copper.covers(15.0, 15.0), "the pour");
        assert!(copper.covers(38.0, 10.0), "the pour, inside the outline's arc");
        assert!(copper.covers(9.0, 3.0), "a track");
        assert!(copper.covers(27.75, 16.0), "a pad's ring");

        assert!(!copper.covers(0.5, 10.0), "near the edge");
        assert!(!copper.covers(39.0, 19.0), "beyond the outline's arc");
        assert!(!copper.covers(9.3, 2.7), "beside the track");
        assert!(!copper.covers(27.0, 16.0), "a hole");
        assert!(!copper.covers(28.25, 16.0), "around another net's pad");
    }
}

#[test]
fn text_on_the_silkscreen_is_legible() {
    let rig = start_rig();
    let board = write_eagle_board(&rig.desktop);
    let top_silkscreen = 21;

    let args = json!({ "layers": [top_silkscreen], "monochrome": true, "dpi": 100 });
    let image = export(&rig, "fusion_export_board_image", &board, args);

    // Page segmentation mode 11 looks for scattered text.
    let recognized = stdout_of(Command::new("tesseract").args([&image.path, "-", "--psm", "11"]));
    assert!(recognized.contains("REV"), "{recognized}");
}

/// A picture of the sample board's bottom copper, in black.
struct BottomCopper(Picture);

impl BottomCopper {
    /// An inch is 25.4 mm, so this resolution gives a whole number of pixels per millimetre.
    const DPI: u32 = 254;
    const PIXELS_PER_MM: f64 = 10.0;
    const MARGIN_MM: f64 = 1.5;
    const BOARD_HEIGHT_MM: f64 = 20.0;

    fn draw(rig: &Rig, board: &Path) -> Self {
        let args = json!({ "preset": "bottom_copper", "dpi": Self::DPI, "monochrome": true });
        let image = export(rig, "fusion_export_board_image", board, args);
        Self(Picture::open(&image.path))
    }

    /// Says whether there is copper at a point of the board, whose y axis points up.
    fn covers(&self, x_mm: f64, y_mm: f64) -> bool {
        let column = (Self::MARGIN_MM + x_mm) * Self::PIXELS_PER_MM;
        let row = (Self::MARGIN_MM + Self::BOARD_HEIGHT_MM - y_mm) * Self::PIXELS_PER_MM;
        self.0.at(column as u32, row as u32) == BLACK
    }
}
