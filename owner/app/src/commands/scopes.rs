//! Reading from the command line what is to be granted or revoked.

use std::path::PathBuf;

use adom_daemon::files;
use adom_owner_api::{RUN_PREFIX, Scope};
use adom_protocol::Result;

/// One argument of the command line: a folder, `run:` and a folder, or kinds of permission such as
/// `input,execute`.
#[derive(Clone)]
pub struct ScopeList(Vec<Scope>);

impl ScopeList {
    pub fn parse(argument: &str) -> Result<Self> {
        if let Some(folder) = argument.strip_prefix(RUN_PREFIX) {
            return Ok(Self(vec![Scope::Run(resolve_folder(folder)?)]));
        }
        let is_path = argument.contains(['/', '\\']) || argument.starts_with(['.', '~']);
        if is_path {
            return Ok(Self(vec![Scope::Path(resolve_folder(argument)?)]));
        }
        let classes = argument.split(',').map(str::parse).collect::<Result<_>>()?;
        Ok(Self(classes))
    }

    /// Returns the scopes of several arguments as one list.
    pub fn join(arguments: Vec<Self>) -> Vec<Scope> {
        arguments.into_iter().flat_map(|list| list.0).collect()
    }
}

fn resolve_folder(text: &str) -> Result<PathBuf> {
    let folder = match files::expand(text) {
        Ok(expanded) => expanded,
        // Verbs take no relative path, but a person at a shell means the current folder.
        Err(_) => std::path::absolute(text)?,
    };
    files::resolve(&folder)
}
