//! A short run of the model test. `cargo xtask model` does the long run.
//!
//! The model test makes random histories of file calls, and compares each outcome with a simple
//! reference implementation. Its source is in `e2e/src/bin/model`.

use std::process::Command;

use adom_e2e::{executable, stdout_of};
use serde_json::Value;

const HISTORY_COUNT: u32 = 100;
const FIRST_SEED: u32 = 1;

/// How often each kind of trouble must come up for the run to have tested it.
const MIN_OCCURRENCES: u64 = 5;

#[test]
fn random_histories_with_kills_and_full_disks_agree_with_the_reference() {
    let mut model = Command::new(executable("model"));
    model.args([HISTORY_COUNT.to_string(), FIRST_SEED.to_string()]);

    let counts: Value = serde_json::from_str(&stdout_of(&mut model)).unwrap();

    assert_eq!(counts["histories"], HISTORY_COUNT);
    let troubles = ["calls that were killed", "calls that met a full disk", "syncs with conflicts"];
    for trouble in troubles {
        let count = counts[trouble].as_u64().unwrap_or(0);
        assert!(count >= MIN_OCCURRENCES, "too few {trouble}: {counts}");
    }
}
