//! Tests of how grants are given, expire, and are revoked.
//!
//! `Local` is the owner's other programs, and `Bridges` is any bridge that acts for itself. The
//! *launch grant* is the one from `--shell-approval`. A *blanket* grant gives everyone everything.

use std::time::Duration;

use adom_owner_api::{GrantDuration, Scope};
use adom_protocol::{Class, Code};

use super::fixture::Fixture;
use crate::permission::{Holder, Need};
use crate::principal::Principal::{Bridges, Local, Owner};

const EXPIRES_AT_ONCE: GrantDuration = GrantDuration::For(Duration::ZERO);

fn allow_everything_in_config(fixture: &Fixture) {
    let edited = fixture.config.edit(|config| {
        config.preferences.shell_auto_approve_permanent = true;
        Ok(())
    });
    edited.unwrap();
}

#[test]
fn only_the_owner_may_execute_without_a_grant() {
    let fixture = Fixture::new();

    assert!(fixture.may_execute(Owner));
    assert!(!fixture.may_execute(Local));
}

#[test]
fn a_grant_gives_its_holder_its_scope_and_outlasts_a_restart() {
    let fixture = Fixture::new();
    fixture.grant_execute(GrantDuration::HOUR);

    let fixture = fixture.restart();

    assert!(fixture.may_execute(Local));
    assert!(!fixture.may_execute(Bridges));
    assert!(!fixture.gate.clearance(Local).unwrap().has(&Need::Class(Class::Input)));
}

#[test]
fn a_grant_ends_when_its_time_is_up() {
    let fixture = Fixture::new();
    let duration = Duration::from_millis(50);
    fixture.grant_execute(GrantDuration::For(duration));

    std::thread::sleep(duration);

    assert!(!fixture.may_execute(Local));
    assert!(fixture.gate.grants.in_force().is_empty());
}

#[test]
fn a_new_grant_replaces_a_longer_one_of_the_same_scope() {
    let fixture = Fixture::new();
    fixture.grant_execute(GrantDuration::Always);

    fixture.grant_execute(EXPIRES_AT_ONCE);

    assert!(!fixture.may_execute(Local));
}

#[test]
fn a_revoked_grant_stays_revoked_after_a_restart() {
    let fixture = Fixture::new();
    fixture.grant_execute(GrantDuration::Always);

    assert_eq!(fixture.gate.grants.revoke(|_| true), Ok(1));

    assert!(!fixture.may_execute(Local));
    assert!(!fixture.restart().may_execute(Local));
}

#[test]
fn when_the_journal_cannot_be_written_nothing_is_granted_but_a_revocation_holds() {
    let fixture = Fixture::new();
    fixture.grant_execute(GrantDuration::Always);
    fixture.journal.refuse_writes();

    let granted = fixture
        .gate
        .grant(Holder::Everyone, &[Scope::Everything], GrantDuration::HOUR);
    assert_eq!(granted.unwrap_err().code, Code::JOURNAL_UNAVAILABLE);
    assert!(!fixture.may_execute(Bridges));

    assert!(fixture.gate.grants.revoke(|_| true).is_err());
    assert!(!fixture.may_execute(Local));
}

#[test]
fn a_revocation_takes_effect_while_the_journal_hangs_and_a_grant_in_flight_does_not_undo_it() {
    let fixture = Fixture::new();
    let gate = &fixture.gate;
    let input = [Scope::Class(Class::Input)];
    fixture.grant_execute(GrantDuration::Always);

    std::thread::scope(|threads| {
        let journal_lock = fixture.journal.hold_connection();
        threads.spawn(|| {
            gate.grant(Holder::One(Bridges), &input, GrantDuration::Always)
                .unwrap();
        });
        threads.spawn(|| {
            gate.grants
                .revoke(|grant| grant.holder == Holder::One(Local))
                .unwrap();
        });
        // This ends only if the revocation takes effect before the journal can be written.
        while fixture.may_execute(Local) {
            std::thread::yield_now();
        }
        drop(journal_lock);
    });

    assert!(!fixture.may_execute(Local));
    let stored = fixture.journal.grants().unwrap();
    assert_eq!(stored, gate.grants.in_force());
    // Only the new grant to `Bridges` is left.
    assert_eq!(stored.len(), 1);
}

#[test]
fn the_launch_flag_overrules_the_config_and_is_not_stored() {
    let fixture = Fixture::new();
    allow_everything_in_config(&fixture);
    assert!(fixture.may_execute(Local));

    fixture.gate.grants.set_launch_grant(EXPIRES_AT_ONCE);

    assert!(!fixture.may_execute(Local));
    assert!(fixture.restart().may_execute(Local));
}

#[test]
fn revoking_everything_turns_the_configs_blanket_grant_off() {
    let fixture = Fixture::new();
    allow_everything_in_config(&fixture);

    assert_eq!(fixture.gate.grants.revoke(|_| true), Ok(1));

    assert!(!fixture.restart().may_execute(Local));
}

#[test]
fn nobody_is_cleared_while_the_config_is_broken() {
    let fixture = Fixture::new();
    fixture.grant_execute(GrantDuration::Always);

    std::fs::write(fixture.config.path(), "{ broken").unwrap();

    let error = fixture.gate.clearance(Local).err().unwrap();
    assert_eq!(error.code, Code::CONFIG_UNREADABLE);
}
