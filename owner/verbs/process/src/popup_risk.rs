//! `cmd`'s `start` answers a target that it cannot find with a dialog on the owner's screen, and waits there.

use std::path::Path;

use adom_protocol::text::clipped;
use adom_protocol::{Code, Error, Result};

/// Switches of `start` whose value is the next word.
const SWITCHES_WITH_VALUES: [&str; 4] = ["/d", "/node", "/affinity", "/machine"];
/// `start` gives these to a new `cmd`.
const BUILT_IN: [&str; 16] = [
    "call", "cd", "cmd", "copy", "del", "dir", "echo", "exit", "for", "if", "md", "mkdir", "move",
    "pause", "set", "type",
];

/// Refuses a script that starts something missing. It looks at the disk, so it blocks, and comes after the gate.
pub fn check(script: &str, cwd: &Path) -> Result<()> {
    let exists = |target: &str| {
        cwd.join(target).exists()
            || which::which_in(target, std::env::var_os("PATH"), cwd).is_ok()
            || which::which(cwd.join(target)).is_ok()
            || adom_os::applications::find(target).is_some()
    };
    let Some((line, target)) = targets(script).into_iter().find(|(_, target)| !exists(target))
    else {
        return Ok(());
    };
    let message = format!(
        "Line {line} starts {:?}, which is not there, so Windows would show the owner an error.",
        clipped(&target, 200)
    );
    let hint = r#"Use find_exe and launch. If the script makes it or changes folder first, add "allowPopupRisk":true."#;
    let error = Error::new(Code::POPUP_RISK, message)
        .with("scriptLine", line)
        .hint(hint);
    Err(crate::command::failed_at("popup_scan", error))
}

/// What each `start` names, with its line, less addresses and what depends on the script's own variables.
fn targets(script: &str) -> Vec<(usize, String)> {
    let is_remark = |line: &str| {
        let line = line.trim_start_matches([' ', '\t', '@']).to_lowercase();
        line.starts_with("::") || line.starts_with("rem ")
    };
    let lines = (1..).zip(script.lines()).filter(|(_, line)| !is_remark(line));
    lines
        .flat_map(|(number, line)| {
            commands(line)
                .into_iter()
                .filter_map(move |words| Some((number, target(&words)?)))
        })
        .collect()
}

/// A line's commands, each as its words with their quotes.
fn commands(line: &str) -> Vec<Vec<String>> {
    let (mut commands, mut words, mut word, mut is_quoted) =
        (Vec::new(), Vec::new(), String::new(), false);
    let mut characters = line.chars();
    while let Some(character) = characters.next() {
        is_quoted ^= character == '"';
        match character {
            _ if is_quoted => word.push(character),
            '^' => word.extend(characters.next()),
            ' ' | '\t' | '&' | '|' | '(' | ')' | '>' | '<' => {
                words.extend((!word.is_empty()).then(|| std::mem::take(&mut word)));
                if !character.is_whitespace() {
                    commands.push(std::mem::take(&mut words));
                }
            }
            _ => word.push(character),
        }
    }
    words.extend((!word.is_empty()).then_some(word));
    commands.push(words);
    commands
}

fn target(words: &[String]) -> Option<String> {
    let (_, rest) = words
        .split_first()
        .filter(|(first, _)| first.trim_start_matches('@').eq_ignore_ascii_case("start"))?;
    let (mut rest, mut has_title, mut folder) = (rest.iter(), false, None);
    let target = loop {
        let word = rest.next()?;
        if SWITCHES_WITH_VALUES.contains(&word.to_lowercase().as_str()) {
            folder = rest.next().filter(|_| word.eq_ignore_ascii_case("/d")).or(folder);
        // The first quoted word is the new window's title, whatever it says.
        } else if !word.starts_with('/')
            && (!word.starts_with('"') || std::mem::replace(&mut has_title, true))
        {
            break word.replace('"', "");
        }
    };
    let is_address = target.split_once(':').is_some_and(|(scheme, _)| scheme.len() > 1);
    let is_known =
        !is_address && folder.is_none() && !BUILT_IN.contains(&target.to_lowercase().as_str());
    expanded(&target).filter(|_| is_known)
}

fn expanded(text: &str) -> Option<String> {
    if text.contains('!') || !text.matches('%').count().is_multiple_of(2) {
        return None;
    }
    let part = |(index, part): (usize, &str)| {
        if index % 2 == 0 {
            Some(part.to_owned())
        } else {
            std::env::var(part).ok()
        }
    };
    text.split('%').enumerate().map(part).collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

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
        assert_eq!(
            targets(script),
            [(1, r"C:\My Tools\a.exe".into()), (2, "b&c".into()), (5, "d".into())]
        );
    }

    #[test]
    fn a_missing_target_is_refused_with_its_line() {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("notes.txt"), "").unwrap();
        check("start notes.txt", folder.path()).unwrap();
        let refusal = check("start notes.txt\r\nstart no-such-program", folder.path()).unwrap_err();
        assert_eq!(
            (refusal.code.as_str(), &refusal.fields["scriptLine"]),
            ("popup_risk", &2.into())
        );
    }

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(3), failure_persistence: None, ..Config::default() })]

        #[test]
        fn a_line_is_judged_whatever_came_before_it(before in r#"(start |[ "^&%(é=]|/d){0,12}"#) {
            let found = targets(&format!("{before}\nstart x"));
            prop_assert_eq!(found.last(), Some(&(2, "x".to_owned())));
        }
    }
}
