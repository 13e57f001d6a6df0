//! The mouse.

use std::sync::Arc;
use std::time::Duration;

use adom_daemon::{Cx, Verb};
use adom_platform::{Chord, Desktop, Key, Point, WindowId};
use adom_protocol::args::OneOrMany;
use adom_protocol::{Drive, Error, Result};
use parking_lot::Mutex;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::aim::{Aim, Space, Spot};
use crate::observe::{Observe, Observed};
use crate::overlay::Narration;
use crate::{Explain, acting, stoppable};

/// A button that an agent pressed and forgot would otherwise spoil the owner's mouse.
const LONGEST_HOLD: Duration = Duration::from_secs(10);
const MAX_NOTCHES: i32 = 200;

pub fn verbs() -> Vec<Verb> {
    let spec =
        |name, summary, example| acting("input", name, summary, Drive::Foreground).example(example);
    let at = r#"{"x":412,"y":230}"#;
    vec![
        Verb::new(
            spec("desktop_click", "Click a point on the screen, a pixel of a screenshot, or a control.", r#"{"shotId":"shot-3fa1c09e","x":412,"y":230,"reason":"Press Save."}"#)
                .notes("With a window or a ref, that window is raised first, and gets the click or the call fails."),
            click,
        )
        .confined_to_hwnd(),
        Verb::new(spec("desktop_double_click", "Double-click, as desktop_click aims.", at), |cx, args| click(cx, Clicking { double: true, ..args })),
        Verb::new(spec("desktop_right_click", "Click the right button, as desktop_click aims.", at), |cx, args| {
            click(cx, Clicking { button: Some(Button::Right), ..args })
        }),
        Verb::new(spec("desktop_hover", "Move the pointer without clicking, to bring up a tooltip.", at), hover),
        Verb::new(spec("desktop_drag", "Drag from one point or control to another.", r#"{"from":{"x":100,"y":200},"to":{"x":400,"y":200}}"#), drag),
        Verb::new(spec("desktop_scroll", "Turn the wheel over a point, a control or the middle of a window.", r#"{"window":"KiCad","dy":5}"#), scroll),
        Verb::new(
            spec("desktop_mouse", "Press or release a button, or move with it held.", r#"{"action":"down","x":100,"y":200}"#)
                .notes("A button comes up by itself after 10 s, on a failure and on a pause. Use batch, so that no other agent's input comes between."),
            mouse,
        )
        .on_halt(|daemon| {
            let held = daemon.shared::<Held>();
            Box::pin(async move { drop(tokio::task::spawn_blocking(move || held.release(|_| true)).await) })
        }),
    ]
}

#[derive(Clone, Copy, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Button {
    #[default]
    Left,
    Right,
    Middle,
}

fn platform_button(button: Option<Button>) -> adom_platform::Button {
    match button.unwrap_or_default() {
        Button::Left => adom_platform::Button::Left,
        Button::Right => adom_platform::Button::Right,
        Button::Middle => adom_platform::Button::Middle,
    }
}

/// What every mouse verb takes.
#[derive(Deserialize, JsonSchema)]
struct Common {
    #[serde(flatten)]
    space: Space,
    #[serde(flatten)]
    aim: Aim,
    #[serde(flatten)]
    observe: Observe,
    #[serde(flatten)]
    narration: Narration,
}

#[derive(Deserialize, JsonSchema)]
struct Modifiers {
    /// Held meanwhile: ctrl, shift, alt or cmd.
    modifiers: Option<OneOrMany<String>>,
}

impl Modifiers {
    fn keys(self) -> Result<Vec<Key>> {
        let words = self.modifiers.map(OneOrMany::into_vec).unwrap_or_default();
        let chords = if words.is_empty() {
            Vec::new()
        } else {
            Chord::parse_all(&words).map_err(Error::invalid)?
        };
        Ok(chords.into_iter().flat_map(|Chord(keys)| keys).collect())
    }
}

#[derive(Serialize, JsonSchema)]
struct At {
    /// On the screen.
    x: i32,
    y: i32,
    #[serde(skip_serializing_if = "Option::is_none")]
    hwnd: Option<u64>,
    #[serde(rename = "_hint", skip_serializing_if = "Option::is_none")]
    hint: Option<String>,
}

impl Common {
    /// For a blocking thread.
    fn at(
        &self,
        cx: &Cx,
        (point, window): (Point, Option<WindowId>),
        act: impl FnOnce() -> Result<()>,
    ) -> Result<Observed<At>> {
        let hint = self.narration.lead(cx, point);
        let watched = window.or_else(|| {
            self.observe
                .is_wanted()
                .then(|| cx.desktop().window_at(point).ok())
                .flatten()?
        });
        self.observe.around(cx, watched, || {
            act().map(|()| At { x: point.x, y: point.y, hwnd: window.map(|id| id.0), hint })
        })
    }

    fn locate(&self, cx: &Cx, spot: &Spot) -> Result<(Point, Option<WindowId>)> {
        spot.locate(cx, &self.space, &self.aim)
    }
}

#[derive(Deserialize, JsonSchema)]
struct Clicking {
    #[serde(flatten)]
    spot: Spot,
    /// Default left.
    button: Option<Button>,
    #[serde(default)]
    double: bool,
    /// 1 to 3 clicks.
    count: Option<u8>,
    #[serde(flatten)]
    modifiers: Modifiers,
    #[serde(flatten)]
    common: Common,
}

async fn click(cx: Cx, args: Clicking) -> Result<Observed<At>> {
    let count = Some(args.count.unwrap_or(1 + u8::from(args.double)))
        .filter(|count| (1..=3).contains(count));
    let (count, keys) =
        (count.ok_or_else(|| Error::invalid("`count` is 1 to 3."))?, args.modifiers.keys()?);
    cx.blocking(move |cx| {
        let (point, window) = args.common.locate(cx, &args.spot)?;
        args.common.at(cx, (point, window), || {
            cx.desktop()
                .click(point, platform_button(args.button), count, &keys, window)
                .explained()
        })
    })
    .await
}

#[derive(Deserialize, JsonSchema)]
struct Hovering {
    #[serde(flatten)]
    spot: Spot,
    #[serde(flatten)]
    common: Common,
}

async fn hover(cx: Cx, Hovering { spot, common }: Hovering) -> Result<Observed<At>> {
    cx.blocking(move |cx| {
        let (point, window) = common.locate(cx, &spot)?;
        common.at(cx, (point, window), || cx.desktop().hover(point, window).explained())
    })
    .await
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Dragging {
    from: Spot,
    to: Spot,
    /// Points to pass through.
    #[serde(default)]
    via: Vec<Spot>,
    /// Default left.
    button: Option<Button>,
    /// Default 300, at most 20000.
    duration_ms: Option<u64>,
    #[serde(flatten)]
    modifiers: Modifiers,
    #[serde(flatten)]
    common: Common,
}

async fn drag(cx: Cx, args: Dragging) -> Result<Observed<At>> {
    if args.via.len() > 500 {
        return Err(Error::invalid("`via` has at most 500 points."));
    }
    let (duration, keys) = (
        Duration::from_millis(args.duration_ms.unwrap_or(300).min(20_000)),
        args.modifiers.keys()?,
    );
    cx.blocking(move |cx| {
        let ((start, window), (end, _)) =
            (args.common.locate(cx, &args.from)?, args.common.locate(cx, &args.to)?);
        let via: Vec<_> = args
            .via
            .iter()
            .map(|spot| Ok(spot.locate(cx, &args.common.space, &Aim::default())?.0))
            .collect::<Result<_>>()?;
        let path = [&[start], &via[..], &[end]].concat();
        args.common.at(cx, (end, window), || {
            stoppable(cx, |stop| {
                cx.desktop().drag(
                    &path,
                    platform_button(args.button),
                    &keys,
                    duration,
                    window,
                    stop,
                )
            })
        })
    })
    .await
}

#[derive(Deserialize, JsonSchema)]
struct Scrolling {
    #[serde(flatten)]
    spot: Spot,
    /// Notches down; negative is up.
    #[serde(default)]
    dy: i32,
    /// Notches right; negative is left.
    #[serde(default)]
    dx: i32,
    #[serde(flatten)]
    modifiers: Modifiers,
    #[serde(flatten)]
    common: Common,
}

async fn scroll(
    cx: Cx,
    Scrolling { spot, dy, dx, modifiers, common }: Scrolling,
) -> Result<Observed<At>> {
    if (dx, dy) == (0, 0)
        || [dx, dy]
            .iter()
            .any(|notches| !(-MAX_NOTCHES..=MAX_NOTCHES).contains(notches))
    {
        return Err(Error::invalid(format!(
            "Give `dy` or `dx`, in up to {MAX_NOTCHES} notches of the wheel."
        )));
    }
    let keys = modifiers.keys()?;
    cx.blocking(move |cx| {
        let middle = || {
            common
                .aim
                .require(cx)
                .map(|window| (window.rect.center(), Some(window.id)))
        };
        let (point, window) = if spot.is_given() {
            common.locate(cx, &spot)?
        } else {
            middle()?
        };
        common.at(cx, (point, window), || {
            cx.desktop().scroll(point, dx, dy, &keys, window).explained()
        })
    })
    .await
}

#[derive(Deserialize, JsonSchema)]
struct Mousing {
    action: Motion,
    /// Default left.
    button: Option<Button>,
    #[serde(flatten)]
    spot: Spot,
    #[serde(flatten)]
    common: Common,
}

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Motion {
    Down,
    Up,
    Move,
}

struct Press {
    call: i64,
    button: adom_platform::Button,
    desktop: Arc<Desktop>,
}

/// The buttons that `desktop_mouse` has left down.
#[derive(Default)]
struct Held(Mutex<Vec<Press>>);

impl Held {
    fn release(&self, fits: impl Fn(&Press) -> bool) {
        for press in self.0.lock().extract_if(.., |press| fits(press)) {
            let _ = press.desktop.set_button(None, press.button, false, None);
        }
    }
}

#[derive(Serialize, JsonSchema)]
struct Holding {
    /// Buttons that are down now.
    held: usize,
}

async fn mouse(
    cx: Cx,
    Mousing { action, button, spot, common }: Mousing,
) -> Result<Observed<Holding>> {
    let (held, button, call) = (cx.shared::<Held>(), platform_button(button), cx.number());
    if action == Motion::Down {
        let held = held.clone();
        tokio::spawn(async move {
            tokio::time::sleep(LONGEST_HOLD).await;
            tokio::task::spawn_blocking(move || held.release(|press| press.call == call)).await
        });
    }
    cx.blocking(move |cx| {
        let act = || {
            let place = (spot.is_given() || action != Motion::Up)
                .then(|| common.locate(cx, &spot))
                .transpose()?;
            let (point, window) =
                (place.map(|(point, _)| point), place.and_then(|(_, window)| window));
            common.observe.around(cx, window, || {
                match (action, point) {
                    (Motion::Move, Some(point)) => cx.desktop().hover(point, None).explained()?,
                    _ => {
                        cx.desktop()
                            .set_button(point, button, action == Motion::Down, window)
                            .explained()?;
                        let mut presses = held.0.lock();
                        presses.retain(|press| press.button != button);
                        presses.extend((action == Motion::Down).then(|| Press {
                            call,
                            button,
                            desktop: cx.desktop().clone(),
                        }));
                    }
                }
                Ok(Holding { held: held.0.lock().len() })
            })
        };
        act().inspect_err(|_| held.release(|_| true))
    })
    .await
}
