//! Making and replacing files.
//!
//! New content is staged beside its destination, and normally takes the old file's place in one step, with the old
//! one's owner, group and extended attributes. Where a new file could not stand in for the old, the old one is
//! overwritten where it is: it has hard links, a program is writing to it, or its owner cannot be reproduced.

use std::ffi::OsStr;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;
use std::rc::Rc;

use adom_os::OwnerAndAttributes;
use adom_protocol::{Code, Error, Result};
use adom_transfer::{Attributes, Checked, Staged, disk};
use cap_fs_ext::{FollowSymlinks, MetadataExt, OpenOptionsFollowExt, OpenOptionsSyncExt};
use cap_std::fs::{Dir, File, Metadata, OpenOptions};

use crate::editor::Purpose;
use crate::locks::PathLock;
use crate::place::FileId;
use crate::{Action, Editor, Kept, Store, place};

/// What a file is to have besides its content. What is not given is taken over from the file that it replaces.
#[derive(Clone, Copy, Default)]
pub(crate) struct Properties<'a> {
    pub attributes: Attributes,
    /// What the file had before the change that is being undone.
    pub earlier_extras: Option<&'a OwnerAndAttributes>,
    /// The file's other names must keep the old content, so this name is parted from them.
    pub parts_hard_link: bool,
}

/// Where a file is to go.
pub(crate) struct Target<'a> {
    pub path: &'a Path,
    pub folder: Rc<Dir>,
    pub name: &'a OsStr,
    /// The size of the file that was there when the target was prepared.
    size_at_first: Option<u64>,
}

/// New content, whole and not yet in its place.
struct Draft<'a> {
    staged: Staged<'a>,
    content: Checked,
    /// It is in the target's own folder, and so can be renamed into place.
    is_beside_target: bool,
}

/// The file that a draft is about to displace.
struct Old {
    file: std::fs::File,
    metadata: Metadata,
    /// What the store is to know it by, unless it is to be let go.
    kept: Option<Kept>,
}

impl Old {
    /// Fails if anything has been written to the file since it was opened. Keeping it and flushing take long enough
    /// for that, so this comes just before it is displaced.
    fn check_unchanged(&self, target: &Target<'_>) -> Result<()> {
        let now = disk::look(&target.folder, target.name)?;
        if now.is_some_and(|now| place::identity(&now) == place::identity(&self.metadata)) {
            return Ok(());
        }
        Err(changed_meanwhile())
    }
}

