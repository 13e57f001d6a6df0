//! What a page may reach on the owner's computer: its loopback ports and its files.

use std::os::unix::fs::symlink;
use std::path::Path;

use adom_e2e::{Agent, Desktop, Rig, Site, wait_for};
use serde_json::{Value, json};

use super::support::{bridge_process, click, eval, page_text};
use crate::support::age_downloads;

#[test]
fn a_page_reaches_only_the_ports_and_files_that_the_owner_allows() {
    let rig = Rig::start();
    let site = Site::shop();

    the_owners_localhost_is_closed_at_first(&rig.agent, &site);
    the_browsers_own_pages_are_refused(&rig.agent);
    the_owner_opens_localhost_by_approving(&rig, &site);
    the_daemon_and_the_bridge_stay_closed(&rig, &site);

    a_shared_page_loads_no_private_file(&rig);
    a_link_downloads_no_private_file(&rig.agent);
    a_link_opens_no_private_file(&rig);
}

#[test]
fn an_old_download_is_not_shown_listed_embedded_or_uploaded() {
    let mut rig = Rig::start();
    let old = rig.desktop.write("Downloads/tax.js", "document.write('the secret')");
    age_downloads(&mut rig);
    let Rig { agent, desktop, .. } = &rig;
    let html = "<script src=tax.js></script><iframe src=.></iframe><input type=file>new";
    let page = desktop.write("Downloads/new.html", html);

    agent.call("browser_open_window", json!({})).ok();
    let loaded = agent.call("browser_navigate", json!({ "url": file_url(&page) })).ok();

    assert_eq!(loaded["failed"].as_array().unwrap().len(), 2, "the script and the folder");
    assert!(!page_text(agent).contains("the secret"));
    let upload = json!({ "selector": "input", "filePaths": old });
    agent.call("browser_upload", upload).fails("reason_required");
    for path in [old, desktop.path("Downloads")] {
        agent
            .call("browser_navigate", json!({ "url": file_url(&path) }))
            .fails("reason_required");
    }
}

fn the_owners_localhost_is_closed_at_first(agent: &Agent, site: &Site) {
    // The refusal's hint suggests `"from":"agent"`, in case the agent meant its own localhost.
    agent
        .call("browser_open_window", json!({ "url": site.url("") }))
        .fails("reason_required")
        .error_contains(r#""from":"agent""#);

    agent.call("browser_open_window", json!({})).ok();
    let ipv6_spelling = format!("http://[::ffff:127.0.0.1]:{}/", site.port);
    assert_eq!(fetch_from_page(agent, &site.url("whoami")), "refused");
    assert_eq!(fetch_from_page(agent, &ipv6_spelling), "refused");
    assert!(!site.log().contains("GET"));
}

fn the_browsers_own_pages_are_refused(agent: &Agent) {
    let settings = json!({ "url": "chrome://settings" });
    agent.call("browser_navigate", settings).fails("invalid_args");
}

fn the_owner_opens_localhost_by_approving(rig: &Rig, site: &Site) {
    let args = json!({ "url": site.url("whoami"), "reason": "See the site." });
    let navigating = rig.agent.begin("browser_navigate", args);

    let prompt = rig.desktop.answer(&["approve"]);

    assert_eq!(prompt["needs"], json!(["private"]));
    // The call succeeds. `error_contains` here reads its hint, which says whose localhost this is.
    navigating.finish().ok().error_contains("owner's computer");
    assert_eq!(fetch_from_page(&rig.agent, &site.url("whoami")), "reached");
}

fn the_daemon_and_the_bridge_stay_closed(rig: &Rig, site: &Site) {
    let Rig { agent, desktop, .. } = rig;
    let daemon_url = format!("http://127.0.0.1:{}/health", desktop.direct_port());
    let bridge_url = format!("http://127.0.0.1:{}/health", bridge_process(agent)["runtimePort"]);
    let redirect_to_daemon = site.url(&format!("redirect?{daemon_url}"));

    for url in [&daemon_url, &bridge_url, &redirect_to_daemon] {
        assert_eq!(fetch_from_page(agent, url), "refused", "{url}");
    }
    agent
        .call("browser_navigate", json!({ "url": daemon_url }))
        .fails("human_only");
}

/// Opens a page in Downloads that refers to a private script in every way that it can. The page
/// stays open for the steps that follow its links.
fn a_shared_page_loads_no_private_file(rig: &Rig) {
    let Rig { agent, desktop, .. } = rig;
    let secret = desktop.write("secret.js", "document.write('the secret')");
    let page = write_page_that_refers_to(&secret, desktop);

    agent
        .call("browser_navigate", json!({ "url": file_url(&secret) }))
        .fails("reason_required");

    let loaded = agent.call("browser_navigate", json!({ "url": page })).ok();
    let failed_requests = loaded["failed"].as_array().unwrap();
    assert_eq!(failed_requests.len(), 2, "the symbolic link and the frame");

    let text = page_text(agent);
    assert!(text.contains("shared"), "{text}");
    assert!(!text.contains("the secret"), "{text}");
}

fn a_link_downloads_no_private_file(agent: &Agent) {
    // With Alt held, Chromium saves a link's target.
    agent
        .call("browser_click", json!({ "name": "Same", "modifiers": ["alt"] }))
        .ok();

    let downloads = agent.call("browser_downloads", json!({ "wait": true }));
    assert_eq!(downloads.column("downloads", "state"), ["failed"]);
}

fn a_link_opens_no_private_file(rig: &Rig) {
    let Rig { agent, desktop, .. } = rig;

    // Both links lead to the private file. "Other" goes first, because "Same" leaves the page.
    click(agent, "Other");
    click(agent, "Same");

    // The file has been neither downloaded nor shown in either tab.
    assert!(!desktop.path("Downloads/secret.js").exists());
    let tab_ids = wait_for("the second tab", || {
        let tab_ids = agent.call("browser_list_tabs", json!({})).column("tabs", "tabId");
        if tab_ids.len() == 2 { Some(tab_ids) } else { None }
    });
    for tab_id in tab_ids {
        let tab_id: u64 = tab_id.parse().unwrap();
        let reply = agent.call("browser_text", json!({ "tabId": tab_id }));
        assert!(!reply.to_string().contains("the secret"));
    }
}

/// Writes a page in Downloads, and returns its URL. The link "Same" opens `secret` in the same tab,
/// and "Other" opens it in a new one.
fn write_page_that_refers_to(secret: &Path, desktop: &Desktop) -> String {
    symlink(secret, desktop.path("Downloads/link.js")).unwrap();
    desktop.write("Downloads/shared.js", "document.write('shared')");

    let secret_url = file_url(secret);
    let html = format!(
        "<script src=shared.js></script>
        <script src=link.js></script>
        <iframe src={secret_url}></iframe>
        <a href={secret_url}>Same</a>
        <a href={secret_url} target=_blank>Other</a>"
    );
    file_url(&desktop.write("Downloads/é page.html", html))
}

fn file_url(path: &Path) -> String {
    format!("file://{}", path.display())
}

/// Has the current page fetch `url`, and returns "reached" or "refused".
#[track_caller]
fn fetch_from_page(agent: &Agent, url: &str) -> Value {
    let quoted_url = json!(url);
    let script =
        format!("fetch({quoted_url}, {{mode: 'no-cors'}}).then(() => 'reached', () => 'refused')");
    eval(agent, &script)
}
