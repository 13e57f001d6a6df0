//! Saving the files that a call brings.
//!
//! Whatever the desktop sends, the files end up inside the folder that the caller chose.

use std::collections::HashSet;
use std::io::BufRead;
use std::path::Path;

use adom_changes::{Editor, StreamSaver, paths};
use adom_log::LogError;
use adom_protocol::args::OneOrMany;
use adom_protocol::conversation::protocol_violation;
use adom_protocol::{Call, Error, Result};
use adom_transfer::{Receiver, Report, UniqueNames, path_under};
use serde::Deserialize;

use crate::catalog;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct PullFileArgs {
    file_paths: OneOrMany<String>,
}

/// Saves the files of a stream in `folder`, and reports where each one went.
pub fn save_downloads(
    editor: &Editor<'_>,
    call: &Call,
    folder: &Path,
    receiver: &mut Receiver<impl BufRead>,
) -> Result<Report> {
    std::fs::create_dir_all(folder).map_err(|cause| Error::io(folder.display(), cause))?;
    let root = paths::resolve(folder)?;
    let expected_names = expected_names(call);

    let mut destination_of = |name: &str| {
        let top_level_name = name.split('/').next().unwrap_or(name);
        if let Some(expected_names) = &expected_names
            && !expected_names.contains(top_level_name)
        {
            return Err(protocol_violation("it sent a file that was not asked for"));
        }
        Ok(path_under(&root, name))
    };
    let mut report = StreamSaver::new(editor).save_all(receiver, &mut destination_of)?;
    report.saved_in(folder);
    Ok(report)
}

/// Returns the names of the top-level files and folders that the call asked for. It returns `None`
/// if only the desktop can know them, and then any name is accepted.
fn expected_names(call: &Call) -> Option<HashSet<String>> {
    if call.verb != "pull_file" {
        return None;
    }
    let spec = catalog::desktop_verb(&call.verb)?;
    let parsed = spec.parse::<PullFileArgs>(call.args.clone());
    let args = parsed.or_debug("the desktop took arguments that this CLI does not know")?;

    // The desktop makes repeated names unique in this same way.
    let mut unique_names = UniqueNames::default();
    let mut expected = HashSet::new();
    for path in args.file_paths.into_vec() {
        let name = file_name_in(&path)?;
        expected.insert(unique_names.claim(name));
    }
    Some(expected)
}

/// Returns the last part of a desktop's path, or `None` if only the desktop can tell what it is.
fn file_name_in(path: &str) -> Option<&str> {
    let (_parent, name) = path.trim_end_matches('/').rsplit_once('/')?;
    // A backslash separates folders on Windows, but can be part of a name elsewhere.
    if name == "." || name == ".." || name.contains('\\') {
        return None;
    }
    Some(name)
}
