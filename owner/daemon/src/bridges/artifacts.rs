//! Files between a caller and a bridge, by way of a folder that lasts as long as the call.

use std::path::Path;

use adom_protocol::bridge::DELIVER;
use adom_protocol::conversation::Purpose;
use adom_protocol::{Code, Error, Fields, Reply, Result};
use adom_transfer::{Checked, Item, Report, Staged, check_relative, disk};
use cap_std::fs::File;
use serde_json::Value;

use crate::{Cx, Daemon};

pub const SCRATCH: &str = "bridge-scratch";
const RECEIVED: &str = "from-agent";

pub struct Scratch(tempfile::TempDir);

impl Scratch {
    pub fn new(daemon: &Daemon) -> Result<Self> {
        Ok(Self(tempfile::tempdir_in(daemon.home.folder(SCRATCH)?)?))
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    /// Follows no link.
    pub fn open(&self, name: &str) -> Result<File> {
        check_relative(name)?;
        let (way, leaf) = name.rsplit_once('/').unwrap_or(("", name));
        Ok(disk::open_file(
            &disk::descend(&disk::open_ambient(self.path())?, Path::new(way))?,
            leaf.as_ref(),
        )?
        .0)
    }
}

/// Takes the caller's files, and gives where each that it named now is. It blocks.
pub fn receive(cx: &Cx, scratch: &Scratch) -> Result<Vec<String>> {
    if !cx.can_stream() {
        return Err(Error::new(Code::CLI_REQUIRED, "A plain request cannot carry `agentFiles`.")
            .hint("Use the CLI."));
    }
    let (top, mut receiver, mut report) =
        (disk::open_ambient(scratch.path())?, cx.receive_files(), Report::default());
    let enter = |way: &str| disk::descend_making(&top, &Path::new(RECEIVED).join(way));
    while let Some(item) = receiver.next_item()? {
        match item {
            Item::Folder { name, .. } => {
                enter(&name)?;
                report.count_folder(&name);
            }
            // A bridge would follow it, to whatever of the owner's it names.
            Item::Link { name, .. } => {
                return Err(Error::invalid(format!(
                    "{name} is a link, which `agentFiles` cannot carry."
                )));
            }
            Item::File { name, .. } => {
                let (way, leaf) = name.rsplit_once('/').unwrap_or(("", &name));
                let folder = enter(way)?;
                let mut staged = Staged::new(&folder)?;
                report.count_file(&name, &receiver.content(staged.file())?);
                staged.publish(leaf.as_ref())?;
            }
        }
    }
    report.saved_in(&scratch.path().join(RECEIVED));
    Ok(report.files.into_iter().map(|file| file.path).collect())
}

/// Sends the caller the files and pictures that a reply names, or keeps them on the desktop. It blocks.
pub fn deliver(cx: &Cx, scratch: &Scratch, mut reply: Reply, has_save_to: bool) -> Result<Reply> {
    let mut pictures = Vec::new();
    place_pictures(cx, scratch, &mut reply.fields, "", &mut pictures)?;
    for (shot, number) in reply.screenshots().zip(1..) {
        place_pictures(cx, scratch, shot, &format!(".popup-{number:02}"), &mut pictures)?;
    }
    if !pictures.is_empty() {
        send(cx, Purpose::Screenshot, &pictures)?;
    }

    let Some(names) = reply.fields.shift_remove(DELIVER) else { return Ok(reply) };
    let names: Vec<String> = serde_json::from_value(names).map_err(Error::internal)?;
    let files = names
        .into_iter()
        .map(|name| scratch.open(&name).map(|file| (name, file)))
        .collect::<Result<Vec<_>>>()?;
    if has_save_to && cx.can_stream() {
        let report = send(cx, Purpose::Download, &files)?.into_result()?;
        reply.set("files", report.files);
        return Ok(reply);
    }
    let mut report = Report::default();
    for (name, file) in files {
        let name = name.replace('/', "-");
        let (kept, path) = cx.spool().create(&format!("-{name}"))?;
        report.count_file(&name, &Checked::copy(file, kept)?);
        report
            .files
            .iter_mut()
            .last()
            .into_iter()
            .for_each(|last| last.path = path.display().to_string());
    }
    reply.set("files", report.files);
    reply.hint.get_or_insert(
        "The files are on the desktop. `saveTo`, or pull_file, brings them to you.".into(),
    );
    Ok(reply)
}

/// Replaces a reply's names of pictures in the scratch folder with the places where the caller finds them.
///
/// They stay on the desktop if the caller cannot take files, or if the reply has a `safePath` to be filled in.
fn place_pictures(
    cx: &Cx,
    scratch: &Scratch,
    shot: &mut Fields,
    mark: &str,
    unsent: &mut Vec<(String, File)>,
) -> Result<()> {
    let mut take = |field| {
        shot.shift_remove(field)
            .and_then(|name| name.as_str().map(str::to_owned))
    };
    let full = take("localFullPath");
    let safe = take("localSafePath");
    let Some(full) = full.or(safe.clone()) else { return Ok(()) };
    let pictures = Pictures { safe: safe.filter(|safe| *safe != full), full };

    if !cx.can_stream() || shot.contains_key("safePath") {
        pictures.place(shot, ["safePath", "fullPath"], |name, ending| {
            let (mut kept, path) = cx.spool().create(ending)?;
            std::io::copy(&mut scratch.open(name)?, &mut kept)?;
            Ok(path.display().to_string())
        })?;
    }
    if cx.can_stream() {
        pictures.place(shot, ["localSafePath", "localFullPath"], |name, ending| {
            let sent_as = format!("window/shot{mark}{ending}");
            unsent.push((sent_as.clone(), scratch.open(name)?));
            Ok(sent_as)
        })?;
    }
    Ok(())
}

/// The names in the scratch folder of a picture and of its smaller copy, if it has one.
struct Pictures {
    full: String,
    safe: Option<String>,
}

impl Pictures {
    /// Has `put` place each one, given its name and its new ending, and writes the places into the two fields.
    fn place(
        &self,
        shot: &mut Fields,
        [safe_field, full_field]: [&str; 2],
        mut put: impl FnMut(&str, &str) -> Result<String>,
    ) -> Result<()> {
        let (safe, full) = match &self.safe {
            Some(safe) => (put(safe, ".safe.png")?, put(&self.full, ".full.png")?),
            None => {
                let only = put(&self.full, ".png")?;
                (only.clone(), only)
            }
        };
        if let Some(saved_to) = shot.get_mut("savedTo") {
            *saved_to = Value::from(safe.as_str());
        }
        shot.insert(safe_field.into(), safe.into());
        shot.insert(full_field.into(), full.into());
        Ok(())
    }
}

fn send(cx: &Cx, purpose: Purpose, files: &[(String, File)]) -> Result<Report> {
    let mut sender = cx.send_files(
        purpose,
        files
            .iter()
            .filter_map(|(_, file)| file.metadata().ok())
            .map(|found| found.len())
            .sum(),
    );
    files.iter().try_for_each(|(name, file)| sender.file(name, file))?;
    Ok(sender.finish()?)
}
