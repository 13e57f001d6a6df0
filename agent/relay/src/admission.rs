//! Deciding which desktops may connect, and revoking them.
//!
//! A new desktop needs the *join secret* of a pairing code. Its key is then paired with its name,
//! and from then on the key alone admits it.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use adom_link::handshake::{Hello, PROTOCOL, Welcome};
use adom_protocol::{Code, Error, PublicKey, Result, VERSION, check_name};
use jiff::Timestamp;
use parking_lot::Mutex;
use tokio::time::Instant;

use crate::codes::{Codes, Rejection};
use crate::desktops::Desktops;
use crate::routing;
use crate::store::{Pairing, Store};

/// The restart notice is given only to desktops that connect this soon after the relay starts.
const NOTICE_LIFETIME: Duration = Duration::from_secs(120);

/// A message that tells the desktops that reconnect why the relay was restarted.
#[derive(Clone, Debug)]
pub struct RestartNotice {
    /// The text that the desktop shows its owner.
    pub text: String,
    /// The name of the only desktop to tell. With `None`, every desktop is told.
    pub only_for: Option<String>,
}

impl RestartNotice {
    fn is_for(&self, desktop_name: &str) -> bool {
        match &self.only_for {
            Some(name) => name.to_lowercase() == desktop_name.to_lowercase(),
            None => true,
        }
    }
}

/// The only part of the relay that changes pairings. Its methods block on the disk.
pub(crate) struct Admission {
    store: Store,
    desktops: Arc<Desktops>,
    /// This is held throughout an admission or a revocation, so that no two of them overlap.
    pairings_lock: Mutex<()>,
    notice: Option<RestartNotice>,
    notice_expires: Instant,
    /// The desktops that have been given the notice.
    notified: Mutex<HashSet<PublicKey>>,
}

impl Admission {
    pub fn new(store: Store, desktops: Arc<Desktops>, notice: Option<RestartNotice>) -> Self {
        Self {
            store,
            desktops,
            pairings_lock: Mutex::default(),
            notice,
            notice_expires: Instant::now() + NOTICE_LIFETIME,
            notified: Mutex::default(),
        }
    }

    /// Admits or refuses a desktop that has proved `key`, and pairs that key with its name.
    pub fn admit(&self, key: PublicKey, hello: &Hello, join_secret: &[u8]) -> Result<Welcome> {
        let _lock = self.pairings_lock.lock();
        let old_name = self.store.pairing(key)?.map(|pairing| pairing.name);

        let is_new = old_name.is_none();
        if is_new {
            self.store
                .edit_codes(|codes| self.check_newcomer(codes, key, hello, join_secret))??;
        } else {
            self.check_hello(key, hello)?;
        }

        let is_new_or_renamed = old_name.as_ref() != Some(&hello.name);
        if is_new_or_renamed {
            self.store.save_pairing(&Pairing { name: hello.name.clone(), key })?;
            tracing::info!(desktop = hello.name, "a desktop was paired");
        }
        self.desktops.assign_name(key, &hello.name, old_name.as_deref());
        Ok(Welcome { notice: self.take_notice(key, &hello.name) })
    }

    /// Unpairs a desktop, makes every pairing code so far useless, and returns the desktop's key.
    pub fn revoke(&self, name: &str) -> Result<PublicKey> {
        let _lock = self.pairings_lock.lock();
        let key = self.desktops.read().key_of(name);
        let Some(key) = key else {
            return Err(routing::target_not_found(&self.desktops.read(), name));
        };

        self.store.edit_codes(|codes| *codes = Codes::default())?;
        self.store.remove_pairing(key)?;
        self.desktops.remove(key, name);
        tracing::info!(desktop = name, "a desktop was revoked");
        Ok(key)
    }

    /// Checks a desktop that is not paired, and uses up its code only if it is to be admitted.
    fn check_newcomer(
        &self,
        codes: &mut Codes,
        key: PublicKey,
        hello: &Hello,
        join_secret: &[u8],
    ) -> Result<()> {
        // The code is judged first, so that a stranger does not learn which names are taken.
        let mut after_use = codes.clone();
        after_use
            .redeem(join_secret, key, Timestamp::now())
            .map_err(code_refusal)?;
        self.check_hello(key, hello)?;
        *codes = after_use;
        Ok(())
    }

    fn check_hello(&self, key: PublicKey, hello: &Hello) -> Result<()> {
        check_protocol(hello.protocol)?;
        check_name(&hello.name)?;
        self.check_name_is_free(&hello.name, key)
    }

    fn check_name_is_free(&self, name: &str, key: PublicKey) -> Result<()> {
        let holder = self.desktops.read().key_of(name);
        if holder.is_none() || holder == Some(key) {
            return Ok(());
        }
        Err(refusal(format!(
            "the name {name:?} belongs to another computer; choose another with --client-name, \
             or free it with target_revoke"
        )))
    }

