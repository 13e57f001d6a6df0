//! Files under conditions that take special tools: full disks, crashes and git repositories.

mod full_disk;
mod model;
pub mod repository;
