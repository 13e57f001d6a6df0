//! A running daemon replacing itself from a signed feed. The newer release is this build, with another version in it.

use std::path::Path;
use std::process::Command;

use adom_e2e::{
    Reply, Rig, Seat, Site, executable, names_in, printed, read, scratch, sha256, strip, wait_for,
    wait_until, write, write_script,
};
use serde_json::{Value, json};

const OWN: &str = env!("CARGO_PKG_VERSION");

fn newer() -> String {
    format!("9{}", &OWN[1..])
}

struct Publisher(Site);

impl Publisher {
    fn new() -> Self {
        let site = Site::start();
        printed(
            Command::new("openssl")
                .args(["genpkey", "-algorithm", "ed25519", "-out"])
                .arg(site.path("key.pem")),
        );
        Self(site)
    }

    /// Makes this the feed's only release, and has the desktop follow it.
    fn publish(&self, rig: &Rig, version: &str, make_daemon: impl FnOnce(&Path)) {
        let (content, release) = (scratch(), self.0.path("release"));
        make_daemon(&content.path().join("adom-bridge"));
        write_script(content.path().join("adom-bridge-window"), "");
        let _ = std::fs::remove_dir_all(&release);
        let archive = write(
            release.join(format!("adom-bridge-{version}-linux-{}.tar.gz", std::env::consts::ARCH)),
            "",
        );
        printed(
            Command::new("tar")
                .args(["-I", "gzip -1", "-cf"])
                .arg(archive)
                .arg(".")
                .current_dir(&content),
        );
        let signed = printed(
            Command::new(executable("xtask"))
                .args(["feed", "--key"])
                .arg(self.0.path("key.pem"))
                .arg(release),
        );
        rig.desktop.configure(
            "update_public_key",
            serde_json::from_str::<Value>(&signed).unwrap()["update_public_key"].take(),
        );
        rig.desktop
            .configure("update_feed", self.0.url("release/feed.json").into());
    }

    fn publish_script(&self, rig: &Rig, version: &str, script: &str) {
        self.publish(rig, version, |daemon| drop(write_script(daemon, script)));
    }

    fn publish_newer_build(&self, rig: &Rig) {
        self.publish(rig, &newer(), |daemon| {
            strip("adom-bridge", daemon);
            let rewrite = format!("s/{}/{}/g", OWN.replace('.', r"\."), newer());
            printed(
                Command::new("sed")
                    .env("LC_ALL", "C")
                    .args(["-i", &rewrite])
                    .arg(daemon),
            );
        });
    }
}

fn status_when(rig: &Rig, what: &str, holds: impl Fn(&Reply) -> bool) -> Reply {
    wait_for(what, || Some(rig.agent.run(&["update_status"])).filter(&holds))
}

fn fetch(rig: &Rig) -> Reply {
    rig.agent.run(&["update_check"]).ok();
    status_when(rig, "the download to end", |status| status["state"] != "downloading")
}

fn installed_rig() -> Rig {
    let rig = Rig::with(&[], |desktop| {
        desktop.install(&["adom-bridge"]);
        desktop.configure("update_mode", json!("off"));
    });
    rig.desktop.owner(&["grant", "execute"]);
    rig
}

