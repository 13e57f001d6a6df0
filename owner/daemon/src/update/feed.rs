//! The feed of releases, of which nothing is believed but what the owner's key has signed.

use adom_fetch::Url;
use adom_protocol::bridge::Version;
use adom_protocol::{Code, Error, Result};
use ring::signature::{ED25519, UnparsedPublicKey};
use serde::Deserialize;

const MAX_BYTES: u64 = 1 << 20;

#[derive(Deserialize)]
struct Feed {
    releases: Vec<Release>,
}

#[derive(Clone, Deserialize)]
pub struct Release {
    target: String,
    pub version: Version,
    /// It may be relative to the feed's.
    pub url: String,
    pub sha256: String,
    signature: String,
}

impl Release {
    fn is_signed_by(&self, key: &[u8]) -> bool {
        let statement = format!("adom-bridge {} {} {}", self.target, self.version, self.sha256);
        let verify = |signature: Vec<u8>| {
            UnparsedPublicKey::new(&ED25519, key).verify(statement.as_bytes(), &signature)
        };
        hex::decode(&self.signature).is_ok_and(|signature| verify(signature).is_ok())
    }
}

/// The newest release for this kind of computer. It blocks.
pub fn latest(feed: &Url, key: &[u8]) -> Result<Release> {
    let invalid =
        |cause: String| Error::new(Code::INVALID_FEED, format!("The update feed {cause}."));
    let text = adom_os::store::decode(&adom_fetch::get(feed, MAX_BYTES)?)?;
    let Feed { releases } =
        serde_json::from_str(&text).map_err(|cause| invalid(format!("cannot be read: {cause}")))?;
    let target = adom_os::target();
    let newest = releases
        .into_iter()
        .filter(|release| release.target == target)
        .reduce(|newest, next| {
            if next.version.is_newer_than(&newest.version) {
                next
            } else {
                newest
            }
        })
        .ok_or_else(|| invalid(format!("has no release for {target}")))?;
    if newest.is_signed_by(key) {
        return Ok(newest);
    }
    let message =
        format!("Version {} in the update feed is not signed by the owner's key.", newest.version);
    Err(Error::new(Code::BAD_SIGNATURE, message))
}
