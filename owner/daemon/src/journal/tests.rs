//! Tests of the journal by itself, on a real file.
//!
//! An *instance* is the id of one run of the daemon. A *principal* is the proven source of a call.

use std::time::{Duration, SystemTime};

use adom_os::Home;
use adom_owner_api::{ActivityFilter, ActivityKind, Scope};
use adom_protocol::presence::Answer;
use adom_protocol::{CallId, Class, Code, Error, Reply};
use serde_json::json;
use tempfile::TempDir;

use super::calls::MAX_STORED_REPLY_BYTES;
use super::{CallEntry, CallRow, CallState, Journal, NotificationState, PastCall};
use crate::permission::{Grant, Holder};
use crate::principal::{Origin, Principal};

const FIRST_INSTANCE: &str = "first";
const SECOND_INSTANCE: &str = "second";

/// A journal in a state folder of its own.
struct Fixture {
    journal: Journal,
    folder: TempDir,
}

impl Fixture {
    fn new() -> Self {
        Self::open(tempfile::tempdir().unwrap())
    }

    fn open(folder: TempDir) -> Self {
        let journal = Journal::open(&Home::at(folder.path().into())).unwrap();
        Self { journal, folder }
    }

    fn reopen(self) -> Self {
        drop(self.journal);
        Self::open(self.folder)
    }

    /// Begins a local call that has an effect. Its id also serves as its detail.
    fn begin(&self, id: &str, state: CallState) -> CallRow {
        self.try_begin(id, state).unwrap()
    }

    fn try_begin(&self, id: &str, state: CallState) -> Result<CallRow, Error> {
        let entry = CallEntry {
            origin: &Origin::local(),
            id: &call_id(id),
            fingerprint: "fingerprint",
            instance: FIRST_INSTANCE,
            caller: "tester".into(),
            verb: "shell_execute",
            topic: "shell",
            reason: None,
            detail: id.into(),
            has_effect: true,
        };
        self.journal.begin_call(&entry, state)
    }

    /// Records a whole call, from its start to its reply.
    fn record(&self, id: &str, reply: &Reply) -> CallRow {
        let row = self.begin(id, CallState::Running);
        let keeps_reply = true;
        self.journal
            .finish_call(row, reply, Duration::ZERO, keeps_reply)
            .unwrap();
        row
    }

    fn find(&self, id: &str) -> PastCall {
        let found = self.journal.find_call(Principal::Local, &call_id(id));
        found.unwrap().unwrap()
    }

    /// Returns the row numbers of all the calls that match, newest first.
    fn search(&self, filter: &ActivityFilter) -> Vec<i64> {
        let any_principal = None;
        let after_row = 0;
        let no_limit = usize::MAX;
        self.journal
            .search(any_principal, filter, after_row, no_limit)
            .unwrap()
            .rows
    }
}

fn call_id(text: &str) -> CallId {
    CallId::try_from(text.to_owned()).unwrap()
}

#[test]
fn a_kept_reply_is_found_after_a_restart_by_its_own_principal_only() {
    let fixture = Fixture::new();
    let reply = Reply::of(json!({ "stdout": "done" }));
    fixture.record("a", &reply);

    let fixture = fixture.reopen();

    assert_eq!(fixture.find("a").reply, Some(reply));
    let as_another = fixture.journal.find_call(Principal::Bridges, &call_id("a"));
    assert!(as_another.unwrap().is_none());
}

#[test]
fn after_a_crash_only_a_call_that_was_allowed_to_run_may_have_had_an_effect() {
    let fixture = Fixture::new();
    fixture.begin("waiting", CallState::Waiting);
    let approved = fixture.begin("approved", CallState::Waiting);
    fixture.journal.mark_call_approved(approved).unwrap();

    fixture.journal.close_interrupted(SECOND_INSTANCE).unwrap();

    assert!(!fixture.find("waiting").may_have_had_effect);
    assert!(fixture.find("approved").may_have_had_effect);
    let CallRow(row_number) = approved;
    let rows = fixture.journal.activity_rows(&[row_number]).unwrap();
    assert_eq!(rows[0].activity.outcome, "outcome_unknown");
}

