//! One history: choosing its steps, making them, and checking what they did.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use adom_os::path_text;
use serde_json::{Value, json};

use crate::machines::{Ended, Fault, Machines, Side, USB};
use crate::reference::{self, SyncFlags};
use crate::tree::{self, Content, Node, TWINS, Tree};

const STEPS: usize = 10;
/// Few names make steps meet each other. One is not UTF-8, and one is hidden.
const NAMES: [&[u8]; 3] = [b"a", b"caf\xe9", b".b"];
/// The system calls before which a process is killed, each with the highest count that is tried.
/// A log is always written after an `lseek`, so that one stands on both sides of every change.
const KILL_POINTS: [(&str, u32); 12] = [
    ("lseek", 4),
    ("lseek", 12),
    ("lseek", 30),
    ("renameat,renameat2", 2),
    ("linkat", 2),
    ("unlinkat,unlink", 2),
    ("mkdirat,symlinkat", 2),
    ("fchmod,utimensat", 2),
    ("ftruncate,fsync", 2),
    ("copy_file_range,sendfile", 3),
    ("write", 8),
    ("pwrite64", 12),
];

/// How often each kind of step and ending came up, which shows that a run tested what it claims to.
#[derive(Default)]
pub struct Tally(Mutex<BTreeMap<&'static str, u64>>);

impl Tally {
    fn count(&self, what: &'static str) {
        *self.0.lock().unwrap().entry(what).or_default() += 1;
    }

    pub fn to_json(&self) -> Value {
        json!(*self.0.lock().unwrap())
    }
}

/// A call that changed a side, and has not been undone.
struct Episode {
    side: Side,
    id: i64,
    before: Tree,
    after: Tree,
    is_sync: bool,
}

struct History<'a> {
    machines: &'a mut Machines,
    tally: &'a Tally,
    seed: u64,
    random: fastrand::Rng,
    /// The desktop's synchronized folder. The agent's is `p`.
    synced_folder: PathBuf,
    episodes: Vec<Episode>,
    /// How both sides stood when they were last alike. It is `None` once a fault or an undo has made that uncertain.
    agreed: Option<Tree>,
    /// Everything that both sides have ever had at the same path. Nothing else may be replaced without `overwrite`.
    ever_shared: Vec<(PathBuf, Node)>,
    texts_made: u64,
    /// What has been done, for the report of a failure.
    steps: Vec<String>,
}

impl Drop for History<'_> {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!(
                "History {} failed, after these steps:\n{}",
                self.seed,
                self.steps.join("\n")
            );
        }
    }
}

/// Plays the history that `seed` gives, and panics if the product departs from the reference.
pub fn play(machines: &mut Machines, seed: u64, tally: &Tally) {
    let mut random = fastrand::Rng::with_seed(seed);
    let synced_folder = if random.bool() {
        PathBuf::from("p")
    } else {
        Path::new(USB).join("p")
    };
    let mut history = History {
        machines,
        tally,
        seed,
        random,
        synced_folder,
        episodes: Vec::new(),
        agreed: None,
        ever_shared: Vec::new(),
        texts_made: 0,
        steps: Vec::new(),
    };
    history.set_up();
    for _ in 0..STEPS {
        history.step();
    }
    while !history.episodes.is_empty() {
        history.undo(false);
    }
    tally.count("histories");
}

