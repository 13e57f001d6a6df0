//! Checking a line of EAGLE's command language before Fusion sees it.
//!
//! Some commands wait for a person, and would block Fusion. Others can run programs or touch files,
//! and so need the `execute` permission.

use adom_bridge_sdk::{Code, Error, Result};
use schemars::JsonSchema;
use serde::Serialize;

use super::statements::{self, Statement};

const MAX_LINE_BYTES: usize = 1 << 20;

/// The commands that wait for a mouse click unless they are given coordinates.
const NEED_COORDINATES: [&str; 3] = ["ADD", "MOVE", "CHANGE"];
/// The commands that open a dialog unless they are given options.
const NEED_OPTIONS: [&str; 7] = ["SET", "GRID", "DISPLAY", "EDIT", "RUN", "SCRIPT", "EXPORT"];

/// A line that will not block Fusion.
#[derive(Debug, PartialEq)]
pub struct CheckedLine {
    /// The statements to send. Each ends in a semicolon, without which its tool would stay active.
    pub text: String,
    /// Whether every statement has a form that is known to affect only the design.
    pub stays_in_design: bool,
    pub last_command_type: CommandType,
    /// The library editor that the line leaves open, if it opens one.
    pub library_editor: Option<LibraryEditor>,
}

/// What a statement does. It is `Other` unless its form is known to affect only the design.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum CommandType {
    ViewControl,
    LayerControl,
    Grid,
    DesignRule,
    Routing,
    Edit,
    History,
    Setting,
    Other,
}

/// One of the editors within a library.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum LibraryEditor {
    Package,
    Symbol,
    Device,
}

/// Checks a line, and fails if it is malformed or would block Fusion.
pub fn check(line: &str) -> Result<CheckedLine> {
    let statements = statements::parse(line).unwrap_or_default();
    if statements.is_empty() || line.len() > MAX_LINE_BYTES {
        return Err(Error::invalid(
            "`command` is 1 byte to 1 MiB of EAGLE commands, with every quote and bracket closed.",
        ));
    }
    for Statement { text, words } in &statements {
        if let Some(reason) = reason_it_blocks(words) {
            let message = format!("Nothing was run: {text:?} would block Fusion.");
            return Err(Error::new(Code::BLOCKING_COMMAND, message).hint(reason));
        }
    }

    let types: Vec<_> = statements
        .iter()
        .map(|statement| classify(&statement.words))
        .collect();
    let texts: Vec<_> = statements
        .iter()
        .map(|statement| format!("{};", statement.text))
        .collect();
    Ok(CheckedLine {
        text: texts.join(" "),
        stays_in_design: !types.contains(&CommandType::Other),
        last_command_type: types.last().copied().unwrap_or(CommandType::Other),
        library_editor: statements.iter().rev().find_map(opened_library_editor),
    })
}

/// Says why a statement would wait for a person, if it would. Its `words` are in upper case.
fn reason_it_blocks(words: &[String]) -> Option<&'static str> {
    let first = words.first()?;
    // A command may be abbreviated, as WRI for WRITE.
    let is_command = |command: &str| command.starts_with(first.as_str());

    // `WRITE` is looked for in every word, because it can follow another command with no semicolon
    // between them, as in `GRID MM 1 ON WRITE`.
    if is_command("WRITE") || words.iter().any(|word| word == "WRITE") {
        return Some(
            "WRITE opens a dialog. Use fusion_export_source, fusion_save_lbr or \
             fusion_save_to_cloud.",
        );
    }
    if is_command("SHOW") {
        return Some("SHOW waits for the mouse. Use fusion_board_info.");
    }
    let has_coordinates = words.iter().any(|word| word.starts_with('('));
    if !has_coordinates && NEED_COORDINATES.into_iter().any(is_command) {
        return Some(
            "ADD, MOVE and CHANGE wait for the mouse unless they are given a place, such as \
             (10 20).",
        );
    }
    if words.len() == 1 && NEED_OPTIONS.into_iter().any(is_command) {
        return Some("With no options it opens a dialog.");
    }
    None
}

