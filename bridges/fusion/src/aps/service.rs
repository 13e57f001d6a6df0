//! The owner's settings for Autodesk's web service, and the addresses within it.

use std::time::Duration;

use adom_bridge_sdk::text::clipped;
use adom_bridge_sdk::{Code, Cx, Error, ProposedCall, Result};
use serde::Deserialize;
use url::Url;

const DEFAULT_URL: &str = "https://developer.api.autodesk.com";
const DEFAULT_CALLBACK_PORT: u16 = 8910;
const REQUEST_TIMEOUT: Duration = Duration::from_secs(60);
const MAX_QUOTED_LINK_LENGTH: usize = 100;

#[derive(Deserialize)]
struct Settings {
    aps_client_id: Option<String>,
    aps_url: Option<String>,
    aps_callback_port: Option<u16>,
}

/// The web service, as the owner has configured it.
pub struct Service {
    /// The id of the application that the owner has registered with Autodesk.
    pub client_id: String,
    pub base_url: Url,
    /// The loopback port that the browser is sent back to after a sign-in.
    pub callback_port: u16,
    pub http: ureq::Agent,
}

impl Service {
    /// Reads the owner's settings, or returns `None` if they have given no client id.
    pub async fn configured(cx: &Cx) -> Result<Option<Self>> {
        let settings: Settings = cx.settings().await?;
        let client_id = settings.aps_client_id.unwrap_or_default().trim().to_owned();
        if client_id.is_empty() {
            return Ok(None);
        }

        let base_url = settings.aps_url.as_deref().unwrap_or(DEFAULT_URL);
        let relative_to = None;
        let base_url = adom_fetch::address(base_url, relative_to)?;
        Ok(Some(Self {
            client_id,
            callback_port: settings.aps_callback_port.unwrap_or(DEFAULT_CALLBACK_PORT),
            http: adom_http::client_for(&base_url, REQUEST_TIMEOUT),
            base_url,
        }))
    }

    /// Reads the owner's settings, and fails if they have given no client id.
    pub async fn require(cx: &Cx) -> Result<Self> {
        Self::configured(cx).await?.ok_or_else(not_configured_error)
    }

    /// Builds the address of `prefix` followed by `segments`, each of which is escaped.
    pub fn url(&self, prefix: &str, segments: &[&str]) -> Url {
        let mut url = self.base_url.clone();
        // This cannot fail for an http or https address.
        if let Ok(mut path) = url.path_segments_mut() {
            path.pop_if_empty().extend(prefix.split('/')).extend(segments);
        }
        url
    }

    /// Builds an address in the list of hubs.
    pub fn hubs_url(&self, segments: &[&str]) -> Url {
        self.url("project/v1/hubs", segments)
    }

    /// Builds an address in one project's data.
    pub fn project_url(&self, project_id: &str, segments: &[&str]) -> Url {
        let mut all_segments = vec![project_id];
        all_segments.extend_from_slice(segments);
        self.url("data/v1/projects", &all_segments)
    }

    /// Builds the address of an action on a storage object.
    ///
    /// `storage_id` has the form `urn:adsk.objects:os.object:BUCKET/KEY`.
    pub fn storage_url(&self, storage_id: &str, action: &str) -> Result<Url> {
        let location = storage_id.strip_prefix("urn:adsk.objects:os.object:");
        let Some((bucket, key)) = location.and_then(|location| location.split_once('/')) else {
            return Err(Error::new(Code::APS_ERROR, "Autodesk keeps no file for that version.")
                .hint("Give `format` to have it converted."));
        };
        Ok(self.url("oss/v2/buckets", &[bucket, "objects", key, action]))
    }

    /// Resolves a link from a response. The link must stay within the service, because the owner's
    /// token is sent with the request.
    pub fn resolve_link(&self, link: &str) -> Result<Url> {
        if let Ok(url) = self.base_url.join(link)
            && url.origin() == self.base_url.origin()
        {
            return Ok(url);
        }
        let link = clipped(link, MAX_QUOTED_LINK_LENGTH);
        Err(Error::new(Code::APS_ERROR, format!("Autodesk's answer leads elsewhere, to {link}.")))
    }
}

/// Fails if the owner has given no client id.
pub fn check_is_configured(call: &ProposedCall) -> Result<()> {
    let Some(settings) = call.settings::<Settings>() else { return Ok(()) };
    if settings.aps_client_id.unwrap_or_default().trim().is_empty() {
        return Err(not_configured_error());
    }
    Ok(())
}

fn not_configured_error() -> Error {
    Error::new(Code::APS_NOT_CONFIGURED, "The desktop has no Autodesk client id.").hint(
        "The owner registers a free desktop app at aps.autodesk.com, with the callback \
         http://localhost:8910/aps/callback, and puts its id in ~/.adom/config.json as \
         aps_client_id. Meanwhile fusion_search_cloud_files works through Fusion.",
    )
}
