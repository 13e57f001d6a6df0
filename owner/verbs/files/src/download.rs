//! Streaming the owner's files and folders to the caller.

use std::io::Write;
use std::path::PathBuf;

use adom_daemon::Cx;
use adom_daemon::files::Files;
use adom_os::path_text;
use adom_protocol::Result;
use adom_protocol::conversation::Purpose;
use adom_transfer::{Exclusions, Report, Sender};

/// A file or folder to send.
pub struct Source {
    /// The name that it gets on the caller's disk.
    pub name: String,
    pub path: PathBuf,
}

/// Sends the sources, blocking until they have gone. One that fails is listed in the report.
pub fn send(cx: &Cx, sources: &[Source], exclusions: &Exclusions) -> Result<Report> {
    let files = cx.files()?;
    // The total is only an estimate, and is 0 where it is not known.
    let expected_bytes = total_size(&files, sources).unwrap_or(0);
    let mut sender = cx.send_files(Purpose::Download, expected_bytes);
    for source in sources {
        let result = send_one(&files, &mut sender, source, exclusions);
        if let Err(error) = result {
            // A cancellation ends the call, and is not just this source's failure.
            cx.check_stopped()?;
            sender.report.errors.add(path_text::to_text(&source.path), error);
        }
    }
    Ok(sender.finish()?)
}

/// Adds up the sources' sizes. It is `None` if one is a folder, whose size takes a walk to learn.
fn total_size(files: &Files<'_>, sources: &[Source]) -> Option<u64> {
    let mut total = 0;
    for source in sources {
        // A source that cannot be read is reported when its turn comes to be sent.
        let Ok(Some(metadata)) = files.metadata(&source.path) else { continue };
        if !metadata.is_file() {
            return None;
        }
        total += metadata.len();
    }
    Some(total)
}

fn send_one(
    files: &Files<'_>,
    sender: &mut Sender<impl Write>,
    source: &Source,
    exclusions: &Exclusions,
) -> Result<()> {
    let metadata = files.metadata(&source.path)?;
    if metadata.is_some_and(|metadata| metadata.is_dir()) {
        let (folder, walk) = files.walk(&source.path)?;
        sender.tree(&source.name, &folder, walk.excluding(exclusions))?;
    } else {
        let file = files.open(&source.path)?;
        sender.file(&source.name, &file)?;
    }
    Ok(())
}
