//! Sessions and tabs: each agent thread has its own, and a broken tab holds up nothing else.

use adom_e2e::{Agent, Reply, Rig, Site, signal, wait_for, wait_until};
use serde_json::{Value, json};

use super::support::{bridge_process, click, eval, is_browser_running, navigate, wait_for_text};

#[test]
fn threads_and_tabs_stay_apart_and_a_broken_tab_hangs_nothing() {
    let rig = Rig::granting("execute");
    let site = Site::shop();
    let agent = &rig.agent;

    two_threads_open_sessions_of_the_same_name(agent, &site);
    let second_tab = open_a_second_tab_with_a_link(agent, &site);
    the_other_thread_shares_no_tab_or_download(agent, &site);

    agent.call("browser_switch_tab", json!({ "tabId": second_tab })).ok();
    a_tab_goes_back_in_its_history(agent, &site);
    a_link_to_another_application_leads_to_an_error_page(agent);
    agent.call("browser_close_tab", json!({})).ok();

    agent
        .call("browser_open_tab", json!({ "url": site.url("address") }))
        .ok();
    a_frozen_tab_is_reported_and_reloaded(agent);
    a_crashed_tab_is_reported_and_reloaded(agent);

    the_browser_ends_with_a_killed_bridge(&rig);
}

fn two_threads_open_sessions_of_the_same_name(agent: &Agent, site: &Site) {
    let mut args = json!({ "sessionId": "s", "profile": "p", "from": "agent" });
    args["url"] = site.url("").into();
    agent.call("browser_open_window", args.clone()).ok();

    call_as_other_thread(agent, "browser_snapshot", json!({ "sessionId": "s" }))
        .fails("session_not_found");

    args["url"] = site.url("login").into();
    call_as_other_thread(agent, "browser_open_window", args).ok();
}

/// Follows a link that opens the sign-in page in a new tab, and returns that tab's id.
fn open_a_second_tab_with_a_link(agent: &Agent, site: &Site) -> Value {
    click(agent, "New tab");

    wait_for("the second tab", || {
        let listed = agent.call("browser_list_tabs", json!({}));
        let tab = &listed["tabs"][1];
        if tab["url"] != site.url("login") {
            return None;
        }
        Some(tab["tabId"].clone())
    })
}

fn the_other_thread_shares_no_tab_or_download(agent: &Agent, site: &Site) {
    let other_tabs = call_as_other_thread(agent, "browser_list_tabs", json!({}));
    assert_eq!(other_tabs.column("tabs", "url").len(), 1);

    call_as_other_thread(agent, "browser_navigate", json!({ "url": site.url("invoice") })).ok();
    call_as_other_thread(agent, "browser_downloads", json!({ "wait": true })).ok();
    let own_downloads = agent.call("browser_downloads", json!({}));
    assert_eq!(own_downloads["downloads"], json!([]));

    call_as_other_thread(agent, "browser_close_window", json!({})).ok();
}

fn a_tab_goes_back_in_its_history(agent: &Agent, site: &Site) {
    navigate(agent, &site.url("widgets"));

    let went_back = agent.call("browser_back", json!({})).ok();

    assert_eq!(went_back["url"], site.url("login"));
}

/// Follows a `mailto:` link, which must not start the owner's mail program.
fn a_link_to_another_application_leads_to_an_error_page(agent: &Agent) {
    eval(agent, "document.body.innerHTML = '<a href=mailto:a@b.example>Write</a>'");

    // The bridge's profiles send mail links to `browser.invalid`, a host that the bridge refuses.
    click(agent, "Write");

    agent
        .call("browser_wait_for", json!({ "url": "browser.invalid" }))
        .ok();
    agent.call("browser_reload", json!({})).fails("navigation_failed");
}

fn a_frozen_tab_is_reported_and_reloaded(agent: &Agent) {
    let endless_loop = json!({ "expression": "while (true);" });
    agent.call("browser_eval", endless_loop).fails("page_frozen");

    let listed = agent.call("browser_list_windows", json!({})).ok();
    let tabs = listed["windows"][0]["tabs"].as_array().unwrap();
    assert_eq!(tabs.len(), 2, "the first tab and the frozen one");

    agent.call("browser_reload", json!({})).ok();
    // The tab shows the address page, which has a field called "Street".
    wait_for_text(agent, "Street");
}

fn a_crashed_tab_is_reported_and_reloaded(agent: &Agent) {
    agent
        .call("browser_cdp", json!({ "method": "Page.crash" }))
        .fails("page_crashed");
    agent.call("browser_snapshot", json!({})).fails("page_crashed");

    agent.call("browser_reload", json!({})).ok();
    wait_for_text(agent, "Street");
}

fn the_browser_ends_with_a_killed_bridge(rig: &Rig) {
    assert!(is_browser_running(&rig.desktop));
    let bridge_pid = bridge_process(&rig.agent)["pid"].as_u64().unwrap();

    signal(bridge_pid as u32, "KILL");

    wait_until("the browser to end with its bridge", || !is_browser_running(&rig.desktop));
}

/// Calls a verb as a second thread of the same agent.
#[track_caller]
fn call_as_other_thread(agent: &Agent, verb: &str, mut args: Value) -> Reply {
    args["caller"] = json!({ "aiThread": "other" });
    agent.call(verb, args)
}
