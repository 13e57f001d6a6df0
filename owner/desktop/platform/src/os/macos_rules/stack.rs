//! Which of the window server's surfaces are windows, which are popups, and which takes a click.
//!
//! The server knows the order and the place of each surface, but not what it is for. Only an
//! application knows its real windows. A `stack` here is the surfaces on the screen, topmost first.
//! An *owner* is the window that a popup belongs to, and a *sheet* is a dialog attached to one.

use crate::{Point, Rect, WindowId};

// The window server draws each surface in a layer, and a higher layer lies above a lower one.
const ORDINARY_LAYER: i64 = 0;
const DOCK_LAYER: i64 = 20;
const MENU_BAR_LAYER: i64 = 24;
const STATUS_ITEM_LAYER: i64 = 25;
const MENU_LAYER: i64 = 101;
/// From this layer up are dragged pictures, overlays and the pointer itself.
const DRAGGING_LAYER: i64 = 500;
/// The shortest side of a window, in points. Applications keep smaller surfaces for their own use.
const MIN_WINDOW_SIDE: u32 = 40;

/// Anything that the window server draws separately: a window, a menu, a shadow, the Dock.
#[derive(Debug, Clone, PartialEq)]
pub struct Surface {
    pub id: u32,
    pub pid: i32,
    pub app: String,
    /// This is empty without the Screen Recording permission.
    pub title: String,
    /// The surface's place and size, in points.
    pub points: Rect,
    pub layer: i64,
    pub is_transparent: bool,
    pub is_on_screen: bool,
}

/// A window as its application describes it.
#[derive(Debug, Clone, Default)]
pub struct WindowDescription {
    /// The id of the window's [`Surface`].
    pub id: u32,
    pub title: String,
    /// Whether it is minimized, or hidden along with its application.
    pub is_minimized: bool,
    pub is_modal: bool,
}

impl Surface {
    pub fn window_id(&self) -> WindowId {
        WindowId(self.id.into())
    }

    /// Says whether this lies below the Dock, as ordinary windows, palettes and modal panels do.
    pub fn may_be_window(&self) -> bool {
        (ORDINARY_LAYER..DOCK_LAYER).contains(&self.layer)
    }

    pub fn may_be_menu(&self) -> bool {
        self.layer == MENU_LAYER && self.is_visible()
    }

    /// Finds this surface among the windows that its application describes.
    pub fn description_in<'a>(
        &self,
        descriptions: &'a [WindowDescription],
    ) -> Option<&'a WindowDescription> {
        descriptions.iter().find(|description| description.id == self.id)
    }

    /// Says whether this is a window to list. `descriptions` is empty if its application does not
    /// answer.
    pub fn is_window(&self, descriptions: &[WindowDescription]) -> bool {
        if descriptions.is_empty() {
            return self.looks_like_window();
        }
        let Some(description) = self.description_in(descriptions) else { return false };
        self.is_visible() || description.is_minimized
    }

    /// Guesses whether this is a window, without its application's help.
    fn looks_like_window(&self) -> bool {
        let is_large = self.points.w.min(self.points.h) >= MIN_WINDOW_SIDE;
        self.layer == ORDINARY_LAYER && self.is_visible() && is_large
    }

    fn is_visible(&self) -> bool {
        self.is_on_screen && !self.is_transparent && self.points.w > 1 && self.points.h > 1
    }

    fn is_modal(&self, descriptions: &[WindowDescription]) -> bool {
        self.description_in(descriptions)
            .is_some_and(|description| description.is_modal)
    }
}

/// Returns the menus, sheets and modal dialogs of the window `owner`, topmost first.
pub fn popups<'a>(
    stack: &'a [Surface],
    owner: &Surface,
    descriptions: &[WindowDescription],
) -> Vec<&'a Surface> {
    let of_application: Vec<_> = stack
        .iter()
        .filter(|surface| surface.pid == owner.pid && surface.is_visible())
        .collect();

    let mut popups = Vec::new();
    for (index, &surface) in of_application.iter().enumerate() {
        if surface.id == owner.id {
            break;
        }
        let below = &of_application[index + 1..];
        if is_popup_of(owner, surface, below, descriptions) {
            popups.push(surface);
        }
    }
    popups
}

