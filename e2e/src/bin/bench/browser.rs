//! The same headless Chromium and page, driven by us through a relay and by `agent-browser`'s native executable.

use std::process::Command;
use std::time::Duration;

use adom_e2e::{Site, executable, write};
use serde_json::{Value, json};

use crate::stage::{Stage, medians, timed};

const ROWS: usize = 300;

struct Browsers<'a> {
    stage: &'a Stage,
    _site: Site,
}

impl<'a> Browsers<'a> {
    fn open(stage: &'a Stage) -> Self {
        let (site, row) = (Site::start(), |n| {
            format!(
                "<tr><td>Part {n}<td>{n} in stock<td><a href=#{n}>Datasheet {n}</a><td><button id=b{n} onclick='document.title={n}'>Order {n}</button>"
            )
        });
        write(
            site.path("index.html"),
            format!(
                "<!doctype html><title>Parts</title><table><tr><th>Part<th>Stock<th>Link<th>Action{}</table>",
                (0..ROWS).map(row).collect::<String>()
            ),
        );
        let (url, this) = (site.url(""), Self { stage, _site: site });
        stage
            .agent
            .call("browser_open_window", json!({ "url": url, "headless": true }))
            .ok();
        stage
            .agent
            .call("browser_emulate", json!({ "width": 1280, "height": 720 }))
            .ok();
        timed(&mut this.theirs(&["open", &url]));
        timed(&mut this.theirs(&["set", "viewport", "1280", "720"]));
        this
    }

    fn ours(&self, verb: &str, args: Value) -> Command {
        self.stage.agent.cli(&[verb, &args.to_string()])
    }

    fn theirs(&self, args: &[&str]) -> Command {
        let build = if cfg!(target_arch = "aarch64") { "arm64" } else { "x64" };
        let target = executable("adom-desktop").ancestors().nth(2).unwrap().to_owned();
        let mut command = self.stage.desktop.program(
            target
                .join(format!("peers/node_modules/agent-browser/bin/agent-browser-linux-{build}")),
            args,
        );
        command.env("AGENT_BROWSER_EXECUTABLE_PATH", "/usr/bin/chromium");
        command
    }

    fn compare(&self, verb: &str, args: Value, theirs: &[&str]) -> (Duration, Duration) {
        medians(
            41,
            || timed(&mut self.ours(verb, args.clone())),
            || timed(&mut self.theirs(theirs)),
        )
    }
}

impl Drop for Browsers<'_> {
    fn drop(&mut self) {
        let _ = [
            self.ours("browser_close_window", json!({})).output(),
            self.theirs(&["close"]).output(),
        ];
    }
}

pub fn snapshot(stage: &Stage) -> (Duration, Duration) {
    let (browsers, args) = (Browsers::open(stage), json!({ "maxNodes": 20_000 }));
    let [ours, theirs] =
        [browsers.ours("browser_snapshot", args.clone()), browsers.theirs(&["snapshot"])]
            .map(|mut command| String::from_utf8(command.output().unwrap().stdout).unwrap());
    for words in (0..ROWS).flat_map(|n| {
        [
            format!("\"Part {n}\\"),
            format!("\"{n} in stock"),
            format!("link \\\"Datasheet {n}\\\" ["),
            format!("button \\\"Order {n}\\\" ["),
        ]
    }) {
        assert!(ours.contains(&words), "the snapshot lacks {words}");
    }
    let (ours, theirs) = (ours.len(), theirs.len());
    let ratio = ours as f64 / theirs as f64;
    println!(
        "| browser snapshot's size | {ours} bytes | agent-browser | {theirs} bytes | {ratio:.2} | 0.6, {} |",
        if ratio <= 0.6 { "met" } else { "missed" }
    );
    browsers.compare("browser_snapshot", args, &["snapshot"])
}

pub fn eval(stage: &Stage) -> (Duration, Duration) {
    Browsers::open(stage).compare(
        "browser_eval",
        json!({ "expression": "document.title" }),
        &["eval", "document.title"],
    )
}

pub fn click(stage: &Stage) -> (Duration, Duration) {
    Browsers::open(stage).compare("browser_click", json!({ "selector": "#b5" }), &["click", "#b5"])
}

pub fn screenshot(stage: &Stage) -> (Duration, Duration) {
    Browsers::open(stage).compare("browser_screenshot", json!({}), &["screenshot", "shot.png"])
}
