//! Reading from the command line what is to be granted or revoked.

use adom_daemon::files;
use adom_owner_api::Scope;
use adom_protocol::Result;

/// One argument of the command line: a folder, or kinds of permission such as `input,execute`.
#[derive(Clone)]
pub struct ScopeList(Vec<Scope>);

impl ScopeList {
    pub fn parse(argument: &str) -> Result<Self> {
        let is_path = argument.contains(['/', '\\']) || argument.starts_with(['.', '~']);
        if !is_path {
            let classes = argument.split(',').map(str::parse).collect::<Result<_>>()?;
            return Ok(Self(classes));
        }
        let folder = match files::expand(argument) {
            Ok(expanded) => expanded,
            // Verbs take no relative path, but a person at a shell means the current folder.
            Err(_) => std::path::absolute(argument)?,
        };
        let resolved = files::resolve(&folder)?;
        Ok(Self(vec![Scope::Path(resolved)]))
    }

    /// Returns the scopes of several arguments as one list.
    pub fn join(arguments: Vec<Self>) -> Vec<Scope> {
        arguments.into_iter().flat_map(|list| list.0).collect()
    }
}
