//! Turning the words on the command line into a request.

use std::fs::File;
use std::io::Read;

use adom_os::Home;
use adom_protocol::{Error, Fields, Result, args};

use crate::command_line::CommandLine;
use crate::request::{Request, one_arg};
use crate::verbs;

const HELP: &str = "help";
/// The argument that a word between the verb and its JSON stands for, as in `tunnel list`.
const SUBCOMMAND_ARG: &str = "sub";
const STDIN_WORD: &str = "-";

/// Makes the request that a command line asks for, or returns `None` if it names no verb.
pub fn to_request(command_line: CommandLine, home: Home) -> Result<Option<Request>> {
    let CommandLine { flags, help: has_help_flag, words, .. } = command_line;
    let Some((verb, rest)) = words.split_first() else { return Ok(None) };

    let topic = if has_help_flag {
        Some(verb.clone())
    } else {
        help_topic(verb, rest)
    };
    let request = match topic {
        Some(topic) => Request::from_agent(home, flags, HELP, one_arg("topic", topic)),
        None => Request::from_agent(home, flags, verb, parse_args(verb, rest)?),
    };
    Ok(Some(request))
}

/// Returns the topic if the words ask for help, as either `<topic> help` or `help <topic words>`.
fn help_topic(verb: &str, rest: &[String]) -> Option<String> {
    match rest {
        [word] if word == HELP => Some(verb.to_owned()),
        [word, ..] if verb == HELP && !stands_for_json(word) => Some(rest.join(" ")),
        _ => None,
    }
}

/// Says whether a word is JSON, or says where to read JSON from.
fn stands_for_json(word: &str) -> bool {
    word == STDIN_WORD || word.trim_start().starts_with(['{', '[', '@'])
}

/// Reads the words after the verb: an optional subcommand, and then optional JSON.
fn parse_args(verb: &str, words: &[String]) -> Result<Fields> {
    match words {
        [] => Ok(Fields::new()),
        [json] if stands_for_json(json) => parse_json_word(verb, json),
        [subcommand] if may_take_subcommand(verb) => {
            Ok(one_arg(SUBCOMMAND_ARG, subcommand.as_str()))
        }
        [subcommand, json] if !stands_for_json(subcommand) && may_take_subcommand(verb) => {
            let mut args = parse_json_word(verb, json)?;
            args.insert(SUBCOMMAND_ARG.into(), subcommand.as_str().into());
            Ok(args)
        }
        _ => {
            let error = Error::invalid(
                "The arguments are one JSON object in single quotes, or @file, or - for standard \
                 input.",
            );
            Err(with_example(verb, error))
        }
    }
}

fn may_take_subcommand(verb: &str) -> bool {
    match verbs::find_spec(verb) {
        Some(spec) => spec.args.iter().any(|arg| arg.name == SUBCOMMAND_ARG),
        // It may be a bridge's verb, which only the desktop knows.
        None => true,
    }
}

fn parse_json_word(verb: &str, word: &str) -> Result<Fields> {
    let text = read_json_text(word)?;
    args::parse_json(&text).map_err(|error| with_example(verb, error))
}

/// Adds the verb's example to an error as its hint, unless the error has a hint already.
fn with_example(verb: &str, error: Error) -> Error {
    if error.hint.is_some() {
        return error;
    }
    match verbs::find_spec(verb) {
        Some(spec) => error.hint(format!("Example: {}", spec.usage())),
        None => error,
    }
}

/// Returns the content of `@file`, all of standard input for `-`, and otherwise the word itself.
fn read_json_text(word: &str) -> Result<String> {
    if let Some(path) = word.strip_prefix('@') {
        let file = File::open(path).map_err(|cause| Error::io(path, cause))?;
        return read_limited_text(file, path);
    }
    if word == STDIN_WORD {
        return read_limited_text(std::io::stdin(), "standard input");
    }
    Ok(word.to_owned())
}

fn read_limited_text(source: impl Read, source_name: &str) -> Result<String> {
    // One byte past the limit is enough to tell that there is too much.
    let mut limited = source.take(args::MAX_BYTES as u64 + 1);
    let mut bytes = Vec::new();
    limited
        .read_to_end(&mut bytes)
        .map_err(|cause| Error::io(source_name, cause))?;
    if bytes.len() > args::MAX_BYTES {
        return Err(args::too_large());
    }
    adom_os::store::decode(&bytes)
        .map_err(|cause| Error::invalid(format!("{source_name}: {cause}.")))
}
