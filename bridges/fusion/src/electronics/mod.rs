//! Boards, schematics and libraries. Fusion took these over from EAGLE, with its command language.
//!
//! - `design` gets a design's XML, from a file or from the editor that is open.
//! - `statements` parses EAGLE's commands, and `commands` decides whether they are safe to run.
//! - `rules` and `cam_job` write the files that set design rules and that produce Gerbers.
//! - `layers` names the layers that those refer to.

pub mod cam_job;
pub mod commands;
pub mod design;
pub mod layers;
pub mod rules;
mod statements;
