//! Choosing the desktop that a call is for.
//!
//! A *resent* call is one that its caller sends again after a lost connection.

use std::sync::Arc;
use std::time::Duration;

use adom_protocol::{Code, Error, PublicKey, Result};
use tokio::time::Instant;

use crate::desktops::{Desktop, Desktops, Table};
use crate::store::Store;

/// How long a resent call waits for its desktop, before the caller has to ask again.
const RESEND_TIMEOUT: Duration = Duration::from_secs(10);
const MAX_NAMES_IN_ERROR: usize = 50;

/// Finds the desktop for a new call.
///
/// `target` is a desktop's name or host name. Without it, exactly one desktop must be connected.
pub async fn find(desktops: &Desktops, target: Option<&str>) -> Result<Arc<Desktop>> {
    desktops
        .wait_for_reconnects_unless(|table| is_choice_final(table, target))
        .await;
    let table = desktops.read();
    match target {
        Some(target) => choose_by_name(&table, target),
        None => choose_only_one(&table),
    }
}

/// Finds the desktop that a resent call first went to. No other desktop will do.
pub async fn find_by_key(
    desktops: &Desktops,
    store: &Store,
    key: PublicKey,
) -> Result<Arc<Desktop>> {
    let is_connected = desktops.read().is_connected(key);
    if !is_connected {
        let pairing = store.pairing(key)?;
        if pairing.is_none() {
            return Err(Error::new(Code::TARGET_NOT_FOUND, "That desktop has been revoked."));
        }
    }

    let deadline = Instant::now() + RESEND_TIMEOUT;
    desktops.wait_until(deadline, |table| table.is_connected(key)).await;
    let desktop = desktops.read().get(key).cloned();
    desktop.ok_or_else(Error::no_desktop)
}

/// Says whether the choice of desktop is settled, whichever other desktops may still reconnect.
fn is_choice_final(table: &Table, target: Option<&str>) -> bool {
    let Some(target) = target else {
        // With one desktop back, the wait goes on, because the caller may mean another. With two,
        // the call is ambiguous however many more come back.
        return table.connected().len() > 1;
    };
    match table.key_of(target) {
        Some(key) => table.is_connected(key),
        // `target` is not the name of a paired desktop, so there is no particular desktop to wait
        // for.
        None => true,
    }
}

fn choose_only_one(table: &Table) -> Result<Arc<Desktop>> {
    if table.connected().len() > 1 {
        return Err(ambiguous_target(table));
    }
    let desktop = table.connected().next().cloned();
    desktop.ok_or_else(Error::no_desktop)
}

fn choose_by_name(table: &Table, target: &str) -> Result<Arc<Desktop>> {
    // A paired name is never tried as a host name, because any desktop could claim that host name.
    if let Some(key) = table.key_of(target) {
        let desktop = table.get(key).cloned();
        return desktop.ok_or_else(|| target_not_found(table, target));
    }

    let hostname = target.to_lowercase();
    let matches: Vec<_> = table
        .connected()
        .filter(|desktop| desktop.hello.hostname.to_lowercase() == hostname)
        .collect();
    match matches.as_slice() {
        [] => Err(target_not_found(table, target)),
        [desktop] => Ok(Arc::clone(desktop)),
        _ => Err(ambiguous_target(table)),
    }
}

fn ambiguous_target(table: &Table) -> Error {
    routing_error(table, Code::AMBIGUOUS_TARGET)
        .hint("Several desktops fit. Add --target NAME, or --target all.")
}

/// Makes the error for a name that no connected desktop has.
pub fn target_not_found(table: &Table, target: &str) -> Error {
    let hint = match table.key_of(target) {
        Some(_) => "That desktop is paired but not connected. Ask its owner to start adom-bridge.",
        None => "No desktop has that name. `adom-desktop targets` lists them.",
    };
    routing_error(table, Code::TARGET_NOT_FOUND)
        .with("requested", target)
        .hint(hint)
}

/// Makes an error that lists the connected desktops.
fn routing_error(table: &Table, code: Code) -> Error {
    let mut names: Vec<_> = table.connected().map(|desktop| desktop.name()).collect();
    let count = names.len();
    names.sort_unstable();
    names.truncate(MAX_NAMES_IN_ERROR);

    // Callers match on the message of these errors, so it repeats the code.
    let message = code.as_str().to_owned();
    let error = Error::new(code, message).with("connected", names);
    if count > MAX_NAMES_IN_ERROR {
        return error.with("connectedCount", count);
    }
    error
}

#[cfg(test)]
mod tests {
    use serde_json::json;
    use tokio::time::sleep;

    use super::*;
    use crate::desktops::RECONNECT_GRACE;
    use crate::store::Pairing;
    use crate::testing::{TempStore, connect, connect_from_host, key, paired_desktops};

