//! What a start writes to the disk. On a full disk the daemon runs without it, and writes it once there is room.

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use adom_os::published;
use adom_protocol::Result;

use crate::{Daemon, owner};

const RETRY_EVERY: Duration = Duration::from_secs(1);

/// Ends the processes that an earlier run left behind. It only reads the journal.
pub fn end_orphans(daemon: &Daemon) -> Result<()> {
    let marks = daemon.journal.interrupted_marks(&daemon.instance)?;
    if !marks.is_empty() {
        adom_os::processes::kill_marked(&marks, None)?;
    }
    Ok(())
}

/// Settles the calls and the changes to files that an earlier run left open.
///
/// The history is tidied only now, since later a copy with no record may be one that a call is about to record.
pub fn settle_earlier_run(daemon: &Arc<Daemon>) {
    daemon.history.recover(&daemon.journal);
    let close = |daemon: &Daemon| daemon.journal.close_interrupted(&daemon.instance).is_ok();
    if !close(daemon) {
        tokio::spawn(retry(daemon.clone(), close));
    }
}

/// Writes the owner's token where the owner's commands find it.
pub fn publish_token(daemon: &Arc<Daemon>) {
    publish(daemon, |daemon| {
        published::write(&owner::token_file(&daemon.home), &daemon.owner_token)
    });
}

/// Writes the address of the direct API, which tells others that the daemon is ready.
pub fn publish_address(daemon: &Arc<Daemon>, address: SocketAddr) {
    publish(daemon, move |daemon| {
        published::write(&daemon.home.direct_api_file(), &format!("{address}\n"))
    });
}

fn publish(
    daemon: &Arc<Daemon>,
    write: impl Fn(&Daemon) -> std::io::Result<bool> + Send + 'static,
) {
    match write(daemon) {
        Ok(true) => return,
        Ok(false) => {}
        Err(cause) => {
            adom_os::say(&format!("The owner's commands cannot reach this daemon yet: {cause}"))
        }
    }
    tokio::spawn(retry(daemon.clone(), move |daemon| write(daemon).unwrap_or(false)));
}

/// Repeats `attempt` until it succeeds or the daemon begins to shut down.
async fn retry(daemon: Arc<Daemon>, attempt: impl Fn(&Daemon) -> bool) {
    loop {
        tokio::time::sleep(RETRY_EVERY).await;
        let is_ending = daemon.is_ending.lock();
        if *is_ending || attempt(&daemon) {
            return;
        }
    }
}
