//! A whole bridge. `cargo run -p hello-rust -- --package FOLDER` writes what `bridge_install` takes.

use std::process::ExitCode;
use std::time::Duration;

use adom_bridge_sdk::{
    Bridge, Class, Cx, Error, Health, Nothing, ReadPath, Result, Transfer, Verb, WritePath, spec,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

const NAME: &str = "hello-rust";

fn main() -> ExitCode {
    let harmless = |name, summary| spec(NAME, name, summary).class(Class::Observe);
    let verbs = vec![
        Verb::new(harmless("hellors_ping", "Check that the bridge answers."), |cx, _: Nothing| {
            echo(cx, Message { message: "pong".into() })
        }),
        Verb::new(
            harmless("hellors_echo", "Say a message back.").example(r#"{"message":"hello"}"#),
            echo,
        ),
        Verb::new(
            harmless("hellors_count", "Count seconds, reporting each to `watch`.")
                .example(r#"{"to":3}"#),
            count,
        ),
        Verb::new(
            spec(NAME, "hellors_shout", "Make a copy of a text file in capitals.")
                .example(r#"{"path":"~/Downloads/notes.txt","saveTo":"."}"#)
                .changes()
                .transfer(Transfer::Optional),
            shout,
        ),
    ];
    let bridge = Bridge {
        name: NAME,
        display_name: "Hello, Rust",
        description: env!("CARGO_PKG_DESCRIPTION"),
        version: env!("CARGO_PKG_VERSION"),
        prefixes: &["hellors_"],
        verbs,
        skill: include_str!("../SKILL.md"),
        health: |_| Health { summary: "Ready".into(), ..Health::default() },
        ..Bridge::default()
    };
    bridge.main()
}

#[derive(Deserialize, JsonSchema)]
struct Message {
    message: String,
}

#[derive(Serialize, JsonSchema)]
struct Echo {
    output: String,
    echoed: String,
    language: &'static str,
}

async fn echo(_: Cx, Message { message }: Message) -> Result<Echo> {
    Ok(Echo { output: message.clone(), echoed: message, language: "rust" })
}

#[derive(Deserialize, JsonSchema)]
struct Count {
    to: u16,
}

#[derive(Serialize, JsonSchema)]
struct Counted {
    progress: u16,
    total: u16,
}

async fn count(cx: Cx, Count { to }: Count) -> Result<Counted> {
    for progress in 0..to {
        cx.progress(Counted { progress, total: to }).await;
        tokio::time::sleep(Duration::from_secs(1)).await;
    }
    Ok(Counted { progress: to, total: to })
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Shout {
    /// On the desktop.
    path: Option<ReadPath>,
    /// Instead: one on your machine.
    #[serde(default)]
    agent_files: Vec<std::path::PathBuf>,
    /// Also put the copy here, on the desktop.
    output_path: Option<WritePath>,
    /// A folder on your machine.
    #[serde(rename = "saveTo")]
    _save_to: Option<String>,
}

async fn shout(cx: Cx, args: Shout) -> Result<Nothing> {
    let source = args.path.map(|path| path.0).or(args.agent_files.into_iter().next());
    let text = tokio::fs::read_to_string(
        source.ok_or_else(|| Error::invalid("Give `path` or `agentFiles`."))?,
    )
    .await?;
    tokio::fs::write(cx.scratch().join("shout.txt"), text.to_uppercase()).await?;
    if let Some(to) = args.output_path {
        tokio::fs::copy(cx.scratch().join("shout.txt"), to.0).await?;
    }
    cx.deliver("shout.txt");
    Ok(Nothing {})
}
