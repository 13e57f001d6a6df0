//! The verbs that use Autodesk Platform Services (APS), the cloud where Fusion keeps its files.
//!
//! They run on the stand-in in `fixtures/fusion/aps.py`. Each scenario is a test of its own. One
//! more test runs them all again, to check the traffic against Autodesk's OpenAPI descriptions.

use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::Command;

use adom_e2e::{
    Keychain, Reply, Rig, Site, free_port, python, read, sha256, signal, write, write_large,
    write_script,
};
use serde_json::{Value, json};

use super::support::{fixture, start_rig_with};

/// An `xdg-open` script that plays the owner's browser, and consents to the sign-in at once.
///
/// It follows the redirect back to the bridge twice. The first request has a wrong code and a
/// forged `state`, and the second is the real one.
const CONSENTING_BROWSER: &str = r#"
redirect=$(curl -s -o /dev/null -w '%{redirect_url}' "$1")
curl -s "${redirect%%&state*}x&state=forged" "$redirect""#;

/// The argument that starts the stand-in without Autodesk's OpenAPI descriptions. It then does not
/// check the traffic against them.
const NO_DESCRIPTIONS: Option<&str> = None;

#[test]
fn a_refresh_token_is_spent_once_however_many_calls_need_it() {
    check_token_refresh(&Cloud::start(NO_DESCRIPTIONS));
}

#[test]
fn the_tokens_move_under_a_keychain_that_comes_later_and_outlast_its_absence() {
    let mut keychain = Keychain::absent();
    let cloud = Cloud::start_with(NO_DESCRIPTIONS, Some(&keychain));
    let Rig { agent, desktop, .. } = &cloud.rig;
    let token_file = || desktop.read(".adom/aps_tokens.json");
    // With no keychain, the file is just as release 0.1.0 wrote it.
    assert!(token_file().contains("refresh_token"));

    keychain.start_unlocked();
    agent.run(&["aps_hubs"]).ok();
    let sealed = token_file();
    assert!(!sealed.contains("_token"), "{sealed}");
    assert!(keychain.contents().contains("Autodesk sign-in"));

    signal(keychain.pid(), "STOP");
    let while_hung = agent.run(&["aps_hubs"]);
    signal(keychain.pid(), "CONT");
    while_hung.fails("keychain_unavailable");
    keychain.start_locked();
    agent.run(&["aps_hubs"]).fails("keychain_unavailable");
    agent.run(&["aps_auth"]).fails("keychain_unavailable");
    keychain.stop();
    agent.run(&["aps_hubs"]).fails("keychain_unavailable");
    agent.run(&["aps_auth"]).fails("keychain_unavailable");
    assert_eq!(token_file(), sealed);

    keychain.start_unlocked();
    cloud.fail_once(Fault::ExpiredAccessToken);
    agent.run(&["aps_projects"]).ok();
    let renewed = token_file();
    assert!(renewed != sealed && !renewed.contains("_token"), "{renewed}");
    agent.run(&["aps_hubs"]).ok();
}

#[test]
fn a_search_ignores_letter_case_and_says_when_it_is_incomplete() {
    check_searching(&Cloud::start(NO_DESCRIPTIONS));
}

#[test]
fn files_are_uploaded_in_parts_downloaded_whole_and_deleted_only_when_confirmed() {
    check_file_management(&Cloud::start(NO_DESCRIPTIONS));
}

#[test]
#[cfg_attr(not(has_aps_openapi), ignore = "needs ADOM_APS_OPENAPI")]
fn every_request_and_response_matches_autodesks_openapi_descriptions() {
    let descriptions = std::env::var("ADOM_APS_OPENAPI").expect("ADOM_APS_OPENAPI is not set");
    let cloud = Cloud::start(Some(&descriptions));
    let found_none = cloud.service.log().contains("with 0 descriptions");
    assert!(!found_none, "{descriptions} has no .yaml file");

    check_searching(&cloud);
    check_file_management(&cloud);
    // This comes last because it ends signed out.
    check_token_refresh(&cloud);

    let mismatches = cloud.logged_lines_with("MISMATCH");
    assert!(mismatches.is_empty(), "{mismatches:#?}");
}

