//! Changing and fetching the owner's cloud files, through Autodesk's web service.

use std::path::PathBuf;

use adom_bridge_sdk::{
    Code, Cx, Destination, Error, ReadPath, Result, SavedFiles, Transfer, Verb, WritePath,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::aps::OneFile;
use super::{aps_spec, spec};
use crate::aps::Aps;
use crate::aps::files::{File, InFolder, Named, one_named};

pub fn verbs() -> Vec<Verb> {
    let one_file = r#"{"projectName":"Main","folderPath":"Boards","fileName":"amp"}"#;
    vec![
        Verb::new(
            aps_spec("create_folder", "Make a cloud folder, unless it is there.")
                .example(r#"{"projectName":"Main","folderName":"Boards"}"#)
                .changes(),
            create_folder,
        ),
        Verb::new(
            aps_spec("upload", "Upload a file to a cloud folder. One of the same name gets a new version.")
                .example(r#"{"filePath":"~/Downloads/case.step","projectName":"Main"}"#)
                .changes()
                .timeout(3600),
            upload,
        ),
        Verb::new(
            aps_spec("download", "Download a cloud file, as it is stored or converted.")
                .example(one_file)
                .transfer(Transfer::Optional)
                .changes()
                .timeout(3600),
            download,
        ),
        Verb::new(
            spec(
                "cleanup_cloud_files",
                "Delete the files of one cloud folder that fit. Without `confirm` it only lists them.",
            )
            .notes("file_undo does not bring them back.")
            .example(r#"{"projectName":"Main","folderPath":"Scratch","nameContains":"test"}"#)
            .changes()
            .timeout(900),
            clean_up,
        ),
    ]
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct NewFolder {
    #[schemars(extend("aliases" = ["name"]))]
    folder_name: String,
    #[serde(flatten)]
    place: InFolder,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Folder {
    pub folder_id: String,
    /// False if it was there.
    pub created: bool,
}

async fn create_folder(cx: Cx, NewFolder { folder_name, place }: NewFolder) -> Result<Folder> {
    Aps::with(&cx, move |aps| {
        let (project, parent) = aps.folder(&place)?;
        match one_named("folder", &folder_name, aps.contents(&project, &parent)?.0, |folder| {
            &folder.name
        }) {
            Err(why) if why.code == Code::NOT_FOUND => Ok(Folder {
                folder_id: aps.create_folder(&project, &parent, &folder_name)?.id,
                created: true,
            }),
            there => Ok(Folder { folder_id: there?.id, created: false }),
        }
    })
    .await
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Uploading {
    /// On the desktop.
    #[schemars(extend("aliases" = ["path"]))]
    file_path: Option<ReadPath>,
    /// In its place, one file on your own machine.
    #[serde(default)]
    agent_files: Vec<PathBuf>,
    /// Default: the file's own.
    #[schemars(extend("aliases" = ["name"]))]
    file_name: Option<String>,
    #[serde(flatten)]
    place: InFolder,
}

async fn upload(
    cx: Cx,
    Uploading { file_path, agent_files, file_name, place }: Uploading,
) -> Result<File> {
    let given: Vec<_> = file_path.map(|path| path.0).into_iter().chain(agent_files).collect();
    let [path] = <[_; 1]>::try_from(given)
        .map_err(|_| Error::invalid("Give one file, as `filePath` or in `agentFiles`."))?;
    let name =
        file_name.unwrap_or_else(|| path.file_name().unwrap_or_default().to_string_lossy().into());
    Aps::with(&cx, move |aps| {
        aps.folder(&place)
            .and_then(|(project, folder)| aps.upload(&project, &folder, &path, &name))
    })
    .await
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Downloading {
    #[serde(flatten)]
    which: OneFile,
    /// Its number. Default: the newest.
    version: Option<u64>,
    /// Have Autodesk convert it first, such as to step.
    format: Option<String>,
    /// A file on the desktop.
    output_path: Option<WritePath>,
    #[serde(flatten)]
    destination: Destination,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Downloaded {
    version: Option<u64>,
    file_size: u64,
    #[serde(flatten)]
    made: SavedFiles,
}

async fn download(
    cx: Cx,
    Downloading { which, version, format, output_path, destination }: Downloading,
) -> Result<Downloaded> {
    let (scratch, path) = (cx.scratch().to_owned(), output_path.clone());
    let (name, version, file_size) = Aps::with(&cx, move |aps| {
        let (project, id) = which.find(aps)?;
        let wanted = aps
            .versions(&project, &id)?
            .into_iter()
            .find(|each| version.is_none() || each.attributes.version_number == version);
        let wanted = wanted.ok_or_else(|| {
            Error::new(Code::NOT_FOUND, "The file has no such version.")
                .hint("fusion_aps_versions lists them.")
        })?;
        let storage = format
            .as_ref()
            .map_or(Ok(wanted.related("storage").into()), |format| {
                aps.convert(&project, &wanted.id, format)
            })?;
        let ending = format
            .or(wanted.attributes.file_type.clone())
            .map(|ending| format!(".{ending}"))
            .filter(|ending| !wanted.name().to_lowercase().ends_with(&ending.to_lowercase()));
        let name = WritePath::name_or(
            path.as_ref(),
            &super::plain_name(&format!("{}{}", wanted.name(), ending.unwrap_or_default())),
        )?;
        aps.download(&storage, &scratch.join(&name))
            .map(|size| (name, wanted.attributes.version_number, size))
    })
    .await?;
    Ok(Downloaded {
        version,
        file_size,
        made: destination.put(&cx, &name, output_path.as_ref()).await?,
    })
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Cleaning {
    #[serde(flatten)]
    place: InFolder,
    /// In any letter case.
    name_contains: Option<String>,
    /// Only files that have not changed for this long.
    older_than_days: Option<u16>,
    /// Only these, such as from the dry run.
    file_ids: Option<Vec<String>>,
    #[serde(default)]
    confirm: bool,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Cleaned {
    dry_run: bool,
    count: usize,
    /// Those that fit, or were deleted. At most 200 are listed.
    files: Vec<Named>,
}

async fn clean_up(
    cx: Cx,
    Cleaning { place, name_contains, older_than_days, file_ids, confirm }: Cleaning,
) -> Result<Cleaned> {
    let part = name_contains.unwrap_or_default().trim().to_lowercase();
    if part.is_empty() && older_than_days.is_none_or(|days| days == 0) && file_ids.is_none() {
        return Err(Error::invalid(
            "Give `nameContains`, `olderThanDays` or `fileIds`; a whole folder is never emptied.",
        ));
    }
    let is_old = move |file: &File| {
        let age = file
            .modified()
            .map(|when| jiff::Timestamp::now().duration_since(when).as_hours() / 24);
        older_than_days.is_none_or(|days| age.is_some_and(|age| age >= days.into()))
    };
    Aps::with(&cx, move |aps| {
        let (project, folder) = aps.folder(&place)?;
        let mut files = aps.contents(&project, &folder)?.1;
        files.retain(|file| {
            file.name.to_lowercase().contains(&part)
                && is_old(file)
                && file_ids.as_ref().is_none_or(|ids| ids.contains(&file.id))
        });
        let named = |files: &[File]| {
            Vec::from_iter(
                files.iter().take(200).map(|file| Named { id: file.id.clone(), name: file.name.clone() }),
            )
        };
        for (done, file) in files.iter().enumerate().filter(|_| confirm) {
            aps.delete(&project, file).map_err(|why| {
                let why = Error { message: format!("{} was not deleted. {}", file.name, why.message), ..why };
                why.with("deleted", named(&files[..done]))
                    .hint("Where a hub does not allow this, fusion_delete_cloud_file deletes through Fusion.")
            })?;
        }
        Ok(Cleaned { dry_run: !confirm, count: files.len(), files: named(&files) })
    })
    .await
}
