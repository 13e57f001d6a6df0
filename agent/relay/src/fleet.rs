//! Which desktops have paired, which are connected, and which one a call means.

use std::collections::{HashMap, HashSet};
use std::io;
use std::sync::Arc;
use std::time::Duration;

use adom_link::Link;
use adom_link::handshake::{Hello, PROTOCOL, Welcome};
use adom_protocol::conversation::Route;
use adom_protocol::{Code, Error, PublicKey, Result, VERSION, check_name, secret};
use parking_lot::Mutex;
use tokio::sync::watch;
use tokio::time::{Instant, timeout_at};

use crate::store::Pairing;
use crate::{RestartNotice, Store};

/// After a link drops or the relay starts, a call waits this long for its desktop to come back.
const RETURN_GRACE: Duration = Duration::from_secs(3);
/// How long a resent call is held for its desktop before the caller has to ask again.
const RESEND_HOLD: Duration = Duration::from_secs(10);
/// A desktop that connects later than this has not noticed the restart.
const NOTICE_LIFETIME: Duration = Duration::from_secs(120);
const MAX_NAMES_LISTED: usize = 50;

pub struct Desktop {
    pub key: PublicKey,
    pub hello: Hello,
    pub link: Link,
    pub connected_at: jiff::Timestamp,
}

impl Desktop {
    pub fn route(&self) -> Route {
        Route {
            name: self.hello.name.clone(),
            key: self.key,
            instance: self.hello.instance.clone(),
        }
    }
}

struct Roster {
    /// Lower-cased name to key, for every desktop that has paired.
    names: HashMap<String, PublicKey>,
    connected: HashMap<PublicKey, Arc<Desktop>>,
    /// Those that have just dropped, and until when a call waits for them.
    expected: HashSet<PublicKey>,
    expecting_until: Instant,
}

pub struct Fleet {
    pub store: Store,
    roster: watch::Sender<Roster>,
    /// Held while pairings on disk change. It also remembers who has had the restart notice.
    admissions: Mutex<HashSet<PublicKey>>,
    notice: Option<RestartNotice>,
    started: Instant,
}

impl Fleet {
    pub fn load(store: Store, notice: Option<RestartNotice>) -> io::Result<Self> {
        let names: HashMap<_, _> = store
            .pairings()?
            .into_iter()
            .map(|pairing| (pairing.name.to_lowercase(), pairing.key))
            .collect();
        let started = Instant::now();
        let (expected, expecting_until) =
            (names.values().copied().collect(), started + RETURN_GRACE);
        let roster = watch::Sender::new(Roster {
            names,
            connected: HashMap::new(),
            expected,
            expecting_until,
        });
        Ok(Self { store, roster, admissions: Mutex::default(), notice, started })
    }

    /// Decides on a desktop that has proved `key`, and pins its name. Blocks on the disk.
    pub fn admit(&self, key: PublicKey, hello: &Hello, join_secret: &[u8]) -> Result<Welcome> {
        let refusal = |why: String| Err(Error::new(Code::UNAUTHORIZED, why));
        let mut told = self.admissions.lock();
        let pinned = self.store.pairing(key)?;
        if pinned.is_none() && !secret::matches(join_secret, self.store.join_token()?.secret) {
            return refusal(
                "its join token is wrong or was revoked; pair again with a new code".into(),
            );
        }
        if hello.protocol != PROTOCOL {
            let older = if hello.protocol < PROTOCOL {
                "adom-bridge"
            } else {
                "adom-desktop"
            };
            return refusal(format!(
                "the relay is version {VERSION} and speaks another protocol; update {older}"
            ));
        }
        check_name(&hello.name)?;
        let name = hello.name.to_lowercase();
        if self
            .roster
            .borrow()
            .names
            .get(&name)
            .is_some_and(|holder| *holder != key)
        {
            return refusal(format!(
                "the name {:?} belongs to another computer; choose another with --client-name, or free it with target_revoke",
                hello.name
            ));
        }
        if pinned.as_ref().is_none_or(|pinned| pinned.name != hello.name) {
            self.store.pin(&Pairing { name: hello.name.clone(), key })?;
        }
        self.roster.send_if_modified(|roster| {
            if let Some(old) = &pinned {
                roster.names.remove(&old.name.to_lowercase());
            }
            roster.names.insert(name.clone(), key);
            false
        });

        let notice = self.notice.as_ref().filter(|notice| {
            let meant = notice
                .only_for
                .as_ref()
                .is_none_or(|owner| owner.to_lowercase() == name);
            meant && self.started.elapsed() < NOTICE_LIFETIME && told.insert(key)
        });
        Ok(Welcome { notice: notice.map(|notice| notice.text.clone()) })
    }

    /// Lists the desktop until its link ends. An older link with the same key is stale, and is closed.
    pub async fn host(&self, desktop: Arc<Desktop>) -> Arc<adom_link::Error> {
        self.roster.send_modify(|roster| {
            roster.expected.remove(&desktop.key);
            if roster.names.get(&desktop.hello.name.to_lowercase()) != Some(&desktop.key) {
                // Revoked since it was admitted.
                desktop.link.close();
            } else if let Some(stale) = roster.connected.insert(desktop.key, desktop.clone()) {
                stale.link.close();
            }
        });
        let why = desktop.link.ended().await;
        self.roster.send_modify(|roster| {
            if roster
                .connected
                .get(&desktop.key)
                .is_some_and(|current| Arc::ptr_eq(current, &desktop))
            {
                roster.connected.remove(&desktop.key);
                roster.expect([desktop.key]);
            }
        });
        why
    }

