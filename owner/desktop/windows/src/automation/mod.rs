//! UI Automation, the API for reading and operating other applications' controls.
//!
//! Most calls wait for the application. Make them on a thread that holds a [`SharedApartment`] and
//! owns no window.

mod client;
mod element;
mod failure;
pub mod patterns;
pub mod property;

pub use client::{Client, EventSource, SharedApartment};
pub use element::Element;
pub use failure::Failure;
