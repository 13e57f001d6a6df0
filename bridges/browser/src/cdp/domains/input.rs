//! The `Input` domain: mouse and keyboard events, which a page cannot tell from a person's.

use schemars::JsonSchema;
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};

use crate::cdp::command::Command;

/// The left button's bit in the set of buttons that are held down.
const LEFT_BUTTON_BIT: u8 = 1;

/// A point in a tab's view, in CSS pixels from its top left corner.
#[derive(Clone, Copy, Serialize)]
pub struct Point {
    pub x: f64,
    pub y: f64,
}

/// A set of modifier keys, as the protocol's bit field.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Modifiers(u8);

impl Modifiers {
    pub const NONE: Self = Self(0);
    pub const ALT: Self = Self(1);
    pub const CONTROL: Self = Self(2);
    pub const META: Self = Self(4);
    pub const SHIFT: Self = Self(8);

    /// Adds the modifiers of `other` to this set.
    pub fn insert(&mut self, other: Self) {
        self.0 |= other.0;
    }

    /// Says whether this set has all the modifiers of `other`.
    pub fn contains(self, other: Self) -> bool {
        (self.0 & other.0) == other.0
    }
}

/// A button of the mouse.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum MouseButton {
    #[default]
    Left,
    Middle,
    Right,
}

/// The details that are sent both when a button is pressed and when it is released.
#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Click {
    pub button: MouseButton,
    /// Which click of a double or triple click this is, from 1.
    pub click_count: u8,
    pub modifiers: Modifiers,
}

impl Click {
    /// A single click of the left button, with no modifier.
    pub const PLAIN: Self =
        Self { button: MouseButton::Left, click_count: 1, modifiers: Modifiers::NONE };
}

/// Sends one mouse event to the page.
#[derive(Serialize)]
pub struct DispatchMouseEvent {
    #[serde(flatten)]
    action: MouseAction,
    #[serde(flatten)]
    point: Point,
}

impl Command for DispatchMouseEvent {
    const METHOD: &'static str = "Input.dispatchMouseEvent";
    type Reply = IgnoredAny;
}

impl DispatchMouseEvent {
    /// Moves the mouse with no button held.
    pub fn move_to(point: Point) -> Self {
        Self { action: MouseAction::Move, point }
    }

    /// Moves the mouse with its left button held.
    pub fn drag_to(point: Point) -> Self {
        let action =
            MouseAction::Drag { button: MouseButton::Left, held_button_bits: LEFT_BUTTON_BIT };
        Self { action, point }
    }

    /// Presses a button.
    pub fn press(point: Point, click: Click) -> Self {
        Self { action: MouseAction::Press(click), point }
    }

    /// Releases a button.
    pub fn release(point: Point, click: Click) -> Self {
        Self { action: MouseAction::Release(click), point }
    }

    /// Turns the wheel, to scroll right by `delta_x` and down by `delta_y` pixels.
    pub fn wheel(point: Point, delta_x: f64, delta_y: f64) -> Self {
        Self { action: MouseAction::Wheel { delta_x, delta_y }, point }
    }
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all_fields = "camelCase")]
enum MouseAction {
    #[serde(rename = "mouseMoved")]
    Move,
    #[serde(rename = "mouseMoved")]
    Drag {
        button: MouseButton,
        #[serde(rename = "buttons")]
        held_button_bits: u8,
    },
    #[serde(rename = "mousePressed")]
    Press(Click),
    #[serde(rename = "mouseReleased")]
    Release(Click),
    #[serde(rename = "mouseWheel")]
    Wheel { delta_x: f64, delta_y: f64 },
}

/// Sends one key event to the page.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct DispatchKeyEvent<'a> {
    #[serde(rename = "type")]
    pub kind: KeyEventKind,
    pub modifiers: Modifiers,
    /// The key's meaning, as in the DOM's `KeyboardEvent.key`.
    pub key: &'a str,
    /// The key's position, as in the DOM's `KeyboardEvent.code`.
    pub code: &'a str,
    pub windows_virtual_key_code: u32,
    /// The text that the key types.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub text: Option<&'a str>,
    /// The editing commands that the key runs, such as `selectAll`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub commands: Vec<&'static str>,
}

impl Command for DispatchKeyEvent<'_> {
    const METHOD: &'static str = "Input.dispatchKeyEvent";
    type Reply = IgnoredAny;
}

/// What a key does in a [`DispatchKeyEvent`].
#[derive(Serialize)]
pub enum KeyEventKind {
    /// The key goes down and types text.
    #[serde(rename = "keyDown")]
    DownWithText,
    /// The key goes down and types nothing.
    #[serde(rename = "rawKeyDown")]
    Down,
    /// The key comes up.
    #[serde(rename = "keyUp")]
    Up,
}

/// Inserts text at the caret, as an input method would.
#[derive(Serialize)]
pub struct InsertText<'a> {
    pub text: &'a str,
}

impl Command for InsertText<'_> {
    const METHOD: &'static str = "Input.insertText";
    type Reply = IgnoredAny;
}

/// Chooses whether the page's drags are reported to the bridge, instead of being handed to the
/// operating system.
#[derive(Serialize)]
pub struct SetInterceptDrags {
    pub enabled: bool,
}

impl Command for SetInterceptDrags {
    const METHOD: &'static str = "Input.setInterceptDrags";
    type Reply = IgnoredAny;
}

/// What an intercepted drag carries. The bridge passes it back to the browser unread.
#[derive(Clone, Serialize, Deserialize)]
pub struct DragData(serde_json::Value);

/// Sends one event of an intercepted drag to the page.
#[derive(Serialize)]
pub struct DispatchDragEvent<'a> {
    #[serde(rename = "type")]
    pub kind: DragEventKind,
    #[serde(flatten)]
    pub point: Point,
    pub data: &'a DragData,
}

impl Command for DispatchDragEvent<'_> {
    const METHOD: &'static str = "Input.dispatchDragEvent";
    type Reply = IgnoredAny;
}

/// A step of dropping what is dragged.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub enum DragEventKind {
    DragEnter,
    DragOver,
    Drop,
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_mouse_event_is_one_flat_object() {
        let point = Point { x: 1.5, y: 2.5 };

        assert_eq!(
            json!(DispatchMouseEvent::move_to(point)),
            json!({ "type": "mouseMoved", "x": 1.5, "y": 2.5 })
        );
        assert_eq!(
            json!(DispatchMouseEvent::press(point, Click::PLAIN)),
            json!({
                "type": "mousePressed", "x": 1.5, "y": 2.5,
                "button": "left", "clickCount": 1, "modifiers": 0,
            })
        );
    }
}
