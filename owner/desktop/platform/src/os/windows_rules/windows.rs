//! Which of the system's many top-level windows a person would call windows, and which window owns
//! which.

use std::ops::Range;

use crate::Rect;

/// The desktop's background, the taskbars, and the stand-in that Windows draws for a hung window.
const SHELL_CLASSES: &[&str] =
    &["Progman", "WorkerW", "Shell_TrayWnd", "Shell_SecondaryTrayWnd", "Ghost"];
const MENU_CLASS: &str = "#32768";
const SHADOW_CLASS: &str = "SysShadow";
/// The limit on a chain of owners. They can change while the chain is being followed, and so seem
/// to form a loop.
const MAX_OWNERS: usize = 32;
/// The values that the upper 16 bits of a real window's handle can have. Those bits count how often
/// the handle has been reused.
///
/// With 0 or 0xFFFF there, the handle is a small positive or negative number. Windows gives such
/// numbers special meanings, such as "every window".
const REUSE_COUNTS: Range<u32> = 1..0xFFFF;

/// What the window system says of a top-level window.
#[derive(Debug, Clone)]
pub struct WindowProperties {
    pub class: String,
    pub title: String,
    pub rect: Rect,
    pub is_visible: bool,
    /// Whether it is on another virtual desktop, or is a suspended Store application.
    pub is_cloaked: bool,
    /// Whether it is a palette, a tooltip or the like.
    pub is_tool: bool,
    /// Whether it asks for a taskbar button, whatever else it is.
    pub is_app: bool,
    /// Whether it has a title bar.
    pub has_caption: bool,
    pub is_click_through: bool,
}

impl WindowProperties {
    /// Says whether anything of it can be seen. Toolkits keep one-pixel windows for themselves.
    pub fn is_drawn(&self) -> bool {
        self.is_visible && !self.is_cloaked && self.rect.w > 1 && self.rect.h > 1
    }

    /// Says whether a person would call it a window.
    pub fn is_listed(&self) -> bool {
        let is_of_shell = SHELL_CLASSES.contains(&self.class.as_str());
        if is_of_shell || !self.is_drawn() {
            return false;
        }
        let is_titled = self.has_caption || !self.title.is_empty();
        let is_ordinary = is_titled && !self.is_tool;
        self.is_app || is_ordinary
    }

    /// Says whether it is a menu, a drop-down list or a tooltip. These often name no owner.
    pub fn is_transient(&self) -> bool {
        self.class == MENU_CLASS || (self.is_tool && !self.has_caption)
    }

    pub fn can_be_popup(&self) -> bool {
        self.is_drawn() && self.class != SHADOW_CLASS
    }

    /// Says whether it would hide a part of `area` if it lay above that area.
    pub fn covers(&self, area: Rect) -> bool {
        self.can_be_popup() && !self.is_click_through && self.rect.intersect(area).is_some()
    }
}

/// Returns the handle that a window id stands for, unless no real window can have that number.
pub fn handle_number(id: u64) -> Option<u32> {
    let number = u32::try_from(id).ok()?;
    let reuse_count = number >> 16;
    if REUSE_COUNTS.contains(&reuse_count) {
        Some(number)
    } else {
        None
    }
}

/// Returns the window, then its owner, then that one's owner, and so on.
pub fn ownership_chain<W>(
    window: W,
    owner_of: impl FnMut(&W) -> Option<W>,
) -> impl Iterator<Item = W> {
    std::iter::successors(Some(window), owner_of).take(MAX_OWNERS)
}

/// Names an application after its executable, such as `notepad` for `C:\Windows\notepad.exe`.
pub fn app_name(executable: &str) -> &str {
    let file_name = executable.rsplit('\\').next().unwrap_or_default();
    match file_name.rsplit_once('.') {
        Some((stem, _extension)) => stem,
        None => file_name,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn notepad() -> WindowProperties {
        WindowProperties {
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
    fn what_a_person_calls_a_window_is_listed() {
        for window in [
            notepad(),
            WindowProperties { title: String::new(), ..notepad() },
            WindowProperties { has_caption: false, ..notepad() },
            WindowProperties { is_tool: true, is_app: true, ..notepad() },
        ] {
            assert!(window.is_listed(), "{window:?}");
        }
    }

    #[test]
    fn hidden_windows_palettes_and_the_shell_are_not_listed() {
        for window in [
            WindowProperties { is_visible: false, ..notepad() },
            WindowProperties { is_cloaked: true, is_app: true, ..notepad() },
            WindowProperties { is_tool: true, ..notepad() },
            WindowProperties { rect: Rect { w: 0, ..notepad().rect }, ..notepad() },
            WindowProperties { class: "Progman".into(), ..notepad() },
            WindowProperties { has_caption: false, title: String::new(), ..notepad() },
        ] {
            assert!(!window.is_listed(), "{window:?}");
        }
    }

    #[test]
    fn a_menu_is_transient_and_a_palette_is_not() {
        assert!(WindowProperties { class: MENU_CLASS.into(), ..notepad() }.is_transient());
        assert!(!WindowProperties { is_tool: true, ..notepad() }.is_transient());
    }

    #[test]
    fn overlays_and_shadows_cover_nothing() {
        let area = notepad().rect;

        assert!(notepad().covers(area));
        // This area begins where the window ends.
        assert!(!notepad().covers(Rect { x: -100, ..area }));
        assert!(!WindowProperties { is_click_through: true, ..notepad() }.covers(area));
        assert!(!WindowProperties { class: SHADOW_CLASS.into(), ..notepad() }.covers(area));
    }

    #[test]
    fn a_handle_may_be_negative_but_not_special() {
        assert_eq!(handle_number(0x1_0010), Some(0x1_0010));
        // This one is negative as a signed number.
        assert_eq!(handle_number(0xC8D3_0DE2), Some(0xC8D3_0DE2));
        // The first four have 0 or 0xFFFF in their upper 16 bits, and the last exceeds 32 bits.
        for id in [0, 0xFFFF, 0xFFFF_FFFD, 0xFFFF_FFFF, 0x1_0001_0010] {
            assert_eq!(handle_number(id), None, "{id:x}");
        }
    }

    #[test]
    fn a_loop_of_owners_ends() {
        // The windows numbered 0 and 1 own each other.
        let chain = ownership_chain(0, |window| Some(1 - window));

        assert_eq!(chain.count(), MAX_OWNERS);
    }

    #[test]
    fn an_application_is_named_after_its_executable() {
        assert_eq!(app_name(r"C:\v1.2\Code.Insiders.EXE"), "Code.Insiders");
        assert_eq!(app_name(r"C:\v1.2\run"), "run");
        assert_eq!(app_name(""), "");
    }
}