impl Editor<'_> {
    /// Makes or replaces a file with what `fill` writes, and makes the folders that it needs.
    pub fn write(
        &self,
        path: &Path,
        attributes: Attributes,
        fill: impl FnOnce(&mut File) -> Result<Checked>,
    ) -> Result<Checked> {
        self.write_unless(
            path,
            Properties { attributes, ..Properties::default() },
            fill,
            |_| Ok(()),
        )
    }

    /// Replaces a file with what `fill` makes of it, unless something else changes it meanwhile.
    pub fn rewrite(
        &self,
        path: &Path,
        fill: impl FnOnce(Option<File>, &mut File) -> Result<Checked>,
    ) -> Result<Checked> {
        self.atomically(|| {
            let target = self.prepare(path)?;
            let _lock = PathLock::take(&[path]);
            let before = disk::look(&target.folder, target.name)?;
            let old_content = match &before {
                Some(before) => Some(self.open_to_change(&target, before)?),
                None => None,
            };
            let mut spare_folder = None;
            let draft = self.draft(&target, &mut spare_folder, |out| fill(old_content, out))?;
            self.publish(&target, draft, Properties::default(), |now| {
                if now.map(place::identity) == before.as_ref().map(place::identity) {
                    return Ok(());
                }
                Err(changed_meanwhile())
            })
        })
    }

    /// Does what [`Self::write`] does, unless `check_present` refuses what is there once the content is whole.
    pub(crate) fn write_unless(
        &self,
        path: &Path,
        properties: Properties<'_>,
        fill: impl FnOnce(&mut File) -> Result<Checked>,
        check_present: impl FnOnce(Option<&Metadata>) -> Result<()>,
    ) -> Result<Checked> {
        self.atomically(|| {
            let target = self.prepare(path)?;
            // What cannot be replaced is refused before its new content is read.
            if let Some(size) = target.size_at_first {
                self.should_keep(path, size)?;
            }
            let mut spare_folder = None;
            let draft = self.draft(&target, &mut spare_folder, fill)?;
            let _lock = PathLock::take(&[path]);
            self.publish(&target, draft, properties, check_present)
        })
    }

    /// Makes a new file, at a target that the caller has locked.
    pub(crate) fn create_locked(&self, target: &Target<'_>, content: &[u8]) -> Result<Checked> {
        let mut spare_folder = None;
        let draft =
            self.draft(target, &mut spare_folder, |out| Ok(Checked::copy(content, out)?))?;
        self.publish(target, draft, Properties::default(), |now| match now {
            None => Ok(()),
            Some(_) => Err(changed_meanwhile()),
        })
    }

    /// Checks that a file may go at `path`, and opens or makes its folder.
    pub(crate) fn prepare<'p>(&self, path: &'p Path) -> Result<Target<'p>> {
        let (parent, name) =
            place::split(path).map_err(|_| Error::invalid("It is not a file's path"))?;
        let existing = self.open_folder(parent);
        let old = existing
            .as_ref()
            .and_then(|folder| disk::look(folder, name).ok().flatten());
        self.check_replaceable(path, old.as_ref())?;
        let folder = match existing {
            Some(folder) => folder,
            None => Rc::new(self.make_folders(parent)?),
        };
        Ok(Target { path, folder, name, size_at_first: old.map(|old| old.len()) })
    }

    /// Gives what is at `path`, more quickly than [`place::look`] where the last file went to the same folder.
    pub(crate) fn look_in_last_folder(&self, path: &Path) -> Result<Option<Metadata>> {
        let (parent, name) = place::split(path)?;
        let Some(folder) = self.open_folder(parent) else { return Ok(None) };
        Ok(disk::look(&folder, name)?)
    }

    /// Opens a folder if it is there, and keeps it open for the next file.
    fn open_folder(&self, path: &Path) -> Option<Rc<Dir>> {
        let folder = match self.last_folder.take() {
            Some((last, folder)) if last == path => folder,
            _ => Rc::new(place::folder_at(path).ok()?),
        };
        self.last_folder.set(Some((path.to_owned(), folder.clone())));
        Some(folder)
    }

    /// Opens a file that is about to be edited, for reading. A read-only one is refused.
    pub(crate) fn open_to_change(&self, target: &Target<'_>, found: &Metadata) -> Result<File> {
        if found.permissions().readonly() {
            return Err(Error::new(Code::PERMISSION_DENIED, "It is read-only"));
        }
        let (file, opened) = disk::open_file(&target.folder, target.name)?;
        self.check_write(target.path, Some(&opened))?;
        Ok(file)
    }

    fn check_replaceable(&self, path: &Path, old: Option<&Metadata>) -> Result<()> {
        self.check_write(path, old)?;
        match old {
            Some(old) if !old.is_file() => Err(disk::not_a_file(old)),
            _ => Ok(()),
        }
    }

    /// Stages new content. A file may be writable in a folder that is not, and then the store's folder is used, which
    /// `spare_folder` holds open.
    fn draft<'d>(
        &self,
        target: &'d Target<'_>,
        spare_folder: &'d mut Option<Dir>,
        fill: impl FnOnce(&mut File) -> Result<Checked>,
    ) -> Result<Draft<'d>> {
        let beside_target =
            Staged::announced(&target.folder, |name| self.announce_beside(target, name));
        let is_beside_target = beside_target.is_ok();
        let mut staged = match beside_target {
            Err(error)
                if error.code == Code::PERMISSION_DENIED && target.folder.is_file(target.name) =>
            {
                Staged::new(spare_folder.insert(self.store.folder()?))?
            }
            outcome => outcome?,
        };
        let content = fill(staged.file())?;
        if self.purpose.get() == Purpose::Changing {
            self.guard.check_content(target.path, staged.file())?;
        }
        Ok(Draft { staged, content, is_beside_target })
    }

    fn announce_beside(&self, target: &Target<'_>, name: &str) -> Result<()> {
        self.announce_temporary(target.path.with_file_name(name))
    }

    fn publish(
        &self,
        target: &Target<'_>,
        draft: Draft<'_>,
        mut properties: Properties<'_>,
        check_present: impl FnOnce(Option<&Metadata>) -> Result<()>,
    ) -> Result<Checked> {
        self.check_stopped()?;
        let present = disk::look(&target.folder, target.name)?;
        let content = draft.content.clone();
        let Some(present) = present else {
            check_present(None)?;
            self.create(target, draft, properties)?;
            return Ok(content);
        };
        self.check_replaceable(target.path, Some(&present))?;

        // This call may have written to the same file already, under another of its names.
        match self.written_under_another_name(&present) {
            Some(sha256) if sha256 == content.sha256 => return Ok(content),
            Some(_) => properties.parts_hard_link = true,
            None => check_present(Some(&present))?,
        }
        self.replace(target, draft, &present, properties)?;
        Ok(content)
    }

    fn written_under_another_name(&self, present: &Metadata) -> Option<String> {
        if self.purpose.get() != Purpose::Changing || present.nlink() == 1 {
            return None;
        }
        self.overwritten.borrow().get(&FileId::of(present)).cloned()
    }

    fn create(
        &self,
        target: &Target<'_>,
        mut draft: Draft<'_>,
        properties: Properties<'_>,
    ) -> Result<()> {
        let file = draft.staged.std_file()?;
        properties.attributes.apply(&file)?;
        if let Some(extras) = properties.earlier_extras {
            apply_what_fits(extras, &file, properties.attributes.mode)?;
        }
        let written = draft.staged.file().metadata()?;
        self.commit(target.path, Action::Created { sha256: draft.content.sha256 }, || {
            draft.staged.publish(target.name)?;
            Ok(Some(written))
        })
    }

    fn replace(
        &self,
        target: &Target<'_>,
        draft: Draft<'_>,
        present: &Metadata,
        properties: Properties<'_>,
    ) -> Result<()> {
        let (file, metadata) = disk::open_file(&target.folder, target.name)?;
        if place::identity(&metadata) != place::identity(present) {
            return Err(changed_meanwhile());
        }
        let file = file.into_std();
        let old_extras = OwnerAndAttributes::of(&file)?;
        let kept = if self.should_keep(target.path, metadata.len())? {
            Some(Store::describe(&metadata, Some(old_extras.clone())))
        } else {
            None
        };
        let old = Old { file, metadata, kept };

        let extras = match properties.earlier_extras {
            Some(earlier) => old_extras.restoring(earlier),
            None => old_extras.without_privileges(),
        };
        let mode = properties.attributes.mode.or(adom_os::mode_of(&old.metadata));
        let time_only = Attributes { mode: None, modified: properties.attributes.modified };
        let new_file = draft.staged.std_file()?;
        time_only.apply(&new_file)?;
        let has_access_list = adom_os::copy_access_list(&old.file, &new_file).is_ok();
        let has_extras = extras.apply(&new_file, mode).is_ok();

        let has_other_names = old.metadata.nlink() > 1;
        let keeps_it_the_same = self.guard.keeps_files_the_same();
        if has_other_names
            && draft.is_beside_target
            && (properties.parts_hard_link || !keeps_it_the_same)
        {
            // Deleting keeps the old file itself, so that an undo joins the names again.
            drop(old);
            self.delete_locked(target.path)?;
            return self.create(target, draft, Properties::default());
        }
        let can_stand_in = has_access_list && has_extras && !has_other_names || !keeps_it_the_same;
        if draft.is_beside_target && can_stand_in && !adom_os::has_writer(&old.file) {
            return self.replace_by_renaming(target, draft, old);
        }
        self.overwrite_in_place(target, draft, old, |file| {
            apply_what_fits(&extras, file, mode)?;
            match time_only.apply(file) {
                // Only its owner may set a file's time.
                Err(cause) if cause.kind() == io::ErrorKind::PermissionDenied => Ok(()),
                outcome => outcome,
            }
        })
    }

    fn replace_by_renaming(
        &self,
        target: &Target<'_>,
        mut draft: Draft<'_>,
        old: Old,
    ) -> Result<()> {
        // The new file must survive a power cut, as the old one would have.
        draft.staged.file().sync_all()?;
        let written = draft.staged.file().metadata()?;
        let temporary_name = draft
            .staged
            .name_temporarily(|name| self.announce_beside(target, name))?;
        let action = Action::Replaced {
            sha256: draft.content.sha256,
            kept: old.kept.clone(),
            in_place: false,
        };
        self.commit(target.path, action, || {
            old.check_unchanged(target)?;
            if let Some(kept) = &old.kept {
                let is_exchanged = self.exchange_through_store(target, &temporary_name, kept)?;
                if is_exchanged {
                    return Ok(Some(written));
                }
                self.store.put(kept, &old.file)?;
                old.check_unchanged(target)?;
            }
            drop(old);
            draft.staged.publish(target.name)?;
            Ok(Some(written))
        })
    }

    /// Puts the new file in place and the old one in the store without copying either. It answers false, and has
    /// changed nothing, where the two are on different disks or the disk cannot exchange files.
    fn exchange_through_store(
        &self,
        target: &Target<'_>,
        temporary_name: &str,
        kept: &Kept,
    ) -> Result<bool> {
        let store = self.store.folder()?;
        let moved = target.folder.rename(temporary_name, &store, &kept.name);
        if moved.is_err() {
            return Ok(false);
        }
        let exchanged = adom_os::exchange(&store, kept.name.as_ref(), &target.folder, target.name);
        if exchanged.is_err() {
            store.rename(&kept.name, &target.folder, temporary_name)?;
        }
        Ok(exchanged.is_ok())
    }

    /// Copies the draft over the old file. `finish` then gives that its properties.
    fn overwrite_in_place(
        &self,
        target: &Target<'_>,
        draft: Draft<'_>,
        old: Old,
        finish: impl FnOnce(&std::fs::File) -> io::Result<()>,
    ) -> Result<()> {
        let file = open_for_writing(
            &target.folder,
            target.name,
            &old.metadata,
            OpenOptions::new().write(true),
        )?;
        if let Some(kept) = &old.kept {
            self.store.put(kept, &old.file)?.sync_all()?;
        }
        let sha256 = draft.content.sha256;
        let action =
            Action::Replaced { sha256: sha256.clone(), kept: old.kept.clone(), in_place: true };
        let new_content = draft.staged.std_file()?;
        let mut outcome = Ok(());
        self.commit(target.path, action, || {
            if old.kept.is_some() {
                self.log().sync()?;
            }
            old.check_unchanged(target)?;
            outcome = copy_over(&new_content, &file)
                .and_then(|()| finish(&file))
                .map_err(Error::from);
            if let (Err(error), Some(kept)) = (&outcome, &old.kept) {
                let mended = self.mend(&file, kept);
                // If it cannot be mended, the record must stand, or the only copy of the old content would go with it.
                if mended.is_ok() {
                    return Err(error.clone());
                }
            }
            Ok(Metadata::from_file(&file).ok())
        })?;
        if outcome.is_ok() {
            self.overwritten
                .borrow_mut()
                .insert(FileId::of(&old.metadata), sha256);
        }
        outcome
    }

    /// Gives a file that was left half overwritten its old content, attributes, mode and time again.
    pub(crate) fn mend(&self, file: &std::fs::File, kept: &Kept) -> Result<()> {
        copy_over(&self.store.open(kept)?, file)?;
        // The content is what matters, and only the file's owner may set the rest.
        if let (Ok(present), Some(earlier)) = (OwnerAndAttributes::of(file), &kept.extras) {
            let _ = present.restoring(earlier).apply(file, kept.attributes.mode);
        }
        let _ = kept.attributes.apply(file);
        Ok(())
    }
}

