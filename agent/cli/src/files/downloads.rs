//! Files that a call brings. Whatever the desktop sends, they land inside the folder that the caller chose.

use std::collections::HashSet;
use std::io::BufRead;
use std::path::Path;

use adom_changes::{Editor, Landing, place};
use adom_protocol::args::OneOrMany;
use adom_protocol::conversation::broken;
use adom_protocol::{Call, Error, Result};
use adom_transfer::{Names, Receiver, Report, path_under};
use serde::Deserialize;

use crate::catalog;

/// Saves a stream in `folder`.
pub fn receive(
    editor: &Editor<'_>,
    call: &Call,
    folder: &Path,
    receiver: &mut Receiver<impl BufRead>,
) -> Result<Report> {
    std::fs::create_dir_all(folder).map_err(|cause| Error::io(folder.display(), cause))?;
    let root = place::resolve(folder)?;
    let expected = expected_names(call);
    let mut destination = |name: &str| {
        let top = name.split('/').next().unwrap_or(name);
        if expected.as_ref().is_some_and(|names| !names.contains(top)) {
            return Err(broken("it sent a file that was not asked for"));
        }
        Ok(path_under(&root, name))
    };
    let mut report = Landing::new(editor).save_all(receiver, &mut destination)?;
    report.saved_in(folder);
    Ok(report)
}

/// Gives the only names that a pull can rightly bring, where its paths settle that.
fn expected_names(call: &Call) -> Option<HashSet<String>> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Pull {
        file_paths: OneOrMany<String>,
    }
    if call.verb != "pull_file" {
        return None;
    }
    let Pull { file_paths } = catalog::find(&call.verb)?.parse(call.args.clone()).ok()?;
    let mut names = Names::default();
    let mut expected = HashSet::new();
    for path in file_paths.into_vec() {
        let (_, last) = path.trim_end_matches('/').rsplit_once('/')?;
        if [".", ".."].contains(&last) || last.contains('\\') {
            return None;
        }
        expected.insert(names.claim(last));
    }
    Some(expected)
}
