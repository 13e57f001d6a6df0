//! What serves a command on macOS: its proxy while it runs, and the record of its changes after.

use std::io::{self, PipeReader};
use std::net::TcpListener;

use adom_log::LogError;
use adom_os::processes::kill_marked;
use adom_protocol::Result;
use tempfile::TempDir;

use super::launch;
use crate::folder::Snapshot;
use crate::obstacle::{Obstacle, Obstacles};
use crate::proxy;
use crate::request::Host;

/// What serves one confined command.
pub struct Supervisor<'a> {
    pub(super) host: &'a dyn Host,
    pub(super) snapshot: Snapshot,
    pub(super) proxy: TcpListener,
    /// The mark in the environment of the command's processes.
    pub(super) mark: Option<String>,
    pub(super) running: TempDir,
    pub(super) obstacles: Obstacles,
    /// The pipe that closes when the command has ended.
    pub(super) stop: PipeReader,
}

impl Supervisor<'_> {
    /// Serves the command until its [`Stop`](crate::Stop) is dropped. It then kills what is left of
    /// the command, and keeps what that changed.
    pub fn run(mut self) -> Result<()> {
        // This handle holds the port until the command's processes have gone, so that no other
        // program can come to listen where they may connect.
        let served = self
            .proxy
            .try_clone()
            .and_then(|it| proxy::start(it, &self.obstacles));
        let waited = io::copy(&mut self.stop, &mut io::sink());

        let leader = launch::first_process(self.running.path());
        let found_count = kill_marked(self.mark.as_slice(), leader);
        let found_count = found_count.or_warn("cannot end a confined command's processes");
        if found_count.is_some_and(|count| count > 0) {
            self.obstacles.add(Obstacle::Background);
        }
        self.snapshot.keep_changed(self.host, &self.obstacles);
        served?;
        waited?;
        Ok(())
    }
}
