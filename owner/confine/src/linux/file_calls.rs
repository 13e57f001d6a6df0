//! Answering the system calls with which a command changes files.
//!
//! A call about the folder is judged, what it displaces is kept, and then it is made for the
//! command. Any other call is left to the kernel, which allows it only in the command's own places.

use std::fs::File;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use adom_changes::paths;
use adom_os::seccomp::Answer;
use parking_lot::RwLock;
use rustix::fs::{AtFlags, Mode, OFlags, RenameFlags};
use rustix::io::Errno;

use super::caller::{Caller, LastLink};
use super::disk::{self, Failure};
use super::drafts::{Drafts, Written};
use super::syscall::{FileCall, PathArgument};
use crate::folder::{CheckedFile, Keeper, Permit, Rules, Step};
use crate::obstacle::{Obstacle, Obstacles};
use crate::view::View;

const DRAFT_MODE: Mode = Mode::from_raw_mode(0o644);

/// The verdict on a move or a hard link depends on what is at its source. So each is judged again
/// and made while it holds this for writing, and every other change holds it for reading. Two
/// commands together could otherwise swap the source in between.
static CHANGING: RwLock<()> = RwLock::new(());

/// What answers one command's calls about files.
pub struct FileCalls<'a> {
    rules: Rules<'a>,
    keeper: Keeper<'a>,
    view: View,
    /// The places, inside the sandbox, where the kernel lets the command write.
    own_places: Vec<PathBuf>,
    obstacles: Obstacles,
    drafts: Drafts,
}

impl<'a> FileCalls<'a> {
    pub fn new(
        rules: Rules<'a>,
        view: View,
        own_places: Vec<PathBuf>,
        obstacles: Obstacles,
    ) -> Self {
        let keeper = Keeper::new(&rules.folder, rules.host);
        Self { rules, keeper, view, own_places, obstacles, drafts: Drafts::default() }
    }

    /// Returns the command's folder.
    pub fn folder(&self) -> &Path {
        &self.rules.folder
    }

    pub fn answer(&mut self, caller: Caller<'_>, call: FileCall) -> Answer {
        match self.carry_out(caller, call) {
            Ok(answer) => answer,
            Err(Failure::System(cause)) => {
                Answer::Failed(cause.raw_os_error().unwrap_or(libc::EIO))
            }
            Err(Failure::Blocked(obstacle)) => {
                self.obstacles.add(obstacle);
                Answer::Failed(libc::EACCES)
            }
        }
    }

    fn carry_out(&mut self, caller: Caller<'_>, call: FileCall) -> Result<Answer, Failure> {
        let Some(path) = self.locate_subject(caller, call) else { return Ok(Answer::Continue) };
        match call {
            FileCall::Open { flags, mode, .. } => {
                return self.open(caller, &path, OFlags::from_bits_retain(flags as u32), mode);
            }
            FileCall::Truncate { length, .. } => {
                let open = || disk::open(&path, OFlags::WRONLY, Mode::empty());
                let file = self.take(Step::Write(&path), open)?;
                rustix::fs::ftruncate(file, length)?;
            }
            FileCall::MakeFolder { mode, .. } => {
                // `mkdir -p` tries every folder on the way, and must be told that one exists.
                fail_if_exists(&path)?;
                let mode = caller.masked(mode)?;
                self.take(Step::MakeFolder(&path), || disk::make_folder(&path, mode))?;
            }
            FileCall::MakeSpecialFile { .. } => return Err(Obstacle::SpecialFile(path).into()),
            FileCall::MakeLink { target, .. } => {
                fail_if_exists(&path)?;
                let target = PathBuf::from(caller.read_text(target)?);
                let step = Step::MakeLink { path: &path, target: &target };
                self.take(step, || disk::make_link(&path, &target))?;
            }
            FileCall::HardLink { from, flags, .. } => {
                fail_if_exists(&path)?;
                let follows = flags & libc::AT_SYMLINK_FOLLOW != 0;
                let last_link = if follows { LastLink::Follow } else { LastLink::Keep };
                let from = self.locate_source(caller, from, last_link)?;
                self.hard_link(&from, &path)?;
            }
            FileCall::Rename { from, flags, .. } => {
                let from = self.locate_source(caller, from, LastLink::Keep)?;
                self.rename(&from, &path, RenameFlags::from_bits_retain(flags))?;
            }
            FileCall::Remove { flags, .. } => {
                let flags = AtFlags::from_bits_retain(flags as u32);
                self.take(Step::Remove(&path), || disk::remove(&path, flags))?;
            }
            // Landlock does not restrict modes, so the kernel can make this change itself.
            FileCall::ChangeMode { .. } | FileCall::ChangeModeOfOpenFile { .. } => {
                return self.take(Step::ChangeMode(&path), || Ok(Answer::Continue));
            }
        }
        Ok(Answer::Done)
    }

