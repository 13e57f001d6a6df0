//! Judging a line of EAGLE's command language before Fusion sees it.

use adom_bridge_sdk::{Code, Error, Result};

const MAX_BYTES: usize = 1 << 20;

#[derive(Debug, PartialEq)]
pub struct Chain {
    /// Each ends in a semicolon, without which its tool would stay in the editor's hand.
    pub line: String,
    /// Every statement is of a form that is known to stay within the design. The language can also run programs.
    pub is_contained: bool,
    pub kind: &'static str,
    /// What an EDIT opens in a library.
    pub editor: Option<&'static str>,
}

/// Words in capitals, with quoted text and brackets each one word.
fn statements(line: &str) -> Option<Vec<(String, Vec<String>)>> {
    let (mut all, mut text, mut words, mut closer) =
        (Vec::new(), String::new(), vec![String::new()], None);
    for letter in line.chars().chain([';']) {
        match (closer, letter) {
            (None, ';' | '\n' | '\r') => {
                words.retain(|word| !word.is_empty());
                all.push((
                    std::mem::take(&mut text).trim().to_owned(),
                    std::mem::replace(&mut words, vec![String::new()]),
                ));
                continue;
            }
            (_, '\t') | (None, ' ') => words.push(String::new()),
            (_, control) if control.is_control() => return None,
            (Some(')'), ';') => return None,
            (None, '(' | '\'') => {
                closer = Some(if letter == '(' { ')' } else { '\'' });
                words.push(letter.into());
            }
            _ => {
                words.last_mut()?.extend(letter.to_uppercase());
                if closer.take_if(|closer| *closer == letter).is_some() {
                    words.push(String::new());
                }
            }
        }
        text.push(letter);
    }
    all.retain(|(_, words)| !words.is_empty());
    closer.is_none().then_some(all)
}

/// A command may be cut short, as WRI for WRITE.
fn is(word: &str, command: &str) -> bool {
    command.starts_with(word)
}

fn why_it_blocks(words: &[String]) -> Option<&'static str> {
    let (first, has_place) = (words.first()?, words.iter().any(|word| word.starts_with('(')));
    // One command may follow another with no semicolon, once that has all its options.
    if is(first, "WRITE") || words.iter().any(|word| word == "WRITE") {
        Some(
            "WRITE opens a dialog. Use fusion_export_source, fusion_save_lbr or fusion_save_to_cloud.",
        )
    } else if is(first, "SHOW") {
        Some("SHOW waits for the mouse. Use fusion_board_info.")
    } else if ["ADD", "MOVE", "CHANGE"].iter().any(|command| is(first, command)) && !has_place {
        Some(
            "ADD, MOVE and CHANGE wait for the mouse unless they are given a place, such as (10 20).",
        )
    } else {
        (words.len() == 1
            && ["SET", "GRID", "DISPLAY", "EDIT", "RUN", "SCRIPT", "EXPORT"]
                .iter()
                .any(|command| is(first, command)))
        .then_some("With no options it opens a dialog.")
    }
}

fn editor_of(name: &str) -> Option<&'static str> {
    [(".PAC", "package"), (".SYM", "symbol"), (".DEV", "device")]
        .into_iter()
        .find(|(ending, _)| name.ends_with(ending))
        .map(|(_, editor)| editor)
}

