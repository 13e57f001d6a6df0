//! Files' contents, to and from Autodesk's storage. Its signed addresses are never sent the owner's token.

use std::io::{Read, Write};
use std::path::Path;
use std::time::Duration;

use adom_bridge_sdk::{Code, Error, Result};
use serde::Deserialize;
use serde_json::json;
use url::Url;

use super::files::{File, Listing, One, Project, Resource, extension, link};
use super::{Aps, FAILED, unreached};

/// Every part but the last must have 5 MB or more.
const PART: u64 = 8 << 20;
const MAX_PARTS: u64 = 10_000;
const PART_PATIENCE: Duration = Duration::from_secs(900);

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Signed {
    upload_key: String,
    urls: Vec<String>,
}

#[derive(Deserialize)]
struct Stored {
    url: Option<String>,
    size: u64,
    sha1: Option<String>,
}

impl Aps {
    /// From an id like `urn:adsk.objects:os.object:bucket/key`.
    fn object(&self, storage: &str, action: &str, query: &[(&str, &str)]) -> Result<Url> {
        let parts = storage
            .strip_prefix("urn:adsk.objects:os.object:")
            .and_then(|rest| rest.split_once('/'));
        let (bucket, key) = parts.ok_or_else(|| {
            Error::new(FAILED, "Autodesk keeps no file for that version.")
                .hint("Give `format` to have it converted.")
        })?;
        let mut url = self.url("oss/v2/buckets", &[bucket, "objects", key, action]);
        if !query.is_empty() {
            url.query_pairs_mut().extend_pairs(query);
        }
        Ok(url)
    }

    /// As a new file, or as a new version of the one of that name.
    pub fn upload(&self, project: &Project, folder: &str, path: &Path, name: &str) -> Result<File> {
        let mut file =
            std::fs::File::open(path).map_err(|cause| Error::io(path.display(), cause))?;
        let (is_file, size) = file.metadata().map(|found| (found.is_file(), found.len()))?;
        if !is_file || size > PART * MAX_PARTS {
            return Err(Error::invalid(format!(
                "{} is not a file of at most {} GiB.",
                path.display(),
                (PART * MAX_PARTS) >> 30
            )));
        }
        let earlier = self
            .contents(project, folder)?
            .1
            .into_iter()
            .find(|file| file.name == name);
        let place = json!({ "data": { "type": "objects", "attributes": { "name": name }, "relationships": { "target": link("folders", folder) } } });
        let (storage, mut key, mut sent) = (self.create(project, "storage", place)?.id, None, 0);
        for number in 1..=size.div_ceil(PART).max(1) {
            let mut part = Vec::new();
            sent += (&mut file).take(PART).read_to_end(&mut part)? as u64;
            self.put_part(&storage, &mut key, number, &part)?;
        }
        if sent != size {
            return Err(Error::new(
                Code::IO,
                "The file changed while it was being sent, so nothing was stored.",
            ));
        }
        self.send(
            &self.object(&storage, "signeds3upload", &[])?,
            Some(&json!({ "uploadKey": key, "size": size })),
        )?;

        let mut version = json!({
            "type": "versions",
            "attributes": { "name": name, "extension": extension(project, "versions", "File") },
            "relationships": { "storage": link("objects", &storage) },
        });
        if let Some(earlier) = earlier {
            version["relationships"]["item"] = link("items", &earlier.id);
            return Ok(File {
                id: earlier.id,
                ..File::new(None, &self.create(project, "versions", json!({ "data": version }))?)
            });
        }
        version["id"] = "1".into();
        let item = json!({
            "type": "items",
            "attributes": { "displayName": name, "extension": extension(project, "items", "File") },
            "relationships": { "tip": link("versions", "1"), "parent": link("folders", folder) },
        });
        let made = self.create(project, "items", json!({ "data": item, "included": [version] }))?;
        Ok(File {
            version: Some(1),
            size: Some(size),
            ..File::new(Some(&made), &Resource::default())
        })
    }

    /// An address may lapse or fail, so each try asks for a new one.
    fn put_part(
        &self,
        storage: &str,
        key: &mut Option<String>,
        number: u64,
        part: &[u8],
    ) -> Result<()> {
        let (number, mut failure) = (number.to_string(), String::new());
        for _ in 0..3 {
            let query = [("firstPart", number.as_str()), ("minutesExpiration", "30")]
                .into_iter()
                .chain(key.as_deref().map(|key| ("uploadKey", key)));
            let Signed { upload_key, urls } =
                self.get(&self.object(storage, "signeds3upload", &Vec::from_iter(query))?)?;
            let url =
                adom_fetch::address(urls.first().map_or("", String::as_str), Some(&self.base))?;
            *key = Some(upload_key);
            failure = match adom_fetch::agent(&url, PART_PATIENCE).put(url.as_str()).send(part) {
                Ok(answer) if answer.status().is_success() => return Ok(()),
                Ok(answer) => answer.status().to_string(),
                Err(cause) => unreached(&cause, false).message,
            };
        }
        Err(Error::new(
            FAILED,
            format!("Part {number} could not be stored, so nothing was: {failure}"),
        ))
    }

    pub fn download(&self, storage: &str, to: &Path) -> Result<u64> {
        let signed = self.object(
            storage,
            "signeds3download",
            &[("public-resource-fallback", "true"), ("minutesExpiration", "30")],
        )?;
        let Stored { url, size, sha1 } = self.get(&signed)?;
        let url = adom_fetch::address(&url.unwrap_or_default(), Some(&self.base))?;
        let (mut content, mut file) =
            (adom_fetch::download(&url, None, size.saturating_add(1))?, std::fs::File::create(to)?);
        let (mut hash, mut block) =
            (ring::digest::Context::new(&ring::digest::SHA1_FOR_LEGACY_USE_ONLY), vec![0; 1 << 20]);
        while let count @ 1.. = content.read(&mut block)? {
            hash.update(&block[..count]);
            file.write_all(&block[..count])?;
        }
        if file.metadata()?.len() != size
            || sha1.is_some_and(|sha1| !sha1.eq_ignore_ascii_case(&hex::encode(hash.finish())))
        {
            return Err(Error::new(
                Code::CHECKSUM_MISMATCH,
                "What arrived is not what Autodesk says that it stores.",
            )
            .hint("Try again."));
        }
        Ok(size)
    }

    /// Has a version converted, and gives the id of where the result is stored.
    pub fn convert(&self, project: &Project, version: &str, format: &str) -> Result<String> {
        let wanted = json!({ "type": "downloads", "attributes": { "format": { "fileType": format } }, "relationships": { "source": link("versions", version) } });
        let body = json!({ "jsonapi": { "version": "1.0" }, "data": wanted });
        let jobs: Listing = self
            .send(&self.in_project(&project.id, &["downloads"]), Some(&body))?
            .read()?;
        let job =
            self.in_project(&project.id, &["jobs", jobs.data.first().map_or("", |job| &job.id)]);
        loop {
            let answer = self.send(&job, None)?;
            if let Some(result) = &answer.location {
                return self
                    .get(&self.follow(result)?)
                    .map(|One { data }| data.related("storage").into());
            } else if answer
                .read::<One>()?
                .data
                .attributes
                .status
                .is_some_and(|status| status == "failed")
            {
                return Err(Error::new(
                    FAILED,
                    format!("Autodesk could not convert it to {format}."),
                ));
            }
            self.pause(Duration::from_secs(1))?;
        }
    }
}
