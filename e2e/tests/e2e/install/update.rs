//! A running daemon replaces itself with a release from a signed feed.
//!
//! Before it does, it runs the new daemon with the argument `trial`, which must print the release's
//! version. Most releases here are shell scripts that pass or fail that trial.

use adom_e2e::{
    Agent, GuiRig, Pairing, Reply, Rig, Site, names_in, read, sha256, wait_for, wait_until, write,
};
use serde_json::json;

use super::publisher::{CURRENT_VERSION, Publisher, newer_version};
use crate::support::UNTIL_GO;

const MAIN_WINDOW: &str = "Adom Bridge";

/// The daemon of a release 9.0.0 that passes its trial. Once it is started in earnest, it writes
/// its arguments to the file `new-daemon-args` in the owner's home folder.
const WORKING_RELEASE_SCRIPT: &str = r#"
if [ $1 = trial ]; then
    echo 9.0.0
else
    echo "$@" > ~/new-daemon-args
fi"#;

/// Starts a rig whose daemon runs from a copy in `~/bin`, which an update may replace. The daemon
/// looks for updates only when it is asked to.
fn start_updatable_rig() -> Rig {
    let rig = Rig::with(&[], |desktop| {
        desktop.install(&["adom-bridge"]);
        desktop.configure("update_mode", json!("off"));
    });
    rig.desktop.owner(&["grant", "execute"]);
    rig
}

/// Polls `update_status` until its reply meets `condition`, and returns that reply.
#[track_caller]
fn wait_for_status(agent: &Agent, what: &str, condition: impl Fn(&Reply) -> bool) -> Reply {
    wait_for(what, || {
        let status = agent.run(&["update_status"]);
        if condition(&status) { Some(status) } else { None }
    })
}

/// Has the daemon check the feed, and returns the update status once any download has ended.
#[track_caller]
fn check_and_download(agent: &Agent) -> Reply {
    agent.run(&["update_check"]).ok();
    wait_for_status(agent, "the download to end", |status| status["state"] != "downloading")
}

#[test]
fn a_bad_release_leaves_the_old_daemon_and_a_good_one_keeps_its_pairing_grants_and_history() {
    let rig = start_updatable_rig();
    let Rig { agent, desktop, .. } = &rig;
    let publisher = Publisher::start();
    let original_hash = sha256(&desktop.path("bin/adom-bridge"));
    agent.run(&["update_check"]).fails("no_update_feed");

    // This change is the history that must outlive the update.
    desktop.write("Downloads/bom.txt", "10k");
    let change = json!({ "path": "~/Downloads/bom.txt", "content": "22k" });
    agent.call("write_file", change).ok();

    an_older_release_and_a_forged_feed_are_refused(&rig, &publisher);
    a_changed_archive_is_refused(&rig, &publisher);
    a_release_that_fails_its_trial_is_not_installed(&rig, &publisher, &original_hash);
    a_feed_signed_with_another_key_is_refused(&rig);
    a_good_release_is_installed_once_no_job_runs(&rig, &publisher);
    the_new_daemon_has_the_old_ones_state(&rig);
}

