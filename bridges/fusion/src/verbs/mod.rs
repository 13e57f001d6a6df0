mod aps;
mod aps_changes;
mod board_files;
mod board_info;
mod cloud;
mod cloud_search;
mod documents;
mod electronics;
mod export;
mod layers;
mod life;
mod manufacturing;
mod mcp;
mod mcp_enable;
mod open;
mod windows;

use adom_bridge_sdk::{Verb, VerbSpec};
use schemars::JsonSchema;
use serde::Serialize;

pub fn all() -> Vec<Verb> {
    [
        board_info::verbs(),
        layers::verbs(),
        board_files::verbs(),
        aps::verbs(),
        aps_changes::verbs(),
        mcp::verbs(),
        vec![mcp_enable::verb()],
        life::verbs(),
        windows::verbs(),
        documents::verbs(),
        open::verbs(),
        export::verbs(),
        electronics::verbs(),
        manufacturing::verbs(),
        cloud::verbs(),
        cloud_search::verbs(),
    ]
    .into_iter()
    .flatten()
    .collect()
}

fn spec(name: &str, summary: &str) -> VerbSpec {
    adom_bridge_sdk::spec(crate::NAME, &format!("fusion_{name}"), summary).timeout(120)
}

fn aps_spec(name: &str, summary: &str) -> VerbSpec {
    spec(&format!("aps_{name}"), summary)
        .alias(&format!("aps_{name}"))
        .timeout(300)
}

/// What a step of manufacturing says besides its figures.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Advice {
    message: String,
    next_steps: &'static [&'static str],
}

impl Advice {
    fn new(message: String, next_steps: &'static [&'static str]) -> Self {
        Self { message, next_steps }
    }
}

/// A file's name that every disk takes, from text that Autodesk or a designer chose.
fn plain_name(text: &str) -> String {
    let name = adom_bridge_sdk::text::clipped(text, 150)
        .replace(|c: char| c.is_control() || r#"/\:*?"<>|"#.contains(c), "_");
    Some(name.trim_matches(['.', ' ']))
        .filter(|name| !name.is_empty())
        .unwrap_or("file")
        .into()
}
