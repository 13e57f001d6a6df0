//! The client of the add-in, a Python program that runs operations on Fusion's main thread.
//!
//! From the bottom up:
//!
//! - `install` puts the add-in where Fusion loads it.
//! - `state` and `operations` are the types of the requests and replies.
//! - `connection` sends one request over loopback HTTP.
//! - `activity` records which verbs are using Fusion, and `heartbeat` asks whether it is free.
//! - `session` gives one verb the use of Fusion, and deals with the dialogs that get in its way.
//! - `cloud` and `walk` list cloud folders through a session.
//! - `staging` passes files between a session and Fusion.

pub mod activity;
pub mod cloud;
pub mod connection;
pub mod heartbeat;
pub mod install;
pub mod operations;
mod session;
pub mod staging;
pub mod state;
pub mod walk;

pub use connection::Connection;
pub use session::{DialogAnswer, Fusion, SWITCH_TIMEOUT};
