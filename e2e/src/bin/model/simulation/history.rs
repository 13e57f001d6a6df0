//! The state of one history, and the recording of its calls.
//!
//! A *history* is one seeded, random sequence of edits and calls.

use std::path::{Path, PathBuf};

use adom_os::path_text;

use super::choices::Chooser;
use super::faults::Fault;
use super::machines::{Call, Machines, Outcome, SECOND_DISK, Side};
use super::tally::Tally;
use super::tree::{self, Content, Node, Tree};

/// The name of the folder that is synchronized between the two machines.
pub const SYNCED_FOLDER_NAME: &str = "p";

/// A call that changed one side's files, and has not been undone.
pub struct Change {
    pub side: Side,
    /// The ID that `file_undo` takes.
    pub id: i64,
    pub before: Tree,
    pub after: Tree,
    pub is_sync: bool,
}

/// One seeded sequence of steps, as far as it has been played.
pub struct History<'a> {
    pub machines: &'a mut Machines,
    pub tally: &'a Tally,
    pub chooser: Chooser,
    /// The desktop's synchronized folder, which is on either of its disks.
    pub desktop_folder: PathBuf,
    /// The changes that can be undone, oldest first.
    pub undo_stack: Vec<Change>,
    /// Each synchronized path as it was when the two sides last agreed on it.
    ///
    /// It is `None` before the first sync, and once a fault or an undo has made it uncertain what
    /// the product remembers.
    pub baseline: Option<Tree>,
    /// Everything that both sides have ever had at the same path.
    ///
    /// A sync without `overwrite` may replace only what is in this list.
    pub ever_shared: Vec<(PathBuf, Node)>,
    /// A line for everything that has been done, to print if the history fails.
    pub transcript: Vec<String>,
    seed: u64,
}

impl<'a> History<'a> {
    pub fn new(machines: &'a mut Machines, seed: u64, tally: &'a Tally) -> Self {
        let mut chooser = Chooser::new(seed);
        let is_on_first_disk = chooser.coin_flip();
        let desktop_folder = if is_on_first_disk {
            PathBuf::from(SYNCED_FOLDER_NAME)
        } else {
            Path::new(SECOND_DISK).join(SYNCED_FOLDER_NAME)
        };
        Self {
            machines,
            tally,
            chooser,
            desktop_folder,
            undo_stack: Vec::new(),
            baseline: None,
            ever_shared: Vec::new(),
            transcript: Vec::new(),
            seed,
        }
    }

    /// Returns a side's synchronized folder, relative to the root of its tree.
    pub fn synced_folder(&self, side: Side) -> PathBuf {
        match side {
            Side::Desktop => self.desktop_folder.clone(),
            Side::Agent => PathBuf::from(SYNCED_FOLDER_NAME),
        }
    }

    /// Reads all of a side's files from its disks.
    pub fn read_tree(&self, side: Side) -> Tree {
        tree::read_from_disk(&self.machines.root(side))
    }

    /// Reads a side's synchronized folder from its disk.
    pub fn read_synced_folder(&self, side: Side) -> Tree {
        let folder = self.machines.root(side).join(self.synced_folder(side));
        tree::read_from_disk(&folder)
    }

    /// Chooses the fault for a call that changes `side`.
    pub fn choose_fault(&mut self, side: Side) -> Fault {
        let disks = self.machines.disks(side);
        self.chooser.fault(&disks)
    }

    /// Makes a call, and adds it to the transcript and the tally.
    pub fn call(&mut self, call: &Call, fault: &Fault) -> Outcome {
        self.transcript.push(format!("{} under {fault:?}", describe(call)));
        let outcome = self.machines.call(call, fault);
        self.transcript
            .push(format!("    {} killed: {}", outcome.reply, outcome.was_killed));

        self.tally.count(call.verb);
        if outcome.was_killed {
            self.tally.count("calls that were killed");
        }
        if outcome.failed_with("disk_full") {
            self.tally.count("calls that met a full disk");
        }
        outcome
    }

    /// Makes a call, and puts whatever it changed on the undo stack.
    ///
    /// `before` is the tree of the side that the call changes.
    pub fn call_undoably(&mut self, call: &Call, fault: &Fault, before: &Tree) -> Outcome {
        let side = call.side;
        let previous_id = self.machines.last_change_id(side);
        let outcome = self.call(call, fault);

        let id = if outcome.was_killed {
            // There may be no reply, so the product's records show whether the call changed files.
            let latest_id = self.machines.last_change_id(side);
            if latest_id == previous_id { None } else { latest_id }
        } else {
            outcome.reply["id"].as_i64()
        };

        let after = self.read_tree(side);
        let Some(id) = id else {
            assert_eq!(after, *before, "it changed something that cannot be undone");
            return outcome;
        };
        let change = Change { side, id, before: before.clone(), after, is_sync: call.is_sync() };
        self.undo_stack.push(change);
        outcome
    }
}

impl Drop for History<'_> {
    fn drop(&mut self) {
        if std::thread::panicking() {
            let steps = self.transcript.join("\n");
            eprintln!("History {} failed, after these steps:\n{steps}", self.seed);
        }
    }
}

/// Returns a path in the desktop's tree as a verb takes it.
pub fn desktop_argument(path: &Path) -> String {
    format!("~/Downloads/{}", path_text::to_text(path))
}

/// Describes a call in one line, with any file content abbreviated.
fn describe(call: &Call) -> String {
    let mut args = call.args.clone();
    if let Some(text) = call.args["content"].as_str() {
        let content = Content(text.to_owned());
        args["content"] = format!("{content:?}").into();
    }
    format!("{} {args}", call.verb)
}
