//! The ways in which a call is made to fail.

use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;

const FILLER_BLOCK_BYTES: usize = 256 << 10;

/// What goes wrong during a call.
#[derive(Clone, Debug)]
pub enum Fault {
    /// Nothing goes wrong.
    None,
    /// The disk that is mounted at `disk` has only `free_bytes` left.
    FullDisk { disk: PathBuf, free_bytes: u64 },
    /// The process that changes the files is killed, if it reaches this point.
    Kill(KillPoint),
}

/// The moment just before one thread of a process makes a system call for the nth time.
#[derive(Clone, Debug)]
pub struct KillPoint {
    /// The names of the system calls that count, separated by commas.
    pub system_calls: &'static str,
    pub nth: u32,
}

impl KillPoint {
    /// Makes a `strace` command that kills its target at this point. The caller adds the target.
    pub fn strace_command(&self) -> Command {
        let Self { system_calls, nth } = self;
        let mut strace = Command::new("strace");
        // `-f` follows every thread, and `-o` sends the trace itself to be discarded.
        strace
            .args(["-f", "-o", "/dev/null"])
            .args(["-e", &format!("trace={system_calls}")])
            .args(["-e", &format!("inject={system_calls}:signal=KILL:when={nth}")]);
        strace
    }
}

/// A file that takes up the free space of a disk.
pub struct Filler {
    path: PathBuf,
}

impl Filler {
    /// Fills the disk that is mounted at `disk` until only `free_bytes` are left.
    pub fn create(disk: &Path, free_bytes: u64) -> Self {
        let path = disk.join("filler");
        let mut file = File::create(&path).unwrap();
        let block = vec![1; FILLER_BLOCK_BYTES];
        // A write fails once the disk is full.
        loop {
            let written = file.write_all(&block);
            if written.is_err() {
                break;
            }
        }

        let full_size = file.metadata().unwrap().len();
        file.set_len(full_size.saturating_sub(free_bytes)).unwrap();
        Self { path }
    }

    /// Gives the space back.
    pub fn remove(self) {
        // The file is emptied first. Removing it frees nothing while it is still open in a child
        // that another thread has just forked.
        File::create(&self.path).unwrap();
        std::fs::remove_file(&self.path).unwrap();
    }
}
