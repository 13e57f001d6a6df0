//! Measurements of copying files between the two machines.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use adom_e2e::{Sshd, write, write_large};
use serde_json::json;

use crate::testbed::Testbed;
use crate::timing::{Comparison, compare, time_command};

const LARGE_FILE_MIB: u32 = 1024;
const LARGE_FILE_ROUNDS: usize = 5;

/// How many files a transfer of small files copies.
pub const SMALL_FILE_COUNT: u32 = 5000;
const SMALL_FILE_BYTES: usize = 4096;
const SMALL_FILES_PER_FOLDER: u32 = 100;
const SMALL_FILES_ROUNDS: usize = 9;

/// Which way a transfer goes.
#[derive(Clone, Copy)]
pub enum Direction {
    /// From the desktop to the agent.
    Pull,
    /// From the agent to the desktop.
    Send,
}

impl Direction {
    /// Returns the word that the tables use for this direction.
    pub fn label(self) -> &'static str {
        match self {
            Self::Pull => "pull",
            Self::Send => "send",
        }
    }
}

/// A copy of one file or folder from one machine to the other, which can be timed many times.
pub struct Transfer<'a> {
    testbed: &'a Testbed,
    direction: Direction,
    /// The file or folder to copy, which the caller creates.
    pub source: PathBuf,
    /// The folder that the copy goes into.
    pub destination: PathBuf,
}

impl<'a> Transfer<'a> {
    /// Chooses the paths for a transfer whose source is called `name`.
    pub fn new(testbed: &'a Testbed, direction: Direction, name: &str) -> Self {
        let downloads = testbed.desktop.path("Downloads");
        let source = match direction {
            Direction::Pull => downloads.join(name),
            Direction::Send => testbed.agent.path(name),
        };
        let destination = match direction {
            Direction::Pull => testbed.agent.path("out"),
            Direction::Send => downloads.join("out"),
        };
        Self { testbed, direction, source, destination }
    }

    /// Times the product's copy.
    pub fn time_ours(&self) -> Duration {
        let mut command = match self.direction {
            Direction::Pull => {
                let args = json!({ "path": self.source, "saveTo": self.destination });
                self.testbed.verb_command("pull_file", &args)
            }
            Direction::Send => {
                let args = json!({ "path": self.source, "dest": self.destination });
                self.testbed.verb_command("send_files", &args)
            }
        };
        time_command(&mut command)
    }

    /// Times `scp`'s copy.
    pub fn time_scp(&self) -> Duration {
        let mut scp = self.testbed.ssh_client("scp");
        time_command(scp.args(self.remote_operands()))
    }

    /// Runs a timed copy into an empty folder, with no earlier writes still on their way to disk.
    pub fn with_empty_destination(&self, time_copy: fn(&Self) -> Duration) -> Duration {
        std::fs::create_dir_all(&self.destination).unwrap();
        // `sync -f` flushes the destination's disk. Its time is not counted.
        time_command(Command::new("sync").arg("-f").arg(&self.destination));

        let elapsed = time_copy(self);

        std::fs::remove_dir_all(&self.destination).unwrap();
        elapsed
    }

    /// Times `scp`'s copy of a file, and then the hashing of both the file and its copy.
    fn time_scp_and_hashes(&self) -> Duration {
        let copy = self.destination.join(self.source.file_name().unwrap());
        self.time_scp() + time_sha256(&self.source) + time_sha256(&copy)
    }

    /// Times `rsync`'s copy, over the ssh master connection.
    fn time_rsync(&self) -> Duration {
        // rsync's `-e` option takes the whole ssh command as one string.
        let mut remote_shell = String::from("ssh");
        for arg in self.testbed.ssh_client("ssh").get_args() {
            remote_shell.push(' ');
            remote_shell.push_str(arg.to_str().unwrap());
        }

        let mut rsync = Command::new("rsync");
        rsync.args(["-a", "-e", &remote_shell]).args(self.remote_operands());
        time_command(&mut rsync)
    }

    /// Returns the source and the destination as `scp` and `rsync` take them.
    fn remote_operands(&self) -> [String; 2] {
        let host = Sshd::HOST;
        let source = self.source.display();
        let destination = self.destination.display();
        match self.direction {
            Direction::Pull => [format!("{host}:{source}"), destination.to_string()],
            Direction::Send => [source.to_string(), format!("{host}:{destination}")],
        }
    }
}

/// Times the copy of one large file, beside `scp`.
pub fn compare_large_file(testbed: &Testbed, direction: Direction) -> Comparison {
    let transfer = Transfer::new(testbed, direction, "large");
    write_large(&transfer.source, LARGE_FILE_MIB);

    let comparison = compare(
        LARGE_FILE_ROUNDS,
        || transfer.with_empty_destination(Transfer::time_ours),
        || transfer.with_empty_destination(Transfer::time_scp_and_hashes),
    );

    std::fs::remove_file(&transfer.source).unwrap();
    comparison
}

/// Times the copy of many small files, beside `rsync`.
pub fn compare_small_files(testbed: &Testbed, direction: Direction) -> Comparison {
    let transfer = Transfer::new(testbed, direction, "small");
    write_small_files(&transfer.source, SMALL_FILE_COUNT);

    compare(
        SMALL_FILES_ROUNDS,
        || transfer.with_empty_destination(Transfer::time_ours),
        || transfer.with_empty_destination(Transfer::time_rsync),
    )
}

/// Writes `count` small files of random bytes, spread over subfolders of `folder`.
pub fn write_small_files(folder: &Path, count: u32) {
    let arbitrary_seed = 1;
    let mut random = fastrand::Rng::with_seed(arbitrary_seed);
    let mut content = [0; SMALL_FILE_BYTES];
    for index in 0..count {
        random.fill(&mut content);
        let subfolder = index / SMALL_FILES_PER_FOLDER;
        write(folder.join(format!("{subfolder}/{index}")), content);
    }
}

fn time_sha256(file: &Path) -> Duration {
    time_command(Command::new("openssl").args(["dgst", "-sha256"]).arg(file))
}
