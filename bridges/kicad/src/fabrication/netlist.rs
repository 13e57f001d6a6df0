//! KiCad's own netlist of a schematic.
//!
//! Which pins meet depends on wires, buses and labels across sheets. A field's text may depend on
//! its sheet. A symbol's flag may depend on an area that is drawn around the symbol. So KiCad
//! itself is asked for all of these.

use std::path::{Path, PathBuf};

use adom_assembly::natural_order;
use adom_bridge_sdk::{Cx, Result};
use schemars::JsonSchema;
use serde::Serialize;

use crate::formats::board::{Part, unescape_net_name};
use crate::formats::files::read_text;
use crate::formats::sexpr::{self, Node};
use crate::installation::{Job, Kicad};

/// The text of a netlist that KiCad has exported.
pub struct Netlist {
    text: String,
    /// The schematic's root sheet, by which an error names the netlist.
    schematic: PathBuf,
}

/// A pin of a part.
#[derive(Clone, Serialize, JsonSchema)]
pub struct Pin {
    /// The reference of its part.
    #[serde(skip)]
    pub reference: String,
    /// The pin's number.
    #[serde(rename = "pin")]
    pub number: String,
    /// The pin's name, such as SDA.
    #[serde(skip_serializing_if = "String::is_empty")]
    name: String,
    /// Its net's name.
    pub net: String,
}

impl Netlist {
    /// Has KiCad export the netlist of the schematic whose root sheet is `schematic`.
    pub async fn export(cx: &Cx, kicad: &Kicad, schematic: &Path) -> Result<Self> {
        let output = cx.scratch().join("netlist");
        let job = Job::new(cx, kicad, &["sch", "export", "netlist"]).await?;
        job.run(schematic, &output).await?;
        Ok(Self { text: read_text(&output)?, schematic: schematic.into() })
    }

    /// Returns every pin, in order of reference and then of number.
    pub fn pins(&self) -> Result<Vec<Pin>> {
        let mut pins = Vec::new();
        for net in self.root()?.child("nets").find_all("net") {
            let net_name = unescape_net_name(&net.text_of("name"));
            for node in net.find_all("node") {
                pins.push(Pin {
                    reference: node.text_of("ref").into(),
                    number: node.text_of("pin").into(),
                    name: node.text_of("pinfunction").into(),
                    net: net_name.clone(),
                });
            }
        }

        pins.sort_by(|left, right| {
            let by_part = natural_order(&left.reference, &right.reference);
            by_part.then_with(|| natural_order(&left.number, &right.number))
        });
        Ok(pins)
    }

    /// Returns every part, with its texts and flags but with no position and no pads.
    pub(super) fn parts(&self) -> Result<Vec<Part>> {
        let components = self.root()?.child("components");
        Ok(components.find_all("comp").map(parse_component).collect())
    }

    fn root(&self) -> Result<Node<'_>> {
        sexpr::parse(&self.text, &["export"], &self.schematic)
    }
}

fn parse_component(component: Node) -> Part {
    let mut part = Part {
        id: component.text_of("tstamps").into(),
        reference: component.text_of("ref").into(),
        value: component.text_of("value").into(),
        footprint: component.text_of("footprint").into(),
        ..Part::default()
    };
    for field in component.child("fields").find_all("field") {
        // A field is like `(field (name "MPN") "LM358")`.
        let name = field.text_of("name");
        let text = field.text_at(1);
        part.fields.insert(name.into(), text.into());
    }
    // A property with no value is a flag, such as dnp.
    for property in component.find_all("property") {
        if property.find("value").is_none() {
            part.attributes.push(property.text_of("name").into());
        }
    }
    part
}
