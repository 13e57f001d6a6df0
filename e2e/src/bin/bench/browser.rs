//! Measurements of driving a headless Chromium, compared with `agent-browser`'s native executable.
//!
//! Both drive the same version of Chromium on the same page. The product goes through a relay.
//!
//! `agent-browser` is called the *peer* here.

use std::process::Command;

use adom_e2e::{Site, stdout_of, target_folder, write};
use adom_log::LogError;
use serde_json::{Value, json};

use crate::testbed::Testbed;
use crate::timing::{Comparison, compare, time_command, verdict};

const TABLE_ROWS: usize = 300;
const ROUNDS: usize = 41;
/// The highest ratio of the product's snapshot size to the peer's that meets the target.
const MAX_SNAPSHOT_SIZE_RATIO: f64 = 0.6;

/// Times a snapshot of the page. It also prints a row that compares the sizes of the snapshots.
pub fn compare_snapshot(testbed: &Testbed) -> Comparison {
    let browsers = Browsers::open(testbed);
    // This is the most lines that the verb allows. Its default would cut the table short.
    let args = json!({ "maxNodes": 20_000 });

    let our_snapshot = stdout_of(&mut testbed.verb_command("browser_snapshot", &args));
    let their_snapshot = stdout_of(&mut browsers.peer_command(&["snapshot"]));
    assert_snapshot_is_complete(&our_snapshot);
    print_size_row(our_snapshot.len(), their_snapshot.len());

    browsers.compare("browser_snapshot", &args, &["snapshot"])
}

/// Times the evaluation of a short script.
pub fn compare_eval(testbed: &Testbed) -> Comparison {
    let browsers = Browsers::open(testbed);
    let args = json!({ "expression": "document.title" });
    browsers.compare("browser_eval", &args, &["eval", "document.title"])
}

/// Times a click on a button. `#b5` is the one in row 5 of the page's table.
pub fn compare_click(testbed: &Testbed) -> Comparison {
    let browsers = Browsers::open(testbed);
    browsers.compare("browser_click", &json!({ "selector": "#b5" }), &["click", "#b5"])
}

/// Times a screenshot of the viewport.
pub fn compare_screenshot(testbed: &Testbed) -> Comparison {
    let browsers = Browsers::open(testbed);
    browsers.compare("browser_screenshot", &json!({}), &["screenshot", "shot.png"])
}

/// The product's browser and the peer's, each showing the page. Both close when this is dropped.
struct Browsers<'a> {
    testbed: &'a Testbed,
    site: Site,
}

impl<'a> Browsers<'a> {
    fn open(testbed: &'a Testbed) -> Self {
        let browsers = Self { testbed, site: Site::start() };
        write(browsers.site.path("index.html"), parts_page());
        let url = browsers.site.url("");

        let agent = &testbed.agent;
        agent
            .call("browser_open_window", json!({ "url": url, "headless": true }))
            .ok();
        agent
            .call("browser_emulate", json!({ "width": 1280, "height": 720 }))
            .ok();

        stdout_of(&mut browsers.peer_command(&["open", &url]));
        stdout_of(&mut browsers.peer_command(&["set", "viewport", "1280", "720"]));
        browsers
    }

    /// Times one of the product's verbs beside the peer's command for the same work.
    fn compare(&self, verb: &str, args: &Value, peer_args: &[&str]) -> Comparison {
        compare(
            ROUNDS,
            || time_command(&mut self.testbed.verb_command(verb, args)),
            || time_command(&mut self.peer_command(peer_args)),
        )
    }

    /// Makes a command that runs `agent-browser` on the desktop.
    fn peer_command(&self, args: &[&str]) -> Command {
        let architecture = if cfg!(target_arch = "aarch64") { "arm64" } else { "x64" };
        let program = target_folder()
            .join("peers/node_modules/agent-browser/bin")
            .join(format!("agent-browser-linux-{architecture}"));

        let mut command = self.testbed.desktop.program(program, args);
        command.env("AGENT_BROWSER_EXECUTABLE_PATH", "/usr/bin/chromium");
        command
    }
}

impl Drop for Browsers<'_> {
    fn drop(&mut self) {
        let mut close_ours = self.testbed.verb_command("browser_close_window", &json!({}));
        close_ours.output().or_warn("cannot close the product's browser");

        let mut close_theirs = self.peer_command(&["close"]);
        close_theirs.output().or_warn("cannot close the peer's browser");
    }
}

/// Returns a page with a long table, in which each row has text, a link and a button.
fn parts_page() -> String {
    let mut page = String::from(
        "<!doctype html><title>Parts</title>\
         <table><tr><th>Part<th>Stock<th>Link<th>Action",
    );
    for row in 0..TABLE_ROWS {
        page.push_str(&format!(
            "<tr><td>Part {row}\
             <td>{row} in stock\
             <td><a href=#{row}>Datasheet {row}</a>\
             <td><button id=b{row} onclick='document.title={row}'>Order {row}</button>"
        ));
    }
    page.push_str("</table>");
    page
}

/// Asserts that the snapshot has every cell, so that it does not win on size by leaving some out.
fn assert_snapshot_is_complete(reply_json: &str) {
    for row in 0..TABLE_ROWS {
        // The snapshot is a string inside JSON, so each of its quotation marks appears as `\"`.
        // The first pattern ends with that backslash, so that "Part 1" does not match "Part 10".
        let cells = [
            format!(r#""Part {row}\"#),
            format!(r#""{row} in stock"#),
            format!(r#"link \"Datasheet {row}\" ["#),
            format!(r#"button \"Order {row}\" ["#),
        ];
        for cell in cells {
            assert!(reply_json.contains(&cell), "the snapshot lacks {cell}");
        }
    }
}

fn print_size_row(our_bytes: usize, their_bytes: usize) {
    let ratio = our_bytes as f64 / their_bytes as f64;
    let verdict = verdict(ratio <= MAX_SNAPSHOT_SIZE_RATIO);
    println!(
        "| browser snapshot's size | {our_bytes} bytes | agent-browser | {their_bytes} bytes \
         | {ratio:.2} | {MAX_SNAPSHOT_SIZE_RATIO}, {verdict} |"
    );
}
