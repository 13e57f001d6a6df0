//! Packages, updates, `doctor`, and running inside another application.

mod doctor;
mod embedded;
mod packages;
mod update;
