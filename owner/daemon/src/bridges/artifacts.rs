//! Moving files between a caller and a bridge, by way of the call's scratch folder.
//!
//! The *scratch folder* is a temporary one that the daemon and the bridge share for one call. The
//! *spool* is the folder on the desktop from which the caller can pull files later. A *safe* copy
//! of a screenshot is one that is small enough to show to a model. Everything here blocks.

use std::path::Path;

use adom_protocol::bridge::DELIVER;
use adom_protocol::conversation::Purpose;
use adom_protocol::{Code, Error, Fields, Reply, Result};
use adom_transfer::{Checksum, Item, Report, Staged, disk};
use cap_std::fs::File;
use serde_json::Value;

use crate::scratch::Scratch;
use crate::spool::SpoolFile;
use crate::verb::Cx;

/// The folder, within the scratch folder, that the caller's files are put in.
const RECEIVED_FOLDER: &str = "from-agent";

/// Where the caller wants the files that a bridge makes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Destination {
    /// On the caller's own machine.
    Caller,
    /// In the caller's spool folder on the desktop.
    Spool,
}

impl Destination {
    /// Reads the choice from a call's arguments.
    pub fn asked_for_in(args: &Fields) -> Self {
        if args.contains_key("saveTo") {
            Self::Caller
        } else {
            Self::Spool
        }
    }
}

/// An open file from the scratch folder, and the name under which it goes to the caller.
struct OutgoingFile {
    name: String,
    file: File,
}

/// Takes the caller's files into the scratch folder, and returns the path of each file.
pub fn receive(cx: &Cx, scratch: &Scratch) -> Result<Vec<String>> {
    if !cx.can_stream() {
        return Err(Error::new(Code::CLI_REQUIRED, "A plain request cannot carry `agentFiles`.")
            .hint("Use the CLI."));
    }
    let root = disk::open_ambient(scratch.path())?;
    let make_folder =
        |name: &str| disk::descend_making(&root, &Path::new(RECEIVED_FOLDER).join(name));

    let mut receiver = cx.receive_files();
    let mut report = Report::default();
    while let Some(item) = receiver.next_item()? {
        match item {
            Item::Folder { name, .. } => {
                make_folder(&name)?;
                report.count_folder(&name);
            }
            Item::File { name, .. } => {
                let (parent, file_name) = name.rsplit_once('/').unwrap_or(("", &name));
                let folder = make_folder(parent)?;
                let mut staged = Staged::new(&folder)?;
                let content = receiver.content(staged.file())?;
                report.count_file(&name, &content);
                staged.publish(file_name.as_ref())?;
            }
            // A link is refused, because the bridge would follow it to whichever of the owner's
            // files it names.
            Item::Link { name, .. } => {
                let message = format!("{name} is a link, which `agentFiles` cannot carry.");
                return Err(Error::invalid(message));
            }
        }
    }
    report.saved_in(&scratch.path().join(RECEIVED_FOLDER));
    Ok(report.files.into_iter().map(|file| file.path).collect())
}

/// Hands over the screenshots and files that a bridge's reply names, and adds their new locations
/// to the reply.
pub fn deliver(
    cx: &Cx,
    scratch: &Scratch,
    mut reply: Reply,
    destination: Destination,
) -> Result<Reply> {
    deliver_screenshots(cx, scratch, &mut reply)?;

    // The bridge lists the files to hand over in this field. It is removed, so that the caller does
    // not see it.
    let Some(names) = reply.fields.shift_remove(DELIVER) else { return Ok(reply) };
    let names: Vec<String> = serde_json::from_value(names).map_err(Error::internal)?;
    let mut files = Vec::new();
    for name in names {
        files.push(OutgoingFile { file: scratch.open(&name)?, name });
    }

    if destination == Destination::Caller && cx.can_stream() {
        let report = send_to_caller(cx, Purpose::Download, &files)?.into_result()?;
        reply.set("files", report.files);
    } else {
        reply.set("files", copy_to_spool(cx, files)?.files);
        let hint = "The files are on the desktop. `saveTo`, or pull_file, brings them to you.";
        reply.hint.get_or_insert(hint.into());
    }
    Ok(reply)
}

fn send_to_caller(cx: &Cx, purpose: Purpose, files: &[OutgoingFile]) -> Result<Report> {
    // The total only sizes the caller's progress bar.
    let sizes = files.iter().filter_map(|outgoing| outgoing.file.metadata().ok());
    let total_bytes = sizes.map(|metadata| metadata.len()).sum();

    let mut sender = cx.send_files(purpose, total_bytes);
    for OutgoingFile { name, file } in files {
        sender.file(name, file)?;
    }
    Ok(sender.finish()?)
}