/// Opens the very file that `expected` describes, following no link.
pub(crate) fn open_for_writing(
    folder: &Dir,
    name: &OsStr,
    expected: &Metadata,
    options: &mut OpenOptions,
) -> Result<std::fs::File> {
    let file = folder.open_with(name, options.follow(FollowSymlinks::No).nonblock(true))?;
    if !place::is_same_file(&file.metadata()?, expected) {
        return Err(changed_meanwhile());
    }
    Ok(file.into_std())
}

/// Gives `file` the content of `source`. Its length changes first, so that whatever another program appends from then
/// on comes after the new content. What lies past its old end is written next, so that a full disk is met early.
fn copy_over(mut source: &std::fs::File, mut file: &std::fs::File) -> io::Result<()> {
    let new_length = source.metadata()?.len();
    let common_length = new_length.min(file.metadata()?.len());
    file.set_len(new_length)?;
    for (start, length) in [(common_length, new_length - common_length), (0, common_length)] {
        source.seek(SeekFrom::Start(start))?;
        file.seek(SeekFrom::Start(start))?;
        io::copy(&mut source.take(length), &mut file)?;
    }
    file.sync_all()
}

fn changed_meanwhile() -> Error {
    Error::new(Code::FILE_CHANGED, "Something else changed it meanwhile; try again")
}

/// Gives a file as much of `extras` as its disk and this user allow. Only a lack of room is a failure.
pub(crate) fn apply_what_fits(
    extras: &OwnerAndAttributes,
    file: &std::fs::File,
    mode: Option<u32>,
) -> io::Result<()> {
    match extras.apply(file, mode) {
        Err(cause) if cause.kind() == io::ErrorKind::StorageFull => Err(cause),
        _ => Ok(()),
    }
}
