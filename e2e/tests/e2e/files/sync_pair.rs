//! A pair of folders to synchronize, so that one test can cover both directions of `sync_dir`.

use std::path::PathBuf;

use adom_e2e::{Reply, Rig};
use serde_json::{Value, json};

use crate::support::with_fields;

/// The way in which a sync copies files.
#[derive(Clone, Copy)]
pub enum Direction {
    /// From the agent's machine to the desktop.
    Push,
    /// From the desktop to the agent's machine.
    Pull,
}

impl Direction {
    /// Both directions, for a test to loop over.
    pub const BOTH: [Self; 2] = [Self::Push, Self::Pull];

    /// Makes the arguments that sync the agent's folder `p` with the desktop's `~/Downloads/p`.
    pub fn sync_args(self, options: Value) -> Value {
        let direction = match self {
            Self::Push => "push",
            Self::Pull => "pull",
        };
        let args = json!({ "direction": direction, "path": "~/Downloads/p", "localPath": "p" });
        with_fields(args, options)
    }

    /// Returns the opposite direction.
    fn reversed(self) -> Self {
        match self {
            Self::Push => Self::Pull,
            Self::Pull => Self::Push,
        }
    }
}

/// A rig with nothing granted, and the two ends of a sync in one direction.
pub struct SyncPair {
    pub rig: Rig,
    /// The folder that is copied from. It starts empty.
    pub source: PathBuf,
    /// The folder that is copied to. It does not exist at the start.
    pub destination: PathBuf,
    direction: Direction,
}

impl SyncPair {
    /// Starts a rig, and creates the source folder on the side that `direction` copies from.
    pub fn start(direction: Direction) -> Self {
        let rig = Rig::start();
        let on_agent = rig.agent.path("p");
        let on_desktop = rig.desktop.path("Downloads/p");
        let (source, destination) = match direction {
            Direction::Push => (on_agent, on_desktop),
            Direction::Pull => (on_desktop, on_agent),
        };

        std::fs::create_dir(&source).unwrap();
        Self { rig, source, destination, direction }
    }

    /// Syncs from the source to the destination. `options` are further arguments of `sync_dir`.
    #[track_caller]
    pub fn sync(&self, options: Value) -> Reply {
        self.rig.agent.call("sync_dir", self.direction.sync_args(options))
    }

    /// Syncs the other way, from the destination to the source.
    #[track_caller]
    pub fn sync_back(&self, options: Value) -> Reply {
        let args = self.direction.reversed().sync_args(options);
        self.rig.agent.call("sync_dir", args)
    }
}
