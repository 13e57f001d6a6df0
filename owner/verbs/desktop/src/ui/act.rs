//! Operating controls in the background. Where the result can be read back, success means that it was.

use std::time::{Duration, Instant};

use adom_accessibility::{Action, Checked, Node, Role};
use adom_daemon::{Cx, Verb};
use adom_protocol::{Code, Drive, Error, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::selector::{Selector, descendants};
use super::{GONE, Stirrings, Surface, TOPIC, outline, perform, service};
use crate::observe::{Observe, Observed};
use crate::{Explain, acting};

/// Toolkits accept an action at once and carry it out a moment later.
const TAKES_EFFECT_WITHIN: Duration = Duration::from_secs(2);
const LOOK_AGAIN_AFTER: Duration = Duration::from_millis(100);

pub fn verbs() -> Vec<Verb> {
    let spec =
        |name, summary, example| acting(TOPIC, name, summary, Drive::Background).example(example);
    vec![
        Verb::new(
            spec(
                "desktop_ui_click",
                "Press a control without the mouse, even in a covered window.",
                r#"{"window":"Save","name":"OK","observe":true}"#,
            ),
            click,
        )
        .confined_to_hwnd(),
        Verb::new(
            spec(
                "desktop_ui_set",
                "Replace a field's text without the keyboard.",
                r#"{"window":"Save","name":"Name","text":"rev-b"}"#,
            ),
            set,
        ),
        Verb::new(
            spec(
                "desktop_ui_toggle",
                "Check, uncheck or flip a check box or switch.",
                r#"{"window":"Plot","name":"Mirror","state":"on"}"#,
            ),
            toggle,
        )
        .confined_to_hwnd(),
        Verb::new(
            spec(
                "desktop_ui_expand",
                "Expand or collapse a tree item or section.",
                r#"{"window":"Library","name":"Capacitors"}"#,
            ),
            expand,
        ),
        Verb::new(
            spec(
                "desktop_ui_select",
                "Select a tab, a row, or an item of a list or combo box.",
                r#"{"window":"Plot","name":"Gerber"}"#,
            ),
            select,
        )
        .confined_to_hwnd(),
        Verb::new(
            spec(
                "desktop_ui_scroll",
                "Scroll a view, or with no direction bring a control into view.",
                r#"{"window":"BOM","role":"table","dir":"down"}"#,
            ),
            scroll,
        ),
        Verb::new(
            spec(
                "desktop_ui_set_range",
                "Set a slider or spin box.",
                r#"{"window":"Plot","name":"Scale","value":2}"#,
            ),
            set_range,
        ),
        Verb::new(
            spec(
                "desktop_ui_focus",
                "Give a control the keyboard, raising its window.",
                r#"{"window":"Save","name":"Name"}"#,
            )
            .drive(Drive::Foreground),
            focus,
        )
        .confined_to_hwnd(),
    ]
}

#[derive(Deserialize, JsonSchema)]
struct Target {
    #[serde(flatten)]
    selector: Selector,
    #[serde(flatten)]
    observe: Observe,
}

#[derive(Serialize, JsonSchema)]
struct Acted {
    /// Its snapshot line, afterwards.
    control: String,
}

impl Target {
    /// `act` gives the control as it has left it.
    async fn with(
        self,
        cx: Cx,
        act: impl FnOnce(&Cx, &Surface, &Node) -> Result<Node> + Send + 'static,
    ) -> Result<Observed<Acted>> {
        cx.blocking(move |cx| {
            let (surface, node) = self.selector.one(cx)?;
            self.observe.around_surface(cx, Some(&surface), || {
                act(cx, &surface, &node).map(|node| Acted {
                    control: outline::describe(&node, &surface.reference(cx, &node)),
                })
            })
        })
        .await
    }
}

/// Acts, unless the control is as wanted already, and waits until it is.
fn bring_about(
    cx: &Cx,
    surface: &Surface,
    node: &Node,
    action: &Action,
    is_done: impl Fn(&Node) -> bool,
) -> Result<Node> {
    if is_done(node) {
        return Ok(node.clone());
    }
    let (stirrings, since) = (Stirrings::of(cx, surface.pid()), Instant::now());
    perform(cx, surface, node, action)?;
    loop {
        let now = match surface.node(cx, &node.id) {
            // Choosing something may well close what it was in.
            Err(error) if error.code == GONE => return Ok(node.clone()),
            now => now?,
        };
        if is_done(&now) {
            return Ok(now);
        } else if since.elapsed() > TAKES_EFFECT_WITHIN {
            let error = Error::new(
                Code::NO_EFFECT,
                "The application accepted that, but the control is not as asked.",
            );
            return Err(
                error.with("control", outline::describe(&now, &surface.reference(cx, &now)))
            );
        }
        stirrings.wait(LOOK_AGAIN_AFTER);
    }
}

fn cannot(node: &Node, what: &str) -> Error {
    Error::new(crate::UNSUPPORTED, format!("The {} {:?} cannot be {what}.", node.role, node.name))
}

async fn click(cx: Cx, target: Target) -> Result<Observed<Acted>> {
    let act = |cx: &Cx, surface: &Surface, node: &Node| match node.checked {
        Some(before) if node.role == Role::CheckBox => {
            bring_about(cx, surface, node, &Action::Invoke, |now| now.checked != Some(before))
        }
        _ if !node.invokable && node.selected.is_some() => {
            choose(cx, surface, node, Choice::Select)
        }
        _ => perform(cx, surface, node, &Action::Invoke).map(|()| node.clone()),
    };
    target.with(cx, act).await
}

#[derive(Deserialize, JsonSchema)]
struct Setting {
    #[serde(flatten)]
    target: Target,
    #[schemars(extend("aliases" = ["value"]))]
    text: String,
}

async fn set(cx: Cx, Setting { target, text }: Setting) -> Result<Observed<Acted>> {
    let act = move |cx: &Cx, surface: &Surface, node: &Node| {
        let action = Action::SetText(text.clone());
        match (node.range, text.trim().parse()) {
            (Some(_), Ok(value)) => set_value(cx, surface, node, value),
            _ if !node.settable => Err(cannot(node, "written in")),
            _ if node.password => perform(cx, surface, node, &action).map(|()| node.clone()),
            _ => bring_about(cx, surface, node, &action, |now| {
                service(cx)
                    .text(&now.id, text.len() + 1)
                    .is_ok_and(|now| now.text == text)
            }),
        }
    };
    target.with(cx, act).await
}

#[derive(Deserialize, JsonSchema)]
struct Toggling {
    #[serde(flatten)]
    target: Target,
    /// Default: the other one.
    state: Option<Wanted>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(untagged)]
enum Wanted {
    Plain(bool),
    Named(OnOff),
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum OnOff {
    On,
    Off,
}

async fn toggle(cx: Cx, Toggling { target, state }: Toggling) -> Result<Observed<Acted>> {
    let act = move |cx: &Cx, surface: &Surface, node: &Node| {
        let is_on = node.checked.ok_or_else(|| cannot(node, "toggled"))? == Checked::On;
        let wants_on = state.map_or(!is_on, |state| {
            matches!(state, Wanted::Plain(true) | Wanted::Named(OnOff::On))
        });
        bring_about(cx, surface, node, &Action::Invoke, |now| {
            now.checked == Some(if wants_on { Checked::On } else { Checked::Off })
        })
    };
    target.with(cx, act).await
}

#[derive(Deserialize, JsonSchema)]
struct Expanding {
    #[serde(flatten)]
    target: Target,
    /// Default expand.
    action: Option<Fold>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Fold {
    Expand,
    Collapse,
    Toggle,
}

async fn expand(cx: Cx, Expanding { target, action }: Expanding) -> Result<Observed<Acted>> {
    let act = move |cx: &Cx, surface: &Surface, node: &Node| {
        let is_expanded = node.expanded.ok_or_else(|| cannot(node, "expanded"))?;
        let wanted = match action {
            None | Some(Fold::Expand) => true,
            Some(Fold::Collapse) => false,
            Some(Fold::Toggle) => !is_expanded,
        };
        bring_about(cx, surface, node, &Action::ToggleExpanded, |now| now.expanded == Some(wanted))
    };
    target.with(cx, act).await
}

#[derive(Deserialize, JsonSchema)]
struct Selecting {
    #[serde(flatten)]
    target: Target,
    /// Default select.
    action: Option<Choice>,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Choice {
    Select,
    Add,
    Remove,
}

/// Toolkits differ too much in how they report a selection for it to be read back.
fn choose(cx: &Cx, surface: &Surface, node: &Node, choice: Choice) -> Result<Node> {
    let action = match choice {
        Choice::Select => Action::Select,
        Choice::Add => Action::AddToSelection,
        Choice::Remove => Action::RemoveFromSelection,
    };
    perform(cx, surface, node, &action)?;
    Ok(surface.node(cx, &node.id).unwrap_or_else(|_| node.clone()))
}

async fn select(cx: Cx, Selecting { target, action }: Selecting) -> Result<Observed<Acted>> {
    target
        .with(cx, move |cx, surface, node| {
            choose(cx, surface, node, action.unwrap_or(Choice::Select))
        })
        .await
}

#[derive(Deserialize, JsonSchema)]
struct Scrolling {
    #[serde(flatten)]
    target: Target,
    #[schemars(extend("aliases" = ["direction"]))]
    dir: Option<Direction>,
    /// Percent of the whole way. Default 25.
    amount: Option<f64>,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Direction {
    Up,
    Down,
    Left,
    Right,
}

/// The scroll bar nearest to a control: inside it, or else inside the closest thing that holds it.
fn scroll_bar<'a>(within: &'a Node, control: &Node, is_vertical: bool) -> Option<&'a Node> {
    let is_bar = |node: &&Node| {
        node.role == Role::ScrollBar
            && node.rect.is_some_and(|rect| (rect.h > rect.w) == is_vertical)
    };
    let holder = within
        .children
        .iter()
        .find(|child| descendants(child).any(|node| node.id == control.id));
    holder
        .and_then(|holder| scroll_bar(holder, control, is_vertical))
        .or_else(|| {
            let near = if within.id == control.id {
                descendants(within).collect::<Vec<_>>()
            } else {
                within.children.iter().collect()
            };
            near.into_iter().find(is_bar)
        })
}

async fn scroll(cx: Cx, Scrolling { target, dir, amount }: Scrolling) -> Result<Observed<Acted>> {
    let act = move |cx: &Cx, surface: &Surface, node: &Node| {
        let Some(direction) = dir else {
            return bring_about(cx, surface, node, &Action::ScrollIntoView, |now| {
                now.showing && now.rect.is_some()
            });
        };
        let tree = surface.tree(cx, false)?;
        let bar =
            scroll_bar(&tree.root, node, matches!(direction, Direction::Up | Direction::Down));
        let (bar, range) = bar.and_then(|bar| Some((bar, bar.range?))).ok_or_else(|| {
            cannot(node, "scrolled that way").hint("desktop_scroll turns the wheel.")
        })?;
        let sign = if matches!(direction, Direction::Up | Direction::Left) {
            -1.0
        } else {
            1.0
        };
        let value =
            range.value + sign * (range.maximum - range.minimum) * amount.unwrap_or(25.0) / 100.0;
        // A bar stops a page short of its maximum, so where it ends up is reported rather than required.
        perform(
            cx,
            surface,
            bar,
            &Action::SetValue(value.max(range.minimum).min(range.maximum).round()),
        )?;
        surface.node(cx, &bar.id)
    };
    target.with(cx, act).await
}

#[derive(Deserialize, JsonSchema)]
struct Ranging {
    #[serde(flatten)]
    target: Target,
    value: f64,
}

fn set_value(cx: &Cx, surface: &Surface, node: &Node, value: f64) -> Result<Node> {
    let range = node.range.ok_or_else(|| cannot(node, "given a number"))?;
    if !(range.minimum..=range.maximum).contains(&value) {
        return Err(Error::invalid(format!(
            "It goes from {} to {}.",
            range.minimum, range.maximum
        )));
    }
    let is_near = |now: f64| (now - value).abs() <= 1e-6 * value.abs().max(1.0);
    bring_about(cx, surface, node, &Action::SetValue(value), |now| {
        now.range.is_some_and(|now| is_near(now.value))
    })
}

async fn set_range(cx: Cx, Ranging { target, value }: Ranging) -> Result<Observed<Acted>> {
    target
        .with(cx, move |cx, surface, node| set_value(cx, surface, node, value))
        .await
}

pub fn give_focus(cx: &Cx, surface: &Surface, node: &Node) -> Result<Node> {
    if let Some(window) = surface.window_id() {
        // Typing nothing raises the window if need be, and gives a Wayland seat the keyboard without which nothing has focus.
        cx.desktop().type_text("", Some(window), &|| false).explained()?;
    }
    bring_about(cx, surface, &surface.node(cx, &node.id)?, &Action::Focus, |now| now.focused)
}

async fn focus(cx: Cx, target: Target) -> Result<Observed<Acted>> {
    target.with(cx, give_focus).await
}
