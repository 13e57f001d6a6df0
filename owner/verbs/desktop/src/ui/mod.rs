//! Other applications' controls, by their accessibility trees. Nothing here moves the pointer.

mod act;
mod annotate;
mod control;
mod events;
mod menu;
mod navigate;
mod read;
mod refs;
mod selector;
mod snapshot;
mod surface;
mod wait;

pub use selector::Filter;
use std::sync::{Arc, OnceLock};

use adom_accessibility::outline;
use adom_accessibility::{Accessibility, Action, ErrorKind};
use adom_daemon::{Cx, Verb};
use adom_platform::{Point, WindowId};
use adom_protocol::{Code, Error, Result};
pub use events::Stirrings;
pub use selector::descendants;
pub use surface::{OpenWindow, Surface, open_windows};

use crate::Explain;

const TOPIC: &str = "ui";
const GONE: Code = Code::STALE_REF;
const HUNG: Code = Code::APP_NOT_RESPONDING;
pub const NO_TREE: Code = Code::NO_ACCESSIBILITY_TREE;
pub const NOT_FOUND: Code = Code::CONTROL_NOT_FOUND;
pub const UNAVAILABLE: Code = Code::AX_UNAVAILABLE;
const SEE_PIXELS: &str = "Use a screenshot or desktop_ocr, and desktop_click.";

pub fn verbs() -> Vec<Verb> {
    [
        vec![snapshot::verb(), wait::verb(), menu::verb()],
        read::verbs(),
        act::verbs(),
        navigate::verbs(),
        events::verbs(),
    ]
    .into_iter()
    .flatten()
    .collect()
}

#[derive(Default)]
struct Service(OnceLock<Arc<dyn Accessibility>>);

pub fn service(cx: &Cx) -> Arc<dyn Accessibility> {
    let connect = || {
        let env: Vec<_> = cx
            .desktop_env()
            .filter_map(|(name, value)| Some((name.to_owned(), value?.to_owned())))
            .collect();
        adom_accessibility::native(&env).into()
    };
    cx.shared::<Service>().0.get_or_init(connect).clone()
}

impl<T> Explain<T> for adom_accessibility::Result<T> {
    fn explained(self) -> Result<T> {
        self.map_err(|cause| {
            let (code, hint) = match cause.kind {
                ErrorKind::Unavailable => (UNAVAILABLE, SEE_PIXELS),
                ErrorKind::NotTrusted => (
                    crate::NOT_TRUSTED,
                    "Ask the owner to allow it in System Settings > Privacy & Security > Accessibility.",
                ),
                ErrorKind::Elevated => {
                    (crate::ELEVATED, "Ask the owner to start that application without administrator rights.")
                }
                ErrorKind::Gone => (GONE, "Take a new desktop_snapshot."),
                ErrorKind::Hung => (HUNG, "It may be busy; try again, or look at a screenshot."),
                ErrorKind::Unsupported => {
                    (crate::UNSUPPORTED, "desktop_click and desktop_type take its ref too.")
                }
                ErrorKind::Password => (Code::PASSWORD_FIELD, "Passwords are never read."),
                ErrorKind::Failed => (Code::DESKTOP_ERROR, SEE_PIXELS),
            };
            Error::new(code, cause.message).hint(hint)
        })
    }
}

/// The middle of a control, and its window.
pub fn locate(cx: &Cx, reference: &str) -> Result<(Point, Option<WindowId>)> {
    let (surface, node) = refs::resolve(cx, reference)?;
    let rect = surface.on_screen(&node).ok_or_else(|| {
        Error::new(Code::OFF_SCREEN, "That control has no known place on the screen.")
            .hint("desktop_ui_click needs none, and desktop_ui_scroll brings it into view.")
    })?;
    Ok((rect.center(), surface.window_id()))
}

/// Gives a control the keyboard, and says which window it is in.
pub fn focus(cx: &Cx, reference: &str) -> Result<Option<WindowId>> {
    let (surface, node) = refs::resolve(cx, reference)?;
    act::give_focus(cx, &surface, &node).map(|_| surface.window_id())
}

pub fn perform(
    cx: &Cx,
    surface: &Surface,
    node: &adom_accessibility::Node,
    action: &Action,
) -> Result<()> {
    cx.desktop().refuse_protected(surface.pid()).explained()?;
    if !node.enabled {
        return Err(Error::new(
            Code::CONTROL_DISABLED,
            format!("The {} {:?} is disabled.", node.role, node.name),
        ));
    }
    service(cx).act(&node.id, action).explained()
}