/// Says whether a surface that lies above `owner` is one of its popups. `below` lists the same
/// application's surfaces that lie under `surface`.
fn is_popup_of(
    owner: &Surface,
    surface: &Surface,
    below: &[&Surface],
    descriptions: &[WindowDescription],
) -> bool {
    if surface.is_window(descriptions) {
        return surface.is_modal(descriptions);
    }
    if surface.may_be_window() && surface.layer == owner.layer {
        // A sheet or a popover is stacked directly on the window that it hangs from. One that hangs
        // from a modal dialog counts too, since that dialog is itself a popup of `owner`.
        let parent = below.iter().find(|lower| lower.is_window(descriptions));
        return parent.is_some_and(|parent| parent.id == owner.id || parent.is_modal(descriptions));
    }
    // Anything else in a higher layer counts as a popup, unless it is part of the menu bar.
    surface.layer > owner.layer && !matches!(surface.layer, MENU_BAR_LAYER | STATUS_ITEM_LAYER)
}

/// Finds the surface that a click at `point` would reach. The point lies on `monitor`.
///
/// The server does not say which surfaces let clicks through. So if something lies above the
/// ordinary windows, `hit_test` is asked which process has a control there.
pub fn click_target(
    stack: &[Surface],
    point: Point,
    monitor: Rect,
    hit_test: impl FnOnce() -> Option<i32>,
) -> Option<&Surface> {
    // `floating` gathers the surfaces at the point that lie above the topmost ordinary one.
    let mut floating = Vec::new();
    let mut top_ordinary = None;
    for surface in stack {
        if !surface.is_visible() || !surface.points.contains(point) {
            continue;
        }
        if surface.layer == ORDINARY_LAYER {
            top_ordinary = Some(surface);
            break;
        }
        floating.push(surface);
    }
    if floating.is_empty() {
        return top_ordinary;
    }

    if let Some(pid) = hit_test() {
        let mut candidates = floating.iter().copied().chain(top_ordinary);
        if let Some(surface) = candidates.find(|surface| surface.pid == pid) {
            return Some(surface);
        }
    }
    // The hit test named none of these surfaces, so this guesses.
    let likely_target = floating
        .into_iter()
        .find(|surface| likely_takes_clicks(surface, monitor));
    likely_target.or(top_ordinary)
}

fn likely_takes_clicks(surface: &Surface, monitor: Rect) -> bool {
    // The Dock and Notification Centre each keep a clear surface over a whole monitor.
    let covers_monitor = surface.points.intersect(monitor) == Some(monitor);
    surface.layer < DRAGGING_LAYER && !covers_monitor
}

/// Guesses which window has the keyboard, in an application that does not say.
pub fn front_window(stack: &[Surface], pid: i32) -> Option<&Surface> {
    stack
        .iter()
        .find(|surface| surface.pid == pid && surface.looks_like_window())
}

