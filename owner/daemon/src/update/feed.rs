//! The feed, which is a JSON list of the daemon's releases at an address that the owner chose.
//!
//! A release is accepted only if it is signed by the key in the owner's config.

use adom_fetch::Url;
use adom_os::store;
use adom_protocol::bridge::Version;
use adom_protocol::{Code, Error, Result};
use ring::signature::{ED25519, UnparsedPublicKey};
use serde::Deserialize;

use crate::config::{Config, ConfigFile};

const MAX_FEED_BYTES: u64 = 1 << 20;
const PUBLIC_KEY_BYTES: usize = 32;

/// The owner's choice of a feed, as the config spells it.
#[derive(Clone, PartialEq, Eq)]
pub struct FeedSource {
    url: String,
    public_key: String,
}

/// One release in the feed, for one kind of computer.
#[derive(Clone, Deserialize)]
pub struct Release {
    /// The kind of computer that it is for, as [`adom_os::release_target`] names it.
    target: String,
    /// The version that it installs.
    pub version: Version,
    /// The address of its archive, which may be relative to the feed's.
    url: String,
    /// The SHA-256 of its archive, in hexadecimal.
    pub sha256: String,
    /// The Ed25519 signature of its target, version and SHA-256, in hexadecimal.
    signature: String,
}

#[derive(Deserialize)]
struct Feed {
    releases: Vec<Release>,
}

impl FeedSource {
    /// Returns the feed that the config names, if it has both an address and a key.
    pub fn of(config: &Config) -> Option<Self> {
        let url = config.preferences.update_feed.clone()?;
        let public_key = config.preferences.update_public_key.clone()?;
        Some(Self { url, public_key })
    }

    /// Fetches the newest release for this kind of computer, with its archive's address. It blocks.
    ///
    /// `config` is needed only to say on which line a setting is wrong.
    pub fn latest_release(&self, config: &ConfigFile) -> Result<(Release, Url)> {
        let no_base_url = None;
        let feed_url = adom_fetch::address(&self.url, no_base_url).map_err(|error| Error {
            code: error.code.clone(),
            ..config.invalid_setting("update_feed", &error.message)
        })?;
        let key = match hex::decode(self.public_key.trim()) {
            Ok(key) if key.len() == PUBLIC_KEY_BYTES => key,
            _ => {
                let cause = "it is not 64 hexadecimal digits";
                return Err(config.invalid_setting("update_public_key", cause));
            }
        };

        let release = fetch_feed(&feed_url)?.into_newest_for(&adom_os::release_target())?;
        release.check_signature(&key)?;
        let archive_url = adom_fetch::address(&release.url, Some(&feed_url))?;
        Ok((release, archive_url))
    }
}

fn fetch_feed(url: &Url) -> Result<Feed> {
    let text = store::decode(&adom_fetch::get(url, MAX_FEED_BYTES)?)?;
    serde_json::from_str(&text)
        .map_err(|cause| invalid_feed_error(&format!("cannot be read: {cause}")))
}

impl Feed {
    fn into_newest_for(self, target: &str) -> Result<Release> {
        let mut candidates = self.releases.into_iter().filter(|release| release.target == target);
        let Some(mut newest) = candidates.next() else {
            return Err(invalid_feed_error(&format!("has no release for {target}")));
        };
        for release in candidates {
            if release.version.is_newer_than(&newest.version) {
                newest = release;
            }
        }
        Ok(newest)
    }
}

impl Release {
    fn check_signature(&self, key: &[u8]) -> Result<()> {
        let Self { target, version, sha256, .. } = self;
        let statement = format!("adom-bridge {target} {version} {sha256}");
        let key = UnparsedPublicKey::new(&ED25519, key);
        let is_signed = match hex::decode(&self.signature) {
            Ok(signature) => key.verify(statement.as_bytes(), &signature).is_ok(),
            Err(_) => false,
        };
        if is_signed {
            return Ok(());
        }
        let message =
            format!("Version {version} in the update feed is not signed by the owner's key.");
        Err(Error::new(Code::BAD_SIGNATURE, message))
    }
}

fn invalid_feed_error(problem: &str) -> Error {
    Error::new(Code::INVALID_FEED, format!("The update feed {problem}."))
}