fn check_token_refresh(cloud: &Cloud) {
    let agent = &cloud.rig.agent;
    let token_file = cloud.rig.desktop.path(".adom/aps_tokens.json");
    let mode = token_file.metadata().unwrap().permissions().mode();
    assert_eq!(mode & 0o7777, 0o600);

    let tokens_before_refresh = expire_access_token(&token_file);
    let mut calls = Vec::new();
    for _ in 0..8 {
        calls.push(agent.begin("aps_hubs", json!({})));
    }
    for call in calls {
        assert_eq!(call.finish().ok().column("hubs", "name"), ["Team"]);
    }
    let token_requests = cloud.logged_lines_with("POST /authentication/v2/token");
    assert_eq!(token_requests.len(), 2, "one to sign in, and one to refresh");

    // A restarted bridge has the new refresh token, and uses it when the service refuses a request.
    agent.call("bridge_kill", json!({ "name": "fusion" })).ok();
    cloud.fail_once(Fault::ExpiredAccessToken);
    let projects = agent.run(&["aps_projects"]).ok();
    assert_eq!(projects.column("projects", "name"), ["Main", "Big"]);

    agent
        .call("read_file", json!({ "path": token_file }))
        .fails("human_only");

    // The old refresh token has been spent, so going back to it signs the owner out.
    write(&token_file, tokens_before_refresh);
    agent.run(&["aps_hubs"]).fails("aps_not_signed_in");
    assert_eq!(agent.run(&["aps_status"]).ok()["signedIn"], false);
}

/// Marks the stored access token as expired, and returns the file's new content.
fn expire_access_token(token_file: &Path) -> String {
    let mut tokens: Value = serde_json::from_str(&read(token_file)).unwrap();
    tokens["expires_at"] = 0.into();
    write(token_file, tokens.to_string());
    tokens.to_string()
}

fn check_searching(cloud: &Cloud) {
    let agent = &cloud.rig.agent;

    // The project "Main" has five files, two of them chargers. The project "Big" has a third
    // charger.
    cloud.fail_once(Fault::RateLimit);
    let in_main = agent
        .call("aps_search", json!({ "query": "Charger", "projectName": "Main" }))
        .ok();
    assert_eq!(in_main.column("results", "name"), ["Qi CHARGER.f3d", "charger case.step"]);
    assert_eq!(in_main["searchComplete"], true);
    assert!(cloud.service.log().contains(" 429 "), "the rate limit was not met");

    // The project "Big" has more pages of files than the service will return.
    let everywhere = agent.call("fusion_aps_search", json!({ "query": "Charger" })).ok();
    assert_eq!(everywhere["count"], 3);
    assert_eq!(everywhere["searchComplete"], false);

    let limited = agent
        .call("fusion_aps_search", json!({ "query": "über", "maxProjects": 1 }))
        .ok();
    assert_eq!(limited["searchComplete"], false);

    let unknown_project = json!({ "query": "x", "projectName": "None" });
    agent.call("fusion_aps_search", unknown_project).fails("not_found");

    let listing = cloud.call_in_folder("fusion_aps_browse", json!({})).ok();
    assert_eq!(listing["total"], 5);
}

fn check_file_management(cloud: &Cloud) {
    a_folder_is_created_once(cloud);

    // Nine mebibytes make more than one part of an upload.
    let large_file = cloud.rig.desktop.path("Downloads/a b.step");
    let checksum = write_large(&large_file, 9);
    cloud.fail_once(Fault::ExpiredSignedUrl);
    let uploaded = cloud
        .call_in_folder("fusion_aps_upload", json!({ "filePath": large_file }))
        .ok();
    let item_id = &uploaded["id"];

    a_second_upload_makes_a_second_version(cloud, item_id);
    the_first_version_is_downloaded_whole(cloud, item_id, &checksum);
    a_download_is_converted(cloud, item_id);
    files_are_deleted_only_by_name_and_when_confirmed(cloud);
}

fn a_folder_is_created_once(cloud: &Cloud) {
    let args = json!({ "folderName": "New" });

    let first = cloud.call_in_folder("fusion_aps_create_folder", args.clone()).ok();
    let second = cloud.call_in_folder("fusion_aps_create_folder", args).ok();

    assert_eq!(first["created"], true);
    assert_eq!(second["created"], false);
}

fn a_second_upload_makes_a_second_version(cloud: &Cloud, item_id: &Value) {
    let file = write(cloud.rig.agent.path("a b.step"), "second");

    let uploaded = cloud
        .call_in_folder("fusion_aps_upload", json!({ "agentFiles": [file] }))
        .ok();

    assert_eq!(uploaded["version"], 2);
    let by_name = json!({ "fileName": "A B.step" });
    let versions = cloud.call_in_folder("fusion_aps_versions", by_name.clone()).ok();
    assert_eq!(versions.column("versions", "version"), ["2", "1"]);
    let info = cloud.call_in_folder("fusion_aps_file_info", by_name).ok();
    assert_eq!(info["id"], *item_id);
    let recent = cloud.call_in_folder("fusion_aps_recent", json!({ "limit": 1 })).ok();
    assert_eq!(recent["results"][0]["id"], *item_id);
}

