//! Tests of snapshots on real folders, with a real editor to undo what they find.

use std::fs::{self, File, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};

use tempfile::TempDir;

use super::*;
use crate::test_host::TestHost;

struct Project {
    folder: PathBuf,
    copies: PathBuf,
    _root: TempDir,
}

impl Project {
    /// Makes a folder with these files, each of which holds its own name.
    fn with(files: &[&str]) -> Self {
        let root = tempfile::tempdir().unwrap();
        let [folder, copies] = ["folder", "copies"].map(|name| {
            fs::create_dir(root.path().join(name)).unwrap();
            paths::resolve(&root.path().join(name)).unwrap()
        });
        let project = Self { folder, copies, _root: root };
        for name in files {
            project.write(name, name);
        }
        project
    }

    fn write(&self, name: &str, content: &str) {
        let path = self.folder.join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    fn read(&self, name: &str) -> Option<String> {
        fs::read_to_string(self.folder.join(name)).ok()
    }

    fn snapshot(&self) -> Snapshot {
        Snapshot::take(&self.folder, vec![self.folder.join(".env")], &self.copies).unwrap()
    }
}

/// Ends a command, and returns its host with the number of paths that it changed.
fn finish(snapshot: Snapshot) -> (TestHost, usize) {
    let host = TestHost::new();
    snapshot.keep_changed(&host, &Obstacles::default());
    let count = host.record();
    (host, count)
}

/// Describes everything in a folder, with its mode and its content.
fn describe(folder: &Path) -> BTreeMap<PathBuf, String> {
    let mut all = BTreeMap::new();
    for path in adom_os::paths_in(folder) {
        let metadata = path.symlink_metadata().unwrap();
        let mode = metadata.permissions().mode();
        let description = if metadata.is_symlink() {
            format!("link to {:?}", path.read_link().unwrap())
        } else if metadata.is_dir() {
            all.extend(describe(&path));
            format!("folder {mode:o}")
        } else {
            format!("file {mode:o} {}", fs::read_to_string(&path).unwrap())
        };
        all.insert(path, description);
    }
    all
}

fn change_at_random(folder: &Path, random: &mut fastrand::Rng) {
    let mut pick_path = || {
        let mut path = folder.to_owned();
        for _ in 0..random.usize(1..=3) {
            path.push(["a", "b", "c"][random.usize(..3)]);
        }
        path
    };
    let path = pick_path();
    let other = pick_path();
    // Each link dangles outside the folder, so nothing is written through one.
    let outcome = match random.usize(..9) {
        0 | 1 => fs::write(&path, random.u32(..100).to_string()),
        2 | 3 => fs::create_dir_all(&path),
        4 => fs::remove_file(&path),
        5 => fs::remove_dir_all(&path),
        6 => fs::rename(&path, other),
        7 => symlink(folder.join(format!("../missing/{}", random.u8(..3))), &path),
        _ => fs::set_permissions(&path, Permissions::from_mode(0o700 | random.u32(..0o100))),
    };
    outcome.or_debug("this change does not fit the folder");
}

#[test]
fn an_undo_restores_the_folder_exactly_after_any_changes() {
    let mut total_count = 0;
    for seed in 0..60 {
        let mut random = fastrand::Rng::with_seed(seed);
        let project = Project::with(&["a/a", "b"]);
        for _ in 0..30 {
            change_at_random(&project.folder, &mut random);
        }
        let before = describe(&project.folder);

        let snapshot = project.snapshot();
        for _ in 0..30 {
            change_at_random(&project.folder, &mut random);
        }
        let (host, count) = finish(snapshot);
        host.undo();

        assert_eq!(describe(&project.folder), before, "seed {seed}");
        total_count += count;
    }
    assert!(total_count > 200);
}

#[test]
fn only_changed_files_are_copied_again_and_a_disguised_change_is_found() {
    let project = Project::with(&["same", "spoiled", ".env"]);
    // Only the passing of time makes a file's stamp reliable.
    std::thread::sleep(CLOCK_STEP + Duration::from_millis(50));
    let first = project.snapshot();
    assert_eq!(adom_os::paths_in(&project.copies).len(), 2);

    let spoiled = project.folder.join("spoiled");
    let time = spoiled.metadata().unwrap().modified().unwrap();
    project.write("spoiled", "SPOILED");
    File::open(&spoiled).unwrap().set_modified(time).unwrap();
    let copy_of_same = |entries: &Entries| entries[&project.folder.join("same")].clone();
    let take_again = |name: &str| {
        let path = project.folder.join(name);
        let metadata = paths::metadata(&path).unwrap().unwrap();
        Entry::take(&path, &metadata, first.entries.get(&path), &project.copies).unwrap()
    };
    let again = [take_again("same"), take_again("spoiled")];
    assert!(Arc::ptr_eq(&again[0].earlier, &copy_of_same(&first.entries).earlier));
    assert_eq!(adom_os::paths_in(&project.copies).len(), 3);

    let (host, count) = finish(first);
    host.undo();
    assert_eq!((count, project.read("spoiled").unwrap().as_str()), (1, "spoiled"));
}

#[test]
fn commands_that_overlap_can_each_be_undone() {
    let project = Project::with(&["first", "second"]);
    let long = project.snapshot();
    project.write("first", "changed");
    let short = project.snapshot();
    project.write("second", "changed");
    let (short_host, _) = finish(short);
    let (long_host, _) = finish(long);

    short_host.undo();
    assert_eq!(project.read("first").unwrap(), "changed");
    assert_eq!(project.read("second").unwrap(), "second");
    long_host.undo();
    assert_eq!(project.read("first").unwrap(), "first");
}

#[test]
fn an_undo_leaves_what_was_ignored_at_the_start_and_gits_new_objects() {
    let project = Project::with(&["main.c", "build/old.o", ".git/objects/aa/old"]);
    project.write(".gitignore", "build/\n");
    let snapshot = project.snapshot();
    project.write(".gitignore", "main.c\n");
    for name in ["main.c", "build/new.o", ".git/objects/bb/new"] {
        project.write(name, "new");
    }

    finish(snapshot).0.undo();

    assert_eq!(project.read("main.c").unwrap(), "main.c");
    for name in ["build/old.o", "build/new.o", ".git/objects/bb/new"] {
        assert!(project.read(name).is_some(), "{name}");
    }
}

#[test]
fn a_file_that_is_too_large_or_has_another_name_is_frozen() {
    let project = Project::with(&["shared", "small"]);
    fs::hard_link(project.folder.join("shared"), project.copies.join("other")).unwrap();
    let large = File::create(project.folder.join("large")).unwrap();
    large.set_len(MAX_FILE_BYTES + 1).unwrap();

    let snapshot = project.snapshot();

    let frozen: Vec<_> = snapshot.frozen.keys().cloned().collect();
    assert_eq!(frozen, ["large", "shared"].map(|name| project.folder.join(name)));
    assert_eq!(finish(snapshot).1, 0);
}

#[test]
fn a_link_that_has_come_into_git_is_removed() {
    let project = Project::with(&[".git/refs/heads/main"]);
    let [owners, planted, ordinary] = [".git/owners", ".git/refs/heads/planted", "ordinary"]
        .map(|name| project.folder.join(name));
    symlink("anywhere", &owners).unwrap();
    let snapshot = project.snapshot();
    symlink("anywhere", &planted).unwrap();
    symlink("anywhere", &ordinary).unwrap();

    finish(snapshot);

    assert_eq!([owners, planted, ordinary].map(|link| link.is_symlink()), [true, false, true]);
}

#[test]
fn an_undo_does_not_remove_an_ignored_folder_that_was_renamed() {
    let project = Project::with(&["data/measurements"]);
    project.write(".gitignore", "/data\n");
    let snapshot = project.snapshot();
    fs::rename(project.folder.join("data"), project.folder.join("old")).unwrap();

    finish(snapshot).0.undo();

    assert!(project.read("old/measurements").is_some());
}
