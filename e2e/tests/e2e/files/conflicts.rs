//! A sync keeps what has been edited at its destination.

use std::fs::File;
use std::path::Path;
use std::time::{Duration, SystemTime};

use adom_e2e::{read, tree, write};
use serde_json::json;

use crate::disks::repository::Pair;

fn write_at(path: &Path, content: &str, seconds_ago: u64) {
    let file = File::open(write(path, content)).unwrap();
    file.set_modified(SystemTime::now() - Duration::from_secs(seconds_ago))
        .unwrap();
}

#[test]
fn an_edit_since_the_last_sync_is_kept_whichever_side_wrote_last_until_overwrite_is_given() {
    for pair in Pair::each_way() {
        let Pair { rig, source, destination, .. } = &pair;
        for name in [
            "both, theirs first",
            "both, theirs last",
            "deleted",
            "only theirs",
            "plain",
            "touched",
        ] {
            write_at(&source.join(name), "base", 100);
        }
        pair.sync(json!({})).ok();
        write_at(&destination.join("both, theirs first"), "their edit", 50);
        write_at(&destination.join("touched"), "base", 1);
        for name in ["both, theirs first", "both, theirs last", "touched"] {
            write_at(&source.join(name), "a new version", 30);
        }
        for name in ["both, theirs last", "deleted", "only theirs"] {
            write_at(&destination.join(name), "their edit", 10);
        }
        std::fs::remove_file(source.join("deleted")).unwrap();
        // An older version, as a checkout may bring, is no reason for a conflict.
        write_at(&source.join("plain"), "a new version", 1000);

        let conflicts =
            json!(["both, theirs first", "both, theirs last", "deleted", "only theirs"]);
        for _ in 0..2 {
            assert_eq!(
                pair.sync(json!({ "delete": true }))
                    .fails("conflict")
                    .says("overwrite")["conflicts"],
                conflicts
            );
            for (name, content) in tree(destination) {
                let is_conflict = conflicts.as_array().unwrap().contains(&name.clone().into());
                assert_eq!(
                    content,
                    if is_conflict { "their edit" } else { "a new version" },
                    "{name}"
                );
            }
        }

        let with_edits = tree(destination);
        let forced = pair.sync(json!({ "delete": true, "overwrite": true })).ok();
        assert_eq!(tree(destination), tree(source));
        rig.agent.call("file_undo", json!({ "id": forced["id"] })).ok();
        assert_eq!(tree(destination), with_edits);
        assert_eq!(pair.sync(json!({ "delete": true })).fails("conflict")["conflicts"], conflicts);
    }
}

#[test]
fn an_edit_travels_back_with_no_conflict_even_after_an_undo_or_a_restart() {
    for mut pair in Pair::each_way() {
        write(pair.source.join("f"), "first");
        pair.sync(json!({})).ok();
        write(pair.destination.join("f"), "their edit");
        let synced = pair.sync_back(json!({})).ok();
        pair.rig.agent.call("file_undo", json!({ "id": synced["id"] })).ok();
        assert_eq!(read(pair.source.join("f")), "first");

        pair.rig.desktop.kill();
        pair.rig.desktop.start(&[]);
        adom_e2e::wait_until("the desktop to return", || {
            pair.rig.agent.run(&["ping"])["success"] == true
        });
        pair.sync_back(json!({})).ok();
        assert_eq!(read(pair.source.join("f")), "their edit");
    }
}

#[test]
fn a_first_sync_keeps_the_newer_file_unless_it_is_told_to_delete_what_is_there() {
    for (pair, deletes) in Pair::each_way()
        .zip([false; 2])
        .chain(Pair::each_way().zip([true; 2]))
    {
        let Pair { source, destination, .. } = &pair;
        for (name, seconds_ago) in [("newer", 10), ("older", 100)] {
            write_at(&source.join(name), "the source's", 50);
            write_at(&destination.join(name), "theirs", seconds_ago);
        }
        assert_eq!(pair.sync(json!({ "delete": deletes }))["success"], deletes);
        assert_eq!(read(destination.join("older")), "the source's");
        assert_eq!(
            read(destination.join("newer")),
            if deletes { "the source's" } else { "theirs" }
        );
    }
}

#[test]
fn an_edit_made_while_the_file_is_on_its_way_is_kept() {
    for pair in Pair::each_way() {
        let Pair { rig, source, destination, .. } = &pair;
        write(source.join("large"), "base");
        pair.sync(json!({})).ok();
        adom_e2e::write_large(&source.join("large"), 32);
        rig.proxy.hold_after(8 << 20);
        std::thread::scope(|scope| {
            scope.spawn(|| {
                rig.proxy.wait_until_held();
                write(destination.join("large"), "their edit");
                rig.proxy.cut();
            });
            pair.sync(json!({})).fails("conflict");
        });
        assert_eq!(read(destination.join("large")), "their edit");
    }
}
