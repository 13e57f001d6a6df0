//! The result of `fusion_board_info`. Lengths are in millimetres, and angles in degrees.

use std::collections::BTreeMap;

use adom_assembly::{Extent, Net, Point, Side};
use adom_bridge_sdk::Page;
use adom_eagle::layers::Stratum;
use schemars::JsonSchema;
use serde::Serialize;

use crate::verbs::board::layers::CopperLayers;

/// The summary's counts, by the name of what is counted.
pub type Counts = BTreeMap<&'static str, usize>;

/// A description of a design: its summary, one page of one list, or both.
#[derive(Default, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Info {
    /// The kind of design: board, schematic or library.
    pub kind: &'static str,
    #[serde(flatten)]
    pub construction: Option<Construction>,
    /// How many there are of each thing, in a summary.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub counts: Counts,
    /// The names of the assembly variants.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub variants: Vec<String>,
    /// The variant that is chosen in the file.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub current_variant: Option<String>,
    #[serde(flatten)]
    pub table: Option<Table>,
}

/// A board's size and layers.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Construction {
    /// The bounds of the board's own drawing on layer 20.
    pub outline: Option<Extent>,
    /// Those bounds with what packages draw on layer 20, if that is larger.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub outline_with_packages: Option<Extent>,
    #[serde(flatten)]
    pub layers: CopperLayers,
    /// The board's thickness.
    pub thickness: f64,
    /// Where the thickness comes from. Figures in designRules are often left at their defaults.
    pub thickness_source: ThicknessSource,
    /// The board's layers of copper and insulation, from the top.
    pub stackup: Vec<Stratum>,
}

/// The part of a file that states a board's thickness.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum ThicknessSource {
    Stackup,
    DesignRules,
}

/// One page of one list.
#[derive(Serialize, JsonSchema)]
pub struct Table {
    #[serde(flatten)]
    #[schemars(skip)]
    pub rows: Rows,
    #[serde(flatten)]
    pub page: Page,
}

/// The rows of a list. The reply has them under the enum variant's name, which is also the value of
/// `show` that asks for them.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Rows {
    Components(Vec<ComponentRow>),
    Pads(Vec<PadRow>),
    Nets(Vec<Net>),
    Traces(Vec<WireRow>),
    Unrouted(Vec<WireRow>),
    Vias(Vec<ViaRow>),
    Errors(Vec<ErrorRow>),
    Devicesets(Vec<String>),
    Packages(Vec<String>),
    Symbols(Vec<String>),
}

/// One part. It has attributes and pads only when it is the one part that matched.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ComponentRow {
    pub name: String,
    pub value: String,
    pub package: String,
    #[serde(flatten)]
    pub position: Option<Position>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub unfitted: bool,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub attributes: BTreeMap<String, String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub pads: Vec<PadRow>,
    /// The number of pads, in place of `pads` where there are too many to list.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pad_count: Option<usize>,
}

/// Where a part is on the board.
#[derive(Serialize)]
pub struct Position {
    pub x: f64,
    pub y: f64,
    pub rotation: f64,
    pub side: Side,
}

/// One pad of a part.
#[derive(Serialize)]
pub struct PadRow {
    /// The part's name and the pad's, as in `U1.3`.
    pub pad: String,
    pub x: f64,
    pub y: f64,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub net: String,
}

/// A piece of a trace, or a connection that is still to be routed.
#[derive(Serialize)]
pub struct WireRow {
    pub net: String,
    pub layer: u16,
    pub width: f64,
    pub start: Point,
    pub end: Point,
    /// The angle of an arc, anticlockwise.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub curve: Option<f64>,
}

/// One via.
#[derive(Serialize)]
pub struct ViaRow {
    pub net: String,
    pub x: f64,
    pub y: f64,
    pub drill: f64,
    /// The copper layers that it passes through.
    pub layers: Vec<u16>,
}

/// A rule violation that the file stores.
#[derive(Serialize)]
pub struct ErrorRow {
    /// This is `approved` for one that the designer has waived.
    pub state: String,
    #[serde(flatten)]
    pub details: BTreeMap<String, String>,
}
