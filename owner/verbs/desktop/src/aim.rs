//! Works out where a call's input would go, before the owner is asked about it.
//!
//! That decides which permission the call needs. It also finds the calls that cannot work, such as
//! one for a window that does not exist, so that nobody is asked about those.

use adom_accessibility::{Node, Role};
use adom_daemon::gui::WindowKind;
use adom_daemon::{Cx, Plan, Verb};
use adom_platform::{ErrorKind, Ownership, Point, Window, WindowId};
use adom_protocol::{Class, Result, VerbSpec};
use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::controls::{AppWindow, Control, normalized_name, operate};
use crate::errors::Explain;
use crate::point::Location;

/// How the name of a command that pastes begins, in widely used languages.
const PASTE_WORDS: &[&str] = &[
    "paste",
    "einfügen",
    "coller",
    "pegar",
    "incolla",
    "colar",
    "plakken",
    "wklej",
    "вставить",
    "貼り付け",
    "粘贴",
    "붙여넣기",
];

/// The arguments of a verb that sends input.
pub trait Aimed {
    /// Finds where the input would go now. It fails if the call cannot work, and changes nothing.
    fn aim(&self, cx: &Cx) -> Result<Aim>;

    /// Says whether the input is text that stays within the control at which it is aimed.
    fn is_text_for_one_field(&self) -> bool {
        false
    }
}

/// Where a call's input would go.
pub struct Aim {
    /// The windows that it would reach, or `None` if it could reach anything.
    windows: Option<Vec<Ownership>>,
    /// Whether it would put the content of the owner's clipboard into a window.
    pastes: bool,
    /// Whether it is known to be aimed at a password field.
    is_at_password: bool,
}

/// Declares a verb that needs only the permission for the application at which it is aimed.
pub fn verb<Args, Output, Run>(spec: VerbSpec, run: fn(Cx, Args) -> Run) -> Verb
where
    Args: Aimed + DeserializeOwned + JsonSchema + Send + 'static,
    Output: Serialize + JsonSchema + 'static,
    Run: Future<Output = Result<Output>> + Send + 'static,
{
    Verb::planned(spec, plan, run).plans_its_class()
}

/// Declares the permission that a call's input needs.
pub fn plan<Args: Aimed>(args: Args, plan: &mut Plan<'_>) -> Result<Args> {
    if plan.has(Class::Input)? {
        return Ok(args);
    }
    let aim = args.aim(&plan.preview())?;
    if aim.is_at_password && args.is_text_for_one_field() {
        plan.types_password();
    }
    // What is pasted can be read off the screen, and reading the clipboard is `private`.
    let reveals_clipboard = aim.pastes && !plan.has(Class::Private)?;
    match aim.windows {
        Some(windows) if !reveals_clipboard => plan.need_input_to(&windows)?,
        _ => plan.need(Class::Input)?,
    }
    Ok(args)
}

/// Fails if the desktop has no screen, so that nobody is asked about a call that needs one.
pub fn require_display(plan: &Plan<'_>) -> Result<()> {
    plan.preview().desktop().monitors().explained()?;
    Ok(())
}

impl Aim {
    /// The aim of input that no application contains.
    pub const ANYWHERE: Self = Self { windows: None, pastes: false, is_at_password: false };

    /// Aims at one window.
    pub fn at_window(cx: &Cx, id: WindowId) -> Result<Self> {
        let ownership = cx.desktop().ownership(id).explained()?;
        Self::at_owner(cx, ownership)
    }

    /// Aims at the controls of one window.
    pub fn at_controls_of(cx: &Cx, window: &AppWindow) -> Result<Self> {
        Self::at_owner(cx, window.ownership(cx)?)
    }

    /// Aims at one control, which must be enabled.
    pub fn at_control(cx: &Cx, control: &Control) -> Result<Self> {
        let aim = Self::at_controls_of(cx, &control.window)?;
        operate::require_enabled(&control.node)?;
        let aim = Self { is_at_password: control.node.password, ..aim };
        Ok(aim.pasting_if(is_paste_command(&control.node)))
    }

    /// Aims at the window that a location names, or else at whatever lies at its point.
    pub fn at_location(cx: &Cx, location: Location) -> Result<Self> {
        cx.desktop().check_on_screen(location.point).explained()?;
        match location.window {
            Some(id) => Self::at_window(cx, id),
            None => Self::at_point(cx, location.point),
        }
    }

    /// Aims at the window that has the keyboard.
    pub fn at_focus(cx: &Cx) -> Result<Self> {
        cx.desktop().monitors().explained()?;
        let focused = cx.desktop().focused();
        Self::at_found(cx, focused, |_window| true)
    }

    fn at_point(cx: &Cx, point: Point) -> Result<Self> {
        let topmost = cx.desktop().window_at(point);
        Self::at_found(cx, topmost, |window| window.rect.contains(point))
    }

    /// Aims at the window that the window system has found.
    ///
    /// An open prompt will have closed by the time that the call runs. So in its place, this takes
    /// the topmost other window that `would_receive` the input.
    fn at_found(
        cx: &Cx,
        found: adom_platform::Result<Option<WindowId>>,
        would_receive: impl Fn(&Window) -> bool,
    ) -> Result<Self> {
        let found = match found {
            Err(error) if error.kind == ErrorKind::Unsupported => None,
            outcome => outcome.explained()?,
        };
        let Some(id) = found else { return Ok(Self::ANYWHERE) };
        let ownership = cx.desktop().ownership(id).explained()?;

        let prompt_pid = cx.services().window(WindowKind::Prompt).map(|prompt| prompt.pid);
        let is_prompt = prompt_pid.is_some() && ownership.pid == prompt_pid;
        if !is_prompt {
            return Self::at_owner(cx, ownership);
        }
        let mut others = cx.desktop().windows().explained()?;
        others.retain(|window| window.pid != prompt_pid && !window.minimized);
        match others.into_iter().find(would_receive) {
            Some(window) => Self::at_window(cx, window.id),
            None => Ok(Self::ANYWHERE),
        }
    }

    fn at_owner(cx: &Cx, ownership: Ownership) -> Result<Self> {
        cx.desktop().check_not_protected(ownership.pid).explained()?;
        Ok(Self { windows: Some(vec![ownership]), pastes: false, is_at_password: false })
    }

    /// Joins the aims of two parts of one call.
    pub fn and(self, other: Self) -> Self {
        let windows = match (self.windows, other.windows) {
            (Some(first), Some(second)) => Some([first, second].concat()),
            _ => None,
        };
        Self { windows, pastes: self.pastes || other.pastes, is_at_password: false }
    }

    /// Notes that the input pastes, if it does.
    pub fn pasting_if(self, pastes: bool) -> Self {
        Self { pastes: self.pastes || pastes, ..self }
    }
}

/// Returns whether a control is a menu item or a button such as "Paste" or "Paste Special".
pub fn is_paste_command(node: &Node) -> bool {
    matches!(node.role, Role::MenuItem | Role::Button) && is_name_of_paste(&node.name)
}

/// Returns whether a command with this name pastes.
pub fn is_name_of_paste(name: &str) -> bool {
    let name = normalized_name(name);
    PASTE_WORDS.iter().any(|word| name.starts_with(word))
}
