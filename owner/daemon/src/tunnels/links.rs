//! The current link to each relay, for the tunnels that open streams on it.

use std::collections::HashMap;

use adom_link::Link;
use tokio::sync::watch;

use crate::principal::Principal;
use crate::support::wait::wait_until;

/// The latest link to each relay. The [`Principal`] stands for the relay's key.
#[derive(Default)]
pub struct Links(watch::Sender<HashMap<Principal, Link>>);

impl Links {
    /// Adds a link that has just come up, and forgets any that have gone down.
    pub fn insert(&self, principal: Principal, link: Link) {
        self.0.send_modify(|links| {
            links.retain(|_, link| link.is_up());
            links.insert(principal, link);
        });
    }

    /// Returns the link to a relay, if it is up.
    pub fn get(&self, principal: Principal) -> Option<Link> {
        self.0.borrow().get(&principal).filter(|link| link.is_up()).cloned()
    }

    /// Resolves once the link to a relay is up.
    pub async fn wait_until_up(&self, principal: Principal) {
        wait_until(&self.0, |links| links.get(&principal).is_some_and(Link::is_up)).await;
    }
}
