//! Signing in with a password that the owner has saved, or that the agent types.

use adom_e2e::{Keychain, Reply, Rig, Site, wait_for, wait_until};
use serde_json::{Value, json};

use super::support::{click, eval, navigate, page_text, wait_for_text};

/// It has characters that each encoding must escape.
const PASSWORD: &str = "Tr0ub4dor &\"é+";
/// The part of the password that is the same in every encoding.
const PLAIN_PART: &str = "Tr0ub4dor";

struct Scene {
    rig: Rig,
    site: Site,
    other_site: Site,
}

#[test]
fn a_saved_password_reaches_its_own_site_and_no_verb() {
    let keychain = Keychain::unlocked();
    let rig = Rig::with(&[], |desktop| keychain.serve(desktop));
    let scene = Scene { rig, site: Site::sign_in(), other_site: Site::sign_in() };
    let Rig { agent, desktop, .. } = &scene.rig;
    // The sites are on the owner's loopback. Not even these grants cover a sign-in.
    desktop.owner(&["grant", "private,execute"]);
    desktop
        .try_save_sign_in("shop", &scene.site.url("login"), PASSWORD)
        .unwrap();

    let origin = format!("http://127.0.0.1:{}", scene.site.port);
    let listed = agent.run(&["credential_list"]).ok();
    assert_eq!(listed["credentials"], json!([{ "name": "shop", "origins": [origin] }]));
    assert!(keychain.contents().contains(PASSWORD));
    agent
        .call("browser_open_window", json!({ "url": scene.site.url("") }))
        .ok();

    scene.a_denial_fills_nothing();
    scene.the_page_holds_only_a_stand_in_and_the_site_gets_the_password();
    scene.a_frame_and_a_script_of_the_site_can_sign_in();
    scene.other_origins_are_refused_unasked();
    scene.a_page_that_a_script_could_reach_is_refused();
    scene.a_script_cannot_send_it_elsewhere();
    scene.an_echo_and_a_redirect_give_nothing_away();
    scene.a_typed_password_is_not_repeated();
    scene.a_short_password_is_not_repeated_however_it_was_typed();
    scene.a_page_that_a_script_stored_is_refused();
    scene.raw_commands_and_the_agents_own_servers_are_kept_apart();

    assert!(!scene.other_site.log().contains("received"));
    desktop.assert_never_stored(PLAIN_PART);
    desktop.owner(&["credential", "remove", "shop"]);
    assert_eq!(keychain.contents(), "");
}

#[test]
fn a_sign_in_is_saved_only_in_a_keychain_and_outlasts_its_absence() {
    let mut keychain = Keychain::absent();
    let rig = Rig::with(&[], |desktop| keychain.serve(desktop));
    let save = |password| rig.desktop.try_save_sign_in("shop", "example.com", password);
    let names = || rig.agent.run(&["credential_list"]).ok().column("credentials", "name");

    assert!(save("first-secret").unwrap_err().contains("no keychain"));
    assert!(names().is_empty());
    keychain.start_unlocked();
    save("first-secret").unwrap();

    keychain.start_locked();
    assert!(save("second-secret").unwrap_err().contains("locked"));
    rig.desktop.try_owner(&["credential", "remove", "shop"]).unwrap_err();
    assert_eq!(names(), ["shop"]);

    keychain.start_unlocked();
    assert!(keychain.contents().contains("first-secret"));
    save("second-secret").unwrap();
    let contents = keychain.contents();
    assert!(contents.contains("second-secret") && !contents.contains("first-secret"));
    rig.desktop.assert_never_stored("-secret");
}

fn fill_args() -> Value {
    json!({ "role": "edit", "name": "Password", "credential": "shop", "reason": "Sign in." })
}

impl Scene {
    fn open(&self, page: &str) {
        navigate(&self.rig.agent, &self.site.url(page));
    }

    /// Opens a page, and fills the sign-in in with the owner's approval.
    fn fill(&self, page: &str) {
        self.open(page);
        let call = self.rig.agent.begin("browser_fill", fill_args());
        self.rig.desktop.answer(&["approve"]);
        call.finish().ok();
    }

    fn try_fill(&self) -> Reply {
        self.rig.agent.call("browser_fill", fill_args())
    }

    fn times_received(&self) -> usize {
        self.site.log().matches(PASSWORD).count()
    }

