mod api;
mod build;
mod life;
mod ship;
mod shot;

use adom_bridge_sdk::{Class, Verb, VerbSpec};

pub fn all() -> Vec<Verb> {
    [api::verbs(), shot::verbs(), life::verbs(), vec![ship::verb()], build::verbs()]
        .into_iter()
        .flatten()
        .collect()
}

fn spec(name: &str, summary: &str) -> VerbSpec {
    adom_bridge_sdk::spec(crate::NAME, &format!("hd_{name}"), summary)
}

/// Hydrogen runs commands for whoever drives it, and a build runs whatever was pushed.
fn executing(name: &str, summary: &str) -> VerbSpec {
    spec(name, summary)
        .class(Class::Execute)
        .changes()
        .example(r#"{"reason":"Try the fix."}"#)
}
