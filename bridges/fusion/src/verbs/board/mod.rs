//! The verbs that work from a design's file, and so need no Fusion when they are given one.

mod assembly;
mod bom;
mod eagle_source;
mod image;
mod info;
mod layers;
mod placements;
mod spec;

use adom_bridge_sdk::Verb;

pub fn verbs() -> Vec<Verb> {
    vec![
        info::verb(),
        layers::verb(),
        bom::verb(),
        placements::verb(),
        image::verb(),
        eagle_source::verb(),
    ]
}