    /// Returns the restart notice if this desktop is due to get it, which happens only once.
    fn take_notice(&self, key: PublicKey, name: &str) -> Option<String> {
        let notice = self.notice.as_ref()?;
        if !notice.is_for(name) || Instant::now() >= self.notice_expires {
            return None;
        }
        let is_first_time = self.notified.lock().insert(key);
        if is_first_time { Some(notice.text.clone()) } else { None }
    }
}

fn check_protocol(desktop_protocol: u32) -> Result<()> {
    if desktop_protocol == PROTOCOL {
        return Ok(());
    }
    let older_program = if desktop_protocol < PROTOCOL {
        "adom-bridge"
    } else {
        "adom-desktop"
    };
    Err(refusal(format!(
        "the relay is version {VERSION} and speaks another protocol; update {older_program}"
    )))
}

/// Makes the refusal that the owner of a desktop sees when its pairing code is of no use.
fn code_refusal(rejection: Rejection) -> Error {
    let cause = match rejection {
        Rejection::Unknown => "its pairing code is wrong or was revoked",
        Rejection::Used => "its pairing code works once, and another computer has used it",
        Rejection::Expired => "its pairing code has expired, since a code lasts one hour",
    };
    refusal(format!(
        "{cause}; ask the agent for a new code from `adom-desktop setup_desktop`, and paste it \
         into `adom-bridge connect` or the Connections page"
    ))
}

