//! Installing, updating and removing a bridge, and the releases that are refused.
//!
//! The tests use the bridge in `fixtures/unruly.py`, whose verbs start with `un_`.
//! Its `led`, or status light, is yellow while it runs and gray while it is stopped.

use adom_e2e::{
    Agent, Reply, Rig, Site, is_alive, names_in, scratch, signal, wait_for, wait_until, write,
};
use serde_json::{Value, json};

use super::unruly;

#[test]
fn a_bridge_is_installed_called_killed_respawned_updated_and_removed() {
    let mut rig = Rig::start();
    let site = Site::start();

    install_once_the_owner_approves(&rig, &site);
    let first_pid = make_a_first_call_that_the_owner_approves(&rig);

    let info = unruly::info(&rig.agent);
    assert_eq!(info["led"], "yellow");
    // The bridge gives its version as its summary. `unruly::write_bridge` sets it to 1.0.9.
    assert_eq!(info["summary"], "1.0.9");
    let port = &info["spawn"]["runtimePort"];

    let respawned = kill_and_wait_for_the_respawn(&rig.agent, first_pid);
    assert_eq!(respawned["spawn"]["runtimePort"], *port);

    update_on_request(&rig.agent, &site);
    let last_pid = update_as_a_killed_daemon_starts_again(&mut rig, &site);
    assert_eq!(unruly::info(&rig.agent)["spawn"]["runtimePort"], *port);

    uninstall_leaving_nothing_behind(&rig, last_pid);
}

fn install_once_the_owner_approves(rig: &Rig, site: &Site) {
    let release_url = publish(site, json!({}));

    let installing = rig
        .agent
        .begin("bridge_install", install_args(&release_url))
        .wait_for_prompt();
    assert!(!site.log().contains("GET"), "nothing is fetched before the owner answers");

    let prompt = rig.desktop.answer(&["approve"]);
    assert!(prompt["detail"].as_str().unwrap().contains(&site.url("")));
    let installed = installing.finish().ok();
    assert_eq!(installed["spawn"]["instanceCount"], 0);
}

/// Calls a verb that the bridge does not describe, and returns the id of the process that answered.
fn make_a_first_call_that_the_owner_approves(rig: &Rig) -> u64 {
    // `timeout` is an arbitrary argument for the verb itself.
    let args = json!({ "timeout": 500, "reason": "Déjà vu.", "caller": { "aiThread": "tâche" } });
    let calling = rig.agent.begin("un_whoami", args);

    let prompt = rig.desktop.answer(&["approve", "--for", "always"]);
    assert!(prompt["detail"].as_str().unwrap().contains("effects are unknown"));

    // The caller and the reason reach the bridge as headers, apart from the verb's own arguments.
    let received = calling.finish().ok();
    assert_eq!(received["thread"], "tâche");
    assert_eq!(received["reason"], "Déjà vu.");
    assert_eq!(received["args"], json!({ "timeout": 500 }));
    received["pid"].as_u64().unwrap()
}

/// Kills the bridge's process, and returns the bridge's info once a new process has replaced it.
fn kill_and_wait_for_the_respawn(agent: &Agent, first_pid: u64) -> Reply {
    signal(unruly::ensure_running(agent), "KILL");

    wait_for("the respawn", || {
        let info = unruly::info(agent);
        let has_respawned = info["led"] == "yellow" && info["spawn"]["pid"] != first_pid;
        if has_respawned { Some(info) } else { None }
    })
}

fn update_on_request(agent: &Agent, site: &Site) {
    publish(site, json!({ "version": "1.0.10" }));

    let checked = agent.run(&["bridge_check_updates"]).ok();
    assert_eq!(checked["updatesAvailable"], 1);
    assert_eq!(running_version(agent), "1.0.9");

    agent.run(&["refresh_bridges"]).ok();
    assert_eq!(running_version(agent), "1.0.10");
}

/// Kills the daemon, which leaves the bridge running, and returns the id of the updated bridge.
fn update_as_a_killed_daemon_starts_again(rig: &mut Rig, site: &Site) -> u32 {
    let orphan = unruly::ensure_running(&rig.agent);
    publish(site, json!({ "version": "2" }));
    rig.desktop.kill();
    assert!(is_alive(orphan));

    rig.desktop.start(&[]);

    wait_until("the update", || {
        let info = rig.agent.call("bridge_info", json!({ "name": "unruly" }));
        info["version"] == "2"
    });
    let updated = unruly::ensure_running(&rig.agent);
    assert!(!is_alive(orphan));
    updated
}