    /// Finds the path that a call would make or change. Returns `None` if that is not inside the
    /// folder, after reporting an obstacle if the kernel is going to refuse the call.
    fn locate_subject(&self, caller: Caller<'_>, call: FileCall) -> Option<PathBuf> {
        let (argument, last_link) = match call {
            FileCall::ChangeModeOfOpenFile { descriptor } => {
                let path = caller.path_of_descriptor(descriptor).ok()?;
                return self.is_inside(&path).then_some(path);
            }
            FileCall::Open { path, flags, .. } => (path, last_link_of_open(flags)),
            FileCall::Truncate { path, .. } | FileCall::ChangeMode { path } => {
                (path, LastLink::Follow)
            }
            FileCall::MakeFolder { path, .. }
            | FileCall::MakeSpecialFile { path }
            | FileCall::MakeLink { path, .. }
            | FileCall::HardLink { to: path, .. }
            | FileCall::Rename { to: path, .. }
            | FileCall::Remove { path, .. } => (path, LastLink::Keep),
        };

        let spelled = caller.read_path(argument).ok()?;
        let Ok(path) = caller.resolve(&spelled, last_link) else {
            // A folder on the way is missing, perhaps only because the command cannot see it.
            if !self.view.shows(&spelled) {
                self.report_outside(spelled);
            }
            return None;
        };
        if !self.is_inside(&path) {
            // `mkdir -p` tries every folder on the way to its goal.
            let is_needless = matches!(call, FileCall::MakeFolder { .. }) && caller.can_see(&path);
            if !is_needless {
                self.report_outside(path);
            }
            return None;
        }

        // A final slash demands a folder, and the kernel has the right error for anything else.
        let demands_folder = spelled.as_os_str().as_bytes().ends_with(b"/");
        let can_be_folder = path.is_dir() || makes_or_moves_folder(call);
        if demands_folder && !can_be_folder {
            return None;
        }
        Some(path)
    }

    /// Finds what a call would move or link into the folder.
    fn locate_source(
        &self,
        caller: Caller<'_>,
        argument: PathArgument,
        last_link: LastLink,
    ) -> Result<PathBuf, Failure> {
        let path = caller.resolve(&caller.read_path(argument)?, last_link)?;
        if !self.is_inside(&path) {
            // The folder is a mount of its own. Programs take this error as a cue to copy.
            return Err(Errno::XDEV.into());
        }
        Ok(path)
    }

    fn is_inside(&self, path: &Path) -> bool {
        path.starts_with(self.folder()) && path != self.folder()
    }

    fn report_outside(&self, path: PathBuf) {
        let is_own = self.own_places.iter().any(|place| path.starts_with(place));
        // Python tries to cache every module that it loads, and does not mind failing.
        let is_python_cache = path.iter().any(|name| name == "__pycache__");
        if is_own || is_python_cache || path == self.folder() {
            return;
        }

        let from_home = path.strip_prefix(&self.view.user_home);
        let is_setting = from_home.is_ok_and(|rest| rest.as_os_str().as_bytes().starts_with(b"."));
        if is_setting {
            self.obstacles.note_setting(path);
        } else {
            self.obstacles.add(Obstacle::WriteOutside(path));
        }
    }

    /// Judges `step`, keeps what it displaces, and then has `change` take it.
    fn take<T>(
        &mut self,
        step: Step<'_>,
        change: impl FnOnce() -> Result<T, Failure>,
    ) -> Result<T, Failure> {
        let permit = self.rules.judge(step)?;
        if let Step::Write(path) = step
            && permit != Permit::Plain
        {
            return Err(Obstacle::protected(path).into());
        }
        self.take_judged(step, change)
    }

    fn take_judged<T>(
        &mut self,
        step: Step<'_>,
        change: impl FnOnce() -> Result<T, Failure>,
    ) -> Result<T, Failure> {
        self.keeper.keep_for(step)?;
        let _changing = CHANGING.read();
        change()
    }

    fn open(
        &mut self,
        caller: Caller<'_>,
        path: &Path,
        flags: OFlags,
        mode: u32,
    ) -> Result<Answer, Failure> {
        if flags.contains(OFlags::TMPFILE) {
            // Programs take this error as a cue to make a file with a name.
            return Err(Errno::OPNOTSUPP.into());
        }
        let creates = flags.contains(OFlags::CREATE);
        let mode = if creates { caller.masked(mode)? } else { Mode::empty() };

        let step = Step::Write(path);
        let file = match self.rules.judge(step)? {
            Permit::Plain => self.take_judged(step, || disk::open(path, flags, mode))?,
            Permit::IfContentIsSafe(checked) => self.begin_draft(path, checked, flags)?.into(),
        };
        Ok(Answer::Opened { file, closes_on_exec: flags.contains(OFlags::CLOEXEC) })
    }