fn refusal(reason: impl Into<String>) -> Error {
    Error::new(Code::UNAUTHORIZED, reason)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::codes::CodeKind;
    use crate::testing::{TempStore, connect, hello, key};

    const WRONG_SECRET: [u8; 16] = [0; 16];

    /// Makes the admission of a relay that has just started on `temp`'s files.
    fn start(temp: &TempStore) -> Admission {
        start_with_notice(temp, None)
    }

    fn start_with_notice(temp: &TempStore, notice: Option<RestartNotice>) -> Admission {
        let desktops = Desktops::new(temp.store.pairings().unwrap());
        Admission::new(temp.store.clone(), Arc::new(desktops), notice)
    }

    /// Returns the secret of the relay's reusable code.
    fn join_secret(temp: &TempStore) -> [u8; 16] {
        temp.store.issue_token(CodeKind::Reusable).unwrap().secret
    }

    fn paired_names(temp: &TempStore) -> Vec<String> {
        let pairings = temp.store.pairings().unwrap();
        let mut names: Vec<_> = pairings.into_iter().map(|pairing| pairing.name).collect();
        names.sort();
        names
    }

    #[test]
    fn a_new_desktop_needs_the_join_secret() {
        let temp = TempStore::new();
        let admission = start(&temp);

        let error = admission.admit(key(1), &hello("laptop"), &WRONG_SECRET).unwrap_err();

        assert_eq!(error.code, Code::UNAUTHORIZED);
        assert!(paired_names(&temp).is_empty());
    }

    #[test]
    fn a_single_use_code_outlasts_a_refusal_and_a_lost_pairing_but_not_its_use() {
        let temp = TempStore::new();
        let admission = start(&temp);
        admission
            .admit(key(1), &hello("laptop"), &join_secret(&temp))
            .unwrap();
        let secret = temp.store.issue_token(CodeKind::Once).unwrap().secret;

        admission.admit(key(2), &hello("laptop"), &secret).unwrap_err();
        admission.admit(key(3), &hello("tower"), &secret).unwrap();
        // This leaves the files as a crash between using the code and storing the pairing would.
        temp.store.remove_pairing(key(3)).unwrap();
        let restarted = start(&temp);

        let error = restarted.admit(key(2), &hello("other"), &secret).unwrap_err();
        assert!(error.message.contains("another computer has used it"), "{error}");
        restarted.admit(key(3), &hello("tower"), &secret).unwrap();
    }

    #[test]
    fn the_lasting_secret_of_the_first_release_admits_nobody_and_its_desktops_stay_paired() {
        let temp = TempStore::new();
        let old_secret = [7; 16];
        let old_file = serde_json::json!({ "version": 1, "secret": hex::encode(old_secret) });
        std::fs::write(temp.home.join("relay/join.json"), old_file.to_string()).unwrap();
        temp.store
            .save_pairing(&Pairing { name: "laptop".into(), key: key(1) })
            .unwrap();
        let admission = start(&temp);

        admission.admit(key(1), &hello("laptop"), &old_secret).unwrap();
        admission.admit(key(2), &hello("tower"), &old_secret).unwrap_err();
    }

    #[test]
    fn a_reusable_secret_pairs_several_desktops() {
        let temp = TempStore::new();
        let admission = start(&temp);
        let secret = join_secret(&temp);

        admission.admit(key(1), &hello("laptop"), &secret).unwrap();
        admission.admit(key(2), &hello("tower"), &secret).unwrap();

        assert_eq!(paired_names(&temp), ["laptop", "tower"]);
    }

    #[test]
    fn a_paired_key_keeps_its_name_after_a_restart_and_needs_no_secret() {
        let temp = TempStore::new();
        let secret = join_secret(&temp);
        start(&temp).admit(key(1), &hello("laptop"), &secret).unwrap();

        let restarted = start(&temp);

        let error = restarted.admit(key(2), &hello("LAPTOP"), &secret).unwrap_err();
        assert!(error.message.contains("belongs to another computer"));
        restarted.admit(key(1), &hello("laptop"), &WRONG_SECRET).unwrap();
        assert_eq!(paired_names(&temp), ["laptop"]);
    }

    #[test]
    fn a_desktop_that_changes_its_name_frees_the_old_one() {
        let temp = TempStore::new();
        let admission = start(&temp);
        let secret = join_secret(&temp);
        admission.admit(key(1), &hello("laptop"), &secret).unwrap();

        admission.admit(key(1), &hello("workshop"), &secret).unwrap();
        admission.admit(key(2), &hello("laptop"), &secret).unwrap();

        assert_eq!(paired_names(&temp), ["laptop", "workshop"]);
        assert_eq!(admission.desktops.read().key_of("laptop"), Some(key(2)));
    }

    #[test]
    fn a_bad_name_or_another_protocol_pairs_nothing() {
        let temp = TempStore::new();
        let admission = start(&temp);
        let secret = join_secret(&temp);
        let older = Hello { protocol: PROTOCOL - 1, ..hello("laptop") };
        let newer = Hello { protocol: PROTOCOL + 1, ..hello("laptop") };

        for (refused, expected) in [
            // `all` is reserved for calling every desktop.
            (hello("all"), "cannot be a name"),
            (older, "update adom-bridge"),
            (newer, "update adom-desktop"),
        ] {
            let error = admission.admit(key(1), &refused, &secret).unwrap_err();
            assert!(error.message.contains(expected), "{error}");
        }
        assert!(paired_names(&temp).is_empty());
    }

    #[tokio::test(start_paused = true)]
    async fn revoking_closes_the_link_frees_the_name_and_rotates_the_secret() {
        let temp = TempStore::new();
        let admission = start(&temp);
        let old_secret = join_secret(&temp);
        admission.admit(key(1), &hello("laptop"), &old_secret).unwrap();
        admission.admit(key(2), &hello("tower"), &old_secret).unwrap();
        let laptop = connect(&admission.desktops, "laptop").await;

        assert_eq!(admission.revoke("Laptop").unwrap(), key(1));

        assert!(!laptop.at_relay.link.is_up());
        assert_eq!(paired_names(&temp), ["tower"]);
        // The old secret no longer pairs anything, but the tower is still admitted by its key. A
        // third computer can take the freed name with the new secret.
        admission.admit(key(1), &hello("laptop"), &old_secret).unwrap_err();
        admission.admit(key(2), &hello("tower"), &old_secret).unwrap();
        admission
            .admit(key(3), &hello("laptop"), &join_secret(&temp))
            .unwrap();
    }

    #[test]
    fn revoking_an_unknown_name_keeps_the_secret() {
        let temp = TempStore::new();
        let secret = join_secret(&temp);

        let error = start(&temp).revoke("laptop").unwrap_err();

        assert_eq!(error.code, Code::TARGET_NOT_FOUND);
        assert_eq!(join_secret(&temp), secret);
    }

    #[test]
    fn the_restart_notice_goes_once_to_the_desktop_that_it_is_for() {
        let temp = TempStore::new();
        let notice = RestartNotice { text: "it crashed".into(), only_for: Some("LAPTOP".into()) };
        let admission = start_with_notice(&temp, Some(notice));
        let secret = join_secret(&temp);

        let to_tower = admission.admit(key(2), &hello("tower"), &secret).unwrap();
        let to_laptop = admission.admit(key(1), &hello("laptop"), &secret).unwrap();
        let to_laptop_again = admission.admit(key(1), &hello("laptop"), &secret).unwrap();

        assert_eq!(to_tower.notice, None);
        assert_eq!(to_laptop.notice.unwrap(), "it crashed");
        assert_eq!(to_laptop_again.notice, None);
    }

    #[tokio::test(start_paused = true)]
    async fn the_restart_notice_expires() {
        let temp = TempStore::new();
        let notice = RestartNotice { text: "it crashed".into(), only_for: None };
        let admission = start_with_notice(&temp, Some(notice));

        tokio::time::sleep(NOTICE_LIFETIME).await;

        let welcome = admission
            .admit(key(1), &hello("laptop"), &join_secret(&temp))
            .unwrap();
        assert_eq!(welcome.notice, None);
    }
}
