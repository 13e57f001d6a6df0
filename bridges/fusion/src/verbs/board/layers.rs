//! `fusion_detect_layers` counts a board's copper layers.
//!
//! A copper layer's *classic* number is EAGLE's, from 1 for the top to 16 for the bottom. Its
//! *stored* number is the one in the file, which is higher in newer files.

use adom_bridge_sdk::{Cx, Result, Verb};
use adom_eagle::Kind;
use adom_eagle::layers::Copper;
use schemars::JsonSchema;
use serde::Serialize;

use crate::electronics::design::DesignArg;
use crate::verbs::advice::Advice;
use crate::verbs::spec::spec;

pub fn verb() -> Verb {
    let spec = spec("fusion_detect_layers", "Count a board's copper layers.")
        .example(r#"{"filePath":"~/boards/amp.fbrd"}"#);
    Verb::new(spec, run)
}

/// The result fields that describe a board's copper layers.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct CopperLayers {
    /// How many copper layers the board has.
    layer_count: usize,
    /// Their classic numbers, from top to bottom.
    copper_layers: Vec<u16>,
    /// Their numbers in the file, where those differ.
    #[serde(skip_serializing_if = "Option::is_none")]
    stored_layers: Option<Vec<u16>>,
    /// The layerSetup parameter of the design rules.
    layer_setup: String,
}

impl From<&Copper> for CopperLayers {
    fn from(copper: &Copper) -> Self {
        let stored: Vec<u16> = copper.stack.iter().map(|layer| layer.stored).collect();
        let classic = copper.numbers();
        Self {
            layer_count: classic.len(),
            stored_layers: if stored == classic { None } else { Some(stored) },
            copper_layers: classic,
            layer_setup: copper.setup.clone(),
        }
    }
}

#[derive(Serialize, JsonSchema)]
struct Detected {
    #[serde(flatten)]
    layers: CopperLayers,
    /// Where the count comes from. It is default for a board that states none.
    method: Method,
    #[serde(flatten)]
    advice: Advice,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
enum Method {
    LayerSetup,
    Default,
}

async fn run(cx: Cx, design: DesignArg) -> Result<Detected> {
    let source = design.read(&cx, &[Kind::Board]).await?;
    source.require(Kind::Board)?;

    let copper = Copper::of(&source);
    let message = format!("The board has {} copper layers.", copper.stack.len());
    Ok(Detected {
        layers: CopperLayers::from(&copper),
        method: if copper.setup.is_empty() {
            Method::Default
        } else {
            Method::LayerSetup
        },
        advice: Advice::new(message, &["fusion_set_design_rules", "fusion_export_gerbers"]),
    })
}
