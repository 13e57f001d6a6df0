//! Running a confined command's supervisor on a thread of its own, and reporting what it saw.

use std::path::PathBuf;
use std::process::Command;

use adom_confine::{Diagnosis, Obstacles, Prepared, Request, Stop};
use adom_log::LogError;
use adom_owner_api::expand_path;
use adom_protocol::{Class, Error, Result};
use schemars::JsonSchema;
use serde::Serialize;
use tokio::runtime::Handle;
use tokio::sync::oneshot;

use super::host::CallHost;
use crate::permission::Need;
use crate::verb::Cx;

/// A command that is to be confined.
pub struct ConfinedCommand {
    /// The program, with its arguments, its working folder and its variables.
    pub command: Command,
    /// The folder that [`Plan::run_command_in`](crate::Plan::run_command_in) gave.
    pub folder: PathBuf,
    /// The file of its script, if it has one, which it may then read.
    pub script: Option<PathBuf>,
    /// Whether it will be started on a terminal.
    pub has_terminal: bool,
}

/// The supervision of one command. Dropping it kills what is left of the command.
pub struct Confined {
    stop: Stop,
    reporter: Reporter,
    /// Gives the number of paths that the command changed, once those have been recorded.
    changed_count: oneshot::Receiver<Result<usize>>,
}

/// What can describe a command's confinement, during the command and after it.
#[derive(Clone)]
pub struct Reporter {
    call_number: i64,
    obstacles: Obstacles,
    diagnosis: Diagnosis,
}

/// What a reply says about a confined command.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct ConfinementReport {
    /// True: the command was confined to its folder.
    confined: bool,
    /// The id for file_undo, once the command has ended, if it changed anything that is not ignored.
    #[serde(skip_serializing_if = "Option::is_none")]
    id: Option<i64>,
    /// How many files and folders that undo would take back.
    #[serde(skip_serializing_if = "Option::is_none")]
    changed: Option<usize>,
    /// What the confinement stopped.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    blocked: Vec<Blocked>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
struct Blocked {
    /// What the command tried.
    what: String,
    /// What to ask for, or to do in its place.
    remedy: String,
}

/// What the supervisor's thread hands back once it is ready to serve.
struct Ready {
    command: Command,
    stop: Stop,
    diagnosis: Diagnosis,
}

impl Cx {
    /// Says whether the owner has given this caller `execute`, perhaps in answer to this very call.
    pub fn may_run_loose(&self) -> bool {
        let grants = self.services().gate.grants.held_by(self.principal());
        let execute = Need::Class(Class::Execute);
        grants.iter().any(|grant| execute.is_covered_by(&grant.scope))
    }

    /// Starts a supervisor for `command`, and returns the command to start in its place.
    pub async fn confine(&self, command: ConfinedCommand) -> Result<(Command, Confined)> {
        let request = self.request_for(command)?;
        let obstacles = request.obstacles.clone();
        let (ready_sender, ready) = oneshot::channel();
        let (count_sender, changed_count) = oneshot::channel();

        // A job can run for days, so this does not take one of the runtime's blocking threads.
        let cx = self.clone();
        let runtime = Handle::current();
        std::thread::Builder::new().spawn(move || {
            let _entered = runtime.enter();
            let outcome = supervise(&cx, request, ready_sender);
            count_sender
                .send(outcome)
                .or_debug("nobody waits for a confined command's changes");
        })?;

        let Ok(Ready { command, stop, diagnosis }) = ready.await else {
            let failure = changed_count.await.map_err(Error::internal)?.err();
            return Err(failure.unwrap_or_else(|| Error::internal("a supervisor did not start")));
        };
        let reporter = Reporter { call_number: self.journal_id(), obstacles, diagnosis };
        Ok((command, Confined { stop, reporter, changed_count }))
    }

    fn request_for(&self, confined: ConfinedCommand) -> Result<Request> {
        let ConfinedCommand { command, folder, script, has_terminal } = confined;
        let toolchains = &self.clearance()?.config().toolchain_folders;
        let mut readable: Vec<_> = toolchains.iter().flat_map(|text| expand_path(text)).collect();
        readable.extend(script);
        Ok(Request {
            command,
            folder,
            readable,
            has_terminal,
            state_folder: self.services().home.clone(),
            principal: self.principal().to_string(),
            obstacles: Obstacles::default(),
        })
    }
}

/// Serves a command until it has ended, and then records its changes. Returns their number.
fn supervise(cx: &Cx, request: Request, ready: oneshot::Sender<Ready>) -> Result<usize> {
    // Dropping `files`, at the end, moves the changes into the journal.
    let files = cx.files()?;
    let host = CallHost { clearance: cx.clearance()?, files: &files };
    let Prepared { command, supervisor, stop, diagnosis } = adom_confine::prepare(request, &host)?;
    ready
        .send(Ready { command, stop, diagnosis })
        .map_err(|_| Error::internal("the call has gone"))?;

    let supervised = supervisor.run();
    let changed_count = files.record_external_changes()?;
    supervised?;
    Ok(changed_count)
}

impl Confined {
    /// Returns what describes this confinement.
    pub fn reporter(&self) -> Reporter {
        self.reporter.clone()
    }

    /// Kills what is left of the command, and waits until its changes can be undone. Returns how
    /// many files and folders it changed.
    pub async fn finish(self) -> Result<usize> {
        drop(self.stop);
        self.changed_count.await.map_err(Error::internal)?
    }
}

impl Reporter {
    /// Looks in some of the command's output for complaints about what the confinement hides.
    pub fn examine(&self, output: &str) {
        self.diagnosis.examine(output);
    }

    /// Describes the confinement. `changed_count` is from [`Confined::finish`], or else 0.
    pub fn report(&self, changed_count: usize) -> ConfinementReport {
        let has_changes = changed_count > 0;
        let blocked = self.obstacles.describe().into_iter();
        ConfinementReport {
            confined: true,
            id: has_changes.then_some(self.call_number),
            changed: has_changes.then_some(changed_count),
            blocked: blocked
                .map(|it| Blocked { what: it.what, remedy: it.remedy })
                .collect(),
        }
    }
}
