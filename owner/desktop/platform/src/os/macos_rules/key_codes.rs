//! macOS's virtual key codes, and the modifier flags that go with them.

use crate::Key;

pub const NO_FLAGS: u64 = 0;
// The first number is the modifier's own bit. The second says that its left-hand key is the one
// that is down, which terminals and virtual machines read.
pub const SHIFT: u64 = 0x2_0000 | 0x02;
pub const CONTROL: u64 = 0x4_0000 | 0x01;
pub const OPTION: u64 = 0x8_0000 | 0x20;
pub const COMMAND: u64 = 0x10_0000 | 0x08;
// A real keyboard sets these for some keys, and system shortcuts such as ctrl+left require them.
pub const KEYPAD: u64 = 0x20_0000;
pub const FUNCTION: u64 = 0x80_0000;

pub const RETURN: Stroke = Stroke::new(36, NO_FLAGS);
pub const TAB: Stroke = Stroke::new(48, NO_FLAGS);

/// The codes of F1 to F20, in that order.
const FUNCTION_KEYS: [u16; 20] =
    [122, 120, 99, 118, 96, 97, 98, 100, 101, 109, 103, 111, 105, 107, 113, 106, 64, 79, 80, 90];

/// A key, with the modifier flags that its event carries.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Stroke {
    pub code: u16,
    pub flags: u64,
}

impl Stroke {
    pub const fn new(code: u16, flags: u64) -> Self {
        Self { code, flags }
    }
}

/// Returns the stroke of a key that is in the same place on every layout.
///
/// Returns `None` for a character, and for a key that macOS does not have.
pub fn fixed_stroke(key: Key) -> Option<Stroke> {
    let stroke = match key {
        Key::Control => Stroke::new(59, CONTROL),
        Key::Shift => Stroke::new(56, SHIFT),
        Key::Alt => Stroke::new(58, OPTION),
        Key::Meta => Stroke::new(55, COMMAND),
        Key::Enter => RETURN,
        Key::Tab => TAB,
        Key::Escape => Stroke::new(53, NO_FLAGS),
        Key::Space => Stroke::new(49, NO_FLAGS),
        Key::Backspace => Stroke::new(51, NO_FLAGS),
        Key::Menu => Stroke::new(110, NO_FLAGS),
        Key::Delete => Stroke::new(117, FUNCTION),
        Key::Home => Stroke::new(115, FUNCTION),
        Key::End => Stroke::new(119, FUNCTION),
        Key::PageUp => Stroke::new(116, FUNCTION),
        Key::PageDown => Stroke::new(121, FUNCTION),
        Key::Left => Stroke::new(123, FUNCTION | KEYPAD),
        Key::Right => Stroke::new(124, FUNCTION | KEYPAD),
        Key::Down => Stroke::new(125, FUNCTION | KEYPAD),
        Key::Up => Stroke::new(126, FUNCTION | KEYPAD),
        Key::Function(number) => {
            let index = usize::from(number).checked_sub(1)?;
            Stroke::new(*FUNCTION_KEYS.get(index)?, FUNCTION)
        }
        // A Mac has the Help key in Insert's place. It is not used, because after Help an
        // application takes no keys until the next click.
        Key::Insert | Key::Character(_) => return None,
    };
    Some(stroke)
}