    fn hard_link(&mut self, from: &Path, to: &Path) -> Result<(), Failure> {
        let step = Step::HardLink { from, to };
        self.rules.judge(step)?;
        self.keeper.keep_for(step)?;

        let _changing = CHANGING.write();
        self.rules.judge(step)?;
        disk::hard_link(from, to)
    }

    fn rename(&mut self, from: &Path, to: &Path, flags: RenameFlags) -> Result<(), Failure> {
        if !RenameFlags::NOREPLACE.contains(flags) {
            // Many disks cannot exchange two names either, and programs are ready for this error.
            return Err(Errno::INVAL.into());
        }
        let step = Step::Move { from, to };
        let permit = self.rules.judge(step)?;
        self.keeper.keep_for(step)?;
        if let Permit::IfContentIsSafe(checked) = permit {
            if flags.contains(RenameFlags::NOREPLACE) {
                fail_if_exists(to)?;
            }
            return self.move_checked_file(from, to, checked);
        }

        let _changing = CHANGING.write();
        if self.rules.judge(step)? != Permit::Plain {
            return Err(Obstacle::protected(to).into());
        }
        disk::rename(from, to, flags)
    }

    /// The command may still have the source open, so the checked content goes in a new file.
    fn move_checked_file(
        &self,
        from: &Path,
        to: &Path,
        checked: CheckedFile,
    ) -> Result<(), Failure> {
        let source = paths::open_file(from).map_err(|_| Errno::INVAL)?;
        let mode = Mode::from_raw_mode(rustix::fs::fstat(&source)?.st_mode);
        let content = self.rules.check_content(to, checked, source)?;

        let _changing = CHANGING.write();
        disk::install(to, &content, mode)?;
        disk::remove(from, AtFlags::empty())
    }

    /// Gives the command a draft in place of a file that steers git.
    fn begin_draft(
        &mut self,
        path: &Path,
        checked: CheckedFile,
        flags: OFlags,
    ) -> Result<File, Failure> {
        let existing = paths::metadata(path)?;
        // A draft starts empty, so it can stand only for a new file or a rewritten pointer.
        let rewrites_pointer = checked == CheckedFile::Pointer && flags.contains(OFlags::TRUNC);
        match existing {
            Some(_) if flags.contains(OFlags::EXCL) => return Err(Errno::EXIST.into()),
            Some(metadata) if metadata.is_dir() => return Err(Errno::ISDIR.into()),
            Some(_) if rewrites_pointer => {}
            Some(_) => return Err(Obstacle::protected(path).into()),
            None if !flags.contains(OFlags::CREATE) => return Err(Errno::NOENT.into()),
            // Cargo's git library makes an empty config, and expects to find it.
            None if checked == CheckedFile::Config => self.install(path, &[])?,
            None => {}
        }
        Ok(self.drafts.begin(path, checked)?)
    }

    /// Makes the real file of each draft to which the command has written.
    ///
    /// The supervisor is not told of a write. So it calls this before it answers any call, and git
    /// always makes such a call before it reads the file back.
    pub fn install_drafts(&mut self) {
        for written in self.drafts.take_written() {
            match self.install_draft(written) {
                Ok(()) => {}
                Err(Failure::Blocked(obstacle)) => self.obstacles.add(obstacle),
                Err(Failure::System(cause)) => {
                    tracing::warn!(kind = %cause.kind(), "cannot write one of git's files");
                }
            }
        }
    }

    fn install_draft(
        &mut self,
        Written { path, checked, content }: Written,
    ) -> Result<(), Failure> {
        let content = self.rules.check_content(&path, checked, content.as_slice())?;
        self.install(&path, &content)
    }

    fn install(&mut self, path: &Path, content: &[u8]) -> Result<(), Failure> {
        self.keeper.keep_for(Step::Write(path))?;
        let _changing = CHANGING.write();
        disk::install(path, content, DRAFT_MODE)
    }
}

fn last_link_of_open(flags: i32) -> LastLink {
    let exclusive = libc::O_CREAT | libc::O_EXCL;
    let must_be_new = flags & exclusive == exclusive;
    if must_be_new || flags & libc::O_NOFOLLOW != 0 {
        LastLink::Keep
    } else {
        LastLink::Follow
    }
}

fn makes_or_moves_folder(call: FileCall) -> bool {
    matches!(call, FileCall::MakeFolder { .. } | FileCall::Rename { .. })
}

fn fail_if_exists(path: &Path) -> Result<(), Failure> {
    if path.symlink_metadata().is_ok() {
        return Err(Errno::EXIST.into());
    }
    Ok(())
}