fn copy_to_spool(cx: &Cx, files: Vec<OutgoingFile>) -> Result<Report> {
    let mut report = Report::default();
    for OutgoingFile { name, file } in files {
        let flat_name = name.replace('/', "-");
        let SpoolFile { file: copy, path } = cx.spool().create(&format!("-{flat_name}"))?;
        report.count_file(&flat_name, &Checksum::copy(file, copy)?);
        // The entry that was just added gets the path of the copy.
        if let Some(entry) = report.files.last_mut() {
            entry.path = path.display().to_string();
        }
    }
    Ok(report)
}

/// Hands over the reply's own screenshot, and then those of any popups.
fn deliver_screenshots(cx: &Cx, scratch: &Scratch, reply: &mut Reply) -> Result<()> {
    let mut delivery = ScreenshotDelivery { cx, scratch, outgoing: Vec::new() };
    delivery.add(&mut reply.fields, "window/shot")?;
    for (index, popup) in reply.screenshots().enumerate() {
        delivery.add(popup, &format!("window/shot.popup-{:02}", index + 1))?;
    }
    if !delivery.outgoing.is_empty() {
        send_to_caller(cx, Purpose::Screenshot, &delivery.outgoing)?;
    }
    Ok(())
}

/// The screenshots of one reply, on their way to the caller or the spool.
struct ScreenshotDelivery<'a> {
    cx: &'a Cx,
    scratch: &'a Scratch,
    outgoing: Vec<OutgoingFile>,
}

impl ScreenshotDelivery<'_> {
    /// Replaces a screenshot's names in the scratch folder with where the caller finds it.
    ///
    /// A caller that can take files is sent the screenshot, under names that start with `stem`.
    fn add(&mut self, fields: &mut Fields, stem: &str) -> Result<()> {
        let Some(screenshot) = Screenshot::take_from(fields) else { return Ok(()) };

        let caller_takes_files = self.cx.can_stream();
        // A bridge asks for a copy on the desktop by leaving a `safePath` field to be filled in.
        let bridge_wants_desktop_copy = fields.contains_key("safePath");
        if bridge_wants_desktop_copy || !caller_takes_files {
            let places =
                screenshot.put_each_file(|name, ending| self.keep_in_spool(name, ending))?;
            places.write_to(fields, "safePath", "fullPath");
        }
        if caller_takes_files {
            let places = screenshot.put_each_file(|name, ending| {
                self.queue_for_caller(name, format!("{stem}{ending}"))
            })?;
            places.write_to(fields, "localSafePath", "localFullPath");
        }
        Ok(())
    }

    fn keep_in_spool(&self, name: &str, ending: &str) -> Result<String> {
        let SpoolFile { file: mut copy, path } = self.cx.spool().create(ending)?;
        std::io::copy(&mut self.scratch.open(name)?, &mut copy)?;
        Ok(path.display().to_string())
    }

    fn queue_for_caller(&mut self, name: &str, sent_name: String) -> Result<String> {
        let file = self.scratch.open(name)?;
        self.outgoing.push(OutgoingFile { name: sent_name.clone(), file });
        Ok(sent_name)
    }
}

/// The names of a screenshot's files in the scratch folder.
struct Screenshot {
    full: String,
    /// The copy that is scaled to a size which is safe to show to a model, if there is one.
    safe: Option<String>,
}

/// Where a screenshot has been put. Both places are the same if it has no smaller copy.
struct Places {
    full: String,
    safe: String,
}

impl Screenshot {
    fn take_from(fields: &mut Fields) -> Option<Self> {
        let full = take_text(fields, "localFullPath");
        let safe = take_text(fields, "localSafePath");
        let Some(full) = full else {
            let only_file = safe?;
            return Some(Self { full: only_file, safe: None });
        };
        let separate_copy = safe.filter(|name| *name != full);
        Some(Self { full, safe: separate_copy })
    }

    /// Calls `put` with each file's name and the ending for its new name, such as `.safe.png`.
    /// `put` returns where it has put the file.
    fn put_each_file(&self, mut put: impl FnMut(&str, &str) -> Result<String>) -> Result<Places> {
        let Some(safe_name) = &self.safe else {
            let only = put(&self.full, ".png")?;
            return Ok(Places { full: only.clone(), safe: only });
        };
        let safe = put(safe_name, ".safe.png")?;
        let full = put(&self.full, ".full.png")?;
        Ok(Places { full, safe })
    }
}

impl Places {
    /// Sets the two named fields, and points any existing `savedTo` field at the safe copy.
    fn write_to(self, fields: &mut Fields, safe_field: &str, full_field: &str) {
        if let Some(saved_to) = fields.get_mut("savedTo") {
            *saved_to = Value::from(self.safe.as_str());
        }
        fields.insert(safe_field.into(), self.safe.into());
        fields.insert(full_field.into(), self.full.into());
    }
}

fn take_text(fields: &mut Fields, name: &str) -> Option<String> {
    match fields.shift_remove(name)? {
        Value::String(text) => Some(text),
        _ => None,
    }
}
