//! Reading a board's text into a [`Board`], in one pass over its items.

use std::path::Path;

use adom_assembly::{Side, natural_order};
use adom_bridge_sdk::{Cx, Result};

use super::geometry::{add_shape, turn_and_shift};
use super::items::{Stratum, Track, Via, Zone};
use super::model::{Board, Layer};
use super::nets::NetNames;
use super::part::Part;
use crate::formats::files::read_text;
use crate::formats::sexpr::{self, Node};

const OUTLINE_LAYER: &str = "Edge.Cuts";
const BOTTOM_COPPER: &str = "B.Cu";
/// Each entry of the title block, and the text variable that stands for it.
const TITLE_BLOCK_VARIABLES: [(&str, &str); 4] =
    [("title", "TITLE"), ("date", "ISSUE_DATE"), ("rev", "REVISION"), ("company", "COMPANY")];

/// Reads a board's text, and repairs a mistake that KiCad itself tolerates.
///
/// Some builds of KiCad left an opening bracket out of the teardrop settings.
pub fn read_board_text(path: &Path) -> Result<String> {
    const BROKEN: &str = ")filter_ratio ";
    const REPAIRED: &str = ")(filter_ratio ";

    let text = read_text(path)?;
    if text.contains(BROKEN) {
        return Ok(text.replace(BROKEN, REPAIRED));
    }
    Ok(text)
}

/// Returns the `kicad_pcb` list in a board's text. `path` names the file in an error.
pub fn parse_root<'a>(text: &'a str, path: &Path) -> Result<Node<'a>> {
    sexpr::parse(text, &["kicad_pcb"], path)
}

impl Board {
    /// Reads the board at `path`, off the threads that serve calls.
    pub async fn read(cx: &Cx, path: &Path) -> Result<Self> {
        let path = path.to_owned();
        cx.blocking(move |_| Self::parse(&read_board_text(&path)?, &path))
            .await
    }

    /// Parses a board's text. `path` names the file in an error.
    pub fn parse(text: &str, path: &Path) -> Result<Self> {
        let mut board = Self::default();
        let mut nets = NetNames::default();
        for item in parse_root(text, path)?.items() {
            match item.head() {
                "title_block" => board.add_title_block(item),
                "property" => {
                    board.variables.insert(item.text_at(0).into(), item.text_at(1).into());
                }
                "general" => board.thickness = item.child("thickness").number_at(0),
                "layers" => board.layers = item.items().map(parse_layer).collect(),
                "setup" => board.add_setup(item),
                "net" => nets.declare(item),
                // Up to KiCad 5, a footprint was called a module.
                "footprint" | "module" => board.add_part(item, item.offset_in(text), &nets),
                "segment" | "arc" => board.tracks.push(Track::parse(item, &nets)),
                "via" => board.vias.push(Via::parse(item, &nets)),
                "zone" => board.add_zone(item, &nets),
                head if is_board_shape(head) && item.text_of("layer") == OUTLINE_LAYER => {
                    // The shape's points are in the board's coordinates already.
                    let to_board = |point| point;
                    add_shape(&mut board.outline, item, &to_board);
                }
                _ => {}
            }
        }

        board.copper_layers = copper_layers_from_top(&board.layers);
        board
            .parts
            .sort_by(|left, right| natural_order(&left.reference, &right.reference));
        Ok(board)
    }

    fn add_title_block(&mut self, block: Node) {
        self.title = block.text_of("title").into();
        for (head, variable) in TITLE_BLOCK_VARIABLES {
            self.variables.insert(variable.into(), block.text_of(head).into());
        }
        for comment in block.find_all("comment") {
            let variable = format!("COMMENT{}", comment.text_at(0));
            self.variables.insert(variable, comment.text_at(1).into());
        }
    }

    fn add_setup(&mut self, setup: Node) {
        self.origin = setup.point_of("aux_axis_origin");
        self.stackup = setup
            .child("stackup")
            .find_all("layer")
            .filter_map(Stratum::parse)
            .collect();
    }

    fn add_zone(&mut self, node: Node, nets: &NetNames) {
        let Some(zone) = Zone::parse(node, nets) else {
            // It is a teardrop, which is filled but not listed.
            self.has_pours = true;
            return;
        };
        if !zone.rule_area {
            self.has_pours = true;
        }
        self.zones.push(zone);
    }

    fn add_part(&mut self, footprint: Node, offset: usize, nets: &NetNames) {
        // This is `(at X Y ANGLE)`, and the angle may be left out.
        let placement = footprint.child("at");
        let position = placement.point().unwrap_or_default();
        let rotation = placement.number_at(2).unwrap_or_default();
        let to_board = |point| turn_and_shift(point, position, rotation);

        let name = footprint.text_at(0).into();
        let mut part = Part { footprint: name, offset, position, rotation, ..Part::default() };
        for item in footprint.items() {
            match item.head() {
                "uuid" | "tstamp" => part.id = item.text_at(0).into(),
                "layer" if item.text_at(0) == BOTTOM_COPPER => part.side = Side::Bottom,
                "path" => part.symbol_path = item.text_at(0).into(),
                "attr" => part.attributes = item.items().map(|flag| flag.text().into()).collect(),
                "property" | "fp_text" => part.add_text(item),
                "pad" => part.add_pad(item, nets),
                "model" => {
                    self.models.insert(item.text_at(0).into());
                    if !item.has_flag("hide") {
                        part.visible_models.push(item.text_at(0).into());
                    }
                }
                head if head.starts_with("fp_") => {
                    part.graphic_ids.push(item.uuid().into());
                    add_shape(&mut part.bounds, item, &to_board);
                    if item.text_of("layer") == OUTLINE_LAYER {
                        add_shape(&mut self.outline, item, &to_board);
                    }
                }
                _ => {}
            }
        }
        part.bounds.add(position);
        self.parts.push(part);
    }
}

/// Returns whether `head` is that of a shape drawn on the board itself, such as `gr_line`.
fn is_board_shape(head: &str) -> bool {
    head.starts_with("gr_") && !head.contains("text")
}

/// Reads an entry such as `(1 "In1.Cu" signal "Ground")`, whose number counts as its head.
fn parse_layer(entry: Node) -> Layer {
    Layer { name: entry.text_at(0).into(), user_name: entry.text_at(2).into() }
}

fn copper_layers_from_top(layers: &[Layer]) -> Vec<String> {
    let copper = layers.iter().filter(|layer| layer.name.ends_with(".Cu"));
    let mut names: Vec<_> = copper.map(|layer| layer.name.clone()).collect();

    // Sorting by name gives B.Cu, F.Cu, In1.Cu, In2.Cu and so on.
    names.sort_by(|left, right| natural_order(left, right));
    // This moves B.Cu to the end, and keeps the order of the rest.
    names.sort_by_key(|name| name == BOTTOM_COPPER);
    names
}