/// A *mark* is the value in the environment of a call's processes, by which the next run finds and
/// kills them after a crash. A *job* is such a process that goes on after its call.
#[test]
fn the_next_run_learns_the_marks_of_running_calls_and_jobs() {
    let fixture = Fixture::new();
    let journal = &fixture.journal;
    let running = fixture
        .begin("running", CallState::Running)
        .process_mark(FIRST_INSTANCE);
    let job = fixture.record("job", &Reply::of(())).process_mark(FIRST_INSTANCE);
    let ended_job = fixture.record("ended", &Reply::of(())).process_mark(FIRST_INSTANCE);
    journal.add_job(&job).unwrap();
    journal.add_job(&ended_job).unwrap();
    journal.remove_job(&ended_job).unwrap();

    assert!(journal.interrupted_marks(FIRST_INSTANCE).unwrap().is_empty());
    assert_eq!(journal.interrupted_marks(SECOND_INSTANCE).unwrap(), [running, job]);

    journal.close_interrupted(SECOND_INSTANCE).unwrap();
    assert!(journal.interrupted_marks(SECOND_INSTANCE).unwrap().is_empty());
}

#[test]
fn old_replies_make_way_for_new_ones_but_their_calls_are_remembered() {
    let fixture = Fixture::new();
    // Two of these fit in the room for replies, and three do not.
    let large_bytes = MAX_STORED_REPLY_BYTES as usize / 8 * 3;
    let large = Reply::of(json!({ "stdout": "x".repeat(large_bytes) }));
    for id in ["oldest", "middle", "newest"] {
        fixture.record(id, &large);
    }

    let oldest = fixture.find("oldest");

    assert!(oldest.reply.is_none());
    assert!(oldest.may_have_had_effect);
    assert!(fixture.find("middle").reply.is_some());
}

#[test]
fn a_search_narrows_by_text_kind_and_topic() {
    let fixture = Fixture::new();
    let CallRow(passed) = fixture.record("Gerbers", &Reply::of(()));
    let CallRow(failed) = fixture.record("drills", &Error::invalid("No.").into());
    let all = ActivityFilter::default;

    assert_eq!(fixture.search(&all()), [failed, passed]);
    assert_eq!(fixture.search(&ActivityFilter { text: "gERB".into(), ..all() }), [passed]);
    assert_eq!(fixture.search(&ActivityFilter { kind: ActivityKind::Problems, ..all() }), [failed]);
    let other_topic = ActivityFilter { topics: Some(vec!["kicad".into()]), ..all() };
    assert!(fixture.search(&other_topic).is_empty());
}

#[test]
fn grants_outlast_a_restart() {
    let fixture = Fixture::new();
    // The journal stores only whole milliseconds, so the clock's time would not come back equal.
    let expires = SystemTime::UNIX_EPOCH + Duration::from_secs(2_000_000_000);
    let grants = [
        Grant::blanket(Some(expires)),
        Grant {
            holder: Holder::One(Principal::Local),
            scope: Scope::Class(Class::Input),
            expires: None,
        },
    ];
    fixture.journal.save_grants(&grants).unwrap();

    assert_eq!(fixture.reopen().journal.grants().unwrap(), grants);
}

#[test]
fn a_pause_outlasts_a_restart_even_when_the_journal_cannot_be_written() {
    let fixture = Fixture::new();
    fixture.journal.refuse_writes();
    let refused = fixture.try_begin("a", CallState::Running);
    assert_eq!(refused.unwrap_err().code, Code::JOURNAL_UNAVAILABLE);

    fixture.journal.save_paused(true).unwrap();
    let fixture = fixture.reopen();
    assert!(fixture.journal.is_paused().unwrap());

    fixture.journal.save_paused(false).unwrap();
    assert!(!fixture.reopen().journal.is_paused().unwrap());
}

