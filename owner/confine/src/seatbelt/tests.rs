//! Tests of what a profile decides, of its text, and of all that surrounds `sandbox-exec`.

use std::os::unix::ffi::OsStringExt;
use std::process::Command;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::profile::{Node, Operation, Profile};
use super::*;
use crate::diagnosis::Explainer;
use crate::folder::{Permit, Rules, Step};
use crate::obstacle::{Obstacle, Obstacles};
use crate::test_host::TestHost;

const FOLDER: &str = "/Users/owner/firmware";
/// The state folder may well have a protected name.
const OWN: &str = "/Users/owner/.vscode/confined/1";

fn policy_in(folder: &Path) -> Policy {
    let own = Path::new(OWN);
    Policy {
        folder: folder.to_owned(),
        own: own.to_owned(),
        temp: own.join("tmp"),
        caches: own.join("cache"),
        private: vec!["/Users/owner".into()],
        readable: vec!["/Users/owner/.rustup".into()],
        names: TestHost::new().protected_names(),
        hidden: vec![folder.join("deploy/keys/id_rsa")],
        read_only: vec![folder.join("tools/hooks")],
        fixed: vec![folder.join("shared")],
        shared_objects: vec![folder.join("clone/.git/objects")],
        granted: vec![folder.join("app/.vscode")],
    }
}

fn profile() -> Profile {
    policy_in(Path::new(FOLDER)).profile()
}

fn in_folder(name: &str) -> PathBuf {
    Path::new(FOLDER).join(name)
}

/// Checks the verdict on each of some names, which are separated by spaces.
#[track_caller]
fn check(operation: Operation, node: Node, names: &str, is_allowed: bool) {
    let profile = profile();
    for name in names.split_whitespace() {
        let path = in_folder(&name.replace("$OWN", OWN));
        assert_eq!(profile.allows(operation, &path, node), is_allowed, "{operation:?} {name}");
    }
}

#[test]
fn a_command_reads_the_system_its_toolchains_and_its_folder() {
    let open = "/usr/bin/cc /opt/homebrew/bin/make /Users/owner/.rustup/a main.c .vscode/a";
    check(Operation::Read, Node::File, open, true);
    let closed = "/Users/owner /Users/owner/.ssh/id_rsa /System/Volumes/Data/Users/owner/a \
                  /Library/Keychains/a /opt/homebrew/var/db /private/tmp/a deploy/keys/id_rsa $OWN/a";
    check(Operation::Read, Node::File, closed, false);
    check(Operation::Clone, Node::File, closed, false);
    check(Operation::Clone, Node::Folder, "deploy", false);
    check(Operation::Examine, Node::Folder, "/Users /Users/owner /private/var", true);
    check(Operation::Examine, Node::Folder, "/Users/owner/Documents", false);
}

#[test]
fn what_builds_and_commits_write_is_allowed() {
    let files = "main.o größe.c .venv/bin/python node_modules/a/head.js $OWN/tmp/a $OWN/cache/npm/a \
                 $OWN/cache/cargo/a/.vscode/a $OWN/cache/cargo/git/db/HEAD app/.vscode/tasks.json \
                 .git/HEAD .git/index.lock .git/logs/HEAD .git/refs/heads/größe .git/objects/0a/1b";
    for operation in [Operation::Create, Operation::Change, Operation::Remove] {
        check(operation, Node::File, files, true);
    }
    let folders = "build head .venv node_modules/.cookie-Ab3dEf9h $OWN/tmp/a .git/sequencer \
                   .git/refs/heads/feature";
    check(Operation::Create, Node::Folder, folders, true);
    check(Operation::Remove, Node::Folder, folders, true);
    check(Operation::Create, Node::Folder, ".git/objects/0a .git/refs/remotes/origin", true);
    check(Operation::Remove, Node::File, "node_modules/a/.vscode/settings.json", true);
}

