//! Sending files with a call. Only what the caller named is ever read.

use std::io::Write;
use std::path::{Path, PathBuf};

use adom_os::path_text;
use adom_protocol::args::OneOrMany;
use adom_protocol::bridge::AGENT_FILES;
use adom_protocol::{Call, Error, OfferedFile, Reply, Result};
use adom_transfer::sync::ExcludeArgs;
use adom_transfer::walk::Walk;
use adom_transfer::{Exclusions, Report, Sender, SentPath, UniqueNames, disk, keys};
use serde::Deserialize;

use super::paths::local_path;
use super::problems::add_report_to_reply;
use crate::catalog;

/// The files and folders that one verb sends.
#[derive(Default)]
pub struct Uploads {
    sources: Vec<Source>,
    exclusions: Exclusions,
    /// This is present once the files have been sent.
    report: Option<Report>,
}

/// The arguments that say what to send.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct UploadArgs {
    file_paths: OneOrMany<SentPath>,
    #[serde(flatten)]
    excluding: ExcludeArgs,
}

impl Uploads {
    /// Finds everything that a call names. It fails if any of it is missing.
    pub fn prepare(call: &Call) -> Result<Self> {
        let Some(args) = upload_args(call)? else { return Ok(Self::default()) };

        let mut unique_names = UniqueNames::default();
        let mut sources = Vec::new();
        for sent_path in args.file_paths.into_vec() {
            let (SentPath::Plain(path) | SentPath::Object { path }) = sent_path;
            sources.push(Source::find(&path, &mut unique_names)?);
        }
        let exclusions = args.excluding.compile()?;
        Ok(Self { sources, exclusions, report: None })
    }

    /// Describes the files to the desktop, which shows them to its owner.
    pub fn offered(&self) -> Vec<OfferedFile> {
        self.sources.iter().map(|source| source.offered.clone()).collect()
    }

    /// Returns the size of all the files, or 0 if a folder among them makes that unknown.
    pub fn total_bytes(&self) -> u64 {
        if self.sources.iter().any(|source| source.offered.folder) {
            return 0;
        }
        self.sources.iter().map(|source| source.offered.bytes).sum()
    }

    /// Writes all of the files as one stream. A file that cannot be opened goes in the report.
    pub fn send(&mut self, output: impl Write) -> Result<()> {
        let mut sender = Sender::new(output);
        for Source { offered, path } in &self.sources {
            let name = &offered.name;
            if offered.folder {
                let walk = Walk::everything().excluding(&self.exclusions);
                match disk::open_ambient(path) {
                    Ok(folder) => sender.tree(name, &folder, walk)?,
                    Err(error) => sender.report.errors.add(name, error.into()),
                }
            } else {
                match disk::open_ambient_file(path) {
                    Ok(file) => {
                        sender.file(name, &file)?;
                    }
                    Err(error) => sender.report.errors.add(name, error),
                }
            }
        }
        self.report = Some(sender.finish()?);
        Ok(())
    }

    /// Adds to the reply the files that could not be sent, because the desktop may not know of
    /// them.
    pub fn complete_reply(self, reply: &mut Reply) {
        if let Some(report) = self.report {
            add_report_to_reply(reply, report);
        }
    }
}

/// A file or folder that the caller named.
struct Source {
    offered: OfferedFile,
    /// The path, with its links resolved.
    path: PathBuf,
}

impl Source {
    fn find(given_text: &str, unique_names: &mut UniqueNames) -> Result<Self> {
        let given_path = local_path(given_text)?;
        let explain = |cause| {
            Error::io(given_path.display(), cause)
                .hint("The files to be sent are named by their paths on this machine.")
        };
        let path = given_path.canonicalize().map_err(explain)?;
        let metadata = path.metadata().map_err(explain)?;

        let offered = OfferedFile {
            name: unique_names.claim(&name_to_send(&given_path, &path)),
            bytes: if metadata.is_dir() { 0 } else { metadata.len() },
            folder: metadata.is_dir(),
            holds_key: holds_private_key(&given_path, &path),
            step: None,
        };
        Ok(Self { offered, path })
    }
}

/// Returns the name that the caller wrote. For a path that ends in no name, such as `..`, it
/// returns the name of the folder that the path leads to.
fn name_to_send(given_path: &Path, resolved_path: &Path) -> String {
    match given_path.file_name().or(resolved_path.file_name()) {
        Some(name) => path_text::to_text(name),
        None => "root".into(),
    }
}

fn holds_private_key(given_path: &Path, resolved_path: &Path) -> bool {
    if !keys::may_hold_key(given_path) {
        return false;
    }
    // A file that cannot be opened is reported when it is sent.
    let Ok(file) = disk::open_ambient_file(resolved_path) else { return false };
    keys::holds_key(given_path, file)
}

/// Returns what a call sends: the files of `send_files`, or the `agentFiles` of a bridge's verb.
fn upload_args(call: &Call) -> Result<Option<UploadArgs>> {
    if call.verb == "send_files"
        && let Some(spec) = catalog::desktop_verb(&call.verb)
    {
        let args = spec.parse(call.args.clone())?;
        return Ok(Some(args));
    }

    let Some(agent_files) = call.args.get(AGENT_FILES) else { return Ok(None) };
    let file_paths = OneOrMany::deserialize(agent_files)
        .map_err(|_| Error::invalid("`agentFiles` is a list of paths."))?;
    Ok(Some(UploadArgs { file_paths, excluding: ExcludeArgs::default() }))
}
