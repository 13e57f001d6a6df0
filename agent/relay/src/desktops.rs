//! The table of the desktops that have paired, and of those that are connected.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::Duration;

use adom_link::handshake::Hello;
use adom_link::{Closed, Link, Service, Stream};
use adom_log::LogError;
use adom_protocol::conversation::Route;
use adom_protocol::{Code, Error, PublicKey, Result};
use tokio::sync::watch;
use tokio::time::{Instant, timeout_at};

use crate::store::Pairing;

/// After a link drops or the relay starts, a call waits this long for its desktop to reconnect.
pub const RECONNECT_GRACE: Duration = Duration::from_secs(3);

/// One connection of a desktop that has been admitted.
pub struct Desktop {
    pub key: PublicKey,
    /// What the desktop said about itself as it connected.
    pub hello: Hello,
    pub link: Link,
    pub connected_at: jiff::Timestamp,
}

impl Desktop {
    pub fn name(&self) -> &str {
        &self.hello.name
    }

    /// Returns what a caller needs in order to find this desktop again after a lost connection.
    pub fn route(&self) -> Route {
        Route {
            name: self.hello.name.clone(),
            key: self.key,
            instance: self.hello.instance.clone(),
        }
    }

    /// Opens the stream for one call.
    pub fn open_call(&self) -> Result<Stream> {
        self.link.open(Service::Call).map_err(|Closed| {
            Error::new(Code::BUSY, "The desktop's link is full or has just dropped.")
                .hint("Try again.")
        })
    }
}

/// The content of [`Desktops`] at one moment. Names are compared without regard to case.
pub struct Table {
    /// The key of every paired desktop, by its name in lower case.
    keys_by_name: HashMap<String, PublicKey>,
    connected: HashMap<PublicKey, Arc<Desktop>>,
    /// The desktops whose links have just dropped, which calls wait for until `grace_ends`.
    reconnecting: HashSet<PublicKey>,
    grace_ends: Instant,
}

impl Table {
    /// Returns the key of the paired desktop that has this name.
    pub fn key_of(&self, name: &str) -> Option<PublicKey> {
        self.keys_by_name.get(&name.to_lowercase()).copied()
    }

    /// Returns the desktop that has this key, if it is connected.
    pub fn get(&self, key: PublicKey) -> Option<&Arc<Desktop>> {
        self.connected.get(&key)
    }

    pub fn is_connected(&self, key: PublicKey) -> bool {
        self.connected.contains_key(&key)
    }

    /// Returns the connected desktops, in no particular order.
    pub fn connected(&self) -> impl ExactSizeIterator<Item = &Arc<Desktop>> {
        self.connected.values()
    }

    fn add_connection(&mut self, desktop: &Arc<Desktop>) {
        self.reconnecting.remove(&desktop.key);

        let was_revoked_since_admission = self.key_of(desktop.name()) != Some(desktop.key);
        if was_revoked_since_admission {
            desktop.link.close();
            return;
        }
        let replaced = self.connected.insert(desktop.key, desktop.clone());
        if let Some(stale) = replaced {
            stale.link.close();
        }
    }

    /// Removes a connection that has ended, unless a newer one has already replaced it.
    fn remove_connection(&mut self, desktop: &Arc<Desktop>) {
        let is_current = self
            .get(desktop.key)
            .is_some_and(|current| Arc::ptr_eq(current, desktop));
        if is_current {
            self.connected.remove(&desktop.key);
            self.expect_back([desktop.key]);
        }
    }

    /// Starts the grace period in which calls wait for these desktops to reconnect.
    fn expect_back(&mut self, keys: impl IntoIterator<Item = PublicKey>) {
        let now = Instant::now();
        // The desktops of a grace period that is over are not waited for again.
        if now > self.grace_ends {
            self.reconnecting.clear();
        }
        self.reconnecting.extend(keys);
        self.grace_ends = now + RECONNECT_GRACE;
    }
}

/// The relay's desktops. Tasks can wait for one to connect.
pub struct Desktops {
    table: watch::Sender<Table>,
}

impl Desktops {
    /// Makes the table of a relay that has just started, and expects every paired desktop back.
    pub fn new(pairings: Vec<Pairing>) -> Self {
        let keys_by_name: HashMap<_, _> = pairings
            .into_iter()
            .map(|pairing| (pairing.name.to_lowercase(), pairing.key))
            .collect();
        let table = Table {
            reconnecting: keys_by_name.values().copied().collect(),
            grace_ends: Instant::now() + RECONNECT_GRACE,
            keys_by_name,
            connected: HashMap::new(),
        };
        Self { table: watch::Sender::new(table) }
    }

