//! The verbs that use the MCP server inside Fusion.

mod call;
mod effect;
mod enable;
mod list;

use adom_bridge_sdk::Verb;

pub fn verbs() -> Vec<Verb> {
    vec![list::tools_verb(), call::verb(), list::resources_verb(), enable::verb()]
}
