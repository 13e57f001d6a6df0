//! `desktop_mouse`, which keeps a button down from one call to the next.

use std::sync::Arc;
use std::time::Duration;

use adom_daemon::{Cx, Verb};
use adom_log::LogError;
use adom_platform::{Desktop, Point, WindowId};
use adom_protocol::{Error, Result};
use parking_lot::Mutex;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tokio::task::spawn_blocking;

use super::args::{Button, MouseArgs};
use crate::aim::{self, Aim, Aimed};
use crate::errors::Explain;
use crate::observe::Observed;
use crate::point::{Location, PointArgs};
use crate::spec;

/// The longest that a button stays down. Without a limit, a button that an agent forgot to release
/// would interfere with the owner's mouse.
const HOLD_TIMEOUT: Duration = Duration::from_secs(10);

/// Declares the verb that this file implements.
pub fn verbs() -> Vec<Verb> {
    let summary = "Press or release a button, or move with it held.";
    let spec = spec::foreground_input("input", "desktop_mouse", summary)
        .notes(
            "A button comes up by itself after 10 s, on a failure and on a pause. \
             Use batch, so that no other agent's input comes between.",
        )
        .example(r#"{"action":"down","x":100,"y":200}"#);
    let verb =
        aim::verb(spec, mouse).on_halt(|services| Box::pin(release_on_halt(services.shared())));
    vec![verb]
}

#[derive(Deserialize, JsonSchema)]
struct Args {
    /// What to do. Only `up` works without a point.
    action: MouseAction,
    /// The button to press or release. Default left.
    button: Option<Button>,
    #[serde(flatten)]
    point: PointArgs,
    #[serde(flatten)]
    mouse: MouseArgs,
}

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum MouseAction {
    Down,
    Up,
    Move,
}

#[derive(Serialize, JsonSchema)]
struct Reply {
    /// How many buttons are down.
    held: usize,
}

impl Args {
    fn releases_in_place(&self) -> bool {
        self.action == MouseAction::Up && !self.point.is_given()
    }
}

impl Aimed for Args {
    fn aim(&self, cx: &Cx) -> Result<Aim> {
        let held = cx.shared::<HeldButtons>();
        let button = self.button.unwrap_or_default();
        if self.action == MouseAction::Up {
            require_press_if_confined(cx, &held, button.into())?;
        }

        // Whatever is done while a button is down continues the drag that its press began.
        let mut aims = Vec::new();
        for window in held.windows() {
            let Some(id) = window else { return Ok(Aim::ANYWHERE) };
            // The press may have closed its own window, as that of a menu item does.
            let aim = Aim::at_window(cx, id).or_debug("cannot find where a drag began");
            aims.extend(aim);
        }
        if !self.releases_in_place() {
            let pastes = self.action == MouseAction::Down && button.pastes(cx);
            aims.push(self.mouse.aim_at(cx, &self.point)?.pasting_if(pastes));
        }
        Ok(aims.into_iter().reduce(Aim::and).unwrap_or(Aim::ANYWHERE))
    }
}

async fn mouse(cx: Cx, args: Args) -> Result<Observed<Reply>> {
    let held = cx.shared::<HeldButtons>();
    if args.action == MouseAction::Down {
        tokio::spawn(release_after_timeout(held.clone(), cx.journal_id()));
    }
    cx.blocking(move |cx| {
        let outcome = act(cx, &args, &held);
        if outcome.is_err() {
            held.release_all();
        }
        outcome
    })
    .await
}

fn act(cx: &Cx, args: &Args, held: &HeldButtons) -> Result<Observed<Reply>> {
    let location = if args.releases_in_place() {
        None
    } else {
        Some(args.mouse.locate(cx, &args.point)?)
    };
    let window = location.and_then(|location| location.window);

    args.mouse.observe.around(cx, window, || {
        match location {
            Some(Location { point, .. }) if args.action == MouseAction::Move => {
                // If `hover` were given the window, the point would have to be on that window.
                // But a drag may go outside the window where it began.
                let any_window = None;
                cx.desktop().hover(point, any_window).explained()?;
            }
            _ => press_or_release(cx, args, location, held)?,
        }
        Ok(Reply { held: held.count() })
    })
}

fn press_or_release(
    cx: &Cx,
    args: &Args,
    location: Option<Location>,
    held: &HeldButtons,
) -> Result<()> {
    let point = location.map(|location| location.point);
    let window = location.and_then(|location| location.window);
    let button = args.button.unwrap_or_default().into();
    let is_down = args.action == MouseAction::Down;
    let mut receiver = None;
    if is_down {
        cx.desktop().press_button(point, button, window).explained()?;
        receiver = point.and_then(|point| window_under(cx, point));
    } else {
        require_press_if_confined(cx, held, button)?;
        cx.desktop().release_button(point, button).explained()?;
    }

    let mut presses = held.presses.lock();
    // Any earlier press of this button is over: it has been released, or is replaced below.
    presses.retain(|press| press.button != button);
    if is_down {
        let desktop = cx.desktop().clone();
        presses.push(Press { call: cx.journal_id(), button, window: receiver, desktop });
    }
    Ok(())
}

fn window_under(cx: &Cx, point: Point) -> Option<WindowId> {
    let found = cx.desktop().window_at(point).explained();
    found.or_debug("cannot find the window that got a press")?
}

/// Fails if a confined call would release a button that is not down.
///
/// Such a release goes to whatever lies under the pointer, and may choose from another's menu.
fn require_press_if_confined(
    cx: &Cx,
    held: &HeldButtons,
    button: adom_platform::Button,
) -> Result<()> {
    let is_held = held.presses.lock().iter().any(|press| press.button == button);
    if cx.desktop().is_confined() && !is_held {
        return Err(Error::invalid("That button is not down."));
    }
    Ok(())
}

async fn release_after_timeout(held: Arc<HeldButtons>, call: i64) {
    tokio::time::sleep(HOLD_TIMEOUT).await;
    let releasing = spawn_blocking(move || held.release_where(|press| press.call == call));
    releasing.await.or_warn("cannot release a forgotten mouse button");
}

/// Releases every button, when the owner pauses agents or the daemon shuts down.
async fn release_on_halt(held: Arc<HeldButtons>) {
    let releasing = spawn_blocking(move || held.release_all());
    releasing.await.or_warn("cannot release the held mouse buttons");
}

/// The buttons that this verb has left down. The daemon has one of these for all calls.
#[derive(Default)]
struct HeldButtons {
    presses: Mutex<Vec<Press>>,
}

struct Press {
    /// The number of the call that pressed the button.
    call: i64,
    button: adom_platform::Button,
    /// The window that got the press, if that is known.
    window: Option<WindowId>,
    desktop: Arc<Desktop>,
}

impl HeldButtons {
    fn count(&self) -> usize {
        self.presses.lock().len()
    }

    /// Returns the window that got each press.
    fn windows(&self) -> Vec<Option<WindowId>> {
        self.presses.lock().iter().map(|press| press.window).collect()
    }

    fn release_all(&self) {
        self.release_where(|_press| true);
    }

    fn release_where(&self, should_release: impl Fn(&Press) -> bool) {
        let mut presses = self.presses.lock();
        for press in presses.extract_if(.., |press| should_release(press)) {
            let wherever_it_is = None;
            let released = press.desktop.release_button(wherever_it_is, press.button);
            released.explained().or_warn("cannot release a mouse button");
        }
    }
}