fn an_older_release_and_a_forged_feed_are_refused(rig: &Rig, publisher: &Publisher) {
    let Rig { agent, desktop, .. } = rig;
    publisher.publish_script(desktop, "0.0.1", "echo 0.0.1");
    let refusal = agent.run(&["apply_update"]).fails("no_update");
    assert_eq!(refusal["latestVersion"], "0.0.1");

    let feed = read(publisher.feed_path());
    let forged_feed = feed.replace(r#""0.0.1""#, r#""9.0.1""#);
    write(publisher.feed_path(), forged_feed);
    agent.run(&["update_check"]).fails("bad_signature");
}

fn a_changed_archive_is_refused(rig: &Rig, publisher: &Publisher) {
    publisher.publish_script(&rig.desktop, "9.0.2", "echo 9.0.2");
    write(publisher.archive_path("9.0.2"), "another");

    let status = check_and_download(&rig.agent);

    assert!(status.text("lastError").contains("SHA-256"));
}

/// A release that is properly signed, but whose daemon fails its trial.
struct BrokenRelease {
    version: &'static str,
    daemon_script: &'static str,
    /// Part of the error that the old daemon must report.
    expected_error: &'static str,
}

const BROKEN_RELEASES: [BrokenRelease; 3] = [
    BrokenRelease {
        version: "9.0.3",
        daemon_script: "echo no such library >&2; exit 1",
        expected_error: "no such library",
    },
    BrokenRelease {
        version: "9.0.4",
        daemon_script: "echo 0.0.1",
        expected_error: "not the version",
    },
    // The trial runs on a copy of the state folder, and that copy must have the history of
    // `bom.txt`. So this script's error is the name of the journal file that mentions `bom.txt`.
    // The script then deletes files, which must not harm the real state folder.
    BrokenRelease {
        version: "9.0.5",
        daemon_script: "cd $ADOM_HOME; grep -l bom.txt journal* >&2; rm *.json journal*; exit 1",
        expected_error: "journal.sqlite",
    },
];

fn a_release_that_fails_its_trial_is_not_installed(
    rig: &Rig,
    publisher: &Publisher,
    original_hash: &str,
) {
    let Rig { agent, desktop, .. } = rig;
    for BrokenRelease { version, daemon_script, expected_error } in BROKEN_RELEASES {
        publisher.publish_script(desktop, version, daemon_script);
        assert_eq!(check_and_download(agent)["updateReady"], true);

        agent.run(&["apply_update"]).ok();

        desktop.wait_for_log(expected_error);
        wait_for_status(agent, "the old daemon to return", |status| status["state"] == "idle");
        wait_for_status(agent, "the trial's error", |status| {
            status["lastError"].to_string().contains(expected_error)
        });

        // The daemon remembers the failure when the feed offers the same release again.
        let status = check_and_download(agent);
        assert!(status.text("lastError").contains(expected_error));
        assert_eq!(sha256(&desktop.path("bin/adom-bridge")), original_hash);
    }
}

fn a_feed_signed_with_another_key_is_refused(rig: &Rig) {
    let another_key = "00".repeat(32);
    rig.desktop.configure("update_public_key", json!(another_key));

    rig.agent.run(&["apply_update"]).fails("bad_signature");
}

fn a_good_release_is_installed_once_no_job_runs(rig: &Rig, publisher: &Publisher) {
    let Rig { agent, desktop, .. } = rig;
    publisher.publish_newer_build(desktop);
    assert_eq!(check_and_download(agent)["updateReady"], true);

    let job = agent.call("launch_process", json!({ "command": UNTIL_GO })).ok();
    agent.run(&["apply_update"]).fails("busy");

    // The job ends once this file exists.
    desktop.write("go", "");
    agent.call("process_wait", json!({ "jobId": job["jobId"] })).ok();
    wait_for_status(agent, "the daemon to be idle", |status| status["busy"] == false);

    let applied = agent.run(&["apply_update"]).ok();
    assert_eq!(applied["version"], newer_version());
    wait_for_status(agent, "the new version", |status| status["currentVersion"] == newer_version());
}

/// The pairing, the grant, the file history, the call log and the bundled bridges all still work.
fn the_new_daemon_has_the_old_ones_state(rig: &Rig) {
    let Rig { agent, desktop, .. } = rig;
    assert_eq!(agent.shell("echo still granted"), "still granted\n");

    agent.call("file_undo", json!({ "path": "~/Downloads/bom.txt" })).ok();
    assert_eq!(desktop.read("Downloads/bom.txt"), "10k");

    let logged_calls = desktop.owner(&["log", "launch_process"]);
    // The job's command line, `UNTIL_GO`, starts with this word.
    assert!(logged_calls.to_string().contains("until"));

    agent.run(&["browser_readiness"]).ok();
    wait_until("the old version to go", || names_in(desktop.path("bin")) == ["adom-bridge"]);
}

#[test]
fn an_idle_daemon_updates_unasked_only_in_auto_mode() {
    let Rig { agent, desktop, .. } = &mut start_updatable_rig();
    let publisher = Publisher::start();
    publisher.publish_script(desktop, "9.0.0", WORKING_RELEASE_SCRIPT);

    // In prompt mode the release is downloaded, but not installed.
    let mode = agent.call("update_set_mode", json!({ "mode": "prompt" })).ok();
    assert_eq!(mode["updateMode"], "prompt");
    let status = wait_for_status(agent, "the download", |status| status["updateReady"] == true);
    assert_eq!(status["currentVersion"], CURRENT_VERSION);

    // Auto mode installs only once two minutes have passed since the last call. A restarted daemon
    // has had no call, so the test need not wait.
    desktop.kill();
    desktop.configure("update_mode", json!("auto"));
    desktop.start(&[]);
    wait_until("the new version to run", || {
        desktop.read("new-daemon-args").contains("--client-name=laptop")
    });
}

#[test]
fn the_owner_is_offered_an_update_and_may_put_it_off() {
    let gui = GuiRig::with(Pairing::Paired, |desktop| {
        desktop.install(&["adom-bridge", "adom-bridge-window"]);
    });
    let Rig { agent, desktop, .. } = &gui.rig;
    let publisher = Publisher::start();
    publisher.publish_script(desktop, "9.0.0", WORKING_RELEASE_SCRIPT);
    check_and_download(agent);

    offer_update(&gui);
    gui.click(MAIN_WINDOW, "Later");
    wait_until("the offer to go", || !main_window_text(&gui).contains("is ready"));

    offer_update(&gui);
    embedding_the_daemon_withdraws_the_offer(&gui);

    offer_update(&gui);
    gui.click(MAIN_WINDOW, "Install now");
    wait_until("the new version to run", || desktop.path("new-daemon-args").exists());
}

/// Has the agent ask the owner to install the update, and waits until the window offers it.
fn offer_update(gui: &GuiRig) {
    gui.rig.agent.run(&["request_update_approval"]).ok();
    gui.wait_for_text(MAIN_WINDOW, "Version 9.0.0 is ready");
}

/// Returns a snapshot of the main window, which has all the text that it shows.
fn main_window_text(gui: &GuiRig) -> String {
    let snapshot = gui.call_as_owner("desktop_snapshot", json!({ "window": MAIN_WINDOW }));
    snapshot.to_string()
}

/// Updating an embedded daemon is its parent's job. This step ends with the daemon on its own.
fn embedding_the_daemon_withdraws_the_offer(gui: &GuiRig) {
    let parent = Site::hydrogen();
    gui.rig.desktop.write_hydrogen_port(parent.port);

    gui.call_as_owner("desktop_embedded_enter", json!({}));
    gui.rig.agent.run(&["desktop_window_show"]).ok();

    wait_until("the parent's name in place of the offer", || {
        let text = main_window_text(gui);
        text.contains("Managed by") && !text.contains("is ready")
    });
    gui.call_as_owner("desktop_embedded_release", json!({}));
}