    /// Submits the form, and waits until the browser says that it stopped the request for `cause`.
    fn submit_in_vain(&self, cause: &str) {
        let agent = &self.rig.agent;
        let earlier_count = self.times_received();
        let mut reply = agent.call("browser_click", json!({ "name": "Sign in" })).ok();
        wait_until(cause, || {
            let is_reported = reply["failed"].to_string().contains(cause);
            reply = agent.call("browser_press_key", json!({ "key": "Escape" }));
            is_reported
        });
        wait_for_text(agent, "ERR_ACCESS_DENIED");
        assert_eq!(self.times_received(), earlier_count);
    }

    fn a_denial_fills_nothing(&self) {
        let Rig { agent, desktop, .. } = &self.rig;
        let call = agent.begin("browser_fill", fill_args());

        // The bridge's own request is in the activity log, but its reply is not the agent's.
        let waiting = wait_for("the bridge's request", || {
            let log = agent.call("activity_list", json!({ "text": "bridge_sign_in" })).ok();
            log.column("activity", "callId").pop()
        });
        agent
            .call("get_deferred_result", json!({ "callId": waiting }))
            .fails("forbidden");
        let prompt = desktop.answer(&["deny"]);

        assert_eq!(prompt["needs"], json!(["credential: shop"]));
        call.finish().fails("denied");
        assert_eq!(eval(agent, "document.forms[0].pw.value"), "");
    }

    fn the_page_holds_only_a_stand_in_and_the_site_gets_the_password(&self) {
        let agent = &self.rig.agent;
        self.fill("");

        let shown = eval(agent, "const { pw } = document.forms[0]; pw.type = 'text'; pw.value");
        let snapshot = agent.run(&["browser_snapshot"]).ok().text("snapshot");
        assert!(snapshot.contains(shown.as_str().unwrap()) && !snapshot.contains(PLAIN_PART));

        self.fill("");
        click(agent, "Sign in");

        wait_for_text(agent, "session=brief");
        assert!(self.site.log().contains(&format!("received /session ada {PASSWORD}")));
    }

    fn a_frame_and_a_script_of_the_site_can_sign_in(&self) {
        let agent = &self.rig.agent;
        self.fill("frame?src=/");
        click(agent, "Sign in");
        wait_until("the frame's sign-in", || self.times_received() == 2);

        self.fill("application");
        click(agent, "Sign in");
        wait_for_text(agent, "Answer");
        assert_eq!(self.times_received(), 3);

        // That site repeats the password in its answer.
        assert!(!page_text(agent).contains(PLAIN_PART));
        let requests = agent.call("browser_network", json!({ "filter": "/api" })).ok();
        let request_id = requests.column("entries", "requestId").pop();
        let response = agent.call("browser_network", json!({ "requestId": request_id })).ok();
        assert!(response.text("body").contains("Aa1-"));
    }

    fn other_origins_are_refused_unasked(&self) {
        let own = self.site.url("");
        let other = self.other_site.url("");
        for url in [
            other.clone(),
            format!("{own}frame?src={other}"),
            format!("{other}frame?src={own}"),
            format!("{own}?action={other}"),
        ] {
            navigate(&self.rig.agent, &url);
            self.try_fill().fails("credential_wrong_origin");
        }
    }

    fn a_page_that_a_script_could_reach_is_refused(&self) {
        let agent = &self.rig.agent;
        self.open("");
        eval(agent, "document.forms[0].action = '/comment'");
        self.try_fill().fails("credential_unsafe");

        // A new document is not enough, if a script wrote it.
        eval(agent, "location = 'javascript:\"Made up <input type=password title=Password>\"'");
        wait_for_text(agent, "Made up");
        self.try_fill().fails("credential_unsafe");

        // Nor is a page from the server, while another tab that has run a script can reach it.
        self.open("");
        eval(agent, "document.querySelector('button').onclick = () => !open('/home')");
        click(agent, "Sign in");
        let tabs = wait_for("the second tab", || {
            let tabs = agent.run(&["browser_list_tabs"]).ok()["tabs"].clone();
            tabs.get(1).is_some().then_some(tabs)
        });
        self.open("");
        self.try_fill().fails("credential_unsafe");
        agent
            .call("browser_close_tab", json!({ "tabId": tabs[1]["tabId"] }))
            .ok();
    }

    fn a_script_cannot_send_it_elsewhere(&self) {
        let agent = &self.rig.agent;
        let to_other_site = format!("form.action = '{}'", self.other_site.url(""));
        for (script, cause) in [
            (to_other_site.as_str(), "not for that origin"),
            ("form.action = '/comment'", "a script has run"),
            ("form.user.value = form.pw.value; form.pw.value = 'x'", "a script has run"),
            ("form.user.name = 'comment'", "a script has run"),
            ("form.enctype = 'multipart/form-data'", "a script has run"),
            ("form.method = 'get'", "not one value"),
        ] {
            self.fill("");
            eval(agent, &format!("const form = document.forms[0]; {script}"));
            self.submit_in_vain(cause);
        }
    }

