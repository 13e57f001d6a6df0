//! Virtual key codes, and the modifier flags that every event has to carry.

use crate::{Error, ErrorKind, Key, Result};

// Each has the bit of the left-hand key too, which terminals and virtual machines read.
const SHIFT: u64 = 0x2_0000 | 0x02;
const CONTROL: u64 = 0x4_0000 | 0x01;
const OPTION: u64 = 0x8_0000 | 0x20;
const COMMAND: u64 = 0x10_0000 | 0x08;
// A real keyboard sets these for some keys, and system shortcuts such as ctrl+left require them.
const KEYPAD: u64 = 0x20_0000;
const FUNCTION: u64 = 0x80_0000;

const FUNCTION_KEYS: [u16; 20] =
    [122, 120, 99, 118, 96, 97, 98, 100, 101, 109, 103, 111, 105, 107, 113, 106, 64, 79, 80, 90];
const RETURN: Stroke = Stroke { code: 36, flags: 0 };
const TAB: Stroke = Stroke { code: 48, flags: 0 };

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Stroke {
    pub code: u16,
    pub flags: u64,
}

/// Which key gives which character, plainest stroke first.
#[derive(Default)]
pub struct Layout(Vec<(char, Stroke)>);

impl Layout {
    /// `translate` gives the character of a key code under the modifier bits that `UCKeyTranslate` takes.
    pub fn read(translate: impl Fn(u16, u32) -> Option<char>) -> Self {
        let levels = [(0, 0), (2, SHIFT), (8, OPTION), (10, SHIFT | OPTION), (1, COMMAND)];
        // The main block and the two extra keys of a Japanese keyboard. Applications tell the keypad apart.
        let strokes = levels.into_iter().flat_map(|(bits, flags)| {
            (0..=50)
                .chain([93, 94])
                .map(move |code| (bits, Stroke { code, flags }))
        });
        Self(
            strokes
                .filter_map(|(bits, stroke)| Some((translate(stroke.code, bits)?, stroke)))
                .collect(),
        )
    }

    fn find(&self, character: char, passes: impl Fn(u64) -> bool) -> Option<Stroke> {
        self.0
            .iter()
            .find(|(given, stroke)| *given == character && passes(stroke.flags))
            .map(|found| found.1)
    }

    /// The key to strike for a character of a text, and whether the event must spell the character out.
    pub fn for_text(&self, character: char) -> (Stroke, bool) {
        match character {
            '\n' => (RETURN, false),
            '\t' => (TAB, false),
            // Never with Option, which a terminal may take for Meta.
            _ => (
                self.find(character, |flags| flags & !SHIFT == 0)
                    .unwrap_or(Stroke { code: 0, flags: 0 }),
                true,
            ),
        }
    }
}

/// The keys that this program has down.
#[derive(Default)]
pub struct Held(Vec<(Key, Stroke)>);

impl Held {
    pub fn flags(&self) -> u64 {
        self.0
            .iter()
            .filter(|(key, _)| key.is_modifier())
            .fold(0, |flags, (_, stroke)| flags | stroke.flags)
    }

    /// The event to post. `layouts` gives the current one, then the Latin one that shortcuts fall back on.
    pub fn press(
        &mut self,
        key: Key,
        layouts: impl FnOnce() -> Result<[Layout; 2]>,
    ) -> Result<Stroke> {
        let (code, flags) = match key {
            Key::Control => (59, CONTROL),
            Key::Shift => (56, SHIFT),
            Key::Alt => (58, OPTION),
            Key::Meta => (55, COMMAND),
            Key::Enter => (RETURN.code, 0),
            Key::Tab => (TAB.code, 0),
            Key::Escape => (53, 0),
            Key::Space => (49, 0),
            Key::Backspace => (51, 0),
            Key::Menu => (110, 0),
            Key::Delete => (117, FUNCTION),
            // The key in its place is Help, after which an application takes no keys until a click.
            Key::Insert => return Err(no_such(key)),
            Key::Home => (115, FUNCTION),
            Key::End => (119, FUNCTION),
            Key::PageUp => (116, FUNCTION),
            Key::PageDown => (121, FUNCTION),
            Key::Left => (123, FUNCTION | KEYPAD),
            Key::Right => (124, FUNCTION | KEYPAD),
            Key::Down => (125, FUNCTION | KEYPAD),
            Key::Up => (126, FUNCTION | KEYPAD),
            Key::Function(number) => {
                let code = FUNCTION_KEYS.get(usize::from(number).wrapping_sub(1));
                (*code.ok_or_else(|| no_such(key))?, FUNCTION)
            }
            Key::Character(character) => self.look_up(character, &layouts()?)?,
        };
        self.release(key);
        self.0.push((key, Stroke { code, flags }));
        Ok(Stroke { code, flags: flags | self.flags() })
    }

