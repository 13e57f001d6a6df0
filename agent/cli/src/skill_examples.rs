//! Every example in every skill in the repository is a command line that would be accepted.

use std::path::{Path, PathBuf};
use std::process::Command;

use adom_os::Home;
use adom_protocol::bridge::Manifest;
use adom_protocol::{BatchArgs, Error, Fields, Result, VerbSpec};
use clap::Parser;

use crate::catalog;
use crate::invocation::CommandLine;

fn skill_folders() -> Vec<PathBuf> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let folders = ["skills", "bridges"]
        .into_iter()
        .flat_map(|top| root.join(top).read_dir().unwrap());
    folders
        .map(|entry| entry.unwrap().path())
        .filter(|folder| folder.join("SKILL.md").is_file())
        .collect()
}

/// The verbs of a bridge that is not bundled, and so not in the catalog.
fn own_verbs(folder: &Path) -> Vec<VerbSpec> {
    let package = tempfile::tempdir().unwrap();
    let folder = if folder.ends_with("hello-rust") {
        let program =
            adom_os::sibling(std::env::current_exe().unwrap().parent().unwrap(), "hello-rust");
        let packaged = Command::new(program).arg("--package").arg(package.path()).status();
        assert!(
            packaged
                .expect("hello-rust is not built; run `cargo xtask test`")
                .success()
        );
        package.path()
    } else {
        folder
    };
    std::fs::read_to_string(folder.join("bridge.json"))
        .map_or(Vec::new(), |text| Manifest::parse(&text).unwrap().specs().unwrap())
}

/// The text of each fenced block, and of each span of code in the prose.
fn code_in(markdown: &str) -> (Vec<&str>, Vec<&str>) {
    let parts = || markdown.split("```");
    (
        parts().skip(1).step_by(2).collect(),
        parts()
            .step_by(2)
            .flat_map(|prose| prose.split('`').skip(1).step_by(2))
            .collect(),
    )
}

/// Each command line that runs the CLI, as far as its first pipe or redirection.
fn commands_in(block: &str) -> Vec<Vec<String>> {
    let (mut commands, mut lines) = (Vec::new(), block.lines());
    while let Some(line) = lines.next() {
        let mut text = line.trim_start().trim_start_matches("$ ").to_owned();
        if text.starts_with("adom-desktop ") {
            while shlex::split(&text).is_none() {
                text = format!(
                    "{text}\n{}",
                    lines
                        .next()
                        .unwrap_or_else(|| panic!("a quote is not closed: {line}"))
                );
            }
            let is_shells = |word: &String| word.starts_with(['|', '>', '&', ';']);
            commands.push(
                shlex::split(&text)
                    .unwrap()
                    .into_iter()
                    .take_while(|word| !is_shells(word))
                    .collect(),
            );
        }
    }
    commands
}

fn check_line(words: &[String], known: &[VerbSpec]) -> Result<()> {
    let line = CommandLine::try_parse_from(words).map_err(Error::internal)?;
    if line.command.is_some() {
        return Ok(());
    }
    let call = line.into_request(Home::at(PathBuf::new()))?.unwrap().call;
    check_call(&call.verb, call.args, known)
}

fn check_call(verb: &str, args: Fields, known: &[VerbSpec]) -> Result<()> {
    let spec = known
        .iter()
        .find(|spec| spec.answers_to(verb))
        .ok_or_else(|| adom_protocol::catalog::unknown_verb(verb, known))?;
    let (own, _) = spec.sort_args(args)?;
    for arg in spec.args.iter().filter(|arg| arg.schema["enum"].is_array()) {
        if own
            .get(&arg.name)
            .is_some_and(|given| !arg.schema["enum"].as_array().unwrap().contains(given))
        {
            return Err(Error::invalid(format!("`{}` must be {}.", arg.name, arg.shape())));
        }
    }
    match verb {
        "batch" => spec
            .decode::<BatchArgs>(own)?
            .calls
            .into_iter()
            .try_for_each(|step| check_call(&step.verb, step.args, known)),
        "watch" => check_call(
            own["command"].as_str().unwrap(),
            own.get("args")
                .and_then(|args| args.as_object())
                .cloned()
                .unwrap_or_default(),
            known,
        ),
        _ => Ok(()),
    }
}

#[test]
fn every_example_in_every_skill_is_valid() {
    let folders = skill_folders();
    assert!(folders.len() >= 3, "{folders:?}");
    for folder in folders {
        let (text, known) = (
            std::fs::read_to_string(folder.join("SKILL.md")).unwrap(),
            [catalog::ALL.clone(), own_verbs(&folder)].concat(),
        );
        let (blocks, spans) = code_in(&text);
        // A span with <placeholders> is a pattern, not an example.
        let whole = blocks.iter().chain(spans.iter().filter(|span| !span.contains('<')));
        let commands: Vec<_> = whole.flat_map(|code| commands_in(code)).collect();
        assert!(
            !commands.is_empty() && text.len() <= 8000,
            "{} needs an example, within 8000 bytes",
            folder.display()
        );
        for words in commands {
            assert_eq!(check_line(&words, &known), Ok(()), "{}: {words:?}", folder.display());
        }
        for name in spans
            .iter()
            .filter(|span| span.starts_with("desktop_") && !span.contains(['*', ' ']))
        {
            assert!(catalog::find(name).is_some(), "{}: {name}", folder.display());
        }
    }
}

#[test]
fn a_wrong_example_is_caught() {
    for line in [
        "adom-desktop shel_execute",
        "adom-desktop --thread me ping",
        "adom-desktop shell_execute '{\"cmd\":\n\"ls\"}'",
        r#"adom-desktop desktop_click '{"button":"top"}'"#,
        r#"$ adom-desktop batch '{"calls":[{"verb":"read_file"}]}' | jq ."#,
    ] {
        assert!(check_line(&commands_in(line)[0], &catalog::ALL).is_err(), "{line}");
    }
}