/// Recognizes the forms of statement that touch no file and run nothing.
fn classify(words: &[String]) -> CommandType {
    let Some((command, options)) = words.split_first() else {
        return CommandType::Other;
    };
    let options_are_numbers_or = |keywords: &[&str]| {
        options
            .iter()
            .all(|option| is_numeric(option) || keywords.contains(&option.as_str()))
    };
    let grid_keywords = ["MM", "MIL", "MIC", "INCH", "ON", "OFF", "LAST"];
    match (command.as_str(), options) {
        ("WINDOW", _) if options_are_numbers_or(&["FIT", "LAST"]) => CommandType::ViewControl,
        ("DISPLAY", _) if options_are_numbers_or(&["ALL", "NONE", "LAST"]) => {
            CommandType::LayerControl
        }
        ("GRID", _) if options_are_numbers_or(&grid_keywords) => CommandType::Grid,
        ("DRC" | "ERC", []) => CommandType::DesignRule,
        ("RATSNEST" | "RIPUP", _) if options_are_numbers_or(&["*"]) => CommandType::Routing,
        ("BOARD" | "SCHEMATIC", []) => CommandType::Edit,
        ("EDIT", [name]) if is_own_sheet(name) || is_library_member(name) => CommandType::Edit,
        ("UNDO" | "REDO", []) => CommandType::History,
        // `SET CONFIRM` chooses the answer that Fusion assumes when it would ask for confirmation.
        ("SET", [setting, _])
            if setting == "CONFIRM" && options_are_numbers_or(&["CONFIRM", "YES", "NO", "OFF"]) =>
        {
            CommandType::Setting
        }
        _ => CommandType::Other,
    }
}

/// Says whether a word is a number or a pair of coordinates.
fn is_numeric(word: &str) -> bool {
    word.chars()
        .all(|character| character.is_ascii_digit() || "().- ".contains(character))
}

/// Says whether `name` is the open design's board, its schematic, or a sheet such as `.S2`.
fn is_own_sheet(name: &str) -> bool {
    matches!(name, ".BRD" | ".SCH") || name.strip_prefix(".S").is_some_and(is_numeric)
}

/// Says whether `name` is a package, symbol or device of the open library, and cannot be a path.
fn is_library_member(name: &str) -> bool {
    let is_plain = name
        .chars()
        .all(|character| character.is_alphanumeric() || "._-+".contains(character));
    is_plain && library_editor_for(name).is_some()
}

fn opened_library_editor(statement: &Statement) -> Option<LibraryEditor> {
    match statement.words.as_slice() {
        [command, name, ..] if command == "EDIT" => library_editor_for(name),
        _ => None,
    }
}

fn library_editor_for(name: &str) -> Option<LibraryEditor> {
    let (_, extension) = name.rsplit_once('.')?;
    match extension {
        "PAC" => Some(LibraryEditor::Package),
        "SYM" => Some(LibraryEditor::Symbol),
        "DEV" => Some(LibraryEditor::Device),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    /// The pieces that random lines are made of. A space is there twice, to be more frequent.
    const PIECES: &[&str] =
        &["WINDOW", "FIT", "RUN", "x", " ", " ", ";", "\n", "\t", "'", "(", ")", "1", "é"];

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
            assert_eq!(check(line).unwrap_err().code.as_str(), "blocking_command", "{line}");
        }
        assert_eq!(check("TEXT 'a; WRITE' (1 2)").unwrap().text, "TEXT 'a; WRITE' (1 2);");
    }

    #[test]
    fn only_known_forms_go_without_execute() {
        for line in [
            "DISPLAY NONE; DISPLAY 1 16 -17; WINDOW (0 0) (10.5 8)",
            "set confirm yes;ripup *;ratsnest",
            "EDIT .s1",
            "EDIT SOIC-8.pac",
        ] {
            assert!(check(line).unwrap().stays_in_design, "{line}");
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
            assert!(!check(line).unwrap().stays_in_design, "{line}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(7),
            cases: 2000,
            ..ProptestConfig::default()
        })]

        #[test]
        fn what_is_sent_is_what_was_checked(
            pieces in prop::collection::vec(prop::sample::select(PIECES), 0..9),
        ) {
            let Ok(checked) = check(&pieces.concat()) else { return Ok(()) };

            // Of the pieces, only `RUN` has an `R`. A quote or an `x` could name the program to
            // run.
            let may_run_a_program = checked.text.contains(['R', '\'', 'x']);
            if may_run_a_program {
                prop_assert!(!checked.stays_in_design);
            }
            prop_assert!(!checked.text.contains('\n'));
            prop_assert_eq!(check(&checked.text).unwrap(), checked);
        }
    }
}
