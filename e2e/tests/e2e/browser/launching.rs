//! A computer whose browser does not start properly, or that has none.

use std::process::Command;

use adom_e2e::{Rig, Site, is_alive, stdout_of, wait_until, write, write_script};
use serde_json::json;

use crate::support::pid_in;

/// A browser that writes its process ID to `~/pid`, closes the two pipes of the debugging protocol
/// (descriptors 3 and 4), and goes on running.
const UNRESPONSIVE_BROWSER: &str = "
    [ $1 = --version ] && exit
    echo $$ > ~/pid
    exec /bin/sleep 300 3<&- 4>&-";

#[test]
fn a_browser_that_ignores_its_debugging_flag_is_named_and_ended() {
    let rig = Rig::with(&[], |desktop| {
        write_script(desktop.path("bin/chromium"), UNRESPONSIVE_BROWSER);
        desktop.env.push(("PATH", desktop.path("bin").display().to_string()));
    });

    let opened = rig.agent.call("browser_open_window", json!({}));

    opened.fails("browser_launch_failed").error_contains("chromium");
    let pid = pid_in(&rig.desktop, "pid");
    wait_until("the browser to be ended", || !is_alive(pid));
}

#[test]
fn a_missing_browser_is_downloaded_with_the_owners_consent() {
    let site = Site::start();
    let versions_url = site.url("versions.json");
    let rig = Rig::with(&[], |desktop| {
        desktop.env.push(("PATH", "/nowhere".into()));
        desktop.env.push(("ADOM_CHROME_VERSIONS", versions_url.clone()));
    });
    let agent = &rig.agent;

    let readiness = agent.call("browser_readiness", json!({})).ok();
    assert_eq!(readiness["ready"], false);
    agent
        .call("browser_open_window", json!({}))
        .fails("browser_not_installed")
        .error_contains("browser_install");
    agent.call("browser_install", json!({})).fails("reason_required");

    publish_chrome(&site, "150.0");
    rig.desktop.owner(&["grant", "execute,private"]);
    let installed = agent.call("browser_install", json!({})).ok();
    assert_eq!(installed["version"], "150.0");

    // A fetch runs the installed browser, and leaves no window open.
    let fetched = agent.call("browser_fetch_url", json!({ "url": versions_url })).ok();
    assert!(fetched.text("body").contains("Stable"));
    let listed = agent.call("browser_list_windows", json!({}));
    assert_eq!(listed["windows"], json!([]));
}

/// Puts a release on `site`, laid out as Google's are. Its `chrome` runs the system's Chromium.
fn publish_chrome(site: &Site, version: &str) {
    write_script(site.path("chrome-linux64/chrome"), r#"PATH=/usr/bin:/bin exec chromium "$@""#);

    let mut zip = Command::new("/usr/bin/python3");
    zip.args(["-m", "zipfile", "-c", "chrome.zip", "chrome-linux64"]);
    stdout_of(zip.current_dir(site.path("")));

    let download = json!({ "platform": "linux64", "url": "chrome.zip" });
    let release = json!({ "version": version, "downloads": { "chrome": [download] } });
    let versions = json!({ "channels": { "Stable": release } });
    write(site.path("versions.json"), versions.to_string());
}
