//! A board's copper layers.

use adom_bridge_sdk::{Cx, Result, Verb};
use adom_eagle::Kind;
use adom_eagle::layers::Copper;
use schemars::JsonSchema;
use serde::Serialize;

use super::{Advice, spec};
use crate::design::Which;

pub fn verbs() -> Vec<Verb> {
    vec![Verb::new(
        spec("detect_layers", "Count a board's copper layers.")
            .example(r#"{"filePath":"~/boards/amp.fbrd"}"#),
        detect_layers,
    )]
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Layers {
    layer_count: usize,
    /// From top to bottom, by their classic numbers.
    copper_layers: Vec<u16>,
    /// The same as the file numbers them, where that differs.
    #[serde(skip_serializing_if = "Option::is_none")]
    stored_layers: Option<Vec<u16>>,
    layer_setup: String,
}

impl From<&Copper> for Layers {
    fn from(copper: &Copper) -> Self {
        let (stored, copper_layers): (Vec<_>, Vec<_>) = copper.stack.iter().copied().unzip();
        Self {
            layer_count: stored.len(),
            stored_layers: Some(stored).filter(|stored| *stored != copper_layers),
            copper_layers,
            layer_setup: copper.setup.clone(),
        }
    }
}

#[derive(Serialize, JsonSchema)]
struct Detected {
    #[serde(flatten)]
    layers: Layers,
    /// layerSetup, or default for a board that states none.
    method: &'static str,
    #[serde(flatten)]
    advice: Advice,
}

async fn detect_layers(cx: Cx, which: Which) -> Result<Detected> {
    let source = which.read(&cx, &[Kind::Board]).await?;
    let copper = source.require(Kind::Board).map(|()| Copper::of(&source))?;
    Ok(Detected {
        method: if copper.setup.is_empty() {
            "default"
        } else {
            "layerSetup"
        },
        advice: Advice::new(
            format!("The board has {} copper layers.", copper.stack.len()),
            &["fusion_set_design_rules", "fusion_export_gerbers"],
        ),
        layers: (&copper).into(),
    })
}
