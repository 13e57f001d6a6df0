//! Commands that the system confines to a folder, under a `run` grant.

mod builds;
mod firmware_loop;
mod jobs;
mod network;
mod outside;
mod planting;
mod project;
mod prompts;
mod secrets;
mod undo;
