//! The browser bridge, on real Chromium.

use std::process::Command;

use adom_e2e::{
    Agent, Desktop, Picture, Reply, Rig, Site, executable, is_alive, read, ref_in, signal,
    wait_for, wait_until, write,
};
use serde_json::{Value, json};

/// Runs a `browser_*` verb.
#[track_caller]
fn browse(rig: &Rig, verb: &str, args: Value) -> Reply {
    rig.agent.call(&format!("browser_{verb}"), args)
}

#[track_caller]
fn eval(rig: &Rig, expression: &str) -> Value {
    browse(rig, "eval", json!({ "expr": expression })).ok()["result"].clone()
}

#[track_caller]
fn sees(rig: &Rig, text: &str) {
    browse(rig, "wait_for", json!({ "text": text, "timeoutSeconds": 60 })).ok();
}

fn snapshot(rig: &Rig) -> String {
    browse(rig, "snapshot", json!({})).ok().text("snapshot")
}

#[track_caller]
fn named(snapshot: &str, name: &str) -> String {
    ref_in(
        snapshot
            .lines()
            .find(|line| line.contains(name) && line.ends_with(']'))
            .unwrap_or_else(|| panic!("{snapshot}")),
    )
}

/// The processes that run on one of this desktop's browser folders.
fn browsers(rig: &Rig) -> Vec<u32> {
    let mark = format!("--user-data-dir={}", rig.desktop.path(".adom").display());
    let pids = adom_e2e::names_in("/proc")
        .into_iter()
        .filter_map(|name| name.parse().ok());
    pids.filter(|pid| read(format!("/proc/{pid}/cmdline")).contains(&mark) && is_alive(*pid))
        .collect()
}

