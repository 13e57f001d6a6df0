//! Synthetic keyboard and mouse input, as Quartz events.
//!
//! Each constructor returns `None` if macOS will not make the event.
//!
//! Quartz is macOS's window system. Positions are in points, from the primary monitor's top left
//! corner.

use objc2_core_foundation::CFRetained;
use objc2_core_graphics::{
    CGEvent, CGEventField, CGEventFlags, CGEventSource, CGEventSourceStateID, CGEventTapLocation,
    CGEventType, CGMouseButton, CGScrollEventUnit,
};

use crate::geometry::Point;

/// A button of the mouse.
#[derive(Debug, Clone, Copy)]
pub enum MouseButton {
    /// The primary button.
    Left,
    /// The wheel's button.
    Middle,
    /// The secondary button.
    Right,
}

/// What happens to a mouse button.
#[derive(Debug, Clone, Copy)]
pub enum ButtonPhase {
    /// It is pressed.
    Down,
    /// The pointer moves while it is held.
    Dragged,
    /// It is released.
    Up,
}

/// An input event that has not been posted yet.
pub struct Event(CFRetained<CGEvent>);

/// Returns where the pointer is.
pub fn pointer_position() -> Option<Point> {
    let blank_event = CGEvent::new(source().as_deref())?;
    Some(CGEvent::location(Some(&blank_event)))
}

impl Event {
    /// Makes a move of the pointer with no button down.
    pub fn pointer_move(to: Point) -> Option<Self> {
        // Quartz requires a button, and ignores it for this kind of event.
        Self::mouse(CGEventType::MouseMoved, to, CGMouseButton::Left)
    }

    /// Makes a press, drag or release. `click_count` is 2 for the second click of a double click.
    pub fn button(
        button: MouseButton,
        phase: ButtonPhase,
        position: Point,
        click_count: i64,
    ) -> Option<Self> {
        let kind = match (button, phase) {
            (MouseButton::Left, ButtonPhase::Down) => CGEventType::LeftMouseDown,
            (MouseButton::Left, ButtonPhase::Dragged) => CGEventType::LeftMouseDragged,
            (MouseButton::Left, ButtonPhase::Up) => CGEventType::LeftMouseUp,
            (MouseButton::Middle, ButtonPhase::Down) => CGEventType::OtherMouseDown,
            (MouseButton::Middle, ButtonPhase::Dragged) => CGEventType::OtherMouseDragged,
            (MouseButton::Middle, ButtonPhase::Up) => CGEventType::OtherMouseUp,
            (MouseButton::Right, ButtonPhase::Down) => CGEventType::RightMouseDown,
            (MouseButton::Right, ButtonPhase::Dragged) => CGEventType::RightMouseDragged,
            (MouseButton::Right, ButtonPhase::Up) => CGEventType::RightMouseUp,
        };
        let button = match button {
            MouseButton::Left => CGMouseButton::Left,
            MouseButton::Middle => CGMouseButton::Center,
            MouseButton::Right => CGMouseButton::Right,
        };

        let mut event = Self::mouse(kind, position, button)?;
        event.set_field(CGEventField::MouseEventClickState, click_count);
        Some(event)
    }

    /// Makes a turn of the wheel, by lines of text.
    pub fn wheel(lines_up: i32, lines_left: i32) -> Option<Self> {
        const AXIS_COUNT: u32 = 2;

        // The last argument is for a third axis, which is not used.
        let event = CGEvent::new_scroll_wheel_event2(
            source().as_deref(),
            CGScrollEventUnit::Line,
            AXIS_COUNT,
            lines_up,
            lines_left,
            0,
        )?;
        Some(Self(event))
    }

    /// Makes the press of a key. If the key is a modifier, Quartz makes a "flags changed" event.
    pub fn key_down(key_code: u16) -> Option<Self> {
        let is_down = true;
        CGEvent::new_keyboard_event(source().as_deref(), key_code, is_down).map(Self)
    }

    /// Makes the release of a key.
    pub fn key_up(key_code: u16) -> Option<Self> {
        let is_down = false;
        CGEvent::new_keyboard_event(source().as_deref(), key_code, is_down).map(Self)
    }

    /// States how far a move has gone, in points to the right and down.
    pub fn set_distance(&mut self, right: i64, down: i64) {
        self.set_field(CGEventField::MouseEventDeltaX, right);
        self.set_field(CGEventField::MouseEventDeltaY, down);
    }

    /// Has a key event type this character, whatever its key would type on the layout.
    pub fn set_character(&mut self, character: char) {
        let mut buffer = [0; 2];
        let units = character.encode_utf16(&mut buffer);
        // SAFETY: the buffer comes with its length, and is copied.
        unsafe {
            CGEvent::keyboard_set_unicode_string(Some(&self.0), units.len() as _, units.as_ptr());
        }
    }

    /// Posts the event as if a device had sent it.
    ///
    /// `modifier_flags` replace those of the real keyboard, so that neither Caps Lock nor the
    /// owner's hand changes the event.
    pub fn post(self, modifier_flags: u64) {
        CGEvent::set_flags(Some(&self.0), CGEventFlags::from_bits_retain(modifier_flags));
        CGEvent::post(CGEventTapLocation::HIDEventTap, Some(&self.0));
    }

    fn mouse(kind: CGEventType, position: Point, button: CGMouseButton) -> Option<Self> {
        CGEvent::new_mouse_event(source().as_deref(), kind, position, button).map(Self)
    }

    fn set_field(&mut self, field: CGEventField, value: i64) {
        CGEvent::set_integer_value_field(Some(&self.0), field, value);
    }
}

fn source() -> Option<CFRetained<CGEventSource>> {
    let source = CGEventSource::new(CGEventSourceStateID::CombinedSessionState);
    // By default each event would block the owner's own mouse and keyboard for a moment.
    CGEventSource::set_local_events_suppression_interval(source.as_deref(), 0.0);
    source
}