    /// Frees a name and makes every pairing code so far useless. Blocks on the disk.
    pub fn revoke(&self, name: &str) -> Result<PublicKey> {
        let _admissions = self.admissions.lock();
        let lower = name.to_lowercase();
        let key = self.roster.borrow().names.get(&lower).copied();
        let key = key.ok_or_else(|| self.roster.borrow().not_found(name))?;
        self.store.rotate_join_secret()?;
        self.store.unpin(key)?;
        self.roster.send_modify(|roster| {
            roster.names.remove(&lower);
            roster
                .connected
                .remove(&key)
                .iter()
                .for_each(|desktop| desktop.link.close());
        });
        Ok(key)
    }

    /// Drops every link, and says how many there were.
    pub fn kick_all(&self) -> usize {
        let mut count = 0;
        self.roster.send_modify(|roster| {
            let kicked = std::mem::take(&mut roster.connected);
            kicked.values().for_each(|desktop| desktop.link.close());
            count = kicked.len();
            roster.expect(kicked.into_keys());
        });
        count
    }

    pub fn link_of(&self, key: PublicKey) -> Option<Link> {
        self.roster
            .borrow()
            .connected
            .get(&key)
            .map(|desktop| desktop.link.clone())
    }

    /// In name order.
    pub fn connected(&self) -> Vec<Arc<Desktop>> {
        let mut desktops: Vec<_> = self.roster.borrow().connected.values().cloned().collect();
        desktops.sort_by_cached_key(|desktop| desktop.hello.name.to_lowercase());
        desktops
    }

    /// Paired, and not connected now.
    pub fn offline(&self) -> Vec<String> {
        let roster = self.roster.borrow();
        let mut names: Vec<_> = roster
            .names
            .iter()
            .filter(|(_, key)| !roster.connected.contains_key(key))
            .map(|(name, _)| name.clone())
            .collect();
        names.sort();
        names
    }

    /// The desktop that a new call means.
    pub async fn find(&self, target: Option<&str>) -> Result<Arc<Desktop>> {
        let is_decided = |roster: &Roster| match target {
            // Whichever came back first is not thereby the one that is meant.
            None => roster.connected.len() > 1,
            Some(target) => roster
                .names
                .get(&target.to_lowercase())
                .is_none_or(|key| roster.connected.contains_key(key)),
        };
        self.await_returns(is_decided).await;
        self.roster.borrow().choose(target)
    }

    /// Gives the desktops that have just dropped a moment to come back.
    pub async fn settled(&self) {
        self.await_returns(|_| false).await;
    }

    async fn await_returns(&self, is_enough: impl Fn(&Roster) -> bool) {
        let mut roster = self.roster.subscribe();
        let deadline = roster.borrow().expecting_until;
        if Instant::now() < deadline {
            let _ = timeout_at(
                deadline,
                roster.wait_for(|roster| roster.expected.is_empty() || is_enough(roster)),
            )
            .await;
        }
    }

    /// The desktop that a call first went to. No other will do.
    pub async fn find_again(&self, key: PublicKey) -> Result<Arc<Desktop>> {
        if !self.roster.borrow().connected.contains_key(&key) && self.store.pairing(key)?.is_none()
        {
            return Err(Error::new(Code::TARGET_NOT_FOUND, "That desktop has been revoked."));
        }
        let mut roster = self.roster.subscribe();
        let _ = timeout_at(
            Instant::now() + RESEND_HOLD,
            roster.wait_for(|roster| roster.connected.contains_key(&key)),
        )
        .await;
        self.roster
            .borrow()
            .connected
            .get(&key)
            .cloned()
            .ok_or_else(Error::no_desktop)
    }
}

impl Roster {
    fn expect(&mut self, keys: impl IntoIterator<Item = PublicKey>) {
        if Instant::now() > self.expecting_until {
            self.expected.clear();
        }
        self.expected.extend(keys);
        self.expecting_until = Instant::now() + RETURN_GRACE;
    }

    fn choose(&self, target: Option<&str>) -> Result<Arc<Desktop>> {
        let matches: Vec<_> = match target.map(str::to_lowercase) {
            None => self.connected.values().take(2).collect(),
            // A paired name never falls through to a host name, which any desktop could claim.
            Some(name) => match self.names.get(&name) {
                Some(key) => self.connected.get(key).into_iter().collect(),
                None => self
                    .connected
                    .values()
                    .filter(|desktop| desktop.hello.hostname.to_lowercase() == name)
                    .collect(),
            },
        };
        match (&matches[..], target) {
            ([desktop], _) => Ok(Arc::clone(desktop)),
            ([], None) => Err(Error::no_desktop()),
            ([], Some(target)) => Err(self.not_found(target)),
            _ => Err(self
                .routing_error(Code::AMBIGUOUS_TARGET)
                .hint("Several desktops fit. Add --target NAME, or --target all.")),
        }
    }

    fn not_found(&self, target: &str) -> Error {
        let hint = if self.names.contains_key(&target.to_lowercase()) {
            "That desktop is paired but not connected. Ask its owner to start adom-bridge."
        } else {
            "No desktop has that name. `adom-desktop targets` lists them."
        };
        self.routing_error(Code::TARGET_NOT_FOUND)
            .with("requested", target)
            .hint(hint)
    }

    /// Callers match on the `error` of these two, so it repeats the code.
    fn routing_error(&self, code: Code) -> Error {
        let mut names: Vec<_> = self
            .connected
            .values()
            .map(|desktop| desktop.hello.name.as_str())
            .collect();
        names.sort_unstable();
        let error = Error::new(code.clone(), code.as_str())
            .with("connected", &names[..names.len().min(MAX_NAMES_LISTED)]);
        if names.len() > MAX_NAMES_LISTED {
            error.with("connectedCount", names.len())
        } else {
            error
        }
    }
}
