//! The page's mouse. The events are the browser's own, so pages trust them, and the owner's pointer stays free.

use std::time::Duration;

use adom_bridge_sdk::{Cx, Error, Nothing, OneOrMany, Result, Verb};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::changing;
use super::keyboard::{Pressing, press_key};
use crate::page::keys::{self};
use crate::page::{Acted, Action, Locator, Page, Point};

const MOUSE: &str = "Input.dispatchMouseEvent";
pub const WAITS: &str = "It waits up to 5 s for the element to be there, still, enabled and uncovered, and otherwise says what is in the way.";

pub fn verbs() -> Vec<Verb> {
    vec![
        Verb::new(
            changing("click", "Click an element, or a point.")
                .notes(WAITS)
                .example(r#"{"ref":"e12","observe":true}"#),
            click,
        ),
        Verb::new(
            changing("hover", "Move the page's mouse over an element, or to a point.")
                .example(r#"{"selector":"nav .menu"}"#),
            hover,
        ),
        Verb::new(
            changing("drag", "Drag from one element or point to another.")
                .example(r#"{"ref":"e4","to":{"ref":"e9"}}"#),
            drag,
        ),
        Verb::new(
            changing(
                "scroll",
                "Turn the wheel over the page or an element, or bring an element into view.",
            )
            .example(r#"{"dy":600}"#),
            scroll,
        ),
        Verb::new(
            changing(
                "input_dispatch",
                "Send one kind of input, for pages that have no elements to name.",
            )
            .example(r#"{"type":"click","x":120,"y":80}"#),
            input_dispatch,
        ),
    ]
}

#[derive(Deserialize, JsonSchema)]
struct Aim {
    #[serde(flatten)]
    element: Locator,
    /// Instead: CSS pixels from the view's corner.
    x: Option<f64>,
    y: Option<f64>,
}

impl Aim {
    fn is_given(&self) -> bool {
        self.element.is_given() || self.x.is_some()
    }

    async fn point(&self, page: &Page, needs_enabled: bool) -> Result<Point> {
        match self.x.zip(self.y).filter(|_| !self.element.is_given()) {
            Some((x, y)) => Ok(Point { x, y }),
            None => page.reach(&self.element, needs_enabled).await.map(|(_, point)| point),
        }
    }
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Button {
    #[default]
    Left,
    Middle,
    Right,
}

fn moved(at: Point) -> Value {
    json!({ "type": "mouseMoved", "x": at.x, "y": at.y })
}

fn button(kind: &str, at: Point, button: Button, count: u8, modifiers: u8) -> Value {
    json!({ "type": kind, "x": at.x, "y": at.y, "button": button, "clickCount": count, "modifiers": modifiers })
}

#[derive(Deserialize, JsonSchema)]
struct Clicking {
    #[serde(flatten)]
    aim: Aim,
    #[serde(default)]
    button: Button,
    /// 2 for a double click.
    #[schemars(extend("aliases" = ["clickCount"]))]
    count: Option<u8>,
    /// Such as ["ctrl"].
    #[serde(default)]
    modifiers: Vec<String>,
    #[serde(flatten)]
    action: Action,
}

async fn click(cx: Cx, args: Clicking) -> Result<Acted<Nothing>> {
    let page = Page::at(cx, &args.action.place).await?;
    let modifiers = args
        .modifiers
        .iter()
        .try_fold(0, |all, name| keys::modifier(name).map(|one| all | one))?;
    if args.button == Button::Middle {
        page.need_private("Click the middle button, which can paste what you have selected.")
            .await?;
    }
    let act = async {
        let at = args.aim.point(&page, true).await?;
        let clicks = (1..=args.count.unwrap_or(1).clamp(1, 3)).flat_map(|count| {
            ["mousePressed", "mouseReleased"]
                .map(|kind| button(kind, at, args.button, count, modifiers))
        });
        page.dispatch(MOUSE, [moved(at)].into_iter().chain(clicks).collect())
            .await
            .map(|()| Nothing {})
    };
    page.acting(args.action.observe, act).await
}

#[derive(Deserialize, JsonSchema)]
struct Hovering {
    #[serde(flatten)]
    aim: Aim,
    #[serde(flatten)]
    action: Action,
}

async fn hover(cx: Cx, Hovering { aim, action }: Hovering) -> Result<Acted<Nothing>> {
    let page = Page::at(cx, &action.place).await?;
    page.acting(action.observe, async {
        page.dispatch(MOUSE, vec![moved(aim.point(&page, false).await?)])
            .await
            .map(|()| Nothing {})
    })
    .await
}

#[derive(Deserialize, JsonSchema)]
struct Dragging {
    #[serde(flatten)]
    from: Aim,
    to: Aim,
    #[serde(flatten)]
    action: Action,
}

/// Lets go, however the drag ends.
struct Grip<'a> {
    page: &'a Page,
    held_at: Option<Point>,
}

impl Drop for Grip<'_> {
    fn drop(&mut self) {
        let tab = &self.page.tab;
        if let Some(at) = self.held_at {
            tab.cdp
                .tell(&tab.session, MOUSE, button("mouseReleased", at, Button::Left, 1, 0));
        }
        tab.cdp
            .tell(&tab.session, "Input.setInterceptDrags", json!({ "enabled": false }));
    }
}

/// A drag that the page hands to the system is caught, and played back to it, so the owner's pointer is not used.
async fn drag(cx: Cx, Dragging { from, to, action }: Dragging) -> Result<Acted<Nothing>> {
    let page = Page::at(cx, &action.place).await?;
    let held = |at: Point| json!({ "type": "mouseMoved", "x": at.x, "y": at.y, "button": "left", "buttons": 1 });
    let act = async {
        let start = from.point(&page, true).await?;
        page.tab.state.send_modify(|state| state.drag = None);
        let mut grip = Grip { page: &page, held_at: Some(start) };
        page.tab
            .send("Input.setInterceptDrags", json!({ "enabled": true }))
            .await?;
        page.dispatch(
            MOUSE,
            vec![
                moved(start),
                button("mousePressed", start, Button::Left, 1, 0),
                held(Point { x: start.x + 6.0, y: start.y + 6.0 }),
            ],
        )
        .await?;
        let end = to.point(&page, false).await?;
        for part in [0.5, 1.0] {
            page.dispatch(
                MOUSE,
                vec![held(Point {
                    x: start.x + (end.x - start.x) * part,
                    y: start.y + (end.y - start.y) * part,
                })],
            )
            .await?;
        }
        let _ = tokio::time::timeout(
            Duration::from_millis(200),
            page.tab.wait_until(|state| state.drag.is_some()),
        )
        .await;
        let data = page.tab.state.borrow().drag.clone();
        for kind in ["dragEnter", "dragOver", "drop"]
            .into_iter()
            .filter(|_| data.is_some())
        {
            page.dispatch(
                "Input.dispatchDragEvent",
                vec![json!({ "type": kind, "x": end.x, "y": end.y, "data": data })],
            )
            .await?;
        }
        grip.held_at = None;
        page.dispatch(MOUSE, vec![button("mouseReleased", end, Button::Left, 1, 0)])
            .await
            .map(|()| Nothing {})
    };
    page.acting(action.observe, act).await
}

#[derive(Deserialize, JsonSchema)]
struct Scrolling {
    #[serde(flatten)]
    aim: Aim,
    /// Pixels down. Default 600, or with an element 0.
    dy: Option<f64>,
    #[serde(default)]
    dx: f64,
    #[serde(flatten)]
    action: Action,
}

/// Of the page itself.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Scrolled {
    scroll_x: i64,
    scroll_y: i64,
    scroll_height: i64,
}

async fn scroll(cx: Cx, Scrolling { aim, dy, dx, action }: Scrolling) -> Result<Acted<Scrolled>> {
    let page = Page::at(cx, &action.place).await?;
    let act = async {
        let view = &page.tab.send("Page.getLayoutMetrics", json!({})).await?["cssLayoutViewport"];
        let [x, y] = ["clientWidth", "clientHeight"]
            .map(|side| view[side].as_f64().unwrap_or_default() / 2.0);
        let (at, dy) = if aim.is_given() {
            (aim.point(&page, false).await?, dy.unwrap_or(0.0))
        } else {
            (Point { x, y }, dy.unwrap_or(if dx == 0.0 { 600.0 } else { 0.0 }))
        };
        page.dispatch(
            MOUSE,
            vec![json!({ "type": "mouseWheel", "x": at.x, "y": at.y, "deltaX": dx, "deltaY": dy })],
        )
        .await?;
        serde_json::from_value(
            page.document()
                .await?
                .run(&page.tab, "scrollPosition", json!([]))
                .await?,
        )
        .map_err(Error::internal)
    };
    page.acting(action.observe, act).await
}

#[derive(Deserialize, JsonSchema)]
struct Raw {
    #[serde(rename = "type")]
    kind: Kind,
    #[serde(flatten)]
    aim: Aim,
    /// For `type`: it goes in at the caret.
    text: Option<String>,
    /// For `key`.
    key: Option<String>,
    #[serde(flatten)]
    action: Action,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Kind {
    Click,
    Move,
    Down,
    Up,
    Type,
    Key,
}

async fn input_dispatch(
    cx: Cx,
    Raw { kind, aim, text, key, action }: Raw,
) -> Result<Acted<Nothing>> {
    let missing = |name| Error::invalid(format!("That type needs `{name}`."));
    let steps: &[&str] = match kind {
        Kind::Key => {
            return press_key(
                cx,
                Pressing {
                    key: OneOrMany::One(key.ok_or_else(|| missing("key"))?),
                    element: aim.element,
                    action,
                },
            )
            .await;
        }
        Kind::Click | Kind::Type => &["mousePressed", "mouseReleased"],
        Kind::Down => &["mousePressed"],
        Kind::Up => &["mouseReleased"],
        Kind::Move => &[],
    };
    let typed = matches!(kind, Kind::Type)
        .then(|| text.ok_or_else(|| missing("text")))
        .transpose()?;
    let page = Page::at(cx, &action.place).await?;
    let act = async {
        if aim.is_given() || typed.is_none() {
            let at = aim.point(&page, false).await?;
            page.dispatch(
                MOUSE,
                [moved(at)]
                    .into_iter()
                    .chain(steps.iter().map(|kind| button(kind, at, Button::Left, 1, 0)))
                    .collect(),
            )
            .await?;
        }
        if let Some(text) = &typed {
            page.dispatch("Input.insertText", vec![json!({ "text": text })])
                .await?;
        }
        Ok(Nothing {})
    };
    page.acting(action.observe, act).await
}
