//! Synthetic keyboard and mouse input, and the state of the real devices.

use windows::Win32::Foundation::POINT;
use windows::Win32::UI::Input::KeyboardAndMouse::{
    GetAsyncKeyState, GetKeyboardLayout, HKL, INPUT, INPUT_0, INPUT_KEYBOARD, INPUT_MOUSE,
    KEYBD_EVENT_FLAGS, KEYBDINPUT, KEYEVENTF_EXTENDEDKEY, KEYEVENTF_KEYUP, KEYEVENTF_UNICODE,
    MAPVK_VK_TO_VSC, MOUSE_EVENT_FLAGS, MOUSEEVENTF_ABSOLUTE, MOUSEEVENTF_HWHEEL,
    MOUSEEVENTF_LEFTDOWN, MOUSEEVENTF_LEFTUP, MOUSEEVENTF_MIDDLEDOWN, MOUSEEVENTF_MIDDLEUP,
    MOUSEEVENTF_MOVE, MOUSEEVENTF_RIGHTDOWN, MOUSEEVENTF_RIGHTUP, MOUSEEVENTF_VIRTUALDESK,
    MOUSEEVENTF_WHEEL, MOUSEINPUT, MapVirtualKeyExW, SendInput, VIRTUAL_KEY, VK_CONTROL, VK_LWIN,
    VK_MENU, VK_RWIN, VK_SHIFT, VkKeyScanExW,
};
use windows::Win32::UI::WindowsAndMessaging::{
    GetCursorPos, GetSystemMetrics, SM_SWAPBUTTON, SetCursorPos, WHEEL_DELTA,
};
use windows::core::{Error, Result};

use crate::geometry::Point;

/// `VK_MENU` is Windows's name for Alt.
const MODIFIER_KEYS: [VIRTUAL_KEY; 5] = [VK_SHIFT, VK_CONTROL, VK_MENU, VK_LWIN, VK_RWIN];

/// Which way a key or a button moves.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Direction {
    /// It is pressed.
    Down,
    /// It is released.
    Up,
}

/// A physical mouse button, whatever the owner has set it to mean.
#[derive(Debug, Clone, Copy)]
pub enum MouseButton {
    /// The button on the left.
    Left,
    /// The wheel's button.
    Middle,
    /// The button on the right.
    Right,
}

/// The direction in which a mouse wheel scrolls.
#[derive(Debug, Clone, Copy)]
pub enum Wheel {
    /// A positive notch scrolls to the right.
    Horizontal,
    /// A positive notch scrolls up.
    Vertical,
}

/// A key of the keyboard, in all the ways that programs may look at it.
#[derive(Debug, Clone, Copy)]
pub struct PhysicalKey {
    /// The virtual-key code.
    pub virtual_key: u16,
    /// The code of the key's place, from [`KeyboardLayout::scan_code`].
    pub scan_code: u16,
    /// Whether this is the second key with that scan code, such as an arrow outside the keypad.
    pub is_extended: bool,
}

/// One event for [`send`].
#[repr(transparent)]
pub struct InputEvent(INPUT);

impl InputEvent {
    /// Presses or releases a key.
    pub fn key(key: PhysicalKey, direction: Direction) -> Self {
        let flags = if key.is_extended {
            KEYEVENTF_EXTENDEDKEY
        } else {
            KEYBD_EVENT_FLAGS(0)
        };
        Self::keyboard(key.virtual_key, key.scan_code, flags, direction)
    }

    /// Presses or releases an imaginary key that types one UTF-16 unit, whatever the layout.
    pub fn text_unit(unit: u16, direction: Direction) -> Self {
        // Such an event has the virtual-key code 0, and carries the unit in place of a scan code.
        Self::keyboard(0, unit, KEYEVENTF_UNICODE, direction)
    }

    /// Moves the pointer to a place in the virtual screen, whose sides each run from 0 to 65535.
    pub fn absolute_move(x: i32, y: i32) -> Self {
        let flags = MOUSEEVENTF_MOVE | MOUSEEVENTF_ABSOLUTE | MOUSEEVENTF_VIRTUALDESK;
        Self::mouse(MOUSEINPUT { dx: x, dy: y, ..mouse_input(flags) })
    }

    /// Moves the pointer by nothing, which still counts as input from this process.
    pub fn empty_move() -> Self {
        Self::mouse(mouse_input(MOUSEEVENTF_MOVE))
    }

    /// Presses or releases a mouse button.
    pub fn button(button: MouseButton, direction: Direction) -> Self {
        let flags = match (button, direction) {
            (MouseButton::Left, Direction::Down) => MOUSEEVENTF_LEFTDOWN,
            (MouseButton::Left, Direction::Up) => MOUSEEVENTF_LEFTUP,
            (MouseButton::Middle, Direction::Down) => MOUSEEVENTF_MIDDLEDOWN,
            (MouseButton::Middle, Direction::Up) => MOUSEEVENTF_MIDDLEUP,
            (MouseButton::Right, Direction::Down) => MOUSEEVENTF_RIGHTDOWN,
            (MouseButton::Right, Direction::Up) => MOUSEEVENTF_RIGHTUP,
        };
        Self::mouse(mouse_input(flags))
    }

