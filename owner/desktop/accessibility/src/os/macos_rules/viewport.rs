//! Whether a control can be seen. macOS gives a position even to one that is scrolled away.
//!
//! A frame is the rectangle that a control takes on the screen, and a native role is a name such as
//! `AXMenu`.

use super::control::{Control, Visibility};
use super::element::{Element, frame};
use super::role;
use crate::os::native_rules::limits::MAX_DEPTH;
use crate::{Rect, Result};

/// The part of the screen in which a container lets its content be seen.
#[derive(Clone, Copy)]
pub enum Viewport {
    Unlimited,
    Within(Rect),
    /// The container itself cannot be seen.
    Nothing,
}

impl Viewport {
    /// Finds the viewport for a control's content, by reading the containers around the control.
    pub fn inside<E: Element>(control: &Control<E>) -> Result<Self> {
        let mut viewport = Self::Unlimited;
        for ancestor in clipping_ancestors(control)?.iter().rev() {
            viewport = viewport.for_child(&ancestor.native_role, ancestor.frame);
        }
        Ok(viewport.for_child(&control.native_role, control.frame))
    }

    /// Returns the viewport for the content of a control that lies in this viewport.
    pub fn for_child(self, native_role: &str, frame: Option<Rect>) -> Self {
        let Some(frame) = frame else {
            // A closed menu has no area. Other containers that have no area may still have content.
            return if native_role.starts_with("AXMenu") {
                Self::Nothing
            } else {
                self
            };
        };

        // A floating control, such as a window or a menu, is not clipped by its containers, but
        // clips its own content. The only other control that clips is a scroll area.
        let is_floating = role::is_floating(native_role);
        let visible_part = match self {
            Self::Nothing => None,
            Self::Within(area) if !is_floating => intersection(area, frame),
            Self::Within(_) | Self::Unlimited => Some(frame),
        };
        let clips_content = is_floating || native_role == "AXScrollArea";
        match visible_part {
            None => Self::Nothing,
            Some(visible_part) if clips_content => Self::Within(visible_part),
            Some(_) => self,
        }
    }

    /// Says whether a control can be seen, when `self` is the viewport for that control's content.
    pub fn visibility(self) -> Visibility {
        match self {
            Self::Nothing => Visibility::Hidden,
            Self::Unlimited | Self::Within(_) => Visibility::Showing,
        }
    }
}

struct Ancestor {
    native_role: String,
    frame: Option<Rect>,
}

/// Reads the containers around a control, innermost first, up to the window or menu that it is in.
fn clipping_ancestors<E: Element>(control: &Control<E>) -> Result<Vec<Ancestor>> {
    let mut ancestors = Vec::new();
    if role::is_floating(&control.native_role) {
        return Ok(ancestors);
    }

    let mut next = control.element.get("AXParent")?.element();
    for _ in 0..MAX_DEPTH {
        let Some(element) = next else { break };
        let [native_role, position, size, parent] =
            element.read(["AXRole", "AXPosition", "AXSize", "AXParent"])?;
        let native_role = native_role.text().unwrap_or_default();

        let is_outermost = role::is_floating(&native_role);
        ancestors.push(Ancestor { native_role, frame: frame(&position, &size) });
        if is_outermost {
            break;
        }
        next = parent.element();
    }
    Ok(ancestors)
}

fn intersection(first: Rect, second: Rect) -> Option<Rect> {
    let x = first.x.max(second.x);
    let y = first.y.max(second.y);
    let width_from_x = |rect: Rect| rect.w.saturating_sub(x.abs_diff(rect.x));
    let height_from_y = |rect: Rect| rect.h.saturating_sub(y.abs_diff(rect.y));

    let w = width_from_x(first).min(width_from_x(second));
    let h = height_from_y(first).min(height_from_y(second));
    if w > 0 && h > 0 {
        Some(Rect { x, y, w, h })
    } else {
        None
    }
}
