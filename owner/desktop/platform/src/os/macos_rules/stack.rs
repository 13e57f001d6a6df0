//! Which of the window server's surfaces are windows, which are their popups, and which takes a click.
//!
//! The server knows order and place, but not what a surface is for. An application knows its real windows.

use crate::{Point, Rect};

const ORDINARY: i64 = 0;
const DOCK: i64 = 20;
const MENU_BAR: i64 = 24;
const STATUS_ITEM: i64 = 25;
const MENU: i64 = 101;
/// From here up are dragged pictures, overlays and the pointer itself.
const DRAGGING: i64 = 500;
/// Applications keep smaller surfaces for their own ends.
const SMALLEST_WINDOW: u32 = 40;

#[derive(Debug, Clone, PartialEq)]
pub struct Surface {
    pub id: u32,
    pub pid: i32,
    pub app: String,
    /// Empty without the Screen Recording permission.
    pub title: String,
    pub points: Rect,
    pub layer: i64,
    pub is_transparent: bool,
    pub is_on_screen: bool,
}

/// A window as its application describes it.
#[derive(Debug, Clone, Default)]
pub struct Described {
    pub id: u32,
    pub title: String,
    /// Minimized, or hidden with its application.
    pub is_put_away: bool,
    pub is_modal: bool,
}

impl Surface {
    fn is_visible(&self) -> bool {
        self.is_on_screen && !self.is_transparent && self.points.w > 1 && self.points.h > 1
    }

    pub fn is_ordinary(&self) -> bool {
        self.layer == ORDINARY
    }

    /// Ordinary windows, palettes and modal panels lie below the Dock.
    pub fn may_be_window(&self) -> bool {
        (ORDINARY..DOCK).contains(&self.layer)
    }

    pub fn may_be_menu(&self) -> bool {
        self.layer == MENU && self.is_visible()
    }

    pub fn description<'a>(&self, described: &'a [Described]) -> Option<&'a Described> {
        described.iter().find(|window| window.id == self.id)
    }

    /// Whether it is a window to list. `described` is empty if its application does not say.
    pub fn is_window(&self, described: &[Described]) -> bool {
        match self.description(described) {
            Some(window) => self.is_visible() || window.is_put_away,
            None => {
                let is_large = self.points.w.min(self.points.h) >= SMALLEST_WINDOW;
                described.is_empty() && self.is_ordinary() && self.is_visible() && is_large
            }
        }
    }
}

/// The owner's menus, sheets and modal dialogs, topmost first like `stack`.
pub fn popups<'a>(
    stack: &'a [Surface],
    owner: &Surface,
    described: &[Described],
) -> Vec<&'a Surface> {
    let family: Vec<_> = stack
        .iter()
        .filter(|surface| surface.pid == owner.pid && surface.is_visible())
        .collect();
    let is_modal =
        |surface: &Surface| surface.description(described).is_some_and(|window| window.is_modal);
    let is_owners = |index: usize, surface: &Surface| {
        if surface.is_window(described) {
            is_modal(surface)
        } else if surface.may_be_window() && surface.layer == owner.layer {
            // A sheet or popover is stacked directly on the window that it hangs from.
            let holder = family.iter().skip(index).find(|below| below.is_window(described));
            holder.is_some_and(|holder| holder.id == owner.id || is_modal(holder))
        } else {
            surface.layer > owner.layer && !matches!(surface.layer, MENU_BAR | STATUS_ITEM)
        }
    };
    let above = family
        .iter()
        .copied()
        .take_while(|surface| surface.id != owner.id)
        .enumerate();
    above
        .filter(|(index, surface)| is_owners(*index, surface))
        .map(|(_, surface)| surface)
        .collect()
}

/// What a click would reach. The server does not say which surfaces let clicks through, so where something
/// lies above the ordinary windows, `answering` names the process that a hit test finds there.
pub fn hit(
    stack: &[Surface],
    at: Point,
    monitor: Rect,
    answering: impl FnOnce() -> Option<i32>,
) -> Option<&Surface> {
    let under = stack
        .iter()
        .filter(|surface| surface.is_visible() && surface.points.contains(at));
    let floor = under.clone().find(|surface| surface.is_ordinary());
    let mut above = under.take_while(|surface| !surface.is_ordinary());
    let pid = above.clone().next().and_then(|_| answering());
    let answered = above.clone().chain(floor).find(|surface| Some(surface.pid) == pid);
    // The Dock and Notification Centre each keep a clear sheet over a whole monitor.
    let is_solid = |surface: &&Surface| {
        surface.layer < DRAGGING && surface.points.intersect(monitor) != Some(monitor)
    };
    answered.or_else(|| above.find(is_solid)).or(floor)
}