fn the_first_version_is_downloaded_whole(cloud: &Cloud, item_id: &Value, checksum: &str) {
    let folder = cloud.rig.agent.path("out");

    let args = json!({ "itemId": item_id, "version": 1, "saveTo": folder });
    cloud.call_in_folder("fusion_aps_download", args).ok();

    assert_eq!(sha256(&folder.join("a b.step")), checksum);
}

fn a_download_is_converted(cloud: &Cloud, item_id: &Value) {
    let args = json!({ "itemId": item_id, "format": "iges", "outputPath": "~/Downloads/a.iges" });

    cloud.call_in_folder("fusion_aps_download", args).ok();

    assert_eq!(cloud.rig.desktop.read("Downloads/a.iges"), "as iges");
}

fn files_are_deleted_only_by_name_and_when_confirmed(cloud: &Cloud) {
    let clean_up = |args| cloud.call_in_folder("fusion_cleanup_cloud_files", args);
    // A clean-up that gives no name to look for is refused.
    clean_up(json!({ "confirm": true })).fails("invalid_args");

    let preview = clean_up(json!({ "nameContains": "TEST", "confirm": false })).ok();
    let deleted = clean_up(json!({ "nameContains": "TEST", "confirm": true })).ok();
    let remaining = clean_up(json!({ "nameContains": "TEST", "confirm": false })).ok();

    assert_eq!(preview["count"], 2);
    assert_eq!(deleted["count"], 2);
    assert_eq!(remaining["count"], 0);
    let found = cloud
        .call_in_folder("fusion_aps_search", json!({ "query": "test" }))
        .ok();
    assert_eq!(found["count"], 0);
}

/// A rig whose owner has signed in to the stand-in for APS.
struct Cloud {
    rig: Rig,
    service: Site,
}

/// A way in which the service can be told to refuse one request.
enum Fault {
    RateLimit,
    ExpiredAccessToken,
    ExpiredSignedUrl,
}

impl Cloud {
    /// Starts the service and signs in. Given the folder of Autodesk's OpenAPI files, the service
    /// logs "MISMATCH" for each request or response that departs from them.
    fn start(descriptions: Option<&str>) -> Self {
        let no_keychain = None;
        Self::start_with(descriptions, no_keychain)
    }

    fn start_with(descriptions: Option<&str>, keychain: Option<&Keychain>) -> Self {
        let script = fixture("aps.py");
        let mut args = vec![script.to_str().unwrap()];
        args.extend(descriptions);
        let service = Site::serve(Command::new(python()), &args);

        let rig = start_rig_with(&[], |desktop| {
            write_script(desktop.path("bin/xdg-open"), CONSENTING_BROWSER);
            let path = format!("{}:/usr/bin:/bin", desktop.path("bin").display());
            desktop.env.push(("PATH", path));
            if let Some(keychain) = keychain {
                keychain.serve(desktop);
            }
        });

        let cloud = Self { rig, service };
        cloud.configure_and_sign_in();
        cloud
    }

    fn configure_and_sign_in(&self) {
        let Rig { agent, desktop, .. } = &self.rig;
        assert_eq!(agent.run(&["aps_status"]).ok()["configured"], false);
        agent.run(&["aps_hubs"]).fails("aps_not_configured");

        desktop.configure("aps_url", json!(self.service.url("")));
        desktop.configure("aps_client_id", json!("client"));
        desktop.configure("aps_callback_port", json!(free_port()));
        agent.run(&["aps_hubs"]).fails("aps_not_signed_in");

        agent.run(&["aps_auth"]).ok();
    }

    /// Calls a verb on the folder "Boards & Co" of the project "Main", both named in lower case.
    #[track_caller]
    fn call_in_folder(&self, verb: &str, mut args: Value) -> Reply {
        args["projectName"] = "main".into();
        args["folderPath"] = "boards & co".into();
        self.rig.agent.call(verb, args)
    }

    /// Makes the service refuse the next request that `fault` applies to.
    fn fail_once(&self, fault: Fault) {
        let trigger_file = match fault {
            Fault::RateLimit => "limit",
            Fault::ExpiredAccessToken => "expire",
            Fault::ExpiredSignedUrl => "lapse",
        };
        write(self.service.path(trigger_file), "");
    }

    fn logged_lines_with(&self, text: &str) -> Vec<String> {
        let log = self.service.log();
        let lines = log.lines().filter(|line| line.contains(text));
        lines.map(str::to_owned).collect()
    }
}

impl Drop for Cloud {
    /// Fails the test if a request made the service raise a Python exception.
    fn drop(&mut self) {
        let errors = self.logged_lines_with("Error");
        if std::thread::panicking() {
            eprintln!("The service's errors: {errors:#?}");
            return;
        }
        assert!(errors.is_empty(), "{errors:#?}");
    }
}
