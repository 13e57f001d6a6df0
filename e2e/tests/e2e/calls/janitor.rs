//! The janitor, which removes old screenshots from the agent's machine.

use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use adom_e2e::{Agent, PendingCall, names_in, write};
use serde_json::Value;

use crate::support::set_modified;

const DAY: Duration = Duration::from_secs(24 * 60 * 60);

/// A screenshot that is young enough to keep. A capture is named after the time it was taken.
const RECENT_CAPTURE: &str = "2026-01-03T10-00-00.000.png";

/// The last screenshot that was taken.
const NEWEST_CAPTURE: &str = "2026-01-04T10-00-00.000.png";

/// A picture whose name is not that of a capture, so it must have come from someone else.
const FOREIGN_FILE: &str = "mine.png";

/// Creates a file that was last modified `days` ago.
fn write_with_age(path: PathBuf, days: u32) {
    write(&path, "x");
    set_modified(&path, SystemTime::now() - DAY * days);
}

#[test]
fn the_janitor_removes_old_captures_and_touches_nothing_else() {
    let agent = Agent::without_relay();
    let folder = agent.path("project/screenshots/adom-desktop/screen");
    // The three files of a capture that is older than the default limit of seven days.
    write_with_age(folder.join("2026-01-01T10-00-00.000.full.png"), 9);
    write_with_age(folder.join("2026-01-01T10-00-00.000.safe.png"), 9);
    write_with_age(folder.join("2026-01-01T10-00-00.000.json"), 9);
    // A JSON file that has lost its picture. It is removed although it is within that limit.
    write_with_age(folder.join("2026-01-02T10-00-00.000.json"), 3);
    write_with_age(folder.join(RECENT_CAPTURE), 2);
    write_with_age(folder.join(NEWEST_CAPTURE), 1);
    write_with_age(folder.join(FOREIGN_FILE), 99);

    // When it is switched off, the janitor only reports what is there.
    let mut cli = agent.cli(&["janitor"]);
    cli.env("ADOM_JANITOR", "0");
    let report = PendingCall::start(&mut cli).finish().ok();
    // Only the captures' PNG files count: the two old ones, the recent one and the newest.
    assert_eq!(report["dirs"][0]["files"], 4);
    assert_eq!(report["lastSweep"], Value::Null);

    // When it is switched on, the janitor runs along with any other verb.
    agent.run(&["timeouts"]).ok();
    assert_eq!(names_in(&folder), [RECENT_CAPTURE, NEWEST_CAPTURE, FOREIGN_FILE]);

    // The newest capture stays, whatever the age limit is.
    let mut cli = agent.cli(&["janitor", r#"{"sub":"run"}"#]);
    cli.env("ADOM_SHOTS_MAX_AGE_DAYS", "0");
    PendingCall::start(&mut cli).finish().ok();
    assert_eq!(names_in(&folder), [NEWEST_CAPTURE, FOREIGN_FILE]);
}
