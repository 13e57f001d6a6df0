//! Searching and walking the cloud's folders through Fusion, which can keep it busy for long.

use adom_e2e::{Picture, Reply, stdout_of, wait_for, wait_until};
use serde_json::json;

use super::stand_in::{Fusion, WINDOW_SIZE};

/// While this file is in the owner's home, the stand-in hangs in listing its folder "Slow".
const HANG_FILE: &str = "fusion-is-slow";

#[test]
fn a_slow_walk_shows_as_busy_and_can_be_cancelled_and_a_search_says_if_it_is_incomplete() {
    let fusion = Fusion::running();

    a_search_is_incomplete_only_at_a_limit(&fusion);
    a_slow_walk_keeps_fusion_busy_until_it_is_cancelled(&fusion);
    a_search_stops_at_its_timeout(&fusion);
    a_watched_walk_prints_its_progress(&fusion);
}

fn a_search_is_incomplete_only_at_a_limit(fusion: &Fusion) {
    let search = |args| fusion.call_ok("fusion_search_cloud_files", args);

    // `stand_in.rs` lists the cloud's files. Five have "amp" in their names, ignoring letter case.
    let unlimited = search(json!({ "query": "aMp", "recursive": true }));
    assert_eq!(unlimited["totalFound"], 5);
    assert_eq!(unlimited["searchComplete"], true);

    for limit in ["maxDepth", "maxFolders", "maxResults"] {
        let limited = search(json!({ "query": "amp", "recursive": true, limit: 1 }));
        assert!(limited["totalFound"].is_u64(), "{limit}");
        assert_eq!(limited["searchComplete"], false, "{limit}");
    }
}

fn a_slow_walk_keeps_fusion_busy_until_it_is_cancelled(fusion: &Fusion) {
    let hang_file = fusion.rig.desktop.write(HANG_FILE, "");
    // The call soon stops waiting, and the walk goes on without it.
    let walk = fusion.call("fusion_walk_cloud_tree", json!({ "waitSeconds": 0.1 }));
    wait_until("the walk to reach the slow folder", || {
        addin_status(fusion)["walkProgress"]["currentFolder"] == "Slow"
    });

    let refused = wait_for("Fusion to be busy", || {
        let reply = fusion.call("fusion_document_info", json!({}));
        if reply["errorCode"] == "main_thread_busy" {
            Some(reply)
        } else {
            None
        }
    });
    assert_eq!(refused["busyCommand"], "walk_cloud_tree");
    assert_eq!(refused["walkProgress"]["foldersVisited"], 2);

    // A screenshot needs nothing of Fusion's main thread.
    let screenshot = fusion.call_ok("fusion_screenshot_fusion", json!({}));
    assert_eq!(Picture::open(&screenshot.text("localSafePath")).size, WINDOW_SIZE);

    // Cancelling ends the walk, but Fusion is still stuck in listing the slow folder.
    fusion.call_ok("call_cancel", json!({ "callId": walk["callId"] }));
    wait_until("the walk to end", || addin_status(fusion)["busyCommand"] == "list_folder");

    std::fs::remove_file(hang_file).unwrap();
    wait_until("Fusion to be free", || addin_status(fusion)["busy"] == false);
}

fn a_search_stops_at_its_timeout(fusion: &Fusion) {
    let hang_file = fusion.rig.desktop.write(HANG_FILE, "");

    let args = json!({ "query": "amp", "recursive": true, "searchTimeout": 5 });
    let search = fusion.call_ok("fusion_search_cloud_files", args);

    assert_eq!(search["searchTimedOut"], true, "{search:?}");
    assert_eq!(search["searchComplete"], false, "{search:?}");
    let elapsed_seconds = search["costAnalysis"]["elapsedSeconds"].as_f64().unwrap();
    assert!(elapsed_seconds >= 5.0, "{search:?}");
    std::fs::remove_file(hang_file).unwrap();
}

fn a_watched_walk_prints_its_progress(fusion: &Fusion) {
    let mut watch = fusion
        .rig
        .agent
        .cli(&["watch", r#"{"command":"fusion_walk_cloud_tree"}"#]);

    let output = stdout_of(&mut watch);

    assert!(output.contains(r#""currentFolder""#), "{output}");
    let result = output.lines().last().unwrap();
    // The four folders are the project's root, Boards, Boards/Old and Slow.
    assert!(result.contains(r#""foldersVisited":4"#), "{output}");
}

#[track_caller]
fn addin_status(fusion: &Fusion) -> Reply {
    fusion.call_ok("fusion_addin_status", json!({}))
}
