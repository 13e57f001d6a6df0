//! The files that steer git, while a command is writing one directly.
//!
//! Such a file may hold only content that has been checked. So the command is given a *draft*,
//! which is a file in memory, and the real file is made from that.

use std::collections::VecDeque;
use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use rustix::fs::MemfdFlags;

use crate::folder::{CheckedFile, MAX_CHECKED_BYTES};

/// The supervisor is not told when a draft is closed. So it keeps only this many of the latest.
const MAX_DRAFTS: usize = 8;

/// One command's drafts, oldest first.
#[derive(Default)]
pub struct Drafts(VecDeque<Draft>);

struct Draft {
    path: PathBuf,
    checked: CheckedFile,
    file: File,
    /// The length that the draft had when it was last given out as [`Written`].
    taken_length: u64,
}

/// What a command has written to a draft.
pub struct Written {
    /// Where the real file goes.
    pub path: PathBuf,
    pub checked: CheckedFile,
    pub content: Vec<u8>,
}

impl Drafts {
    /// Makes a draft of the file at `path`, and returns it for the command to hold.
    pub fn begin(&mut self, path: &Path, checked: CheckedFile) -> io::Result<File> {
        let file = File::from(rustix::fs::memfd_create("draft", MemfdFlags::CLOEXEC)?);
        let commands_handle = file.try_clone()?;
        if self.0.len() == MAX_DRAFTS {
            self.0.pop_front();
        }
        self.0
            .push_back(Draft { path: path.to_owned(), checked, file, taken_length: 0 });
        Ok(commands_handle)
    }

    /// Takes the content of each draft that has grown by whole lines since it was last taken.
    pub fn take_written(&mut self) -> Vec<Written> {
        let mut all = Vec::new();
        for draft in &mut self.0 {
            let Some(content) = draft.new_content() else { continue };
            draft.taken_length = content.len() as u64;
            all.push(Written { path: draft.path.clone(), checked: draft.checked, content });
        }
        all
    }
}

impl Draft {
    fn new_content(&self) -> Option<Vec<u8>> {
        let length = self.file.metadata().ok()?.len();
        if length == self.taken_length || length > MAX_CHECKED_BYTES {
            return None;
        }
        let mut content = vec![0; length as usize];
        self.file.read_exact_at(&mut content, 0).ok()?;
        content.ends_with(b"\n").then_some(content)
    }
}
