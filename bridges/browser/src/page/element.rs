//! Finding an element, and waiting until it can be acted on.

use std::sync::Arc;
use std::time::{Duration, Instant};

use adom_accessibility::{Role, outline};
use adom_bridge_sdk::text::clipped;
use adom_bridge_sdk::{Code, Error, Result};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::Page;
use super::tree::{Frame, Handle, stale};
use crate::cdp::{REFUSED, text};
use crate::shapes::{Evaluation, JsValue};
use crate::tab::Tab;

const SCRIPT: &str = include_str!("script.js");
const PATIENCE: Duration = Duration::from_secs(5);
const NOT_FOUND: Code = Code::ELEMENT_NOT_FOUND;
const NOT_READY: Code = Code::ELEMENT_NOT_ACTIONABLE;

#[derive(Default, Deserialize, JsonSchema)]
pub struct Locator {
    /// From a snapshot.
    #[serde(rename = "ref")]
    pub reference: Option<String>,
    /// Instead: CSS, tried in frames and open shadow roots too.
    selector: Option<String>,
    /// Instead: a role and name as a snapshot shows them, or either.
    role: Option<String>,
    name: Option<String>,
    /// Which of several, from 0.
    index: Option<usize>,
}

pub struct Element {
    pub frame: Arc<Frame>,
    pub object: String,
}

#[derive(Clone, Copy, Deserialize)]
pub struct Point {
    pub x: f64,
    pub y: f64,
}

impl Locator {
    pub fn is_given(&self) -> bool {
        [&self.reference, &self.selector, &self.role, &self.name]
            .iter()
            .any(|part| part.is_some())
    }
}

impl Element {
    async fn invoke(
        &self,
        tab: &Tab,
        operation: &str,
        args: Value,
        by_value: bool,
    ) -> Result<JsValue> {
        let arguments: Vec<_> = [operation.into()]
            .iter()
            .chain(args.as_array().into_iter().flatten())
            .map(|value| json!({ "value": value }))
            .collect();
        let call = json!({ "objectId": self.object, "functionDeclaration": SCRIPT, "arguments": arguments, "returnByValue": by_value, "awaitPromise": true });
        let answer: Evaluation = tab
            .send_in(&self.frame.session, "Runtime.callFunctionOn", call)
            .await?;
        match answer.exception_details {
            None => Ok(answer.result),
            Some(thrown) => Err(Error::invalid(clipped(
                thrown.shown().lines().next().unwrap_or_default(),
                1000,
            ))),
        }
    }

    /// One of the operations in `script.js`.
    pub async fn run(&self, tab: &Tab, operation: &str, args: Value) -> Result<Value> {
        self.invoke(tab, operation, args, true)
            .await
            .map(|result| result.value)
    }

    /// One that gives an element, or else a number.
    pub async fn derive(
        &self,
        tab: &Tab,
        operation: &str,
        args: Value,
    ) -> Result<Result<Self, u64>> {
        let result = self.invoke(tab, operation, args, false).await?;
        Ok(result
            .object_id
            .map(|object| Self { frame: self.frame.clone(), object })
            .ok_or(result.value.as_u64().unwrap_or_default()))
    }
}

fn ambiguous(count: u64) -> Error {
    Error::new(Code::AMBIGUOUS_SELECTOR, format!("{count} elements fit."))
        .hint("Add `index`, or use a ref from a snapshot.")
}

impl Page {
    pub async fn document(&self) -> Result<Element> {
        let answer = self
            .tab
            .send("Runtime.evaluate", json!({ "expression": "document" }))
            .await?;
        Ok(Element {
            frame: self.main_frame(),
            object: text(&answer["result"]["objectId"]).into(),
        })
    }

    pub async fn resolve(&self, handle: &Handle) -> Result<Element> {
        let answer = self
            .tab
            .send_in::<Value>(
                &handle.frame.session,
                "DOM.resolveNode",
                json!({ "backendNodeId": handle.node }),
            )
            .await;
        let answer = answer.map_err(|why| if why.code == REFUSED { stale() } else { why })?;
        Ok(Element {
            frame: handle.frame.clone(),
            object: text(&answer["object"]["objectId"]).into(),
        })
    }

    /// `None` when nothing fits now.
    pub async fn look_for(&self, locator: &Locator) -> Result<Option<Element>> {
        let handle = match (&locator.reference, &locator.selector) {
            (Some(reference), _) => Some(self.tab.refs.lock().get(reference)?),
            (None, Some(selector)) => return self.by_selector(selector, locator.index).await,
            (None, None) if locator.is_given() => self.by_name(locator).await?,
            (None, None) => {
                return Err(Error::invalid("Give a `ref`, a `selector`, or a `role` and `name`."));
            }
        };
        match handle {
            Some(handle) => self.resolve(&handle).await.map(Some),
            None => Ok(None),
        }
    }