#[test]
fn a_bad_release_leaves_the_old_daemon_and_a_good_one_keeps_its_pairing_grants_and_history() {
    let (rig, publisher) = (installed_rig(), Publisher::new());
    let Rig { agent, desktop, .. } = &rig;
    let (feed, original) =
        (publisher.0.path("release/feed.json"), sha256(&desktop.path("bin/adom-bridge")));
    agent.run(&["update_check"]).fails("no_update_feed");
    desktop.write("Downloads/bom.txt", "10k");
    agent
        .call("write_file", json!({ "path": "~/Downloads/bom.txt", "content": "22k" }))
        .ok();

    publisher.publish_script(&rig, "0.0.1", "echo 0.0.1");
    assert_eq!(agent.run(&["apply_update"]).fails("no_update")["latestVersion"], "0.0.1");
    write(&feed, read(&feed).replace(r#""0.0.1""#, r#""9.0.1""#));
    agent.run(&["update_check"]).fails("bad_signature");

    publisher.publish_script(&rig, "9.0.2", "echo 9.0.2");
    write(
        publisher
            .0
            .path(&format!("release/adom-bridge-9.0.2-linux-{}.tar.gz", std::env::consts::ARCH)),
        "another",
    );
    assert!(fetch(&rig).text("lastError").contains("SHA-256"));

    for (version, script, why) in [
        ("9.0.3", "echo no such library >&2; exit 1", "no such library"),
        ("9.0.4", "echo 0.0.1", "not the version"),
        // Its trial has the history so far, and what it ruins is a copy.
        (
            "9.0.5",
            "cd $ADOM_HOME; grep -l bom.txt journal* >&2; rm *.json journal*; exit 1",
            "journal.sqlite",
        ),
    ] {
        publisher.publish_script(&rig, version, script);
        assert_eq!(fetch(&rig)["updateReady"], true);
        agent.run(&["apply_update"]).ok();
        desktop.wait_for_log(why);
        status_when(&rig, "it to return", |status| status["state"] == "idle");
        status_when(&rig, "its reason", |status| status["lastError"].to_string().contains(why));
        assert!(fetch(&rig).text("lastError").contains(why));
        assert_eq!(sha256(&desktop.path("bin/adom-bridge")), original);
    }

    desktop.configure("update_public_key", "00".repeat(32).into());
    agent.run(&["apply_update"]).fails("bad_signature");

    publisher.publish_newer_build(&rig);
    assert_eq!(fetch(&rig)["updateReady"], true);
    let job = agent
        .call("launch_process", json!({ "command": crate::support::UNTIL_GO }))
        .ok()["jobId"]
        .clone();
    agent.run(&["apply_update"]).fails("busy");
    desktop.write("go", "");
    agent.call("process_wait", json!({ "jobId": job })).ok();
    status_when(&rig, "it to be idle", |status| status["busy"] == false);
    assert_eq!(agent.run(&["apply_update"]).ok()["version"], newer());
    status_when(&rig, "the new version", |status| status["currentVersion"] == newer());

    assert_eq!(agent.shell("echo still granted"), "still granted\n");
    agent.call("file_undo", json!({ "path": "~/Downloads/bom.txt" })).ok();
    assert_eq!(desktop.read("Downloads/bom.txt"), "10k");
    assert!(
        desktop
            .owner(&["log", "launch_process"])
            .to_string()
            .contains("until")
    );
    agent.run(&["browser_readiness"]).ok();
    wait_until("the old version to go", || names_in(desktop.path("bin")) == ["adom-bridge"]);
}

#[test]
fn an_idle_daemon_updates_unasked_only_in_auto_mode() {
    let (mut rig, publisher) = (installed_rig(), Publisher::new());
    publisher.publish_script(
        &rig,
        "9.0.0",
        "if [ $1 = trial ]; then echo 9.0.0; else echo \"$@\" > ~/became; fi",
    );
    assert_eq!(
        rig.agent.call("update_set_mode", json!({ "mode": "prompt" })).ok()["updateMode"],
        "prompt"
    );
    assert_eq!(
        status_when(&rig, "the download", |status| status["updateReady"] == true)["currentVersion"],
        OWN
    );
    // A restart, since it also waits for two minutes without a call.
    rig.desktop.kill();
    rig.desktop.configure("update_mode", json!("auto"));
    rig.desktop.start(&[]);
    wait_until("the new version to run", || {
        rig.desktop.read("became").contains("--client-name=laptop")
    });
}

#[test]
fn the_owner_is_offered_an_update_and_may_put_it_off() {
    let seat = Seat::with(true, |desktop| desktop.install(&["adom-bridge", "adom-bridge-window"]));
    let publisher = Publisher::new();
    publisher.publish_script(
        &seat.rig,
        "9.0.0",
        "if [ $1 = trial ]; then echo 9.0.0; else touch ~/became; fi",
    );
    fetch(&seat.rig);
    let offer = || {
        seat.rig.agent.run(&["request_update_approval"]).ok();
        seat.sees("Adom Bridge", "Version 9.0.0 is ready");
    };
    let shown = || {
        seat.look("desktop_snapshot", json!({ "window": "Adom Bridge" }))
            .to_string()
    };
    offer();
    seat.click("Adom Bridge", "Later");
    wait_until("the offer to go", || !shown().contains("is ready"));

    offer();
    seat.look("desktop_embedded_enter", json!({}));
    seat.rig.agent.run(&["desktop_window_show"]).ok();
    wait_until("Hydrogen's name in its place", || {
        let shown = shown();
        shown.contains("Managed by") && !shown.contains("is ready")
    });
    seat.look("desktop_embedded_release", json!({}));

    offer();
    seat.click("Adom Bridge", "Install now");
    wait_until("the new version to run", || seat.rig.desktop.path("became").exists());
}
