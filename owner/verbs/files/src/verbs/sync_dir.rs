//! `sync_dir` makes a folder on one machine like a folder on the other.

use std::path::PathBuf;

use adom_daemon::{Cx, Plan, Verb, files};
use adom_protocol::{Result, Transfer};
use adom_transfer::sync::{Direction, SyncArgs};

use crate::spec::{STALL_TIMEOUT_SECONDS, file_verb};
use crate::sync::{Session, Summary};

pub fn verb() -> Verb {
    let summary = "Make a folder on the desktop like one on this machine, or the reverse, copying \
                   only what differs.";
    let spec = file_verb("sync_dir", summary)
        .notes(
            "It carries links, modes and what git tracks. What was edited at the destination is \
             kept and listed in `conflicts`. The call fails unless everything arrived, and \
             file_undo takes back what it did.",
        )
        .example(r#"{"direction":"push","localPath":"./firmware","path":"~/Downloads/firmware"}"#)
        .changes()
        .transfer(Transfer::Required)
        .timeout(STALL_TIMEOUT_SECONDS);
    Verb::planned(spec, plan, run)
}

struct Job {
    /// The folder on the desktop.
    root: PathBuf,
    args: SyncArgs,
}

fn plan(args: SyncArgs, plan: &mut Plan<'_>) -> Result<Job> {
    // A malformed pattern is refused before the owner is asked anything.
    args.excluding.compile()?;
    let requested = files::expand(&args.path)?;
    let only_reads_desktop = args.direction == Direction::Pull || args.dry_run;
    if only_reads_desktop {
        let root = plan.read(&requested)?;
        return Ok(Job { root, args });
    }

    let root = plan.write(&requested)?;
    if args.delete {
        plan.show("and delete there whatever the agent's folder lacks");
    }
    if args.overwrite {
        plan.show("and replace even what has been edited there");
    }
    Ok(Job { root, args })
}

async fn run(cx: Cx, job: Job) -> Result<Summary> {
    cx.blocking(move |cx| synchronize(cx, &job)).await
}

fn synchronize(cx: &Cx, job: &Job) -> Result<Summary> {
    let files = cx.files()?;
    let session = Session { cx, files: &files, root: &job.root, args: &job.args };
    let result = session.run();

    // A sync that broke off may have done some of its work, which can be undone too.
    let has_changes = !files.log().is_empty();
    let mut summary = match result {
        Ok(summary) => summary,
        Err(error) if has_changes => return Err(error.with("id", cx.journal_id())),
        Err(error) => return Err(error),
    };
    if has_changes {
        summary.id = Some(cx.journal_id());
    }

    // A dry run is meant to find conflicts and skipped files, so only an error fails it.
    let failure = if job.args.dry_run {
        summary.errors.first()
    } else {
        summary.first_problem()
    };
    match failure {
        Some(error) => Err(error.with_all(&summary)),
        None => Ok(summary),
    }
}
