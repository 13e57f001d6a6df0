//! The daemon, which runs on the owner's computer and alone decides what an agent may do there.
//!
//! # How a call is handled
//!
//! An agent calls a *verb*, such as `shell_execute`. The call comes over the link to a relay
//! (`connections`) or through the local HTTP server (`direct_api`). To follow it from there, read
//! these files in order:
//!
//! 1. `dispatch/dispatcher.rs` takes the call, or finds that it is in progress already.
//! 2. `dispatch/pipeline.rs` takes it through the stages below.
//! 3. `dispatch/validation.rs` **validates** its arguments and its caller.
//! 4. `dispatch/planning.rs` has its verb **plan** what it will touch, on a [`Plan`].
//! 5. `gate/approval.rs` **asks** the owner for whatever no grant covers.
//! 6. `dispatch/record.rs` **journals** it before it runs, so that it never runs twice.
//! 7. `dispatch/execution.rs` **runs** the verb under a deadline, with a [`Cx`].
//!
//! # Layers
//!
//! A module uses only those that are listed before it. Each part owns its state, and is handed the
//! other parts that it needs when it is built.
//!
//! | Modules | Job |
//! |---|---|
//! | `support`, `principal`, `permission` | small tools; who a call is from; needs and grants |
//! | `conceal`, `vault` | masking secrets; the sign-ins that the owner has saved |
//! | [`config`], `journal`, `identity` | the owner's settings; the SQLite file; the daemon's keys |
//! | `state_lock`, `spool`, `scratch` | the state folder's lock, and its folders for calls' files |
//! | `calls` | the calls in progress, their conversations, and the queue for input |
//! | `gate` | grants, prompts, the pause, and the rules on paths |
//! | [`files`] | checked access to the owner's files, with history and undo |
//! | [`gui`] | the windows, the tray item, notifications and overlays |
//! | `services` | all of the above, gathered for a call to use |
//! | `verb` | [`Verb`], [`Plan`] and [`Cx`], with which a verb is written |
//! | `confinement` | commands that are confined to a folder |
//! | `dispatch` | the one way to a verb |
//! | `bridges`, `catalog` | the programs that add verbs; the list of all verbs |
//! | `tunnels`, `connections` | tunnels; the links to the relays |
//! | `embedding`, [`update`] | being managed by a parent application; the daemon's next version |
//! | `parts` | the list of all the parts |
//! | `builtin`, `owner`, `direct_api` | the daemon's own verbs; the owner's requests; the server |
//! | `assembly`, `startup`, `daemon` | building the parts, and [`Daemon`], which starts them |
//!
//! A lower part reaches a higher one only through the signals in `support/signals.rs`, and through
//! two small traits: `VerbSource` for the dispatcher, and `Controller` for the GUI.
//!
//! # Threads
//!
//! The runtime has few worker threads, and they also serve the links. So the journal is used only
//! on blocking threads, and a debug build panics if it is not. A function whose documentation says
//! that it blocks must be called on one too, usually through [`Cx::blocking`].

mod assembly;
mod bridges;
mod builtin;
mod calls;
mod catalog;
mod conceal;
pub mod config;
mod confinement;
mod connections;
mod daemon;
mod direct_api;
mod dispatch;
mod embedding;
pub mod files;
mod gate;
pub mod gui;
mod identity;
mod journal;
mod owner;
mod parts;
mod permission;
mod principal;
mod scratch;
mod services;
mod spool;
mod startup;
mod state_lock;
mod support;
mod tunnels;
pub mod update;
mod vault;
mod verb;

pub use assembly::{Settings, catalog};
pub use bridges::Bundled;
pub use calls::{Inbound, Outbound};
pub use confinement::{Confined, ConfinedCommand, ConfinementReport, Reporter};
pub use connections::via_command;
pub use daemon::Daemon;
pub use embedding::{EmbedSignal, LaunchOptions, PendingRelay};
pub use principal::Principal;
pub use services::Services;
pub use spool::{Spool, SpoolFile};
pub use state_lock::StateLock;
pub use support::signals::ChangeListener;
pub use verb::{Cx, JobRecord, Plan, Verb};