    /// Frames are searched only when the page itself has none.
    async fn by_selector(&self, selector: &str, index: Option<usize>) -> Result<Option<Element>> {
        let args = json!([selector, index]);
        let mut found = vec![self.document().await?.derive(&self.tab, "find", args.clone()).await?];
        if matches!(found[..], [Err(0)]) {
            for document in self.tree().await?.documents.iter().skip(1) {
                found.push(
                    self.resolve(document)
                        .await?
                        .derive(&self.tab, "find", args.clone())
                        .await?,
                );
            }
        }
        match found
            .iter()
            .map(|found| found.as_ref().map_or_else(|count| *count, |_| 1))
            .sum()
        {
            0 | 1 => Ok(found.into_iter().find_map(Result::ok)),
            count => Err(ambiguous(count)),
        }
    }

    /// A whole name wins over part of one, and a control over text.
    async fn by_name(&self, locator: &Locator) -> Result<Option<Handle>> {
        let (tree, name) =
            (self.tree().await?, locator.name.as_deref().unwrap_or_default().trim().to_lowercase());
        let role = locator.role.as_deref().map(str::to_lowercase);
        let has_role = |node: &&adom_accessibility::Node| {
            role.as_deref().is_none_or(|role| {
                node.role.name() == role || super::tree::role_called(role) == Some(node.role)
            })
        };
        let rank = |node: &adom_accessibility::Node| {
            (
                !name.is_empty() && node.name.to_lowercase() != name,
                [Role::Text, Role::Row, Role::Group, Role::Document].contains(&node.role),
            )
        };
        let mut fitting: Vec<_> = tree
            .nodes()
            .filter(has_role)
            .filter(|node| node.name.to_lowercase().contains(&name))
            .collect();
        let best = fitting.iter().map(|node| rank(node)).min();
        fitting.retain(|node| Some(rank(node)) == best);
        if fitting.len() > 1 && locator.index.is_none() {
            let candidates: Vec<_> = fitting
                .iter()
                .take(10)
                .map(|node| outline::describe(node, &self.reference(&tree, node)))
                .collect();
            return Err(ambiguous(fitting.len() as u64).with("candidates", candidates));
        }
        Ok(fitting
            .get(locator.index.unwrap_or(0))
            .and_then(|node| tree.handle(node)))
    }

    /// Tries again while the page may yet get there. Pages offer no event for "can be clicked".
    async fn patiently<T, F: Future<Output = Result<T>>>(
        &self,
        attempt: impl Fn() -> F,
    ) -> Result<T> {
        let since = Instant::now();
        loop {
            match attempt().await {
                Err(why)
                    if [NOT_FOUND, NOT_READY, REFUSED].contains(&why.code)
                        && since.elapsed() < PATIENCE =>
                {
                    tokio::time::sleep(Duration::from_millis(50) + since.elapsed() / 10).await
                }
                outcome => return outcome,
            }
        }
    }

    async fn present(&self, locator: &Locator) -> Result<Element> {
        self.look_for(locator).await?.ok_or_else(|| {
            Error::new(NOT_FOUND, "No element fits.").hint("browser_snapshot shows what is there.")
        })
    }

    pub async fn find(&self, locator: &Locator) -> Result<Element> {
        self.patiently(|| self.present(locator)).await
    }

    /// With a point in the tab's view at which the mouse reaches it.
    pub async fn reach(&self, locator: &Locator, needs_enabled: bool) -> Result<(Element, Point)> {
        let point = |answer: Value| match answer["why"].as_str() {
            _ if answer["isGone"] == true && locator.reference.is_some() => Err(stale()),
            Some(why) => Err(Error::new(
                NOT_READY,
                format!("After {} s, {}.", PATIENCE.as_secs(), clipped(why, 200)),
            )),
            None => Point::deserialize(&answer)
                .map_err(|_| Error::new(NOT_READY, "It has left the page.")),
        };
        self.patiently(|| async {
            let element = self.present(locator).await?;
            let mut at = point(
                element
                    .run(&self.tab, "aim", json!([needs_enabled, element.frame.owner.is_some()]))
                    .await?,
            )?;
            let mut frame = element.frame.clone();
            while let Some(owner) = frame.owner.clone() {
                at = point(
                    self.resolve(&owner)
                        .await?
                        .run(&self.tab, "lift", json!([at.x, at.y]))
                        .await?,
                )?;
                frame = owner.frame;
            }
            Ok((element, at))
        })
        .await
    }
}
