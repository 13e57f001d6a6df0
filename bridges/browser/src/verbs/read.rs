//! What a page says.

use std::time::Duration;

use adom_accessibility::outline;
use adom_bridge_sdk::text::clipped;
use adom_bridge_sdk::{Code, Cx, Error, Result, Verb};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{changing, looking};
use crate::cdp::{REFUSED, text};
use crate::page::{Acted, Action, Locator, Page, Where};
use crate::shapes::Evaluation;

const MAX_RESULT_BYTES: usize = 1 << 20;
const GLANCE: Duration = Duration::from_millis(100);

pub fn verbs() -> Vec<Verb> {
    vec![
        Verb::new(
            looking(
                "snapshot",
                "Outline the page's text and controls, with refs to act on, across frames and shadow DOM.",
            )
            .notes("Long lists are cut first, and each cut says which ref and offset show the rest."),
            snapshot,
        ),
        Verb::new(looking("text", "Read the visible text of the page or of an element."), read_text),
        Verb::new(
            changing("eval", "Run JavaScript in the page, and give its value.")
                .notes("A promise is awaited, and top-level await works.")
                .example(r#"{"expression":"document.title"}"#),
            eval,
        ),
        Verb::new(
            looking("wait_for", "Wait for an element, text, an address or a true expression.")
                .notes("With none of them, it waits for the page to load.")
                .example(r#"{"text":"Order placed"}"#),
            wait_for,
        ),
    ]
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Outlining {
    /// Only what is under this.
    #[serde(rename = "ref")]
    reference: Option<String>,
    /// Default 400, at most 20000.
    max_nodes: Option<usize>,
    /// Pass over this many of its children.
    #[serde(default)]
    offset: usize,
    #[serde(flatten)]
    place: Where,
}

#[derive(Serialize, JsonSchema)]
struct Snapshot {
    url: String,
    snapshot: String,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    truncated: bool,
}

async fn snapshot(cx: Cx, args: Outlining) -> Result<Snapshot> {
    let page = Page::at(cx, &args.place).await?;
    let under = args
        .reference
        .map(|reference| page.tab.refs.lock().get(&reference))
        .transpose()?;
    let (lines, truncated) = page
        .snapshot(under.as_ref(), args.max_nodes.unwrap_or(400).clamp(2, 20_000), args.offset)
        .await?;
    Ok(Snapshot { url: page.tab.url(), snapshot: outline::text(&lines), truncated })
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Reading {
    #[serde(flatten)]
    element: Locator,
    /// Default 20000.
    max_chars: Option<usize>,
    #[serde(default)]
    offset: usize,
    #[serde(flatten)]
    place: Where,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Text {
    text: String,
    /// Given when it was cut.
    #[serde(skip_serializing_if = "Option::is_none")]
    next_offset: Option<usize>,
}

/// Of each frame in turn. One that has just gone has none.
async fn whole_text(page: &Page) -> Result<String> {
    let mut parts = Vec::new();
    for document in page.tree().await?.documents {
        let read = async { page.resolve(&document).await?.run(&page.tab, "text", json!([])).await };
        parts.extend(
            read.await
                .ok()
                .map(|said| text(&said).to_owned())
                .filter(|said| !said.is_empty()),
        );
    }
    page.tab.check().map(|()| parts.join("\n\n"))
}

async fn read_text(cx: Cx, args: Reading) -> Result<Text> {
    let page = Page::at(cx, &args.place).await?;
    let whole = match args.element.is_given() {
        true => text(
            &page
                .find(&args.element)
                .await?
                .run(&page.tab, "text", json!([]))
                .await?,
        )
        .to_owned(),
        false => whole_text(&page).await?,
    };
    let (most, mut rest) =
        (args.max_chars.unwrap_or(20_000).min(MAX_RESULT_BYTES), whole.chars().skip(args.offset));
    Ok(Text {
        text: rest.by_ref().take(most).collect(),
        next_offset: rest.next().map(|_| args.offset + most),
    })
}

#[derive(Deserialize, JsonSchema)]
struct Evaluating {
    #[schemars(extend("aliases" = ["expr", "script", "code"]))]
    expression: String,
    #[serde(flatten)]
    action: Action,
}

#[derive(Serialize, JsonSchema)]
struct Evaluated {
    result: Value,
}

/// It gets no user gesture, which would let it write the owner's clipboard.
async fn evaluate(page: &Page, expression: &str) -> Result<Value> {
    let (tab, session) = (&page.tab, &page.tab.session);
    let script = json!({ "expression": expression, "replMode": true, "awaitPromise": true, "objectGroup": "eval" });
    let mut answer: Evaluation = tab.send_in(session, "Runtime.evaluate", script).await?;
    if let (Some(object), None) = (answer.result.object_id.take(), &answer.exception_details) {
        let as_json = "async function () { const value = await this; return value?.outerHTML ?? value?.toJSON?.() ?? (value instanceof Map || value instanceof Set ? [...value] : value); }";
        let call = json!({ "objectId": object, "functionDeclaration": as_json, "awaitPromise": true, "returnByValue": true });
        answer = tab.send_in(session, "Runtime.callFunctionOn", call).await?;
        tab.cdp
            .tell(session, "Runtime.releaseObject", json!({ "objectId": object }));
    }
    match answer.exception_details {
        Some(thrown) => Err(Error::new(Code::SCRIPT_ERROR, clipped(&thrown.shown(), 1000))),
        None => Ok(answer
            .result
            .unserializable_value
            .map_or(answer.result.value, Value::from)),
    }
}

async fn eval(cx: Cx, Evaluating { expression, action }: Evaluating) -> Result<Acted<Evaluated>> {
    let page = Page::at(cx, &action.place).await?;
    let acted = page
        .following(action.observe, async {
            evaluate(&page, &expression).await.map(|result| Evaluated { result })
        })
        .await?;
    if acted.outcome.result.to_string().len() > MAX_RESULT_BYTES {
        return Err(Error::new(
            Code::TOO_LARGE,
            format!("It ran, but its value is over {} MiB.", MAX_RESULT_BYTES >> 20),
        )
        .hint("Return less at once."));
    }
    Ok(acted)
}

#[derive(Deserialize, JsonSchema)]
struct Waiting {
    #[serde(flatten)]
    element: Locator,
    text: Option<String>,
    /// Part of the address.
    url: Option<String>,
    #[schemars(extend("aliases" = ["expr"]))]
    expression: Option<String>,
    /// Wait for it to be so no longer.
    #[serde(default)]
    gone: bool,
    #[serde(flatten)]
    place: Where,
}

#[derive(Serialize, JsonSchema)]
struct Waited {
    url: String,
}

async fn holds(page: &Page, wanted: &Waiting) -> Result<bool> {
    let mut facts = Vec::from_iter(
        wanted
            .url
            .as_ref()
            .map(|part| page.tab.state.borrow().url.contains(part)),
    );
    if let Some(words) = &wanted.text {
        facts.push(whole_text(page).await?.contains(words));
    }
    if let Some(expression) = &wanted.expression {
        facts.push(
            ![Value::Null, false.into(), 0.into(), "".into()]
                .contains(&evaluate(page, expression).await?),
        );
    }
    if wanted.element.is_given() {
        facts.push(match page.look_for(&wanted.element).await {
            Ok(Some(element)) => element.run(&page.tab, "isVisible", json!([])).await? == true,
            Err(why) if why.code.as_str() == "ambiguous_selector" => true,
            Err(why) if !(wanted.gone && why.code.as_str() == "stale_ref") => return Err(why),
            _ => false,
        });
    }
    page.tab.check()?;
    Ok(if facts.is_empty() {
        !page.tab.state.borrow().is_loading
    } else {
        facts.iter().all(|fact| *fact != wanted.gone)
    })
}

/// The call's own timeout ends it.
async fn wait_for(cx: Cx, wanted: Waiting) -> Result<Waited> {
    let page = Page::at(cx, &wanted.place).await?;
    loop {
        match holds(&page, &wanted).await {
            Ok(true) => return Ok(Waited { url: page.tab.url() }),
            // The browser refuses commands for a document that is being replaced.
            Err(why) if ![REFUSED, Code::BUSY].contains(&why.code) => return Err(why),
            _ => tokio::time::sleep(GLANCE).await,
        }
    }
}
