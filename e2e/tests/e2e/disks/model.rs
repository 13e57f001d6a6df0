//! A short run of the model test. `cargo xtask model` is the long one.

use std::process::Command;

use adom_e2e::{executable, printed};
use serde_json::Value;

#[test]
fn random_histories_with_kills_and_full_disks_agree_with_the_reference() {
    let tally: Value =
        serde_json::from_str(&printed(Command::new(executable("model")).args(["100", "1"])))
            .unwrap();
    assert_eq!(tally["histories"], 100);
    for ending in ["calls that were killed", "calls that met a full disk", "syncs with conflicts"] {
        assert!(tally[ending].as_u64().is_some_and(|count| count >= 5), "{tally}");
    }
}