/// Its kind, if it is of a form that touches no file and runs nothing.
fn contained(words: &[String]) -> Option<&'static str> {
    let is_numbers = |word: &str| word.chars().all(|c| c.is_ascii_digit() || "().- ".contains(c));
    let (first, rest) = words.split_first()?;
    let all = |keywords: &[&str]| {
        rest.iter()
            .all(|word| is_numbers(word) || keywords.contains(&word.as_str()))
    };
    let is_sheet = |name: &str| {
        [".BRD", ".SCH"].contains(&name) || name.strip_prefix(".S").is_some_and(is_numbers)
    };
    let is_in_library = |name: &str| {
        editor_of(name).is_some() && name.chars().all(|c| c.is_alphanumeric() || "._-+".contains(c))
    };
    match (first.as_str(), rest) {
        ("WINDOW", _) if all(&["FIT", "LAST"]) => Some("view_control"),
        ("DISPLAY", _) if all(&["ALL", "NONE", "LAST"]) => Some("layer_control"),
        ("GRID", _) if all(&["MM", "MIL", "MIC", "INCH", "ON", "OFF", "LAST"]) => Some("grid"),
        ("DRC" | "ERC", []) => Some("design_rule"),
        ("RATSNEST" | "RIPUP", _) if all(&["*"]) => Some("routing"),
        ("BOARD" | "SCHEMATIC", []) => Some("edit"),
        ("EDIT", [name]) if is_sheet(name) || is_in_library(name) => Some("edit"),
        ("UNDO" | "REDO", []) => Some("history"),
        ("SET", [setting, _]) if setting == "CONFIRM" && all(&["CONFIRM", "YES", "NO", "OFF"]) => {
            Some("setting")
        }
        _ => None,
    }
}

pub fn judge(line: &str) -> Result<Chain> {
    let all = statements(line).filter(|all| !all.is_empty() && line.len() <= MAX_BYTES);
    let all = all.ok_or_else(|| {
        Error::invalid(
            "`command` is 1 byte to 1 MiB of EAGLE commands, with every quote and bracket closed.",
        )
    })?;
    if let Some((text, why)) = all
        .iter()
        .find_map(|(text, words)| Some((text, why_it_blocks(words)?)))
    {
        return Err(Error::new(
            Code::BLOCKING_COMMAND,
            format!("Nothing was run: {text:?} would block Fusion."),
        )
        .hint(why));
    }
    let kinds: Vec<_> = all.iter().map(|(_, words)| contained(words)).collect();
    Ok(Chain {
        line: Vec::from_iter(all.iter().map(|(text, _)| format!("{text};"))).join(" "),
        is_contained: kinds.iter().all(Option::is_some),
        kind: kinds.last().copied().flatten().unwrap_or("other"),
        editor: all
            .iter()
            .rev()
            .find_map(|(_, words)| editor_of(words.get(1).filter(|_| words[0] == "EDIT")?)),
    })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn a_blocking_command_is_found_however_it_is_written() {
        for line in [
            "WRITE",
            "window fit; wri 'a'",
            "RATSNEST\nshow R1",
            "DRC;grid",
            "MOVE R1",
            "GRID MM 1 ON WRITE",
        ] {
            assert_eq!(judge(line).unwrap_err().code.as_str(), "blocking_command", "{line}");
        }
        assert_eq!(judge("TEXT 'a; WRITE' (1 2)").unwrap().line, "TEXT 'a; WRITE' (1 2);");
    }

    #[test]
    fn only_known_forms_go_without_execute() {
        for line in [
            "DISPLAY NONE; DISPLAY 1 16 -17; WINDOW (0 0) (10.5 8)",
            "set confirm yes;ripup *;ratsnest",
            "EDIT .s1",
            "EDIT SOIC-8.pac",
        ] {
            assert!(judge(line).unwrap().is_contained, "{line}");
        }
        for line in [
            "RUN x",
            "WINDOW FIT RUN x",
            "DRC SAVE '/a'",
            "EDIT /a/b.brd",
            "EDIT ../b.pac",
            "MOVE R1 (1 2)",
            "WINDOW (1 2)RUN x",
            "EDIT a.sch",
        ] {
            assert!(!judge(line).unwrap().is_contained, "{line}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(7), cases: 2000, ..ProptestConfig::default() })]

        #[test]
        fn what_is_sent_is_what_was_judged(pieces in prop::collection::vec(prop::sample::select(&["WINDOW", "FIT", "RUN", "x", " ", " ", ";", "\n", "\t", "'", "(", ")", "1", "é"][..]), 0..9)) {
            if let Ok(chain) = judge(&pieces.concat()) {
                prop_assert!(!(chain.is_contained && chain.line.contains(['R', '\'', 'x'])));
                prop_assert!(!chain.line.contains('\n'));
                prop_assert_eq!(judge(&chain.line).unwrap(), chain);
            }
        }
    }
}
