//! A whole visit to a site: signing in, forms, uploads, downloads and dialogs.

use adom_e2e::{Agent, Rig, Site, control_ref_in, read, wait_until, write};
use serde_json::{Value, json};

use super::support::{eval, is_browser_running, navigate, page_text, wait_for_text};

#[test]
fn an_agent_signs_in_uses_a_site_and_is_still_signed_in_after_a_restart() {
    let mut rig = Rig::with(&["--virtual-display"], |_| {});
    let site = Site::shop();

    open_a_visible_window(&rig, &site);
    sign_in(&rig.agent, &site);

    let home_page = snapshot(&rig.agent);
    fill_the_form_in_a_cross_origin_frame(&rig.agent, &home_page);
    click_inside_a_closed_shadow_root(&rig.agent, &home_page);
    upload_from_both_machines(&rig);
    download_beside_a_file_of_the_same_name(&rig);
    use_the_cookies_without_seeing_them(&rig.agent, &site);
    dismiss_a_dialog_that_a_click_opens(&rig.agent);
    accept_a_dialog_that_a_script_opens(&rig.agent);
    list_the_hosts_that_were_contacted(&rig.agent, &site);

    restart_the_daemon_without_a_display(&mut rig);
    reopen_the_profile_still_signed_in(&rig.agent, &site);

    rig.desktop.kill();
    wait_until("the browser to end with a killed daemon", || !is_browser_running(&rig.desktop));
}

fn open_a_visible_window(rig: &Rig, site: &Site) {
    let opened = rig.agent.call("browser_open_window", login_window_args(site)).ok();

    assert_eq!(opened["httpStatus"], 200);
    let windows = rig.windows();
    assert!(windows[0]["title"].as_str().unwrap().contains("Chromium"));
}

