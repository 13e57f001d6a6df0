//! Which of the system's many top-level windows are windows to a person, and whose they are.

use crate::Rect;

/// The desktop's background, the taskbars, and the stand-in that Windows draws for a hung window.
const SHELL_CLASSES: &[&str] =
    &["Progman", "WorkerW", "Shell_TrayWnd", "Shell_SecondaryTrayWnd", "Ghost"];
const MENU_CLASS: &str = "#32768";
const SHADOW_CLASS: &str = "SysShadow";
/// Owners can change while they are being followed, and so form a ring.
const MAX_OWNERS: usize = 32;

#[derive(Debug, Clone)]
pub struct Facts {
    pub class: String,
    pub title: String,
    pub rect: Rect,
    pub is_visible: bool,
    /// On another virtual desktop, or a suspended Store application.
    pub is_cloaked: bool,
    pub is_tool: bool,
    /// Asks for a taskbar button, whatever else it is.
    pub is_app: bool,
    pub has_caption: bool,
    pub is_click_through: bool,
}

impl Facts {
    /// Toolkits keep windows of a single pixel for their own purposes.
    pub fn is_drawn(&self) -> bool {
        self.is_visible && !self.is_cloaked && self.rect.w > 1 && self.rect.h > 1
    }

    pub fn is_listed(&self) -> bool {
        let is_ordinary = !self.is_tool && (self.has_caption || !self.title.is_empty());
        self.is_drawn()
            && (self.is_app || is_ordinary)
            && !SHELL_CLASSES.contains(&self.class.as_str())
    }

    /// Menus, drop-down lists and tooltips often name no owner, and belong to their thread's active window.
    pub fn is_transient(&self) -> bool {
        self.class == MENU_CLASS || self.is_tool && !self.has_caption
    }

    pub fn can_be_popup(&self) -> bool {
        self.is_drawn() && self.class != SHADOW_CLASS
    }

    pub fn hides(&self, area: Rect) -> bool {
        self.can_be_popup() && !self.is_click_through && self.rect.intersect(area).is_some()
    }
}

/// The upper half counts a handle's reuses, and in time reaches the sign bit. Numbers near zero on either side
/// have meanings of their own, such as "every window".
pub fn handle_number(id: u64) -> Option<u32> {
    u32::try_from(id)
        .ok()
        .filter(|number| (1..0xFFFF).contains(&(number >> 16)))
}

/// The window, its owner, that one's owner and so on.
pub fn lineage<W>(
    window: Option<W>,
    owner_of: impl FnMut(&W) -> Option<W>,
) -> impl Iterator<Item = W> {
    std::iter::successors(window, owner_of).take(MAX_OWNERS)
}

/// `notepad` for `C:\Windows\notepad.exe`.
pub fn app_name(executable: &str) -> &str {
    let file = executable.rsplit('\\').next().unwrap_or_default();
    file.rsplit_once('.').map_or(file, |(stem, _)| stem)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn plain() -> Facts {
        Facts {
            class: "Notepad".into(),
            title: "Notes".into(),
            rect: Rect { x: -500, y: 0, w: 400, h: 300 },
            is_visible: true,
            is_cloaked: false,
            is_tool: false,
            is_app: false,
            has_caption: true,
            is_click_through: false,
        }
    }

    #[test]
    fn only_what_a_person_calls_a_window_is_listed() {
        let listed = [
            plain(),
            Facts { title: String::new(), ..plain() },
            Facts { has_caption: false, ..plain() },
            Facts { is_tool: true, is_app: true, ..plain() },
        ];
        let left_out = [
            Facts { is_visible: false, ..plain() },
            Facts { is_cloaked: true, is_app: true, ..plain() },
            Facts { is_tool: true, ..plain() },
            Facts { rect: Rect { w: 0, ..plain().rect }, ..plain() },
            Facts { class: "Progman".into(), ..plain() },
            Facts { has_caption: false, title: String::new(), ..plain() },
        ];
        assert!(listed.iter().all(Facts::is_listed));
        assert!(!left_out.iter().any(Facts::is_listed));
    }

    #[test]
    fn a_menu_is_transient_and_a_palette_is_not() {
        assert!(Facts { class: MENU_CLASS.into(), ..plain() }.is_transient());
        assert!(!Facts { is_tool: true, ..plain() }.is_transient());
    }

    #[test]
    fn overlays_and_shadows_hide_nothing() {
        let area = plain().rect;
        assert!(plain().hides(area) && !plain().hides(Rect { x: -100, ..area }));
        assert!(!Facts { is_click_through: true, ..plain() }.hides(area));
        assert!(!Facts { class: SHADOW_CLASS.into(), ..plain() }.hides(area));
    }

    #[test]
    fn a_handle_may_be_negative_but_not_special() {
        assert_eq!([0x1_0010, 0xC8D3_0DE2].map(handle_number), [Some(0x1_0010), Some(0xC8D3_0DE2)]);
        assert_eq!(
            [0, 0xFFFF, 0xFFFF_FFFD, 0xFFFF_FFFF, 0x1_0001_0010].map(handle_number),
            [None; 5]
        );
    }

    #[test]
    fn a_ring_of_owners_ends() {
        assert_eq!(lineage(Some(0), |window| Some(1 - window)).count(), MAX_OWNERS);
    }

    #[test]
    fn an_application_is_named_after_its_executable() {
        assert_eq!(
            [r"C:\v1.2\Code.Insiders.EXE", r"C:\v1.2\run", ""].map(app_name),
            ["Code.Insiders", "run", ""]
        );
    }
}