#[test]
fn a_protected_name_is_refused_wherever_it_could_be_moved_from() {
    let names = ".bashrc a/.VSCode/tasks.json .vſcode .my-cookie node_modules/a/.bashrc head .git \
                 $OWN/tmp/.bashrc $OWN/tmp/a/HEAD $OWN/cache/npm/.git .git/CONFIG .git/conﬁg \
                 .git/hooks/a .git/modules/a/config .git/commondir .git/refs/heads/a/HEAD \
                 .git/sequencer/HEAD tools/hooks/a /Users/owner/a /usr/local/bin/a";
    check(Operation::Create, Node::File, names, false);
    check(Operation::Change, Node::File, names, false);
    check(Operation::Create, Node::Link, ".git/logs/HEAD .vscode shared tools $OWN/tmp", false);
}

#[test]
fn no_folder_can_carry_something_past_its_rule() {
    let staying = "$OWN/cache $OWN/cache/cargo $OWN/cache/cargo/a $OWN/cache/go/node_modules/a \
                   deploy deploy/keys tools app app/.vscode .git .git/logs .git/refs/remotes/origin \
                   .git/modules/libs/lfs node_modules/a/.git node_modules/a/.git/modules/b \
                   .git/lfs/a/.git/modules/b";
    check(Operation::Remove, Node::Folder, staying, false);
    check(Operation::Remove, Node::Folder, FOLDER, false);
    let arrivals =
        ".git .git/rebase-merge .git/modules/a .git/worktrees/a .git/logs/refs .git/hooks tools";
    check(Operation::Create, Node::Folder, arrivals, false);
}

#[test]
fn objects_that_another_repository_shares_can_only_be_added_to() {
    check(Operation::Create, Node::File, "clone/.git/objects/0a/1b", true);
    for operation in [Operation::Overwrite, Operation::Remove] {
        check(operation, Node::File, "clone/.git/objects/0a/1b", false);
        check(operation, Node::File, "clone/.git/objects/0a/tmp_obj_a", true);
    }
    check(Operation::Remove, Node::Folder, "clone", false);
}

#[test]
fn whatever_linux_refuses_to_write_is_refused() {
    let host = TestHost::new();
    let mut policy = policy_in(Path::new(FOLDER));
    policy.granted.clear();
    let profile = policy.profile();
    let Policy { folder, hidden, read_only, .. } = policy;
    let rules = Rules { folder, hidden, obeyed_places: read_only, host: &host };
    let names = ".git .GIT .vscode .Bashrc .venv node_modules HEAD config commondir hooks modules \
                 refs heads lfs tools git-rebase-todo a";
    let names: Vec<_> = names.split_whitespace().collect();

    let mut random = fastrand::Rng::with_seed(1);
    let mut allowed_count = 0;
    for _ in 0..5000 {
        let mut path = PathBuf::from(FOLDER);
        for _ in 0..random.usize(1..=4) {
            path.push(names[random.usize(..names.len())]);
        }
        let link = Step::MakeLink { path: &path, target: Path::new("anywhere") };
        let steps = [Step::Write(&path), Step::MakeFolder(&path), link];
        for (step, node) in steps.into_iter().zip([Node::File, Node::Folder, Node::Link]) {
            // This host takes even a folder named `HEAD` for protected, which the daemon does not.
            let has_head_folder = path
                .ancestors()
                .any(|above| above.ends_with("HEAD") && (above != path || node == Node::Folder));
            if profile.allows(Operation::Create, &path, node) && !has_head_folder {
                assert_eq!(rules.judge(step), Ok(Permit::Plain), "{step:?}");
                allowed_count += 1;
            }
        }
    }
    assert!(allowed_count > 1000);
}

