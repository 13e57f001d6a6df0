//! A board that has been read, and lookups of its layers and parts by name.
//!
//! Lengths are in millimetres, with y downwards.

use std::collections::{BTreeMap, BTreeSet};

use adom_assembly::{Bounds, Point};
use adom_bridge_sdk::text::nearest;
use adom_bridge_sdk::{Code, Error, Result};

use super::items::{Stratum, Track, Via, Zone};
use super::part::Part;

/// The most ids that an error lists for parts that share a reference.
const MAX_LISTED_IDS: usize = 20;

/// The content of a board file.
#[derive(Default)]
pub struct Board {
    /// The title in the title block.
    pub title: String,
    /// The overall thickness, if the file gives it.
    pub thickness: Option<f64>,
    /// The standard names of the copper layers, from top to bottom.
    pub copper_layers: Vec<String>,
    /// Every layer that the board has enabled.
    pub layers: Vec<Layer>,
    /// The sheets that the board is made of, from top to bottom.
    pub stackup: Vec<Stratum>,
    /// The drill/place origin, from which fabrication files are measured.
    pub origin: Point,
    /// The box around everything on the layer `Edge.Cuts`.
    pub outline: Bounds,
    /// The parts, in order of reference.
    pub parts: Vec<Part>,
    /// The pieces of track, in the file's order.
    pub tracks: Vec<Track>,
    /// The vias, in the file's order.
    pub vias: Vec<Via>,
    /// The board's own zones, without teardrops and without the zones inside footprints.
    pub zones: Vec<Zone>,
    /// The paths of all the parts' 3D models, as the file writes them.
    pub models: BTreeSet<String>,
    /// Whether any zone or teardrop is to be filled. KiCad never refills one inside a footprint.
    pub has_pours: bool,
    /// The text variables that the file defines: its title block's, and copies of the project's.
    pub variables: BTreeMap<String, String>,
}

/// A layer of a board.
pub struct Layer {
    /// KiCad's standard name, such as `In1.Cu`.
    pub name: String,
    /// The name that the designer gave it, such as `Ground`. It is empty if there is none.
    pub user_name: String,
}

impl Board {
    /// Returns a layer's standard name. `wanted` is its standard name or the designer's name for
    /// it, in any letter case.
    pub fn layer(&self, wanted: &str) -> Result<&str> {
        let normalized = wanted.trim().to_lowercase();
        let is_wanted = |name: &str| !name.is_empty() && name.to_lowercase() == normalized;
        let by_name = self.layers.iter().find(|layer| is_wanted(&layer.name));
        let by_user_name = self.layers.iter().find(|layer| is_wanted(&layer.user_name));
        if let Some(layer) = by_name.or(by_user_name) {
            return Ok(&layer.name);
        }

        let names: Vec<_> = self.layers.iter().map(|layer| &layer.name).collect();
        Err(Error::invalid(format!("The board has no layer {wanted:?}.")).with("layers", names))
    }

    /// Applies [`Self::layer`] to each name in a comma-separated list.
    pub fn layer_list(&self, wanted: &str) -> Result<String> {
        let names: Vec<_> = wanted
            .split(',')
            .map(|name| self.layer(name))
            .collect::<Result<_>>()?;
        Ok(names.join(","))
    }

    /// Returns the standard names of those of `wanted` that the board has.
    pub fn existing_layers(&self, wanted: &[&str]) -> Vec<&str> {
        wanted.iter().filter_map(|name| self.layer(name).ok()).collect()
    }

    /// Returns the one part that has this reference, in any letter case, or this id.
    pub fn part(&self, wanted: &str) -> Result<&Part> {
        let matching: Vec<_> = self
            .parts
            .iter()
            .filter(|part| part.reference.eq_ignore_ascii_case(wanted) || part.id == wanted)
            .collect();
        match matching.as_slice() {
            [part] => Ok(part),
            [] => Err(no_such_part(wanted, self.parts.iter().map(|part| part.reference.as_str()))),
            several => {
                let ids: Vec<_> =
                    several.iter().take(MAX_LISTED_IDS).map(|part| &part.id).collect();
                let message =
                    format!("{} parts are called {wanted}; give one's id.", several.len());
                Err(Error::invalid(message).with("ids", ids))
            }
        }
    }
}

/// Returns the error for an unknown reference, which suggests the nearest of the `known` ones.
pub fn no_such_part<'a>(reference: &str, known: impl Iterator<Item = &'a str>) -> Error {
    Error::new(Code::NOT_FOUND, format!("There is no part {reference:?}."))
        .with("nearest", nearest(reference, known))
}
