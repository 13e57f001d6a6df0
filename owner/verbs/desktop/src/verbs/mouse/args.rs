//! The arguments and the result that the mouse verbs share.
//!
//! The *drawn cursor* is a labelled picture of a pointer, which shows the owner where an agent
//! acts.

use adom_daemon::Cx;
use adom_log::LogError;
use adom_platform::{Chord, Key, Point, WindowId, WindowSystem};
use adom_protocol::args::OneOrMany;
use adom_protocol::{Error, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tokio::runtime::Handle;

use crate::aim::{Aim, is_paste_command};
use crate::controls::refs;
use crate::drawn_cursor::CursorArgs;
use crate::errors::Explain;
use crate::observe::{Observe, Observed};
use crate::pictures::CoordinateSpace;
use crate::point::{Location, PointArgs};
use crate::window_query::WindowQuery;

/// A mouse button.
#[derive(Clone, Copy, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Button {
    #[default]
    Left,
    Right,
    Middle,
}

impl Button {
    /// Returns whether a press of the button pastes, as the middle one does on Linux.
    pub fn pastes(self, cx: &Cx) -> bool {
        let system = cx.desktop().window_system();
        matches!(self, Self::Middle) && matches!(system, WindowSystem::X11 | WindowSystem::Wayland)
    }
}

impl From<Button> for adom_platform::Button {
    fn from(button: Button) -> Self {
        match button {
            Button::Left => Self::Left,
            Button::Right => Self::Right,
            Button::Middle => Self::Middle,
        }
    }
}

/// The argument that names keys to hold while the mouse acts.
#[derive(Deserialize, JsonSchema)]
pub struct Modifiers {
    /// Keys to hold meanwhile: ctrl, shift, alt or cmd.
    modifiers: Option<OneOrMany<String>>,
}

impl Modifiers {
    /// Parses the keys' names.
    pub fn parse(&self) -> Result<Vec<Key>> {
        let names = self.modifiers.clone().map(OneOrMany::into_vec).unwrap_or_default();
        if names.is_empty() {
            return Ok(Vec::new());
        }
        let chords = Chord::parse_all(&names).map_err(Error::invalid)?;
        Ok(chords.into_iter().flat_map(|Chord(keys)| keys).collect())
    }

    /// Returns where input goes that is aimed at `aim` while the keys are held.
    pub fn applied_to(&self, cx: &Cx, aim: Aim) -> Result<Aim> {
        // A desktop may take any other key for itself, and with it the mouse.
        let harmless = [Key::Control, Key::Shift, Key::Alt, cx.desktop().shortcut_key()];
        let keys = self.parse()?;
        let is_for_desktop = keys.contains(&Key::Control) && keys.contains(&Key::Alt);
        if is_for_desktop || keys.iter().any(|key| !harmless.contains(key)) {
            return Ok(Aim::ANYWHERE);
        }
        Ok(aim)
    }
}

/// The arguments that every mouse verb takes.
#[derive(Deserialize, JsonSchema)]
pub struct MouseArgs {
    #[serde(flatten)]
    pub space: CoordinateSpace,
    #[serde(flatten)]
    pub window: WindowQuery,
    #[serde(flatten)]
    pub observe: Observe,
    /// First glide a drawn cursor there, for the owner to follow.
    #[serde(default)]
    cursor: bool,
    #[serde(flatten)]
    drawn_cursor: CursorArgs,
}

/// The place where the pointer acted.
#[derive(Serialize, JsonSchema)]
pub struct MouseReply {
    /// The pointer's x on the screen.
    x: i32,
    /// The pointer's y on the screen.
    y: i32,
    /// The window that got the input, if the call named one.
    #[serde(skip_serializing_if = "Option::is_none")]
    hwnd: Option<u64>,
    /// A note about the drawn cursor.
    #[serde(rename = "_hint", skip_serializing_if = "Option::is_none")]
    hint: Option<String>,
}

impl MouseArgs {
    /// Finds a point on the screen, in the call's coordinate space and window.
    pub fn locate(&self, cx: &Cx, point: &PointArgs) -> Result<Location> {
        point.locate(cx, &self.space, &self.window)
    }

    /// Finds where a press at a point would go now.
    pub fn aim_at(&self, cx: &Cx, point: &PointArgs) -> Result<Aim> {
        let aim = Aim::at_location(cx, self.locate(cx, point)?)?;
        let Some(reference) = point.reference() else { return Ok(aim) };
        let control = refs::resolve(cx, reference)?;
        Ok(aim.pasting_if(is_paste_command(&control.node)))
    }

    /// Runs `send_input`, with the drawn cursor before it and the report of changes after it, if
    /// the call asks for those.
    pub fn act_at(
        &self,
        cx: &Cx,
        location: Location,
        send_input: impl FnOnce() -> Result<()>,
    ) -> Result<Observed<MouseReply>> {
        let Location { point, window } = location;
        let hint = if self.cursor { self.draw_cursor(cx, point) } else { None };

        let observed_window = self.window_to_observe(cx, location);
        self.observe.around(cx, observed_window, || {
            send_input()?;
            Ok(MouseReply { x: point.x, y: point.y, hwnd: window.map(|id| id.0), hint })
        })
    }

    /// Shows the drawn cursor, and returns any note for the agent. A failure to draw it becomes a
    /// note, and does not fail the call.
    fn draw_cursor(&self, cx: &Cx, point: Point) -> Option<String> {
        let placing = self.drawn_cursor.place(cx, Some(point));
        match Handle::current().block_on(placing) {
            Ok(update) => update.hint.map(str::to_owned),
            Err(error) => Some(format!("The cursor was not drawn: {}", error.message)),
        }
    }

    /// Returns the window that the call names, or else the one under the pointer.
    fn window_to_observe(&self, cx: &Cx, location: Location) -> Option<WindowId> {
        if location.window.is_some() {
            return location.window;
        }
        if !self.observe.is_wanted() {
            // Nothing will be observed, so the lookup is spared.
            return None;
        }
        let under_pointer = cx.desktop().window_at(location.point).explained();
        under_pointer
            .or_debug("cannot find the window under the pointer")
            .flatten()
    }
}
