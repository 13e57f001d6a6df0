//! Masking the key presses that spell text. Shortcuts and keys such as Enter stay readable.

use adom_platform::Chord;
use adom_protocol::secret::MASK;
use serde_json::Value;

/// Returns an argument that names a key or a list of keys, without the keys that may spell text.
pub fn conceal(keys: &Value) -> Value {
    let Value::Array(words) = keys else {
        return conceal_word(keys);
    };
    // In a list such as `["ctrl", "s"]`, only the whole shows that the letter is not typed.
    let names: Vec<String> = serde_json::from_value(keys.clone()).unwrap_or_default();
    if let Ok(chords) = Chord::parse_all(&names)
        && !chords.iter().any(Chord::can_type_character)
    {
        return keys.clone();
    }

    let mut masked: Vec<Value> = words.iter().map(conceal_word).collect();
    // One mask for each run of characters gives no password's length away.
    masked.dedup_by(|next, previous| next == MASK && previous == MASK);
    masked.into()
}

fn conceal_word(word: &Value) -> Value {
    let text = word.as_str().unwrap_or_default();
    // A word that names no key may be a password that was sent to the wrong verb. One that begins
    // like a shortcut is only a misspelt shortcut.
    let start = text.split_once('+').map_or(text, |(modifier, _rest)| modifier);
    let chord = Chord::parse(text).or_else(|_| Chord::parse(start));
    match chord {
        Ok(chord) if !chord.can_type_character() => word.clone(),
        _ => MASK.into(),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn characters_are_masked_and_other_keys_are_kept() {
        let typed = json!(["ctrl+a", "h", "shift+u", "2", "enter", "hunter2"]);
        assert_eq!(conceal(&typed), json!(["ctrl+a", MASK, "enter", MASK]));

        for kept in [json!("tab"), json!(["ctrl", "s"]), json!("ctrl+shfit+s")] {
            assert_eq!(conceal(&kept), kept);
        }
    }
}
