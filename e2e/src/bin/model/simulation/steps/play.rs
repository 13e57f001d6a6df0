//! Playing one history from start to finish.
//!
//! A *history* is one seeded, random sequence of edits and calls.

use super::edit::edit_directly;
use super::file_verbs::{delete_file, move_file, write_file};
use super::sync::{first_sync, sync_towards};
use super::undo::{undo_with_random_fault, undo_without_fault};
use crate::simulation::choices::UNSYNCED_FOLDER_NAME;
use crate::simulation::history::{History, SYNCED_FOLDER_NAME};
use crate::simulation::machines::{Machines, SECOND_DISK, Side};
use crate::simulation::tally::Tally;
use crate::simulation::tree::{self, HARD_LINKS_FOLDER, Node};

const INITIAL_EDITS: usize = 6;
const STEPS_PER_HISTORY: usize = 10;

/// Plays the history of `seed`, and panics if the product departs from the reference model.
pub fn play_history(machines: &mut Machines, seed: u64, tally: &Tally) {
    let mut history = History::new(machines, seed, tally);
    clear_desktop(&history);
    create_agent_files(&mut history);
    first_sync(&mut history);

    for _ in 0..STEPS_PER_HISTORY {
        take_random_step(&mut history);
    }

    while !history.undo_stack.is_empty() {
        undo_without_fault(&mut history);
    }
    tally.count("histories");
}

/// Removes what the previous history left on the desktop's two disks.
fn clear_desktop(history: &History) {
    let downloads = history.machines.root(Side::Desktop);
    for disk in [downloads.join(SECOND_DISK), downloads] {
        for name in [SYNCED_FOLDER_NAME, UNSYNCED_FOLDER_NAME, HARD_LINKS_FOLDER] {
            tree::remove_from_disk(&disk.join(name));
        }
    }
}

/// Replaces the agent's synchronized folder with a random one.
fn create_agent_files(history: &mut History) {
    let folder = history.machines.root(Side::Agent).join(SYNCED_FOLDER_NAME);
    tree::write_to_disk(&folder, &Node::Folder { mode: 0o755 });
    // The product takes a sync for the first one if it remembers no file that both sides had. No
    // step changes this file, so there is always one to remember.
    std::fs::write(folder.join("kept"), "kept").unwrap();

    for _ in 0..INITIAL_EDITS {
        edit_directly(history, Side::Agent);
    }
}

fn take_random_step(history: &mut History) {
    let syncs_to_desktop = history.chooser.coin_flip();
    let sync_destination = if syncs_to_desktop { Side::Desktop } else { Side::Agent };

    // The width of each arm is its chance in twenty.
    match history.chooser.number(0..20) {
        0..=1 => edit_directly(history, Side::Desktop),
        2..=4 => {
            edit_directly(history, Side::Agent);
            edit_directly(history, Side::Agent);
        }
        5..=7 => write_file(history),
        8..=10 => move_file(history),
        11..=12 => delete_file(history),
        13..=16 => sync_towards(history, sync_destination),
        _ => undo_with_random_fault(history),
    }
}
