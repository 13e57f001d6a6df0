//! Updating bridges, each from the address that the owner approved and no other.

use std::sync::Arc;
use std::time::Duration;

use adom_protocol::{Code, Error, Result};
use schemars::JsonSchema;
use serde::Serialize;

use super::install::read_release;
use super::{Bridge, Intent, Package, Provenance, Source};
use crate::Daemon;

const EVERY: Duration = Duration::from_secs(4 * 3600);

#[derive(Default, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Update {
    name: String,
    source: Provenance,
    current: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    latest: Option<String>,
    pub update_available: bool,
    /// Whether its manifest could be read. Absent when it has none.
    #[serde(skip_serializing_if = "Option::is_none")]
    wiki_reachable: Option<bool>,
    /// updated, unchanged or failed.
    #[serde(skip_serializing_if = "Option::is_none")]
    action: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
}

pub fn keep_current(daemon: Arc<Daemon>) {
    tokio::spawn(async move {
        loop {
            for bridge in daemon.bridges.all() {
                let may_install = !daemon.gate.is_paused();
                daemon
                    .update_bridge(&bridge, may_install)
                    .await
                    .error
                    .inspect(|why| bridge.log.note(&format!("It was not updated. {why}")));
            }
            tokio::time::sleep(EVERY).await;
        }
    });
}

impl Daemon {
    /// Without `installs`, it only looks.
    pub(crate) async fn update_bridge(self: &Arc<Self>, bridge: &Bridge, installs: bool) -> Update {
        let mut update = Update {
            name: bridge.name().into(),
            source: self.bridge_view(bridge).source,
            current: bridge.manifest.version.to_string(),
            action: installs.then_some("unchanged"),
            ..Update::default()
        };
        if let Err(error) = self.try_update(bridge, installs, &mut update).await {
            (update.action, update.error) = (installs.then_some("failed"), Some(error.message));
        }
        update
    }

    async fn try_update(
        self: &Arc<Self>,
        bridge: &Bridge,
        installs: bool,
        update: &mut Update,
    ) -> Result<()> {
        let Some(Source::ManifestUrl(url)) = self
            .bridges
            .records
            .get(bridge.name())
            .installed
            .map(|installed| installed.source)
        else {
            return Ok(());
        };
        let url = adom_fetch::address(&url, None)?;
        let found = self
            .blocking(move |_| read_release(&url).map(|release| (url, release)))
            .await;
        update.wiki_reachable = Some(found.is_ok());
        let (url, release) = found?;
        if !release.name.eq_ignore_ascii_case(bridge.name()) {
            return Err(Error::new(
                Code::INVALID_MANIFEST,
                format!("{url} now offers another bridge."),
            ));
        }
        (update.latest, update.update_available) = (
            Some(release.version.to_string()),
            release.version.is_newer_than(&bridge.manifest.version),
        );
        if installs && update.update_available {
            let (new, _) = self
                .install_bridge(Package::Release(url, release), Intent::Update)
                .await?;
            (update.current, update.update_available, update.action) =
                (new.manifest.version.to_string(), false, Some("updated"));
        }
        Ok(())
    }
}
