//! The browser that the owner already runs, driven through the extension or its debugging port.

use adom_e2e::{Agent, App, Picture, Rig, Site, free_port, is_alive, signal, wait_until};
use serde_json::json;

/// The file in which Chromium lists its profiles, with one profile in it.
const LOCAL_STATE: &str = r#"{"profile":{"info_cache":{"Default":{"name":"Person"}}}}"#;

#[test]
fn the_extension_drives_only_the_tab_that_the_owner_allows() {
    let rig = Rig::with_screen("1280x900");
    let site = Site::shop();
    let agent = &rig.agent;
    let extension = agent.run(&["nbrowser_pair"]).ok().text("folder");
    let browser = start_owners_browser(&rig, &site, &format!("--load-extension={extension}"));
    agent.run(&["nbrowser_snapshot"]).fails("no_allowed_tab");

    // The shortcut does nothing until the extension has loaded, so it may need several presses.
    wait_until("the tab to be allowed", || {
        toggle_tab_permission(&browser);
        agent.run(&["nbrowser_list_tabs"])["success"] == true
    });
    the_allowed_tab_is_driven(agent);
    the_extension_reconnects_to_a_restarted_bridge(&rig);

    // Driving the owner's browser needs `execute`, which `Rig::with_screen` granted.
    rig.desktop.owner(&["revoke", "execute"]);
    agent.run(&["nbrowser_snapshot"]).fails("reason_required");
    rig.desktop.owner(&["grant", "execute"]);

    toggle_tab_permission(&browser);
    wait_until("the tab to be taken back", || {
        agent.run(&["nbrowser_list_tabs"])["errorCode"] == "no_allowed_tab"
    });

    // With no tab to drive, the owner is not asked for `execute` either.
    rig.desktop.owner(&["revoke", "execute"]);
    agent.run(&["nbrowser_snapshot"]).fails("no_allowed_tab");
}

fn the_allowed_tab_is_driven(agent: &Agent) {
    agent
        .call("nbrowser_fill", json!({ "name": "Street", "text": "Main" }))
        .ok();
    agent.call("nbrowser_click", json!({ "name": "Send" })).ok();
    agent.call("nbrowser_wait_for", json!({ "text": "Sent Main" })).ok();

    let screenshot = agent.run(&["nbrowser_screenshot"]).ok();
    let [width, _] = Picture::open(&screenshot.text("localSafePath")).size;
    assert!(width > 400);
}

fn the_extension_reconnects_to_a_restarted_bridge(rig: &Rig) {
    let Rig { agent, desktop, .. } = rig;
    agent
        .call("bridge_kill", json!({ "name": "browser" }))
        .fails("reason_required");
    desktop.owner(&["grant", "app:browser"]);

    agent.call("bridge_kill", json!({ "name": "browser" })).ok();

    wait_until("the extension to reconnect", || {
        let page = agent.run(&["nbrowser_text"]);
        let text = page["text"].as_str().unwrap_or_default();
        text.contains("Sent Main")
    });
}

#[test]
fn the_owners_browser_is_driven_through_its_debugging_port_and_left_running() {
    let rig = Rig::with_screen("1280x900");
    let site = Site::shop();

    an_unusable_browser_or_profile_is_named(&rig);
    a_browser_is_not_closed_when_a_relaunch_would_not_help(&rig, &site);
    a_browser_with_a_debugging_port_is_driven(&rig, &site);
}

fn an_unusable_browser_or_profile_is_named(rig: &Rig) {
    let open = |args| rig.agent.call("browser_open_window", args);

    open(json!({ "nativeBrowser": "firefox" })).fails("firefox_no_cdp");
    open(json!({ "nativeBrowser": "opera" })).fails("native_browser_not_installed");
    open(json!({ "nativeBrowser": "chromium" })).fails("native_user_data_missing");

    rig.desktop.write(".config/chromium/Local State", LOCAL_STATE);
    open(json!({ "nativeBrowser": "chromium", "nativeProfile": "Profile 9" }))
        .fails("native_profile_not_found");
}

/// Since version 136, Chromium may ignore the debugging port on its default data folder. Closing
/// the owner's browser to relaunch it with that port would then gain nothing.
fn a_browser_is_not_closed_when_a_relaunch_would_not_help(rig: &Rig, site: &Site) {
    let no_extra_flags = "";
    let browser = start_owners_browser(rig, site, no_extra_flags);

    let args = json!({ "nativeBrowser": "chromium", "nativeRelaunch": true });
    let refused = rig.agent.call("browser_open_window", args);

    refused.fails("native_cdp_blocked").error_contains("nbrowser_pair");
    assert!(is_alive(browser.pid));

    // The next step's window has the same title, so this one must be gone first.
    signal(browser.pid, "TERM");
    wait_until("the browser to end", || !is_alive(browser.pid) && rig.windows().is_empty());
}

fn a_browser_with_a_debugging_port_is_driven(rig: &Rig, site: &Site) {
    let Rig { agent, desktop, .. } = rig;
    let port_flag = format!("--remote-debugging-port={}", free_port());
    let browser = start_owners_browser(rig, site, &port_flag);

    let args = json!({
        "nativeBrowser": "chromium",
        "nativeProfile": "Default",
        "url": site.url("login"),
    });
    agent.call("browser_open_window", args).ok();
    agent
        .call("browser_open_tab", json!({ "url": site.url("address") }))
        .ok();

    // The tab that the owner had open is not among the agent's.
    let tabs = agent.call("browser_list_tabs", json!({}));
    assert_eq!(tabs.column("tabs", "url"), [site.url("login"), site.url("address")]);

    desktop.owner(&["revoke", "execute"]);
    agent.call("browser_snapshot", json!({})).fails("reason_required");

    agent.call("browser_close_window", json!({})).ok();
    assert!(is_alive(browser.pid));
}

/// Starts Chromium as the owner would, on its default profile, showing the shop.
fn start_owners_browser<'a>(rig: &'a Rig, site: &Site, extra_flags: &str) -> App<'a> {
    // With the shop as its proxy, Chromium's own background requests stay on this machine.
    let proxy_flag = format!("--proxy-server=127.0.0.1:{}", site.port);
    let command_line = format!(
        "chromium --no-sandbox --no-first-run --password-store=basic {proxy_flag} {extra_flags} {}",
        site.url("")
    );
    rig.open("Shop - Chromium", &command_line)
}

/// Presses the extension's shortcut, with which the owner allows the current tab or takes it back.
#[track_caller]
fn toggle_tab_permission(browser: &App) {
    browser
        .call("desktop_press_key", json!({ "keys": "ctrl+shift+y" }))
        .ok();
}