impl History<'_> {
    /// Clears both sides, gives the agent a random tree, and pushes it.
    fn set_up(&mut self) {
        let downloads = self.machines.root(Side::Desktop);
        for disk in [downloads.join(USB), downloads.clone()] {
            for name in ["p", "q", TWINS] {
                tree::remove(&disk.join(name));
            }
        }
        let own_folder = self.machines.root(Side::Agent).join("p");
        tree::put(&own_folder, &Node::Folder { mode: 0o755 });
        // With one file that never changes, no later sync counts as a first one.
        std::fs::write(own_folder.join("kept"), "kept").unwrap();
        for _ in 0..6 {
            self.edit_directly(Side::Agent);
        }
        let args = self.sync_args(Side::Desktop, SyncFlags { delete: false, overwrite: false });
        let pushed = self.machines.call(Side::Desktop, "sync_dir", &args, &Fault::None);
        assert_eq!(pushed.reply["success"], true, "{}", pushed.reply);
        self.agreed = Some(self.synced_part(Side::Agent));
        self.note_shared();
    }

    fn step(&mut self) {
        let side = if self.random.bool() { Side::Desktop } else { Side::Agent };
        match self.random.u32(0..20) {
            0..=1 => self.edit_directly(Side::Desktop),
            2..=4 => {
                self.edit_directly(Side::Agent);
                self.edit_directly(Side::Agent);
            }
            5..=7 => self.write(),
            8..=10 => self.rename(),
            11..=12 => self.delete(),
            13..=16 => self.sync(side),
            _ => self.undo(true),
        }
    }

    /// Changes a file as a person at that machine would, with no verb.
    fn edit_directly(&mut self, side: Side) {
        let root = self.machines.root(side);
        let before = self.tree(side);
        let folder = self.folder_of(side);
        let mut path = self.path_in(&folder);
        // It goes at the first place on the way that is not yet a folder.
        while !path
            .parent()
            .is_some_and(|parent| before.get(parent).is_some_and(Node::is_folder))
        {
            path.pop();
        }
        let real_path = root.join(&path);
        let node = match self.random.u32(0..10) {
            0 => None,
            1..=2 => Some(Node::Folder { mode: self.pick(&[0o755, 0o700, 0o555]) }),
            3 => Some(Node::Link(self.pick(&["a", "../.b", "/nowhere"]).into())),
            _ => {
                let tag = if self.random.bool() {
                    Some(b"red".to_vec())
                } else {
                    None
                };
                Some(Node::File {
                    content: Content(self.text()),
                    mode: self.pick(&[0o644, 0o755, 0o600]),
                    tag,
                })
            }
        };
        self.steps.push(format!("{side:?} puts {node:?} at {path:?}"));
        match &node {
            Some(node) => tree::put(&real_path, node),
            None => tree::remove(&real_path),
        }
        // A file that has a second name is overwritten where it is.
        if side == Side::Desktop && matches!(node, Some(Node::File { .. })) && self.random.bool() {
            let twins = root.join(&folder).with_file_name(TWINS);
            std::fs::create_dir_all(&twins).unwrap();
            std::fs::hard_link(real_path, twins.join(self.texts_made.to_string())).unwrap();
        }
    }

    fn write(&mut self) {
        let before = self.tree(Side::Desktop);
        let path = self.desktop_path(&before);
        // A write goes to where a link leads, which the reference does not follow.
        if matches!(before.get(&path), Some(Node::Link(_))) {
            return;
        }
        let text = self.text();
        let appends = self.random.bool();
        let args = json!({ "path": spell(&path), "content": text, "append": appends });
        let expected = reference::write(&before, &path, &text, appends);
        self.check_whole_call("write_file", &args, before, expected);
    }

    fn rename(&mut self) {
        let before = self.tree(Side::Desktop);
        let from = self.existing_desktop_path(&before);
        let to = self.desktop_path(&before);
        let overwrite = self.random.bool();
        let args = json!({ "from": spell(&from), "to": spell(&to), "overwrite": overwrite });
        let expected = reference::rename(&before, &from, &to, overwrite);
        self.check_whole_call("move_file", &args, before, expected);
    }

    fn delete(&mut self) {
        let before = self.tree(Side::Desktop);
        let path = self.existing_desktop_path(&before);
        let is_recursive = self.random.u32(0..4) > 0;
        let args = json!({ "path": spell(&path), "recursive": is_recursive });
        let expected = reference::delete(&before, &path, is_recursive);
        self.check_whole_call("delete_file", &args, before, expected);
    }

    /// Makes a call that must do all of its work or none, unless it is killed.
    fn check_whole_call(
        &mut self,
        verb: &'static str,
        args: &Value,
        before: Tree,
        expected: Option<Tree>,
    ) {
        let fault = self.fault(Side::Desktop);
        let ended = self.call_and_record(Side::Desktop, verb, args, &fault, &before);
        let after = self.tree(Side::Desktop);
        if ended.reply["success"] == true {
            assert_eq!(Some(after), expected);
        } else if ended.was_killed {
            assert_nothing_is_torn(&after, &before, &expected.unwrap_or_default());
        } else {
            assert_eq!(after, before, "a call that failed changed something");
            assert!(
                expected.is_none() || ended.reply["errorCode"] == "disk_full",
                "it should have worked"
            );
        }
    }

    /// Synchronizes towards `side`.
    fn sync(&mut self, side: Side) {
        let other_side = if side == Side::Desktop {
            Side::Agent
        } else {
            Side::Desktop
        };
        let flags = SyncFlags { delete: self.random.bool(), overwrite: self.random.u32(0..4) == 0 };
        let args = self.sync_args(side, flags);
        let source_before = self.tree(other_side);
        let before = self.tree(side);
        let source = self.synced_part(other_side);
        let destination = self.synced_part(side);
        let fault = self.fault(side);
        let ended = self.call_and_record(side, "sync_dir", &args, &fault, &before);
        let after = self.synced_part(side);
        assert_eq!(self.tree(other_side), source_before, "the source changed");
        if !flags.overwrite {
            self.assert_no_edit_was_replaced(&source, &destination, &after);
        }
        self.note_shared();

        let went_through = ended.reply["success"] == true || ended.reply["errorCode"] == "conflict";
        if !went_through {
            assert!(
                ended.was_killed || ended.reply["errorCode"] == "disk_full",
                "it should have worked"
            );
            assert_nothing_is_torn(&after, &destination, &source);
            self.agreed = None;
            return;
        }
        let names = ended.reply["conflicts"].as_array().into_iter().flatten();
        let conflicts: BTreeSet<_> =
            names.map(|name| path_text::to_path(name.as_str().unwrap())).collect();
        assert_eq!(ended.reply["success"], conflicts.is_empty());
        if let Some(agreed) = &self.agreed {
            assert_eq!(conflicts, reference::conflicts(&source, &destination, agreed, flags));
            self.agreed = Some(reference::agreed_after(agreed, &source, &destination, &after));
            self.tally.count("syncs with their conflicts predicted");
        }
        let expected = reference::sync(&source, &destination, &conflicts, flags);
        assert_eq!(self.tree(side), tree::with_inside(&before, &self.folder_of(side), &expected));
        if !conflicts.is_empty() {
            self.tally.count("syncs with conflicts");
        }
        // On a full disk the record of how the two stand may not have been saved.
        if matches!(fault, Fault::FullDisk { .. }) {
            self.agreed = None;
        } else if self.random.bool() {
            let again = self.machines.call(side, "sync_dir", &args, &Fault::None).reply;
            assert_eq!(self.synced_part(side), after, "a second sync changed something");
            self.agreed = self
                .agreed
                .take()
                .map(|agreed| reference::agreed_after(&agreed, &source, &after, &after));
            assert_eq!(again["conflicts"], ended.reply["conflicts"]);
            assert!(again["id"].is_null(), "{again}");
        }
    }

    /// Undoes the latest episode.
    fn undo(&mut self, may_fault: bool) {
        let Some(episode) = self.episodes.pop() else { return };
        let side = episode.side;
        let undo_args = &json!({ "id": episode.id });
        let present = self.tree(side);
        let fault = if may_fault { self.fault(side) } else { Fault::None };
        let mut ended = self.call(side, "file_undo", undo_args, &fault);
        if ended.reply["errorCode"] == "disk_full" {
            assert_eq!(self.tree(side), present, "an undo that failed changed something");
        }
        let was_cut_short = ended.was_killed && ended.reply["success"] != true;
        if was_cut_short || ended.reply["errorCode"] == "disk_full" {
            ended = self.call(side, "file_undo", undo_args, &Fault::None);
        }
        if episode.is_sync || present != episode.after {
            self.agreed = None;
        }

        let after = self.tree(side);
        let had_finished = was_cut_short && ended.reply["errorCode"] == "nothing_to_undo";
        let is_undone = ended.reply["success"] == true || had_finished;
        if present == episode.after {
            assert!(is_undone, "nothing had changed since, so it must be undone");
            assert_eq!(after, episode.before);
            self.tally.count("undos that restored the tree exactly");
        } else if is_undone || was_cut_short {
            assert_later_work_survives(&episode, &present, &after);
        } else {
            assert_eq!(after, present, "an undo that was refused changed something");
            self.tally.count("undos refused for later work");
        }
    }

    fn call(&mut self, side: Side, verb: &'static str, args: &Value, fault: &Fault) -> Ended {
        let mut shown = args.clone();
        if let Some(text) = args["content"].as_str() {
            shown["content"] = format!("{:?}", Content(text.to_owned())).into();
        }
        self.steps.push(format!("{verb} {shown} under {fault:?}"));
        let ended = self.machines.call(side, verb, args, fault);
        self.steps
            .push(format!("    {} killed: {}", ended.reply, ended.was_killed));
        self.tally.count(verb);
        if ended.was_killed {
            self.tally.count("calls that were killed");
        }
        if ended.reply["errorCode"] == "disk_full" {
            self.tally.count("calls that met a full disk");
        }
        ended
    }

    /// Makes a call, and notes how to undo whatever it changed.
    fn call_and_record(
        &mut self,
        side: Side,
        verb: &'static str,
        args: &Value,
        fault: &Fault,
        before: &Tree,
    ) -> Ended {
        let earlier_episode = self.machines.last_episode(side);
        let ended = self.call(side, verb, args, fault);
        let mut id = ended.reply["id"].as_i64();
        if ended.was_killed {
            let episode = self.machines.last_episode(side);
            id = if episode == earlier_episode { None } else { episode };
        }

        let after = self.tree(side);
        let Some(id) = id else {
            assert_eq!(after, *before, "it changed something that cannot be undone");
            return ended;
        };
        let is_sync = verb == "sync_dir";
        self.episodes
            .push(Episode { side, id, before: before.clone(), after, is_sync });
        ended
    }

    fn assert_no_edit_was_replaced(&self, source: &Tree, destination: &Tree, after: &Tree) {
        for (path, node) in destination {
            let is_replaced = source.contains_key(path)
                && !after.get(path).is_some_and(|now| now.has_content_of(node));
            let was_shared = self
                .ever_shared
                .iter()
                .any(|(shared_at, shared)| shared_at == path && shared.has_content_of(node));
            assert!(
                !is_replaced || was_shared || node.is_folder(),
                "the edit of {path:?} was replaced"
            );
        }
    }

    fn note_shared(&mut self) {
        let on_desktop = self.synced_part(Side::Desktop);
        for (path, node) in self.synced_part(Side::Agent) {
            if on_desktop.get(&path).is_some_and(|there| there.has_content_of(&node)) {
                self.ever_shared.push((path, node));
            }
        }
    }

    fn sync_args(&self, towards: Side, flags: SyncFlags) -> Value {
        json!({
            "direction": if towards == Side::Desktop { "push" } else { "pull" },
            "path": spell(&self.synced_folder),
            "localPath": "work/p",
            "delete": flags.delete,
            "overwrite": flags.overwrite,
        })
    }

    fn fault(&mut self, side: Side) -> Fault {
        match self.random.u32(0..10) {
            0..=1 => {
                let disk = self.pick(&self.machines.disks(side));
                Fault::FullDisk { disk, room: 4096 * self.random.u64(0..10) }
            }
            2..=4 => {
                let (system_call, most) = self.pick(&KILL_POINTS);
                Fault::Kill { side, system_call, nth: self.random.u32(1..=most) }
            }
            _ => Fault::None,
        }
    }

    fn tree(&self, side: Side) -> Tree {
        tree::read(&self.machines.root(side))
    }

    fn folder_of(&self, side: Side) -> PathBuf {
        if side == Side::Desktop {
            self.synced_folder.clone()
        } else {
            "p".into()
        }
    }

    fn synced_part(&self, side: Side) -> Tree {
        tree::read(&self.machines.root(side).join(self.folder_of(side)))
    }

    fn path_in(&mut self, folder: &Path) -> PathBuf {
        let mut path = folder.to_owned();
        for _ in 0..self.pick(&[1, 1, 2, 2, 3]) {
            path.push(OsStr::from_bytes(self.pick(&NAMES)));
        }
        path
    }

    /// Gives a path on either of the desktop's disks that leads through no link.
    fn desktop_path(&mut self, tree: &Tree) -> PathBuf {
        let folders = [
            self.synced_folder.clone(),
            self.synced_folder.clone(),
            "q".into(),
            Path::new(USB).join("q"),
        ];
        let folder = self.pick(&folders);
        let path = self.path_in(&folder);
        let first_link = path
            .ancestors()
            .filter(|place| matches!(tree.get(*place), Some(Node::Link(_))))
            .last();
        first_link.unwrap_or(&path).to_owned()
    }

    /// Gives the path of something that the steps have made, or now and then of nothing.
    fn existing_desktop_path(&mut self, tree: &Tree) -> PathBuf {
        let is_made_by_steps =
            |path: &&PathBuf| NAMES.iter().any(|name| path.ends_with(OsStr::from_bytes(name)));
        let mut paths: Vec<_> = tree.keys().filter(is_made_by_steps).cloned().collect();
        paths.push(self.desktop_path(tree));
        self.pick(&paths)
    }

    /// Gives a text that no other file has, not even in its length. It fills from one to four blocks of a disk.
    fn text(&mut self) -> String {
        self.texts_made += 1;
        let length = 4096 * self.random.u64(0..4) + 64 + self.texts_made;
        format!("t{:<width$}", self.texts_made, width = length as usize)
    }

    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.random.usize(..choices.len())].clone()
    }
}

fn spell(path: &Path) -> String {
    format!("~/Downloads/{}", path_text::to_text(path))
}

/// After a call that was cut short, each thing must be whole: as it was, or as it was to become.
fn assert_nothing_is_torn(after: &Tree, before: &Tree, goal: &Tree) {
    for (path, node) in after {
        let is_whole = [before, goal]
            .iter()
            .any(|tree| tree.get(path).is_some_and(|other| other.has_content_of(node)));
        assert!(
            is_whole,
            "{path:?} is {node:?}, between {:?} and {:?}",
            before.get(path),
            goal.get(path)
        );
    }
}

/// An undo that goes ahead in spite of later work must lose none of it, though it may move the folder that holds it.
fn assert_later_work_survives(episode: &Episode, present: &Tree, after: &Tree) {
    for (path, node) in present {
        let is_later_work = !episode.after.values().any(|then| then.has_content_of(node));
        let survives = after.values().any(|now| now.has_content_of(node));
        assert!(!is_later_work || survives, "the undo lost {node:?} at {path:?}");
    }
}
