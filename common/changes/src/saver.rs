//! Saving a file stream to the disk, on either machine.
//!
//! Each item arrives wholly or not at all, and one that fails does not stop the others. A transfer
//! that fails without having brought any file leaves nothing behind.
//!
//! An *item* is a file, a link or a folder in the stream. Its *name* is its relative path there.

use std::collections::BTreeMap;
use std::io::BufRead;
use std::path::{Path, PathBuf};

use adom_os::path_text;
use adom_protocol::{Code, Error, Result};
use adom_transfer::{Attributes, EntryState, Item, Receiver, Report, Sent, Subtrees, disk};
use cap_fs_ext::MetadataExt;
use cap_std::fs::Metadata;

use crate::editor::{Savepoint, WriteOptions};
use crate::properties::{OWNER_ACCESS, is_read_only_folder};
use crate::{Editor, paths};

/// Where the items of a stream go, and what they may displace.
pub trait Destination {
    /// Returns an item's path. An error ends the whole transfer, so this should fail only for an
    /// item that was never asked for.
    fn path_of(&self, name: &str) -> Result<PathBuf>;

    /// Removes what stands in an item's way. That is put back if the item then fails.
    fn remove_obstacles(&mut self, _name: &str) -> Result<()> {
        Ok(())
    }

    /// Refuses to let an item displace what `existing` describes.
    fn check_displaceable(&self, _name: &str, _existing: &Metadata) -> Result<()> {
        Ok(())
    }

    /// Says whether the file that an item replaces has a hard link that must keep the old content.
    fn must_break_hard_link(&self, _name: &str, _existing: &Metadata) -> bool {
        false
    }

    /// Called for each item that has been saved.
    fn on_saved(&mut self, _name: &str, _sent: Sent) {}
}

/// A function from a name to a path is a destination that lets anything be displaced.
impl<F: Fn(&str) -> Result<PathBuf>> Destination for F {
    fn path_of(&self, name: &str) -> Result<PathBuf> {
        self(name)
    }
}

/// One transfer that is being saved.
pub struct StreamSaver<'a> {
    editor: &'a Editor<'a>,
    /// The moment before the transfer's first change.
    start: Savepoint,
    report: Report,
    /// The folders that could not be made, whose contents are skipped.
    failed_folders: Subtrees,
    /// The read-only folders that are writable during the transfer, each with its final mode.
    final_modes: BTreeMap<PathBuf, u32>,
}

impl<'a> StreamSaver<'a> {
    /// Prepares to save a transfer through `editor`.
    pub fn new(editor: &'a Editor<'a>) -> Self {
        Self {
            editor,
            start: editor.savepoint(),
            report: Report::default(),
            failed_folders: Subtrees::default(),
            final_modes: BTreeMap::new(),
        }
    }

    /// Saves a whole stream. An error means that it broke off, and carries the report so far.
    pub fn save_all(
        mut self,
        receiver: &mut Receiver<impl BufRead>,
        destination: &mut impl Destination,
    ) -> Result<Report> {
        let stream_result = self.receive(receiver, destination);
        self.finish(stream_result)
    }

    /// Saves items until the stream ends. [`Self::finish`] must follow, even after an error.
    pub(crate) fn receive(
        &mut self,
        receiver: &mut Receiver<impl BufRead>,
        destination: &mut impl Destination,
    ) -> Result<()> {
        let editor = self.editor;
        while let Some(item) = receiver.next_item()? {
            let name = item.name();
            if self.failed_folders.covers(name) {
                continue;
            }

            let path = destination.path_of(name)?;
            let result = editor.atomically(|| self.save_item(&item, &path, receiver, destination));
            match result {
                Ok(sent) => destination.on_saved(name, sent),
                Err(error) => {
                    if matches!(item, Item::Folder { .. }) {
                        self.failed_folders.insert(name.to_owned());
                    }
                    self.add_problem(name, error);
                }
            }
            editor.check_stopped()?;
        }
        Ok(())
    }

    /// Gives read-only folders their modes. Rolls back a transfer that failed and brought no file.
    pub(crate) fn finish(mut self, stream_result: Result<()>) -> Result<Report> {
        self.apply_final_modes()?;

        let broke_off_with_no_file = stream_result.is_err() && self.report.file_count() == 0;
        if broke_off_with_no_file || failed_with_no_file(&self.report) {
            self.report.files.clear();
            if let Err(error) = self.editor.roll_back(self.start) {
                let whole_transfer = "";
                self.report.errors.add(whole_transfer, error);
            }
        }
        match stream_result {
            Ok(()) => Ok(self.report),
            Err(error) => Err(error.with_all(&self.report)),
        }
    }

