//! `adom-desktop`, the program that an agent runs on its own machine.
//!
//! It sends a verb to a desktop and prints the reply as one JSON document. It also hosts the relay
//! that desktops connect to, and an MCP server. Each module uses only those listed below it.
//!
//! | Module | Job |
//! |---|---|
//! | `mcp`, `watch` | offer the verbs as MCP tools, and print a call's progress |
//! | `invocation` | turns the words on the command line into a request |
//! | `verbs` | answers the CLI's own verbs, and decides where every other verb goes |
//! | `install`, `mirror`, `serve` | set up agent clients, mirror folders, and host the relay |
//! | `call` | sees one call to a desktop through, with the files that it moves |
//! | `client` | connects to a relay or a daemon, and resumes after a lost connection |
//! | `files` | reads and writes this machine's files on behalf of calls |
//! | `catalog` | describes the verbs |
//! | `command_line`, `request`, `observer` | define the flags, a request, and its progress |
//! | `env`, `folders`, `output`, `relay_ports` | give small helpers to all of the above |

mod call;
mod catalog;
mod client;
mod command_line;
mod env;
mod files;
mod folders;
mod install;
mod invocation;
mod mcp;
mod mirror;
mod observer;
mod output;
mod relay_ports;
mod request;
mod serve;
#[cfg(test)]
mod skill_examples;
mod verbs;
mod watch;

use std::process::ExitCode;
use std::time::Instant;

use adom_os::Home;
use adom_protocol::{Reply, Result};
use clap::{CommandFactory, Parser};

use crate::command_line::{Command, CommandLine};

/// What is left to do when a command has run.
enum Outcome {
    /// The reply has yet to be printed.
    Reply(Reply),
    /// The command has printed its own output.
    Exit(ExitCode),
}

fn main() -> ExitCode {
    let started = Instant::now();
    let mut reply = match run(CommandLine::parse()) {
        Ok(Outcome::Exit(code)) => return code,
        Ok(Outcome::Reply(reply)) => reply,
        Err(error) => error.into(),
    };
    reply.duration_ms = started.elapsed().as_millis() as u64;
    output::print_reply(&reply);
    output::exit_code(&reply)
}

fn run(mut command_line: CommandLine) -> Result<Outcome> {
    let home = Home::locate()?;
    let command = command_line.command.take();
    match &command {
        Some(Command::Serve(options)) => serve::start_log(&home, options),
        _ => adom_log::to_stderr_on_request(),
    }

    let Some(command) = command else { return run_verb(home, command_line) };
    match command {
        Command::Mcp(options) => Ok(Outcome::Exit(mcp::run(home, options, command_line.flags))),
        Command::Serve(options) => match serve::run(&home, options)? {
            Some(reply) => Ok(Outcome::Reply(reply)),
            None => Ok(Outcome::Exit(ExitCode::SUCCESS)),
        },
        Command::Link => {
            serve::run_stdio_link(&home)?;
            Ok(Outcome::Exit(ExitCode::SUCCESS))
        }
        Command::Mirror { record } => {
            mirror::run(&home, &record)?;
            Ok(Outcome::Exit(ExitCode::SUCCESS))
        }
    }
}

fn run_verb(home: Home, command_line: CommandLine) -> Result<Outcome> {
    let Some(request) = invocation::to_request(command_line, home)? else {
        CommandLine::command().print_help()?;
        return Ok(Outcome::Exit(ExitCode::SUCCESS));
    };
    files::janitor::sweep_if_due(&request.home);

    if request.call.verb == verbs::watch::NAME {
        return Ok(Outcome::Exit(watch::run(&request)));
    }
    Ok(Outcome::Reply(verbs::answer(request)))
}