/// The window that has the keyboard in an application that does not say.
pub fn front_window(stack: &[Surface], pid: i32) -> Option<&Surface> {
    stack
        .iter()
        .find(|surface| surface.pid == pid && surface.is_window(&[]))
}

/// Whether no other application's ordinary window is above it.
pub fn is_raised(stack: &[Surface], window: &Surface) -> bool {
    let mut above = stack.iter().take_while(|surface| surface.id != window.id);
    !above.any(|surface| surface.pid != window.pid && surface.is_window(&[]))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    const MONITOR: Rect = Rect { x: 0, y: 0, w: 1440, h: 900 };
    const INSIDE: Point = Point { x: 150, y: 150 };

    fn surface(id: u32, pid: i32, layer: i64) -> Surface {
        let (app, title, points) =
            (String::new(), String::new(), Rect { x: 100, y: 100, w: 400, h: 300 });
        Surface {
            id,
            pid,
            app,
            title,
            points,
            layer,
            is_transparent: false,
            is_on_screen: true,
        }
    }

    fn described(id: u32) -> Described {
        Described { id, ..Described::default() }
    }

    fn popup_ids(stack: &[Surface], owner: u32, described: &[Described]) -> Vec<u32> {
        let owner = stack.iter().find(|surface| surface.id == owner).unwrap();
        popups(stack, owner, described).iter().map(|popup| popup.id).collect()
    }

    #[test]
    fn a_surface_off_the_screen_is_a_window_only_if_it_was_put_away() {
        let away = Surface { is_on_screen: false, ..surface(1, 7, ORDINARY) };
        assert!(away.is_window(&[Described { is_put_away: true, ..described(1) }]));
        assert!(!away.is_window(&[described(1)]) && !away.is_window(&[]));
    }

    #[test]
    fn a_silent_application_still_has_its_visible_windows() {
        assert!(surface(1, 7, ORDINARY).is_window(&[]));
        assert!(
            !surface(1, 7, MENU).is_window(&[])
                && !surface(1, 7, ORDINARY).is_window(&[described(2)])
        );
    }

    #[test]
    fn a_sheet_is_its_own_windows_and_a_menu_or_modal_dialog_is_the_applications() {
        let layers =
            [(1, MENU), (2, STATUS_ITEM), (3, 8), (4, ORDINARY), (5, ORDINARY), (6, ORDINARY)];
        let stack = layers.map(|(id, layer)| surface(id, 7, layer));
        let windows = [Described { is_modal: true, ..described(3) }, described(5), described(6)];
        assert_eq!(popup_ids(&stack, 5, &windows), [1, 3, 4]);
        assert_eq!(popup_ids(&stack, 6, &windows), [1, 3]);
        assert_eq!(popup_ids(&stack, 3, &windows), [1]);
    }

    #[test]
    fn a_click_passes_through_an_overlay_unless_that_answers() {
        let stack = [Surface { points: MONITOR, ..surface(1, 2, DOCK) }, surface(2, 7, ORDINARY)];
        let reached = |pid| hit(&stack, INSIDE, MONITOR, || pid).map(|surface| surface.id);
        assert_eq!([None, Some(7), Some(2)].map(reached), [Some(2), Some(2), Some(1)]);
    }

    #[test]
    fn a_palette_takes_the_click_when_nobody_answers() {
        let stack = [surface(1, 2, 3), surface(2, 7, ORDINARY)];
        assert_eq!(hit(&stack, INSIDE, MONITOR, || None), Some(&stack[0]));
        assert_eq!(hit(&stack, Point { x: 5, y: 5 }, MONITOR, || None), None);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn a_popup_is_never_another_applications_or_another_document(
            kinds in prop::collection::vec((1..3, prop::sample::select(vec![ORDINARY, 3, MENU]), any::<bool>()), 1..9),
        ) {
            let stack: Vec<_> = kinds.iter().zip(0..).map(|(kind, id)| surface(id, kind.0, kind.1)).collect();
            let windows: Vec<_> = kinds.iter().zip(0..).filter(|(kind, _)| kind.2).map(|(_, id)| described(id)).collect();
            for owner in &stack {
                for popup in popups(&stack, owner, &windows) {
                    prop_assert!(popup.pid == owner.pid && popup.id < owner.id && !popup.is_window(&windows));
                }
            }
        }
    }
}
