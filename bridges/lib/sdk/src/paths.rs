//! Arguments that are paths on the desktop.
//!
//! The daemon checks such a path against the call's permissions before the bridge hears of the
//! call. It arrives absolute, with its links resolved.

use std::borrow::Cow;
use std::path::PathBuf;

use adom_protocol::{Error, Result};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::Deserialize;

/// An argument that names a path which the verb reads, and has permission to.
///
/// ```
/// use adom_bridge_sdk::{Cx, Nothing, ReadPath, Result, WritePath};
/// use schemars::JsonSchema;
/// use serde::Deserialize;
///
/// #[derive(Deserialize, JsonSchema)]
/// struct CopyArgs {
///     /// The file to copy.
///     from: ReadPath,
///     /// Where to put the copy.
///     to: WritePath,
/// }
///
/// async fn copy(_cx: Cx, args: CopyArgs) -> Result<Nothing> {
///     tokio::fs::copy(args.from.0, args.to.0).await?;
///     Ok(Nothing {})
/// }
/// ```
#[derive(Clone, Debug, Deserialize)]
pub struct ReadPath(pub PathBuf);

/// An argument that names a path which the verb writes, and has permission to.
///
/// If a file is there already, the daemon keeps a copy of it for `file_undo`.
#[derive(Clone, Debug, Deserialize)]
pub struct WritePath(pub PathBuf);

impl WritePath {
    /// Returns the file name of `path`, or `default` if there is no path. A folder is refused.
    ///
    /// A verb gives this name to its output in the scratch folder, and the caller receives the file
    /// under it.
    pub fn name_or(path: Option<&Self>, default: &str) -> Result<String> {
        let Some(Self(path)) = path else {
            return Ok(default.to_owned());
        };
        if path.is_dir() {
            let message = format!("{} is a folder; name a file in it.", path.display());
            return Err(Error::invalid(message));
        }
        let name = path.file_name().and_then(|name| name.to_str());
        Ok(name.unwrap_or(default).to_owned())
    }
}

// A derived schema would make the type's doc comment the help of every such argument.
impl JsonSchema for ReadPath {
    fn schema_name() -> Cow<'static, str> {
        "ReadPath".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "type": "string", "path": "read" })
    }
}

impl JsonSchema for WritePath {
    fn schema_name() -> Cow<'static, str> {
        "WritePath".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "type": "string", "path": "write" })
    }
}
