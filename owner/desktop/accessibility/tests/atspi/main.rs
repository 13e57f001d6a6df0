//! Operates real GTK and Qt applications on a virtual display.
#![cfg(target_os = "linux")]
#![allow(clippy::panic, clippy::unwrap_used)]

mod acting;
mod reading;
mod rig;
mod watching;
