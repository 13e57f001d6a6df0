//! The verbs that use a page's mouse: clicking, hovering, dragging and scrolling.

use adom_bridge_sdk::{Cx, Nothing, Result, Verb, VerbSpec};
use schemars::JsonSchema;
use serde::Deserialize;

use super::declare::{WAITS_FOR_ELEMENT, spec};
use crate::call::{ActionArgs, ActionReport, TabCall};
use crate::cdp::input::{Click, DispatchMouseEvent, MouseButton, Point};
use crate::cdp::page::GetLayoutMetrics;
use crate::page::operations::{ReadScrollPosition, ScrollPosition};
use crate::page::{IfDisabled, Locator, Tab, parse_modifiers};

const MAX_CLICK_COUNT: u8 = 3;
const DEFAULT_SCROLL_PIXELS: f64 = 600.0;

/// Returns the verbs of this module.
pub fn verbs() -> Vec<Verb> {
    vec![
        Verb::new(click_spec(), click),
        Verb::new(hover_spec(), hover),
        Verb::new(drag_spec(), drag),
        Verb::new(scroll_spec(), scroll),
    ]
}

/// The arguments with which a verb names an element or a point.
#[derive(Deserialize, JsonSchema)]
pub struct MouseTarget {
    #[serde(flatten)]
    pub element: Locator,
    /// In place of an element, CSS pixels from the view's left edge.
    x: Option<f64>,
    /// With `x`, CSS pixels from the view's top edge.
    y: Option<f64>,
}

impl MouseTarget {
    /// Says whether the caller has named a target at all.
    pub fn is_given(&self) -> bool {
        self.element.is_given() || self.x.is_some()
    }

    /// Returns the given point, or waits for a point that reaches the given element.
    pub async fn point(&self, tab: &Tab, if_disabled: IfDisabled) -> Result<Point> {
        if !self.element.is_given()
            && let Some(x) = self.x
            && let Some(y) = self.y
        {
            return Ok(Point { x, y });
        }
        let reachable = tab.reach(&self.element, if_disabled).await?;
        Ok(reachable.point)
    }
}

fn click_spec() -> VerbSpec {
    spec("browser_click", "Click an element, or a point.")
        .notes(WAITS_FOR_ELEMENT)
        .example(r#"{"ref":"e12","observe":true}"#)
        .changes()
}

#[derive(Deserialize, JsonSchema)]
struct ClickArgs {
    #[serde(flatten)]
    target: MouseTarget,
    /// The button to click. Default left.
    #[serde(default)]
    button: MouseButton,
    /// How many clicks: 2 for a double click.
    #[schemars(extend("aliases" = ["clickCount"]))]
    count: Option<u8>,
    /// The keys to hold down, such as ["ctrl"].
    #[serde(default)]
    modifiers: Vec<String>,
    #[serde(flatten)]
    action: ActionArgs,
}

async fn click(cx: Cx, args: ClickArgs) -> Result<ActionReport<Nothing>> {
    let call = TabCall::with_page_access(cx, &args.action.tab).await?;
    let modifiers = parse_modifiers(&args.modifiers)?;
    let count = args.count.unwrap_or(1).clamp(1, MAX_CLICK_COUNT);
    if args.button == MouseButton::Middle {
        call.need_private("Click the middle button, which can paste what you have selected.")
            .await?;
    }

    let action = async {
        let point = args.target.point(&call.tab, IfDisabled::Wait).await?;
        let mut events = vec![DispatchMouseEvent::move_to(point)];
        for click_count in 1..=count {
            let click = Click { button: args.button, click_count, modifiers };
            events.push(DispatchMouseEvent::press(point, click));
            events.push(DispatchMouseEvent::release(point, click));
        }
        call.tab.dispatch(events).await?;
        Ok(Nothing {})
    };
    call.run_input(&args.action, action).await
}

fn hover_spec() -> VerbSpec {
    spec("browser_hover", "Move the page's mouse over an element, or to a point.")
        .example(r#"{"selector":"nav .menu"}"#)
        .changes()
}

#[derive(Deserialize, JsonSchema)]
struct HoverArgs {
    #[serde(flatten)]
    target: MouseTarget,
    #[serde(flatten)]
    action: ActionArgs,
}

async fn hover(cx: Cx, args: HoverArgs) -> Result<ActionReport<Nothing>> {
    let call = TabCall::with_page_access(cx, &args.action.tab).await?;
    let action = async {
        let point = args.target.point(&call.tab, IfDisabled::Proceed).await?;
        call.tab.dispatch(vec![DispatchMouseEvent::move_to(point)]).await?;
        Ok(Nothing {})
    };
    call.run_input(&args.action, action).await
}

fn drag_spec() -> VerbSpec {
    spec("browser_drag", "Drag from one element or point to another.")
        .example(r#"{"ref":"e4","to":{"ref":"e9"}}"#)
        .changes()
}

#[derive(Deserialize, JsonSchema)]
struct DragArgs {
    #[serde(flatten)]
    from: MouseTarget,
    /// The element or point at which to let go.
    to: MouseTarget,
    #[serde(flatten)]
    action: ActionArgs,
}

async fn drag(cx: Cx, args: DragArgs) -> Result<ActionReport<Nothing>> {
    let call = TabCall::with_page_access(cx, &args.action.tab).await?;
    let action = async {
        let start = args.from.point(&call.tab, IfDisabled::Wait).await?;
        let drag = call.tab.begin_drag(start).await?;
        // A page may show its drop target only once the drag has begun.
        let end = args.to.point(&call.tab, IfDisabled::Proceed).await?;
        drag.finish_at(end).await?;
        Ok(Nothing {})
    };
    call.run_input(&args.action, action).await
}

fn scroll_spec() -> VerbSpec {
    let summary = "Turn the wheel over the page or an element, or bring an element into view.";
    spec("browser_scroll", summary).example(r#"{"dy":600}"#).changes()
}

#[derive(Deserialize, JsonSchema)]
struct ScrollArgs {
    #[serde(flatten)]
    target: MouseTarget,
    /// Pixels to scroll down. Default 600, or 0 with an element or `dx`.
    dy: Option<f64>,
    /// Pixels to scroll right.
    #[serde(default)]
    dx: f64,
    #[serde(flatten)]
    action: ActionArgs,
}

async fn scroll(cx: Cx, args: ScrollArgs) -> Result<ActionReport<ScrollPosition>> {
    let call = TabCall::with_page_access(cx, &args.action.tab).await?;
    let is_plain_scroll = !args.target.is_given() && args.dx == 0.0;
    let default_dy = if is_plain_scroll { DEFAULT_SCROLL_PIXELS } else { 0.0 };
    let dy = args.dy.unwrap_or(default_dy);

    let action = async {
        let point = if args.target.is_given() {
            args.target.point(&call.tab, IfDisabled::Proceed).await?
        } else {
            center_of_view(&call.tab).await?
        };
        call.tab
            .dispatch(vec![DispatchMouseEvent::wheel(point, args.dx, dy)])
            .await?;

        let document = call.tab.document().await?;
        document.run(ReadScrollPosition {}).await
    };
    call.run_input(&args.action, action).await
}

async fn center_of_view(tab: &Tab) -> Result<Point> {
    let view = tab.send(GetLayoutMetrics {}).await?.css_layout_viewport;
    Ok(Point { x: view.client_width / 2.0, y: view.client_height / 2.0 })
}
