//! Saving a file stream, at either end of the link.
//!
//! Each item arrives wholly or not at all, and one that fails does not stop the others. A transfer that fails with no
//! file to show for it leaves nothing behind.

use std::collections::BTreeMap;
use std::io::BufRead;
use std::path::{Path, PathBuf};

use adom_os::path_text;
use adom_protocol::{Code, Error, Result};
use adom_transfer::manifest::{Stamp, Subtrees};
use adom_transfer::{Attributes, Item, Receiver, Report, Sent, disk};
use cap_fs_ext::MetadataExt;
use cap_std::fs::Metadata;

use crate::editor::Savepoint;
use crate::write::Properties;
use crate::{Editor, place};

/// The owner of a folder needs these bits to change what is in it.
const OWNER_ACCESS: u32 = 0o700;

/// Where the items of a stream go.
pub trait Destination {
    /// Gives an item's path. An error ends the transfer, so it is for an item that was never asked for.
    fn path_of(&self, name: &str) -> Result<PathBuf>;

    /// Removes what stands in an item's way. That is put back if the item then fails.
    fn make_way(&mut self, _name: &str) -> Result<()> {
        Ok(())
    }

    /// Refuses to let an item displace `present`.
    fn check_displaceable(&self, _name: &str, _present: &Metadata) -> Result<()> {
        Ok(())
    }

    /// Says whether the file that an item replaces has another name that must keep the old content.
    fn must_part_hard_link(&self, _name: &str, _present: &Metadata) -> bool {
        false
    }

    /// Hears of each item that has arrived.
    fn arrived(&mut self, _name: &str, _sent: Sent) {}
}

impl<F: Fn(&str) -> Result<PathBuf>> Destination for F {
    fn path_of(&self, name: &str) -> Result<PathBuf> {
        self(name)
    }
}

/// A transfer that is being saved.
pub struct Landing<'a> {
    editor: &'a Editor<'a>,
    start: Savepoint,
    pub report: Report,
    /// The folders that could not be made, whose content is passed over.
    missing_folders: Subtrees,
    /// The read-only folders that are writable for now, and the mode that each is to have in the end.
    final_modes: BTreeMap<PathBuf, u32>,
}

impl<'a> Landing<'a> {
    pub fn new(editor: &'a Editor<'a>) -> Self {
        Self {
            editor,
            start: editor.savepoint(),
            report: Report::default(),
            missing_folders: Subtrees::default(),
            final_modes: BTreeMap::new(),
        }
    }

    /// Saves a whole stream and finishes. An error means that the stream broke off, and carries the report so far.
    pub fn save_all(
        mut self,
        receiver: &mut Receiver<impl BufRead>,
        destination: &mut impl Destination,
    ) -> Result<Report> {
        let received = self.receive(receiver, destination);
        self.finish(received)
    }

    pub(crate) fn receive(
        &mut self,
        receiver: &mut Receiver<impl BufRead>,
        destination: &mut impl Destination,
    ) -> Result<()> {
        loop {
            let Some(item) = receiver.next_item()? else { return Ok(()) };
            let name = item.name();
            if self.missing_folders.covers(name) {
                continue;
            }
            let path = destination.path_of(name)?;
            let editor = self.editor;
            let saved = editor.atomically(|| self.save(&item, &path, receiver, destination));
            match saved {
                Ok(sent) => destination.arrived(name, sent),
                Err(error) => self.note_failure(&item, error),
            }
            self.editor.check_stopped()?;
        }
    }

    /// Gives read-only folders their modes, and rolls back a transfer that failed and brought no file.
    pub(crate) fn finish(mut self, received: Result<()>) -> Result<Report> {
        // What is in a folder comes before the folder, which may shut it off.
        for (path, mode) in self.final_modes.iter().rev() {
            // The transfer may have removed the folder, or put a file in its place.
            let is_still_a_folder = place::look(path)?.is_some_and(|found| found.is_dir());
            if !is_still_a_folder {
                continue;
            }
            if let Err(error) = self.editor.set_mode(path, *mode) {
                self.report.errors.add(path_text::to_text(path), error);
            }
        }
        let is_broken_off = received.is_err() && self.report.file_count() == 0;
        if is_broken_off || is_fruitless(&self.report) {
            self.report.files.clear();
            if let Err(obstacle) = self.editor.roll_back(self.start) {
                self.report.errors.add("", obstacle);
            }
        }
        match received {
            Ok(()) => Ok(self.report),
            Err(error) => Err(error.with_all(&self.report)),
        }
    }

