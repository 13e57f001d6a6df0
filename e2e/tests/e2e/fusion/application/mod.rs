//! The verbs that drive a running Fusion, through the bridge's real add-in.
//!
//! Fusion itself is a stand-in: `fixtures/fusion/fusion.py`, and the `adsk` package beside it.

mod cloud_search;
mod dialogs;
mod electronics;
mod manufacturing;
mod models;
mod recovery;
mod stand_in;
