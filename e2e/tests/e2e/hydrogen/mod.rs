//! The bridge to Adom Hydrogen, a desktop application that agents drive, build and launch.
//!
//! Hydrogen is not public, so the tests use stand-ins: `fixtures/hydrogen.py` for its control API,
//! and `src/bin/hydrogen-stand-in.rs` for its source.

mod building;
mod control_api;
mod repository;
mod screenshots;
mod shipping;
