//! Refusing a `cmd` script that would show the owner an error dialog.
//!
//! When `start` cannot find its target, it opens a dialog on the owner's screen and waits there.

use std::path::Path;

use adom_protocol::text::clipped;
use adom_protocol::{Code, Error, Result};

use super::stage::Stage;

/// The switches of `start` whose value is the next word, apart from `/d`.
const SWITCHES_WITH_VALUES: [&str; 3] = ["/node", "/affinity", "/machine"];
/// The commands that `start` hands to a new `cmd`, and does not look for on the disk.
const BUILT_IN_COMMANDS: [&str; 16] = [
    "call", "cd", "cmd", "copy", "del", "dir", "echo", "exit", "for", "if", "md", "mkdir", "move",
    "pause", "set", "type",
];
const MAX_QUOTED_TARGET_LENGTH: usize = 200;

/// A program or file that a script opens with `start`.
#[derive(Debug, PartialEq)]
struct Target {
    line_number: usize,
    name: String,
}

/// Fails if `script` starts something that is missing.
///
/// This looks at the disk, so it blocks, and must come after the call has been approved.
pub fn check(script: &str, cwd: &Path) -> Result<()> {
    for target in find_targets(script) {
        if !exists(&target.name, cwd) {
            return Err(missing_target_error(&target));
        }
    }
    Ok(())
}

/// Says whether `name` is a path from `cwd`, a program on the PATH, a program in `cwd` that is
/// named without its extension, or an installed application.
fn exists(name: &str, cwd: &Path) -> bool {
    cwd.join(name).exists()
        || which::which_in(name, std::env::var_os("PATH"), cwd).is_ok()
        || which::which(cwd.join(name)).is_ok()
        || adom_os::applications::find(name).is_some()
}

fn missing_target_error(target: &Target) -> Error {
    let message = format!(
        "Line {} starts {:?}, which is not there, so Windows would show the owner an error.",
        target.line_number,
        clipped(&target.name, MAX_QUOTED_TARGET_LENGTH)
    );
    let hint = "Use find_exe and launch. If the script makes it or changes folder first, add \
                \"allowPopupRisk\":true.";
    let error = Error::new(Code::POPUP_RISK, message).with("scriptLine", target.line_number);
    Stage::PopupScan.fail(error.hint(hint))
}

/// Lists the targets that can be checked before the script runs.
fn find_targets(script: &str) -> Vec<Target> {
    let mut targets = Vec::new();
    for (index, line) in script.lines().enumerate() {
        if is_comment(line) {
            continue;
        }
        for words in split_commands(line) {
            if let Some(name) = checkable_target(&words) {
                targets.push(Target { line_number: index + 1, name });
            }
        }
    }
    targets
}

fn is_comment(line: &str) -> bool {
    let line = line.trim_start_matches([' ', '\t', '@']).to_lowercase();
    line.starts_with("::") || line.starts_with("rem ")
}

/// Splits a line into commands, and each command into words. The words keep their quotes.
fn split_commands(line: &str) -> Vec<Vec<String>> {
    let mut commands = Vec::new();
    let mut words = Vec::new();
    let mut word = String::new();
    let mut is_quoted = false;

    let mut characters = line.chars();
    while let Some(character) = characters.next() {
        if character == '"' {
            is_quoted = !is_quoted;
        }
        match character {
            _ if is_quoted => word.push(character),
            // A caret escapes the next character.
            '^' => word.extend(characters.next()),
            ' ' | '\t' => end_word(&mut word, &mut words),
            '&' | '|' | '(' | ')' | '>' | '<' => {
                end_word(&mut word, &mut words);
                commands.push(std::mem::take(&mut words));
            }
            _ => word.push(character),
        }
    }
    end_word(&mut word, &mut words);
    commands.push(words);
    commands
}

fn end_word(word: &mut String, words: &mut Vec<String>) {
    if !word.is_empty() {
        words.push(std::mem::take(word));
    }
}

