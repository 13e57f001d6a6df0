//! Installing and maintaining the product: packages, first set-up, starting at login, updates,
//! `doctor`, and running inside another application.

mod doctor;
mod embedded;
mod packages;
mod publisher;
mod service;
mod setup;
mod update;