    /// Turns a wheel by some notches.
    pub fn wheel(wheel: Wheel, notches: i32) -> Self {
        let flags = match wheel {
            Wheel::Horizontal => MOUSEEVENTF_HWHEEL,
            Wheel::Vertical => MOUSEEVENTF_WHEEL,
        };
        let distance = notches.saturating_mul(WHEEL_DELTA.cast_signed());
        Self::mouse(MOUSEINPUT { mouseData: distance.cast_unsigned(), ..mouse_input(flags) })
    }

    fn keyboard(key: u16, scan: u16, mut flags: KEYBD_EVENT_FLAGS, direction: Direction) -> Self {
        if direction == Direction::Up {
            flags |= KEYEVENTF_KEYUP;
        }
        let details = KEYBDINPUT {
            wVk: VIRTUAL_KEY(key),
            wScan: scan,
            dwFlags: flags,
            ..Default::default()
        };
        Self(INPUT { r#type: INPUT_KEYBOARD, Anonymous: INPUT_0 { ki: details } })
    }

    fn mouse(details: MOUSEINPUT) -> Self {
        Self(INPUT { r#type: INPUT_MOUSE, Anonymous: INPUT_0 { mi: details } })
    }
}

fn mouse_input(flags: MOUSE_EVENT_FLAGS) -> MOUSEINPUT {
    MOUSEINPUT { dwFlags: flags, ..Default::default() }
}

/// Sends events as one series, with no other input between them.
pub fn send(events: &[InputEvent]) -> Result<()> {
    if events.is_empty() {
        return Ok(());
    }
    // SAFETY: an `InputEvent` is a transparent wrapper of an `INPUT`.
    let inputs: &[INPUT] =
        unsafe { std::slice::from_raw_parts(events.as_ptr().cast(), events.len()) };
    // SAFETY: the size is that of the slice's elements.
    let sent_count = unsafe { SendInput(inputs, size_of::<INPUT>() as i32) };
    if sent_count as usize != events.len() {
        return Err(Error::from_thread());
    }
    Ok(())
}

/// The mapping between keys and characters. Each thread has its own.
#[derive(Clone, Copy)]
pub struct KeyboardLayout(HKL);

impl KeyboardLayout {
    /// Returns the layout of the current thread, for which Windows takes the thread id 0.
    pub fn of_this_thread() -> Self {
        // SAFETY: the call takes only a number.
        Self(unsafe { GetKeyboardLayout(0) })
    }

    /// Returns a thread's layout, or `None` if it cannot be read, as is the case for a console.
    pub fn of_thread(thread_id: u32) -> Option<Self> {
        // SAFETY: the call takes only a number.
        let layout = unsafe { GetKeyboardLayout(thread_id) };
        if layout.is_invalid() { None } else { Some(Self(layout)) }
    }

    /// Finds the key that types a UTF-16 unit, as `VkKeyScanEx` does.
    ///
    /// The result's low byte is the virtual-key code, and its high byte holds the modifiers. The
    /// result is -1 if no key types the unit.
    pub fn key_for(self, unit: u16) -> i16 {
        // SAFETY: the call takes a number, and a layout that Windows returned.
        unsafe { VkKeyScanExW(unit, self.0) }
    }

    /// Returns the code of the place that a virtual key has on this layout.
    pub fn scan_code(self, virtual_key: u16) -> u16 {
        // SAFETY: the call takes numbers, and a layout that Windows returned.
        unsafe { MapVirtualKeyExW(virtual_key.into(), MAPVK_VK_TO_VSC, Some(self.0)) as u16 }
    }
}

/// Says whether Shift, Control, Alt or a Windows key is down at this moment.
pub fn is_any_modifier_down() -> bool {
    MODIFIER_KEYS.into_iter().any(is_down)
}

fn is_down(key: VIRTUAL_KEY) -> bool {
    // SAFETY: the call takes only a number.
    let state = unsafe { GetAsyncKeyState(key.0.into()) };
    // The sign bit is set while the key is down.
    state < 0
}

/// Says whether the owner has swapped the meanings of the left and right mouse buttons.
pub fn are_buttons_swapped() -> bool {
    // SAFETY: the call takes a constant.
    unsafe { GetSystemMetrics(SM_SWAPBUTTON) != 0 }
}

/// Returns where the pointer is, or `None` while a secure screen, such as the lock screen, is up.
pub fn pointer_position() -> Option<Point> {
    let mut point = POINT::default();
    // SAFETY: the pointer is to a local.
    unsafe { GetCursorPos(&raw mut point) }.ok()?;
    Some(Point { x: point.x, y: point.y })
}

/// Puts the pointer on an exact pixel, without an input event.
pub fn set_pointer_position(point: Point) -> Result<()> {
    // SAFETY: the call takes only numbers.
    unsafe { SetCursorPos(point.x, point.y) }
}
