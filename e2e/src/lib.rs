//! The harness of the end-to-end tests. It runs the real executables of both sides, each in a
//! scratch home folder and on free loopback ports, and stops them when a test ends.
//!
//! # Writing a test
//!
//! Add a function to a file in `tests/e2e/<area>/`, and run it with `cargo xtask test <area>`.
//! Add `--quick` for the areas that need nothing installed: `calls`, `files` and `shell`.
//!
//! ```no_run
//! use adom_e2e::Rig;
//! use serde_json::json;
//!
//! // In a function marked `#[test]`:
//!
//! // Start both sides, connected. The owner allows commands; `Rig::start` allows nothing more
//! // than a fresh installation does.
//! let rig = Rig::granting("execute");
//! let path = rig.desktop.write("Downloads/note.txt", "hello");
//!
//! // Call a verb as an agent does, through the CLI. `ok` asserts that it succeeded.
//! let reply = rig.agent.call("read_file", json!({ "path": path })).ok();
//! assert_eq!(reply["content"], "hello");
//!
//! // `fails` asserts the error code.
//! let missing = rig.desktop.path("Downloads/missing.txt");
//! rig.agent.call("read_file", json!({ "path": missing })).fails("not_found");
//!
//! // Wait for a condition, and never sleep.
//! rig.agent.shell("echo done > ~/Downloads/result &");
//! adom_e2e::wait_until("the result", || rig.desktop.read("Downloads/result") == "done\n");
//! ```
//!
//! Everything here panics when it fails, which fails the test and prints the daemon's log.
//!
//! # What is here
//!
//! - The two sides: an [`Agent`] has the CLI and the relay, and a [`Desktop`] has the daemon and
//!   the owner's commands. A [`Rig`] connects them through a [`Proxy`], which can break the link.
//! - Calls: a finished one gives a [`Reply`], and one that is still running is a [`PendingCall`].
//!   [`McpClient`] makes calls over MCP.
//! - Screens: an [`App`] is a window for the agent to drive, a [`Picture`] is a screenshot, and a
//!   [`GuiRig`] shows the product's own windows. [`Wine`] stands in for Windows.
//! - Servers: [`Site`], [`Sshd`] and [`Keychain`].
//! - Load: a [`Fleet`] is thousands of desktops, and [`soak()`] injects faults under traffic.
//! - Free functions for files, programs, ports, waiting, and the resources of a process.
//!
//! `src/bin` holds the long runs: the benchmarks, the model test and the soak test. `fixtures`
//! holds stand-ins for other people's software, and `peers` holds scripts that drive independent
//! implementations.

mod agent;
mod app;
mod call;
mod desktop;
mod files;
mod fleet;
mod gui_rig;
mod isolation;
mod keychain;
mod loopback;
mod mcp;
mod picture;
mod process;
mod procfs;
mod programs;
mod proxy;
mod rig;
mod site;
mod soak;
mod sshd;
mod wait;
mod wine;

pub use agent::Agent;
pub use app::{App, GTK, QT, control_ref_in};
pub use call::{PendingCall, Reply};
pub use desktop::Desktop;
pub use files::{names_in, read, scratch, sha256, tree, write, write_large};
pub use fleet::Fleet;
pub use gui_rig::{GuiRig, PROMPT_TITLE, Pairing};
pub use isolation::copy_environment;
pub use keychain::Keychain;
pub use loopback::{HttpResponse, free_port, http};
pub use mcp::{McpClient, ToolResult};
pub use picture::Picture;
pub use process::{Process, signal};
pub use procfs::{count_descriptors, cpu_seconds, data_kb, is_alive, peak_data_mb, peak_memory_mb};
pub use programs::{
    bridge_folder, crate_path, executable, python, stdout_of, strip, system_program, target_folder,
    write_script,
};
pub use proxy::Proxy;
pub use rig::Rig;
pub use site::Site;
pub use soak::soak;
pub use sshd::Sshd;
pub use wait::{WAIT_TIMEOUT, wait_for, wait_until};
pub use wine::Wine;
