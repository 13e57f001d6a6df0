//! A profile's cookies, as the keychain comes, locks and goes.

use adom_e2e::{Keychain, Rig, Site, names_in};
use serde_json::json;

use super::support::{click, navigate, page_text, wait_for_text};

/// Chromium begins each encrypted cookie with one of these, according to where its key is.
const KEY_IS_PUBLIC: &str = "v10";
const KEY_IS_IN_KEYCHAIN: &str = "v11";

#[test]
fn a_profiles_cookies_move_into_a_keychain_that_comes_later_and_outlast_its_absence() {
    let mut keychain = Keychain::absent();
    let rig = Rig::with(&[], |desktop| keychain.serve(desktop));
    let Rig { agent, desktop, .. } = &rig;
    desktop.owner(&["grant", "private"]);
    let site = Site::sign_in();
    let open =
        || agent.call("browser_open_window", json!({ "profile": "work", "url": site.url("home") }));
    let check_signed_in = || {
        open().ok();
        let page = page_text(agent);
        assert!(page.contains("session=brief") && page.contains("remember=lasting"), "{page}");
        agent.run(&["browser_close_window"]).ok();
    };

    // With no keychain, the profile is made just as release 0.1.0 made it.
    open().ok();
    navigate(agent, &site.url(""));
    click(agent, "Sign in");
    wait_for_text(agent, "session=brief");
    agent.run(&["browser_close_window"]).ok();
    assert_eq!(cookie_keys(&rig), [KEY_IS_PUBLIC; 2]);

    keychain.start_unlocked();
    check_signed_in();
    assert_eq!(cookie_keys(&rig), [KEY_IS_IN_KEYCHAIN; 2]);

    keychain.start_locked();
    open().fails("keychain_unavailable");
    keychain.stop();
    open().fails("keychain_unavailable");

    keychain.start_unlocked();
    check_signed_in();
}

/// Returns how each cookie in the profile's file is encrypted.
fn cookie_keys(rig: &Rig) -> Vec<String> {
    let profiles = rig.desktop.path(".adom/bridge-data/browser/profiles");
    let profile = profiles.join(&names_in(&profiles)[0]).join("work/Default");
    assert!(!profile.join("Cookies.unconverted").exists());

    let script = "import sqlite3, sys
for (value,) in sqlite3.connect(sys.argv[1]).execute('SELECT encrypted_value FROM cookies'):
    print(value[:3].decode())";
    let mut python = rig.desktop.program("python3".into(), &["-c", script]);
    let printed = adom_e2e::stdout_of(python.arg(profile.join("Cookies")));
    printed.lines().map(str::to_owned).collect()
}
