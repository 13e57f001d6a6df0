//! `fusion_aps_download` downloads a cloud file, as it is stored or converted.

use std::path::Path;

use adom_bridge_sdk::{
    Code, Cx, Destination, Error, Result, SavedFiles, Transfer, Verb, WritePath,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::aps::Aps;
use crate::aps::browse::FileArgs;
use crate::aps::resources::Resource;
use crate::names::safe_file_name;
use crate::verbs::spec::{CLOUD_FILE_EXAMPLE, aps_spec};

pub fn verb() -> Verb {
    let summary = "Download a cloud file, as it is stored or converted.";
    let spec = aps_spec("fusion_aps_download", summary)
        .example(CLOUD_FILE_EXAMPLE)
        .transfer(Transfer::Optional)
        .changes()
        .timeout(3600);
    Verb::new(spec, run)
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Args {
    #[serde(flatten)]
    file: FileArgs,
    /// The version's number. Default: the newest.
    version: Option<u64>,
    /// A format, such as step, for Autodesk to convert it to first.
    format: Option<String>,
    /// The file to write on the desktop.
    output_path: Option<WritePath>,
    #[serde(flatten)]
    destination: Destination,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Downloaded {
    /// The number of the version that was downloaded.
    version: Option<u64>,
    /// The file's size in bytes.
    file_size: u64,
    #[serde(flatten)]
    saved: SavedFiles,
}

/// A file that has been downloaded into the call's temporary folder, and not yet handed over.
struct ScratchFile {
    name: String,
    version: Option<u64>,
    size: u64,
}

async fn run(cx: Cx, args: Args) -> Result<Downloaded> {
    let destination = args.destination.clone();
    let output_path = args.output_path.clone();
    let scratch = cx.scratch().to_owned();

    let file = Aps::run(&cx, move |aps| download_into(aps, &args, &scratch)).await?;
    let saved = destination.put(&cx, &file.name, output_path.as_ref()).await?;
    Ok(Downloaded { version: file.version, file_size: file.size, saved })
}

fn download_into(aps: &Aps, args: &Args, folder: &Path) -> Result<ScratchFile> {
    let file = aps.find_file(&args.file)?;
    let version = choose_version(aps.versions(&file)?, args.version)?;
    let storage_id = match &args.format {
        Some(format) => aps.convert(&file.project, &version.id, format)?,
        None => version.storage_id().to_owned(),
    };

    let default_name = default_name(&version, args.format.as_deref());
    let name = WritePath::name_or(args.output_path.as_ref(), &default_name)?;
    let size = aps.download(&storage_id, &folder.join(&name))?;
    Ok(ScratchFile { name, version: version.attributes.version_number, size })
}

/// Picks the version with this number, or by default the first, which is the newest.
fn choose_version(versions: Vec<Resource>, number: Option<u64>) -> Result<Resource> {
    let mut versions = versions.into_iter();
    let chosen = match number {
        Some(_) => versions.find(|version| version.attributes.version_number == number),
        None => versions.next(),
    };
    chosen.ok_or_else(|| {
        Error::new(Code::NOT_FOUND, "The file has no such version.")
            .hint("fusion_aps_versions lists them.")
    })
}

/// Returns the version's name as a file name. Names in the cloud often lack an extension, so the
/// format's extension is added if it is missing.
fn default_name(version: &Resource, format: Option<&str>) -> String {
    let mut name = version.name().to_owned();
    if let Some(extension) = format.or(version.attributes.file_type.as_deref()) {
        let suffix = format!(".{extension}");
        if !name.to_lowercase().ends_with(&suffix.to_lowercase()) {
            name += &suffix;
        }
    }
    safe_file_name(&name)
}