    /// Locks the table for reading. It cannot change until the guard is dropped.
    pub fn read(&self) -> watch::Ref<'_, Table> {
        self.table.borrow()
    }

    /// Gives `name` to the desktop with `key`, and frees the name that it had before, if any.
    pub fn assign_name(&self, key: PublicKey, name: &str, old_name: Option<&str>) {
        self.table.send_if_modified(|table| {
            if let Some(old_name) = old_name {
                table.keys_by_name.remove(&old_name.to_lowercase());
            }
            table.keys_by_name.insert(name.to_lowercase(), key);
            // Tasks wait for connections and not for names, so none is woken.
            false
        });
    }

    /// Frees a desktop's name, and closes its link if it is connected.
    pub fn remove(&self, key: PublicKey, name: &str) {
        self.table.send_modify(|table| {
            table.keys_by_name.remove(&name.to_lowercase());
            let removed = table.connected.remove(&key);
            if let Some(desktop) = removed {
                desktop.link.close();
            }
        });
    }

    /// Lists a desktop as connected until its link ends, and returns the reason why it ended.
    ///
    /// An older link of the same desktop is stale, so it is closed.
    pub async fn list_while_connected(&self, desktop: Arc<Desktop>) -> Arc<adom_link::Error> {
        self.table.send_modify(|table| table.add_connection(&desktop));
        let reason = desktop.link.ended().await;
        self.table.send_modify(|table| table.remove_connection(&desktop));
        reason
    }

    /// Closes every link, and returns how many there were.
    pub fn disconnect_all(&self) -> usize {
        let mut count = 0;
        self.table.send_modify(|table| {
            let disconnected = std::mem::take(&mut table.connected);
            for desktop in disconnected.values() {
                desktop.link.close();
            }
            count = disconnected.len();
            table.expect_back(disconnected.into_keys());
        });
        count
    }

    /// Returns the link of the desktop with this key, if it is connected.
    pub fn link_of(&self, key: PublicKey) -> Option<Link> {
        self.read().get(key).map(|desktop| desktop.link.clone())
    }

    /// Returns the connected desktops, sorted by name.
    pub fn connected_by_name(&self) -> Vec<Arc<Desktop>> {
        let mut desktops: Vec<_> = self.read().connected().cloned().collect();
        desktops.sort_by_cached_key(|desktop| desktop.name().to_lowercase());
        desktops
    }

    /// Returns the sorted, lower-case names of the desktops that are paired but not connected.
    pub fn offline_names(&self) -> Vec<String> {
        let table = self.read();
        let mut names = Vec::new();
        for (name, key) in &table.keys_by_name {
            if !table.is_connected(*key) {
                names.push(name.clone());
            }
        }
        names.sort();
        names
    }

    /// Waits for the desktops whose links have just dropped, until the grace period ends.
    pub async fn wait_for_reconnects(&self) {
        self.wait_for_reconnects_unless(|_table| false).await;
    }

    /// Waits like [`Self::wait_for_reconnects`], but stops early once `is_enough` accepts the table.
    pub async fn wait_for_reconnects_unless(&self, is_enough: impl Fn(&Table) -> bool) {
        let grace_ends = self.read().grace_ends;
        if Instant::now() >= grace_ends {
            return;
        }
        self.wait_until(grace_ends, |table| table.reconnecting.is_empty() || is_enough(table))
            .await;
    }

    /// Waits until `condition` holds of the table, but no longer than until `deadline`.
    pub async fn wait_until(&self, deadline: Instant, condition: impl Fn(&Table) -> bool) {
        let mut changes = self.table.subscribe();
        let waited = timeout_at(deadline, changes.wait_for(condition)).await;
        waited.or_debug("a desktop did not reconnect in time");
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{connect, key, paired_desktops};

    /// `paired_desktops` gives `key(0)` to its first name, which here is always the laptop.
    fn laptop_key() -> PublicKey {
        key(0)
    }

    #[tokio::test(start_paused = true)]
    async fn a_reconnect_replaces_the_old_link_and_closes_it() {
        let desktops = paired_desktops(&["laptop"]);
        let old = connect(&desktops, "laptop").await;

        let new = connect(&desktops, "laptop").await;
        // The relay gets time to notice that the old link has ended. The new link must stay listed.
        old.link.ended().await;
        tokio::time::sleep(Duration::from_secs(1)).await;

        let connected = desktops.connected_by_name();
        assert_eq!(connected.len(), 1);
        assert!(Arc::ptr_eq(&connected[0], &new.at_relay));
        assert!(new.link.is_up());
    }

    #[tokio::test(start_paused = true)]
    async fn a_desktop_whose_link_ends_is_listed_as_offline() {
        let desktops = paired_desktops(&["Laptop", "tower"]);
        let laptop = connect(&desktops, "Laptop").await;
        assert_eq!(desktops.offline_names(), ["tower"]);

        laptop.link.close();
        tokio::time::sleep(Duration::from_secs(1)).await;

        assert_eq!(desktops.offline_names(), ["laptop", "tower"]);
        assert!(desktops.link_of(laptop_key()).is_none());
    }

    #[tokio::test(start_paused = true)]
    async fn disconnecting_all_closes_each_link_and_starts_a_grace_period() {
        let desktops = paired_desktops(&["laptop", "tower"]);
        let laptop = connect(&desktops, "laptop").await;
        let tower = connect(&desktops, "tower").await;

        assert_eq!(desktops.disconnect_all(), 2);

        let started = Instant::now();
        desktops.wait_for_reconnects().await;
        assert_eq!(started.elapsed(), RECONNECT_GRACE);
        assert!(!laptop.link.is_up());
        assert!(!tower.link.is_up());
    }

    #[tokio::test(start_paused = true)]
    async fn a_desktop_that_was_revoked_after_its_admission_is_not_listed() {
        let desktops = paired_desktops(&["laptop"]);
        let laptop = connect(&desktops, "laptop").await;
        desktops.remove(laptop_key(), "laptop");

        // This plays a connection that was admitted before the revocation, and is listed after it.
        desktops
            .table
            .send_modify(|table| table.add_connection(&laptop.at_relay));

        assert!(desktops.connected_by_name().is_empty());
    }
}
