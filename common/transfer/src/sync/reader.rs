//! Reading what a sync asks about, on either machine.
//!
//! A *manifest* is the listing of a folder, and a *name* is a path relative to that folder.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::Path;

use adom_log::LogError;
use adom_protocol::Result;
use adom_protocol::conversation::protocol_violation;
use cap_std::fs::{File, Metadata};

use super::Hashes;
use crate::manifest::Manifest;
use crate::{Checksum, EntryState, Sender, Sent, path_under};

/// One machine's access to its files. Paths are resolved, and no link in them is followed.
pub trait ReadFiles {
    /// Returns the metadata of what is at `path`, or `None` if nothing is.
    fn metadata(&self, path: &Path) -> Result<Option<Metadata>>;

    /// Opens a regular file for reading.
    fn open(&self, path: &Path) -> Result<File>;

    /// Reads where a link points, as text with `/` between folders.
    fn link_target(&self, path: &Path) -> Result<String>;
}

/// A reader of one folder's entries, by the names that its manifest gives them.
pub struct FolderReader<'a> {
    /// The folder's resolved path.
    pub root: &'a Path,
    /// How this machine reads its files.
    pub files: &'a dyn ReadFiles,
}

impl FolderReader<'_> {
    /// Returns the state of each name. One that is missing or cannot be read is left out.
    pub fn states(&self, names: &[String]) -> BTreeMap<String, EntryState> {
        let mut states = BTreeMap::new();
        for name in names {
            let examined = self.state(name).or_debug("cannot examine an ignored file for a sync");
            if let Some(state) = examined.flatten() {
                states.insert(name.clone(), state);
            }
        }
        states
    }

    /// Returns `None` if nothing has this name.
    fn state(&self, name: &str) -> Result<Option<EntryState>> {
        let path = path_under(self.root, name);
        let Some(metadata) = self.files.metadata(&path)? else { return Ok(None) };
        let state = EntryState::of(&metadata, || Ok(self.files.link_target(&path)?))?;
        Ok(Some(state))
    }

    /// Returns each file's hash. One that cannot be read is left out, and so counts as different.
    pub fn hashes(&self, names: &[String]) -> Hashes {
        let mut hashes = Hashes::new();
        for name in names {
            let hash = self.hash(name).or_debug("cannot hash a file for a sync");
            if let Some(hash) = hash {
                hashes.insert(name.clone(), hash);
            }
        }
        hashes
    }

    fn hash(&self, name: &str) -> Result<String> {
        let file = self.files.open(&path_under(self.root, name))?;
        Ok(Checksum::of(file)?.sha256)
    }

    /// Sends the entries of `manifest` that `names` lists, and returns those that were sent. The
    /// sender's report has an error for each of the others.
    pub fn send(
        &self,
        sender: &mut Sender<impl Write>,
        manifest: &Manifest,
        names: &[String],
    ) -> Result<BTreeMap<String, Sent>> {
        let mut all_sent = BTreeMap::new();
        for name in names {
            let Some(state) = manifest.entries.get(name) else {
                return Err(protocol_violation("it named a file that was not listed"));
            };
            let sent = match state {
                EntryState::Folder(mode) => {
                    sender.folder(name, *mode)?;
                    Some(Sent::without_content(state.clone()))
                }
                EntryState::Link(target) => {
                    sender.link(name, target)?;
                    Some(Sent::without_content(state.clone()))
                }
                EntryState::File(_) => self.send_file(sender, name)?,
            };
            if let Some(sent) = sent {
                all_sent.insert(name.clone(), sent);
            }
        }
        Ok(all_sent)
    }

    fn send_file(&self, sender: &mut Sender<impl Write>, name: &str) -> io::Result<Option<Sent>> {
        match self.files.open(&path_under(self.root, name)) {
            Ok(file) => sender.file(name, &file),
            Err(error) => {
                sender.report.errors.add(name, error);
                Ok(None)
            }
        }
    }
}
