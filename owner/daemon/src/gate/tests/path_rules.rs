//! Tests of the path rules, on a made-up home folder that is not on the disk.

use std::path::Path;

use adom_changes::Access;
use adom_os::names::fold_path;
use adom_owner_api::Scope;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use crate::gate::path_rules::{FileFacts, PathRules, Privacy};
use crate::permission::Need;

const HOME: &str = "/home/o";
const HOME_IN_TEMP_FOLDER: &str = "/tmp/scratch/o";

/// Makes the rules of an owner who shares `work` and `.local/boards`, runs the daemon from
/// Downloads, and has linked `.ssh` and `.bashrc` into `work/dotfiles`.
fn rules(home: &str) -> PathRules {
    let home = Path::new(home);
    let in_home = |names: &[&str]| names.iter().map(|name| home.join(name)).collect();
    PathRules {
        user_home: home.into(),
        owner_only: in_home(&[".adom", "work/state"]),
        open: in_home(&["work", ".local/boards"]),
        downloads: Some(home.join("Downloads")),
        temporary: vec!["/tmp".into()],
        secret_stores: in_home(&[".ssh", "work/dotfiles/ssh"]),
        linked_dotfiles: in_home(&["work/dotfiles/bashrc"]),
        secret_places: Vec::new(),
        program_folder: Some(fold_path(&home.join("Downloads"))),
        spool: Some(home.join(".adom/spool/me")),
        unresolved: Vec::new(),
    }
}

/// Checks the verdict on reading each path, wherever home is. A relative path starts at home.
#[track_caller]
fn assert_privacy(paths: &[&str], is_expected: fn(&Privacy) -> bool) {
    for home in [HOME, HOME_IN_TEMP_FOLDER] {
        for path in paths {
            let path = Path::new(home).join(path);
            let privacy = rules(home).judge(&path, FileFacts::default(), Access::Read);
            assert!(is_expected(&privacy), "{} is {privacy:?}", path.display());
        }
    }
}

#[track_caller]
fn assert_open(paths: &[&str]) {
    assert_privacy(paths, |privacy| *privacy == Privacy::Open);
}

#[track_caller]
fn assert_private(paths: &[&str]) {
    assert_privacy(paths, |privacy| matches!(privacy, Privacy::Private(_)));
}

fn need_for(path: &str, access: Access) -> Need {
    rules(HOME).need(Path::new(path), FileFacts::default(), access)
}

#[test]
fn what_is_in_downloads_is_judged_by_its_age() {
    assert_privacy(&["Downloads/a.zip"], |privacy| matches!(privacy, Privacy::Download(_)));
}

/// The spool is the folder in which calls leave files for their caller.
#[test]
fn shared_folders_and_the_callers_own_spool_are_open() {
    assert_open(&["work/src/main.rs", ".local/boards/a.brd", ".adom/spool/me/x"]);
}

#[test]
fn a_projects_harmless_hidden_files_are_open() {
    assert_open(&[
        "work/.gitignore",
        "work/.clang-format",
        "work/.config",
        "work/.github/workflows/ci.yml",
        "work/.env.example",
        "work/.git/HEAD",
        "work/.git/refs/heads/config",
        "work/.a.c.swp",
        "work/users/a/.gitkeep",
        "work/.keymap",
        "work/.environment.yml",
        "work/desktop.ini",
    ]);
}

#[test]
fn secrets_are_private_in_a_shared_folder_and_in_any_letter_case() {
    assert_private(&[
        "work/.env",
        "work/.ENV.local",
        "work/.envrc",
        "work/..env.swp",
        "work/.npmrc",
        "work/.api_key",
        "work/backup/.ssh/key",
        "work/backup/.config/gh/hosts.yml",
        "Downloads/ID_RSA",
        "work/tls.PEM",
        "work/dotfiles/ssh/key",
        "work/DotFiles/SSH/key",
    ]);
}