/// Says whether no ordinary window of another application lies above `window`.
pub fn is_raised(stack: &[Surface], window: &Surface) -> bool {
    let mut above = stack.iter().take_while(|surface| surface.id != window.id);
    let is_under_another_application =
        above.any(|surface| surface.pid != window.pid && surface.looks_like_window());
    !is_under_another_application
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::fixed_seed::fixed_seed;

    const MONITOR: Rect = Rect { x: 0, y: 0, w: 1440, h: 900 };
    /// A point that lies in every surface made by [`surface`].
    const INSIDE: Point = Point { x: 150, y: 150 };
    const APP: i32 = 7;
    const OTHER_APP: i32 = 2;
    const PALETTE_LAYER: i64 = 3;
    const MODAL_PANEL_LAYER: i64 = 8;

    fn surface(id: u32, pid: i32, layer: i64) -> Surface {
        Surface {
            id,
            pid,
            app: String::new(),
            title: String::new(),
            points: Rect { x: 100, y: 100, w: 400, h: 300 },
            layer,
            is_transparent: false,
            is_on_screen: true,
        }
    }

    fn description(id: u32) -> WindowDescription {
        WindowDescription { id, ..WindowDescription::default() }
    }

    fn popup_ids(stack: &[Surface], owner_id: u32, descriptions: &[WindowDescription]) -> Vec<u32> {
        let owner = stack.iter().find(|surface| surface.id == owner_id).unwrap();
        popups(stack, owner, descriptions)
            .iter()
            .map(|popup| popup.id)
            .collect()
    }

    /// Generates a surface of one of two processes, which has no id yet.
    fn any_surface() -> impl Strategy<Value = Surface> {
        let layers = prop::sample::select(vec![ORDINARY_LAYER, PALETTE_LAYER, MENU_LAYER]);
        (1..3, layers).prop_map(|(pid, layer)| surface(0, pid, layer))
    }

    #[test]
    fn a_surface_off_the_screen_is_a_window_only_if_it_is_minimized() {
        let off_screen = Surface { is_on_screen: false, ..surface(1, APP, ORDINARY_LAYER) };

        assert!(
            off_screen.is_window(&[WindowDescription { is_minimized: true, ..description(1) }])
        );
        assert!(!off_screen.is_window(&[description(1)]));
        assert!(!off_screen.is_window(&[]));
    }

    #[test]
    fn a_silent_application_still_has_its_visible_windows() {
        assert!(surface(1, APP, ORDINARY_LAYER).is_window(&[]));
        assert!(!surface(1, APP, MENU_LAYER).is_window(&[]));
        // An application that describes another window is not silent, so nothing is guessed.
        assert!(!surface(1, APP, ORDINARY_LAYER).is_window(&[description(2)]));
    }

    #[test]
    fn a_sheet_belongs_to_its_window_and_a_menu_or_modal_dialog_to_every_window() {
        let stack = [
            surface(1, APP, MENU_LAYER),
            surface(2, APP, STATUS_ITEM_LAYER),
            surface(3, APP, MODAL_PANEL_LAYER),
            // Surface 4 is not described, so it is a sheet on surface 5.
            surface(4, APP, ORDINARY_LAYER),
            surface(5, APP, ORDINARY_LAYER),
            surface(6, APP, ORDINARY_LAYER),
        ];
        let dialog = WindowDescription { is_modal: true, ..description(3) };
        let descriptions = [dialog, description(5), description(6)];

        assert_eq!(popup_ids(&stack, 5, &descriptions), [1, 3, 4]);
        assert_eq!(popup_ids(&stack, 6, &descriptions), [1, 3]);
        assert_eq!(popup_ids(&stack, 3, &descriptions), [1]);
    }

    #[test]
    fn a_click_passes_through_an_overlay_unless_the_hit_test_finds_it() {
        let overlay = Surface { points: MONITOR, ..surface(1, OTHER_APP, DOCK_LAYER) };
        let window = surface(2, APP, ORDINARY_LAYER);
        let stack = [overlay.clone(), window.clone()];

        assert_eq!(click_target(&stack, INSIDE, MONITOR, || None), Some(&window));
        assert_eq!(click_target(&stack, INSIDE, MONITOR, || Some(APP)), Some(&window));
        assert_eq!(click_target(&stack, INSIDE, MONITOR, || Some(OTHER_APP)), Some(&overlay));
    }

    #[test]
    fn a_palette_takes_the_click_when_the_hit_test_finds_nothing() {
        let palette = surface(1, OTHER_APP, PALETTE_LAYER);
        let stack = [palette.clone(), surface(2, APP, ORDINARY_LAYER)];

        assert_eq!(click_target(&stack, INSIDE, MONITOR, || None), Some(&palette));
        assert_eq!(click_target(&stack, Point { x: 5, y: 5 }, MONITOR, || None), None);
    }

    proptest! {
        #![proptest_config(fixed_seed())]

        #[test]
        fn a_popup_is_never_another_applications_or_another_document(
            surfaces in prop::collection::vec((any_surface(), any::<bool>()), 1..9),
        ) {
            let mut stack = Vec::new();
            let mut descriptions = Vec::new();
            for (id, (surface, is_described)) in (0..).zip(surfaces) {
                stack.push(Surface { id, ..surface });
                if is_described {
                    descriptions.push(description(id));
                }
            }

            for owner in &stack {
                for popup in popups(&stack, owner, &descriptions) {
                    prop_assert_eq!(popup.pid, owner.pid);
                    // The ids grow from the top of the stack, so the popup is above its owner.
                    prop_assert!(popup.id < owner.id);
                    prop_assert!(!popup.is_window(&descriptions));
                }
            }
        }
    }
}
