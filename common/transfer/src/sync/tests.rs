//! Tests of planning, which run whole syncs on manifests and touch no disk.
//!
//! A manifest is the listing of a folder, and a baseline records how two folders stood when they
//! last agreed.

use std::collections::BTreeMap;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::*;
use crate::manifest::Manifest;
use crate::{EntryState, FileState, Sent, folders_above};

const FOLDER: EntryState = EntryState::Folder(Some(0o755));

fn file(size: u64, modified: i64) -> EntryState {
    EntryState::File(FileState { size, modified, mode: Some(0o644), changed: None })
}

/// Makes a manifest of `entries` and the folders that they are in.
fn manifest_of(entries: impl IntoIterator<Item = (String, EntryState)>) -> Manifest {
    let mut manifest = Manifest { root: Some(EntryState::Folder(None)), ..Manifest::default() };
    for (name, state) in entries {
        for folder in folders_above(&name) {
            manifest.entries.insert(folder.to_owned(), FOLDER);
        }
        manifest.entries.entry(name).or_insert(state);
    }
    manifest
}

fn files_named(names: &[&str]) -> Manifest {
    let size = 1;
    let modified = 1;
    manifest_of(names.iter().map(|name| (name.to_string(), file(size, modified))))
}

/// Generates folders from so few names and versions that two of them often overlap.
fn any_manifest() -> impl Strategy<Value = Manifest> {
    let state = prop_oneof![
        Just(FOLDER),
        "[xy]".prop_map(EntryState::Link),
        (0..4u64).prop_map(file_at_version),
    ];
    let name = "[ab](/[ab]){0,2}";
    let entry_count = 0..8;
    prop::collection::btree_map(name, state, entry_count).prop_map(manifest_of)
}

/// Makes a file that is both larger and newer at each later version.
fn file_at_version(version: u64) -> EntryState {
    let size = version;
    let modified = version as i64;
    file(size, modified)
}

/// Gives every file the same hash, since in these tests files of one size have one content.
fn equal_hashes(names: Vec<String>) -> Hashes {
    names.into_iter().map(|name| (name, String::new())).collect()
}

/// Plans a sync, and carries it out on the destination's manifest and on the baseline.
fn sync(
    source: &Manifest,
    destination: &mut Manifest,
    baseline: &mut Baseline,
    policy: Policy,
) -> Plan {
    let comparison = Comparison { source, destination, baseline, policy };
    let source_hashes = equal_hashes(comparison.to_hash_at_source());
    let destination_hashes = equal_hashes(comparison.to_hash_at_destination());
    let plan = comparison.plan(&source_hashes, &destination_hashes);

    let mut sent = BTreeMap::new();
    for name in &plan.orders.copy {
        sent.insert(name.clone(), Sent::without_content(source.entries[name].clone()));
    }
    *baseline = comparison.next_baseline(&plan, &sent, &Outcome::default());

    let cleared = plan.orders.clear.values().flatten();
    for name in plan.orders.remove.iter().chain(cleared) {
        destination.entries.remove(name);
    }
    for (name, item) in sent {
        destination.entries.insert(name, item.state);
    }
    plan
}

fn first_sync(source: &Manifest, destination: &Manifest, policy: Policy) -> Plan {
    sync(source, &mut destination.clone(), &mut Baseline::default(), policy)
}

fn deleting() -> Policy {
    Policy { delete: true, ..Policy::default() }
}

#[test]
fn what_the_source_ignores_or_withholds_is_never_removed() {
    let mut source = files_named(&[]);
    let top_folder = String::new();
    source.ignore_rules = Some(BTreeMap::from([
        (top_folder, "target/\n*.log\r\n".into()),
        ("src/".into(), "!keep.log\n/gen".into()),
    ]));
    source.withheld.insert(".git".into());
    source.withheld.insert("private".into());
    let destination = files_named(&[
        ".git/HEAD",
        "a.log",
        "gen",
        "private/key",
        "src/b.log",
        "src/gen",
        "src/keep.log",
        "target/deep/x",
    ]);

    let plan = first_sync(&source, &destination, deleting());

    // The source would ignore neither of these. The rule `/gen` matches only `src/gen`, and the
    // rule `!keep.log` makes an exception to `*.log`.
    assert_eq!(plan.orders.remove, ["gen", "src/keep.log"]);
}

#[test]
fn on_a_disk_that_ignores_case_the_old_spelling_goes_before_the_new_one_comes() {
    let source = files_named(&["README", "Src/a"]);
    let destination = Manifest { folds_names: true, ..files_named(&["Readme", "src/a"]) };

    let plan = first_sync(&source, &destination, Policy::default());
    assert_eq!(plan.conflicts, ["README", "Src"]);

    let orders = first_sync(&source, &destination, deleting()).orders;
    assert_eq!(orders.clear["README"], ["Readme"]);
    assert_eq!(orders.clear["Src"], ["src", "src/a"]);
    assert!(orders.remove.is_empty());
}

proptest! {
    #![proptest_config(Config {
        rng_seed: RngSeed::Fixed(10),
        failure_persistence: None,
        ..Config::default()
    })]

    #[test]
    fn a_second_sync_does_nothing_and_finds_the_same_conflicts(
        earlier_source in any_manifest(),
        source in any_manifest(),
        mut destination in any_manifest(),
        delete: bool,
        overwrite: bool,
    ) {
        let mut baseline = Baseline::default();
        // A sync into an empty folder leaves a baseline, against which `destination` looks edited.
        sync(&earlier_source, &mut files_named(&[]), &mut baseline, Policy::default());
        // The source's manifest may come from the other machine, as JSON.
        let json = serde_json::to_string(&source).unwrap();
        let source: Manifest = serde_json::from_str(&json).unwrap();
        let policy = Policy { delete, overwrite, ..Policy::default() };

        let first = sync(&source, &mut destination, &mut baseline, policy);
        if delete && first.conflicts.is_empty() {
            prop_assert_eq!(&destination.entries, &source.entries);
        }
        if overwrite {
            prop_assert!(first.conflicts.is_empty());
        }

        let second = sync(&source, &mut destination, &mut baseline, policy);
        prop_assert!(second.orders.copy.is_empty(), "{:?}", second.orders);
        prop_assert!(second.orders.remove.is_empty(), "{:?}", second.orders);
        prop_assert_eq!(second.conflicts, first.conflicts);
    }
}