    fn apply_final_modes(&mut self) -> Result<()> {
        // A subfolder comes before its parent, whose mode may put it out of reach.
        for (path, mode) in self.final_modes.iter().rev() {
            // The transfer may have removed the folder, or put a file in its place.
            let metadata = paths::metadata(path)?;
            if !metadata.is_some_and(|metadata| metadata.is_dir()) {
                continue;
            }
            if let Err(error) = self.editor.set_mode(path, *mode) {
                self.report.errors.add(path_text::to_text(path), error);
            }
        }
        Ok(())
    }

    /// Sets a folder's mode. A read-only mode is put off until the end of the transfer.
    pub(crate) fn set_folder_mode(&mut self, path: &Path, mode: u32) -> Result<()> {
        self.editor.set_mode(path, mode | OWNER_ACCESS)?;
        if is_read_only_folder(mode) {
            self.final_modes.insert(path.to_owned(), mode);
        }
        Ok(())
    }

    /// Makes a folder with the given mode. One that is there already keeps its own.
    pub(crate) fn make_folder(&mut self, path: &Path, source_mode: Option<u32>) -> Result<()> {
        let writable_mode = source_mode.map(|mode| mode | OWNER_ACCESS);
        let is_new = self.editor.make_folder(path, writable_mode)?;
        let final_mode = if is_new {
            source_mode
        } else {
            paths::metadata(path)?.as_ref().and_then(adom_os::mode_of)
        };

        // If the folder is read-only both here and at the source, its mode is assumed to have come
        // from a transfer. So it may be made writable until this transfer ends.
        if let Some(final_mode) = final_mode
            && is_read_only_folder(final_mode)
            && source_mode.is_some_and(is_read_only_folder)
        {
            self.set_folder_mode(path, final_mode)?;
        }
        Ok(())
    }

    fn save_item(
        &mut self,
        item: &Item,
        path: &Path,
        receiver: &mut Receiver<impl BufRead>,
        destination: &mut impl Destination,
    ) -> Result<Sent> {
        destination.remove_obstacles(item.name())?;
        match item {
            Item::File { name, attributes } => {
                self.save_file(name, path, *attributes, receiver, destination)
            }
            Item::Link { name, target } => {
                // For a file, `Receiver::content` makes this check.
                receiver.check_name_collision()?;
                self.save_link(name, path, &path_text::to_path(target), destination)?;
                self.report.count_link(name);
                Ok(Sent::without_content(EntryState::Link(target.clone())))
            }
            Item::Folder { name, mode } => {
                self.make_folder(path, *mode)?;
                self.report.count_folder(name);
                Ok(Sent::without_content(EntryState::Folder(*mode)))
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
        let mut options = WriteOptions { attributes, ..WriteOptions::default() };
        match self.editor.metadata_via_cached_folder(path)? {
            // The editor writes over regular files only, so a symbolic link is deleted first.
            Some(existing) if existing.is_symlink() => {
                destination.check_displaceable(name, &existing)?;
                self.editor.delete(path)?;
            }
            Some(existing) if existing.is_file() && existing.nlink() > 1 => {
                options.breaks_hard_link = destination.must_break_hard_link(name, &existing);
            }
            _ => {}
        }

        let checksum = self.editor.write_with(
            path,
            options,
            |file| receiver.content(file),
            |existing| match existing {
                Some(existing) => destination.check_displaceable(name, existing),
                None => Ok(()),
            },
        )?;
        self.report.count_file(name, &checksum);
        Ok(Sent::file(attributes, &checksum))
    }

    fn save_link(
        &self,
        name: &str,
        path: &Path,
        target: &Path,
        destination: &impl Destination,
    ) -> Result<()> {
        self.editor.check_writable(path)?;
        if let Some(existing) = paths::metadata(path)? {
            if paths::is_link_to(path, target) {
                return Ok(());
            }
            if existing.is_dir() {
                return Err(disk::not_a_file(&existing));
            }
            destination.check_displaceable(name, &existing)?;
            self.editor.delete(path)?;
        }
        self.editor.make_link(path, target)
    }

    /// Lists a name as skipped if the call lacks permission for it, and otherwise as an error.
    pub(crate) fn add_problem(&mut self, name: &str, error: Error) {
        if error.code == Code::NEEDS_APPROVAL || error.code == Code::HUMAN_ONLY {
            self.report.skipped.add(name, error);
        } else {
            self.report.errors.add(name, error);
        }
    }
}

/// Says whether a transfer failed without bringing a single file, in which case it is rolled back.
pub(crate) fn failed_with_no_file(report: &Report) -> bool {
    !report.errors.is_empty() && report.file_count() == 0
}
