//! `desktop_find_control` and `desktop_find_controls`, which search a window.

use adom_daemon::{Cx, Verb};
use adom_protocol::Result;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::controls::{AppWindow, Control, ControlInfo, Selector};
use crate::reply::is_false;
use crate::spec;

const DEFAULT_RESULTS: usize = 25;
const MAX_RESULTS: usize = 500;

/// Declares the verbs that this file implements.
pub fn verbs() -> Vec<Verb> {
    vec![find_first_verb(), find_all_verb()]
}

fn find_first_verb() -> Verb {
    let summary = "Find the first control that fits, and say how many do.";
    let spec = spec::passive("ui", "desktop_find_control", summary)
        .example(r#"{"window":"Preferences","name":"Grid"}"#);
    Verb::new(spec, find_first)
}

fn find_all_verb() -> Verb {
    let spec = spec::passive("ui", "desktop_find_controls", "List the controls that fit.")
        .example(r#"{"window":"Preferences","role":"button"}"#);
    Verb::new(spec, find_all)
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct FindAllArgs {
    #[serde(flatten)]
    selector: Selector,
    /// The most controls to list. Default 25, at most 500.
    max_results: Option<usize>,
}

#[derive(Serialize, JsonSchema)]
struct FirstMatch {
    /// How many controls match.
    count: usize,
    /// The first match, or the one that `nth` asks for.
    best: Option<Match>,
}

#[derive(Serialize, JsonSchema)]
struct Matches {
    /// How many controls match.
    count: usize,
    /// The matches, in reading order.
    controls: Vec<Match>,
    /// There may be more matches than are listed.
    #[serde(skip_serializing_if = "is_false")]
    truncated: bool,
}

#[derive(Serialize, JsonSchema)]
struct Match {
    /// Its place among the matches, from 0.
    nth: usize,
    #[serde(flatten)]
    control: ControlInfo,
}

async fn find_first(cx: Cx, selector: Selector) -> Result<FirstMatch> {
    let limit = 1;
    let mut matches = cx.blocking(move |cx| find(cx, &selector, limit)).await?;
    Ok(FirstMatch { count: matches.count, best: matches.controls.pop() })
}

async fn find_all(cx: Cx, args: FindAllArgs) -> Result<Matches> {
    let limit = args.max_results.unwrap_or(DEFAULT_RESULTS).clamp(1, MAX_RESULTS);
    cx.blocking(move |cx| find(cx, &args.selector, limit)).await
}

fn find(cx: &Cx, selector: &Selector, limit: usize) -> Result<Matches> {
    if selector.reference.is_some() {
        let Control { window, node } = selector.find_one(cx)?;
        let only_match = Match { nth: 0, control: ControlInfo::new(cx, &window, &node) };
        return Ok(Matches { count: 1, controls: vec![only_match], truncated: false });
    }

    let window = AppWindow::find(cx, &selector.window)?;
    let tree = selector.filter.read_tree_to_search(cx, &window)?;
    let nodes = selector.filter.matches(&tree.root);
    let count = nodes.len();

    let first_listed = selector.nth.unwrap_or(0);
    let max_listed = if selector.nth.is_some() { 1 } else { limit };
    let mut controls = Vec::new();
    for (nth, node) in nodes.into_iter().enumerate().skip(first_listed).take(max_listed) {
        controls.push(Match { nth, control: ControlInfo::new(cx, &window, node) });
    }
    if controls.is_empty() {
        return Err(selector.filter.not_found(cx, &window, &tree).with("count", count));
    }

    let is_over_limit = selector.nth.is_none() && count > limit;
    Ok(Matches { count, controls, truncated: tree.truncated || is_over_limit })
}
