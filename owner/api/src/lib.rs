//! The messages between the daemon and the owner's commands and windows.
//!
//! All of these run on the owner's computer. This crate holds only their shared types, so that a
//! window can talk to the daemon without linking it.
//!
//! | Module | Holds |
//! |---|---|
//! | `request` | [`Request`], which lists everything that the owner can ask for |
//! | `responses` | the answers to those requests |
//! | `activity` | the log of calls, and how to search it |
//! | `bridges` | a bridge's state and its output |
//! | `credentials` | the sign-ins that the owner has saved |
//! | `grants` | what a grant covers, and for how long |
//! | `prompts` | a question that awaits the owner |
//! | `relays` | a paired relay, and the state of the link to it |
//! | `preferences` | the owner's settings |
//! | `paths` | the expansion of `~`, `%TEMP%` and so on in a path that someone typed |
//! | [`window`] | the messages on the pipes of a window's process |

mod activity;
mod bridges;
mod credentials;
mod grants;
mod paths;
mod preferences;
mod prompts;
mod relays;
mod request;
mod responses;
pub mod window;

pub use activity::{Activity, ActivityFilter, ActivityKind, ActivityRow};
pub use bridges::{BridgeView, LogExcerpt, Provenance, SpawnView};
pub use credentials::{CredentialView, Credentials, NewCredential};
pub use grants::{GrantDuration, GrantView, RUN_PREFIX, Scope, USE_PREFIX};
pub use paths::{expand_path, token_file};
pub use preferences::{Preferences, Theme, UpdateMode};
pub use prompts::PromptView;
pub use relays::{LinkStatus, Server, ServerView};
pub use request::{BridgeVerb, Request};
pub use responses::{
    ActivityLog, ActivityRows, Approvals, Connected, Granted, Overview, Revoked, SearchResult,
};