#[test]
fn a_complaint_is_explained_by_the_rule_that_it_met() {
    let refusals = Refusals {
        profile: profile(),
        folder: FOLDER.into(),
        working_folder: FOLDER.into(),
        hidden: vec![in_folder("deploy/keys/id_rsa")],
        frozen: BTreeMap::new(),
    };
    let explain = |start: &str| refusals.explain(&format!("{start}: Operation not permitted"));

    let hook = Obstacle::Protected { path: in_folder(".git/hooks/a"), place: in_folder(".git") };
    assert_eq!(explain("/bin/sh: .git/hooks/a"), hook);
    assert_eq!(explain("cat: ../a"), Obstacle::Outside("/Users/owner/a".into()));
    assert_eq!(explain("cp: /usr/local/a"), Obstacle::WriteOutside("/usr/local/a".into()));
    assert_eq!(explain("cat: deploy/keys/id_rsa"), Obstacle::Secret(refusals.hidden[0].clone()));
    assert_eq!(explain("ln: second"), Obstacle::RefusedByMacos);
}

#[test]
fn the_text_is_balanced_and_has_no_string_that_is_too_long() {
    let mut policy = policy_in(&Path::new(FOLDER).join("deep/".repeat(20)));
    policy.names.whole.extend([".pre-commit-config.yaml"; 200]);
    let text = policy.profile().source(1).text;

    let code: String = text.lines().filter(|line| !line.starts_with(';')).collect();
    let parts: Vec<_> = code.split('"').collect();
    assert!(parts.iter().skip(1).step_by(2).all(|string| string.len() < 1000));
    let outside_strings: String = parts.iter().step_by(2).copied().collect();
    assert_eq!(outside_strings.matches('(').count(), outside_strings.matches(')').count());
    assert!(!outside_strings.contains("require-any)"));
}

#[test]
fn a_command_gets_a_home_of_links_and_what_it_changed_can_be_undone() {
    let scratch = tempfile::tempdir().unwrap();
    let folder = resolve(&scratch.path().join("folder")).unwrap();
    std::fs::create_dir(&folder).unwrap();
    std::fs::write(folder.join("main.c"), "good").unwrap();
    let mut command = Command::new("make");
    command.current_dir(&folder).env("TOKEN", "s3cret");
    let request = Request {
        command,
        folder: folder.clone(),
        readable: Vec::new(),
        has_terminal: false,
        state_folder: adom_os::Home::at(scratch.path().join("state")),
        principal: String::new(),
        obstacles: Obstacles::default(),
    };
    let host = TestHost::new();

    let Prepared { command, supervisor, stop, .. } = prepare(request, &host).unwrap();

    assert!(command.get_args().any(|argument| argument == launch::SANDBOX_EXEC));
    assert!(!format!("{command:?}").contains("s3cret"));
    let orders = std::fs::read(command.get_args().last().unwrap()).unwrap();
    let confined = serde_json::from_slice::<Orders>(&orders).unwrap().into_command();
    let variables: BTreeMap<_, _> = confined.get_envs().collect();
    let home = Path::new(variables[std::ffi::OsStr::new("HOME")].unwrap());
    assert!(home.join("Library/Caches").is_dir() && !home.join(".gitconfig").exists());

    std::fs::write(folder.join("main.c"), "spoiled").unwrap();
    drop(stop);
    supervisor.run().unwrap();
    assert_eq!(host.record(), 1);
    host.undo();
    assert_eq!(std::fs::read_to_string(folder.join("main.c")).unwrap(), "good");
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 64, ..Default::default() })]

    #[test]
    fn no_name_of_a_folder_changes_the_text(
        bytes in proptest::collection::vec((1..=u8::MAX).prop_filter("", |byte| *byte != b'/'), 1..20),
    ) {
        let name = OsString::from_vec([b"f\")", &bytes[..]].concat());
        let folder = Path::new("/Users/owner").join(name);

        let source = policy_in(&folder).profile().source(1);

        prop_assert_eq!(&source.text, &profile().source(1).text);
        let is_defined = |definition: &OsString| {
            definition.as_encoded_bytes().ends_with(folder.as_os_str().as_encoded_bytes())
        };
        prop_assert!(source.definitions().iter().any(is_defined));
    }
}
