//! Making and posting Quartz events.

use objc2_core_foundation::{CFRetained, CGPoint};
use objc2_core_graphics::{
    CGEvent, CGEventField, CGEventFlags, CGEventSource, CGEventSourceStateID, CGEventTapLocation,
    CGEventType, CGMouseButton, CGScrollEventUnit,
};

use super::failed;
use crate::os::macos_rules::grid::Spot;
use crate::os::macos_rules::keyboard::Stroke;
use crate::{Button, Result};

pub struct Event(CFRetained<CGEvent>);

#[derive(Clone, Copy)]
pub enum Phase {
    Down,
    Dragged,
    Up,
}

pub fn pointer() -> Result<Spot> {
    let CGPoint { x, y } = CGEvent::location(Some(&Event::new(CGEvent::new)?.0));
    Ok(Spot { x, y })
}

impl Event {
    fn new(
        make: impl FnOnce(Option<&CGEventSource>) -> Option<CFRetained<CGEvent>>,
    ) -> Result<Self> {
        let source = CGEventSource::new(CGEventSourceStateID::CombinedSessionState);
        // The owner's own mouse and keyboard must go on working.
        CGEventSource::set_local_events_suppression_interval(source.as_deref(), 0.0);
        make(source.as_deref())
            .map(Self)
            .ok_or_else(|| failed("macOS would not make an input event"))
    }

    fn mouse(kind: CGEventType, at: Spot, button: CGMouseButton) -> Result<Self> {
        Self::new(|source| CGEvent::new_mouse_event(source, kind, CGPoint::new(at.x, at.y), button))
    }

    pub fn moved(to: Spot) -> Result<Self> {
        Self::mouse(CGEventType::MouseMoved, to, CGMouseButton::Left)
    }

    pub fn button(button: Button, phase: Phase, at: Spot, click_count: i64) -> Result<Self> {
        use CGEventType as Kind;
        let (button, down, dragged, up) = match button {
            Button::Left => (
                CGMouseButton::Left,
                Kind::LeftMouseDown,
                Kind::LeftMouseDragged,
                Kind::LeftMouseUp,
            ),
            Button::Right => (
                CGMouseButton::Right,
                Kind::RightMouseDown,
                Kind::RightMouseDragged,
                Kind::RightMouseUp,
            ),
            Button::Middle => (
                CGMouseButton::Center,
                Kind::OtherMouseDown,
                Kind::OtherMouseDragged,
                Kind::OtherMouseUp,
            ),
        };
        let kind = match phase {
            Phase::Down => down,
            Phase::Dragged => dragged,
            Phase::Up => up,
        };
        Ok(Self::mouse(kind, at, button)?.with(CGEventField::MouseEventClickState, click_count))
    }

    pub fn wheel(up: i32, left: i32) -> Result<Self> {
        Self::new(|source| {
            CGEvent::new_scroll_wheel_event2(source, CGScrollEventUnit::Line, 2, up, left, 0)
        })
    }

    /// For a modifier's code, Quartz makes it a change of flags.
    pub fn key(stroke: Stroke, is_down: bool) -> Result<Self> {
        Self::new(|source| CGEvent::new_keyboard_event(source, stroke.code, is_down))
    }

    fn with(self, field: CGEventField, value: i64) -> Self {
        CGEvent::set_integer_value_field(Some(&self.0), field, value);
        self
    }

    /// Views that orbit or pan read how far the pointer went, rather than where it is.
    pub fn travelling(self, from: Spot, to: Spot) -> Self {
        self.with(CGEventField::MouseEventDeltaX, (to.x.round() - from.x.round()) as i64)
            .with(CGEventField::MouseEventDeltaY, (to.y.round() - from.y.round()) as i64)
    }

    pub fn spelling(self, character: char) -> Self {
        let mut buffer = [0; 2];
        let units = character.encode_utf16(&mut buffer);
        // SAFETY: the buffer has that length, and is copied.
        unsafe {
            CGEvent::keyboard_set_unicode_string(Some(&self.0), units.len() as _, units.as_ptr())
        };
        self
    }

    /// The flags replace those of the real keyboard, so that Caps Lock or the owner's hand changes nothing.
    pub fn post(self, flags: u64) {
        CGEvent::set_flags(Some(&self.0), CGEventFlags::from_bits_retain(flags));
        CGEvent::post(CGEventTapLocation::HIDEventTap, Some(&self.0));
    }
}
