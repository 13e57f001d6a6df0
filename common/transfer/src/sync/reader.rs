//! Reading what a sync asks about, at either end.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::Path;

use adom_protocol::Result;
use adom_protocol::conversation::protocol_violation;
use cap_std::fs::{File, Metadata};

use super::Hashes;
use crate::manifest::{Manifest, Stamp};
use crate::{Checked, Sender, Sent, path_under};

/// One end's way to its files, by resolved paths and through no link.
pub trait ReadFiles {
    fn look(&self, path: &Path) -> Result<Option<Metadata>>;
    fn open(&self, path: &Path) -> Result<File>;
    fn link_target(&self, path: &Path) -> Result<String>;
}

/// Reads the folder at `root`, by the names of its manifest.
pub struct FolderReader<'a> {
    pub root: &'a Path,
    pub files: &'a dyn ReadFiles,
}

impl FolderReader<'_> {
    /// Gives what is at each name. A name with nothing at it, or nothing that can be read, is left out.
    pub fn stamps(&self, names: &[String]) -> BTreeMap<String, Stamp> {
        let mut stamps = BTreeMap::new();
        for name in names {
            let path = path_under(self.root, name);
            let Ok(Some(found)) = self.files.look(&path) else { continue };
            if let Ok(stamp) = Stamp::of(&found, || Ok(self.files.link_target(&path)?)) {
                stamps.insert(name.clone(), stamp);
            }
        }
        stamps
    }

    /// Gives the hash of each file. One that cannot be read is left out, and so counts as different.
    pub fn hashes(&self, names: &[String]) -> Hashes {
        let mut hashes = Hashes::new();
        for name in names {
            let Ok(file) = self.files.open(&path_under(self.root, name)) else { continue };
            if let Ok(content) = Checked::copy(file, io::sink()) {
                hashes.insert(name.clone(), content.sha256);
            }
        }
        hashes
    }

    /// Sends the entries of `manifest` that `names` lists, and gives those that went. The sender's report has the rest.
    pub fn send(
        &self,
        sender: &mut Sender<impl Write>,
        manifest: &Manifest,
        names: &[String],
    ) -> Result<BTreeMap<String, Sent>> {
        let mut all_sent = BTreeMap::new();
        for name in names {
            let stamp = manifest
                .entries
                .get(name)
                .ok_or_else(|| protocol_violation("it named a file that was not listed"))?;
            let sent = match stamp {
                Stamp::Folder(mode) => {
                    sender.folder(name, *mode)?;
                    Some(Sent::without_content(stamp.clone()))
                }
                Stamp::Link(target) => {
                    sender.link(name, target)?;
                    Some(Sent::without_content(stamp.clone()))
                }
                Stamp::File(_) => self.send_file(sender, name)?,
            };
            if let Some(sent) = sent {
                all_sent.insert(name.clone(), sent);
            }
        }
        Ok(all_sent)
    }

    fn send_file(&self, sender: &mut Sender<impl Write>, name: &str) -> io::Result<Option<Sent>> {
        match self.files.open(&path_under(self.root, name)) {
            Ok(file) => sender.file_as_sent(name, &file),
            Err(error) => {
                sender.report.errors.add(name, error);
                Ok(None)
            }
        }
    }
}