/// Returns the target of a `start` command, unless it is a web address, is built in, or depends on
/// another folder or on the script's own variables.
fn checkable_target(words: &[String]) -> Option<String> {
    let (command, args) = words.split_first()?;
    if !command.trim_start_matches('@').eq_ignore_ascii_case("start") {
        return None;
    }
    let target = target_word(args)?.replace('"', "");

    // A web address has a colon after its scheme. One letter before a colon is a drive instead.
    let is_address = target.split_once(':').is_some_and(|(scheme, _)| scheme.len() > 1);
    let is_built_in = BUILT_IN_COMMANDS.contains(&target.to_lowercase().as_str());
    if is_address || is_built_in {
        return None;
    }
    expand_variables(&target)
}

/// Picks the target among the arguments of `start`.
///
/// It returns `None` after `/d FOLDER`, because the target then depends on that other folder.
fn target_word(args: &[String]) -> Option<&str> {
    let mut has_title = false;
    let mut args = args.iter();
    while let Some(word) = args.next() {
        let lower_case = word.to_lowercase();
        if lower_case == "/d" {
            return None;
        }
        if SWITCHES_WITH_VALUES.contains(&lower_case.as_str()) {
            let _switch_value = args.next();
        } else if word.starts_with('"') && !has_title {
            // The first quoted word is the new window's title, whatever it says.
            has_title = true;
        } else if !word.starts_with('/') {
            return Some(word);
        }
    }
    None
}

/// Replaces each `%NAME%` from our environment, or returns `None` if a value will be known only
/// when the script runs.
fn expand_variables(text: &str) -> Option<String> {
    let has_delayed_variable = text.contains('!');
    let has_unpaired_percent = !text.matches('%').count().is_multiple_of(2);
    if has_delayed_variable || has_unpaired_percent {
        return None;
    }

    let mut expanded = String::new();
    for (index, part) in text.split('%').enumerate() {
        let is_variable_name = index % 2 == 1;
        if is_variable_name {
            expanded += &std::env::var(part).ok()?;
        } else {
            expanded += part;
        }
    }
    Some(expanded)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    fn target(line_number: usize, name: &str) -> Target {
        Target { line_number, name: name.to_owned() }
    }

    #[test]
    fn only_what_start_would_really_look_for_is_a_target() {
        let script = r#"@START /min "title" "C:\My Tools\a.exe" -x
            echo start nothing & start b^&c>log
            rem x & start remark
            start "only a title"
            start "" https://example.com/ && start /affinity 3 d
            if exist x (start "" "%made_later%") else (start %1)
            start /d C:\elsewhere e
            echo "a & start quoted""#;

        // Lines 3 and 8 run no `start`, and line 4 gives it no target. The targets in lines 6 and 7
        // depend on the script's variables or on another folder.
        let expected = [target(1, r"C:\My Tools\a.exe"), target(2, "b&c"), target(5, "d")];
        assert_eq!(find_targets(script), expected);
    }

    #[test]
    fn a_missing_target_is_refused_with_its_line() {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("notes.txt"), "").unwrap();
        check("start notes.txt", folder.path()).unwrap();

        let error = check("start notes.txt\r\nstart no-such-program", folder.path()).unwrap_err();
        assert_eq!(error.code.as_str(), "popup_risk");
        assert_eq!(error.fields["scriptLine"], 2);
    }

    proptest! {
        #![proptest_config(Config {
            rng_seed: RngSeed::Fixed(3),
            failure_persistence: None,
            ..Config::default()
        })]

        #[test]
        fn a_line_is_judged_whatever_came_before_it(before in r#"(start |[ "^&%(é=]|/d){0,12}"#) {
            let targets = find_targets(&format!("{before}\nstart x"));
            prop_assert_eq!(targets.last(), Some(&target(2, "x")));
        }
    }
}
