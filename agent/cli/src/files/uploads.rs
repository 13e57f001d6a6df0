//! Files that a call sends. Only what the caller named is ever read.

use std::io::Write;
use std::path::PathBuf;

use adom_os::path_text;
use adom_protocol::args::OneOrMany;
use adom_protocol::bridge::AGENT_FILES;
use adom_protocol::{Call, Error, Offered, Reply, Result};
use adom_transfer::sync::Excluding;
use adom_transfer::walk::Walk;
use adom_transfer::{Exclusions, Names, Report, Sender, SentPath, disk, keys};
use serde::Deserialize;

use super::{amend_problems, local_path};
use crate::catalog;

#[derive(Default)]
pub struct Uploads {
    sources: Vec<Source>,
    exclusions: Exclusions,
    sent: Option<Report>,
}

/// A file or folder that the caller named.
struct Source {
    offered: Offered,
    /// Its path, with links resolved.
    path: PathBuf,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Args {
    file_paths: OneOrMany<SentPath>,
    #[serde(flatten)]
    excluding: Excluding,
}

impl Uploads {
    /// Fails if anything named is missing, before the owner is troubled.
    pub fn of(call: &Call) -> Result<Self> {
        let Some(args) = args_of(call)? else { return Ok(Self::default()) };
        let mut names = Names::default();
        let mut sources = Vec::new();
        for SentPath::Plain(text) | SentPath::Object { path: text } in args.file_paths.into_vec() {
            sources.push(Source::find(&text, &mut names)?);
        }
        Ok(Self { sources, exclusions: args.excluding.compile()?, sent: None })
    }

    pub fn offered(&self) -> Vec<Offered> {
        self.sources.iter().map(|source| source.offered.clone()).collect()
    }

    /// Gives the size of it all, or 0 when a folder makes that unknown.
    pub fn bytes(&self) -> u64 {
        if self.sources.iter().any(|source| source.offered.folder) {
            return 0;
        }
        self.sources.iter().map(|source| source.offered.bytes).sum()
    }

    pub fn send(&mut self, out: impl Write) -> Result<()> {
        let mut sender = Sender::new(out);
        for Source { offered, path } in &self.sources {
            let name = &offered.name;
            if offered.folder {
                match disk::open_ambient(path) {
                    Ok(folder) => sender.tree(
                        name,
                        &folder,
                        Walk::everything().excluding(&self.exclusions),
                    )?,
                    Err(cause) => sender.report.errors.add(name, cause.into()),
                }
            } else {
                match disk::open_ambient_file(path) {
                    Ok(file) => sender.file(name, &file)?,
                    Err(error) => sender.report.errors.add(name, error),
                }
            }
        }
        self.sent = Some(sender.finish()?);
        Ok(())
    }

    /// Adds what could not be sent, which the desktop may never have heard of.
    pub fn amend(self, reply: &mut Reply) {
        if let Some(sent) = self.sent {
            amend_problems(reply, sent);
        }
    }
}

impl Source {
    fn find(text: &str, names: &mut Names) -> Result<Self> {
        let written = local_path(text)?;
        let missing = |cause| {
            Error::io(written.display(), cause)
                .hint("The files to be sent are named by their paths on this machine.")
        };
        let path = written.canonicalize().map_err(missing)?;
        let found = path.metadata().map_err(missing)?;
        let own_name = written
            .file_name()
            .or(path.file_name())
            .map_or("root".into(), path_text::to_text);
        let holds_key = keys::may_hold_key(&written)
            && disk::open_ambient_file(&path).is_ok_and(|file| keys::holds_key(&written, file));
        let offered = Offered {
            name: names.claim(&own_name),
            bytes: if found.is_dir() { 0 } else { found.len() },
            folder: found.is_dir(),
            holds_key,
            step: None,
        };
        Ok(Self { offered, path })
    }
}

/// Gives what a call sends: the files of `send_files`, or the `agentFiles` of a bridge's verb.
fn args_of(call: &Call) -> Result<Option<Args>> {
    if call.verb == "send_files"
        && let Some(spec) = catalog::find(&call.verb)
    {
        return Ok(Some(spec.parse(call.args.clone())?));
    }
    let Some(paths) = call.args.get(AGENT_FILES) else { return Ok(None) };
    let file_paths = OneOrMany::deserialize(paths)
        .map_err(|_| Error::invalid("`agentFiles` is a list of paths."))?;
    Ok(Some(Args { file_paths, excluding: Excluding::default() }))
}
