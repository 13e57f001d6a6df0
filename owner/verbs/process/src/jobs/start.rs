//! `launch_process`, and the threads and task that attend a job.

use std::collections::BTreeMap;
use std::io::{Read, Write};
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::time::Duration;

use adom_daemon::{Cx, Outlasting, Plan, Spool, Verb};
use adom_protocol::{Class, Error, Result, VerbSpec};
use portable_pty::{Child, CommandBuilder, MasterPty, PtySize};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tokio::sync::{mpsc, oneshot, watch};

use super::{Input, Job, JobId, Jobs, State};
use crate::command;
use crate::executable::{command_for, plan_program};
use crate::running::{Running, Tenure};

/// After the process ends, how long its last output may take while a child of its own keeps the pipe open.
const LINGER: Duration = Duration::from_millis(500);
/// No pipe holds more, so anything past this was written after the process ended.
const LARGEST_PIPE: u64 = 1 << 20;

pub fn verb() -> Verb {
    let spec = VerbSpec::new("processes", "launch_process", "Start a job that goes on after the call, such as a build, a server or a REPL.")
        .notes("Drive it with process_read, process_write and process_wait. It outlives the link, and ends with the daemon or a pause.")
        .example(r#"{"command":"python3 -i","pty":true,"reason":"Explore the data."}"#)
        .class(Class::Execute)
        .changes();
    Verb::planned(spec, plan, run)
}

#[derive(Deserialize, JsonSchema)]
struct Args {
    /// A command line for the shell; or, with `args`, a program as for find_exe.
    #[schemars(extend("aliases" = ["path"]))]
    command: String,
    /// Passed as they are, through no shell.
    args: Option<Vec<String>>,
    /// Default: the home folder.
    cwd: Option<String>,
    /// Added to its environment.
    #[serde(default)]
    env: BTreeMap<String, String>,
    /// Give it a terminal, which interactive programs need.
    #[serde(default)]
    pty: bool,
    /// The terminal's width. Default 200.
    cols: Option<u16>,
    /// Default 50.
    rows: Option<u16>,
}

struct Planned {
    command: Result<Command>,
    cwd: PathBuf,
    args: Args,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Started {
    job_id: JobId,
    pid: Option<u32>,
}

fn plan(args: Args, plan: &mut Plan<'_>) -> Result<Planned> {
    let cwd = command::plan_folder(args.cwd.as_deref(), plan)?;
    for (name, value) in &args.env {
        if name.is_empty()
            || name.contains(['=', '\0'])
            || value.contains('\0')
            || name == adom_os::processes::MARK
        {
            return Err(Error::invalid(format!("`env` cannot set {name:?}.")));
        }
        plan.show(&format!("# with {name}={value:?}"));
    }
    let command = match &args.args {
        None => Ok(crate::shell_execute::plan_line(&args.command, plan)?),
        Some(words) => plan_program(&args.command, words, plan)?.map(|program| {
            let mut command = command_for(&program);
            command.args(words);
            command
        }),
    };
    Ok(Planned { command, cwd, args })
}

/// A started process and the two ends of its standard streams, with output and errors merged.
struct Spawned {
    child: Box<dyn Child + Send + Sync>,
    output: Box<dyn Read + Send>,
    input: Box<dyn Write + Send>,
    /// Closing it hangs up on the job.
    terminal: Option<Box<dyn MasterPty + Send>>,
}

async fn run(cx: Cx, Planned { command, cwd, args }: Planned) -> Result<Started> {
    let (tenure, outlasting) = (Running::enter(&cx), cx.outlast()?);
    cx.blocking(move |cx| {
        let mut command = command?;
        command::prepare(cx, &mut command, &cwd)?;
        command.envs(args.pty.then_some(("TERM", "xterm"))).envs(&args.env);
        let job = cx.shared::<Jobs>().admit(cx.principal(), || {
            cx.check_stopped()?;
            let size = PtySize {
                cols: args.cols.unwrap_or(200).max(1),
                rows: args.rows.unwrap_or(50).max(1),
                ..PtySize::default()
            };
            let spawned = if args.pty {
                on_terminal(&command, size)?
            } else {
                on_pipes(command)?
            };
            spawned
                .child
                .process_id()
                .into_iter()
                .for_each(|pid| adom_os::processes::enclose(cx.mark(), pid));
            let (input, inputs) = mpsc::channel(4);
            let job = Arc::new(Job {
                id: cx.number(),
                principal: cx.principal(),
                mark: cx.mark().to_owned(),
                pid: spawned.child.process_id(),
                command: [vec![args.command], args.args.unwrap_or_default()].concat().join(" "),
                thread: cx.caller().ai_thread.clone(),
                is_terminal: args.pty,
                state: watch::Sender::new(State::default()),
                followers: Default::default(),
                input,
                read_to: 0.into(),
            });
            tokio::spawn(attend(job.clone(), spawned, cx.spool(), inputs, tenure, outlasting));
            Ok(job)
        })?;
        Ok(Started { job_id: job.id, pid: job.pid })
    })
    .await
}

fn on_pipes(mut command: Command) -> Result<Spawned> {
    let (output, writer) = std::io::pipe()?;
    let child = command
        .stdin(Stdio::piped())
        .stdout(writer.try_clone()?)
        .stderr(writer)
        .spawn();
    let mut child = child.map_err(|cause| command::spawn_failed(&command, cause))?;
    let input = child
        .stdin
        .take()
        .ok_or_else(|| Error::internal("the job has no pipes"))?;
    Ok(Spawned {
        child: Box::new(child),
        output: Box::new(output),
        input: Box::new(input),
        terminal: None,
    })
}

fn on_terminal(command: &Command, size: PtySize) -> Result<Spawned> {
    if command::is_batch_file(command) && command.get_args().len() > 0 {
        // The terminal library does not quote for cmd, so an argument could become a command.
        return Err(Error::invalid("A batch file cannot be given `args` on a terminal.")
            .hint("Leave out `pty`, or give a whole command line in `command`."));
    }
    let mut builder = CommandBuilder::new(command.get_program());
    builder.args(command.get_args());
    command.get_current_dir().into_iter().for_each(|cwd| builder.cwd(cwd));
    for (name, value) in command.get_envs() {
        match value {
            Some(value) => builder.env(name, value),
            None => builder.env_remove(name),
        }
    }
    let failed = |cause| command::spawn_failed(command, std::io::Error::other(cause));
    let pair = portable_pty::native_pty_system().openpty(size).map_err(failed)?;
    let (output, mut input) = (
        pair.master.try_clone_reader().map_err(failed)?,
        pair.master.take_writer().map_err(failed)?,
    );
    if cfg!(windows) {
        // ConPTY begins by asking where the cursor is, and runs nothing until it is told.
        input.write_all(b"\x1b[1;1R")?;
    }
    Ok(Spawned {
        child: pair.slave.spawn_command(builder).map_err(failed)?,
        output,
        input,
        terminal: Some(pair.master),
    })
}

/// Terminals cannot be waited on in the same way everywhere, so each stream has a plain thread.
async fn attend(
    job: Arc<Job>,
    spawned: Spawned,
    spool: Spool,
    mut inputs: mpsc::Receiver<Input>,
    mut tenure: Tenure,
    _outlasting: Outlasting,
) {
    let Spawned { mut child, mut output, input, terminal } = spawned;
    let (drained, is_drained) = oneshot::channel::<()>();
    let (exited, mut exit) = oneshot::channel();
    let publisher = job.clone();
    std::thread::spawn(move || {
        let mut buffer = vec![0; 32 << 10];
        while let Ok(count @ 1..) = output.read(&mut buffer) {
            publisher.publish(&spool, &buffer[..count]);
        }
        drop(drained);
    });
    std::thread::spawn(move || {
        // The library's own status leaves out a signal's number.
        let plain = (&mut *child as &mut dyn Child)
            .downcast_mut::<std::process::Child>()
            .map(|plain| plain.wait().map(command::exit_code));
        exited.send(
            plain
                .unwrap_or_else(|| child.wait().map(|status| status.exit_code() as i32))
                .unwrap_or(-1),
        )
    });
    let feed = async {
        let mut stream = Some(input);
        while let Some(Input { bytes, ends_input, written }) = inputs.recv().await {
            let write = move || {
                let outcome = stream
                    .as_mut()
                    .map_or(Err(std::io::ErrorKind::BrokenPipe.into()), |stream| {
                        stream.write_all(&bytes)
                    });
                let _ = written.send(outcome);
                stream.filter(|_| !ends_input)
            };
            stream = tokio::task::spawn_blocking(write).await.unwrap_or_default();
        }
        std::future::pending().await
    };
    // Kept past the choice below, since dropping it ends the job's input, and the job might end by that.
    tokio::pin!(feed);
    let exit_code = tokio::select! {
        code = &mut exit => Some(code),
        () = tenure.kill_requested() => None,
        never = &mut feed => never,
    };
    let (exit_code, was_killed) = match exit_code {
        Some(code) => (code.unwrap_or(-1), false),
        None => {
            let _ = tenure.kill_tree(job.pid).await;
            (
                tokio::time::timeout(LINGER * 4, exit)
                    .await
                    .ok()
                    .and_then(Result::ok)
                    .unwrap_or(-1),
                true,
            )
        }
    };
    wait_for_last_output(&job, is_drained).await;
    job.finish(exit_code);
    // Closing a console can block on Windows.
    tokio::task::spawn_blocking(|| drop(terminal));
    if !was_killed {
        tenure.retire();
    }
}

/// Waits until the output has closed or [`LINGER`] has passed, and longer if a follower kept it from being read.
async fn wait_for_last_output(job: &Job, mut is_drained: oneshot::Receiver<()>) {
    let end_of_output = || job.state.borrow().output.end();
    let end_at_exit = end_of_output();
    loop {
        let was_held_up = job.is_held_up();
        let has_closed = tokio::time::timeout(LINGER, &mut is_drained).await.is_ok();
        let may_have_more = was_held_up || job.is_held_up();
        if has_closed || !may_have_more || end_of_output() - end_at_exit > LARGEST_PIPE {
            return;
        }
    }
}