    /// Returns the name of the desktop that `target` leads to.
    async fn find_name(desktops: &Desktops, target: Option<&str>) -> Result<String> {
        let desktop = find(desktops, target).await?;
        Ok(desktop.name().to_owned())
    }

    #[tokio::test(start_paused = true)]
    async fn a_call_fails_when_no_desktop_comes_back_within_the_grace_period() {
        let desktops = paired_desktops(&["laptop"]);
        let started = Instant::now();

        let error = find_name(&desktops, None).await.unwrap_err();

        assert_eq!(error.code, Code::NO_DESKTOP);
        assert_eq!(started.elapsed(), RECONNECT_GRACE);
    }

    #[tokio::test(start_paused = true)]
    async fn the_only_desktop_needs_no_target_and_no_wait() {
        let desktops = paired_desktops(&["laptop"]);
        let _laptop = connect(&desktops, "laptop").await;
        let started = Instant::now();

        assert_eq!(find_name(&desktops, None).await.unwrap(), "laptop");
        assert_eq!(started.elapsed(), Duration::ZERO);
    }

    #[tokio::test(start_paused = true)]
    async fn the_first_desktop_to_come_back_does_not_get_a_call_without_a_target() {
        let desktops = paired_desktops(&["tower", "laptop"]);
        let _tower = connect(&desktops, "tower").await;
        let laptop_comes_back = async {
            sleep(Duration::from_secs(1)).await;
            connect(&desktops, "laptop").await
        };

        let (found, _laptop) = tokio::join!(find_name(&desktops, None), laptop_comes_back);

        let error = found.unwrap_err();
        assert_eq!(error.code, Code::AMBIGUOUS_TARGET);
        assert_eq!(error.fields["connected"], json!(["laptop", "tower"]));
    }

    #[tokio::test(start_paused = true)]
    async fn a_target_is_a_name_or_a_host_name_in_any_case() {
        let desktops = paired_desktops(&["Laptop", "tower"]);
        let _laptop = connect(&desktops, "Laptop").await;
        let _tower = connect_from_host(&desktops, "tower", "Office-PC").await;

        assert_eq!(find_name(&desktops, Some("LAPTOP")).await.unwrap(), "Laptop");
        assert_eq!(find_name(&desktops, Some("office-pc")).await.unwrap(), "tower");

        let error = find_name(&desktops, Some("phone")).await.unwrap_err();
        assert_eq!(error.code, Code::TARGET_NOT_FOUND);
        assert_eq!(error.fields["requested"], "phone");
    }

    #[tokio::test(start_paused = true)]
    async fn a_host_name_that_two_desktops_have_is_ambiguous() {
        let desktops = paired_desktops(&["laptop", "tower"]);
        let _laptop = connect_from_host(&desktops, "laptop", "pc").await;
        let _tower = connect_from_host(&desktops, "tower", "pc").await;

        let error = find_name(&desktops, Some("pc")).await.unwrap_err();

        assert_eq!(error.code, Code::AMBIGUOUS_TARGET);
    }

    #[tokio::test(start_paused = true)]
    async fn a_host_name_does_not_stand_in_for_a_paired_desktop_that_is_offline() {
        let desktops = paired_desktops(&["laptop", "tower"]);
        let _tower = connect_from_host(&desktops, "tower", "laptop").await;

        let error = find_name(&desktops, Some("laptop")).await.unwrap_err();

        assert_eq!(error.code, Code::TARGET_NOT_FOUND);
        assert!(error.hint.unwrap().contains("paired but not connected"));
    }

    #[tokio::test(start_paused = true)]
    async fn a_resent_call_waits_for_its_own_desktop() {
        let temp = TempStore::new();
        // `paired_desktops` gives `key(0)` to its first name. The store needs that pairing too, or
        // the laptop would count as revoked.
        temp.store
            .save_pairing(&Pairing { name: "laptop".into(), key: key(0) })
            .unwrap();
        let desktops = paired_desktops(&["laptop", "tower"]);
        let _tower = connect(&desktops, "tower").await;
        let laptop_comes_back = async {
            // This is longer than `RECONNECT_GRACE`, but within `RESEND_TIMEOUT`.
            sleep(Duration::from_secs(8)).await;
            connect(&desktops, "laptop").await
        };

        let (found, _laptop) =
            tokio::join!(find_by_key(&desktops, &temp.store, key(0)), laptop_comes_back);

        assert_eq!(found.unwrap().name(), "laptop");
    }

    #[tokio::test(start_paused = true)]
    async fn a_resent_call_to_a_revoked_desktop_fails_at_once() {
        let temp = TempStore::new();
        let desktops = paired_desktops(&[]);
        let started = Instant::now();

        let found = find_by_key(&desktops, &temp.store, key(0)).await;

        assert_eq!(found.err().unwrap().code, Code::TARGET_NOT_FOUND);
        assert_eq!(started.elapsed(), Duration::ZERO);
    }
}
