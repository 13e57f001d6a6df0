//! Downloading a file's content. The signed address that serves it never gets the owner's token.
//!
//! A *storage object* holds the content of one version of a file. A *signed* address carries a
//! short-lived permission of its own.

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::Path;
use std::time::Duration;

use adom_bridge_sdk::{Code, Error, Result};
use ring::digest::{Context, SHA1_FOR_LEGACY_USE_ONLY};
use serde::Deserialize;
use ureq::http::StatusCode;

use super::client::Aps;
use super::errors;
use super::requests::Creation;
use super::resources::{Listing, Project, Single};

const COPY_BUFFER_BYTES: usize = 1 << 20;
const JOB_POLL_INTERVAL: Duration = Duration::from_secs(1);

/// The response that says where an object is, and what it should hold.
#[derive(Deserialize)]
struct SignedDownload {
    url: Option<String>,
    size: u64,
    sha1: Option<String>,
}

impl Aps {
    /// Downloads a storage object to `path`, checks it, and returns its size.
    pub fn download(&self, storage_id: &str, path: &Path) -> Result<u64> {
        let mut signing_url = self.service.storage_url(storage_id, "signeds3download")?;
        signing_url.set_query(Some("public-resource-fallback=true&minutesExpiration=30"));
        let signed: SignedDownload = self.get(&signing_url)?;

        let address = signed.url.unwrap_or_default();
        let url = adom_fetch::address(&address, Some(&self.service.base_url))?;
        // Autodesk states only a SHA-1, which is checked below along with the size.
        let sha256 = None;
        let max_bytes = signed.size.saturating_add(1);
        let content = adom_fetch::download(&url, sha256, max_bytes)?;
        let mut file = File::create(path)?;
        let sha1 = copy_and_hash(content, &mut file)?;

        let has_wrong_size = file.metadata()?.len() != signed.size;
        let has_wrong_hash = signed.sha1.is_some_and(|stated| !stated.eq_ignore_ascii_case(&sha1));
        if has_wrong_size || has_wrong_hash {
            let message = "What arrived is not what Autodesk says that it stores.";
            return Err(Error::new(Code::CHECKSUM_MISMATCH, message).hint("Try again."));
        }
        Ok(signed.size)
    }

    /// Has Autodesk convert a version to `format`, and returns the result's storage id.
    pub fn convert(&self, project: &Project, version_id: &str, format: &str) -> Result<String> {
        let conversion = Creation::conversion(version_id, format);
        let url = self.service.project_url(&project.id, &[conversion.endpoint]);
        let jobs: Listing = errors::parse(&self.post(&url, &conversion)?.body)?;
        let job = jobs.data.into_iter().next().unwrap_or_default();
        let job_url = self.service.project_url(&project.id, &["jobs", &job.id]);

        // If the job never ends, the call's timeout ends this loop.
        loop {
            let response = self.get_response(&job_url)?;
            // A job that has finished redirects to its result.
            if response.status == StatusCode::SEE_OTHER
                && let Some(link) = &response.location
            {
                let result: Single = self.get(&self.service.resolve_link(link)?)?;
                return Ok(result.data.storage_id().to_owned());
            }

            let job: Single = errors::parse(&response.body)?;
            if job.data.attributes.status.as_deref() == Some("failed") {
                let message = format!("Autodesk could not convert it to {format}.");
                return Err(Error::new(Code::APS_ERROR, message));
            }
            self.sleep(JOB_POLL_INTERVAL)?;
        }
    }
}

/// Copies `content` to `file`, and returns its SHA-1 in hexadecimal.
fn copy_and_hash(mut content: impl Read, file: &mut File) -> io::Result<String> {
    let mut hash = Context::new(&SHA1_FOR_LEGACY_USE_ONLY);
    let mut buffer = vec![0; COPY_BUFFER_BYTES];
    loop {
        let count = content.read(&mut buffer)?;
        if count == 0 {
            return Ok(hex::encode(hash.finish()));
        }
        hash.update(&buffer[..count]);
        file.write_all(&buffer[..count])?;
    }
}
