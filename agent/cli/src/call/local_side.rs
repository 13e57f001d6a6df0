//! This machine's side of one verb: everything that the verb may do with the files here.

use std::io::{BufRead, Write};
use std::path::PathBuf;

use adom_protocol::conversation::{Purpose, SyncStep, protocol_violation};
use adom_protocol::{OfferedFile, Reply, Result, Transfer};
use adom_transfer::sync::{Direction, SyncArgs};
use adom_transfer::{Receiver, Report};

use super::loopback_lease;
use crate::catalog;
use crate::files::{self, FolderSync, PullRecord, Screenshots, Uploads, local_path};
use crate::request::Request;

/// The state of one verb on this machine, whether it runs alone or as a step of a batch.
pub struct LocalSide {
    request: Request,
    uploads: Uploads,
    /// Only `sync_dir` has this.
    sync: Option<FolderSync>,
    /// The record that lets `file_undo` undo a pull. It is begun when the first file arrives.
    pull_record: Option<PullRecord>,
    downloaded: Option<Report>,
    screenshots: Option<Screenshots>,
}

impl LocalSide {
    /// Prepares for a verb. It fails if a file to be sent is missing, before the owner is asked.
    pub fn prepare(request: Request) -> Result<Self> {
        loopback_lease::take_if_opening(&request)?;
        let sync = prepare_sync(&request)?;
        let uploads = Uploads::prepare(&request.call)?;
        Ok(Self {
            request,
            uploads,
            sync,
            pull_record: None,
            downloaded: None,
            screenshots: None,
        })
    }

    /// Reads the folder of a `sync_dir` now, so that a mistake is found before the owner is asked.
    pub fn scan_folder_to_sync(&mut self) -> Result<()> {
        match &mut self.sync {
            Some(sync) => sync.scan(),
            None => Ok(()),
        }
    }

    /// Starts the verb again. The files that were saved before stay in the same undo record.
    pub fn restart(self) -> Result<Self> {
        let fresh = Self::prepare(self.request)?;
        Ok(Self { pull_record: self.pull_record, ..fresh })
    }

    pub fn offered_files(&self) -> Vec<OfferedFile> {
        self.uploads.offered()
    }

    /// Returns the size of what is to be sent, or 0 if it is not known.
    pub fn bytes_to_send(&self) -> u64 {
        self.uploads.total_bytes()
    }

    pub fn send_files(&mut self, output: impl Write) -> Result<()> {
        self.uploads.send(output)
    }

    pub fn answer_sync_step(&mut self, step: SyncStep, output: impl Write) -> Result<()> {
        match &mut self.sync {
            Some(sync) => sync.answer(step, output),
            None => Err(protocol_violation("it asked to synchronize unbidden")),
        }
    }

    /// Saves the files that the desktop is sending.
    pub fn receive_files(&mut self, purpose: Purpose, input: impl BufRead) -> Result<()> {
        let request = &self.request;
        let mut receiver = Receiver::new(input);
        if purpose == Purpose::Screenshot {
            let folder = save_to(request)?.map(|folder| folder_for_desktop(request, folder));
            self.screenshots = Some(Screenshots::receive(&request.home, folder, &mut receiver)?);
            return Ok(());
        }

        let record = match &mut self.pull_record {
            Some(record) => record,
            none_yet => none_yet.insert(PullRecord::begin(&request.home)?),
        };
        if let Some(sync) = &mut self.sync {
            return sync.receive(&record.editor, &mut receiver);
        }
        let folder = download_folder(request)?;
        let report = files::save_downloads(&record.editor, &request.call, &folder, &mut receiver)?;
        self.downloaded = Some(report);
        Ok(())
    }

    /// Puts this machine's paths and failures into the reply of the desktop called `desktop`.
    pub fn complete_reply(self, reply: &mut Reply, desktop: &str) -> Result<()> {
        loopback_lease::release_if_closing(&self.request, reply)?;
        let undo_id = self.undo_id();

        self.uploads.complete_reply(reply);
        if let Some(id) = undo_id {
            reply.set(undo_id_field(&self.request.call.verb), id);
        }
        if let Some(sync) = self.sync {
            sync.complete_reply(reply);
        }
        if let Some(downloaded) = self.downloaded {
            reply.set("files", &downloaded.files);
            files::add_report_to_reply(reply, downloaded);
        }
        if let Some(screenshots) = self.screenshots {
            screenshots.complete_reply(reply, desktop, &self.request)?;
        }
        Ok(())
    }

    /// Returns the id for `file_undo`, if the verb made a change that a caller may want to undo.
    fn undo_id(&self) -> Option<i64> {
        let record = self.pull_record.as_ref()?;
        if !record.has_changes() {
            return None;
        }
        // A download that only added files gets no id, but a sync that changed anything does.
        let is_worth_undoing = self.sync.is_some() || record.editor.has_displaced();
        if is_worth_undoing { Some(record.id) } else { None }
    }
}

/// Returns the name of the reply's field for an undo id. Only the file verbs use `id`, because
/// another verb, such as a bridge's, may have an `id` of its own in its result.
fn undo_id_field(verb: &str) -> &'static str {
    match catalog::desktop_verb(verb) {
        Some(spec) if spec.topic == "files" => "id",
        _ => "saveUndoId",
    }
}

fn prepare_sync(request: &Request) -> Result<Option<FolderSync>> {
    if request.call.verb != "sync_dir" {
        return Ok(None);
    }
    let Some(spec) = catalog::desktop_verb(&request.call.verb) else { return Ok(None) };
    let args: SyncArgs = spec.parse(request.call.args.clone())?;

    let mut folder = local_path(&args.local_path)?;
    if args.direction == Direction::Pull {
        folder = folder_for_desktop(request, folder);
    }
    Ok(Some(FolderSync::new(args, folder, request)))
}

/// Returns the folder that the call's `saveTo` argument names.
fn save_to(request: &Request) -> Result<Option<PathBuf>> {
    request.text_arg("saveTo").map(local_path).transpose()
}

/// Returns the folder in which to save a call's files. The call must name it in `saveTo`, unless
/// the verb does nothing but fetch files.
fn download_folder(request: &Request) -> Result<PathBuf> {
    let folder = match save_to(request)? {
        Some(folder) => folder,
        None if only_fetches_files(&request.call.verb) => std::env::temp_dir(),
        None => return Err(protocol_violation("it sent files that were not asked for")),
    };
    Ok(folder_for_desktop(request, folder))
}

fn only_fetches_files(verb: &str) -> bool {
    let Some(spec) = catalog::desktop_verb(verb) else { return false };
    spec.transfer == Transfer::Required && !spec.changes
}

/// Gives each desktop of a broadcast a subfolder of its own. Other calls use `folder` itself.
fn folder_for_desktop(request: &Request, folder: PathBuf) -> PathBuf {
    match &request.target {
        Some(target) if request.is_part_of_broadcast => folder.join(target),
        _ => folder,
    }
}
