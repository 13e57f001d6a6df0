//! All that one verb, alone or as a step of a batch, may do with this machine's files.

use std::io::{BufRead, Write};
use std::path::PathBuf;

use adom_protocol::conversation::{Purpose, SyncStep, broken};
use adom_protocol::{Offered, Reply, Result, Transfer};
use adom_transfer::sync::{Direction, SyncArgs};
use adom_transfer::{Receiver, Report};

use super::history::Pull;
use super::shots::Shots;
use super::sync::Sync;
use super::uploads::Uploads;
use super::{amend_problems, downloads, local_path};
use crate::catalog;
use crate::client::loopback;
use crate::invocation::Request;

pub struct Side {
    request: Request,
    uploads: Uploads,
    sync: Option<Sync>,
    /// The record of what has been saved here, from when the first file comes.
    pull: Option<Pull>,
    received: Option<Report>,
    shots: Option<Shots>,
}

impl Side {
    /// Fails if something to be sent is missing, before the owner is troubled.
    pub fn of(request: Request) -> Result<Self> {
        loopback::begin(&request)?;
        let sync = sync_of(&request)?;
        let uploads = Uploads::of(&request.call)?;
        Ok(Self { request, uploads, sync, pull: None, received: None, shots: None })
    }

    /// Reads a folder that is to be synchronized, so that a mistake is found before the owner is troubled. A step of a
    /// batch does not do this, since it must see what the steps before it have done.
    pub fn scanned(mut self) -> Result<Self> {
        if let Some(sync) = &mut self.sync {
            sync.scan()?;
        }
        Ok(self)
    }

    /// Starts again, as the desktop has. What was saved before stays in the same record.
    pub fn restarted(self) -> Result<Self> {
        Ok(Self { pull: self.pull, ..Self::of(self.request)? })
    }

    pub fn offered(&self) -> Vec<Offered> {
        self.uploads.offered()
    }

    /// Gives the size of what is to be sent, or 0 when it is not known.
    pub fn bytes_to_send(&self) -> u64 {
        self.uploads.bytes()
    }

    pub fn send(&mut self, out: impl Write) -> Result<()> {
        self.uploads.send(out)
    }

    pub fn sync(&mut self, step: SyncStep, out: impl Write) -> Result<()> {
        self.sync
            .as_mut()
            .ok_or_else(|| broken("it asked to synchronize unbidden"))?
            .answer(step, out)
    }

    pub fn receive(&mut self, purpose: Purpose, input: impl BufRead) -> Result<()> {
        let request = &self.request;
        let mut receiver = Receiver::new(input);
        if purpose == Purpose::Screenshot {
            let folder = save_to(request)?.map(|folder| own_folder(request, folder));
            self.shots = Some(Shots::receive(&request.home, folder, &mut receiver)?);
            return Ok(());
        }
        let pull = match self.pull.take() {
            Some(pull) => pull,
            None => Pull::begin(&request.home)?,
        };
        let editor = &self.pull.insert(pull).editor;
        if let Some(sync) = &mut self.sync {
            return sync.receive(editor, &mut receiver);
        }
        let folder = download_folder(request)?;
        self.received = Some(downloads::receive(editor, &request.call, &folder, &mut receiver)?);
        Ok(())
    }

    /// Puts this machine's paths, and its failures, into the desktop's reply.
    pub fn amend(self, reply: &mut Reply, desktop: &str) -> Result<()> {
        loopback::end(&self.request, reply)?;
        self.uploads.amend(reply);
        if let Some(pull) = &self.pull
            && pull.has_changes()
            && (self.sync.is_some() || pull.editor.has_displaced())
        {
            // A bridge's verb may have an `id` of its own.
            let is_file_verb =
                catalog::find(&self.request.call.verb).is_some_and(|spec| spec.topic == "files");
            reply.set(if is_file_verb { "id" } else { "saveUndoId" }, pull.id);
        }
        if let Some(sync) = self.sync {
            sync.amend(reply);
        }
        if let Some(received) = self.received {
            reply.set("files", &received.files);
            amend_problems(reply, received);
        }
        match self.shots {
            Some(shots) => shots.amend(reply, desktop, &self.request),
            None => Ok(()),
        }
    }
}

fn sync_of(request: &Request) -> Result<Option<Sync>> {
    if request.call.verb != "sync_dir" {
        return Ok(None);
    }
    let Some(spec) = catalog::find(&request.call.verb) else { return Ok(None) };
    let args: SyncArgs = spec.parse(request.call.args.clone())?;
    let mut folder = local_path(&args.local_path)?;
    if args.direction == Direction::Pull {
        folder = own_folder(request, folder);
    }
    Ok(Some(Sync::new(args, folder, request)))
}

fn save_to(request: &Request) -> Result<Option<PathBuf>> {
    request
        .call
        .args
        .get("saveTo")
        .and_then(|folder| folder.as_str())
        .map(local_path)
        .transpose()
}

/// Gives the folder for a call's files. Only a verb whose whole job is to fetch files may do without `saveTo`.
fn download_folder(request: &Request) -> Result<PathBuf> {
    let only_fetches = || {
        catalog::find(&request.call.verb)
            .is_some_and(|spec| !spec.changes && spec.transfer == Transfer::Required)
    };
    let folder = match save_to(request)? {
        Some(folder) => folder,
        None if only_fetches() => std::env::temp_dir(),
        None => return Err(broken("it sent files that were not asked for")),
    };
    Ok(own_folder(request, folder))
}

/// In a broadcast, each desktop's files get a folder of their own.
fn own_folder(request: &Request, folder: PathBuf) -> PathBuf {
    match &request.target {
        Some(target) if request.is_one_of_many => folder.join(target),
        _ => folder,
    }
}