    fn an_echo_and_a_redirect_give_nothing_away(&self) {
        let agent = &self.rig.agent;
        let earlier_count = self.times_received();
        self.fill("?action=/forward?/echo");
        click(agent, "Sign in");
        wait_for_text(agent, "You sent Aa1-");
        assert_eq!(self.times_received(), earlier_count + 1);

        // A reload sends the form again, but no longer with the password.
        agent.run(&["browser_reload"]);
        assert_eq!(self.times_received(), earlier_count + 1);

        self.fill(&format!("?action=/forward?{}", self.other_site.url("")));
        self.submit_in_vain("redirected it to another origin");
    }

    fn a_typed_password_is_not_repeated(&self) {
        let Rig { agent, desktop, .. } = &self.rig;
        let url = self.site.url("").replace("://", "://ada:in-the-url@");
        let page = agent.call("browser_navigate", json!({ "url": url })).ok();
        assert!(!page.text("url").contains("in-the-url"));

        let fill = json!({ "name": "Password", "value": "typed-by-agent" });
        let read = json!({ "expr": "[document.forms[0].pw.value, document.URL]" });
        let steps = json!([
            { "verb": "browser_fill", "args": fill },
            { "verb": "browser_eval", "args": read },
            { "verb": "browser_cookies" },
        ]);
        let batch = agent.call("batch", json!({ "calls": steps })).ok();
        assert_eq!(batch["results"][1]["result"][0], "•••");
        assert!(batch["results"][2].to_string().contains("lasting-9c1e"));
        for secret in ["typed-by-agent", "lasting-9c1e"] {
            desktop.assert_never_stored(secret);
        }
        assert!(!desktop.owner(&["log"]).to_string().contains("in-the-url"));
    }

    fn a_short_password_is_not_repeated_however_it_was_typed(&self) {
        let Rig { agent, desktop, .. } = &self.rig;
        let keys = ["z", "q", "x", "j", "k", "Tab"];
        for (verb, mut args) in [
            ("browser_fill", json!({ "text": "sunshine" })),
            ("browser_input_dispatch", json!({ "type": "type", "text": "moonbeam" })),
            ("browser_press_key", json!({ "keys": keys })),
        ] {
            self.open("frame?src=/");
            args["name"] = "Password".into();
            agent.call(verb, args).ok();
            let read = "const { value } = frames[0].document.forms[0].pw; [value, `Is ${value}.`]";
            assert_eq!(eval(agent, read), json!(["•••", "Is •••."]), "{verb}");
        }
        for secret in ["sunshine", "moonbeam", "zqxjk"] {
            desktop.assert_never_stored(secret);
        }
    }

    fn a_page_that_a_script_stored_is_refused(&self) {
        let agent = &self.rig.agent;
        self.open("");
        let store_page = "await navigator.serviceWorker.register('/worker.js');
            await navigator.serviceWorker.ready;
            const html = '<form method=post action=/comment><input type=password title=Password>';
            const page = new Response(html, { headers: { 'Content-Type': 'text/html' } });
            await (await caches.open('pages')).put('/stored', page)";
        eval(agent, store_page);

        agent
            .call("browser_open_tab", json!({ "url": self.site.url("stored") }))
            .ok();
        self.try_fill().fails("credential_unsafe").error_contains("storage");

        let earlier_count = self.times_received();
        self.fill("stored");
        click(agent, "Sign in");
        wait_until("the sign-in", || self.times_received() == earlier_count + 1);
        assert!(!self.site.log().contains("/comment"));
    }

    fn raw_commands_and_the_agents_own_servers_are_kept_apart(&self) {
        let agent = &self.rig.agent;
        let raw_command = json!({ "method": "Page.enable" });
        agent
            .call("browser_cdp", raw_command.clone())
            .fails("credential_unsafe");
        agent.run(&["browser_close_window"]).ok();

        let window = json!({ "url": self.site.url(""), "from": "agent" });
        agent.call("browser_open_window", window).ok();
        self.try_fill()
            .fails("credential_unsafe")
            .error_contains("your machine");
        agent.call("browser_cdp", raw_command).ok();
        self.try_fill()
            .fails("credential_unsafe")
            .error_contains("browser_cdp");
    }
}