fn sign_in(agent: &Agent, site: &Site) {
    let user = json!({ "role": "textbox", "name": "user", "text": "ada" });
    let password = json!({ "selector": "[type=password]", "text": "hunter2" });
    agent.call("browser_fill", user).ok();
    agent.call("browser_fill", password).ok();

    let form = snapshot(agent);
    assert!(form.contains(r#"edit "User" ="ada""#), "{form}");
    assert!(form.contains(r#"edit "Password" password"#), "{form}");
    assert!(!form.contains("hunter"), "a snapshot never shows a password: {form}");

    let button = find_ref(&form, "Sign in");
    let signed_in = agent
        .call("browser_click", json!({ "ref": button, "observe": true }))
        .ok();
    let next_page = signed_in["observed"]["snapshot"].as_str().unwrap();
    assert!(next_page.contains("Hello, ada"), "{next_page}");
    assert_eq!(signed_in["url"], site.url(""));

    // The button was on a page that has gone.
    agent
        .call("browser_click", json!({ "ref": button }))
        .fails("stale_ref");
}

fn fill_the_form_in_a_cross_origin_frame(agent: &Agent, home_page: &str) {
    let street = json!({ "ref": find_ref(home_page, "Street"), "text": "Größe \"1\" 中" });
    agent.call("browser_fill", street).ok();

    let missing_option = json!({ "name": "Country", "value": "Spain" });
    agent
        .call("browser_select", missing_option)
        .fails("invalid_args")
        .error_contains("France, Germany");
    let germany = json!({ "selector": "select", "value": "Germany" });
    agent.call("browser_select", germany).ok();

    // The form then shows "Sent", the street, and the country's value, which is "de" for Germany.
    let send_button = json!({ "role": "button", "name": "Send", "observe": true });
    let sent = agent.call("browser_click", send_button).ok();
    let changes = sent["observed"]["changed"].to_string();
    assert!(changes.contains("中 de"), "{sent:?}");
    assert!(page_text(agent).contains("Sent Größe \"1\" 中 de"));
}

fn click_inside_a_closed_shadow_root(agent: &Agent, home_page: &str) {
    let button = find_ref(home_page, "Hidden gem");

    agent.call("browser_click", json!({ "ref": button })).ok();

    // The button writes its click's `isTrusted` into the page's element `out`. That would be false
    // for a click made by a script.
    assert_eq!(eval(agent, "out.textContent"), "true");
}

fn upload_from_both_machines(rig: &Rig) {
    let Rig { agent, desktop, .. } = rig;

    let agents_file = write(agent.path("a.txt"), "from the agent");
    let args = json!({ "selector": "[type=file]", "agentFiles": [agents_file] });
    agent.call("browser_upload", args).ok();
    wait_for_text(agent, "from the agent");

    let shared_file = desktop.write("Downloads/invoice.txt", "from the desktop");
    let args = json!({ "selector": "[type=file]", "filePaths": [shared_file] });
    agent.call("browser_upload", args).ok();
    wait_for_text(agent, "from the desktop");

    let private_file = desktop.write("secret.txt", "s");
    let args = json!({ "selector": "[type=file]", "filePaths": [private_file] });
    agent.call("browser_upload", args).fails("reason_required");
}

/// Downloads `invoice.txt`, a name that the upload step has already used in Downloads.
fn download_beside_a_file_of_the_same_name(rig: &Rig) {
    let Rig { agent, desktop, .. } = rig;

    let clicked = agent
        .call("browser_click", json!({ "name": "Invoice", "observe": true }))
        .ok();
    assert!(clicked["observed"]["snapshot"].is_null(), "a download loads no new page");

    let downloads = agent.call("browser_downloads", json!({ "wait": true })).ok();
    let paths = downloads.column("downloads", "path");
    agent
        .call("pull_file", json!({ "path": paths[0], "saveTo": "got" }))
        .ok();
    assert_eq!(read(agent.path("got/invoice (1).txt")), "invoice for ada");
    assert_eq!(desktop.read("Downloads/invoice.txt"), "from the desktop");
}

fn use_the_cookies_without_seeing_them(agent: &Agent, site: &Site) {
    let fetched = agent
        .call("browser_fetch_url", json!({ "url": site.url("whoami") }))
        .ok();
    assert_eq!(fetched["body"], "ada");

    agent.call("browser_cookies", json!({})).fails("reason_required");
}

fn dismiss_a_dialog_that_a_click_opens(agent: &Agent) {
    let clicked = agent.call("browser_click", json!({ "name": "Delete" })).ok();
    assert_eq!(clicked["dialog"]["message"], "Sure?");

    let blocked = agent.call("browser_screenshot", json!({})).fails("dialog_open");
    assert_eq!(blocked["dialog"]["type"], "confirm");

    agent.call("browser_dialog", json!({ "accept": false })).ok();
    // The page writes the dialog's answer into its element `out`.
    assert_eq!(eval(agent, "out.textContent"), "false");
}

fn accept_a_dialog_that_a_script_opens(agent: &Agent) {
    let evaluated = agent.call("browser_eval", json!({ "expr": "confirm(1)" }));
    assert_eq!(evaluated["dialog"]["message"], "1");

    agent.call("browser_screenshot", json!({})).fails("dialog_open");
    agent.call("browser_dialog", json!({ "accept": true })).ok();
}

fn list_the_hosts_that_were_contacted(agent: &Agent, site: &Site) {
    let network = agent.call("browser_network", json!({ "hosts": true })).ok();

    let page_host = format!("127.0.0.1:{}", site.port);
    let frame_host = format!("localhost:{}", site.port);
    assert_eq!(network["hosts"], json!([page_host, frame_host]));
}

fn restart_the_daemon_without_a_display(rig: &mut Rig) {
    // Dropping the process asks it to end, so this is an orderly exit.
    rig.desktop.daemon = None;
    wait_until("the browser to end with its daemon", || !is_browser_running(&rig.desktop));

    rig.desktop.start(&[]);
    rig.agent.wait_for("laptop");
}

fn reopen_the_profile_still_signed_in(agent: &Agent, site: &Site) {
    let opened = agent.call("browser_open_window", login_window_args(site)).ok();
    assert_eq!(opened["headless"], true);

    navigate(agent, &site.url(""));

    let heading = agent.call("browser_text", json!({ "selector": "h1" }));
    assert_eq!(heading["text"], "Hello, ada");
    let tabs = agent.call("browser_list_tabs", json!({}));
    assert_eq!(tabs.column("tabs", "title"), ["Shop"]);
    let readiness = agent.call("browser_readiness", json!({}));
    assert_eq!(readiness["profiles"], json!(["shop"]));
}

/// Makes the arguments that open the sign-in page in a profile that outlasts the browser.
fn login_window_args(site: &Site) -> Value {
    json!({ "profile": "Shop", "from": "agent", "url": site.url("login") })
}

/// Returns the outline of the current tab, in which a line ends with its element's `[ref]`.
fn snapshot(agent: &Agent) -> String {
    agent.call("browser_snapshot", json!({})).ok().text("snapshot")
}

/// Returns the ref of the first element whose line in `snapshot` contains `name`.
#[track_caller]
fn find_ref(snapshot: &str, name: &str) -> String {
    let line = snapshot
        .lines()
        .find(|line| line.contains(name) && line.ends_with(']'));
    let Some(line) = line else { panic!("no {name} in\n{snapshot}") };
    control_ref_in(line)
}
