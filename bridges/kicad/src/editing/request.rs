//! What a caller can ask of an edit, and what it is told afterwards. Lengths are in millimetres.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use adom_assembly::Point;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::editors::DesignArg;

/// The board to edit, and the changes to make to it.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct EditRequest {
    #[serde(flatten)]
    pub design: DesignArg,
    /// Parts to move. Each has `part`, and any of x, y, dx, dy and rotation.
    #[serde(rename = "move")]
    pub moves: Vec<Move>,
    /// New values, by reference.
    pub values: BTreeMap<String, String>,
    /// Tracks to add. Each has net, layer, width, and two or more `points` as `[x,y]`.
    pub add_tracks: Vec<NewTrack>,
    /// Vias to add. Each has net, x, y, diameter and drill.
    pub add_vias: Vec<NewVia>,
    /// Ids of tracks and vias to remove, from kicad_board_info.
    pub remove: Vec<String>,
    /// Refill the zones afterwards.
    pub refill_zones: bool,
    /// Save, including the owner's unsaved changes. Refused if the files changed on the disk.
    pub save: bool,
    /// Go on although KiCad's API drops something from a part, such as its group or teardrops.
    pub allow_loss: bool,
}

/// A part's new place.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Move {
    /// The part's reference or id.
    #[serde(alias = "ref")]
    pub part: String,
    /// The new x. Default: the present one.
    pub x: Option<f64>,
    /// The new y. Default: the present one.
    pub y: Option<f64>,
    /// A distance to add to x.
    #[serde(default)]
    pub dx: f64,
    /// A distance to add to y.
    #[serde(default)]
    pub dy: f64,
    /// The new angle in degrees, anticlockwise.
    pub rotation: Option<f64>,
}

/// A track of straight pieces.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NewTrack {
    /// The name of an existing net.
    pub net: String,
    /// A copper layer, such as F.Cu.
    pub layer: String,
    /// The track's width.
    pub width: f64,
    /// The points to join, each as `[x,y]`.
    pub points: Vec<Point>,
}

/// A via through the whole board.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NewVia {
    /// The name of an existing net.
    pub net: String,
    /// The x of its centre.
    pub x: f64,
    /// The y of its centre.
    pub y: f64,
    /// The diameter of its copper.
    pub diameter: f64,
    /// The diameter of its hole.
    pub drill: f64,
}

/// What an edit did.
#[derive(Default, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct EditResult {
    /// The board's file.
    pub path: PathBuf,
    /// The ids of the new tracks, and then of the new vias.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub added: Vec<String>,
    /// How many undo steps it made: two if zones with rounded corners were refilled as well.
    pub undo_steps: u8,
    /// Whether the board was saved.
    pub saved: bool,
    /// What KiCad's API dropped from the parts, as allowLoss permitted.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub lost: BTreeSet<String>,
}