#[test]
fn an_agent_signs_in_fills_a_frame_uploads_downloads_answers_a_dialog_and_stays_signed_in() {
    let (mut rig, site) = (Rig::with(&["--virtual-display"], |_| {}), Site::shop());
    let open = json!({ "profile": "Shop", "from": "agent", "url": site.url("login") });
    assert_eq!(browse(&rig, "open_window", open.clone()).ok()["httpStatus"], 200);
    assert!(rig.windows()[0]["title"].as_str().unwrap().contains("Chromium"));
    browse(&rig, "fill", json!({ "role": "textbox", "name": "user", "text": "ada" })).ok();
    browse(&rig, "fill", json!({ "selector": "[type=password]", "text": "hunter2" })).ok();
    let form = snapshot(&rig);
    assert!(
        form.contains(r#"edit "User" ="ada""#)
            && form.contains(r#"edit "Password" password"#)
            && !form.contains("hunter"),
        "{form}"
    );
    let signed_in =
        browse(&rig, "click", json!({ "ref": named(&form, "Sign in"), "observe": true })).ok();
    assert!(
        signed_in["observed"]["snapshot"]
            .as_str()
            .unwrap()
            .contains("Hello, ada")
            && signed_in["url"] == site.url(""),
        "{}",
        *signed_in
    );
    browse(&rig, "click", json!({ "ref": named(&form, "Sign in") })).fails("stale_ref");

    let page = snapshot(&rig);
    browse(&rig, "fill", json!({ "ref": named(&page, "Street"), "text": "Größe \"1\" 中" })).ok();
    browse(&rig, "select", json!({ "name": "Country", "value": "Spain" }))
        .fails("invalid_args")
        .says("France, Germany");
    browse(&rig, "select", json!({ "selector": "select", "value": "Germany" })).ok();
    let sent =
        browse(&rig, "click", json!({ "role": "button", "name": "Send", "observe": true })).ok();
    assert!(sent["observed"]["changed"].to_string().contains("中 de"), "{}", *sent);
    assert!(
        browse(&rig, "text", json!({}))
            .ok()
            .text("text")
            .contains("Sent Größe \"1\" 中 de")
    );
    browse(&rig, "click", json!({ "ref": named(&page, "Hidden gem") })).ok();
    assert_eq!(eval(&rig, "out.textContent"), "true");

    let upload = |kind: &str, path: Value| {
        browse(&rig, "upload", json!({ "selector": "[type=file]", kind: [path] }))
    };
    upload("agentFiles", json!(write(rig.agent.path("a.txt"), "from the agent"))).ok();
    sees(&rig, "from the agent");
    upload("filePaths", json!(rig.desktop.write("Downloads/invoice.txt", "from the desktop"))).ok();
    sees(&rig, "from the desktop");
    upload("filePaths", json!(rig.desktop.write("secret.txt", "s"))).fails("reason_required");

    assert!(
        browse(&rig, "click", json!({ "name": "Invoice", "observe": true })).ok()["observed"]["snapshot"]
            .is_null()
    );
    let path = browse(&rig, "downloads", json!({ "wait": true }))
        .ok()
        .column("downloads", "path")
        .remove(0);
    rig.agent
        .call("pull_file", json!({ "path": path, "saveTo": "got" }))
        .ok();
    assert_eq!(
        [read(rig.agent.path("got/invoice (1).txt")), rig.desktop.read("Downloads/invoice.txt")],
        ["invoice for ada", "from the desktop"]
    );
    assert_eq!(browse(&rig, "fetch_url", json!({ "url": site.url("whoami") })).ok()["body"], "ada");
    browse(&rig, "cookies", json!({})).fails("reason_required");

    assert_eq!(
        browse(&rig, "click", json!({ "name": "Delete" })).ok()["dialog"]["message"],
        "Sure?"
    );
    assert_eq!(
        browse(&rig, "screenshot", json!({})).fails("dialog_open")["dialog"]["type"],
        "confirm"
    );
    browse(&rig, "dialog", json!({ "accept": false })).ok();
    assert_eq!(eval(&rig, "out.textContent"), "false");
    assert_eq!(browse(&rig, "eval", json!({ "expr": "confirm(1)" }))["dialog"]["message"], "1");
    browse(&rig, "screenshot", json!({})).fails("dialog_open");
    browse(&rig, "dialog", json!({ "accept": true })).ok();
    assert_eq!(
        browse(&rig, "network", json!({ "hosts": true })).ok()["hosts"],
        json!([format!("127.0.0.1:{}", site.port), format!("localhost:{}", site.port)])
    );

    rig.desktop.daemon = None;
    wait_until("the browser to end with its daemon", || browsers(&rig).is_empty());
    rig.desktop.start(&[]);
    rig.agent.wait_for("laptop");
    assert_eq!(browse(&rig, "open_window", open).ok()["headless"], true);
    browse(&rig, "navigate", json!({ "url": site.url("") })).ok();
    assert_eq!(browse(&rig, "text", json!({ "selector": "h1" }))["text"], "Hello, ada");
    assert_eq!(browse(&rig, "list_tabs", json!({})).column("tabs", "title"), ["Shop"]);
    assert_eq!(browse(&rig, "readiness", json!({}))["profiles"], json!(["shop"]));
    rig.desktop.kill();
    wait_until("the browser to end with a daemon that is killed", || browsers(&rig).is_empty());
}

#[test]
fn input_captures_logs_and_emulation() {
    let (rig, site) = (Rig::start(), Site::shop());
    browse(&rig, "open_window", json!({ "from": "agent", "url": site.url("widgets") })).ok();
    browse(&rig, "click", json!({ "selector": "#under" }))
        .fails("element_not_actionable")
        .says(r#"covered by <div#banner> "Cookies""#);
    assert_eq!(
        browse(&rig, "click", json!({ "name": "Twin" })).fails("ambiguous_selector")["candidates"]
            .as_array()
            .unwrap()
            .len(),
        2
    );
    eval(
        &rig,
        "later = document.querySelector('[disabled]'); later.onclick = () => log.push('late'); setTimeout(() => later.disabled = false, 500)",
    );
    browse(&rig, "click", json!({ "name": "Later" })).ok();
    browse(&rig, "hover", json!({ "selector": "#tip" })).ok();
    browse(
        &rig,
        "press_key",
        json!({ "selector": "#keys", "keys": ["a", "shift+b", "Left", "Backspace"] }),
    )
    .ok();
    browse(&rig, "input_dispatch", json!({ "type": "type", "text": "é" })).ok();
    browse(&rig, "press_key", json!({ "key": "ctrl+v" })).fails("reason_required");
    browse(&rig, "drag", json!({ "selector": "#card", "to": { "selector": "#bin" } })).ok();
    assert_eq!(
        eval(&rig, "await Promise.resolve([log.join(), keys.value])"),
        json!(["late,over,a,B,ArrowLeft,Backspace,card", "éB"])
    );
    assert_eq!(
        [eval(&rig, "Promise.resolve({a: [1]})"), eval(&rig, "tip")],
        [
            json!({ "a": [1] }),
            json!("<span id=\"tip\" onmouseover=\"log.push('over')\">Tip</span>")
        ]
    );
    browse(&rig, "eval", json!({ "expression": "nothing()" }))
        .fails("script_error")
        .says("nothing is not defined");
    assert_eq!(browse(&rig, "scroll", json!({ "dy": 500 })).ok()["scrollY"], 500);

    let console = browse(&rig, "console", json!({})).ok().column("entries", "text");
    assert!(
        console[0] == "careful {a: 1}" && console[1].contains("missing is not defined"),
        "{console:?}"
    );
    let request = browse(&rig, "network", json!({ "filter": "whoami" })).ok()["entries"][0].clone();
    assert_eq!(
        (
            &request["status"],
            browse(&rig, "network", json!({ "requestId": request["requestId"] }))
                .text("body")
                .as_str()
        ),
        (&json!(200), "stranger")
    );
    browse(&rig, "cookies", json!({ "set": [{ "name": "user", "value": "bo" }] })).ok();
    browse(&rig, "fetch_url", json!({ "url": site.url("invoice"), "saveTo": "got" })).ok();
    assert_eq!(read(rig.agent.path("got/invoice")), "invoice for bo");
    assert_eq!(browse(&rig, "fetch_url", json!({ "url": site.url("absent") }))["httpStatus"], 404);
    assert_eq!(browse(&rig, "cookies", json!({ "clear": true })).ok()["cookies"], json!([]));

    browse(
        &rig,
        "emulate",
        json!({ "width": 400, "height": 600, "colorScheme": "dark", "timezone": "Asia/Tokyo" }),
    )
    .ok();
    assert_eq!(
        eval(
            &rig,
            "[innerWidth, matchMedia('(prefers-color-scheme: dark)').matches, new Date().getTimezoneOffset()]"
        ),
        json!([400, true, -540])
    );
    let shot = |args, copy| Picture::open(&browse(&rig, "screenshot", args).ok().text(copy));
    let element = shot(json!({ "selector": "#red" }), "localSafePath");
    assert_eq!(
        (element.size, element.at(1, 1), element.at(198, 98)),
        ([200, 100], [255, 0, 0], [255, 0, 0])
    );
    assert_eq!(shot(json!({}), "localSafePath").size, [400, 600]);
    assert!(
        shot(json!({ "fullPage": true }), "localFullPath").size[1] > 3000
            && shot(json!({ "fullPage": true }), "localSafePath").size[1] <= 1400
    );
    browse(&rig, "pdf", json!({ "saveTo": "got" })).ok();
    assert!(read(rig.agent.path("got/page.pdf")).starts_with("%PDF"));

    browse(&rig, "cdp", json!({ "method": "Browser.getVersion" })).fails("reason_required");
    rig.desktop.owner(&["grant", "private"]);
    browse(&rig, "record_start", json!({})).ok();
    eval(&rig, "new Promise(done => setTimeout(done, 1000))");
    let seconds = browse(&rig, "record_stop", json!({ "saveTo": "got" })).ok()["seconds"]
        .as_f64()
        .unwrap();
    let probed = Command::new("ffprobe")
        .args(["-show_entries", "format=duration", "-of", "csv=p=0"])
        .arg(rig.agent.path("got/recording.mp4"))
        .output()
        .unwrap();
    assert!(
        seconds > 0.0
            && (String::from_utf8_lossy(&probed.stdout).trim().parse::<f64>().unwrap() - seconds)
                .abs()
                < 0.2
    );
}

#[test]
fn threads_and_tabs_stay_apart_and_a_broken_tab_hangs_nothing() {
    let (rig, site) = (Rig::granting("execute"), Site::shop());
    let as_other = |verb: &str, mut args: Value| {
        args["caller"] = json!({ "aiThread": "other" });
        browse(&rig, verb, args)
    };
    browse(
        &rig,
        "open_window",
        json!({ "sessionId": "s", "profile": "p", "from": "agent", "url": site.url("") }),
    )
    .ok();
    as_other("snapshot", json!({ "sessionId": "s" })).fails("session_not_found");
    as_other(
        "open_window",
        json!({ "sessionId": "s", "profile": "p", "from": "agent", "url": site.url("login") }),
    )
    .ok();
    browse(&rig, "click", json!({ "name": "New tab" })).ok();
    let tabs = wait_for("the tab", || {
        Some(browse(&rig, "list_tabs", json!({})))
            .filter(|listed| listed["tabs"][1]["url"] == site.url("login"))
    });
    assert_eq!(as_other("list_tabs", json!({})).column("tabs", "url").len(), 1);
    as_other("navigate", json!({ "url": site.url("invoice") })).ok();
    as_other("downloads", json!({ "wait": true })).ok();
    assert_eq!(browse(&rig, "downloads", json!({}))["downloads"], json!([]));
    as_other("close_window", json!({})).ok();
    browse(&rig, "switch_tab", json!({ "tabId": tabs["tabs"][1]["tabId"] })).ok();
    browse(&rig, "navigate", json!({ "url": site.url("widgets") })).ok();
    assert_eq!(browse(&rig, "back", json!({})).ok()["url"], site.url("login"));
    eval(&rig, "document.body.innerHTML = '<a href=mailto:a@b.example>Write</a>'");
    browse(&rig, "click", json!({ "name": "Write" })).ok();
    browse(&rig, "wait_for", json!({ "url": "browser.invalid" })).ok();
    browse(&rig, "reload", json!({})).fails("navigation_failed");
    browse(&rig, "close_tab", json!({})).ok();
    browse(&rig, "open_tab", json!({ "url": site.url("address") })).ok();

    browse(&rig, "eval", json!({ "expression": "while (true);" })).fails("page_frozen");
    assert_eq!(
        browse(&rig, "list_windows", json!({})).ok()["windows"][0]["tabs"]
            .as_array()
            .unwrap()
            .len(),
        2
    );
    browse(&rig, "reload", json!({})).ok();
    sees(&rig, "Street");
    browse(&rig, "cdp", json!({ "method": "Page.crash" })).fails("page_crashed");
    browse(&rig, "snapshot", json!({})).fails("page_crashed");
    browse(&rig, "reload", json!({})).ok();
    sees(&rig, "Street");

    assert!(!browsers(&rig).is_empty());
    signal(
        rig.agent.call("bridge_info", json!({ "name": "browser" }))["spawn"]["pid"]
            .as_u64()
            .unwrap() as u32,
        "KILL",
    );
    wait_until("the browser to end with its bridge", || browsers(&rig).is_empty());
}

#[test]
fn a_page_reaches_neither_the_daemon_nor_an_unshared_file_nor_what_was_not_allowed() {
    let (rig, site) = (Rig::start(), Site::shop());
    let fetched = |url: &str| {
        eval(
            &rig,
            &format!(
                "fetch({}, {{mode: 'no-cors'}}).then(() => 'reached', () => 'refused')",
                json!(url)
            ),
        )
    };
    browse(&rig, "open_window", json!({ "url": site.url("") }))
        .fails("reason_required")
        .says(r#""from":"agent""#);
    browse(&rig, "open_window", json!({})).ok();
    assert_eq!(
        [
            fetched(&site.url("whoami")),
            fetched(&format!("http://[::ffff:127.0.0.1]:{}/", site.port))
        ],
        ["refused", "refused"]
    );
    assert!(!site.log().contains("GET"));
    browse(&rig, "navigate", json!({ "url": "chrome://settings" })).fails("invalid_args");

    let going = rig
        .agent
        .begin("browser_navigate", json!({ "url": site.url("whoami"), "reason": "See the site." }));
    assert_eq!(rig.desktop.answer(&["approve"])["needs"], json!(["private"]));
    going.finish().ok().says("owner's computer");
    assert_eq!(fetched(&site.url("whoami")), "reached");
    let bridge =
        rig.agent.call("bridge_info", json!({ "name": "browser" }))["spawn"]["runtimePort"].clone();
    let [daemon, bridge] = [json!(rig.desktop.direct_port()), bridge]
        .map(|port| format!("http://127.0.0.1:{port}/health"));
    for url in [&daemon, &bridge, &site.url(&format!("redirect?{daemon}"))] {
        assert_eq!(fetched(url), "refused", "{url}");
    }
    browse(&rig, "navigate", json!({ "url": daemon })).fails("human_only");

    let file = |name: &str, content: &str| {
        format!("file://{}", rig.desktop.write(name, content).display())
    };
    let secret = file("secret.js", "document.write('the secret')");
    std::os::unix::fs::symlink(
        rig.desktop.path("secret.js"),
        rig.desktop.path("Downloads/link.js"),
    )
    .unwrap();
    file("Downloads/shared.js", "document.write('shared')");
    let page = file(
        "Downloads/é page.html",
        &format!(
            "<script src=shared.js></script><script src=link.js></script><iframe src={secret}></iframe><a href={secret}>Same</a> <a href={secret} target=_blank>Other</a>"
        ),
    );
    browse(&rig, "navigate", json!({ "url": secret })).fails("reason_required");
    assert_eq!(
        browse(&rig, "navigate", json!({ "url": page })).ok()["failed"]
            .as_array()
            .unwrap()
            .len(),
        2
    );
    let text = browse(&rig, "text", json!({})).ok().text("text");
    assert!(text.contains("shared") && !text.contains("the secret"), "{text}");
    browse(&rig, "click", json!({ "name": "Same", "modifiers": ["alt"] })).ok();
    assert_eq!(
        browse(&rig, "downloads", json!({ "wait": true })).column("downloads", "state"),
        ["failed"]
    );
    browse(&rig, "click", json!({ "name": "Other" })).ok();
    browse(&rig, "click", json!({ "name": "Same" })).ok();
    assert!(!rig.desktop.path("Downloads/secret.js").exists());
    for tab in wait_for("the tab", || {
        Some(browse(&rig, "list_tabs", json!({})).column("tabs", "tabId"))
            .filter(|tabs| tabs.len() == 2)
    }) {
        assert!(
            !browse(&rig, "text", json!({ "tabId": tab.parse::<u64>().unwrap() }))
                .to_string()
                .contains("the secret")
        );
    }
}

#[test]
fn the_agents_localhost_is_reached_from_another_network_namespace_until_the_session_closes() {
    let (mut agent, mut desktop) = (Agent::idle(), Desktop::new("laptop"));
    agent.move_to_own_network();
    agent.start_relay();
    let site = Site::shop_by(agent.program("/usr/bin/python3".as_ref()));
    assert!(std::net::TcpStream::connect(("127.0.0.1", site.port)).is_err());
    let cli = agent.cli(&[]);
    let way = [cli.get_program()]
        .into_iter()
        .chain(cli.get_args())
        .map(|word| word.to_str().unwrap())
        .collect::<Vec<_>>()
        .join(" ");
    assert!(way.ends_with(executable("adom-desktop").to_str().unwrap()));
    desktop.owner(&[
        "connect",
        "--name",
        "box",
        "--via",
        &format!("env ADOM_HOME={} {way}", agent.path(".adom").display()),
    ]);
    desktop.start(&[]);
    agent.wait_for("laptop");

    let url = format!("http://localhost:{}/socket", site.port);
    assert_eq!(
        agent
            .call("browser_open_window", json!({ "from": "agent", "url": url }))
            .ok()["url"],
        url
    );
    agent.call("browser_wait_for", json!({ "text": "hot reloaded" })).ok();
    agent.kill_relay();
    agent.start_relay();
    wait_until("the page to load again", || {
        agent.call("browser_navigate", json!({ "url": url }))["httpStatus"] == 200
    });
    assert!(read(agent.path(".adom/relay/loopback.json")).contains("default"));
    let steps = json!([{ "verb": "browser_navigate", "args": { "url": url } }, { "verb": "browser_close_window" }]);
    agent.call("batch", json!({ "calls": steps })).ok();
    assert!(!read(agent.path(".adom/relay/loopback.json")).contains("default"));

    // A caller that never told the relay gets nothing from it.
    let body = json!({ "command": "browser_open_window", "args": { "from": "agent", "url": url } })
        .to_string();
    let mut curl = agent.program("curl".as_ref());
    curl.args([
        "-sH",
        &format!("Authorization: Bearer {}", agent.api_token()),
        "-d",
        &body,
        &format!("127.0.0.1:{}/command", agent.api_port()),
    ]);
    assert!(
        String::from_utf8(curl.output().unwrap().stdout)
            .unwrap()
            .contains("navigation_failed")
    );
}

/// The owner's Chromium, on its default data folder.
fn start_owners_browser<'a>(rig: &'a Rig, site: &Site, flags: &str) -> adom_e2e::App<'a> {
    rig.open("Shop - Chromium", &format!("chromium --no-sandbox --no-first-run --password-store=basic --proxy-server=127.0.0.1:{} {flags} {}", site.port, site.url("")))
}

#[test]
fn the_extension_drives_only_the_tab_that_the_owner_allows() {
    let (rig, site) = (Rig::with_screen("1280x900"), Site::shop());
    let folder = rig.agent.run(&["nbrowser_pair"]).ok().text("folder");
    let owner = start_owners_browser(&rig, &site, &format!("--load-extension={folder}"));
    rig.agent.run(&["nbrowser_snapshot"]).fails("no_allowed_tab");
    let toggle = || {
        rig.agent
            .call("desktop_press_key", json!({ "hwnd": owner.hwnd, "keys": "ctrl+shift+y" }))
            .ok()
    };
    wait_until("the tab to be allowed", || {
        toggle()["success"] == true && rig.agent.run(&["nbrowser_list_tabs"])["success"] == true
    });

    rig.agent
        .call("nbrowser_fill", json!({ "name": "Street", "text": "Main" }))
        .ok();
    rig.agent.call("nbrowser_click", json!({ "name": "Send" })).ok();
    rig.agent
        .call("nbrowser_wait_for", json!({ "text": "Sent Main" }))
        .ok();
    assert!(
        Picture::open(&rig.agent.run(&["nbrowser_screenshot"]).ok().text("localSafePath")).size[0]
            > 400
    );
    rig.agent
        .call("bridge_kill", json!({ "name": "browser" }))
        .fails("reason_required");
    rig.desktop.owner(&["grant", "app:browser"]);
    rig.agent.call("bridge_kill", json!({ "name": "browser" })).ok();
    wait_until("the extension to return", || {
        rig.agent.run(&["nbrowser_text"])["text"]
            .as_str()
            .is_some_and(|text| text.contains("Sent Main"))
    });

    toggle();
    wait_until("the tab to be taken back", || {
        rig.agent.run(&["nbrowser_list_tabs"])["errorCode"] == "no_allowed_tab"
    });
    rig.desktop.owner(&["revoke", "execute"]);
    rig.agent.run(&["nbrowser_snapshot"]).fails("reason_required");
}

#[test]
fn the_owners_browser_is_driven_through_its_port_and_never_closed_in_vain() {
    let (rig, site) = (Rig::with_screen("1280x900"), Site::shop());
    let open = |args: Value| browse(&rig, "open_window", args);
    open(json!({ "nativeBrowser": "firefox" })).fails("firefox_no_cdp");
    open(json!({ "nativeBrowser": "opera" })).fails("native_browser_not_installed");
    open(json!({ "nativeBrowser": "chromium" })).fails("native_user_data_missing");
    rig.desktop.write(
        ".config/chromium/Local State",
        r#"{"profile":{"info_cache":{"Default":{"name":"Person"}}}}"#,
    );
    open(json!({ "nativeBrowser": "chromium", "nativeProfile": "Profile 9" }))
        .fails("native_profile_not_found");

    let plain = start_owners_browser(&rig, &site, "");
    open(json!({ "nativeBrowser": "chromium", "nativeRelaunch": true }))
        .fails("native_cdp_blocked")
        .says("nbrowser_pair");
    assert!(is_alive(plain.pid));
    signal(plain.pid, "TERM");
    // The next has the same title.
    wait_until("it to end", || !is_alive(plain.pid) && rig.windows().is_empty());

    let with_port = start_owners_browser(
        &rig,
        &site,
        &format!("--remote-debugging-port={}", adom_e2e::free_port()),
    );
    open(json!({ "nativeBrowser": "chromium", "nativeProfile": "Default", "url": site.url("login") })).ok();
    browse(&rig, "open_tab", json!({ "url": site.url("address") })).ok();
    assert_eq!(
        browse(&rig, "list_tabs", json!({})).column("tabs", "url"),
        [site.url("login"), site.url("address")]
    );
    rig.desktop.owner(&["revoke", "execute"]);
    browse(&rig, "snapshot", json!({})).fails("reason_required");
    browse(&rig, "close_window", json!({})).ok();
    assert!(is_alive(with_port.pid));
}

#[test]
fn a_covered_browser_asks_for_attention_or_comes_forward() {
    let rig = Rig::with_screen("1280x800");
    browse(&rig, "open_window", json!({})).ok();
    let hwnd = wait_for("its window", || rig.windows().pop())["hwnd"].clone();
    let cover = rig.open("Cover", "xterm -T Cover -e sleep 300");
    cover.call("desktop_bring_to_front", json!({})).ok();
    browse(&rig, "alert_window", json!({})).ok();
    assert!(
        rig.agent
            .shell(&format!("xprop -id {hwnd}"))
            .contains("DEMANDS_ATTENTION")
    );
    browse(&rig, "focus_window", json!({})).ok();
    wait_until("the browser", || {
        rig.windows()
            .iter()
            .any(|window| window["hwnd"] == hwnd && window["focused"] == true)
    });
}

#[test]
fn a_browser_that_ignores_its_debugging_flag_is_named_and_ended() {
    let rig = Rig::with(&[], |desktop| {
        adom_e2e::write_script(
            desktop.path("bin/chromium"),
            "[ $1 = --version ] && exit; echo $$ > ~/pid; exec /bin/sleep 300 3<&- 4>&-",
        );
        desktop.env.push(("PATH", desktop.path("bin").display().to_string()));
    });
    browse(&rig, "open_window", json!({}))
        .fails("browser_launch_failed")
        .says("chromium");
    let pid = crate::support::pid_in(&rig.desktop, "pid");
    wait_until("it to end", || !is_alive(pid));
}

#[test]
fn with_no_browser_one_is_fetched_with_consent() {
    let site = Site::start();
    let rig = Rig::with(&[], |desktop| {
        desktop.env.extend([
            ("PATH", "/nowhere".into()),
            ("ADOM_CHROME_VERSIONS", site.url("versions.json")),
        ])
    });
    assert_eq!(browse(&rig, "readiness", json!({})).ok()["ready"], false);
    browse(&rig, "open_window", json!({}))
        .fails("browser_not_installed")
        .says("browser_install");
    browse(&rig, "install", json!({})).fails("reason_required");

    // It is laid out as Google's are, and runs the system's Chromium.
    write(
        site.path("chrome-linux64/chrome"),
        "#!/bin/sh\nPATH=/usr/bin:/bin exec chromium \"$@\"\n",
    );
    assert!(
        Command::new("sh")
            .args(["-ec", "chmod +x */chrome; /usr/bin/python3 -m zipfile -c c.zip chrome-linux64"])
            .current_dir(site.path(""))
            .status()
            .unwrap()
            .success()
    );
    write(site.path("versions.json"), json!({ "channels": { "Stable": { "version": "150.0", "downloads": { "chrome": [{ "platform": "linux64", "url": "c.zip" }] } } } }).to_string());
    rig.desktop.owner(&["grant", "execute,private"]);
    assert_eq!(browse(&rig, "install", json!({})).ok()["version"], "150.0");
    assert!(
        browse(&rig, "fetch_url", json!({ "url": site.url("versions.json") }))
            .ok()
            .text("body")
            .contains("Stable")
    );
    assert_eq!(browse(&rig, "list_windows", json!({}))["windows"], json!([]));
}
