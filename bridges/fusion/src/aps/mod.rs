//! The client of Autodesk Platform Services, the web service that keeps the owner's cloud files.
//!
//! It works with Fusion closed or absent. The service arranges files in hubs, projects and folders.
//! It calls a file an *item*, and keeps the content of each of its *versions* in a storage object.
//!
//! From the bottom up:
//!
//! - `errors`, `resources` and `requests` are the shapes of what is sent and received.
//! - `service` holds the owner's settings, and `token_file`, `tokens` and `sign_in` their sign-in.
//! - `client` sends one request, with retries. It blocks, and so does all that builds on it.
//! - `browse`, `search`, `changes`, `upload` and `download` each add a group of methods to it.

pub mod browse;
mod changes;
mod client;
mod download;
mod errors;
mod requests;
pub mod resources;
pub mod search;
mod service;
pub mod sign_in;
mod token_file;
mod tokens;
mod upload;

pub use client::Aps;
pub use service::check_is_configured;
