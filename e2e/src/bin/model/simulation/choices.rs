//! The random choices of a history: its paths, its files and its faults.
//!
//! A seed replays a history only as long as the same draws are made in the same order.
//!
//! A *history* is one seeded, random sequence of edits and calls.

use std::ffi::OsStr;
use std::ops::Range;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use super::faults::{Fault, KillPoint};
use super::machines::SECOND_DISK;
use super::tree::{Content, Node, Tree};

/// The name of the folder, on each of the desktop's disks, that verbs change and no sync touches.
pub const UNSYNCED_FOLDER_NAME: &str = "q";

/// There are few names, so that steps often touch the same path. One name is not UTF-8, and one is
/// hidden.
const FILE_NAMES: [&[u8]; 3] = [b"a", b"caf\xe9", b".b"];
/// How many names a path has below its folder. A depth that is listed twice is twice as likely.
const PATH_DEPTHS: [usize; 5] = [1, 1, 2, 2, 3];
const FILE_MODES: [u32; 3] = [0o644, 0o755, 0o600];
const FOLDER_MODES: [u32; 3] = [0o755, 0o700, 0o555];
const LINK_TARGETS: [&str; 3] = ["a", "../.b", "/nowhere"];

const DISK_BLOCK_BYTES: u64 = 4096;
const MIN_TEXT_BYTES: u64 = 64;

/// The system calls before which a process may be killed. Each row has the names of the calls and a
/// limit. A fault picks a row and a random `n` from 1 to that limit, and kills the process just
/// before the `n`th such call.
///
/// The product writes to its undo log before and after each change, and calls `lseek` before each
/// of those writes. So `lseek` has three rows, which makes it three times as likely to be picked.
/// The rows' limits differ, so that an early `lseek` is hit most often, and a late one sometimes.
const KILL_POINTS: [(&str, u32); 12] = [
    ("lseek", 4),
    ("lseek", 12),
    ("lseek", 30),
    ("renameat,renameat2", 2),
    ("linkat", 2),
    ("unlinkat,unlink", 2),
    ("mkdirat,symlinkat", 2),
    ("fchmod,utimensat", 2),
    ("ftruncate,fsync", 2),
    ("copy_file_range,sendfile", 3),
    ("write", 8),
    ("pwrite64", 12),
];

/// The source of all of one history's random choices.
pub struct Chooser {
    random: fastrand::Rng,
    text_count: u64,
}

impl Chooser {
    pub fn new(seed: u64) -> Self {
        Self { random: fastrand::Rng::with_seed(seed), text_count: 0 }
    }

    /// Returns true half of the time.
    pub fn coin_flip(&mut self) -> bool {
        self.random.bool()
    }

    /// Returns true once in `count` times.
    pub fn one_in(&mut self, count: u32) -> bool {
        self.number(0..count) == 0
    }

    pub fn number(&mut self, range: Range<u32>) -> u32 {
        self.random.u32(range)
    }

    /// Returns a text that differs from every earlier one, even in its length.
    ///
    /// It takes up from one to four blocks of a disk.
    pub fn text(&mut self) -> String {
        self.text_count += 1;
        let whole_blocks = self.random.u64(0..4);
        // The count is added to give each text a length of its own.
        let extra_bytes = MIN_TEXT_BYTES + self.text_count;
        let width = (whole_blocks * DISK_BLOCK_BYTES + extra_bytes) as usize;
        // The text is `t` and its number, padded with spaces.
        format!("t{:<width$}", self.text_count)
    }

    /// Returns how many texts there have been, which is also the number in the latest.
    pub fn text_count(&self) -> u64 {
        self.text_count
    }

    /// Returns what a person's edit puts at a path. That is usually a file. `None` is a deletion.
    pub fn node_or_deletion(&mut self) -> Option<Node> {
        // The width of each arm is its chance in ten.
        match self.number(0..10) {
            0 => None,
            1..=2 => Some(Node::Folder { mode: self.pick(&FOLDER_MODES) }),
            3 => Some(Node::Link(self.pick(&LINK_TARGETS).into())),
            _ => Some(self.file()),
        }
    }

    /// Returns a path under `folder`, whether or not anything is there.
    pub fn path_in(&mut self, folder: &Path) -> PathBuf {
        let mut path = folder.to_owned();
        let depth = self.pick(&PATH_DEPTHS);
        for _ in 0..depth {
            let name = self.pick(&FILE_NAMES);
            path.push(OsStr::from_bytes(name));
        }
        path
    }

    /// Returns a path on either of the desktop's disks. Only its last part may be a link.
    pub fn desktop_path(&mut self, tree: &Tree, synced_folder: &Path) -> PathBuf {
        let on_first_disk = Path::new(UNSYNCED_FOLDER_NAME);
        let on_second_disk = Path::new(SECOND_DISK).join(UNSYNCED_FOLDER_NAME);
        // Half of the paths are in the synchronized folder.
        let folder = self.pick(&[synced_folder, synced_folder, on_first_disk, &on_second_disk]);
        let path = self.path_in(folder);

        // A path that leads through a link is cut off at that link, because the reference model
        // does not follow links.
        let outermost_link = path
            .ancestors()
            .filter(|ancestor| tree.get(*ancestor).is_some_and(Node::is_link))
            .last();
        outermost_link.unwrap_or(&path).to_owned()
    }

    /// Returns the path of something that an earlier step created. Now and then it returns a random
    /// path instead, at which there may be nothing.
    pub fn existing_desktop_path(&mut self, tree: &Tree, synced_folder: &Path) -> PathBuf {
        let mut paths: Vec<_> = tree.keys().filter(|path| has_random_name(path)).cloned().collect();
        paths.push(self.desktop_path(tree, synced_folder));
        self.pick(&paths)
    }

    /// Returns a fault for a call that writes to these disks. Half of the calls have none.
    pub fn fault(&mut self, disks: &[PathBuf]) -> Fault {
        // The width of each arm is its chance in ten.
        match self.number(0..10) {
            0..=1 => {
                let disk = self.pick(disks);
                let free_blocks = self.random.u64(0..10);
                Fault::FullDisk { disk, free_bytes: free_blocks * DISK_BLOCK_BYTES }
            }
            2..=4 => {
                let (system_calls, max_count) = self.pick(&KILL_POINTS);
                let nth = self.random.u32(1..=max_count);
                Fault::Kill(KillPoint { system_calls, nth })
            }
            _ => Fault::None,
        }
    }

    fn file(&mut self) -> Node {
        // A tag is the value of the extended attribute `user.tag`. It shows whether a verb
        // preserves a file's extended attributes. The value `red` is arbitrary.
        let is_tagged = self.coin_flip();
        let tag = if is_tagged { Some(b"red".to_vec()) } else { None };
        let content = Content(self.text());
        let mode = self.pick(&FILE_MODES);
        Node::File { content, mode, tag }
    }

    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        let index = self.random.usize(..choices.len());
        choices[index].clone()
    }
}

/// Returns whether a path ends in one of the names that steps choose from.
fn has_random_name(path: &Path) -> bool {
    FILE_NAMES.iter().any(|name| path.ends_with(OsStr::from_bytes(name)))
}