#[test]
fn a_notifications_answer_is_given_once_by_id_and_once_as_an_event() {
    let fixture = Fixture::new();
    let journal = &fixture.journal;
    let take = || journal.take_notification_answer(Principal::Local, "order").unwrap();
    let events = || journal.take_notification_events(Principal::Local).unwrap();
    let buttons = ["Yes".to_owned(), "Later".to_owned()];
    let key = journal.add_notification(Principal::Local, "order", &buttons).unwrap();
    assert_eq!(take(), NotificationState::Pending);

    // Buttons are counted from 0, and only the first answer counts.
    journal.answer_notification(key, Answer::Button(1)).unwrap();
    journal.answer_notification(key, Answer::Dismissed).unwrap();

    assert_eq!(take(), NotificationState::Answered("Later".into()));
    assert_eq!(take(), NotificationState::Unknown);
    assert_eq!(events()[0].action, "Later");
    assert!(events().is_empty());
}

#[test]
fn a_journal_from_a_newer_release_is_refused() {
    let Fixture { journal, folder } = Fixture::new();
    let future_format = 99;
    journal
        .hold_connection()
        .pragma_update(None, "user_version", future_format)
        .unwrap();
    drop(journal);

    let error = Journal::open(&Home::at(folder.path().into())).err().unwrap();

    assert!(error.message.contains("newer release"), "{error}");
}

#[cfg(debug_assertions)]
#[tokio::test]
#[should_panic(expected = "Cannot block the current thread")]
async fn using_the_journal_from_async_code_is_caught() {
    Fixture::new().journal.grants().unwrap();
}

#[test]
fn the_passwords_in_a_journal_of_version_1_are_gone_from_its_files_once_it_is_opened() {
    let folder = tempfile::tempdir().unwrap();
    let old = rusqlite::Connection::open(folder.path().join("journal.sqlite")).unwrap();
    old.execute_batch(include_str!("schema-1.sql")).unwrap();
    old.pragma_update(None, "user_version", 1).unwrap();
    let insert = "INSERT INTO calls
        VALUES (NULL, 'local', ?1, 'hash-of-' || ?1, '', '', '', ?2, '', ?3, ?4, 1, 'ok', 0, 0)";
    for call in [
        ["fill", "browser_fill", "Sign in with hunter2.", "ref: \"e3\"\ntext: \"hunter2\""],
        ["type", "desktop_type", "Unlock.", "text: \"hunter2\\n\""],
        ["open", "browser_navigate", "Look.", "url: \"ada:hunter2@example.com\""],
        ["clone", "shell_execute", "Clone.", "git clone https://ada:hunter2@example.com/a"],
        ["steps", "batch", "Sign in.", "desktop_press_key"],
        ["pruned", "browser_fill", "Sign in.", "text: \"hunter2\""],
        ["plain", "shell_execute", "Build.", "make"],
    ] {
        old.execute(insert, call).unwrap();
    }
    old.execute("DELETE FROM calls WHERE call_id = 'pruned'", []).unwrap();
    let keep_reply = "INSERT INTO replies SELECT row, ?2 FROM calls WHERE call_id = ?1";
    for (id, fields) in [
        ("clone", json!({ "stdout": "From https://ada:hunter2@example.com/a" })),
        ("steps", json!({ "results": [{ "chords": ["hunter2"] }] })),
    ] {
        old.execute(keep_reply, [id, &json!(Reply::of(fields)).to_string()])
            .unwrap();
    }
    drop(old);

    let fixture = Fixture::open(folder);

    for entry in fixture.folder.path().read_dir().unwrap() {
        let bytes = std::fs::read(entry.unwrap().path()).unwrap();
        let content = String::from_utf8_lossy(&bytes);
        for secret in ["hunter2", "hash-of-fill", "hash-of-steps", "hash-of-clone"] {
            assert!(!content.contains(secret), "{secret} is still there");
        }
    }
    let activity = fixture.journal.recent_activity(None, "e3".into(), 1).unwrap();
    assert_eq!(activity[0].detail, "ref: \"e3\"\ntext: \"•••\"");
    // The calls are still known, so none of them can run again.
    let clone = fixture.find("clone");
    assert!(clone.may_have_had_effect && clone.asked_for("any hash"));
    assert_eq!(clone.reply.unwrap().fields["stdout"], "From https://•••@example.com/a");
    assert!(!fixture.find("plain").asked_for("any hash"));
}