    /// The event to post, if the key was down. It is the key that was pressed, whatever the layout is now.
    pub fn release(&mut self, key: Key) -> Option<Stroke> {
        let (_, stroke) = self.0.extract_if(.., |(held, _)| *held == key).last()?;
        // The last event's flags linger, and with Fn left on a letter is a system shortcut.
        Some(Stroke { code: stroke.code, flags: self.flags() })
    }

    fn look_up(&self, character: char, layouts: &[Layout]) -> Result<(u16, u64)> {
        // Some layouts move their letters while Command is down.
        let is_command = self.flags() & COMMAND != 0;
        let within = |layout: &Layout| {
            let moved = layout.find(character, |flags| is_command && flags == COMMAND);
            moved.or_else(|| layout.find(character, |flags| flags != COMMAND))
        };
        layouts
            .iter()
            .find_map(within)
            .map(|stroke| (stroke.code, stroke.flags))
            .ok_or_else(|| {
                Error::new(
                    ErrorKind::Untypeable,
                    format!("the keyboard layout has no key for {character:?}"),
                )
                .with_remedy("Type it as text instead.")
            })
    }
}

fn no_such(key: Key) -> Error {
    Error::new(ErrorKind::Untypeable, format!("macOS has no {key} key"))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn layout(keys: &[(u16, u32, char)]) -> Layout {
        Layout::read(|code, bits| {
            keys.iter()
                .find(|key| (key.0, key.1) == (code, bits))
                .map(|key| key.2)
        })
    }

    fn french() -> Layout {
        layout(&[
            (12, 0, 'a'),
            (12, 2, 'A'),
            (12, 1, 'a'),
            (18, 0, '&'),
            (18, 2, '1'),
            (23, 8, '{'),
        ])
    }

    fn chord(keys: &[Key], layouts: impl Fn() -> [Layout; 2]) -> Result<Stroke> {
        let mut held = Held::default();
        keys.iter()
            .map(|&key| held.press(key, || Ok(layouts())))
            .last()
            .unwrap()
    }

    #[test]
    fn a_chord_follows_the_layout_and_adds_the_modifiers_that_its_character_needs() {
        let press =
            |character| chord(&[Key::Meta, Key::Character(character)], || [french(), french()]);
        assert_eq!(press('a'), Ok(Stroke { code: 12, flags: COMMAND }));
        assert_eq!(press('1'), Ok(Stroke { code: 18, flags: COMMAND | SHIFT }));
        assert_eq!(press('中').unwrap_err().kind, ErrorKind::Untypeable);
    }

    #[test]
    fn command_may_move_the_letters() {
        let dvorak = || [layout(&[(34, 0, 'c'), (8, 1, 'c')]), Layout::default()];
        assert_eq!(chord(&[Key::Meta, Key::Character('c')], dvorak).unwrap().code, 8);
        assert_eq!(chord(&[Key::Control, Key::Character('c')], dvorak).unwrap().code, 34);
    }

    #[test]
    fn a_layout_without_latin_letters_falls_back() {
        let russian = || [layout(&[(0, 0, 'ф')]), french()];
        assert_eq!(chord(&[Key::Control, Key::Character('a')], russian).unwrap().code, 12);
    }

    #[test]
    fn an_arrow_goes_down_with_fn_and_comes_up_without() {
        let mut held = Held::default();
        let down = held.press(Key::Left, || Ok([french(), french()]));
        assert_eq!(down, Ok(Stroke { code: 123, flags: FUNCTION | KEYPAD }));
        assert_eq!(held.release(Key::Left), Some(Stroke { code: 123, flags: 0 }));
    }

    #[test]
    fn insert_is_refused() {
        assert_eq!(
            chord(&[Key::Insert], || [french(), french()]).unwrap_err().kind,
            ErrorKind::Untypeable
        );
    }

    #[test]
    fn text_is_spelt_out_except_for_return_and_tab() {
        assert_eq!(french().for_text('A'), (Stroke { code: 12, flags: SHIFT }, true));
        assert_eq!(french().for_text('{'), (Stroke { code: 0, flags: 0 }, true));
        assert_eq!(french().for_text('\n'), (RETURN, false));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn releasing_everything_leaves_no_modifier(keys in prop::collection::vec(prop_oneof![
            prop::sample::select(vec![Key::Meta, Key::Shift, Key::Alt, Key::Left, Key::Character('1')]),
            (0..26u8).prop_map(Key::Function),
        ], 1..8)) {
            let mut held = Held::default();
            for &key in &keys {
                let is_missing = matches!(key, Key::Function(0 | 21..));
                prop_assert_eq!(held.press(key, || Ok([french(), french()])).is_err(), is_missing);
            }
            let last = keys.iter().rev().filter_map(|&key| held.release(key)).last();
            prop_assert_eq!(last.map_or(0, |stroke| stroke.flags), 0);
            prop_assert!(held.0.is_empty());
        }
    }
}
