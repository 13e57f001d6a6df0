//! Uploading a file in parts. The signed addresses that receive the parts never get the owner's
//! token.
//!
//! The content goes into a *storage object* in Autodesk's cloud, which then becomes a file's
//! version. A *signed* address carries a short-lived permission of its own.

use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::time::Duration;

use adom_bridge_sdk::{Code, Error, Result};
use serde::{Deserialize, Serialize};
use url::Url;

use super::browse::Located;
use super::client::Aps;
use super::errors;
use super::requests::Creation;
use super::resources::{FileInfo, Resource};

/// Every part but the last must have at least 5 MB.
const PART_BYTES: u64 = 8 << 20;
const MAX_PARTS: u64 = 10_000;
const MAX_FILE_BYTES: u64 = PART_BYTES * MAX_PARTS;
const PART_TIMEOUT: Duration = Duration::from_secs(900);
const MAX_PART_ATTEMPTS: usize = 3;

/// The response that says where to put a part.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct SignedUpload {
    upload_key: String,
    urls: Vec<String>,
}

/// The request that joins the parts into one object.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct CompleteUpload {
    upload_key: Option<String>,
    size: u64,
}

/// An upload to one storage object.
struct Upload<'a> {
    aps: &'a Aps,
    /// The address at which to get a signed address for each part, and to complete the upload.
    url: Url,
    /// The key that ties the parts together, once the first has been signed.
    key: Option<String>,
}

impl Aps {
    /// Uploads a file to a folder. If the folder has a file called `name`, that gets a new version.
    pub fn upload(&self, folder: &Located, path: &Path, name: &str) -> Result<FileInfo> {
        let file = File::open(path).map_err(|cause| Error::io(path.display(), cause))?;
        let metadata = file.metadata()?;
        let size = metadata.len();
        if !metadata.is_file() || size > MAX_FILE_BYTES {
            let max_gib = MAX_FILE_BYTES >> 30;
            let message = format!("{} is not a file of at most {max_gib} GiB.", path.display());
            return Err(Error::invalid(message));
        }

        let project = &folder.project;
        let files = self.contents(project, &folder.id)?.files;
        let existing = files.into_iter().find(|listed| listed.name == name);

        let storage_id = self.create(project, &Creation::storage(&folder.id, name))?.id;
        let url = self.service.storage_url(&storage_id, "signeds3upload")?;
        let upload = Upload { aps: self, url, key: None };
        upload.send(file, size)?;

        if let Some(existing) = existing {
            let creation = Creation::version(project, &existing.id, name, &storage_id);
            let mut uploaded = FileInfo::of_version(&self.create(project, &creation)?);
            uploaded.id = existing.id;
            return Ok(uploaded);
        }
        let item = self.create(project, &Creation::item(project, &folder.id, name, &storage_id))?;
        // Only the item is read from the response, so its first version's details are filled in
        // here.
        let unknown_version = Resource::default();
        let mut uploaded = FileInfo::of_item(&item, &unknown_version);
        uploaded.version = Some(1);
        uploaded.size = Some(size);
        Ok(uploaded)
    }
}

impl Upload<'_> {
    fn send(mut self, mut file: File, size: u64) -> Result<()> {
        // An empty file is sent as one empty part.
        let part_count = size.div_ceil(PART_BYTES).max(1);
        let mut bytes_sent = 0;
        for number in 1..=part_count {
            let mut part = Vec::new();
            (&mut file).take(PART_BYTES).read_to_end(&mut part)?;
            self.send_part(number, &part)?;
            bytes_sent += part.len() as u64;
        }
        if bytes_sent != size {
            let message = "The file changed while it was being sent, so nothing was stored.";
            return Err(Error::new(Code::IO, message));
        }

        self.aps
            .post(&self.url, &CompleteUpload { upload_key: self.key, size })?;
        Ok(())
    }

    /// Sends one part. A signed address may lapse or fail, so each attempt asks for a new one.
    fn send_part(&mut self, number: u64, part: &[u8]) -> Result<()> {
        let mut last_failure = String::new();
        for attempt in 1..=MAX_PART_ATTEMPTS {
            let url = self.sign_part(number)?;
            let client = adom_http::client_for(&url, PART_TIMEOUT);
            last_failure = match client.put(url.as_str()).send(part) {
                Ok(response) if response.status().is_success() => return Ok(()),
                Ok(response) => response.status().to_string(),
                Err(cause) => errors::unreachable(&cause).message,
            };
            tracing::warn!(number, attempt, "a part of an upload failed");
        }
        let message = format!("Part {number} could not be stored, so nothing was: {last_failure}");
        Err(Error::new(Code::APS_ERROR, message))
    }

    /// Asks for the address that takes the part with this number.
    fn sign_part(&mut self, number: u64) -> Result<Url> {
        let mut url = self.url.clone();
        url.query_pairs_mut()
            .append_pair("firstPart", &number.to_string())
            .append_pair("minutesExpiration", "30");
        if let Some(key) = &self.key {
            url.query_pairs_mut().append_pair("uploadKey", key);
        }

        let signed: SignedUpload = self.aps.get(&url)?;
        self.key = Some(signed.upload_key);
        let address = signed.urls.into_iter().next().unwrap_or_default();
        adom_fetch::address(&address, Some(&self.aps.service.base_url))
    }
}
