//! Tests that every example in the repository's skills is a command line that would be accepted.

use std::path::{Path, PathBuf};
use std::process::Command;

use adom_os::Home;
use adom_protocol::bridge::Manifest;
use adom_protocol::catalog::unknown_verb;
use adom_protocol::{BatchArgs, Error, Fields, Result, VerbSpec};
use clap::Parser;

use crate::command_line::CommandLine;
use crate::invocation;
use crate::verbs::CATALOG;
use crate::verbs::watch::WatchArgs;

const MAX_SKILL_BYTES: usize = 8000;

/// Returns the folders of the repository that have a `SKILL.md`.
fn skill_folders() -> Vec<PathBuf> {
    let repository = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let mut folders = Vec::new();
    for parent in ["skills", "bridges"] {
        for entry in repository.join(parent).read_dir().unwrap() {
            folders.push(entry.unwrap().path());
        }
    }
    folders.retain(|folder| folder.join("SKILL.md").is_file());
    folders
}

/// Returns the verbs that the skill in `folder` may use: the catalog's, and its own bridge's.
fn verbs_for_skill(folder: &Path) -> Vec<VerbSpec> {
    let mut verbs: Vec<_> = CATALOG.verbs().cloned().collect();
    if folder.ends_with("hello-rust") {
        verbs.extend(hello_rust_verbs());
    } else if folder.join("bridge.json").exists() {
        verbs.extend(verbs_in_manifest(folder));
    }
    verbs
}

/// Runs the example Rust bridge, which has no manifest until it writes its own package.
fn hello_rust_verbs() -> Vec<VerbSpec> {
    let test_program = std::env::current_exe().unwrap();
    let program = adom_os::sibling_executable(test_program.parent().unwrap(), "hello-rust");
    let package = tempfile::tempdir().unwrap();

    let packaging = Command::new(program).arg("--package").arg(package.path()).status();
    let status = packaging.expect("hello-rust is not built; run `cargo xtask test`");
    assert!(status.success());
    verbs_in_manifest(package.path())
}

fn verbs_in_manifest(folder: &Path) -> Vec<VerbSpec> {
    let text = std::fs::read_to_string(folder.join("bridge.json")).unwrap();
    Manifest::parse(&text).unwrap().specs().unwrap()
}

/// The code in a Markdown text.
#[derive(Default)]
struct MarkdownCode<'a> {
    fenced_blocks: Vec<&'a str>,
    inline_spans: Vec<&'a str>,
}

impl<'a> MarkdownCode<'a> {
    fn find(markdown: &'a str) -> Self {
        let mut code = Self::default();
        // Splitting at a delimiter gives prose and code in turn, starting with prose.
        for (index, part) in markdown.split("```").enumerate() {
            let is_prose = index.is_multiple_of(2);
            if is_prose {
                // In the same way, every second piece between single backticks is code.
                code.inline_spans.extend(part.split('`').skip(1).step_by(2));
            } else {
                code.fenced_blocks.push(part);
            }
        }
        code
    }

    /// Returns the words of each command that runs the CLI.
    fn commands(&self) -> Vec<Vec<String>> {
        // A span with <placeholders> is a pattern, and not an example.
        let example_spans = self.inline_spans.iter().filter(|span| !span.contains('<'));
        self.fenced_blocks
            .iter()
            .chain(example_spans)
            .flat_map(|code| commands_in(code))
            .collect()
    }
}

/// Returns the words of each command that runs the CLI, up to its first pipe or redirection.
fn commands_in(code: &str) -> Vec<Vec<String>> {
    let mut commands = Vec::new();
    let mut lines = code.lines();
    while let Some(line) = lines.next() {
        let mut command = line.trim_start().trim_start_matches("$ ").to_owned();
        if !command.starts_with("adom-desktop ") {
            continue;
        }
        // A quoted argument may go on over several lines.
        while shlex::split(&command).is_none() {
            let next_line = lines
                .next()
                .unwrap_or_else(|| panic!("a quote is not closed: {line}"));
            command = format!("{command}\n{next_line}");
        }

        let words = shlex::split(&command).unwrap();
        let is_shell_operator = |word: &String| word.starts_with(['|', '>', '&', ';']);
        let before_operator = words.into_iter().take_while(|word| !is_shell_operator(word));
        commands.push(before_operator.collect());
    }
    commands
}

fn check_command(words: &[String], known: &[VerbSpec]) -> Result<()> {
    let command_line = CommandLine::try_parse_from(words).map_err(Error::internal)?;
    // A subcommand such as `serve` has only flags, which the parser has just checked.
    if command_line.command.is_some() {
        return Ok(());
    }
    let request = invocation::to_request(command_line, Home::at(PathBuf::new()))?.unwrap();
    check_call(&request.call.verb, request.call.args, known)
}

fn check_call(verb: &str, args: Fields, known: &[VerbSpec]) -> Result<()> {
    let Some(spec) = known.iter().find(|spec| spec.answers_to(verb)) else {
        return Err(unknown_verb(verb, known));
    };
    let own_args = spec.check_args(args)?.own;
    check_enum_values(spec, &own_args)?;

    if verb == "batch" {
        let BatchArgs { calls, .. } = spec.decode(own_args)?;
        for step in calls {
            check_call(&step.verb, step.args, known)?;
        }
    } else if verb == "watch" {
        let WatchArgs { command, args, .. } = spec.decode(own_args)?;
        check_call(&command, args, known)?;
    }
    Ok(())
}

/// Checks each argument that takes one of a fixed set of values.
fn check_enum_values(spec: &VerbSpec, args: &Fields) -> Result<()> {
    for arg in &spec.args {
        if let Some(allowed) = arg.schema["enum"].as_array()
            && let Some(given) = args.get(&arg.name)
            && !allowed.contains(given)
        {
            return Err(Error::invalid(format!("`{}` must be {}.", arg.name, arg.shape())));
        }
    }
    Ok(())
}

#[test]
fn every_example_in_every_skill_is_valid() {
    let folders = skill_folders();
    assert!(folders.len() >= 3, "{folders:?}");

    for folder in folders {
        let text = std::fs::read_to_string(folder.join("SKILL.md")).unwrap();
        assert!(text.len() <= MAX_SKILL_BYTES, "{folder:?} is too long");

        let code = MarkdownCode::find(&text);
        let commands = code.commands();
        assert!(!commands.is_empty(), "{folder:?} needs an example");

        let known = verbs_for_skill(&folder);
        for words in commands {
            assert_eq!(check_command(&words, &known), Ok(()), "{folder:?}: {words:?}");
        }
        for span in code.inline_spans {
            let is_verb_name = span.starts_with("desktop_") && !span.contains(['*', ' ']);
            if is_verb_name {
                assert!(CATALOG.find(span).is_some(), "{folder:?}: {span}");
            }
        }
    }
}

#[test]
fn a_wrong_example_is_caught() {
    let known: Vec<_> = CATALOG.verbs().cloned().collect();

    // The mistakes are, in order: a misspelt verb, an unknown flag, a wrong argument name, a value
    // that is not allowed, and a step that lacks a required argument.
    for line in [
        "adom-desktop shel_execute",
        "adom-desktop --thread me ping",
        "adom-desktop shell_execute '{\"cmd\":\n\"ls\"}'",
        r#"adom-desktop desktop_click '{"button":"top"}'"#,
        r#"$ adom-desktop batch '{"calls":[{"verb":"read_file"}]}' | jq ."#,
    ] {
        let commands = commands_in(line);
        assert!(check_command(&commands[0], &known).is_err(), "{line}");
    }
}
