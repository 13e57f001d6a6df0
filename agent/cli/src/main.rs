//! `adom-desktop`: what an agent runs. It sends verbs to a desktop, and hosts the relay that desktops dial.

mod catalog;
mod client;
mod files;
mod install;
mod invocation;
mod mcp;
mod mirror;
mod observer;
mod progress;
mod serve;
#[cfg(test)]
mod skill_examples;
mod verbs;

use std::io::IsTerminal;
use std::process::ExitCode;
use std::time::Instant;

use adom_os::Home;
use adom_protocol::{Reply, Result};
use clap::Parser;

use crate::invocation::{Command, CommandLine};

fn main() -> ExitCode {
    let (started, command_line) = (Instant::now(), CommandLine::parse());
    let mut reply = match run(command_line).unwrap_or_else(|error| Outcome::Reply(error.into())) {
        Outcome::Reply(reply) => reply,
        Outcome::Said(code) => return code,
    };
    reply.duration_ms = started.elapsed().as_millis() as u64;
    print(&reply);
    if reply.succeeded() {
        ExitCode::SUCCESS
    } else {
        ExitCode::FAILURE
    }
}

enum Outcome {
    Reply(Reply),
    /// The command has said all that it had to.
    Said(ExitCode),
}

fn run(mut command_line: CommandLine) -> Result<Outcome> {
    const DONE: Outcome = Outcome::Said(ExitCode::SUCCESS);
    let home = Home::locate()?;
    match command_line.command.take() {
        Some(Command::Serve(options)) => {
            Ok(serve::run(&home, options)?.map_or(DONE, Outcome::Reply))
        }
        Some(Command::Mcp(options)) => Ok(Outcome::Said(mcp::run(home, options, command_line.aim))),
        Some(Command::Link) => serve::pipe::run(&home).map(|()| DONE),
        Some(Command::Mirror { record }) => mirror::run(&home, &record).map(|()| DONE),
        None => {
            let Some(request) = command_line.into_request(home)? else { return Ok(DONE) };
            files::janitor::sweep_if_due(&request.home);
            if request.call.verb == verbs::watch::NAME {
                return Ok(Outcome::Said(verbs::watch::stream(&request)));
            }
            Ok(Outcome::Reply(verbs::answer(request)))
        }
    }
}

/// Indented for a person, and compact for a program, which may pay for each byte.
fn print(reply: &Reply) {
    let json = if std::io::stdout().is_terminal() {
        serde_json::to_string_pretty(reply)
    } else {
        serde_json::to_string(reply)
    };
    adom_os::print(&json.unwrap_or_default());
}