#[test]
fn files_that_make_tools_run_code_are_private_in_a_shared_folder() {
    assert_private(&[
        "work/.git/config",
        "work/.git/hooks/pre-commit",
        "work/.git/modules/a/config",
        "work/.vscode/tasks.json",
        "work/dotfiles/bashrc",
        // Windows would load this library, since it is beside the daemon's executable.
        "Downloads/Version.DLL",
    ]);
}

#[test]
fn everything_outside_the_shared_folders_is_private() {
    assert_private(&["Documents/a", "Downloads2/a", ".ssh/key", "/etc/passwd"]);
}

#[test]
fn the_temp_folder_has_its_own_rule_except_for_its_hidden_files() {
    assert_privacy(&["/tmp/out/a.csv"], |privacy| matches!(privacy, Privacy::Temporary(_)));
    assert_private(&["/tmp/.X11-unix/a"]);
}

#[test]
fn the_daemons_state_and_memory_are_the_owners_alone() {
    let paths = [
        ".adom/config.json",
        ".ADOM/config.json",
        ".adom/spool/other/x",
        "work/state/owner-token",
        // The long s is the same letter as `s` on a disk that ignores case.
        "work/ſtate/owner-token",
        "/proc/7/mem",
    ];
    assert_privacy(&paths, |privacy| *privacy == Privacy::OwnerOnly);
}

#[test]
fn an_approval_for_a_time_grants_the_files_folder_unless_that_would_give_too_much() {
    for (path, granted) in [
        ("/home/o/Documents/a.txt", "/home/o/Documents"),
        ("/home/o/a.txt", "/home/o/a.txt"),
        ("/home/o/.ssh/key", "/home/o/.ssh/key"),
        ("/home/o/app/.env", "/home/o/app/.env"),
        ("/tmp/a.txt", "/tmp/a.txt"),
    ] {
        let scope = need_for(path, Access::Read).scope_to_grant();
        assert_eq!(scope, Some(Scope::Path(granted.into())));
    }
}

#[test]
fn a_grant_of_the_home_folder_stops_at_its_own_hidden_files_only() {
    let grant = Scope::Path("/home".into());
    let is_covered = |path, access| need_for(path, access).is_covered_by(&grant);

    assert!(is_covered("/home/o/board/.gitignore", Access::Write));
    for path in ["/home/o/.gitignore", "/home/o/.config/app/settings", "/home/guest/.cache/x"] {
        assert!(!is_covered(path, Access::Read), "{path}");
    }
    for path in [
        "/home/o/board/.git",
        "/home/o/board/.git/commondir",
        "/home/o/board/bare/HEAD",
        "/home/o/a/Desktop.ini",
    ] {
        assert!(is_covered(path, Access::Read), "{path}");
        assert!(!is_covered(path, Access::Write), "{path}");
    }
}

const HARMLESS_NAMES: [&str; 3] = ["a", "b", ".h"];
const SENSITIVE_NAMES: [&str; 2] = [".envrc", "id_rsa"];

fn any_names() -> impl Strategy<Value = Vec<&'static str>> {
    let name = prop::sample::select([&HARMLESS_NAMES[..], &SENSITIVE_NAMES[..]].concat());
    prop::collection::vec(name, 1..6)
}

proptest! {
    #![proptest_config(Config {
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..Config::default()
    })]

    #[test]
    fn a_folder_grant_stops_at_secrets_and_startup_files(
        names in any_names(),
        grant_depth in 0..6usize,
        is_hard_linked: bool,
    ) {
        let (granted_names, names_below) = names.split_at(grant_depth.min(names.len()));
        let grant = Scope::Path(Path::new("/data").join(granted_names.join("/")));
        let path = Path::new("/data").join(names.join("/"));
        let facts = FileFacts { is_hard_linked, ..FileFacts::default() };

        let need = rules(HOME).need(&path, facts, Access::Write);

        let is_granted_by_name = names_below.is_empty();
        let is_harmless =
            !is_hard_linked && names_below.iter().all(|name| HARMLESS_NAMES.contains(name));
        prop_assert_eq!(need.is_covered_by(&grant), is_granted_by_name || is_harmless);
        prop_assert!(need.is_covered_by(&need.scope_to_grant().unwrap()));
    }
}
