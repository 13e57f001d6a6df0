use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::*;
use crate::manifest::{FileStamp, Stamp, Subtrees};
use crate::{Sent, folders_above};

fn file(size: u64, modified: i64) -> Stamp {
    Stamp::File(FileStamp { size, modified, mode: Some(0o644), changed: None })
}

/// Makes a manifest of `entries` and the folders that they are in.
fn manifest_of(entries: impl IntoIterator<Item = (String, Stamp)>) -> Manifest {
    let mut manifest = Manifest { root: Some(Stamp::Folder(None)), ..Manifest::default() };
    for (name, stamp) in entries {
        for folder in folders_above(&name) {
            manifest.entries.insert(folder.to_owned(), Stamp::Folder(Some(0o755)));
        }
        manifest.entries.entry(name).or_insert(stamp);
    }
    manifest
}

fn files_named(names: &[&str]) -> Manifest {
    manifest_of(names.iter().map(|name| (name.to_string(), file(1, 1))))
}

fn any_manifest() -> impl Strategy<Value = Manifest> {
    let stamp = prop_oneof![
        Just(Stamp::Folder(Some(0o755))),
        "[xy]".prop_map(Stamp::Link),
        // Files of one size have one content here.
        (0..4u64).prop_map(|version| file(version, version as i64)),
    ];
    prop::collection::btree_map("[ab](/[ab]){0,2}", stamp, 0..8).prop_map(manifest_of)
}

/// Plans a sync, and carries it out on the destination's manifest and on the baseline.
fn sync(
    source: &Manifest,
    destination: &mut Manifest,
    baseline: &mut Baseline,
    policy: Policy,
) -> Plan {
    let comparison = Comparison { source, destination, baseline, policy };
    let same_hash =
        |names: Vec<String>| names.into_iter().map(|name| (name, String::new())).collect();
    let plan = comparison.plan(
        &same_hash(comparison.to_hash_at_source()),
        &same_hash(comparison.to_hash_at_destination()),
    );
    let copied = plan
        .orders
        .copy
        .iter()
        .map(|name| (name.clone(), source.entries[name].clone()));
    let sent = copied
        .clone()
        .map(|(name, stamp)| (name, Sent::without_content(stamp)))
        .collect();
    *baseline = comparison.next_baseline(&plan, &sent, &Outcome::default());
    for name in plan.orders.remove.iter().chain(plan.orders.clear.values().flatten()) {
        destination.entries.remove(name);
    }
    destination.entries.extend(copied);
    plan
}

#[test]
fn what_the_source_ignores_or_withholds_is_never_removed() {
    let rules =
        [(String::new(), "target/\n*.log\r\n".into()), ("src/".into(), "!keep.log\n/gen".into())];
    let source = Manifest {
        ignore_rules: Some(rules.into()),
        withheld: Subtrees([".git".into(), "private".into()].into()),
        ..files_named(&[])
    };
    let names = [
        ".git/HEAD",
        "a.log",
        "gen",
        "private/key",
        "src/b.log",
        "src/gen",
        "src/keep.log",
        "target/deep/x",
    ];
    let policy = Policy { delete: true, ..Policy::default() };
    let plan = sync(&source, &mut files_named(&names), &mut Baseline::default(), policy);
    assert_eq!(plan.orders.remove, ["gen", "src/keep.log"]);
}

#[test]
fn on_a_disk_that_ignores_case_the_old_spelling_goes_before_the_new_one_comes() {
    let source = files_named(&["README", "Src/a"]);
    let destination = Manifest { folds_names: true, ..files_named(&["Readme", "src/a"]) };
    let plan_with = |delete| {
        let policy = Policy { delete, ..Policy::default() };
        sync(&source, &mut destination.clone(), &mut Baseline::default(), policy)
    };
    assert_eq!(plan_with(false).conflicts, ["README", "Src"]);
    let orders = plan_with(true).orders;
    assert_eq!(orders.clear["README"], ["Readme"]);
    assert_eq!(orders.clear["Src"], ["src", "src/a"]);
    assert!(orders.remove.is_empty());
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(10), failure_persistence: None, ..Config::default() })]

    #[test]
    fn a_second_sync_does_nothing_and_finds_the_same_conflicts(
        earlier in any_manifest(),
        source in any_manifest(),
        mut destination in any_manifest(),
        delete: bool,
        overwrite: bool,
    ) {
        let mut baseline = Baseline::default();
        sync(&earlier, &mut files_named(&[]), &mut baseline, Policy::default());
        let source: Manifest = serde_json::from_str(&serde_json::to_string(&source).unwrap()).unwrap();
        let policy = Policy { delete, overwrite, ..Policy::default() };

        let first = sync(&source, &mut destination, &mut baseline, policy);
        if delete && first.conflicts.is_empty() {
            prop_assert_eq!(&destination.entries, &source.entries);
        }
        prop_assert!(!overwrite || first.conflicts.is_empty());
        let second = sync(&source, &mut destination, &mut baseline, policy);
        prop_assert!(second.orders.copy.is_empty() && second.orders.remove.is_empty(), "{:?}", second.orders);
        prop_assert_eq!(second.conflicts, first.conflicts);
    }
}
