//! `fusion_aps_file_info` and `fusion_aps_versions` describe one cloud file.

use adom_bridge_sdk::{Cx, Page, Paging, Result, Verb};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::aps::Aps;
use crate::aps::browse::FileArgs;
use crate::aps::resources::FileInfo;
use crate::verbs::spec::{CLOUD_FILE_EXAMPLE, aps_spec};

pub fn info_verb() -> Verb {
    let spec = aps_spec("fusion_aps_file_info", "Describe a cloud file.");
    Verb::new(spec.example(CLOUD_FILE_EXAMPLE), info)
}

async fn info(cx: Cx, args: FileArgs) -> Result<FileInfo> {
    Aps::run(&cx, move |aps| {
        let file = aps.find_file(&args)?;
        let newest_version = aps.versions(&file)?.into_iter().next().unwrap_or_default();
        let item = aps.item(&file.project, &file.id)?;

        let mut info = FileInfo::of_item(&item, &newest_version);
        info.project = Some(file.project.name);
        Ok(info)
    })
    .await
}

pub fn versions_verb() -> Verb {
    let spec = aps_spec("fusion_aps_versions", "List a cloud file's versions, newest first.");
    Verb::new(spec.example(CLOUD_FILE_EXAMPLE), versions)
}

#[derive(Deserialize, JsonSchema)]
struct VersionsArgs {
    #[serde(flatten)]
    file: FileArgs,
    #[serde(flatten)]
    paging: Paging,
}

#[derive(Serialize, JsonSchema)]
struct VersionList {
    /// The file as of each version.
    versions: Vec<FileInfo>,
    #[serde(flatten)]
    page: Page,
}

async fn versions(cx: Cx, VersionsArgs { file, paging }: VersionsArgs) -> Result<VersionList> {
    let all_versions = Aps::run(&cx, move |aps| aps.versions(&aps.find_file(&file)?)).await?;
    let (versions, page) = paging.take(all_versions.iter().map(FileInfo::of_version));
    Ok(VersionList { versions, page })
}
