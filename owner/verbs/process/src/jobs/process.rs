//! Starting a job's process, on pipes or on a terminal.
//!
//! A *job* is a process that outlives the call that started it.

use std::io::{self, Read, Write};
use std::process::{Command, Stdio};

use adom_protocol::{Error, Result};
use portable_pty::{Child, CommandBuilder, MasterPty, PtySize};

use crate::command::spawn;

/// A terminal's report that its cursor is at the top left.
const CURSOR_POSITION_REPORT: &[u8] = b"\x1b[1;1R";

/// A started process, with our ends of its standard streams.
pub struct Process {
    pub child: Box<dyn Child + Send + Sync>,
    /// The standard output and standard error, merged.
    pub output: Box<dyn Read + Send>,
    pub input: Box<dyn Write + Send>,
    /// The process's terminal, if it has one. Closing it hangs up on the process.
    pub terminal: Option<Box<dyn MasterPty + Send>>,
}

impl Process {
    /// Starts `command` with pipes for its standard streams.
    pub fn on_pipes(mut command: Command) -> Result<Self> {
        let (output, writer) = io::pipe()?;
        command
            .stdin(Stdio::piped())
            .stdout(writer.try_clone()?)
            .stderr(writer);
        let mut child = command.spawn().map_err(|cause| spawn::spawn_error(&command, cause))?;
        let input = child
            .stdin
            .take()
            .ok_or_else(|| Error::internal("the job has no pipes"))?;
        Ok(Self {
            child: Box::new(child),
            output: Box::new(output),
            input: Box::new(input),
            terminal: None,
        })
    }

    /// Starts `command` on a new terminal of the given size.
    pub fn on_terminal(command: &Command, size: PtySize) -> Result<Self> {
        if spawn::is_batch_file(command) && command.get_args().len() > 0 {
            // The terminal library does not quote for cmd, so an argument could become a command.
            return Err(Error::invalid("A batch file cannot be given `args` on a terminal.")
                .hint("Leave out `pty`, or give a whole command line in `command`."));
        }

        let spawn_error = |cause| spawn::spawn_error(command, io::Error::other(cause));
        let pty = portable_pty::native_pty_system().openpty(size).map_err(spawn_error)?;
        let output = pty.master.try_clone_reader().map_err(spawn_error)?;
        let mut input = pty.master.take_writer().map_err(spawn_error)?;
        if cfg!(windows) {
            // Windows' terminal first asks where the cursor is, and runs nothing until it is told.
            input.write_all(CURSOR_POSITION_REPORT)?;
        }
        let child = pty.slave.spawn_command(to_builder(command)).map_err(spawn_error)?;
        Ok(Self { child, output, input, terminal: Some(pty.master) })
    }
}

/// Copies a command into the form that the terminal library takes.
fn to_builder(command: &Command) -> CommandBuilder {
    let mut builder = CommandBuilder::new(command.get_program());
    builder.args(command.get_args());
    if let Some(cwd) = command.get_current_dir() {
        builder.cwd(cwd);
    }
    for (name, value) in command.get_envs() {
        match value {
            Some(value) => builder.env(name, value),
            None => builder.env_remove(name),
        }
    }
    builder
}