    /// Gives a folder the mode `mode`. One that would forbid changes in the folder is put off until the end.
    pub(crate) fn set_folder_mode(&mut self, path: &Path, mode: u32) -> Result<()> {
        self.editor.set_mode(path, mode | OWNER_ACCESS)?;
        if is_read_only(mode) {
            self.final_modes.insert(path.to_owned(), mode);
        }
        Ok(())
    }

    /// Makes a folder with the mode `mode`. One that is there already keeps its own.
    pub(crate) fn make_folder(&mut self, path: &Path, mode: Option<u32>) -> Result<()> {
        let is_new = self.editor.make_folder(path, mode.map(|mode| mode | OWNER_ACCESS))?;
        let final_mode = if is_new {
            mode
        } else {
            place::look(path)?.as_ref().and_then(adom_os::mode_of)
        };
        // A folder that is read-only at both ends was made so by an earlier transfer.
        match final_mode {
            Some(final_mode) if is_read_only(final_mode) && mode.is_some_and(is_read_only) => {
                self.set_folder_mode(path, final_mode)
            }
            _ => Ok(()),
        }
    }

    fn save(
        &mut self,
        item: &Item,
        path: &Path,
        receiver: &mut Receiver<impl BufRead>,
        destination: &mut impl Destination,
    ) -> Result<Sent> {
        destination.make_way(item.name())?;
        match item {
            Item::File { name, attributes } => {
                self.save_file(name, path, *attributes, receiver, destination)
            }
            Item::Link { name, target } => {
                receiver.check_no_namesake()?;
                self.save_link(name, path, &path_text::to_path(target), destination)?;
                self.report.count_link(name);
                Ok(Sent::without_content(Stamp::Link(target.clone())))
            }
            Item::Folder { name, mode } => {
                self.make_folder(path, *mode)?;
                self.report.count_folder(name);
                Ok(Sent::without_content(Stamp::Folder(*mode)))
            }
        }
    }

    fn save_file(
        &mut self,
        name: &str,
        path: &Path,
        attributes: Attributes,
        receiver: &mut Receiver<impl BufRead>,
        destination: &impl Destination,
    ) -> Result<Sent> {
        let mut properties = Properties { attributes, ..Properties::default() };
        match self.editor.look_in_last_folder(path)? {
            Some(present) if present.is_symlink() => {
                destination.check_displaceable(name, &present)?;
                self.editor.delete(path)?;
            }
            Some(present) if present.is_file() && present.nlink() > 1 => {
                properties.parts_hard_link = destination.must_part_hard_link(name, &present);
            }
            _ => {}
        }
        let check_present = |present: Option<&Metadata>| match present {
            Some(present) => destination.check_displaceable(name, present),
            None => Ok(()),
        };
        let content = self.editor.write_unless(
            path,
            properties,
            |out| receiver.content(out),
            check_present,
        )?;
        self.report.count_file(name, &content);
        Ok(Sent::file(attributes, &content))
    }

    fn save_link(
        &self,
        name: &str,
        path: &Path,
        target: &Path,
        destination: &impl Destination,
    ) -> Result<()> {
        self.editor.check_writable(path)?;
        if let Some(present) = place::look(path)? {
            if crate::undo::links_to(path, target) {
                return Ok(());
            }
            if present.is_dir() {
                return Err(disk::not_a_file(&present));
            }
            destination.check_displaceable(name, &present)?;
            self.editor.delete(path)?;
        }
        self.editor.make_link(path, target)
    }

    fn note_failure(&mut self, item: &Item, error: Error) {
        let name = item.name();
        if matches!(item, Item::Folder { .. }) {
            self.missing_folders.0.insert(name.to_owned());
        }
        self.note_problem(name, error);
    }

    pub(crate) fn note_problem(&mut self, name: &str, error: Error) {
        if [Code::NEEDS_APPROVAL, Code::HUMAN_ONLY].contains(&error.code) {
            self.report.skipped.add(name, error);
        } else {
            self.report.errors.add(name, error);
        }
    }
}

/// Says whether a transfer failed without bringing a single file, in which case it is rolled back.
pub(crate) fn is_fruitless(report: &Report) -> bool {
    !report.errors.is_empty() && report.file_count() == 0
}

pub(crate) fn is_read_only(folder_mode: u32) -> bool {
    folder_mode & OWNER_ACCESS != OWNER_ACCESS
}
