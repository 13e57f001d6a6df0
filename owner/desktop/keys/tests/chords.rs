//! Tests of how chords are parsed, displayed and classified.
#![cfg(test)]

use adom_keys::{Chord, Conventions, Key, ParseError};
use proptest::prelude::*;
use proptest::sample::{select, subsequence};
use proptest::test_runner::RngSeed;

const MODIFIERS: [Key; 4] = [Key::Control, Key::Shift, Key::Alt, Key::Meta];
const OTHER_NAMED_KEYS: [Key; 16] = [
    Key::Enter,
    Key::Tab,
    Key::Escape,
    Key::Space,
    Key::Backspace,
    Key::Delete,
    Key::Insert,
    Key::Home,
    Key::End,
    Key::PageUp,
    Key::PageDown,
    Key::Up,
    Key::Down,
    Key::Left,
    Key::Right,
    Key::Menu,
];

fn chord(text: &str) -> Chord {
    Chord::parse(text).unwrap()
}

/// Parses a sequence, and displays its chords with spaces between them.
fn normalize(words: &[&str]) -> Result<String, ParseError> {
    let words: Vec<_> = words.iter().map(ToString::to_string).collect();
    let chords = Chord::parse_all(&words)?;
    let displayed: Vec<_> = chords.iter().map(Chord::to_string).collect();
    Ok(displayed.join(" "))
}

#[test]
fn words_become_chords_and_sequences() {
    let cases: [(&[&str], &str); 7] = [
        (&["Control", "W"], "ctrl+w"),
        (&["ctrl+l", "Return"], "ctrl+l enter"),
        (&["tab", "tab", "enter"], "tab tab enter"),
        (&["ctrl", "a", "del"], "ctrl+a delete"),
        (&["ctrl++", "ctrl", "+", "PLUS"], "ctrl+plus ctrl+plus plus"),
        (&["T + cmd + win", " ", "Ж", "F", "F24"], "meta+t space ж f f24"),
        (&["option", "shift"], "alt+shift"),
    ];
    for (words, expected) in cases {
        assert_eq!(normalize(words).unwrap(), expected);
    }
}

#[test]
fn the_names_that_web_pages_use_are_understood() {
    assert_eq!(chord("ArrowDown"), chord("down"));
    assert_eq!(chord("PageUp"), chord("pgup"));
    assert_eq!(chord("ContextMenu"), chord("menu"));
    assert_eq!(chord("F05"), chord("f5"));
}

#[test]
fn a_single_chord_keeps_the_case_of_its_letter() {
    assert_eq!(chord("Shift+É").modifiers(), [Key::Shift]);
    assert_eq!(chord("Shift+É").main_key(), Some(Key::Character('É')));
    assert_eq!(chord("a").main_key(), Some(Key::Character('a')));
}

#[test]
fn a_chord_may_have_no_main_key() {
    assert_eq!(chord("ctrl+shift").main_key(), None);
    // With two keys besides the modifiers, neither is the main one.
    assert_eq!(chord("ctrl+a+b").main_key(), None);
}

#[test]
fn the_error_names_the_unknown_word() {
    for word in ["hello", "f0", "f25", "ctrl+", "ctrl+foo", "++", "arrow", "", "\u{7}"] {
        let message = normalize(&["tab", word]).unwrap_err().to_string();
        assert!(message.contains(&format!("{word:?}")), "{message}");
    }
    assert_eq!(normalize(&[]), Err(ParseError::NoKeys));
}

#[test]
fn chords_that_type_a_character_are_known() {
    for text in ["a", "shift+A", "/", "plus", "+", "é", "enter+x"] {
        assert!(chord(text).can_type_character(), "{text}");
    }
    for text in ["ctrl+a", "alt+3", "cmd+s", "enter", "shift+tab", "f8", "space"] {
        assert!(!chord(text).can_type_character(), "{text}");
    }
}

#[test]
fn chords_that_leave_the_application_are_known() {
    for text in ["win", "alt+tab", "alt+f2", "ctrl+alt+t", "ctrl+shift+esc", "cmd+space", "ctrl+v"]
    {
        assert!(chord(text).is_system_shortcut(Conventions::Pc), "{text}");
    }
    for text in ["ctrl+s", "alt+3", "f8", "esc", "shift+tab", "ctrl+tab"] {
        assert!(!chord(text).is_system_shortcut(Conventions::Pc), "{text}");
    }
}

#[test]
fn a_mac_leaves_most_command_chords_to_the_application() {
    for text in ["cmd+space", "cmd+tab", "cmd+v", "cmd+shift+3"] {
        assert!(chord(text).is_system_shortcut(Conventions::Mac), "{text}");
    }
    for text in ["cmd+s", "cmd+shift+z"] {
        assert!(!chord(text).is_system_shortcut(Conventions::Mac), "{text}");
    }
}

/// Generates any modifiers followed by one other key.
fn any_chord() -> impl Strategy<Value = Chord> {
    // These are punctuation and digits, and the lower-case Latin and Cyrillic letters.
    let characters: Vec<_> = ('!'..='@').chain('a'..='z').chain('а'..='я').collect();
    let main_key = prop_oneof![
        select(OTHER_NAMED_KEYS.to_vec()),
        select(characters).prop_map(Key::Character),
        (1..=24u8).prop_map(Key::Function),
    ];
    let modifiers = subsequence(MODIFIERS.to_vec(), 0..=MODIFIERS.len());

    (modifiers, main_key).prop_map(|(mut keys, main_key)| {
        keys.push(main_key);
        Chord(keys)
    })
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn a_displayed_chord_reads_back(chord in any_chord()) {
        prop_assert_eq!(Chord::parse(&chord.to_string()).unwrap(), chord);
    }

    #[test]
    fn a_sequence_reads_back_by_chord_or_by_key_in_either_case(
        chords in prop::collection::vec(any_chord(), 1..5),
    ) {
        let by_chord: Vec<_> = chords.iter().map(Chord::to_string).collect();
        let keys = chords.iter().flat_map(|chord| &chord.0);
        let by_key: Vec<_> = keys.map(|key| key.to_string().to_uppercase()).collect();

        prop_assert_eq!(&Chord::parse_all(&by_chord).unwrap(), &chords);
        prop_assert_eq!(&Chord::parse_all(&by_key).unwrap(), &chords);
    }

    #[test]
    fn whatever_parses_has_its_modifiers_first(text in r"(ctrl|Alt|f1|up|\+|\+| |.){0,6}") {
        if let Ok(Chord(keys)) = Chord::parse(&text) {
            prop_assert!(!keys.is_empty());
            let mut after_leading_modifiers = keys.iter().skip_while(|key| key.is_modifier());
            let has_late_modifier = after_leading_modifiers.any(|key| key.is_modifier());
            prop_assert!(!has_late_modifier);
        }
    }
}