fn uninstall_leaving_nothing_behind(rig: &Rig, bridge_pid: u32) {
    let Rig { agent, desktop, .. } = rig;

    let removing = agent.begin("bridge_uninstall", json!({ "name": "unruly", "reason": "Done." }));
    desktop.answer(&["approve"]);
    removing.finish().ok();

    agent.run(&["un_whoami"]).fails("unknown_verb");
    assert!(!is_alive(bridge_pid));
    assert!(names_in(desktop.path(".adom/bridges")).is_empty());
    // The lasting grant that the owner gave at the first call has gone with the bridge.
    assert_eq!(desktop.owner(&["status"])["grants"], json!([]));
}

#[test]
fn a_bad_release_leaves_the_old_version_running() {
    let rig = Rig::granting("execute,app:unruly");
    let site = Site::start();
    let agent = &rig.agent;
    install(agent, &publish(&site, json!({}))).ok();

    a_release_that_crashes_is_rolled_back(agent, &site);
    an_older_release_is_refused(agent, &site);
    an_entrypoint_outside_the_bridge_is_refused(agent, &site);
    a_claim_on_verbs_that_are_taken_is_refused(agent, &site);
    an_archive_with_the_wrong_checksum_is_refused(agent, &site);

    assert_eq!(running_version(agent), "1.0.9");
    assert_eq!(names_in(rig.desktop.path(".adom/bridges")).len(), 1);
}

fn a_release_that_crashes_is_rolled_back(agent: &Agent, site: &Site) {
    let folder = scratch();
    unruly::write_bridge(folder.path(), json!({ "version": "2" }));
    // The bridge exits as it starts if it finds this file.
    write(folder.path().join("crash-at-start"), "");
    let release_url = site.publish_bridge(folder.path());

    let failed = install(agent, &release_url).fails("bridge_unavailable");

    assert_eq!(failed["rolledBack"], true);
    assert!(failed.text("log").contains("told to crash"));
}

fn an_older_release_is_refused(agent: &Agent, site: &Site) {
    // The installed version is 1.0.9.
    let release_url = publish(site, json!({ "version": "1.0.2" }));

    install(agent, &release_url).fails("bridge_downgrade");
}

fn an_entrypoint_outside_the_bridge_is_refused(agent: &Agent, site: &Site) {
    let spawn = json!({ "kind": "python", "entrypoint": "../../config.json" });
    let release_url = publish(site, json!({ "version": "2", "spawn": spawn }));

    install(agent, &release_url).fails("invalid_manifest");
}

fn a_claim_on_verbs_that_are_taken_is_refused(agent: &Agent, site: &Site) {
    let claims = [
        // These two claim the daemon's own verbs.
        json!({ "verbs": ["shell_execute"] }),
        json!({ "verbPrefixes": ["desktop_"] }),
        // These two come from another bridge, which claims the installed bridge's verbs.
        json!({ "name": "other" }),
        json!({ "name": "other", "verbs": [], "verbPrefixes": ["un_x_"] }),
    ];

    for claim in claims {
        let release_url = publish(site, claim);
        install(agent, &release_url).fails("bridge_conflict");
    }
}

fn an_archive_with_the_wrong_checksum_is_refused(agent: &Agent, site: &Site) {
    let release_url = publish(site, json!({ "version": "2" }));
    write(site.path("bridge.zip"), "something else");

    install(agent, &release_url).fails("checksum_mismatch");

    // An update finds the same damaged release, and fails too.
    let actions = agent.run(&["refresh_bridges"]).column("bridges", "action");
    let failures = actions.iter().filter(|action| *action == "failed").count();
    assert_eq!(failures, 1);
}

#[test]
fn a_folder_that_changes_while_the_owner_decides_is_not_installed() {
    let rig = Rig::start();
    let folder = rig.desktop.path("Downloads/b");
    unruly::write_bridge(&folder, json!({}));
    let args = json!({ "path": "~/Downloads/b", "reason": "A test." });
    let installing = rig.agent.begin("bridge_install", args).wait_for_prompt();

    write(folder.join("unruly.py"), "print('another program')");
    rig.desktop.answer(&["approve"]);

    installing.finish().fails("file_changed");
}

/// Publishes the bridge on `site` with `overrides` in its manifest, and returns the release's URL.
fn publish(site: &Site, overrides: Value) -> String {
    let folder = scratch();
    unruly::write_bridge(folder.path(), overrides);
    site.publish_bridge(folder.path())
}

fn install_args(release_url: &str) -> Value {
    json!({ "manifestUrl": release_url, "reason": "A test." })
}

#[track_caller]
fn install(agent: &Agent, release_url: &str) -> Reply {
    agent.call("bridge_install", install_args(release_url))
}

/// Returns the version that the bridge's own process reports.
fn running_version(agent: &Agent) -> String {
    agent.run(&["un_whoami"]).text("version")
}
